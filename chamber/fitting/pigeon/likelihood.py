"""The chance of each key and each wait, with its slopes, for many at once.

It is what `chamber.pigeon.acts` works out for one peck, and a test holds the two together.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from chamber.core.tape import Floats
from chamber.fitting.history.history import Rows
from chamber.fitting.pigeon.cues import Record, Singles
from chamber.pigeon.acts import (
    ACTS,
    BIAS,
    CUED,
    DRIFTING,
    LEAVE,
    LENGTHS,
    ODDS,
    REST,
    TIMED,
    USUAL_REST,
)
from chamber.pigeon.cues import KEY_COUNT, SIDE, WAIT_COUNT

KINDS = len(ODDS)
AT_ONCE = 4096
"""Waits whose arrays still fit in the processor's cache."""
STRAY = 1e-9
"""Added to each wait's chance, so that one odd wait cannot rule the fit."""

# All the numbers, as one vector. These hold their indices.
TABLES = np.arange(KINDS * 3 * ACTS).reshape(KINDS, 3, ACTS)
"""For each kind of wait: its acts' log odds, log lengths and log spreads."""
EFFECTS = TABLES.size + np.arange(WAIT_COUNT * CUED).reshape(WAIT_COUNT, CUED)
PULLS = TABLES.size + EFFECTS.size + np.arange(KEY_COUNT)
SWITCHING = int(PULLS[-1]) + 1
SIZE = SWITCHING + 1


class Batch(ABC):
    """Some of a record's keys, or some of its waits."""

    def __init__(self, record: Record, rows: Rows) -> None:
        self.rows, self.cues = rows, record.cues.take(rows, axis=1)
        self.offsets = np.zeros((DRIFTING, len(rows)), np.float32)
        """The drift of each tendency."""
        self.weight = 1.0
        """How many each stands for, if they are a sample."""
        self.own: Rows
        """The numbers that it depends on other than through the tendencies."""

    def score(self, numbers: Floats) -> tuple[Singles, Singles, Singles]:
        """Return each one's log chance, and its slopes by the tendencies and by the `own`."""
        singles, tendencies = numbers.astype(np.float32), self.offsets.copy()
        tendencies[:CUED] += singles[EFFECTS].T @ self.cues
        return self._score(singles, tendencies)

    def total(self, numbers: Floats) -> tuple[float, Floats]:
        """Return the log likelihood, and its slope by every number."""
        chances, by_tendency, by_own = self.score(numbers)
        slopes = np.zeros(SIZE)
        slopes[EFFECTS], slopes[self.own] = self.cues @ by_tendency[:CUED].T, by_own.sum(axis=1)
        return self.weight * chances.sum(dtype=float), self.weight * slopes

    def slopes(self, numbers: Floats) -> Singles:
        """Return each one's slope by every number."""
        _, by_tendency, by_own = self.score(numbers)
        slopes = np.zeros((SIZE, len(self.rows)), np.float32)
        slopes[EFFECTS], slopes[self.own] = self.cues[:, None] * by_tendency[:CUED], by_own
        return slopes

    @abstractmethod
    def _score(self, numbers: Singles, tendencies: Singles) -> tuple[Singles, Singles, Singles]: ...


class Keys(Batch):
    """Pecks that were made with a choice of keys."""

    def __init__(self, record: Record, rows: Rows) -> None:
        super().__init__(record, rows)
        self.own = np.append(PULLS, SWITCHING)
        away = record.away[:, None, rows].astype(np.float32)
        self._cues = np.concatenate([record.key_cues.take(rows, axis=2), away], axis=1)
        self._absent = np.where(record.offered[:, rows], 0, -1e4).astype(np.float32)
        self._chosen = record.chosen[:, rows].astype(np.float32)

    def _score(self, numbers: Singles, tendencies: Singles) -> tuple[Singles, Singles, Singles]:
        pulls = numbers[self.own] @ self._cues + self._absent
        pulls += tendencies[LEAVE] * self._cues[:, -1] + tendencies[BIAS] * self._cues[:, SIDE]
        pulls -= pulls.max(axis=0)
        weights = np.exp(pulls)
        total = weights.sum(axis=0)
        by_own = np.einsum("kn,kcn->cn", self._chosen - weights / total, self._cues)
        by_tendency = np.zeros_like(tendencies)
        by_tendency[LEAVE], by_tendency[BIAS] = by_own[-1], by_own[SIDE]
        return (pulls * self._chosen).sum(axis=0) - np.log(total), by_tendency, by_own


class Waits(Batch):
    """Waits of one kind."""

    def __init__(self, record: Record, rows: Rows) -> None:
        super().__init__(record, rows)
        kind = record.kind[rows[0]]
        self.own = TABLES[kind].ravel()
        self._odds, self._lengths = gains_of(ODDS[kind]), gains_of(LENGTHS[kind])
        self._low, self._width = record.low[rows], record.high[rows] - record.low[rows]
        self._timed, self._due = record.timed[rows], record.due[rows]

    def _score(self, numbers: Singles, tendencies: Singles) -> tuple[Singles, Singles, Singles]:
        odds, lengths, spreads = numbers[self.own].reshape(3, ACTS, 1)
        odds, lengths = odds + self._odds @ tendencies, lengths + self._lengths @ tendencies
        odds[TIMED] += self._timed
        odds[REST] += np.maximum(self._timed, 0)
        lengths[TIMED] += self._due
        lengths[REST] += np.maximum(self._due - USUAL_REST, 0)
        shares = np.exp(np.maximum(odds - odds.max(axis=0), -25))
        shares /= shares.sum(axis=0)

        # With F the logistic function, F(b) - F(a) = F(b) (1 - F(a)) (1 - exp(a - b)).
        sharpness = np.exp(-spreads.clip(-8, 8))
        low, width = (self._low - lengths) * sharpness, self._width * sharpness
        high = low + width
        beyond, within = 1 / (1 + np.exp(low.clip(-20, 20))), 1 / (1 + np.exp(-high.clip(-20, 20)))
        closed = -np.expm1(-np.minimum(width, 20))
        blame = shares * beyond * within * closed
        chances = blame.sum(axis=0) + STRAY
        blame /= chances

        by_own = np.empty((3, *blame.shape), np.float32)
        by_own[0] = blame - shares * (1 - STRAY / chances)
        by_own[1] = blame * sharpness * (within - beyond)
        by_own[2] = blame * (low * (1 - beyond) - high * (1 - within) - width * (1 / closed - 1))
        by_tendency = self._odds.T @ by_own[0] + self._lengths.T @ by_own[1]
        return np.log(chances), by_tendency, by_own.reshape(3 * ACTS, -1)


def gains_of(links: tuple[tuple[int, float], ...]) -> Singles:
    """Return how far each tendency moves each act."""
    gains = np.zeros((ACTS, DRIFTING + 1), np.float32)
    for act, (tendency, gain) in enumerate(links):
        gains[act, tendency] = gain
    return gains[:, :DRIFTING]


def choices_in(record: Record) -> Rows:
    """Return the waits that ended with a choice."""
    return np.flatnonzero(record.pecked & (record.offered.sum(axis=0) > 1))


def keys_in(record: Record, rows: Rows, most: int | None = None) -> list[Batch]:
    """Return these choices in batches, or an even sample of about the `most`."""
    return list(_batches(Keys, record, rows, most))


def waits_of(record: Record, most: int | None = None) -> list[Batch]:
    """Return all the waits in batches, or an even sample of about the `most` of each kind."""
    kinds = (np.flatnonzero(record.kind == kind) for kind in range(KINDS))
    return [batch for rows in kinds for batch in _batches(Waits, record, rows, most)]


def _batches(
    kind: type[Keys | Waits], record: Record, rows: Rows, most: int | None
) -> Iterator[Batch]:
    sample = rows
    if most and len(rows) > most:
        sample = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    for first in range(0, len(sample), AT_ONCE):
        batch = kind(record, sample[first : first + AT_ONCE])
        batch.weight = len(rows) / len(sample)
        yield batch
