"""Fits an agent that has its own `pause`, which can be drawn from but not scored.

The agent is yoked to the subject's sessions. Its settings are those that best match the subject's
chance of pecking in each stretch of a wait.
"""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from math import ceil

import numpy as np
from scipy.optimize import least_squares

from chamber.birds.agent import Agent
from chamber.birds.pecker import Pecker
from chamber.birds.view import View
from chamber.events.clock import FOREVER, Clock
from chamber.events.tape import Cells, Floats, shared
from chamber.fitting.choices import MATCHED, NO_EFFECT, Estimate
from chamber.fitting.experience import (
    AMOUNT,
    CALL,
    CHANGED,
    DELAY,
    KEY,
    LEARN,
    NOTICE,
    NOW,
    PECKED,
    WIDTH,
    Experience,
    recall,
)
from chamber.fitting.parameters import Parameter
from chamber.fitting.rehearsal import Rehearsal
from chamber.fitting.search import Values, scattered, values_at
from chamber.fitting.timing import Pauses
from chamber.logs.replay import RESOLUTION
from chamber.marks import one_per_bird
from chamber.parts.compare import same
from chamber.simulation.choose import opts_in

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


@one_per_bird
class _Yoked:
    """The agent sees the subject's lights, learns from its outcomes, and draws pauses.

    It draws one whenever the subject began to wait, unless it `runs_free`: then it pecks by its own
    clock. Waits are counted by stratum and stretch: those that end in a peck, and then the others.
    """

    pecker: Pecker
    rows: Cells
    since_edges: Cells
    edges: Cells
    runs_free: bool
    counts: Cells
    pecks_left: int
    began: int
    due: int
    stratum: int

    def __init__(
        self,
        rows: Cells,
        since_edges: Cells,
        edges: Cells,
        runs_free: bool,
        pecker: Pecker,
        counts: Cells,
    ) -> None:
        self.rows, self.since_edges, self.edges = rows, since_edges, edges
        self.runs_free, self.pecker, self.counts = runs_free, pecker, counts
        self.pecks_left = 10 * len(rows) // WIDTH  # so that a frantic bird is soon done with
        self.began, self.due, self.stratum = 0, FOREVER, 0

    def run(self) -> None:
        agent, view, rows = self.pecker.agent, self.pecker.view, self.rows
        for cell in range(len(self.counts)):
            self.counts[cell] = 0.0
        for at in range(0, len(rows), WIDTH):
            call, key = rows[at + CALL], int(rows[at + KEY])
            if call == LEARN:
                agent.learn(key, rows[at + AMOUNT], rows[at + DELAY])
                continue
            while self.due < rows[at + NOW] and self.pecks_left:
                self._count(self.due, 0)
                self.pecks_left -= 1
                self._peck(self.due, view.last_choice)
            recall(view, rows, at)
            if call == PECKED:
                agent.pecked(view, key)
                if not self.runs_free:
                    self._peck(view.clock.now, key)
                continue
            if self.due < FOREVER:
                self._count(view.clock.now, len(self.counts) // 2)
            self.due = FOREVER
            if call == NOTICE:
                agent.notice(view)
                self._wait()

    def _peck(self, tick: int, key: int) -> None:
        view = self.pecker.view
        view.clock.now = view.pecked_at = tick
        view.just_fed, view.last_choice = False, key
        self._wait()

    def _wait(self) -> None:
        view = self.pecker.view
        if view.available:
            self.began, self.due = view.clock.now, self.pecker.next_peck()
            since = self.began - view.changed_at
            self.stratum = 0 if view.just_fed else 1 + _below(self.since_edges, since)
            if not self.runs_free:
                self._count(self.due, 0)
                self.due = FOREVER

    def _count(self, end: int, offset: int) -> None:
        stretch = _below(self.edges, end - self.began)
        self.counts[offset + self.stratum * (len(self.edges) + 1) + stretch] += 1


def _keeps_its_draws(bird: Agent, experience: Experience) -> bool:
    """Whether `pause` changes the agent. Then the subject's pecks tell of draws that we lack."""
    bird = bird.fresh()
    view, before = View(Clock(RESOLUTION), experience.keys), deepcopy(vars(bird))
    view.available = view.lit = experience.keys
    with suppress(Exception):  # a rehearsal will tell of it
        bird.pause(view, np.random.default_rng(0))
    return not same(vars(bird), before)


def _below(edges: Cells, ticks: int) -> int:
    count = 0
    for edge in range(len(edges)):
        count += edges[edge] < ticks
    return count


class _Mismatch:
    """How many standard errors each of the agent's chances of pecking is from the subject's."""

    def __init__(
        self, bird: Agent, experience: Experience, pauses: Pauses, free: Sequence[Parameter]
    ) -> None:
        rows = experience.rows
        since = rows[pauses.rows, NOW] - rows[pauses.rows, CHANGED]
        since_edges = np.unique([0, *np.quantile(since, _SINCE_CHANGE)])
        strata = np.where(pauses.after_food, 0, 1 + np.searchsorted(since_edges, since))
        edges = np.unique(np.quantile(pauses.seconds[pauses.pecked], _SHARES, method="lower"))
        edges += pauses.tick / 2
        counts = np.zeros((2, len(since_edges) + 2, len(edges) + 1))
        np.add.at(counts, (1 - pauses.pecked, strata, np.searchsorted(edges, pauses.seconds)), 1)
        self._grid, (self._seen, self._waits) = counts.shape, _chances(counts)
        self.passes = min(ceil(DRAWS / len(strata)), _MOST_PASSES) if opts_in(bird) else 1
        columns = shared(rows.ravel()), shared(since_edges), shared(edges / RESOLUTION)
        scene = partial(_Yoked, *columns, _keeps_its_draws(bird, experience))
        self._rehearsal = Rehearsal(scene, counts.size, bird, experience.keys, free)

    def __call__(self, values: Values) -> Floats:
        passes = [self._rehearsal(values, draws) for draws in range(self.passes)]
        counts = [each.reshape(self._grid) for each in passes if each is not None]
        gap = _chances(np.sum(counts, axis=0))[0] - self._seen if counts else np.pi / 2
        return np.asarray((2 * np.sqrt(self._waits) * gap)[self._waits >= _FEWEST_WAITS])


def _chances(counts: Floats) -> tuple[Floats, Floats]:
    """For each stretch but the last, the chance of a peck, and the waits that reach it.

    The chance is an angle, whose variance is 1 / 4n whatever its size. A wait that was cut short
    counts for half of the stretch in which that happened.
    """
    pecks, cut = counts
    waits = (np.cumsum((pecks + cut)[:, ::-1], axis=1)[:, ::-1] - cut / 2)[:, :-1]
    return np.arcsin(np.sqrt((pecks[:, :-1] + 0.2) / (waits + 0.4))), waits


def own_timing(
    bird: Agent, experience: Experience, pauses: Pauses, asked: Sequence[Parameter]
) -> list[Estimate]:
    """Least squares. The draws are too noisy for its curvature to give honest intervals."""
    mismatch = _Mismatch(bird, experience, pauses, asked)
    given = {each.name: getattr(bird, each.name) for each in asked}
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
    first = np.array([each.place(given[each.name]) for each in free])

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
