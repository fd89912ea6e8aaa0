"""What was run, and how it went from day to day."""

from collections.abc import Iterator

import pandas as pd

from chamber import analysis
from chamber.analysis import frames
from chamber.analysis.frames import CONDITION
from chamber.analysis.report.logs import Logs, once
from chamber.analysis.report.page import Block, Facts, Fold, Note, Table
from chamber.analysis.report.panels import MOST_PANELS
from chamber.io.rig.wiring import MAGAZINE

_MOST_CODES = 60


def doubts(logs: Logs) -> Iterator[Block]:
    """Yield the warnings that a reader of the result must see."""
    sessions = logs.sessions
    for reason, meaning in {"stalled": "stalled", "idle": "ended for lack of pecks"}.items():
        if count := (sessions["end_reason"] == reason).sum():
            yield Note(f"{count:,} session(s) {meaning}. The analyses include them.", warning=True)
    if logs.events is not None and (count := sessions["duration"].isna().sum()):
        yield Note(
            f"{count:,} session(s) have no logged end, so their overall rates are unknown. A "
            "recurring stimulus that was still on is timed to its last peck. "
            'Give the rig file a "session_end" code, or a duration.',
            warning=True,
        )
    if logs.events is not None and sessions["pecks"].isna().all():
        yield Note(
            'No code is known to be a peck. In a rig file, call one "peck left".', warning=True
        )
    yield from (Note(doubt, warning=True) for doubt in logs.run.doubts[:MOST_PANELS])
    if count := len(logs.run.left_out):
        yield Note(f'{count:,} file(s) or session(s) are left out: see "Not read".', warning=True)


def totals(logs: Logs) -> Iterator[Block]:
    sessions = logs.sessions
    counts = {"Subjects": sessions["subject"].nunique(), "Sessions": len(sessions)}
    sums = {name.title(): sessions[name].sum() for name in ("trials", "pecks", "rewards")}
    facts = {name: f"{count:,.0f}" for name, count in (counts | sums).items() if count}
    hours = sessions["duration"].sum() / 3600
    yield Facts(facts | ({"Hours": f"{hours:,.1f}"} if hours else {}))

    if logs.events is not None and "rig" in logs.run.headers[0]:
        yield from _plain_codes(logs.events)
    if logs.phases_are_programs:
        yield Note("Subjects ran more than one program, so each program is a phase here.")
    if logs.events is None:
        missing = "events" if logs.trials is not None else "events and no trials"
        yield Note(f"These logs have no {missing}, so the analyses that need them are left out.")
    elif idle := _summary(logs)["pecks_without_effect"].sum():
        yield Note(
            f"{idle:,.0f} pecks had no effect: the key was dark, food was up, or the program "
            "was not listening. They count only among all pecks, in timelines, by stimulus, and "
            "around food."
        )

    if choosing := [each for each in logs.studies if each.keys and each.events is not None]:
        yield Note(f"In the analyses of choice, {_what_a_choice_is(logs.untitrated)}.")
        tables = [each.choices for each in choosing if each.choices is not None]
        bursts = (
            table["during_food"] & ~table["forced"] for table in tables if "during_food" in table
        )
        if count := sum(each.sum() for each in bursts):
            yield Note(
                f"{count:,} pecks came during food, after a free choice. They are left out of s, "
                "stays and runs. Rates, shares and matching count them, as a lab's counters do."
            )

    labels, numbers = frames.groups(sessions, CONDITION)
    wanted = ["minutes", "trials", "rewards", "rewards_per_min", "pecks_per_min"]
    each = _summary(logs).assign(minutes=sessions["duration"] / 60).filter(wanted).groupby(numbers)
    means = each.mean()
    table = labels.assign(sessions=each.size()).join(means.loc[:, means.any()])
    yield Table("The mean of all a phase's sessions", table, "subjects.csv")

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
    counts = counts.drop(MAGAZINE, errors="ignore")
    if codes := [f"{code} ({count:,})" for code, count in counts.items() if count]:
        named = ", ".join(codes[:_MOST_CODES]) + (", and more" if codes[_MOST_CODES:] else "")
        yield Note(f"Codes that no analysis uses, with their counts: {named}.")


@once
def _summary(logs: Logs) -> pd.DataFrame:
    return analysis.session_summary(logs.sessions, logs.trials, logs.events)


def every_session(logs: Logs) -> Iterator[Block]:
    origins = pd.DataFrame(logs.run.headers, columns=["start", "label", "source"])
    table = _summary(logs).join(origins.dropna(axis=1, how="all"))
    yield Table("Times are in seconds; rates span the whole session", table, "sessions.csv")
    if logs.events is not None:
        yield Table("Rates on each key", analysis.rates(logs.run), "rates.csv", shown=False)


def left_out(logs: Logs) -> Iterator[Block]:
    if logs.run.left_out:
        table = pd.DataFrame(logs.run.left_out.items(), columns=["place", "cause"])
        yield Table("Files and sessions that are not in this report", table, "not_read.csv")
