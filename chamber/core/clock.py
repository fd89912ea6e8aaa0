"""Time: whole ticks inside, seconds outside."""

from chamber.core.compile_hints import one_per_bird

FOREVER = 2**60
"""A tick that never comes."""
DAY = 24 * 3600.0
"""Simulated birds start a session every so many seconds."""

HUGE = 1e300
"""Stands for infinity in checks, which then compile to one comparison."""


@one_per_bird
class Clock:
    """A clock with nothing to wait for but the chamber, so that it jumps."""

    now: int
    microseconds: int
    ticks_per_second: float

    def __init__(self, resolution: float) -> None:
        self.now = 0
        self.microseconds = round(resolution * 1e6)
        self.ticks_per_second = 1e6 / self.microseconds

    def ticks(self, seconds: float) -> int:
        """Round seconds to the nearest whole number of ticks."""
        return int(seconds * self.ticks_per_second + 0.5) if seconds < 1e12 else FOREVER

    def seconds(self, ticks: int) -> float:
        # One rounding only, so that a time is the decimal that the log prints.
        return ticks * self.microseconds / 1e6

    def restart(self) -> None:
        self.now = 0

    def stop(self) -> None:
        """End the session's timekeeping."""

    def advance(self, tick: int) -> bool:
        """Move to `tick`. False if something else happened, at which the clock has stopped."""
        self.now = tick
        return True
