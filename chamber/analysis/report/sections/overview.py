"""What was run, and how it went from day to day."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.frames import CONDITION
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block, Facts, Figure, Fold, Note, Table
from chamber.analysis.report.panels import MOST_PANELS
from chamber.core.ports import PORTS

_MOST_CODES = 60


def totals(logs: Logs) -> Iterator[Block]:
    sessions = logs.sessions
    counts = {"Subjects": sessions["subject"].nunique(), "Sessions": len(sessions)}
    sums = {name.title(): sessions[name].sum() for name in ("trials", "pecks", "rewards")}
    facts = {name: f"{count:,.0f}" for name, count in (counts | sums).items() if count}
    hours = sessions["duration"].sum() / 3600
    yield Facts(facts | ({"Hours": f"{hours:,.1f}"} if hours else {}))

    for reason, meaning in {"stalled": "stalled", "idle": "ended for lack of pecks"}.items():
        if count := (sessions["end_reason"] == reason).sum():
            yield Note(f"{count:,} session(s) {meaning}. The analyses include them.", warning=True)
    if logs.events is not None and (count := sessions["duration"].isna().sum()):
        yield Note(
            f"{count:,} session(s) have no logged end, so their rates are unknown. "
            'Give the rig file a "session_end" code, or a duration.',
            warning=True,
        )
    if logs.events is not None and sessions["pecks"].isna().all():
        yield Note(
            'No code is known to be a peck. In a rig file, call one "peck left".', warning=True
        )
    if logs.events is not None and "rig" in logs.run.headers[0]:
        yield from _plain_codes(logs.events)
    if logs.phases_are_programs:
        yield Note("Subjects ran more than one program, so each program is a phase here.")
    if logs.events is None:
        missing = "events" if logs.trials is not None else "events and no trials"
        yield Note(f"These logs have no {missing}, so the analyses that need them are left out.")
    elif idle := logs.summary["pecks_without_effect"].sum():
        yield Note(
            f"{idle:,.0f} pecks had no effect: the key was dark, food was up, or the program "
            "was not listening. They count only in the timelines and in the rates around food."
        )

    if logs.keys and logs.events is not None:
        yield Note(f"In the analyses of choice, {_what_a_choice_is(logs.untitrated)}.")
        if logs.choices is not None and (count := np.sum(logs.choices.get("during_food", 0))):
            yield Note(
                f"{count:,} pecks came during food. They are no choices, and are left out of s, "
                "stays and runs. Rates, shares and matching count them, as a lab's counters do."
            )

    labels, numbers = frames.groups(sessions, CONDITION)
    wanted = ["minutes", "trials", "rewards", "rewards_per_min", "pecks_per_min"]
    each = _with_minutes(logs).filter(wanted).groupby(numbers)
    means = each.mean()
    table = labels.assign(sessions=each.size()).join(means.loc[:, means.any()])
    yield Table("The mean session", table, "subjects.csv")

    protocols = [header.get("protocol") or {} for header in logs.run.headers]
    if assumed := dict.fromkeys(line for each in protocols for line in each.get("assumed", [])):
        yield Fold("What the protocol assumes, beyond its source", [Note(a) for a in assumed])


def _what_a_choice_is(logs: Logs) -> str:
    trial, peck = "each trial is one choice", "each peck on one of two available keys is one choice"
    free = logs.free_operant.sessions
    if free.empty or len(free) == len(logs.sessions):
        return trial if free.empty else peck
    names = free["subject"].unique()
    who = ", ".join(names[:MOST_PANELS]) + (" and more" if len(names) > MOST_PANELS else "")
    return f"{trial}; but in the free-operant sessions of {who}, {peck}"


def _plain_codes(events: pd.DataFrame) -> Iterator[Block]:
    counts = events["detail"][events["event"] == "code"].value_counts()
    if codes := [f"{code} ({count:,})" for code, count in counts.items() if count]:
        named = ", ".join(codes[:_MOST_CODES]) + (", and more" if codes[_MOST_CODES:] else "")
        yield Note(f"Codes that no analysis uses, with their counts: {named}.")


def course(logs: Logs) -> Iterator[Block]:
    table = _with_minutes(logs)
    if not table["subject"].duplicated().any():
        return
    measures = {"pecks_per_min": "Pecks per minute", "rewards_per_min": "Rewards per minute"}
    if logs.choices is not None and logs.keys:
        counts = analysis.choice_counts(logs.choices, logs.keys)
        first, second = (counts[f"responses_{key}"] for key in logs.keys)
        shares = pd.Series(frames.ratio(second, first + second), frames.session_rows(counts, table))
        table["share"] = shares
        measures = {"share": f"Share of {logs.unit} on {logs.keys[1]}"} | measures
    elif variable := _behaviour(logs):
        measures = {f"mean_{variable}": f"Mean {variable}"} | measures
    measures |= {"minutes": "Minutes in the session", "rewards": "Rewards"}
    shown = [name for name in measures if name in table and table[name].notna().any()][:4]
    for name in shown:
        yield Figure(measures[name], partial(_course, table, name, measures[name]), 1.5)
    if shown and table["phase"].nunique() > 1:
        yield Note("A line breaks where the phase changes, unless it changes at most sessions.")


def _behaviour(logs: Logs) -> str | None:
    """The first variable that is known to describe the subjects, and not the apparatus."""
    names = [str(name).removeprefix("mean_") for name in logs.sessions.filter(regex="^mean_")]
    roles = logs.roles_of(logs.sessions["subject"].iloc[0]).with_defaults(PORTS, names)
    return next((name for name in roles.behaviour if name in names), None)


def _course(table: pd.DataFrame, column: str, label: str, ax: Axes) -> None:
    plots.across_sessions(table, ax, column, label)
    if column == "share":
        ax.set_ylim(-0.02, 1.02)


def _with_minutes(logs: Logs) -> pd.DataFrame:
    return logs.summary.assign(minutes=logs.summary["duration"] / 60)


def every_session(logs: Logs) -> Iterator[Block]:
    origins = pd.DataFrame(logs.run.headers, columns=["start", "label", "source"])
    table = logs.summary.join(origins.dropna(axis=1, how="all"))
    yield Table("Times are in seconds; rates span the whole session", table, "sessions.csv")
    if logs.events is not None:
        rates = analysis.rates(logs.events, logs.sessions)
        yield Table("Rates on each key", rates, "rates.csv", shown=False)
