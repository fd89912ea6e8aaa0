"""How far a fitted pigeon's numbers may be from the truth, given that its days differ."""

from math import hypot, sqrt

import numpy as np
from scipy.linalg import toeplitz
from scipy.special import ndtr, stdtrit

from chamber.core.tape import Floats
from chamber.fitting.history.history import Rows
from chamber.fitting.pigeon.climb import Climb
from chamber.fitting.pigeon.likelihood import SIZE, Batch

STRETCHES = 8
"""A lone session is cut into so many, which stand in for days."""


class Doubt:
    """The error of any measure of a climb's freedoms, which is known by its `slopes` by each."""

    def __init__(
        self, climb: Climb, batches: list[Batch], sample: list[Batch], session: Rows, alike: float
    ) -> None:
        """Measure how each day pulls on the fit. Two days' drifts are correlated by `alike`."""
        self.climb, self.information = climb, climb.information(sample)
        self._covariance = np.linalg.inv(self.information + np.eye(len(self.information)))
        if session[0] == session[-1]:
            session = np.arange(len(session)) * STRETCHES // len(session)
        days = np.zeros((session.max() + 1, SIZE))
        for batch in batches:
            own, firsts = np.unique(session[batch.rows], return_index=True)
            days[own] += np.add.reduceat(batch.slopes(climb.numbers), firsts, axis=1).T
        self._days = (days - days.mean(axis=0)) @ climb.columns
        self._kinship = float(np.mean(toeplitz(alike ** np.arange(len(days))))) - 1 / len(days)

    def variance(self, slopes: Floats) -> float:
        """Return the variance that it would have if all days were alike. The prior's is 1."""
        return float(slopes @ self._covariance @ slopes)

    def reach(self, slopes: Floats, z: float) -> float:
        """Return how far its interval reaches, at the confidence of `z` normal standard errors."""
        pull, days = self._covariance @ slopes, len(self._days)
        scatter = float(np.sum((self._days @ pull) ** 2))
        by_chance = float(pull @ self.information @ pull)
        # Chance is new each day. What scatter it leaves is drift, by which days count as fewer.
        drift = 1 - by_chance / max(scatter * days / (days - 1), by_chance)
        independent = max(1 / (1 / days + drift * self._kinship), 1.5)
        student = stdtrit(max(independent - 1, 2), min(ndtr(z), 0.9995))
        from_days, from_prior = student * sqrt(scatter * days / (independent - 1)), z * hypot(*pull)
        return max(hypot(from_days, from_prior), z * sqrt(self.variance(slopes)))
