"""Fits when a subject pecks."""
