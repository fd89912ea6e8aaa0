"""A key's responses under one stimulus, measured in each way that a schedule might count them."""

from dataclasses import dataclass, field
from functools import cached_property
from math import inf

import numpy as np

from chamber.checking.contingencies.contingency import (
    JITTER,
)
from chamber.checking.contingencies.timeline import (
    FOOD,
    NO_TIMES,
    STRIDE,
    Mask,
    Timeline,
    Times,
    among,
    latest,
    merged,
)
from chamber.core.tape import Floats

FROM_LEAVING = ", from the last response on another key"


@dataclass(frozen=True)
class Tries:
    """A key's responses under one stimulus, each measured from one kind of starting point."""

    origin: str
    """That starting point in words. It is empty for the last outcome."""
    times: Times
    paid: Mask
    runs: Times
    """The responses that count from the same starting point have the same number."""
    counts: Floats
    seconds: Floats
    pauses: Floats
    _bounds: dict[str, tuple[Floats, Floats]] = field(default_factory=dict, init=False)

    def only(self, rows: Mask) -> Tries:
        measures = (each[rows] for each in (self.counts, self.seconds, self.pauses))
        return Tries(self.origin, self.times[rows], self.paid[rows], self.runs[rows], *measures)

    @cached_property
    def firsts(self) -> Times:
        """The row at which each run begins."""
        return np.flatnonzero(np.diff(self.runs, prepend=-1))

    @cached_property
    def pause_classes(self) -> Times:
        """A small number for each response, which those after like pauses share."""
        return np.log(np.clip(self.pauses, 0.1, 100) / 0.1).astype(np.int64)

    def measured(self, kind: str) -> Floats:
        """Return what a kind of schedule goes by: counts, seconds or pauses."""
        if kind.startswith("DR"):
            return self.pauses if kind == "DRL" else np.where(self.counts > 1, -self.pauses, -inf)
        return self.counts if kind.endswith("R") else self.seconds

    def bounds(self, kind: str) -> tuple[Floats, Floats]:
        """Return what was too little in each run, and what was enough (or else infinity)."""
        if (way := kind if kind.startswith("DR") else kind[-1]) not in self._bounds:
            values, floor = self.measured(kind), -inf if kind == "DRH" else 0
            low = np.maximum.reduceat(np.where(self.paid, floor, values), self.firsts)
            high = np.minimum.reduceat(np.where(self.paid, values, inf), self.firsts)
            self._bounds[way] = low, high
        return self._bounds[way]

    def agreement(self, kind: str, value: float, slack: float = JITTER) -> tuple[int, int]:
        """Count the runs that fit a fixed schedule, and those that put it to the test."""
        low, high = self.bounds(kind)
        value, slack = -value if kind == "DRH" else value, 0.5 if kind == "FR" else slack
        too_many = low > value - slack if kind == "FR" else low > value + slack
        fits = ~too_many & (high >= value - slack) & (high < inf)
        return int(fits.sum()), int(np.sum(too_many | (high < inf)))


def tries_of(timeline: Timeline, within: Mask, key: str, won: Times, lag: int = 0) -> list[Tries]:
    """Return the responses on `key` `within` some steps. Those at `won` paid, `lag` ms later."""
    times = timeline.pecks_within(within, key)
    if lag:  # leave out those that were made during a delay
        times = times[np.searchsorted(won, times) == np.searchsorted(won + lag, times)]
    paid, own = among(times, won), merged(timeline.starts, won + lag)
    food, entries = timeline.food, timeline.entries
    collected = entries[latest(food, entries, inclusive=True) > latest(entries, entries)]
    onsets = timeline.onsets(within)
    origins = {
        "": (own, within),
        "afresh when the stimulus begins": (merged(own, onsets), within),
        "afresh after any food or change": (merged(own, timeline.onsets(within, True)), within),
        "from the head entry": (merged(own, collected), within),
        "from the head entry or the onset": (merged(own, collected, onsets), within),
        "also under other stimuli": (own, timeline.stimuli != FOOD),
    }
    found: list[Tries] = []
    tried, now = set[bytes](), NO_TIMES
    for origin, (marks, running) in origins.items():
        if (way := marks.tobytes() + running.tobytes()) in tried and not len(collected):
            continue
        tried.add(way)
        if running is not within or not origin:
            now = timeline.clock(running, times)
        marks = np.append(-STRIDE, marks)
        firsts = np.searchsorted(times, marks, "right")
        runs = np.repeat(np.arange(len(marks)), np.append(firsts[1:], len(times)) - firsts)
        counts = np.arange(1.0, len(times) + 1) - firsts[runs]
        seconds = (now - timeline.clock(running, marks)[runs]) / 1000
        pauses = seconds.copy()
        pauses[1:] -= seconds[:-1] * (counts[1:] > 1)
        tries = Tries(origin, times, paid, runs, counts, seconds, pauses)
        if "entry" in origin and len(collected):
            tries = tries.only(latest(collected, times) >= latest(food, times))
        if len(tries.times) and not any(np.array_equal(tries.seconds, e.seconds) for e in found):
            found.append(tries)
    return found


def stays(timeline: Timeline, within: Mask, key: str, times: Times) -> dict[str, Floats]:
    """Return the seconds from the last changeover to each response, timed in both ways."""
    others = [each for each in timeline.pecks if each not in key.split(" or ")]
    others = [each for each in others if len(timeline.pecks_within(within, each))]
    left, pecks = latest(timeline.pecks_on(" or ".join(others)), times), timeline.pecks_on(key)
    arrived, switched = pecks[np.searchsorted(pecks, left)], times - left < STRIDE // 2
    origins = {"": arrived, FROM_LEAVING: left}
    return {name: np.where(switched, (times - at) / 1000, inf) for name, at in origins.items()}
