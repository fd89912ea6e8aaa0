"""How the pigeon's tendencies wander, from day to day and within a session."""

from math import exp, sqrt

from numpy.random import Generator

from chamber.core.compile_hints import seldom
from chamber.pigeon.acts import DRIFTING

MOOD = 100
"""The waits in which a mood fades to 1/e."""
STEP = 20
"""The waits for which a mood is held still."""
MOOD_KEPT = exp(-STEP / MOOD)


class Drift:
    """Two first-order autoregressions, one over days and one over waits."""

    between_days: list[float]
    within_days: list[float]
    """Lower triangles, row by row, that turn standard normal numbers into offsets."""
    day_kept: float
    day: list[float]
    mood: list[float]
    offsets: list[float]
    new_day: bool
    has_begun: bool
    waits_left: int

    def __init__(self, between_days: list[float], within_days: list[float], kept: float) -> None:
        self.between_days, self.within_days, self.day_kept = between_days, within_days, kept
        self.day, self.mood, self.offsets = [0.0] * DRIFTING, [0.0] * DRIFTING, [0.0] * DRIFTING
        self.new_day, self.has_begun, self.waits_left = True, False, 0

    def start_session(self) -> None:
        self.new_day, self.waits_left = True, 0

    def step(self, rng: Generator) -> bool:
        """Count one wait, and say whether the offsets have changed."""
        self.waits_left -= 1
        if self.waits_left >= 0:
            return False
        self._wander(rng)
        return True

    @seldom
    def _wander(self, rng: Generator) -> None:
        if self.new_day:
            _renew(self.day, self.day_kept if self.has_begun else 0.0, rng)
        _renew(self.mood, 0.0 if self.new_day else MOOD_KEPT, rng)
        self.new_day, self.has_begun, self.waits_left = False, True, STEP - 1
        at = 0
        for row in range(DRIFTING):
            offset = 0.0
            for column in range(row + 1):
                offset += self.between_days[at] * self.day[column]
                offset += self.within_days[at] * self.mood[column]
                at += 1
            self.offsets[row] = offset


def _renew(normals: list[float], kept: float, rng: Generator) -> None:
    fresh = sqrt(1 - kept * kept)
    for index in range(len(normals)):
        normals[index] = kept * normals[index] + fresh * rng.standard_normal()
