"""The scores that belong to one schedule or task."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.frames import CONDITION
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block, Figure, Note, Table
from chamber.analysis.report.panels import panels
from chamber.config.errors import InputError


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
    draw = partial(plots.across_sessions, table, column="breakpoint", label="Pecks")
    yield Figure("Breakpoint", draw, 1.5)
    yield Table("Breakpoints", table, "breakpoints.csv")


def fixed_interval(logs: Logs) -> Iterator[Block]:
    """Quarter-lives, for the conditions in which food came at a fixed time."""
    logs = logs.free_operant
    if logs.events is None:
        return
    lives = frames.labelled(
        analysis.quarter_lives(logs.events).dropna(subset="seconds"), logs.sessions
    )
    conditions = lives.groupby(list(CONDITION), dropna=False)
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
    each = analysis.quartiles(lives, logs.sessions, "quarter_life", [*frames.SESSION, "phase"])
    draw = partial(plots.across_sessions, each, column="median", label="Median quarter-life")
    yield Figure("Quarter-life", draw, 1.5)
    table = analysis.quartiles(lives, logs.sessions, "quarter_life")
    yield Table("Quarter-lives", table, "quarter_lives.csv")


def _spread(values: Any) -> Any:
    """For each row, its group's middle half as a share of its median."""
    low, middle, high = (values.transform("quantile", share) for share in (0.25, 0.5, 0.75))
    return (high - low) / middle


def peak(logs: Logs) -> Iterator[Block]:
    logs = logs.having("probe")
    if logs.events is None or logs.trials is None:
        return
    try:
        curve = analysis.peak_curve(logs.events, logs.trials, logs.sessions)
    except InputError as error:
        yield Note(f"There is no peak curve, as {error} to `analysis.peak_curve`.", warning=True)
        return
    if len(curve):
        yield Note(
            "The peak time and spread are the centre and standard deviation of a Gaussian on a "
            "level floor. They are left empty where the rate has no peak."
        )
        yield from panels(curve, plots.peak_curve)
        yield Table("Peak times (s)", analysis.peak_times(curve), "peak_times.csv")
        yield Table("Rates through the probes", curve, "peak_curves.csv", shown=False)


def delays(logs: Logs) -> Iterator[Block]:
    if (trials := logs.having("retention", "correct").trials) is not None:
        table = analysis.accuracy_by_delay(trials, logs.sessions)
        yield Note("Correction trials are left out.")
        yield from panels(table, plots.accuracy_by_delay)
        yield Table("Accuracy by delay", table, "accuracy_by_delay.csv")
    if (trials := logs.having("large_delay", "chose_large").trials) is not None:
        table = analysis.accuracy_by_delay(trials, logs.sessions, "large_delay", "chose_large")
        yield Note("Forced trials and omissions are left out.")
        yield from panels(
            table, partial(plots.accuracy_by_delay, label="Share for the large reward")
        )
        table = table.rename(columns={"accuracy": "chose_large"})
        yield Table("Choice of the large reward by its delay", table, "choice_by_delay.csv")


def reversals(logs: Logs) -> Iterator[Block]:
    logs = logs.having("correct", "reversal")
    if logs.trials is None:
        return
    blocks = analysis.trials_to_reversal(logs.trials)
    each = frames.labelled(
        blocks.groupby(frames.SESSION)["reached"].sum().reset_index(), logs.sessions
    )
    draw = partial(plots.across_sessions, each, column="reached", label="Reversals")
    yield Figure("Reversals in each session", draw, 1.5)
    if blocks["reached"].any():
        table = analysis.quartiles(blocks[blocks["reached"]], logs.sessions, "trials")
        caption = "Trials to reversal, over the blocks that reached the criterion"
        yield Table(caption, table, "trials_to_reversal.csv")
    yield Table("Every block", blocks, "reversal_blocks.csv", shown=False)
