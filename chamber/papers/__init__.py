"""Both papers' figures and tables, from the chamber and the theory."""
