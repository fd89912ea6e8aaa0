"""The built-in procedures, and the schedules and other parts that any procedure can use."""
