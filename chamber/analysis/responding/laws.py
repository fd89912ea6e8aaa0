"""How much a subject responds, against what it earns: Herrnstein's hyperbola, and demand."""

from functools import partial

import numpy as np
import pandas as pd

from chamber.analysis import estimates, frames
from chamber.analysis.estimates import around, with_intervals
from chamber.analysis.frames import By
from chamber.config.errors import InputError
from chamber.core.tape import Floats

_FURTHEST = 1e4
"""A constant this many times beyond the data stands for one that is 0 or infinite."""


def hyperbola(rewards: Floats, k: float, r_e: float) -> Floats:
    """Return Herrnstein's (1970) rate of responding at these rates of reward."""
    return k * rewards / (rewards + r_e)


def herrnstein_fit(
    points: pd.DataFrame,
    by: By = "subject",
    rewards: str = "rewards_per_min",
    responses: str = "pecks_per_min",
) -> pd.DataFrame:
    """Fit responses = k * rewards / (rewards + r_e) by least squares.

    The 95% t intervals are of the constants' logs. The constants are in the units of the two
    columns. They are NaN with fewer than three rates of reward, or if responding does not both rise
    and level off, so that k is no larger than its margin of error.
    """
    data = [frames.numbers_in(points, name, lowest=0) for name in (rewards, responses)]
    names = [*with_intervals("k", "r_e"), "r_squared"]
    return estimates.fit_each(points, by, data, _herrnstein, names)


def _herrnstein(x: Floats, y: Floats) -> list[float] | None:
    if len(np.unique(x)) < 3 or not y.any():
        return None
    usual = np.median(x[x > 0])
    logs, covariance = estimates.least_squares(
        lambda logs: hyperbola(x, *np.exp(logs)), y, np.log([y.max(), usual])
    )
    k, r_e = np.exp(logs)
    if not 1 / _FURTHEST < r_e / usual < _FURTHEST:
        return None
    reach = estimates.t_value(len(x) - 2) * np.sqrt(covariance.diagonal())
    if not reach[0] < 1:
        return None
    explained = estimates.r_squared(y, hyperbola(x, k, r_e))
    return [*_by_a_factor(k, reach[0]), *_by_a_factor(r_e, reach[1]), explained]


def _by_a_factor(value: float, reach: float) -> list[float]:
    """Return a positive estimate, and the ends of an interval that has this `reach` in its log."""
    return list(value * np.exp(around(0.0, reach)))


def demand(price: Floats, q0: float, alpha: float, k: float) -> Floats:
    """Return Hursh & Silberberg's (2008) consumption at these prices."""
    return np.asarray(q0 * 10 ** (k * np.expm1(-alpha * q0 * price)))


def demand_fit(points: pd.DataFrame, by: By = "subject", k: float | None = None) -> pd.DataFrame:
    """Fit log Q = log q0 + k (exp(-alpha q0 price) - 1) to each `price` and `consumption`.

    It is least squares in log10, with 95% t intervals of the constants' logs. A consumption of 0 is
    `left_out`. All groups share `k`, so that their alphas compare: by default, the range of log
    consumption plus 0.5. `p_max` is the price at which most is spent, and `o_max` is what is spent
    there.
    """
    price, eaten = (frames.numbers_in(points, name, lowest=0) for name in ("price", "consumption"))
    logs = np.log10(np.where(eaten > 0, eaten, np.nan))
    if k is None:
        k = pd.Series(logs).max() - pd.Series(logs).min() + 0.5
    elif not 0 < k < np.inf:
        raise InputError(f"k is a range in log units, above 0, not {k}")
    names = [*with_intervals("q0", "alpha", "p_max"), "o_max", "k", "r_squared"]
    return estimates.fit_each(points, by, [price, logs], partial(_demand, k), names)


def _demand(k: float, price: Floats, y: Floats) -> list[float] | None:
    from scipy.special import lambertw

    if len(np.unique(price)) < 3:
        return None

    def model(logs: Floats) -> Floats:
        return np.log10(demand(price, np.exp(logs[0]), np.exp(logs[1]), k))

    top = np.log(10) * y.max()
    guesses = [np.array([top, -top - np.log(each)]) for each in np.unique(price[price > 0])]
    guess = min(guesses, key=lambda logs: float(np.sum((model(logs) - y) ** 2)))
    logs, covariance = estimates.least_squares(model, y, guess)
    q0, alpha = np.exp(logs)
    if not alpha * q0 * price.max() > 1 / _FURTHEST:
        return None
    # With a smaller k, the curve is never as steep as -1.
    p_max = (
        -lambertw(-1 / (k * np.log(10))).real / (alpha * q0) if k * np.log(10) > np.e else np.nan
    )
    values, variances = (q0, alpha, p_max), [*covariance.diagonal(), covariance.sum()]
    reach = estimates.t_value(len(y) - 2) * np.sqrt(variances)
    o_max = float(p_max * demand(np.array(p_max), q0, alpha, k))
    ends = [end for pair in zip(values, reach, strict=True) for end in _by_a_factor(*pair)]
    return [*ends, o_max, k, estimates.r_squared(y, model(logs))]
