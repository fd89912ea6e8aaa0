"""The generalized matching law: log(B2 / B1) = sensitivity * log(R2 / R1) + log bias."""

from functools import partial

import numpy as np
import pandas as pd

from chamber.analysis import estimates, frames
from chamber.analysis.estimates import around, with_intervals
from chamber.analysis.frames import By, Keys
from chamber.config.errors import InputError
from chamber.core.tape import Floats

RATIOS = ("log_reward_ratio", "log_response_ratio")


def matching_ratios(
    counts: pd.DataFrame,
    responses: Keys | None = None,
    rewards: Keys | None = None,
) -> pd.DataFrame:
    """Add `log_reward_ratio` and `log_response_ratio`: log10 of the second column over the first.

    A ratio with a zero count is NaN: nothing is added to the counts.
    """
    frames.require(counts)
    responses = responses or _pair(counts, "responses")
    rewards = rewards or _pair(counts, "rewards")
    ratios = {}
    for name, columns in zip(RATIOS, (rewards, responses), strict=True):
        first, second = (frames.numbers_in(counts, column, lowest=0) for column in columns)
        ratios[name] = np.log10(frames.ratio(np.where(second > 0, second, np.nan), first))
    return counts.assign(**ratios)


def _pair(counts: pd.DataFrame, what: str) -> Keys:
    """Name the two columns of `choice_counts` that hold `what`."""
    sides = f"{what}_left", f"{what}_right"
    names = [name for name in map(str, counts.columns) if name.startswith(f"{what}_")]
    return (names[0], names[1]) if len(names) == 2 and set(names) != set(sides) else sides


def matching_fit(
    ratios: pd.DataFrame, by: By = "subject", confidence: float = 0.95
) -> pd.DataFrame:
    """Fit a least-squares line to each group's `matching_ratios`, with Student's t intervals.

    A line needs two different reward ratios, and its intervals need three `points`.
    """
    if not 0 < confidence < 1:
        raise InputError(f"confidence is between 0 and 1, such as 0.95, not {confidence}")
    data = [frames.numbers_in(ratios, name) for name in RATIOS]
    names = [*with_intervals("sensitivity", "log_bias"), "r_squared"]
    return estimates.fit_each(ratios, by, data, partial(_line, confidence), names)


def _line(confidence: float, x: Floats, y: Floats) -> list[float] | None:
    if len(x) < 2 or np.ptp(x) < 1e-12:
        return None
    line, unscaled = np.polyfit(x, y, 1, cov="unscaled")
    predicted, freedom = line[0] * x + line[1], len(x) - 2
    variance = frames.ratio(np.sum((y - predicted) ** 2), freedom)
    reach = estimates.t_value(freedom, confidence) * np.sqrt(variance * unscaled.diagonal())
    explained = estimates.r_squared(y, predicted) if freedom else np.nan
    return [*around(line[0], reach[0]), *around(line[1], reach[1]), explained]
