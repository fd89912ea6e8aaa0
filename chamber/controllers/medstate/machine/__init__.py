"""Runs a program tick by tick, as Med-PC does. It knows of ports, and nothing of birds."""
