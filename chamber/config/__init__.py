"""Checked settings, their units, plug-in files, and the messages that users read."""
