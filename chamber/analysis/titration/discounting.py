"""How value falls with delay. A table of points has a `delay` and a `value`, which is 1 at once."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.estimates import r_squared
from chamber.analysis.frames import By
from chamber.config.errors import InputError
from chamber.core.tape import Floats

Model = Callable[[Floats], Floats]
MODELS: dict[str, Model] = {
    "hyperbolic": lambda k_delay: 1 / (1 + k_delay),
    "exponential": lambda k_delay: np.exp(-k_delay),
}
"""Value, as a function of k times the delay."""
HIGHEST_VALUE = 2
"""A typical value above this is an amount or a percentage, given by mistake."""


def discount_fits(points: pd.DataFrame, by: By = "subject") -> pd.DataFrame:
    """Fit each `model`'s `k` by least squares, per unit of delay, with its standard error `k_se`.

    k is 0 or more. It is NaN with fewer than two delays, or if no finite k fits best.
    """
    labels, curves = _curves(points, by)
    fits = [
        (name, *_fit(model, *curve), len(curve[0]))
        for curve in curves
        for name, model in MODELS.items()
    ]
    table = pd.DataFrame(fits, columns=["model", "k", "k_se", "r_squared", "points"])
    return frames.repeated(labels, len(MODELS)).join(table)


def area_under_curve(points: pd.DataFrame, by: By = "subject", origin: bool = True) -> pd.DataFrame:
    """Measure the `auc` by trapezoids, as a share of the area if nothing were discounted.

    With `origin`, a curve with no point at delay 0 is given one of value 1, and `origin_added` says
    so. Without it, the area starts at the shortest delay. Points at one delay are averaged.
    """
    labels, curves = _curves(points, by)
    areas, added = np.full(len(labels), np.nan), np.zeros(len(labels), bool)
    for group, (delays, values) in enumerate(curves):
        x, which = np.unique(delays, return_inverse=True)
        if len(x) < 2:
            continue
        y = np.bincount(which, values) / np.bincount(which)
        if origin and x[0] > 0:
            x, y, added[group] = np.append(0, x), np.append(1, y), True
        areas[group] = np.trapezoid(y, x) / np.ptp(x)
    return labels.assign(auc=areas, origin_added=added)


def implied_k(points: pd.DataFrame) -> pd.DataFrame:
    """Add the hyperbolic `k` at which two options are worth the same.

    The columns are `standard_amount`, `standard_delay`, `adjusting_amount` and `adjusting_delay`.
    k is NaN where no k above 0 does that, as with equal amounts.
    """
    (a1, d1), (a2, d2) = (
        [frames.numbers_in(points, f"{option}_{name}", lowest=0) for name in ("amount", "delay")]
        for option in ("standard", "adjusting")
    )
    k = frames.ratio(np.abs(a2 - a1), np.sign(a2 - a1) * (a1 * d2 - a2 * d1))
    return points.assign(k=k)


def _curves(points: pd.DataFrame, by: By) -> tuple[pd.DataFrame, list[tuple[Floats, Floats]]]:
    delay, value = frames.numbers_in(points, "delay", lowest=0), frames.numbers_in(points, "value")
    labels, numbers = frames.groups(points, by)
    known = ~np.isnan(delay + value)
    delay, value = delay[known], value[known]
    if len(value) and np.median(value) > HIGHEST_VALUE:
        raise InputError(
            f"most values are above {HIGHEST_VALUE}, but 1 should mean no discounting: "
            "divide each indifference point by the delayed amount"
        )
    return labels, [(delay[own], value[own]) for own in frames.rows_of(numbers[known], len(labels))]


def _fit(model: Model, delay: Floats, value: Floats) -> tuple[float, float, float]:
    if len(np.unique(delay)) < 2:
        return np.nan, np.nan, np.nan

    def errors(k: Floats) -> Floats:
        return np.asarray(np.sum((model(np.outer(k, delay)) - value) ** 2, axis=1))

    # The error may have several dips, so every plausible k is tried before closing in on the best.
    ks = np.append(0, np.geomspace(1e-9 / delay.max(), 1e9 / delay[delay > 0].min(), 1000))
    first = errors(ks)
    if first[-1] <= first.min():
        return np.nan, np.nan, np.nan
    for _ in range(6):
        best = int(errors(ks).argmin())
        k, ks = ks[best], np.linspace(ks[max(best - 1, 0)], ks[min(best + 1, len(ks) - 1)], 101)
    residual = errors(np.array([k]))[0]

    step = 1e-6 * max(k, 1 / delay.max())
    slopes = (model((k + step) * delay) - model((k - step) * delay)) / (2 * step)
    se = np.sqrt(frames.ratio(residual / (len(delay) - 1), slopes @ slopes))
    return k, float(se), r_squared(value, model(k * delay))
