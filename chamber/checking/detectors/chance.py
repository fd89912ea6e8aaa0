"""How far beyond chance a count must be, to be reported."""

SURE = 4.5
"""Standard errors. Chance goes this far about once in 150,000 tests."""
