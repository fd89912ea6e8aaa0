"""MedState Notation, from a file's text to a checked tree."""
