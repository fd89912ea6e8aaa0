"""The chamber: keys, lights, hopper, end rules and the event log."""
