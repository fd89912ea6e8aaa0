"""Fits a threshold that varies, in responses (VR) or in seconds (VI)."""

from dataclasses import dataclass
from math import gamma, inf

import numpy as np

from chamber.checking.contingencies.contingency import AGREE
from chamber.checking.contingencies.timeline import (
    STRIDE,
    Mask,
    Timeline,
    Times,
    among,
    latest,
)
from chamber.checking.contingencies.tries import Tries
from chamber.checking.findings import SURE
from chamber.core.tape import Floats

_SHAPES = np.geomspace(0.5, 16, 21)
DECISIVE = 5.0
"""A log likelihood ratio, of about 150 to 1."""


@dataclass(frozen=True)
class Varying:
    """A threshold with a Weibull distribution, as fitted to some tries."""

    tries: Tries
    kind: str
    shape: float
    scale: float
    likelihood: float
    error: float
    """Of the logarithm of the scale."""

    @property
    def mean(self) -> float:
        mean = self.scale * gamma(1 + 1 / self.shape)
        if self.kind == "VI" or mean > 50:
            return mean + 0.5 * (self.kind == "VR")
        return float(np.exp(-((np.arange(2000) / self.scale) ** self.shape)).sum())

    @property
    def chances(self) -> Floats:
        """For each response, the chance that it would pay."""
        hazard = (self.tries.measured(self.kind) / self.scale) ** self.shape
        gained = np.diff(hazard, prepend=0)
        gained[self.tries.firsts] = hazard[self.tries.firsts]
        return np.asarray(-np.expm1(-gained))


def likelihoods(tries: Tries, kind: str, shapes: Floats, scales: Floats) -> Floats:
    """Return the log likelihood of the tries, for each pair of a shape and a scale."""
    low, high = tries.bounds(kind)
    passed = (low / scales[:, None]) ** shapes[:, None]
    gained = (high[high < inf] / scales[:, None]) ** shapes[:, None] - passed[:, high < inf]
    return np.asarray(np.log(-np.expm1(-np.maximum(gained, 1e-9))).sum(axis=1) - passed.sum(axis=1))


def varying(tries: Tries, kind: str, shapes: Floats = _SHAPES) -> Varying:
    """Fit the likeliest varying threshold. There must be an outcome among the tries."""
    low, high = tries.bounds(kind)
    unit, paid = max(float(np.median(high[high < inf])), 1e-3), high < inf
    passed = (low / unit) ** shapes[:, None]
    spans = np.maximum((high[paid] / unit) ** shapes[:, None] - passed[:, paid], 1e-12)
    passed = passed.sum(axis=1)
    count = spans.shape[1]
    rates = count / (passed + spans.sum(axis=1))
    for _ in range(12):  # expectation and maximisation: where in its span each threshold lay
        each = np.minimum(np.maximum(rates[:, None] * spans, 1e-6), 500)
        rates = count / (passed + (spans * (1 / each - 1 / np.expm1(each))).sum(axis=1))
    scales = unit * rates ** (-1 / shapes)
    scores = likelihoods(tries, kind, shapes, scales)
    best = int(scores.argmax())
    information = np.sum((each[best] / (2 * np.sinh(each[best] / 2))) ** 2)
    error = 1 / (shapes[best] * np.sqrt(information + 1e-9))
    return Varying(tries, kind, shapes[best], scales[best], scores[best], error)


def is_steady(timeline: Timeline, within: Mask, fit: Varying) -> bool:
    """Whether one distribution holds for every bird, pause, key, stimulus, and part of either."""
    tries, chances = fit.tries, fit.chances
    constant = varying(tries, fit.kind, np.ones(1))
    if fit.shape < 0.8 and fit.likelihood - constant.likelihood > DECISIVE:
        return False  # a mixture of rich and lean
    sessions, elapsed = np.divmod(tries.times, STRIDE)
    stimuli = np.unique(timeline.stimuli, return_inverse=True)[1][timeline.step_at(tries.times)]
    thirds = 3 * elapsed // (timeline.ends - timeline.starts + 1)[sessions]
    since = tries.times - latest(timeline.onsets(within), tries.times)
    quarters = np.searchsorted(np.quantile(since, [0.25, 0.5, 0.75]), since)
    keys = np.argmax([among(tries.times, each) for each in timeline.pecks.values()], axis=0)
    switches = 2 * keys + (np.diff(keys, prepend=keys[0]) != 0)
    if fit.kind == "VI" and _keeps_to_few_ratios(tries):
        return False
    groupings = sessions, tries.pause_classes, stimuli, thirds, quarters, switches
    return not any(
        is_uneven(np.bincount(e, tries.paid), np.bincount(e, chances)) for e in groupings
    )


def is_uneven(seen: Floats | Times, due: Floats) -> bool:
    """Say whether any count is further from what was due than chance, and a tenth, could put it."""
    return bool(np.any(np.abs(seen - due) > (SURE - 1) * np.sqrt(due) + 0.1 * due + 1))


def _keeps_to_few_ratios(tries: Tries) -> bool:
    """Say whether nearly all outcomes come at two or three counts, with unpaid ones between."""
    counts = np.bincount(tries.counts[tries.paid].astype(np.int64))
    usual = np.sort(np.argsort(counts)[-3:])
    usual = usual[counts[usual] >= 3]
    return bool(counts[usual].sum() >= AGREE * counts.sum() and np.ptp(usual) > len(usual))
