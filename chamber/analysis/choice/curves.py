"""Choice, or any score, against anything: curves, psychometric functions, and log d."""

from functools import partial

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chamber.analysis import estimates, frames
from chamber.analysis.estimates import Z, around, with_intervals
from chamber.analysis.frames import CONDITION, SESSION, By, Keys, Mask
from chamber.config.errors import InputError
from chamber.core.tape import Floats

_WORTH_A_LAPSE = 3.3
"""In log likelihood. Chance gains as much less than once in a hundred."""


def curve(
    choices: pd.DataFrame,
    sessions: pd.DataFrame,
    of: str = "choice",
    against: By = (),
    by: By = CONDITION,
) -> pd.DataFrame:
    """Return the `mean` of the column `of` at each value of `against`, with a 95% interval.

    If the column holds words, as `choice` and `choice_colour` do, each word has a row, whose mean
    is its share. Forced trials are left out wherever free ones have the score, and so are the
    correction trials that follow an error. Shares have Wilson's interval, and means Student's.
    """
    against = frames.listed(against)
    frames.require(choices, *SESSION, of, *against)
    choices = frames.labelled(choices, sessions, [*CONDITION, *frames.listed(by)])
    choices = choices[_is_scored(choices, of)].dropna(subset=against)
    labels, group = frames.sorted_groups(choices, by, against)
    count = np.bincount(group, minlength=len(labels))
    if not is_numeric_dtype(choices[of]):
        words = pd.Categorical(choices[of]).remove_unused_categories()
        kinds = len(words.categories)
        hits = np.bincount(group * kinds + words.codes, minlength=len(labels) * kinds)
        table = frames.repeated(labels, kinds).assign(
            **{of: np.tile(words.categories, len(labels))}
        )
        return table.assign(**_shares(hits, np.repeat(count, kinds)))
    values = choices[of].to_numpy(float)
    if np.isin(values, (0, 1)).all():
        return labels.assign(**_shares(np.bincount(group, values, len(labels)), count))
    each = pd.Series(values).groupby(group).agg(["mean", "sem"]).reindex(range(len(labels)))
    reach = each["sem"] * [estimates.t_value(n - 1) for n in count.tolist()]
    mean = each["mean"]
    return labels.assign(count=count, mean=mean, mean_low=mean - reach, mean_high=mean + reach)


def _is_scored(choices: pd.DataFrame, of: str) -> Mask:
    """Say which rows count toward a score."""
    scored = choices[of].notna().to_numpy()
    if "forced" in choices and "choice" in choices:
        forced, condition = choices["forced"].to_numpy(bool), frames.groups(choices, CONDITION)[1]
        free = scored & ~forced & choices["choice"].notna().to_numpy()
        has_free = np.bincount(condition, free)[condition] > 0
        scored = scored & ~(forced & (has_free | (of in ("choice", "choice_colour"))))
    if "correction" in choices and "correct" in choices and of != "correction":
        # A trial that is repeated because it had no answer has given nothing away.
        after_error = choices["correct"].shift().notna() | (choices["trial"].diff() != 1)
        scored = scored & ~((choices["correction"] == 1) & after_error).to_numpy()
    return np.asarray(scored)


def _shares(hits: np.ndarray, count: frames.Rows) -> dict[str, np.ndarray]:
    """Return the columns of a share, with Wilson's interval."""
    middle, share = (hits + Z**2 / 2) / (count + Z**2), frames.ratio(hits, count)
    reach = Z * np.sqrt(count * share * (1 - share) + Z**2 / 4) / (count + Z**2)
    low, high = np.clip([middle - reach, middle + reach], 0, 1)
    return {"count": count, "mean": share, "mean_low": low, "mean_high": high}


def logistic(x: Floats, midpoint: float, limen: float) -> Floats:
    """Return a rising psychometric function, which is 0.75 at one limen above its midpoint."""
    return np.asarray((1 + np.tanh(np.log(3) * (x - midpoint) / limen / 2)) / 2)


def psychometric_fit(points: pd.DataFrame, against: str, by: By = CONDITION) -> pd.DataFrame:
    """Fit a logistic function to a `curve` of shares by maximum likelihood, with 95% intervals.

    It runs from `floor` to `ceiling`, which are 0 and 1 unless lapses fit far better. It is half
    way at the `midpoint`. The difference `limen` is half the distance from a quarter of the way to
    three quarters, and `weber_fraction` is the limen over the midpoint. `rises` gives the
    direction. They are NaN if the slope could be 0, or if the share jumps and so does not fix them.
    """
    x, share, count = (frames.numbers_in(points, name) for name in (against, "mean", "count"))
    if np.any((share < 0) | (share > 1)):
        raise InputError("a psychometric function needs shares, but some means are outside 0 to 1")
    if points.duplicated([*frames.listed(by), against]).any():
        raise InputError(f"a group has several points at one {against}: keep one option's rows")
    names = [*with_intervals("midpoint", "limen", "weber_fraction"), "rises", "floor", "ceiling"]
    fits = estimates.fit_each(points, by, [x, share * count, count], _psychometric, names)
    return fits.astype({"rises": "boolean"})


def _psychometric(x: Floats, hits: Floats, count: Floats) -> list[float] | None:
    with_hit, with_miss = x[hits > 1e-9], x[hits < count - 1e-9]
    if not (len(with_hit) and len(with_miss)):
        return None
    if with_hit.min() >= with_miss.max() or with_miss.min() >= with_hit.max():
        return None
    centre, scale = x.mean(), x.std()

    counts, fits = np.append(hits, count - hits), list[tuple[float, Floats, Floats, list[int]]]()
    for lapses in [[], [0], [1], [0, 1]][: 4 if len(x) > 4 else 1]:
        model = partial(_expected, (x - centre) / scale, count, lapses)
        guess = [*fits[0][1][:2], *[-2] * len(lapses)] if fits else [0, 0]
        if not np.isfinite(guess).all():
            break
        terms, covariance = estimates.most_likely(model, counts, guess)
        gain = counts @ np.log(np.maximum(model(terms), 1e-300)) - _WORTH_A_LAPSE * len(lapses)
        fits.append((float(np.fmax(gain, -np.inf)), terms, covariance, lapses))
    _, terms, covariance, lapses = max(fits, key=lambda fit: fit[0])
    (a, b), covariance, ends = terms[:2], covariance[:2, :2], _ends(lapses, terms)
    if not abs(b) > Z * np.sqrt(covariance[1, 1]):
        return None

    def reach(slopes: Floats) -> float:
        return float(Z * np.sqrt(slopes @ covariance @ slopes))

    midpoint, moves = centre - scale * a / b, scale * np.array([-1 / b, a / b**2])
    limen, log_moves = np.log(3) * scale / abs(b), np.array([0, -1 / b])
    limens = np.exp(around(np.log(limen), reach(log_moves)))
    fractions = np.exp(around(np.log(limen / midpoint), reach(log_moves - moves / midpoint)))
    return [*around(midpoint, reach(moves)), *limens, *fractions, b > 0, *ends]


def _ends(lapses: list[int], terms: Floats) -> tuple[float, float]:
    """Return the floor and the ceiling. `lapses` says which of the two the last terms move."""
    rates = np.zeros(2)
    rates[lapses] = 0.5 / (1 + np.exp(-terms[2:]))
    return rates[0], 1 - rates[1]


def _expected(x: Floats, count: Floats, lapses: list[int], terms: Floats) -> Floats:
    """Return the expected hits at each point, and then the misses."""
    odds, (floor, ceiling) = terms[0] + terms[1] * x, _ends(lapses, terms)
    hit, miss = ((ceiling - floor) / (1 + np.exp(sign * odds)) for sign in (-1, 1))
    return np.concatenate([count * (floor + hit), count * (1 - ceiling + miss)])


def detection(
    choices: pd.DataFrame,
    sessions: pd.DataFrame,
    of: str = "choice",
    against: By = (),
    by: By = CONDITION,
    options: Keys | None = None,
    add: float = 0.0,
) -> pd.DataFrame:
    """Return Davison & Tustin's (1978) `log_d` and `log_b`, with Woolf's 95% intervals.

    It needs the variable `correct`, and two `options` in the column `of`. Bias is to the second.
    `correct_X` and `errors_X` count the trials on which X was the right answer.
    With an empty cell they are NaN, unless you `add` a number such as 0.25 to each.
    """
    against = frames.listed(against)
    frames.require(choices, *SESSION, of, "correct", *against)
    choices = frames.labelled(choices, sessions, [*CONDITION, *frames.listed(by)])
    choices = choices[_is_scored(choices, "correct")].dropna(subset=[of, *against])
    first, second = frames.two_keys(choices.assign(choice=choices[of]), options)
    choices = choices[choices[of].isin([first, second])]
    labels, group = frames.sorted_groups(choices, by, against)
    is_error = (choices["correct"] == 0).to_numpy()
    cell = 2 * ((choices[of] == second).to_numpy() ^ is_error) + is_error
    counts = np.bincount(4 * group + cell, minlength=4 * len(labels)).reshape(-1, 4)
    names = [f"{kind}_{key}" for key in (first, second) for kind in ("correct", "errors")]
    table = labels.join(pd.DataFrame(counts, columns=names))
    cells = np.where(counts + add > 0, counts + add, np.nan)
    reach = Z * np.sqrt(np.sum(1 / cells, axis=1)) / np.log(10) / 2
    for name, signs in {"log_d": [1, -1, 1, -1], "log_b": [-1, 1, 1, -1]}.items():
        value = np.log10(cells) @ signs / 2
        table[with_intervals(name)] = np.transpose(around(value, reach))
    return table
