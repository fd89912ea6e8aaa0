"""What the fits share: one row of estimates for each group, each with its interval."""

from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chamber.analysis import frames
from chamber.analysis.frames import By
from chamber.core.tape import Floats

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
Model = Callable[[Floats], Floats]
"""From parameters to predictions."""
_PRECISION = 1e-13
_WORST_CONDITION = 1e12


def with_intervals(*names: str) -> list[str]:
    """Return the names of three columns for each estimate: itself, `_low` and `_high`."""
    return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]


def around[T: (float, Floats)](value: T, reach: T) -> list[T]:
    """Return an estimate, and the two ends of its interval."""
    return [value, value - reach, value + reach]


def fit_each(
    table: pd.DataFrame,
    by: By,
    data: Sequence[Floats],
    fit: Callable[..., Sequence[float] | None],
    names: Sequence[str],
) -> pd.DataFrame:
    """Call `fit` on each group's `data`, less the rows with a NaN. None is a fit that failed."""
    labels, numbers = frames.groups(table, by)
    known = np.isfinite(sum(data))
    kept, groups = [each[known] for each in data], frames.rows_of(numbers[known], len(labels))
    with np.errstate(all="ignore"):
        fits = [fit(*(each[rows] for each in kept)) or [np.nan] * len(names) for rows in groups]
    return labels.join(pd.DataFrame(fits, columns=list(names), dtype=float)).assign(
        points=np.bincount(numbers[known], minlength=len(labels)),
        left_out=np.bincount(numbers[~known], minlength=len(labels)),
    )


def t_value(freedom: int, confidence: float = CONFIDENCE) -> float:
    """Return how many standard errors a Student's t interval reaches. With no freedom, NaN."""
    from scipy.special import stdtrit  # far quicker to import than scipy.stats

    return float(stdtrit(freedom, (1 + confidence) / 2))


def r_squared(observed: Floats, predicted: Floats) -> float:
    """Return the share of the variance that a fit explains, or NaN if there is none."""
    spread = observed.var() if np.ptp(observed) > 1e-12 else np.nan
    return float(1 - np.mean((observed - predicted) ** 2) / spread)


def least_squares(model: Model, y: Floats, guess: ArrayLike) -> tuple[Floats, Floats]:
    """Return the best parameters and their covariance. They are NaN if the data do not fix them."""
    best = _minimum(lambda terms: model(terms) - y, guess)
    variance = frames.ratio(np.sum((model(best) - y) ** 2), len(y) - len(best))
    best, unscaled = _with_covariance(best, _slopes(model, best))
    return best, unscaled * variance


def most_likely(expected: Model, counts: Floats, guess: ArrayLike) -> tuple[Floats, Floats]:
    """Fit like `least_squares`, but by the likelihood of `counts` that share out fixed totals."""

    def deviances(terms: Floats) -> Floats:
        mean = np.maximum(expected(terms), 1e-300)
        gain = counts * np.log(np.where(counts > 0, counts, 1) / mean) - (counts - mean)
        return np.asarray(np.sign(counts - mean) * np.sqrt(2 * np.maximum(gain, 0)))

    best = _minimum(deviances, guess)
    errors = np.sqrt(np.maximum(expected(best), 1e-300))
    return _with_covariance(best, _slopes(expected, best) / errors[:, None])


def _minimum(misfit: Model, guess: ArrayLike) -> Floats:
    from scipy import optimize

    start = np.asarray(guess, float)
    found = optimize.least_squares(misfit, start, "3-point", xtol=_PRECISION, ftol=_PRECISION)
    return np.asarray(found.x)


def _slopes(model: Model, at: Floats) -> Floats:
    steps = 1e-5 * np.eye(len(at))
    return np.transpose([(model(at + step) - model(at - step)) / 2e-5 for step in steps])


def _with_covariance(best: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    information = slopes.T @ slopes
    if not (np.isfinite(information).all() and np.linalg.cond(information) < _WORST_CONDITION):
        return best * np.nan, information * np.nan
    return best, np.asarray(np.linalg.inv(information), float)
