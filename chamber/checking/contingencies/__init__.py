"""Measures a protocol's rules from its logs alone, whether they are simulated or real."""
