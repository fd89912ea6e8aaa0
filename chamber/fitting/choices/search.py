"""Finds a likelihood's maximum."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations_with_replacement
from math import inf
from typing import Any

import numpy as np
from scipy.optimize import LinearConstraint, differential_evolution, minimize

from chamber.core.tape import Floats
from chamber.fitting.parameters import (
    Parameter,
    Point,
    Values,
    moved,
    point_of,
    scattered,
    values_at,
)

LEVEL = 0.01
_STEP = 1e-6
"""Slopes are taken over this."""
_TRIES_EACH = 12
"""Scattered points for each parameter, the best of which are climbed from."""
_MOST_EVENED = 30
"""Even steps reach no more than so many times as far, lest they be too coarse for small values."""


class Search:
    """Remembers every point that it has scored, so that no better one is ever lost."""

    def __init__(
        self, score: Callable[[Values], float], parameters: Sequence[Parameter], choices: int
    ) -> None:
        """Start a search of `score`, which is the log likelihood of so many `choices`."""
        self.parameters, self.choices, self._score = list(parameters), choices, score
        self.ends = np.array([each.ends for each in parameters]).reshape(-1, 2)
        self.scored: list[tuple[Point, float]] = []
        self.best_point: Point = []
        self.best_score = -inf
        self.peaks: list[Values] = []
        """Where each climb ended."""
        self.jagged = False
        self.level = LEVEL
        """A climb to a peak stops at about this slope."""
        self.curvature: Floats | None = None
        """Of the score near its peak, for each choice. Where it is known, climbs are short."""

    @property
    def best(self) -> Values:
        return values_at(self.parameters, self.best_point)

    def score(self, point: Point) -> float:
        score = self._score(values_at(self.parameters, point))
        self.scored.append((point, score))
        if score > self.best_score:
            self.best_score, self.best_point = score, point
        return score

    def climb_from(self, *starts: Values) -> None:
        """Climb from the best of these starts."""
        self.climb(max((point_of(self.parameters, each) for each in starts), key=self.score))

    def explore(self, starts: int) -> None:
        """Climb from the best of some scattered points, and then look along each parameter."""
        count = len(self.parameters)
        if not count:
            return
        points = scattered(self.parameters, max(_TRIES_EACH * count, 2 * starts))
        points.sort(key=self.score, reverse=True)
        for point in points[:starts]:
            self.climb(point)
        for index, (low, high) in enumerate(self.ends.tolist()):
            before, point = self.best_score, self.best_point
            for place in np.linspace(low, high, _TRIES_EACH).tolist():
                self.score(moved(point, index, place))
            if self.best_score > before + 1e-3:
                self.climb(self.best_point)
        self.jagged = any(self._is_stepped(index, points[0]) for index in range(count))
        if self.jagged:  # there is no slope to climb
            differential_evolution(
                self._loss,
                self.ends.tolist(),
                strategy="rand1bin",
                maxiter=20 * starts,
                tol=0,
                atol=0.1,
                rng=0,
                polish=False,
            )
            self.climb(self.best_point)

    def climb(self, start: Point, held: int | None = None) -> tuple[Point, float]:
        """Return the top of the hill that `start` is on, with the parameter `held` kept still."""
        moving = [index for index in range(len(start)) if index != held]
        if not moving:
            return start, self.score(start)
        highest = self.ends[:, 1].tolist()

        def whole(part: Floats) -> Point:
            places: Point = part.tolist()
            return places if held is None else [*places[:held], start[held], *places[held:]]

        @lru_cache(maxsize=1)  # a point's slopes are asked for just after its score
        def score(*point: float) -> float:
            return self.score(list(point))

        def slopes(part: Floats) -> Floats:
            point, found = whole(part), []
            for index in moving:
                step = _STEP if point[index] + _STEP < highest[index] else -_STEP
                rise = self.score(moved(point, index, point[index] + step)) - score(*point)
                found.append(rise / step)
            return np.array(found)

        origin, (lows, highs) = np.array(start)[moving], self.ends[moving].T
        level = self.level if held is None else 0.05
        method: dict[str, Any]
        if self.curvature is None:  # this scale makes it about 1, as the first step assumes
            scale, basis = 20 / self.choices, np.eye(len(moving))
            method = {"bounds": np.transpose([lows - origin, highs - origin])}
        else:
            sizes, ways = np.linalg.eigh(self.choices * self.curvature[np.ix_(moving, moving)])
            scale, basis = 1.0, ways / np.sqrt(np.abs(sizes) + 0.1)
            method = {"constraints": LinearConstraint(basis, lows - origin, highs - origin)}

        def at(steps: Floats) -> Floats:
            return np.asarray(np.clip(origin + basis @ steps, lows, highs))

        def loss(steps: Floats) -> float:
            return -scale * score(*whole(at(steps)))

        def gradient(steps: Floats) -> Floats:
            return -scale * basis.T @ slopes(at(steps))

        # L-BFGS-B would do as well, but its linear algebra waits on threads when the CPU is busy.
        method |= {"method": "SLSQP", "options": {"ftol": (scale * level) ** 2, "maxiter": 60}}
        top = whole(at(minimize(loss, 0 * origin, jac=gradient, **method).x))
        if held is None:
            self.peaks.append(values_at(self.parameters, top))
        return top, score(*top)

    def measure_curvature(self) -> None:
        """Take second differences at the best point, over steps towards the middle."""
        point, count = np.array(self.best_point), len(self.parameters)
        steps = np.diag(np.where(point < self.ends.mean(axis=1), 1e-3, -1e-3))
        top, sides = self.best_score, [self.score((point + step).tolist()) for step in steps]
        self.curvature = np.zeros((count, count))
        for a, b in combinations_with_replacement(range(count), 2):
            bend = sides[a] + sides[b] - top - self.score((point + steps[a] + steps[b]).tolist())
            self.curvature[[a, b], [b, a]] = bend / (steps[a, a] * steps[b, b] * self.choices)

    def evened(self) -> list[Parameter]:
        """Return the parameters with even steps over the values that fit about as well as the best.

        A ridge on which one makes up for another is then straight, and so is quick to follow.
        """
        good = [point for point, score in self.scored if score > self.best_score - 2]
        widths = np.sinh(np.abs(good).max(axis=0)).clip(1, _MOST_EVENED).tolist()
        return [replace(p, unit=p.unit * w) for p, w in zip(self.parameters, widths, strict=True)]

    def _loss(self, point: Floats) -> float:
        return -self.score(point.tolist())

    def _is_stepped(self, index: int, slope: Point) -> bool:
        """Whether small steps in this parameter change nothing, though long ones do.

        They are also tried on a `slope`, as a smooth peak is level too.
        """
        low, high = self.ends[index].tolist()
        matters = False
        for point, score in (slope, self.score(slope)), (self.best_point, self.best_score):
            here = point[index]
            nearby = [place for place in (here - 1e-7, here + 1e-7) if low <= place <= high]
            if all(self.score(moved(point, index, place)) != score for place in nearby):
                return False
            far = here + (high - low) / 3 * (-1 if here > (low + high) / 2 else 1)
            matters |= abs(self.score(moved(point, index, far)) - score) > 1e-3
        return matters
