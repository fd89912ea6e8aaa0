"""The simulated pigeon: what it perceives, the agent that decides, and when it pecks."""
