"""The scores that belong to one schedule or task."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.frames import CONDITION
from chamber.analysis.report.conditions import with_stimulus
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block, Note, Table
from chamber.analysis.report.panels import lines, panels
from chamber.analysis.report.sections.result import SESSIONS
from chamber.analysis.responses import counts
from chamber.config.errors import InputError
from chamber.core.roles import RATE

_AFTER_REVERSAL = 15
"""Trials."""


def progressive_ratio(logs: Logs) -> Iterator[Block]:
    logs = logs.having("ratio")
    if logs.events is None or logs.trials is None:
        return
    steps = logs.trials["ratio"].groupby(frames.session_rows(logs.trials, logs.sessions)).diff()
    moves = frames.labelled(logs.trials[frames.SESSION].assign(step=steps), logs.sessions)
    rising = moves.groupby(list(CONDITION), dropna=False)["step"].min().reset_index()
    table = analysis.breakpoints(logs.events, logs.sessions)
    table = table.merge(rising.loc[rising["step"] > 0, list(CONDITION)])
    if table.empty:
        return
    yield Note("The breakpoint is the last ratio that was completed.")
    if count := table["end_reason"].isin(["time", "rewards", "trials"]).sum():
        yield Note(
            f"{count:,} of the {len(table):,} sessions ended at a limit, and not because the "
            "subject stopped. Their breakpoints may be too low.",
            warning=True,
        )
    if "ratio" not in logs.behaviour:  # or else it is the report's main measure
        draw = lines(table, SESSIONS, ("breakpoint", "Breakpoint (pecks)"))
        yield from panels("breakpoints", "Breakpoint", table, draw)
    yield Table("Breakpoints", table, "breakpoints.csv")


def fixed_interval(logs: Logs) -> Iterator[Block]:
    """Report quarter-lives, for the conditions in which food came at a fixed time."""
    if logs.main != RATE or (responses := logs.free_operant.responses) is None:
        return
    logs = logs.free_operant
    lives = analysis.quarter_lives(logs.run.events).dropna(subset="seconds")
    lives, apart = with_stimulus(frames.labelled(lives, logs.sessions), responses, "last")
    conditions = lives.groupby([*CONDITION, *apart], dropna=False)
    intervals, pecks = conditions["interval"], conditions["pecks"]
    fixed = intervals.transform("median") <= 1.1 * intervals.transform("quantile", 0.05)
    # A steady subject also takes a fixed time over a ratio. But then its pecks vary even less.
    timed = _spread(pecks) > _spread(intervals)
    timed |= frames.session_rows(lives, logs.having("interval").sessions) >= 0
    lives = lives[fixed & timed & (pecks.transform("median") > 1) & (pecks.transform("size") >= 5)]
    if lives.empty:
        return
    yield Note(
        "The quarter-life is the share of an interval that had passed when a quarter of its pecks "
        "had been made. Steady pecking gives 0.25, and a scallop more."
    )
    by = [*frames.SESSION, "phase", *apart]
    each = analysis.quartiles(lives, logs.sessions, "quarter_life", by)
    draw = lines(each, SESSIONS, ("median", "Median quarter-life"), *apart, is_share=True)
    yield from panels("quarter_lives", "Quarter-life", each, draw)
    table = analysis.quartiles(lives, logs.steady.sessions, "quarter_life", [*CONDITION, *apart])
    yield Table("Quarter-lives", table, "quarter_lives.csv")


def _spread(values: Any) -> Any:
    """Return, for each row, its group's interquartile range as a share of its median."""
    low, middle, high = (values.transform("quantile", share) for share in (0.25, 0.5, 0.75))
    return (high - low) / middle


def peak(logs: Logs) -> Iterator[Block]:
    logs = logs.steady.having("probe")
    if logs.events is None or logs.trials is None:
        return
    trials, by = _by_first_stimulus(logs, logs.trials)
    try:
        curve = analysis.peak_curve(logs.events, trials, logs.sessions, by=by)
    except InputError as error:
        yield Note(f"There is no peak curve, as {error} to `analysis.peak_curve`.", warning=True)
        return
    if len(curve):
        yield Note(
            "The peak time and spread are the centre and standard deviation of a Gaussian on a "
            "level floor. They are left empty where the rate has no peak."
        )
        yield from panels("peak_curves", "Rate through the probes", curve, plots.peak_curve, by)
        yield Table("Peak times (s)", analysis.peak_times(curve), "peak_times.csv")
        yield Table("Rates through the probes", curve, "peak_curves.csv", shown=False)


def _by_first_stimulus(logs: Logs, trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Give each trial its first stimulus, if probes have several, and say what parts the curves."""
    trial, periods, pecks = [*frames.SESSION, "trial"], logs.run.periods, logs.run.responses
    offered = periods[periods["stimulus"].isin(pecks["stimulus"][counts(pecks)].unique())]
    firsts = offered[[*trial, "stimulus"]].drop_duplicates(trial)
    found = trials.drop(columns="stimulus", errors="ignore").merge(firsts, on=trial)
    if found.loc[found["probe"] == 1, "stimulus"].nunique() < 2:
        return trials, [*CONDITION]
    return found, [*CONDITION, "stimulus"]


def reversals(logs: Logs) -> Iterator[Block]:
    logs = logs.having("correct", "reversal")
    if logs.trials is None:
        return
    blocks = analysis.trials_to_reversal(logs.trials)
    each = frames.labelled(
        blocks.groupby(frames.SESSION)["reached"].sum().reset_index(), logs.sessions
    )
    draw = lines(each, SESSIONS, ("reached", "Reversals"))
    yield from panels("reversal_blocks", "Reversals in each session", each, draw)
    yield from _after_reversal(logs.steady)
    if blocks["reached"].any():
        table = analysis.quartiles(blocks[blocks["reached"]], logs.steady.sessions, "trials")
        caption = "Trials to reversal, over the blocks that reached the criterion"
        yield Table(caption, table, "trials_to_reversal.csv")
    yield Table("Every block", blocks, "reversal_blocks.csv", shown=False)


def _after_reversal(logs: Logs) -> Iterator[Block]:
    trials = logs.run.trials
    last = trials["trial"].where(trials["reversal"] == 1)
    session = frames.session_rows(trials, logs.sessions)
    since = trials["trial"] - last.groupby(session).ffill().groupby(session).shift()
    trials = trials.assign(since_reversal=since.where(since <= _AFTER_REVERSAL))
    points = analysis.curve(trials, logs.sessions, "correct", "since_reversal")
    axes = ("since_reversal", "Trials since the reversal"), ("mean", "Correct (share of trials)")
    draw = lines(points, *axes, "phase", level=0.5, is_share=True)
    yield from panels("reversal_curve", "After a reversal, with 95% intervals", points, draw)
    if len(points):
        yield Table("The points", points, "reversal_curve.csv", shown=False)
