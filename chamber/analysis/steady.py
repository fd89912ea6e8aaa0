"""Steady state: the last sessions of each phase, and what a measure was in them."""

from functools import cached_property

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, SESSION, By
from chamber.config.errors import InputError, near_miss
from chamber.io import tables
from chamber.io.header import Header
from chamber.io.run import Run

PROPORTION = "proportion_of_baseline"
_MOST_RETURNS = 3
_LONGEST_PROBE = 2
"""A phase that comes back more often than that, for this many sessions or fewer, is a probe."""


class Selection(Run):
    """Some sessions of a run. It filters the run's tables, and so works nothing out again."""

    def __init__(self, run: Run, sessions: pd.DataFrame) -> None:
        rows = frames.session_rows(sessions, run.sessions)
        if (rows < 0).any():
            subject, session = sessions[SESSION].to_numpy()[rows.argmin()]
            raise InputError(f"the run has no session {session} of subject '{subject}'")
        self.record, self.left_out, self.doubts = run.record, run.left_out, run.doubts
        self._run, self._rows = run, np.unique(rows)
        self._table = sessions.iloc[np.unique(rows, return_index=True)[1]].reset_index(drop=True)

    @cached_property
    def responses(self) -> pd.DataFrame:
        return self._own(self._run.responses)

    @cached_property
    def periods(self) -> pd.DataFrame:
        return self._own(self._run.periods)

    @cached_property
    def credited_events(self) -> pd.DataFrame:
        return self._own(self._run.credited_events)

    def _events(self) -> pd.DataFrame:
        return self._own(self._run.events)

    def _trials(self) -> pd.DataFrame:
        return self._own(self._run.trials)

    def _sessions(self) -> pd.DataFrame:
        return self._table

    def _headers(self) -> list[Header]:
        return [self._run.headers[row] for row in self._rows]

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        is_whole = len(self._rows) == len(self._run.sessions)
        return table if is_whole else frames.labelled(table, self._table, [])


def select(run: Run, sessions: pd.DataFrame) -> Run:
    """Return a run of just these rows of `run.sessions`, with any phases that you gave them."""
    return Selection(run, sessions)


def numbered_phases(sessions: pd.DataFrame) -> pd.DataFrame:
    """Return the sessions, with a phase that comes again under one name called "A (2)".

    A subject whose conditions alternate from day to day, as in drug tests, keeps its names.
    """
    frames.require(sessions, *SESSION, "phase")
    order = np.lexsort((sessions["session"], frames.groups(sessions, "subject")[1]))
    table = sessions.iloc[order]
    subject, condition = (frames.groups(table, by)[1] for by in ("subject", CONDITION))
    begins = np.diff(condition, prepend=-1) != 0
    stretch = np.cumsum(begins) - 1
    visit = pd.Series(begins).groupby(condition).cumsum().to_numpy()
    lengths = pd.Series(np.bincount(stretch)[stretch]).groupby(condition).transform("median")
    alternates = ((lengths <= _LONGEST_PROBE) & (visit > _MOST_RETURNS)).groupby(subject)
    again = (visit > 1) & ~alternates.transform("any").to_numpy() & table["phase"].notna()
    if not again.any():
        return sessions
    names = [
        f"{name} ({number})" if renamed else None if pd.isna(name) else str(name)
        for name, number, renamed in zip(table["phase"], visit, again, strict=True)
    ]
    return sessions.assign(phase=tables.in_order(names).take(np.argsort(order)))


def last_sessions(sessions: pd.DataFrame, last: int = 3, by: By = CONDITION) -> pd.DataFrame:
    """Return each subject's `last` sessions of each of its `numbered_phases`."""
    if not (isinstance(last, int | np.integer) and last >= 1):
        raise InputError(f"last is a number of sessions, 1 or more, not {last}")
    sessions = numbered_phases(sessions)
    from_the_end = sessions["session"].groupby(frames.groups(sessions, by)[1]).rank(ascending=False)
    return sessions[from_the_end <= last]


def steady_state(
    table: pd.DataFrame, sessions: pd.DataFrame, columns: By, by: By = (), last: int = 3
) -> pd.DataFrame:
    """Return the mean of these `columns` over each subject's `last` sessions of each phase.

    The table has a row for each session and each value of `by`, such as "stimulus". The result
    says how many `sessions` each mean is of, and which were the first and the last.
    """
    names, lead = frames.listed(columns), [*phase_columns(sessions), *frames.listed(by)]
    frames.require(table, *SESSION, *names, *frames.listed(by))
    if table.duplicated([*SESSION, *frames.listed(by)]).any():
        raise InputError('the table has several rows for a session; say what differs, as by="key"')
    table = table.drop(columns=phase_columns(sessions)[1:], errors="ignore")
    table = frames.labelled(table, last_sessions(sessions, last), phase_columns(sessions))
    labels, numbers = frames.groups(table, lead)
    values = pd.DataFrame({name: frames.numbers_in(table, name) for name in names})
    days = pd.Series(table["session"].to_numpy()).where(values.notna().any(axis=1))
    used = days.groupby(numbers).agg(sessions="count", first_session="min", last_session="max")
    return labels.join(used).join(values.groupby(numbers).mean())


def of_baseline(
    table: pd.DataFrame,
    sessions: pd.DataFrame,
    column: str,
    baseline: str,
    by: By = (),
    last: int = 3,
) -> pd.DataFrame:
    """Add `proportion_of_baseline`: each row over its subject's steady state in that phase."""
    check_baseline(baseline, sessions)
    levels, lead = steady_state(table, sessions, column, by, last), ["subject", *frames.listed(by)]
    levels = levels[levels["phase"].astype(str) == baseline].drop_duplicates(lead)
    level = table[lead].merge(levels, how="left", on=lead)[column]
    return table.assign(**{PROPORTION: frames.ratio(table[column], level)})


def check_baseline(baseline: str, sessions: pd.DataFrame) -> None:
    phases = numbered_phases(sessions)["phase"].dropna().astype(str).unique()
    if baseline not in phases:
        raise InputError(f"baseline: there is no phase '{baseline}'; {near_miss(baseline, phases)}")


def across_subjects(steady: pd.DataFrame, columns: By, by: By = ()) -> pd.DataFrame:
    """Return each phase's mean over subjects, and its standard error, from a `steady_state`.

    Phases are matched by name, in whatever order each subject met them. Groups stay apart.
    """
    names = frames.listed(columns)
    frames.require(steady, "subject", "phase", *names)
    labels, numbers = frames.groups(steady, [*phase_columns(steady)[1:], *frames.listed(by)])
    each = steady[names].groupby(numbers)
    means, errors = each.mean(), each.sem().round(12).add_suffix("_se")
    table = labels.assign(subjects=each.count().max(axis=1)).join(means).join(errors)
    return table[[*labels, "subjects", *(f"{name}{end}" for name in names for end in ("", "_se"))]]


def phase_columns(sessions: pd.DataFrame) -> list[str]:
    """Return the columns that name a condition: subject, group if there is one, and phase."""
    return ["subject", *["group"] * ("group" in sessions), "phase"]
