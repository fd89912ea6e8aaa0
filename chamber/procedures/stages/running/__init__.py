"""What both engines run: a design as numbers, in lists of fixed length."""
