"""How far a fitted pigeon's numbers may be from the truth, given that its days differ."""

from math import hypot, sqrt

import numpy as np
from scipy.special import ndtr, stdtrit

from chamber.core.tape import Floats
from chamber.fitting.history.history import Rows
from chamber.fitting.pigeon.climb import Climb
from chamber.fitting.pigeon.drift import Wandering
from chamber.fitting.pigeon.likelihood import Batch
from chamber.pigeon.acts import DRIFTING

STRETCHES = 8
"""A lone session is cut into so many, which stand in for days."""


class Doubt:
    """The error of any measure of a climb's freedoms, which is known by its `slopes` by each."""

    def __init__(self, climb: Climb, batches: list[Batch], session: Rows, drift: Wandering) -> None:
        """Measure how the fit moves without each day, and how it moves with the bird's drift."""
        self._mean_drift = drift.of_the_mean(np.bincount(session))
        if session[0] == session[-1]:
            session = np.arange(len(session)) * STRETCHES // len(session)
        rises, told, self._by_drift = _by_day(climb, batches, session)
        self.climb, self.information = climb, told.sum(axis=0)
        precision = self.information + np.eye(len(self.information))
        self._covariance = np.linalg.inv(precision)
        # The slopes leave out the drift that the fit tracked, and so have a peak of their own.
        rises -= told @ (self._covariance @ (rises.sum(axis=0) - climb.times))
        # Its own slope would understate a day that alone shows something, as the first does.
        moves = [np.linalg.solve(precision - t, r) for t, r in zip(told, rises, strict=True)]
        days = len(moves)
        self._days = (moves - np.mean(moves, axis=0)) * (days - 1) / days
        self._kinship = 1 / drift.independent(days) - 1 / days

    def variance(self, slopes: Floats) -> float:
        """Return the variance that it would have if all days were alike."""
        return float(slopes @ self._covariance @ slopes)

    def reach(self, slopes: Floats, z: float) -> float:
        """Return how far its interval reaches, at the confidence of `z` normal standard errors.

        Its own prior may steady the estimate, but is no evidence, and does not narrow the interval.
        """
        pull, days = self._covariance @ slopes, len(self._days)
        scatter = float(np.sum((self._days @ slopes) ** 2))
        by_chance = float(pull @ self.information @ pull)
        # Chance is new each day. What scatter it leaves is drift, by which days count as fewer.
        drift = 1 - by_chance / max(scatter * days / (days - 1), by_chance)
        independent = max(1 / (1 / days + drift * self._kinship), 1.5)
        student = stdtrit(max(independent - 1, 2), min(ndtr(z), 0.9995))
        from_days, from_prior = student * sqrt(scatter * days / (independent - 1)), z * hypot(*pull)
        # A few days may agree by luck, so it reaches at least as far as the fitted drift implies.
        swayed = pull @ self._by_drift
        least = z * sqrt(self.variance(slopes) + swayed @ self._mean_drift @ swayed)
        from_data = 1 - self.variance(slopes) / max(float(slopes @ slopes), 1e-12)
        return max(hypot(from_days, from_prior), least) / sqrt(max(from_data, 1e-12))


def _by_day(climb: Climb, batches: list[Batch], session: Rows) -> tuple[Floats, Floats, Floats]:
    """Return each day's slopes and information, and how drift would change the summed slopes."""
    size, columns = len(climb.freedoms), climb.columns.astype(np.float32)
    rises, told = np.zeros((session.max() + 1, size)), np.zeros((session.max() + 1, size, size))
    by_drift = np.zeros((size, DRIFTING))
    for batch in batches:
        days, firsts = np.unique(session[batch.rows], return_index=True)
        slopes = batch.slopes(climb.numbers).T @ columns
        by_drift += (batch.score(climb.numbers)[1] @ slopes).T
        for day, own in zip(days, np.split(slopes, firsts[1:]), strict=True):
            rises[day] += own.sum(axis=0)
            told[day] += own.T @ own
    return rises, told, by_drift
