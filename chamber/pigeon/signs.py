"""What tells the pigeon that a choice will fail: a sample, a duration, or the time of day."""

from math import log

from chamber.pigeon.slots import SLOTS

RATE = 0.05
"""Of the delta rule."""

# Where each kind of sign begins among all of them. Sign 0 is always present.
SAMPLE, PRESENT, LAST_OUTCOME = 1, 1 + SLOTS, 1 + 2 * SLOTS
_STATES = 28
_DURATION = LAST_OUTCOME + 2 * SLOTS
_SESSION_TIME = _DURATION + _STATES
_SIGNS = _SESSION_TIME + _STATES
_MOST_AT_ONCE = 12


class Signs:
    """Learns by the delta rule how far each sign foretells each option's failure."""

    weights: list[float]
    signs: list[int]
    strengths: list[float]
    count: int
    """How many of the `signs` are present."""

    def __init__(self) -> None:
        self.weights = [0.0] * (SLOTS * _SIGNS)
        self.signs, self.strengths, self.count = [0] * _MOST_AT_ONCE, [0.0] * _MOST_AT_ONCE, 0

    def begin(self, situation: int, now: float) -> None:
        """Start on the signs for a new choice, `now` seconds into the session."""
        self.count = 0
        self.add(0, 0.5)
        self.add(PRESENT + situation, 0.5)
        self._add_time(_SESSION_TIME, log(1 + now / 20) / 0.5, 1.0)

    def add(self, sign: int, strength: float) -> None:
        self.signs[self.count], self.strengths[self.count] = sign, strength
        self.count += 1

    def add_sample(self, situation: int, seconds: float, trace: float) -> None:
        """Add the lights that were last on, which lasted so many `seconds`."""
        self.add(SAMPLE + situation, trace * seconds / (seconds + 0.5))
        self._add_time(_DURATION, log(max(seconds, 0.1) / 0.1) / 0.4, trace)

    def _add_time(self, first: int, place: float, strength: float) -> None:
        """Add a time as four overlapping states, so that it generalises to times near it."""
        place = min(place, _STATES - 4.0) + 1
        for state in range(int(place) - 1, int(place) + 3):
            self.add(first + state, strength * (1 - abs(state - place) / 2))

    def failure(self, option: int) -> float:
        """Return the chance of no food that the present signs foretell."""
        total = 0.0
        for index in range(self.count):
            total += self.strengths[index] * self.weights[option * _SIGNS + self.signs[index]]
        return total

    def learn(self, option: int, failed: bool) -> None:
        step = RATE * (float(failed) - self.failure(option))
        for index in range(self.count):
            self.weights[option * _SIGNS + self.signs[index]] += step * self.strengths[index]

    def forget(self, option: int) -> None:
        for sign in range(_SIGNS):
            self.weights[option * _SIGNS + sign] = 0.0
