"""From a run to files in other formats."""
