"""Detectors that need only a `Run`, and so judge simulated and real logs alike."""
