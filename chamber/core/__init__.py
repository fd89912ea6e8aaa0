"""What both engines run: the clock, the box, the bird, the tally and the session loop."""
