"""Turns the pigeon's cues into a key and a wait, with chances that can be worked out exactly.

It first picks a key. It then picks one of six acts, each of which takes a log-logistic time.
"""

from math import exp, log

from numpy.random import Generator

from chamber.core.ports import each
from chamber.pigeon.cues import (
    KEY_COUNT,
    MOVE,
    NEAR_FOOD,
    PORTS,
    SIDE,
    STAY,
    WAIT_COUNT,
    Cues,
)

ACTS = 6
QUICK, STEADY, SLOW, PAUSE, REST, TIMED = range(ACTS)

TENDENCIES = ("leave", "double", "slow", "pause", "rest", "rhythm", "tempo", "travel")
"""What cues act on: the log odds of a changeover and of four acts, and three log lengths."""
LEAVE, DOUBLING, SLOWING, PAUSING, RESTING, RHYTHM, TEMPO, TRAVEL, CUED = range(9)
FIRST_PECK, BIAS, DRIFTING = range(CUED, CUED + 3)
"""Two more tendencies only drift: the length of a first wait, and the pull of the right key."""
_NONE = DRIFTING

# For each kind of wait and each act: the tendency that moves its log odds, and that which moves
# its log length, each with a gain. Half of `RESTING` goes to each, so that the time spent resting
# is in proportion to it, as in Herrnstein's hyperbola. A bird that has not been pecking is at rest
# with those odds themselves.
_SLOWER = (SLOWING, 1.0), (PAUSING, 1.0)
_UNMOVED = (_NONE, 0.0)
_FIRST_ODDS = _UNMOVED, _UNMOVED, *_SLOWER, (RESTING, 1.0), _UNMOVED
ODDS = (
    ((DOUBLING, 1.0), _UNMOVED, *_SLOWER, (RESTING, 0.5), _UNMOVED),
    (_UNMOVED, _UNMOVED, *_SLOWER, (RESTING, 0.5), _UNMOVED),
    _FIRST_ODDS,
    _FIRST_ODDS,
)
LENGTHS = tuple(
    ((quick, 1.0), (quick, 1.0), (slow, 1.0), (slow, 1.0), (RESTING, 0.5), _UNMOVED)
    for quick, slow in ((RHYTHM, TEMPO), (TRAVEL, TRAVEL), *[(FIRST_PECK, FIRST_PECK)] * 2)
)
USUAL_REST = 1.5
"""The log of the seconds beyond which a timed wait lengthens rests too."""
LONGEST = 50.0
"""The most that a log odds or a log length can be."""


class Act:
    """One way of getting to the next peck."""

    odds: float
    length: float
    """The logs of its weight and of its median seconds, before cues and drift."""
    spread: float
    odds_by: int
    odds_gain: float
    length_by: int
    length_gain: float

    def __init__(self, kind: int, act: int, odds: float, length: float, spread: float) -> None:
        self.odds, self.length, self.spread = odds, length, spread
        self.odds_by, self.odds_gain = ODDS[kind][act]
        self.length_by, self.length_gain = LENGTHS[kind][act]


class Acts:
    """The chance of each key and each wait, given the cues."""

    cues: Cues
    drift: list[float]
    acts: list[Act]
    effects: list[float]
    """For each of the wait's cues, its effect on each tendency."""
    pulls: list[float]
    """The weight of each of a key's cues."""
    switching: float
    """The log odds of a changeover, before cues and drift."""

    slow_part: list[float]
    tendencies: list[float]
    key_pulls: list[float]
    scratch: list[float]

    def __init__(
        self,
        cues: Cues,
        drift: list[float],
        acts: list[Act],
        effects: list[float],
        pulls: list[float],
        switching: float,
    ) -> None:
        self.cues, self.drift, self.acts = cues, drift, acts
        self.effects, self.pulls, self.switching = effects, pulls, switching
        self.slow_part, self.tendencies = [0.0] * DRIFTING, [0.0] * (DRIFTING + 1)
        self.key_pulls, self.scratch = [0.0] * PORTS, [0.0] * (PORTS + ACTS)

    def prepare(self, keys: int) -> None:
        """Work out the tendencies from the cues and the drift."""
        cues, tendencies = self.cues, self.tendencies
        if cues.reviewed:
            cues.reviewed = False
            for index in range(DRIFTING):
                self.slow_part[index] = self.drift[index]
            self._add(self.slow_part, NEAR_FOOD, WAIT_COUNT)
            for key in each(keys if keys & keys - 1 else 0):
                at = key.bit_length() * KEY_COUNT
                pull = self.drift[BIAS] * cues.keys[at + SIDE]
                for index in range(KEY_COUNT):
                    pull += self.pulls[index] * cues.keys[at + index]
                self.key_pulls[key.bit_length()] = pull
        for index in range(DRIFTING):
            tendencies[index] = self.slow_part[index]
        self._add(tendencies, 0, NEAR_FOOD)

    def _add(self, tendencies: list[float], first: int, last: int) -> None:
        effects = self.effects
        for cue in range(first, last):
            strength = self.cues.wait[cue]
            if strength:
                for index in range(CUED):
                    tendencies[index] += strength * effects[cue * CUED + index]

    def weight(self, key: int, keys: int) -> float:
        """Return the odds of `key` against the one that the bird is at, or else the first."""
        here = self.cues.here
        base = here or keys & -keys
        if key == base:
            return 1.0
        pull = self.key_pulls[key.bit_length()] - self.key_pulls[base.bit_length()]
        return exp(min(pull + self.switching + self.tendencies[LEAVE] if here else pull, LONGEST))

    def draw_key(self, keys: int, rng: Generator) -> int:
        if not keys & keys - 1:
            return keys
        total = 0.0
        for key in each(keys):
            total += self.weight(key, keys)
            self.scratch[ACTS + key.bit_length()] = total
        draw = total * rng.random()
        for key in each(keys):
            if draw < self.scratch[ACTS + key.bit_length()]:
                return key
        return keys & -keys

    def draw_wait(self, key: int, rng: Generator) -> float:
        first, total = self._first_act(key), 0.0
        for act in range(ACTS):
            total += self._odds(first, act)
            self.scratch[act] = total
        draw, act = total * rng.random(), 0
        while act < ACTS - 1 and draw >= self.scratch[act]:
            act += 1
        chance = rng.random() + 1e-18
        scatter = self.acts[first + act].spread * log(chance / (1 - chance))
        return exp(min(self._length(first, act) + scatter, 20.0))

    def lasts(self, key: int, seconds: float) -> float:
        """Return the chance that a wait which ends on `key` is longer than `seconds`."""
        first, total, longer = self._first_act(key), 0.0, 0.0
        for act in range(ACTS):
            odds = self._odds(first, act)
            beyond = (log(seconds) - self._length(first, act)) / self.acts[first + act].spread
            total, longer = total + odds, longer + odds / (1 + exp(min(beyond, LONGEST)))
        return longer / total

    def _first_act(self, key: int) -> int:
        cues = self.cues
        return ACTS * (MOVE if cues.start == STAY and key != cues.here else cues.start)

    def _odds(self, first: int, index: int) -> float:
        act = self.acts[first + index]
        odds = act.odds + act.odds_gain * self.tendencies[act.odds_by]
        if index == TIMED:
            odds += self.cues.timed
        elif index == REST:
            odds += max(self.cues.timed, 0.0)
        if odds < -20:
            return 0.0
        return exp(min(odds, LONGEST)) if odds else 1.0

    def _length(self, first: int, index: int) -> float:
        act = self.acts[first + index]
        length = act.length + act.length_gain * self.tendencies[act.length_by]
        if index == TIMED:
            return length + self.cues.due
        return length + max(self.cues.due - USUAL_REST, 0.0) if index == REST else length
