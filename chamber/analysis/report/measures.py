"""A study's measures of each session, with the main one first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chamber import analysis
from chamber.analysis import frames
from chamber.analysis.frames import SESSION
from chamber.analysis.plots.axes import MOST_SERIES
from chamber.analysis.plots.titration import adjusting_label
from chamber.analysis.report.conditions import prices, rate_series
from chamber.analysis.report.logs import Logs, once
from chamber.analysis.report.panels import spoken, titled
from chamber.analysis.titration.indifference import what_adjusts
from chamber.core.ports import PORTS
from chamber.core.roles import PREFERENCE, RATE

PECK_RATE, REWARD_RATE = "Pecks per minute", "Rewards per minute"
ALL_PECKS = "All pecks per minute of session"
_MOST_VARIABLES = 4


@dataclass(frozen=True)
class Measure:
    label: str
    """What it is, with its unit, as on an axis."""
    table: pd.DataFrame
    """Each subject, session and `series`, with its `value`."""
    is_share: bool = False

    @classmethod
    def of(cls, label: str, table: pd.DataFrame, column: str, is_share: bool = False) -> Measure:
        """Take one column of a table of sessions, which may have `series`."""
        series = table["series"].astype(str) if "series" in table else ""
        values = table[SESSION].assign(series=series, value=table[column].astype(float))
        return cls(label, values, is_share)


@once
def measures_of(logs: Logs) -> list[Measure]:
    """List the measures that these logs can give."""
    found: dict[str, Measure] = {}
    for measure in _candidates(logs):
        if measure.table["value"].notna().any():
            found.setdefault(measure.label, measure)
    return list(found.values())


def _candidates(logs: Logs) -> Iterator[Measure]:
    sessions = logs.sessions
    if prices(logs) is not None:
        yield Measure.of("Rewards in the session", sessions, "rewards")
    if "ratio" in logs.behaviour and logs.events is not None:
        breakpoints = analysis.breakpoints(logs.events, sessions)
        yield Measure.of("Breakpoint (pecks)", breakpoints, "breakpoint")
    if logs.main == PREFERENCE:
        yield from _preference(logs)
    elif logs.main == RATE:
        yield from _rates(logs)
    else:
        yield _variable(logs, logs.main)
    others = [name for name in logs.behaviour if name not in (logs.main, RATE, PREFERENCE, "ratio")]
    # A concurrent schedule's own variables are only the parts of its preference.
    if logs.trials is not None and not frames.counts_pecks(logs.trials):
        yield from (_variable(logs, name) for name in others[:_MOST_VARIABLES])
    yield from _unfed_lights(logs)
    minutes = sessions["duration"].where(sessions["duration"] > 0) / 60
    for label, name in (ALL_PECKS, "pecks"), (REWARD_RATE, "rewards"):
        if sessions[name].any():
            yield Measure.of(label, sessions.assign(rate=sessions[name] / minutes), "rate")
    if minutes.isna().all():
        yield Measure.of("Rewards in the session", sessions, "rewards")


def _preference(logs: Logs) -> Iterator[Measure]:
    if logs.choices is None or not logs.chosen:
        return
    if logs.keys is None or len(logs.chosen) > 2:
        shares = analysis.curve(logs.choices, logs.sessions, by=SESSION)
        table = shares.rename(columns={"choice": "series"})
        yield Measure.of(f"Share of {logs.unit}", table, "mean", is_share=True)
        return
    counts, second = counted(logs), logs.keys[1]
    both = sum(counts[f"responses_{key}"] for key in logs.keys)
    shares = counts.assign(
        series=logs.unit, share=frames.ratio(counts[f"responses_{second}"], both)
    )
    if logs.unit != "pecks":
        yield Measure.of(f"Share of choices on {second}", shares, "share", is_share=True)
        return
    time = allocation(logs).query("choice == @second")
    shares = pd.concat([shares, time.assign(series="time", share=time["share_of_time"])])
    yield Measure.of(f"Share on {second}", shares, "share", is_share=True)
    yield Measure.of("Changeovers per minute", time, "changeovers_per_min")


@once
def counted(logs: Logs) -> pd.DataFrame:
    assert logs.choices is not None
    return analysis.choice_counts(logs.choices, logs.keys)


@once
def allocation(logs: Logs) -> pd.DataFrame:
    return analysis.time_allocation(logs.run)


def _rates(logs: Logs) -> Iterator[Measure]:
    table, ends_at_a_peck = rate_series(logs)
    if ends_at_a_peck:
        yield Measure.of("Share of trials with a peck", table, "share_with_peck", is_share=True)
    elif len(table):
        yield Measure.of(PECK_RATE, table, "pecks_per_min")
    elif (entries := entry_rates(logs)) is not None:
        yield entries


def entry_rates(logs: Logs) -> Measure | None:
    """Return the rate of magazine entries under each stimulus, if the logs have entries."""
    if logs.by_stimulus is None or "entries" not in logs.by_stimulus:
        return None
    table = logs.by_stimulus.drop_duplicates([*SESSION, "stimulus"])
    longest = table.groupby("stimulus")["seconds"].sum().nlargest(MOST_SERIES).index
    table = table[table["stimulus"].isin(longest)].rename(columns={"stimulus": "series"})
    return Measure.of("Magazine entries per minute", table, "entries_per_min")


def _variable(logs: Logs, name: str) -> Measure:
    if logs.trials is None:
        return Measure.of(f"Mean {spoken(name)}", logs.sessions, f"mean_{name}")
    table = analysis.curve(logs.trials, logs.sessions, name, by=SESSION)
    label, is_share = score_label(logs, name)
    return Measure.of(label, table.rename(columns={name: "series"}), "mean", is_share)


def score_label(logs: Logs, name: str) -> tuple[str, bool]:
    """Return the axis label of a variable's mean, and whether that mean is a share of trials."""
    trials = logs.run.trials
    if name == "adjusting":
        adjusts = logs.roles_of(logs.sessions["subject"].iloc[0]).adjusts or what_adjusts(trials)
        return adjusting_label(adjusts), False
    values = trials[name].dropna()
    if values.dtype == "category" or (np.isin(values, (0, 1)).all() and values.any()):
        return f"{titled(name)} (share of trials)", True
    return f"{titled(name)} (mean per trial)", False


def _unfed_lights(logs: Logs) -> Iterator[Measure]:
    """Yield how often each added light came on, in logs with no food, as in avoidance."""
    if (events := logs.events) is None or logs.sessions["rewards"].any():
        return
    lights = events[(events["event"] == "light_on") & (events["value"] == 0)]
    for name, own in list(lights[~lights["key"].isin(PORTS)].groupby("key"))[:_MOST_VARIABLES]:
        onsets = np.bincount(frames.session_rows(own, logs.sessions), minlength=len(logs.sessions))
        table = logs.sessions.assign(rate=frames.ratio(60 * onsets, logs.sessions["duration"]))
        yield Measure.of(f"Onsets of {name} per minute", table, "rate")
