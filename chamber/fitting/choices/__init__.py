"""Fits which key a subject pecks, by maximum likelihood."""
