"""Indifference points from an adjusting procedure."""

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, By, Seconds
from chamber.analysis.steady import last_sessions
from chamber.config.errors import InputError, near_miss

CLOCK_SLACK = 0.1
"""Seconds by which a rig's logged delay may miss the programmed one."""


def indifference_points(
    trials: pd.DataFrame,
    sessions: pd.DataFrame,
    last: int | None = 3,
    skip: float = 0.0,
    by: By = CONDITION,
) -> pd.DataFrame:
    """Estimate indifference points in two ways, from the adjusting value over choice trials.

    `mean` is over all of them. `lea` is Lea's (1976) median, over only those on which the adjusting
    option was chosen. Both use each subject's `last` sessions of a phase (None: all), less the
    first share `skip` of the choices in those.
    """
    frames.require(trials, "adjusting", "chose_adjusting")
    frames.require(sessions, *frames.SESSION, "phase")
    chose = trials["chose_adjusting"]
    if len(odd := chose[chose.notna() & (chose != 0) & (chose != 1)]):
        place = f"column 'chose_adjusting', row {odd.index[0]}"
        raise InputError(f"{place}: should be 1 or 0, not '{odd.iloc[0]}'")
    if not 0 <= skip < 1:
        raise InputError(f"skip is a share of the choices, from 0 to below 1, not {skip}")
    if last is not None:
        apart = [*CONDITION, *(name for name in frames.listed(by) if name not in CONDITION)]
        sessions = last_sessions(sessions, last, apart)
    labels, group_of_session = frames.groups(sessions, by)

    rows = frames.session_rows(trials, sessions)
    used = (rows >= 0) & trials["chose_adjusting"].notna().to_numpy()
    if "forced" in trials:
        used &= ~trials["forced"].to_numpy(bool)
    choices = trials.loc[used, ["adjusting", "chose_adjusting"]].assign(row=rows[used])
    if skip:
        each = choices.groupby(frames.groups(sessions, CONDITION)[1][choices["row"]])
        choices = choices[each.cumcount() >= np.floor(skip * each["row"].transform("size"))]
    choices["lea"] = choices["adjusting"].where(choices["chose_adjusting"] == 1)
    points = choices.groupby(group_of_session[choices["row"]]).agg(
        sessions=("row", "nunique"),
        choices=("row", "size"),
        chose_adjusting=("chose_adjusting", "mean"),
        mean=("adjusting", "mean"),
        lea=("lea", "median"),
    )
    counts = ["sessions", "choices"]
    table = labels.join(points)
    return table.assign(**{name: table[name].fillna(0).astype(int) for name in counts})


def ratio_correction(
    points: pd.DataFrame, identical: str, standard: Seconds, measure: str = "mean"
) -> pd.DataFrame:
    """Apply Mazur's (1984) correction for bias: add each subject's `ratio`, and `corrected` points.

    In the phase named `identical` both options gave the same reward, so the point should have been
    the `standard`. The ratio is what it was, over that; every point is divided by it.
    """
    frames.require(points, *CONDITION, measure)
    control = points[points["phase"] == identical]
    if control.empty:
        known = points["phase"].dropna().astype(str).unique()
        raise InputError(f"there is no phase '{identical}'; {near_miss(identical, known)}")
    if control["subject"].duplicated().any():
        raise InputError(f"a subject has more than one point in the phase '{identical}'")
    if not (standard := frames.seconds("standard", standard)) > 0:
        raise InputError(f"a ratio needs a standard above 0, not {standard}")
    ratios = dict(zip(control["subject"], control[measure] / standard, strict=True))
    ratio = pd.Series([ratios.get(name, np.nan) for name in points["subject"]], points.index)
    return points.assign(ratio=ratio, corrected=points[measure] / ratio.where(ratio > 0))


def what_adjusts(trials: pd.DataFrame) -> str | None:
    """Whether the "delay" or the "amount" follows `adjusting`, where no log's roles say.

    It goes by the rewarded choices of the adjusting option, and is None if they do not tell.
    """
    if not {"adjusting", "chose_adjusting", "delay", "amount"} <= set(trials):
        return None
    taken = trials[(trials["chose_adjusting"] == 1) & trials["delay"].notna()]
    value = taken["adjusting"]

    def follows(column: pd.Series[float]) -> bool:
        if len(value) > 4 and min(value.std(), column.std()) > 1e-6:
            return bool(column.corr(value) > 0.8)
        return bool(2 * np.isclose(column, value, atol=CLOCK_SLACK).sum() > len(value))

    found = [name for name in ("delay", "amount") if follows(taken[name])]
    return found[0] if len(found) == 1 else None
