"""When a subject pecks."""
