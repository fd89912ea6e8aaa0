"""Which key a subject pecks."""
