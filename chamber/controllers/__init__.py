"""Runs a lab's own control program in the box."""
