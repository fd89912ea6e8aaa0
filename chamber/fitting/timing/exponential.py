"""The maximum likelihood for the usual `Agent.pause`: a least time, and an exponential wait."""

from collections.abc import Mapping
from math import hypot, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, ndtr

from chamber.core.bird.agent import Agent
from chamber.fitting.estimates import Estimate, judged
from chamber.fitting.parameters import Parameter
from chamber.fitting.timing.waits import Waits

FEWEST_AFTER_FOOD = 5


class _Range(NamedTuple):
    value: float
    low: float
    high: float


def exponential_timing(
    bird: Agent, waits: Waits, free: Mapping[str, Parameter], z: float
) -> list[Estimate]:
    tail, pecks, fed = float(ndtr(-z)), waits.pecked, waits.after_food
    least = float(waits.seconds[pecks].min()) if "shortest_pause" in free else bird.shortest_pause
    if "peck_rate" not in free:
        least = min(least, 60 / bird.peck_rate)
    beyond = np.maximum(waits.seconds - least, 0)

    def mean_wait(among: NDArray[np.bool_]) -> _Range:
        count, total = pecks[among].sum(), beyond[among].sum()
        return _Range(*(total / [count, *gammaincinv(count, [1 - tail, tail])]).tolist())

    # The least of n such pauses lies an exponential 1 / n of the wait above the true least.
    slack = float(-log(2 * tail) * beyond.sum() / pecks.sum() ** 2)
    found = {
        "shortest_pause": _Range(least, least - slack - waits.tick / 2, least + waits.tick / 2)
    }
    usual = mean_wait(np.ones_like(fed))
    if min((pecks & fed).sum(), (pecks & ~fed).sum()) >= FEWEST_AFTER_FOOD:
        unfed = (
            mean_wait(~fed) if "peck_rate" in free else _Range(*[60 / bird.peck_rate - least] * 3)
        )
        found["pause_after_food"] = extra = _difference(mean_wait(fed), unfed)
        if extra.value >= 0:  # the model's pauses cannot be shorter after food
            usual = unfed
    rate, high, low = (60 / max(least + wait, 1e-3) for wait in usual)
    found["peck_rate"] = _Range(rate, low, high)
    return [judged(free[n], *found[n]) if n in found else Estimate(n) for n in free]


def _difference(a: _Range, b: _Range) -> _Range:
    gap = a.value - b.value
    below, above = (
        hypot(a.value - a.low, b.high - b.value),
        hypot(a.high - a.value, b.value - b.low),
    )
    return _Range(gap, gap - below, gap + above)
