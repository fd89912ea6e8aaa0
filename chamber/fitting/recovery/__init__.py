"""`chamber.recover`: whether a design can measure what it is for.

A `design` runs birds of known settings, and its `measures` analyse each as a lab would. From those
come its `accuracy`, its `power`, and a `correction` for its bias.
"""
