"""The distribution of inter-response times: per opportunity, as a survivor plot, and as bouts."""

import numpy as np
import pandas as pd

from chamber.analysis import estimates, frames
from chamber.analysis.estimates import Z, around, with_intervals
from chamber.analysis.frames import CONDITION, MOST_BINS, By, Seconds
from chamber.analysis.stream import DIGITS
from chamber.config.errors import InputError
from chamber.core.tape import Floats

_FEWEST_IRTS = 50
_CLASSES = 200
_LEAST_GAIN = 7.0
"""In log likelihood, of two rates over one. Chance gives as much about once in a thousand."""


def irt_distribution(
    irts: pd.DataFrame,
    sessions: pd.DataFrame,
    width: Seconds = 1.0,
    longest: Seconds = 30.0,
    by: By = CONDITION,
) -> pd.DataFrame:
    """Count the `irts` in each bin, from `start` up to but not including `end`.

    A bin's `opportunities` are the IRTs that reached its start. `per_opportunity` is the share of
    those that ended in it (Anger, 1956), and `surviving` is their share of all the IRTs.
    """
    frames.require(irts, "irt")
    irts = frames.labelled(irts.dropna(subset="irt"), sessions, by)
    labels, group = frames.groups(irts, by)
    place, edges = binned(frames.numbers_in(irts, "irt", lowest=0), width, longest)
    bins = len(edges) - 1
    cells = np.bincount(group * (bins + 1) + place, minlength=len(labels) * (bins + 1))
    counts = cells.reshape(-1, bins + 1)
    reached = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    return frames.repeated(labels, bins).assign(
        start=np.tile(edges[:-1], len(labels)),
        end=np.tile(edges[1:], len(labels)),
        irts=counts[:, :-1].ravel(),
        opportunities=reached[:, :-1].ravel(),
        per_opportunity=frames.ratio(counts, reached)[:, :-1].ravel(),
        surviving=frames.ratio(reached, reached[:, :1])[:, :-1].ravel(),
    )


def binned(times: Floats, width: Seconds, longest: Seconds) -> tuple[frames.Rows, Floats]:
    """Return each time's bin, and the bins' edges. One more bin holds all longer times."""
    width, longest = frames.seconds("width", width), frames.seconds("longest", longest)
    if not (width > 0 and 0 < longest / width <= MOST_BINS):
        raise InputError(f"width and longest should make from 1 to {MOST_BINS:,} bins")
    bins = int(np.ceil(round(longest / width, DIGITS)))
    place = np.minimum(np.floor((times / width).round(DIGITS)), bins).astype(np.intp)
    return place, np.round(np.arange(bins + 1.0) * width, DIGITS).astype(float)


def surviving(beyond: Floats, length: float, within: float, between: float) -> Floats:
    """Return the share of IRTs that outlast the shortest by these seconds."""
    pauses = np.exp(-between * beyond / 60)
    return np.asarray(pauses / length + (1 - 1 / length) * np.exp(-within * beyond / 60))


def bout_fit(irts: pd.DataFrame, sessions: pd.DataFrame, by: By = CONDITION) -> pd.DataFrame:
    """Fit the log-survivor plot's two limbs by maximum likelihood, with 95% intervals.

    Beyond the `shortest`, an IRT is exponential: at the rate `within_per_min` inside a bout, and
    `bouts_per_min` between bouts. `bout_length` is the mean pecks in a bout (Shull et al., 2001).
    They are NaN with under 50 IRTs, or if one rate fits about as well.
    """
    irts = frames.labelled(irts, sessions, by)
    names = [*with_intervals("bout_length", "within_per_min", "bouts_per_min"), "shortest"]
    times = frames.numbers_in(irts, "irt", lowest=0)
    return estimates.fit_each(irts, by, [times], _bouts, names).drop(columns="left_out")


def _bouts(times: Floats) -> list[float] | None:
    if len(times) < _FEWEST_IRTS:
        return None
    # Classes that begin at observed values are fair to a coarse clock, which ties many IRTs.
    beyond = np.sort(times - times.min())
    ranks = np.geomspace(len(times), 1, _CLASSES), np.linspace(len(times), 1, _CLASSES)
    edges = np.unique(beyond[len(times) - np.concatenate(ranks).round().astype(int)])
    counts = np.diff(np.searchsorted(beyond, edges), append=len(times)).astype(float)
    if len(edges) < 5:
        return None

    def expected(logs: Floats) -> Floats:
        more, within, between = np.exp(logs)
        return -len(times) * np.diff(surviving(edges, 1 + more, within, between), append=0)

    def likelihood(logs: Floats) -> float:
        return float(counts @ np.log(np.maximum(expected(logs), 1e-300)))

    rate = np.log(60 / beyond.mean())
    guesses = [
        np.array([more, rate + 1.5 + up, rate - 1.5]) for more in (0, 2, 4) for up in (-1, 1)
    ]
    logs, covariance = estimates.most_likely(expected, counts, max(guesses, key=likelihood))
    one_rate = estimates.most_likely(lambda log: expected(log[[0, 0, 0]]), counts, [rate])[0]
    if not likelihood(logs) - likelihood(one_rate[[0, 0, 0]]) > _LEAST_GAIN:
        return None
    reach = Z * np.sqrt(covariance.diagonal())
    if logs[1] < logs[2]:  # the same curve, with the limbs' names exchanged
        logs, reach = logs[[0, 2, 1]] * [-1, 1, 1], reach[[0, 2, 1]]
    more, within, between = (np.exp(around(*pair)) for pair in zip(logs, reach, strict=True))
    return [*(1 + more), *within, *between, times.min()]
