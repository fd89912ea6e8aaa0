"""A record of each change of a saved variable, and of the events around it."""

from collections import Counter
from typing import NamedTuple

Signal = tuple[str, int]
"""What an input awaits, such as ("R", 1)."""
START: Signal = ("START", 0)
TIME: Signal = ("T", 0)

BY_HAND = -1
"""The site of a change that the operator makes."""
MOST_WRITES = 30_000
"""That are kept of one command."""


class Write(NamedTuple):
    tick: int
    site: int
    """The command's place in `Program.commands`."""
    letter: str
    element: int
    old: float
    new: float
    cause: Signal
    """The input that ran the command's statement, directly or through Z-pulses."""


class Trace:
    """One session's writes and events, but for a running clock's changes of fixed elements."""

    def __init__(self) -> None:
        self.start = self.end = 0
        """The ticks of START, and of the session's end."""
        self.writes: list[Write] = []
        self.counts = Counter[int]()
        """The writes of each site, kept or not."""
        self.events: list[tuple[int, str, int | str]] = []
        """The tick of each input and effect, as in (5, "R", 1), (5, "ON", 3) and (9, "STOP", 0)."""

    def write(
        self, tick: int, site: int, letter: str, element: int, old: float, new: float, cause: Signal
    ) -> None:
        self.counts[site] += 1
        if self.counts[site] <= MOST_WRITES:
            self.writes.append(Write(tick, site, letter, element, old, new, cause))
