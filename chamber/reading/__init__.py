"""From data files, ours or a rig's, to a run."""
