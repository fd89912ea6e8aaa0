"""Runs the birds, and keeps all that the detectors have to go on."""
