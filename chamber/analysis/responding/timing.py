"""How pecks are spread through a timed interval."""

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, MOST_BINS, By, Seconds
from chamber.analysis.stream import DIGITS, Stream, tabled
from chamber.config.errors import InputError
from chamber.core.tape import Floats

_STARTS = "session_start", "trial_start", "reward", "reward_end"
_TRIAL = [*frames.SESSION, "trial"]
_CURVE = ["start", "end", "probes", "pecks", "pecks_per_min"]
_FIT = ["peak_time", "spread", "peak_rate", "r_squared"]


def quarter_lives(events: pd.DataFrame) -> pd.DataFrame:
    """Find, for each reward, when a quarter of the `pecks` in its `interval` had been made.

    The interval runs from the last food's end, or the trial's or session's start if that is later.
    `seconds` is the time of that peck, and `quarter_life` its share: 0.25 for steady pecking.
    """
    return tabled(_quarter_lives, events, "peck", *_STARTS)


def _quarter_lives(stream: Stream) -> pd.DataFrame:
    rewards, pecks = np.flatnonzero(stream.of("reward")), stream.pecks()
    rewards = rewards[rewards > 0]
    since = stream.latest(stream.of(*_STARTS), rewards - 1)
    known = (since >= 0) & (stream.session[since] == stream.session[rewards])
    rewards, since = rewards[known], since[known]
    so_far = np.cumsum(pecks)
    count = so_far[rewards] - so_far[since]
    quarter = np.searchsorted(so_far, so_far[since] + (count + 3) // 4)
    interval = (stream.time[rewards] - stream.time[since]).round(DIGITS)
    seconds = np.where(count, stream.time[quarter] - stream.time[since], np.nan).round(DIGITS)
    return stream.at(rewards).assign(
        interval=interval,
        pecks=count,
        seconds=seconds,
        quarter_life=frames.ratio(seconds, interval),
    )


def peak_curve(
    events: pd.DataFrame,
    trials: pd.DataFrame,
    sessions: pd.DataFrame,
    length: Seconds | None = None,
    bins: int = 30,
    by: By = CONDITION,
) -> pd.DataFrame:
    """Return the rate of pecks through trials whose `probe` is 1, in bins from `start` to `end`.

    It spans `length` seconds, or else the group's shortest probe, up to its last light going off.
    """
    frames.require(trials, *_TRIAL, "start", "probe")
    frames.require(events, *_TRIAL, "time", "event", "value")
    length = None if length is None else frames.seconds("length", length)
    if not (1 <= bins <= MOST_BINS and (length is None or 0 < length < np.inf)):
        raise InputError(f"bins is from 1 to {MOST_BINS:,}, and length is seconds above 0")
    probes = frames.labelled(trials[trials["probe"] == 1], sessions, by)
    labels, numbers = frames.groups(probes, by)
    probes = probes[[*_TRIAL, "start"]].assign(group=numbers)

    def within_probes(wanted: pd.Series) -> pd.DataFrame:
        found = events.loc[wanted, [*_TRIAL, "time"]].merge(probes, on=_TRIAL)
        return found.assign(time=(found["time"] - found["start"]).round(DIGITS))

    lengths = np.full(len(labels), length or np.nan)
    if length is None:
        offs = within_probes(events["event"] == "light_off").query("time > 0")
        ends = offs.groupby(["group", *_TRIAL])["time"].max().groupby("group").min()
        lengths[ends.index] = ends
        if np.isnan(lengths).any():
            raise InputError("no light goes off to end these probes: give their `length`")
    pecks = within_probes((events["event"] == "peck") & (events["value"] != 0))
    group, widths = pecks["group"].to_numpy(np.intp), lengths / bins
    place = np.floor((pecks["time"].to_numpy() / widths[group]).round(DIGITS)).astype(np.intp)
    table = frames.repeated(labels, bins)
    edges = np.outer(widths, np.arange(bins + 1)).round(DIGITS)
    table["start"], table["end"] = edges[:, :-1].ravel(), edges[:, 1:].ravel()
    table["probes"] = np.repeat(np.bincount(numbers, minlength=len(labels)), bins)
    table["pecks"] = np.bincount((group * bins + place)[place < bins], minlength=len(table))
    seconds = table["probes"] * np.repeat(widths, bins)
    return table.assign(pecks_per_min=frames.ratio(60 * table["pecks"], seconds))


def peak_times(curve: pd.DataFrame) -> pd.DataFrame:
    """Fit a Gaussian on a level floor to each `peak_curve`, by least squares.

    `peak_time` is its centre and `spread` its standard deviation. They are NaN where there is no
    peak: where the centre is outside the curve's bins, or it explains under half of the variance.
    """
    frames.require(curve, *_CURVE)
    labels, groups = frames.split(curve, [name for name in curve.columns if name not in _CURVE])
    middles = (curve["start"] + curve["end"]).to_numpy(float) / 2
    rates = curve["pecks_per_min"].to_numpy(float)
    fits = [_gaussian(middles[rows], rates[rows]) for rows in groups]
    return labels.join(pd.DataFrame(fits, columns=_FIT, dtype=float))


def _gaussian(times: Floats, rates: Floats) -> list[float]:
    from scipy.optimize import least_squares

    if len(times) < 5 or not np.ptp(rates) > 0:
        return [np.nan] * len(_FIT)

    def misfit(terms: Floats) -> Floats:
        centre, spread, height, floor = terms
        return np.asarray(floor + height * np.exp(-0.5 * ((times - centre) / spread) ** 2) - rates)

    step = np.ptp(times) / (len(times) - 1)
    guess = [times[rates.argmax()], np.ptp(times) / 6, np.ptp(rates), rates.min()]
    fit = least_squares(misfit, guess, bounds=([-np.inf, step / 2, 0, 0], np.inf), x_scale="jac")
    centre, spread, height, floor = fit.x
    explained = 1 - np.mean(fit.fun**2) / rates.var()
    peaks = times.min() < centre < times.max() and explained >= 0.5
    return [*([centre, spread, floor + height] if peaks else [np.nan] * 3), explained]
