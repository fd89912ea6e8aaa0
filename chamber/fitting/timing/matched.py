"""Fits an agent that has its own `pause`, which can be drawn from but not scored.

The agent is played the subject's sessions. Its settings are those that best match the subject's
chance of pecking in each stretch of a wait.
"""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from math import ceil

import numpy as np
from scipy.optimize import least_squares

from chamber.config.settings import same
from chamber.core.bird.agent import Agent
from chamber.core.bird.view import View
from chamber.core.clock import Clock
from chamber.core.tape import Floats, shared
from chamber.fitting.estimates import MATCHED, NO_EFFECT, Estimate
from chamber.fitting.history.history import History, refuse_reliance
from chamber.fitting.history.playback import Playback
from chamber.fitting.history.rows import CHANGED, FOOD, NOW, START, heeded_by
from chamber.fitting.models import Model
from chamber.fitting.parameters import Parameter, Values, point_of, scattered, value_of, values_at
from chamber.fitting.timing.wait_counter import WaitCounter
from chamber.fitting.timing.waits import waits_in
from chamber.io.replay import RESOLUTION
from chamber.simulation.engine_choice import opts_in

DRAWS = 40_000
"""Pauses to draw for each guess, by going through the sessions again, if the agent is compiled."""
_MOST_PASSES = 20
_SHARES = [0.01, 0.03, 0.1, 0.25, 0.5, 0.7, 0.85, 0.93, 0.97, 0.99, 0.997]
"""The quantiles of the pauses at which one stretch ends and the next begins."""
_SINCE_CHANGE = [0.1, 0.3, 0.6, 0.9]
"""Waits are sorted by these quantiles of the time since the view changed, unless food just came."""
_FEWEST_WAITS = 10
_STEP = 0.15
"""Slopes are taken over long steps, so that they show through the noise of the draws."""


def matched_timing(model: Model, history: History) -> list[Estimate]:
    """Fit the free settings by least squares. The draws are too noisy to give honest intervals."""
    bird, asked = model.bird, list(model.free.values())
    given = {each.name: value_of(bird, each.name) for each in asked}
    refuse_reliance(model.label, history, lambda h: _Mismatch(bird, h, asked)(given), "amounts")
    mismatch = _Mismatch(bird, history, asked)
    start = mismatch(given)
    free = [
        each
        for each in asked
        if any((mismatch(given | {each.name: v}) != start).any() for v in (each.least, each.most))
    ]
    found = {each.name: Estimate(each.name, status=NO_EFFECT) for each in asked}
    if not free:
        return list(found.values())
    lows, highs = np.transpose([each.ends for each in free])
    first = np.array(point_of(free, given))

    def at(point: Floats) -> Floats:
        # The slight pull keeps a setting that the pauses say little of near its given value.
        return np.append(mismatch(values_at(free, point.tolist())), point - first)

    def slopes(point: Floats) -> Floats:
        ends = [np.clip(point + way * _STEP * np.eye(len(free)), lows, highs) for way in (-1, 1)]
        return np.transpose([(at(b) - at(a)) / (b - a).sum() for a, b in zip(*ends, strict=True)])

    tries = sorted(np.array(scattered(free, 20 * len(free))), key=lambda p: np.sum(at(p) ** 2))
    starts = first, *tries[:2]
    runs = (least_squares(at, p, slopes, (lows, highs), xtol=1e-3, max_nfev=30) for p in starts)
    best = values_at(free, min(runs, key=lambda run: run.cost).x.tolist())
    return list((found | {n: Estimate(n, v, status=MATCHED) for n, v in best.items()}).values())


class _Mismatch:
    """How many standard errors each of the agent's chances of pecking is from the subject's."""

    def __init__(self, bird: Agent, history: History, free: Sequence[Parameter]) -> None:
        rows, waits = history.rows, waits_in(history)
        since = rows[waits.rows, NOW] - rows[waits.rows, CHANGED]
        since_edges = np.unique([0, *np.quantile(since, _SINCE_CHANGE)])
        strata = np.where(waits.after_food, 0, 1 + np.searchsorted(since_edges, since))
        edges = np.unique(np.quantile(waits.seconds[waits.pecked], _SHARES, method="lower"))
        edges += waits.tick / 2
        counts = np.zeros((2, len(since_edges) + 2, len(edges) + 1))
        np.add.at(counts, (1 - waits.pecked, strata, np.searchsorted(edges, waits.seconds)), 1)
        self._grid, (self._seen, self._reached) = counts.shape, _chances(counts)
        self._passes = min(ceil(DRAWS / len(strata)), _MOST_PASSES) if opts_in(bird) else 1
        columns = (
            shared(heeded_by(bird, rows, START, FOOD).ravel()),
            shared(since_edges),
            shared(edges / RESOLUTION),
        )
        player = partial(WaitCounter, *columns, _keeps_its_draws(bird, history))
        self._playback = Playback(player, counts.size, bird, history.keys, free)

    def __call__(self, values: Values) -> Floats:
        passes = [self._playback(values, draws) for draws in range(self._passes)]
        counts = [each.reshape(self._grid) for each in passes if each is not None]
        gap = _chances(np.sum(counts, axis=0))[0] - self._seen if counts else np.pi / 2
        return np.asarray((2 * np.sqrt(self._reached) * gap)[self._reached >= _FEWEST_WAITS])


def _chances(counts: Floats) -> tuple[Floats, Floats]:
    """Return the chance of a peck in each stretch but the last, and the waits that reach it.

    The chance is an angle, whose variance is 1 / 4n whatever its size. A wait that was cut short
    counts for half of the stretch in which that happened.
    """
    pecks, cut = counts
    waits = (np.cumsum((pecks + cut)[:, ::-1], axis=1)[:, ::-1] - cut / 2)[:, :-1]
    return np.arcsin(np.sqrt((pecks[:, :-1] + 0.2) / (waits + 0.4))), waits


def _keeps_its_draws(bird: Agent, history: History) -> bool:
    """Whether `pause` changes the agent. Then the subject's pecks tell of draws that we lack."""
    bird = bird.fresh()
    view, before = (
        View(Clock(RESOLUTION), history.keys, np.random.default_rng(0)),
        deepcopy(vars(bird)),
    )
    view.available = view.lit = history.keys
    with suppress(Exception):  # the playback will tell of it
        bird.pause(view, view.rng)
    return not same(vars(bird), before)
