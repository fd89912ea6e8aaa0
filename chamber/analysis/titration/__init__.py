"""Adjusting procedures, and the discounting that they measure."""
