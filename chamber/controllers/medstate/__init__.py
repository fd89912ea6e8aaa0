"""Med-PC programs: the language, a machine that runs it, and its place in the chamber."""
