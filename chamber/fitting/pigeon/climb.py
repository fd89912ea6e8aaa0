"""Finds the most probable use of a pigeon's freedoms."""

from itertools import compress
from operator import itemgetter

import numpy as np
from scipy.optimize import minimize

from chamber.core.tape import Floats
from chamber.fitting.pigeon.freedom import Freedom
from chamber.fitting.pigeon.likelihood import SIZE, Batch


class Climb:
    """How many `times` each freedom is applied to the `given` numbers."""

    def __init__(self, given: Floats, freedoms: list[Freedom]) -> None:
        self.given, self.freedoms, self.times = given, freedoms, np.zeros(len(freedoms))
        self.columns = np.array([each.column for each in freedoms]).reshape(-1, SIZE).T

    @property
    def numbers(self) -> Floats:
        return self.given + self.columns @ self.times

    def information(self, batches: list[Batch]) -> Floats:
        """Return what the data tell of the freedoms, as the outer product of their slopes."""
        total = np.zeros((SIZE, SIZE))
        for batch in batches:
            slopes = batch.slopes(self.numbers)
            total += batch.weight * (slopes @ slopes.T)
        return np.asarray(self.columns.T @ total @ self.columns)

    def climb(self, batches: list[Batch], sample: list[Batch], steps: int) -> None:
        """Take up to so many steps, in directions that the `sample` makes about equally curved."""
        if not (batches and self.freedoms):
            return
        sizes, directions = np.linalg.eigh(self.information(sample))
        start, basis = self.times, directions / np.sqrt(sizes.clip(0) + 1)

        def loss(place: Floats) -> tuple[float, Floats]:
            self.times = times = start + basis @ place
            scores, slopes = zip(*(batch.total(self.numbers) for batch in batches), strict=True)
            rise = self.columns.T @ np.sum(slopes, axis=0) - times
            return float(times @ times / 2 - sum(scores)), -basis.T @ rise

        best = minimize(
            loss,
            np.zeros(len(start)),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": steps, "maxfun": 2 * steps, "gtol": 0.05, "ftol": 1e-7},
        )
        self.times = start + basis @ best.x

    def explore(self, sample: list[Batch]) -> None:
        """Climb from two starts, and keep the higher peak.

        One has the paces fitted first, without which a slow subject's waits are taken for rests.
        """
        named = np.array([each.step != 0 for each in self.freedoms], bool)
        paces = Climb(self.given, list(compress(self.freedoms, named)))
        paces.climb(sample, sample, 15)
        starts, peaks = np.zeros((2, len(named))), []
        starts[0, named] = paces.times
        for start in starts:
            self.times = start
            for steps in 15, 25, 40, 40:
                self.climb(sample, sample, steps)
            peaks.append((self.height(sample), self.times))
        self.times = max(peaks, key=itemgetter(0))[1]

    def height(self, batches: list[Batch]) -> float:
        """Return the log of the likelihood times the prior."""
        return self.score(batches) - float(self.times @ self.times) / 2

    def score(self, batches: list[Batch]) -> float:
        """Return the log likelihood."""
        return sum(batch.total(self.numbers)[0] for batch in batches)
