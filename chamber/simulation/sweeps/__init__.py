"""Crosses settings with replicates, on any executor."""
