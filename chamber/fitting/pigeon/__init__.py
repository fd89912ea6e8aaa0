"""Fits the `pigeon`, whose hundred or so numbers are too many for a search without slopes.

Its memories depend only on what it has met. So the subject's history is played to it once, and its
`cues` at each wait are written down. The `likelihood` of the keys and waits then has exact slopes.
"""
