"""Holds real sessions to the contingencies that their protocol was measured to have."""
