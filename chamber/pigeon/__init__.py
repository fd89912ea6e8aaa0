"""The parts of the `pigeon`.

Its `mind` follows what happens, and keeps three memories: of `situations` (whether and when to
peck), of `options` (which key pays), and of the `signs` that tell when a choice will fail. From
them it works out `cues`. These set the odds of its `acts`, which also `drift`. The memories depend
only on what the bird has met, so that a fit can work out all the cues once.
"""
