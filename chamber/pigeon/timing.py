"""The pigeon's memory for how long food takes."""

from math import log

RATE = 0.12
"""The weight of the latest interval."""


class Interval:
    """A remembered time. It is kept as a logarithm, so that errors are in proportion to it."""

    mean: float
    scatter: float
    """The mean distance of the times from their mean."""
    count: int

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.mean, self.scatter, self.count = 0.0, 1.0, 0

    def learn(self, seconds: float) -> None:
        self.count += 1
        error = log(max(seconds, 0.05)) - self.mean
        self.mean += max(RATE, 1 / self.count) * error
        if self.count > 1:
            self.scatter += RATE * (abs(error) - self.scatter)

    def soon(self) -> float:
        """Return the log of a time that food has seldom come before."""
        return self.mean - 1.25 * self.scatter

    def earliest(self) -> float:
        """Return the log of a time that food has hardly ever come before."""
        return self.mean - 2.5 * self.scatter

    def regularity(self) -> float:
        """Return how well the time of food can be foreseen, from 0 to 1."""
        return 1 / (1 + 16 * self.scatter * self.scatter)

    def overdue(self, seconds: float) -> float:
        """Return how far `seconds` is beyond the times that food has taken, from 0 to 5."""
        if not self.count or seconds < 3:
            return 0.0
        beyond = (log(seconds) - self.mean - 0.1) / (1.25 * self.scatter + 0.05)
        return min(max(beyond - 1, 0.0) * (1 + self.regularity()) / 2, 5.0)
