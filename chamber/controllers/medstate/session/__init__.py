"""A program in the chamber: its outputs as stimuli and food, and the animal as its inputs."""
