"""The generalized matching law: log(B2 / B1) = sensitivity * log(R2 / R1) + log bias."""

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import By, Keys
from chamber.config.errors import InputError
from chamber.core.tape import Floats

RATIOS = ("log_reward_ratio", "log_response_ratio")
_FIT = (
    *("sensitivity", "sensitivity_low", "sensitivity_high"),
    *("log_bias", "log_bias_low", "log_bias_high"),
    "r_squared",
)


def matching_ratios(
    counts: pd.DataFrame,
    responses: Keys | None = None,
    rewards: Keys | None = None,
) -> pd.DataFrame:
    """Adds `log_reward_ratio` and `log_response_ratio`: log10 of the second column over the first.

    A ratio with a zero count is NaN: nothing is added to the counts.
    """
    frames.require(counts)
    responses, rewards = (
        responses or _pair(counts, "responses"),
        rewards or _pair(counts, "rewards"),
    )
    ratios = {}
    for name, columns in zip(RATIOS, (rewards, responses), strict=True):
        first, second = (frames.numbers_in(counts, column, lowest=0) for column in columns)
        ratios[name] = np.log10(frames.ratio(np.where(second > 0, second, np.nan), first))
    return counts.assign(**ratios)


def _pair(counts: pd.DataFrame, what: str) -> Keys:
    """The two columns of `choice_counts` that hold `what`."""
    sides = f"{what}_left", f"{what}_right"
    names = [name for name in map(str, counts.columns) if name.startswith(f"{what}_")]
    return (names[0], names[1]) if len(names) == 2 and set(names) != set(sides) else sides


def matching_fit(
    ratios: pd.DataFrame, by: By = "subject", confidence: float = 0.95
) -> pd.DataFrame:
    """A least-squares line through each group's `matching_ratios`, with Student's t intervals.

    A line needs two different reward ratios, and its intervals need three `points`.
    """
    if not 0 < confidence < 1:
        raise InputError(f"confidence is between 0 and 1, such as 0.95, not {confidence}")
    x, y = (frames.numbers_in(ratios, name) for name in RATIOS)
    labels, numbers = frames.groups(ratios, by)
    used = ~np.isnan(x + y)
    x, y = x[used], y[used]
    lines = [
        _line(x[rows], y[rows], confidence) for rows in frames.rows_of(numbers[used], len(labels))
    ]
    return labels.join(pd.DataFrame(lines, columns=_FIT, dtype=float)).assign(
        points=np.bincount(numbers[used], minlength=len(labels)),
        left_out=np.bincount(numbers[~used], minlength=len(labels)),
    )


def _line(x: Floats, y: Floats, confidence: float) -> list[float]:
    from scipy.special import stdtrit  # far quicker to import than scipy.stats

    if len(x) < 2 or np.ptp(x) < 1e-12:
        return [np.nan] * len(_FIT)
    dx, dy, freedom = x - x.mean(), y - y.mean(), len(x) - 2
    slope = dx @ dy / (dx @ dx)
    residual = np.sum((dy - slope * dx) ** 2)
    reach = np.nan  # two points leave no scatter to judge by
    if freedom:
        reach = stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(residual / freedom / (dx @ dx))
    sides = np.array([0, -reach, reach])
    return [
        *(slope + sides),
        *(y.mean() - slope * x.mean() + sides * np.sqrt(np.mean(x**2))),
        1 - residual / (dy @ dy) if freedom and np.ptp(y) > 1e-12 else np.nan,
    ]
