"""The runs that files give: of events, of tables alone, or of Med-PC's raw arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from chamber.config.errors import InputError
from chamber.core.events import PECK, SESSION_END, TRIAL_START, VARIABLE
from chamber.core.tally import SESSION_COLUMNS
from chamber.io import tables
from chamber.io.formats.medpc import SavedSession
from chamber.io.formats.medpc.starting_rig import Learner, starting_rig
from chamber.io.header import Header
from chamber.io.log import Log, merged
from chamber.io.order import in_order, join_protocols
from chamber.io.replay import Played
from chamber.io.rig.meaning import COLUMNS, FORCED, meanings
from chamber.io.run import Run

MOST_VARIABLES = 1000
"""Each is a column of the trial table."""


@dataclass(frozen=True)
class Sessions:
    """What a file holds that has only a table of sessions."""

    file: Path
    headers: list[Header]
    sessions: pd.DataFrame


@dataclass(frozen=True)
class Trials(Sessions):
    trials: pd.DataFrame


@dataclass(frozen=True)
class Raw:
    """A Med-PC session that no rig file explains. Its header holds its arrays."""

    file: Path
    header: Header
    session: SavedSession


def _lead_columns(headers: list[Header]) -> dict[str, Any]:
    """Return the session table's first columns: subject, session, phase and any group."""
    columns = {
        "subject": tables.in_order([header["subject"] for header in headers]),
        "session": np.array([header["session"] for header in headers], np.int64),
        "phase": tables.in_order([header.get("phase") for header in headers]),
    }
    if any("group" in header for header in headers):
        columns["group"] = tables.in_order([header.get("group") for header in headers])
    return columns


def blank_sessions(headers: list[Header]) -> pd.DataFrame:
    """Make a session table with a row for each header, and every measure unknown."""
    table = pd.DataFrame(_lead_columns(headers) | dict.fromkeys(SESSION_COLUMNS, np.nan))
    return table.assign(end_reason=tables.in_order([None] * len(headers)))


class LoggedRun(Run):
    """Events, which are tallied when trials or sessions are first asked for."""

    def __init__(self, logs: list[Log]) -> None:
        join_protocols([log.header for log in logs])
        logs = [logs[index] for index in in_order([(log.file, log.header) for log in logs])]
        self._read_headers = [log.header for log in logs]
        self._variables = _variables(logs)
        self._columns = merged(logs)

    def _headers(self) -> list[Header]:
        return self._read_headers

    def _events(self) -> pd.DataFrame:
        counts = [header["events"] for header in self.headers]
        return tables.event_table(tables.labels(self._lead, counts), self._columns)

    def _trials(self) -> pd.DataFrame:
        counts = self._played.tally.session_rows.rows()[:, SESSION_COLUMNS.index("trials")].astype(
            int
        )
        lead, rows = tables.labels(self._lead, counts), self._played.tally.trial_rows.rows()
        ports = self._columns.ports
        table = tables.trial_table(lead, rows.T, ports, self._variables, self._words)
        if any("rig" in header for header in self.headers):
            table["latency"] = table["latency"].mask(self._starts_with_its_choice(table, counts))
        if (unknown := np.repeat(self._lacks("rewards"), counts)).any():
            table["rewarded"] = table["rewarded"].astype("boolean").mask(unknown)
            table["amount"] = table["amount"].mask(unknown)
        return table

    def _starts_with_its_choice(self, trials: pd.DataFrame, counts: Any) -> NDArray[np.bool_]:
        """Mark the trials that have no latency, as a rig logs their start only with the choice."""
        session = np.repeat(np.arange(len(counts)), counts)
        from_rig = np.repeat(["rig" in header for header in self.headers], counts)
        every = (trials["latency"].groupby(session).transform("max") == 0).to_numpy()
        codes = {
            text for each in self.headers for text in each.get("rig", {}).get("codes", {}).values()
        }
        starters = [
            row.key
            for rows in map(meanings, codes)
            for row in rows
            if row.event == PECK and any(other.event == TRIAL_START for other in rows)
        ]
        by_code = (trials["choice"].isin(starters) & (trials["latency"] == 0)).to_numpy()
        return np.asarray(from_rig & (every | by_code))

    @cached_property
    def _words(self) -> dict[int, str]:
        """The details that are a variable's word, by their index."""
        events = self._columns
        noted = np.unique(events.detail[(events.event == VARIABLE) & (events.value == 1)])
        return {int(at): events.details[at] for at in noted if "=" in events.details[at]}

    def _sessions(self) -> pd.DataFrame:
        rows = self._played.tally.session_rows.rows()
        details = self._columns.details
        table = tables.session_table(self._lead, rows, details, self._variables, self._words)
        ends = np.cumsum([header["events"] for header in self.headers])
        ended = np.searchsorted(np.flatnonzero(self._columns.event == SESSION_END), ends)
        table["duration"] = table["duration"].mask(np.diff(ended, prepend=0) == 0)
        for column, kind in {"pecks": "pecks", "rewards": "rewards", "food": "rewards"}.items():
            table[column] = table[column].mask(self._lacks(kind))
        return table

    def _lacks(self, kind: str) -> NDArray[np.bool_]:
        """Mark the sessions whose rig has no code for "pecks", or "rewards", to count them by."""
        return np.array([kind in header.get("unrecorded", []) for header in self.headers])

    @cached_property
    def _lead(self) -> dict[str, Any]:
        return _lead_columns(self.headers)

    @cached_property
    def _played(self) -> Played:
        return Played(self.headers, self._columns, self._variables)


def _variables(logs: list[Log]) -> list[str]:
    """List the variables that the headers declare, and then any others that have a number."""
    declared: dict[str, None] = {}
    noted: dict[str, None] = {}
    for log in logs:
        events = log.events
        declared |= dict.fromkeys(log.header.get("variables", []))
        rows = np.flatnonzero(events.event == VARIABLE)
        codes = dict.fromkeys(events.detail[rows[~np.isnan(events.value[rows])]].tolist())
        noted |= dict.fromkeys(events.details[code].partition("=")[0] for code in codes)
        names = declared | noted
        if taken := (COLUMNS - {FORCED}) & names.keys():
            raise InputError(f"{log.file}: its variable '{min(taken)}' has a column's name")
        if len(names) > MOST_VARIABLES:
            raise InputError(f"{log.file}: is over the limit of {MOST_VARIABLES:,} variables")
    return [name for name in declared | noted if name != FORCED]


class TableRun(Run):
    """Tables with no events behind them."""

    def __init__(self, found: list[Sessions]) -> None:
        sessions = [(each.file, header) for each in found for header in each.headers]
        self._read_headers = [sessions[index][1] for index in in_order(sessions)]
        self._session_tables = [each.sessions for each in found]
        self._trial_tables = [each.trials for each in found if isinstance(each, Trials)]
        self.record = "trials" if self._trial_tables else "sessions"

    def _headers(self) -> list[Header]:
        return self._read_headers

    def _sessions(self) -> pd.DataFrame:
        table = self._stacked(self._session_tables)
        if any(header.get("phase") or "group" in header for header in self.headers):
            lead = _lead_columns(self.headers)
            others = table.drop(columns=list(lead), errors="ignore")
            table = pd.concat([pd.DataFrame(lead), others], axis=1)
        return table

    def _trials(self) -> pd.DataFrame:
        return self._stacked(self._trial_tables)

    def _events(self) -> pd.DataFrame:
        raise self._lacking("events")

    def _require(self, table: str) -> None:
        if table == "trials" and not self._trial_tables:
            raise self._lacking(table)

    def _lacking(self, table: str) -> InputError:
        return InputError(f"this run has no {table}: its files hold only a table of {self.record}")

    def _stacked(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        """Stack the tables in the headers' order. A column that is text in any file is text."""
        table = pd.concat(parts, ignore_index=True)
        for name in {str(name) for part in parts for name in part.select_dtypes("category")}:
            table[name] = union_categoricals([_as_words(part, name) for part in parts])
        subjects = _lead_columns(self.headers)["subject"].categories
        table["subject"] = table["subject"].cat.set_categories(subjects)
        return table.sort_values(["subject", "session"], kind="stable", ignore_index=True)


def _as_words(table: pd.DataFrame, name: str) -> Any:
    column = table.reindex(columns=[name])[name]
    if column.dtype == "category":
        return column
    return tables.in_order([None if np.isnan(cell) else f"{cell:.15g}" for cell in column])


class RawRun(Run):
    """Med-PC sessions of which only the headers and the arrays are known."""

    record = "sessions"

    programs: Sequence[Path] = ()
    """The files beside the data that may be their programs."""
    learn: Learner | None = None

    def __init__(self, found: list[Raw]) -> None:
        self._found = [found[index] for index in in_order([(r.file, r.header) for r in found])]

    @cached_property
    def starting_rig(self) -> str:
        return starting_rig([raw.session for raw in self._found], self.programs, self.learn)

    def _headers(self) -> list[Header]:
        return [raw.header for raw in self._found]

    def _sessions(self) -> pd.DataFrame:
        return blank_sessions(self.headers)

    def _trials(self) -> pd.DataFrame:
        raise self._lacking("trials")

    def _events(self) -> pd.DataFrame:
        raise self._lacking("events")

    def _require(self, table: str) -> None:
        raise self._lacking(table)

    def _lacking(self, table: str) -> InputError:
        return InputError(
            f"{self.headers[0]['source']}: a Med-PC file has no {table} until a rig file says what "
            'its arrays mean: complete `run.starting_rig`, and read again with rig="FILE.toml"'
        )
