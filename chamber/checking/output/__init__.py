"""Puts what a check found into words, for the terminal and for a page."""
