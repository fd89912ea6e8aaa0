"""The `stages` procedure: an experiment written as stages, rules and lists.

`file` says what a protocol may hold, and `design` reads it. `mistakes`, `roles` and `words` work
from the design. `running/` turns it into numbers, and runs those on either engine.
"""
