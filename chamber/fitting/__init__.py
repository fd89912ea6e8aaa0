"""`chamber.fit`: from logs back to pigeons.

A subject's `history` is all that it met. An agent is yoked to that history, and its settings are
those that best account for the subject's `choices`, and then for its `timing`.
"""
