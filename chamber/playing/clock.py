"""SimPy's clock, held back to keep step with real time."""

from collections.abc import Callable
from math import ceil, inf
from time import monotonic

from chamber.engines.simpy_clock import SimpyClock

_LONGEST_GAP = 0.5
"""Real seconds. After a longer one the computer has slept, and the session goes on from there."""


class PacedClock(SimpyClock):
    """A clock that calls `hold` before each wait, to learn whether a person has stepped in."""

    def __init__(self, resolution: float, hold: Callable[[int], bool]) -> None:
        super().__init__(resolution)
        self._hold, self._read_at = hold, monotonic()
        self.reached = 0.0
        """The tick that real time has reached. `now` follows whenever something happens."""

    @property
    def moment(self) -> object:
        return self._read_at  # to wait for a person is no endless loop

    def keep_step(self, speed: float, tick: int) -> float:
        """Let real time count at this `speed`. Return the real seconds left until `tick`."""
        before, self._read_at = self._read_at, monotonic()
        rate = speed * self.ticks_per_second
        self.reached = max(
            self.now, self.reached + rate * min(self._read_at - before, _LONGEST_GAP)
        )
        if self.reached >= tick:
            return 0.0
        return (tick - self.reached) / rate if rate else inf

    def advance(self, tick: int) -> bool:
        return not self._hold(ceil(min(tick, self.env.peek()))) and super().advance(tick)

    def catch_up(self, latest: int) -> int:
        """Move to the tick that real time has reached, and return it.

        That is at least one tick on, because a program has already run its next one.
        """
        super().advance(min(latest, max(self.now + 1, int(self.reached))))
        return self.now
