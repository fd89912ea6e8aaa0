"""Estimates how a subject's tendencies wander, between days and within them.

Near the fit, a stretch of waits tells of its own offsets through its summed slopes, which are about
normal. The offsets' covariances are found from those by expectation-maximisation.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import block_diag, toeplitz

from chamber.core.tape import Floats
from chamber.fitting.history.history import Rows
from chamber.fitting.pigeon.likelihood import Batch
from chamber.pigeon.acts import DRIFTING
from chamber.pigeon.drift import MOOD
from chamber.pigeon.traits import Traits

Parts = list[tuple[list[Batch], Floats]]
"""Batches, with the numbers that they are scored by."""

_EYE = np.eye(DRIFTING)
_BLOCK = 5
"""The waits between two steps of the filter."""
_WIDEST = 0.5
"""The standard deviation of the prior on a day's offsets, while they are being measured."""
_MOST = 1.5
"""The largest standard deviation of an offset."""
_TAILS = 12
"""The degrees of freedom of the days' distribution."""
_MEAN_MOOD = 2 / np.e
"""The variance of a mood's mean over `MOOD` waits, as a share of its own."""


@dataclass(frozen=True)
class Wandering:
    """The covariances of the offsets, and the correlation of one day's with the next's."""

    between_days: Floats
    within_days: Floats
    day_to_day: float

    @classmethod
    def of(cls, bird: Traits) -> Self:
        between, within = map(_of_triangle, (bird.between_days, bird.within_days))
        return cls(bird.drift**2 * between, bird.drift**2 * within, bird.day_to_day)

    def independent(self, days: int) -> float:
        """Return how many independent days so many in a row are worth."""
        return 1 / float(np.mean(toeplitz(self.day_to_day ** np.arange(days))))

    def of_the_mean(self, waits: Rows) -> Floats:
        """Return the covariance of the mean offsets over days that have so many `waits` each."""
        moods = max(waits.sum() / (2 * MOOD), len(waits))
        return np.asarray(
            self.between_days / self.independent(len(waits)) + self.within_days / moods
        )


def _of_triangle(triangle: list[float]) -> Floats:
    """Return the covariance that a setting's lower triangle stands for."""
    root = np.zeros((DRIFTING, DRIFTING))
    root[np.tril_indices(DRIFTING)] = triangle
    return root @ root.T


def triangle(covariance: Floats) -> Floats:
    """Return the lower triangle that stands for a covariance."""
    return np.linalg.cholesky(covariance + 1e-10 * _EYE)[np.tril_indices(DRIFTING)]


def slopes_at(parts: Parts, offsets: Floats) -> Floats:
    """Give each wait its offsets, and return its slope by each."""
    slopes = np.zeros(offsets.shape)
    for batches, numbers in parts:
        for batch in batches:
            batch.offsets[:] = offsets[batch.rows].T
            slopes[batch.rows] += batch.score(numbers)[1].T
    return slopes


def tracked(drift: Wandering, session: Rows, parts: Parts, offsets: Floats) -> Floats:
    """Return each wait's offsets, as a Kalman filter predicts them from the waits before it.

    The likelihood is taken to be quadratic about the `offsets` given.
    """
    slopes = slopes_at(parts, offsets)
    information = slopes.T @ slopes / len(slopes)
    kept, gains = _gains(drift, _BLOCK * information)
    evidence, predicted = slopes + offsets @ information, np.zeros_like(offsets)
    state, both = np.zeros(2 * DRIFTING), np.tile(_EYE, 2)
    changes = kept[:, None] * (np.eye(len(state)) - gains @ (_BLOCK * information) @ both)
    for rows in np.split(np.arange(len(session)), np.flatnonzero(np.diff(session)) + 1):
        state *= np.repeat([drift.day_to_day, 0], DRIFTING)
        sums = np.add.reduceat(evidence[rows], np.arange(0, len(rows), _BLOCK))
        steps, states = np.minimum(np.arange(len(sums)), len(gains) - 1), []
        for step, news in zip(
            steps, kept * np.einsum("nij,nj->ni", gains[steps], sums), strict=True
        ):
            states.append(state)
            state = changes[step] @ state + news
        predicted[rows] = np.repeat(states @ both.T, _BLOCK, axis=0)[: len(rows)]
    return predicted


def _gains(drift: Wandering, information: Floats) -> tuple[Floats, Floats]:
    """Return what is kept of a day's offsets and a mood's, and what each step's slopes add."""
    kept, both = np.repeat([1, np.exp(-_BLOCK / MOOD)], DRIFTING), np.tile(_EYE, 2)
    doubt = block_diag((1 - drift.day_to_day**2) * drift.between_days, drift.within_days)
    gains = []
    for _ in range(15 * MOOD // _BLOCK):
        gains.append(doubt @ both.T @ np.linalg.inv(information @ both @ doubt @ both.T + _EYE))
        doubt = (doubt - gains[-1] @ information @ both @ doubt) * np.outer(kept, kept)
        doubt[DRIFTING:, DRIFTING:] += (1 - kept[-1] ** 2) * drift.within_days
    return kept, np.array(gains)


class Days:
    """Each session's own offsets."""

    def __init__(self, session: Rows) -> None:
        self._firsts = np.flatnonzero(np.diff(session, prepend=-1))
        self._counts = np.diff(self._firsts, append=len(session))
        self.offsets = np.zeros((len(self._firsts), DRIFTING))

    def each_wait(self) -> Floats:
        return np.repeat(self.offsets, self._counts, axis=0)

    def mean(self, offsets: Floats) -> Floats:
        """Return the waits' mean offsets, with a slow day counting nearly as much as a fast one."""
        sums, sizes = np.add.reduceat(offsets, self._firsts), self._counts + MOOD
        return np.asarray((sums / sizes[:, None]).sum(axis=0) / (self._counts / sizes).sum())

    def measure(self, parts: Parts, steps: int) -> None:
        """Move the offsets towards the most likely, by Fisher scoring."""
        for _ in range(steps):
            self._slopes = np.split(slopes_at(parts, self.each_wait()), self._firsts[1:])
            own = np.array([each.T @ each for each in self._slopes])
            # A day's own slopes understate what it tells of an act that it never showed.
            usual = own.sum(axis=0) * (self._counts / self._counts.sum())[:, None, None]
            self._information = (own + usual) / 2
            rise = np.array([each.sum(axis=0) for each in self._slopes])
            self._sums = rise + np.einsum("dij,dj->di", self._information, self.offsets)
            rise -= self.offsets / _WIDEST**2
            step = np.linalg.solve(self._information + _EYE / _WIDEST**2, rise[..., None])
            self.offsets += step[..., 0].clip(-0.5, 0.5)

    def wandering(self, usual: Wandering) -> Wandering:
        """Return the drift that the last measures show, drawn a little towards the `usual`."""
        each_wait = self._information.sum(axis=0) / self._counts.sum()
        stretches = [
            (each - each.mean(axis=0))[: len(each) // MOOD * MOOD]
            .reshape(-1, MOOD, DRIFTING)
            .sum(axis=1)
            / np.sqrt(1 - MOOD / len(each))
            for each in self._slopes
            if len(each) >= 2 * MOOD
        ]
        within = usual.within_days
        if stretches:
            sums = np.concatenate(stretches)
            seen = (sums.T @ sums / len(sums))[None]
            within = _covariance(seen, MOOD * each_wait[None], _MEAN_MOOD * within, 2 / len(sums))
            within /= _MEAN_MOOD
        days = len(self.offsets)
        if days < 3:
            return Wandering(usual.between_days, within, usual.day_to_day)

        # A day's mean mood is noise in the measure of its offsets.
        moods = within * np.minimum(2 * MOOD / self._counts, 1)[:, None, None]
        blur = np.linalg.inv(_EYE + self._information @ moods)
        sums = np.einsum("dij,dj->di", blur, self._sums) * np.sqrt(days / (days - 1))
        seen = sums[:, :, None] * sums[:, None, :]
        between = _covariance(seen, blur @ self._information, usual.between_days, 0.5 / days)
        scores = (self.offsets - self.offsets.mean(axis=0)) / (self.offsets.std(axis=0) + 0.02)
        alike = np.sum(scores[1:] * scores[:-1]) / (np.sum(scores**2) + 1e-9) + 2 / days
        kept = (days * alike + 5 * usual.day_to_day) / (days + 5)
        return Wandering(between, within, float(np.clip(kept, 0, 0.95)))


def _covariance(seen: Floats, information: Floats, usual: Floats, prior: float) -> Floats:
    """Return the offsets' covariance, from the outer products of the slopes that were `seen`.

    The `usual` one counts for the share `prior` of all the data.
    """
    found = usual + 1e-6 * _EYE
    for _ in range(200):
        doubt = np.linalg.inv(np.linalg.inv(found) + information)
        each = doubt @ seen @ doubt + doubt
        # As under Student's t, one odd day does not make every day wild.
        weights = (_TAILS + DRIFTING) / (
            _TAILS + np.einsum("ij,dji->d", np.linalg.inv(found), each)
        )
        found = (np.average(each, 0, weights) + prior * usual) / (1 + prior)
        found = (found + found.T) / 2 + 1e-10 * _EYE
    kept = np.minimum(1, _MOST / np.sqrt(np.diag(found)))
    return np.asarray(found * np.outer(kept, kept))
