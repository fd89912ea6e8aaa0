"""Runs that come from files."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chamber.birds.agent import Agent
from chamber.birds.senses import Senses
from chamber.engines.compiled.shapes import shape_of
from chamber.errors import InputError
from chamber.events.clock import Clock
from chamber.events.tally import SESSION_COLUMNS, Tally
from chamber.events.words import HOPPER, HOUSE, SESSION_END, TRIAL_START, VARIABLE
from chamber.logs import tables
from chamber.logs.columns import EventColumns
from chamber.logs.replay import FORCED, RESOLUTION, Replay
from chamber.logs.run import Run
from chamber.logs.write import Header
from chamber.rigs.medpc import Session
from chamber.rigs.starting import starting_rig

WORTH_COMPILING = 1_000_000
"""Events that take Python about as long to tally as Numba takes to load."""


def lead_columns(headers: list[Header]) -> dict[str, Any]:
    """The first columns of the session table."""
    return {
        "subject": tables.in_order([header["subject"] for header in headers]),
        "session": np.array([header["session"] for header in headers], np.int64),
        "phase": tables.in_order([header.get("phase") for header in headers]),
    }


def blank_sessions(headers: list[Header]) -> pd.DataFrame:
    """A session table in which nothing is known."""
    table = pd.DataFrame(lead_columns(headers) | dict.fromkeys(SESSION_COLUMNS, np.nan))
    return table.assign(end_reason=tables.in_order([None] * len(headers)))


class LoggedRun(Run):
    """Events, tallied. A header needs `subject`, `session` and its count of `events`."""

    def __init__(self, headers: list[Header], events: EventColumns) -> None:
        self._kept_headers, self._columns = headers, events

    def _headers(self) -> list[Header]:
        return self._kept_headers

    def _events(self) -> pd.DataFrame:
        counts = [header["events"] for header in self.headers]
        return tables.event_table(tables.labels(self._lead, counts), self._columns)

    def _trials(self) -> pd.DataFrame:
        counts = self._tally.session_rows.rows()[:, 1].astype(int)
        lead, rows = tables.labels(self._lead, counts), self._tally.trial_rows.rows()
        table = tables.trial_table(lead, rows, self._columns.ports, self._variables)
        if any(from_rig := ["rig" in header for header in self.headers]):
            # A trial that a rig starts with the peck itself has no latency to measure.
            table.loc[np.repeat(from_rig, counts) & (table["latency"] == 0), "latency"] = np.nan
        if (unknown := np.repeat(self._lacks("rewards"), counts)).any():
            table["rewarded"] = table["rewarded"].astype("boolean").mask(unknown)
            table["amount"] = table["amount"].mask(unknown)
        return table

    def _sessions(self) -> pd.DataFrame:
        rows = self._tally.session_rows.rows()
        table = tables.session_table(self._lead, rows, self._columns.details, self._variables)
        ends = np.cumsum([header["events"] for header in self.headers])
        ended = np.searchsorted(np.flatnonzero(self._columns.event == SESSION_END), ends)
        table["duration"] = table["duration"].mask(np.diff(ended, prepend=0) == 0)
        for column, kind in {"pecks": "pecks", "rewards": "rewards", "food": "rewards"}.items():
            table[column] = table[column].mask(self._lacks(kind))
        return table

    def _lacks(self, kind: str) -> NDArray[np.bool_]:
        """The sessions whose rig has no code for "pecks", or "rewards": their count is unknown."""
        return np.array([kind in header.get("unrecorded", []) for header in self.headers])

    @cached_property
    def _lead(self) -> dict[str, Any]:
        return lead_columns(self.headers)

    @cached_property
    def _variables(self) -> list[str]:
        events = self._columns
        declared = [name for header in self.headers for name in header.get("variables", [])]
        numbers = events.detail[(events.event == VARIABLE) & ~np.isnan(events.value)]
        noted = [events.details[code] for code in pd.unique(numbers)]
        return [name for name in dict.fromkeys(declared + noted) if name != FORCED]

    @cached_property
    def _tally(self) -> Tally:
        events = self._columns
        trials = int(np.count_nonzero(events.event == TRIAL_START))
        tally = Tally(Clock(RESOLUTION), len(self._variables), len(self.headers), trials + 1)
        senses = Senses(Agent(), tally, ~(HOUSE | HOPPER))
        replay = Replay(senses, self.headers, events, self._variables)
        if len(events.time) < WORTH_COMPILING:
            replay.run()
            return tally
        from chamber.engines.compiled import kernel

        kernel.run_in_place(replay, shape_of(Replay, {}))
        return tally


class TableRun(Run):
    """Tables with no events behind them. With no `sessions`, only the headers are known."""

    def __init__(
        self,
        headers: list[Header],
        sessions: pd.DataFrame | None = None,
        trials: pd.DataFrame | None = None,
    ) -> None:
        self.record = "sessions" if trials is None else "trials"
        self._kept_headers, self._kept_sessions, self._kept_trials = headers, sessions, trials

    def _headers(self) -> list[Header]:
        return self._kept_headers

    def _sessions(self) -> pd.DataFrame:
        return blank_sessions(self.headers) if self._kept_sessions is None else self._kept_sessions

    def _trials(self) -> pd.DataFrame:
        if self._kept_trials is None:
            raise InputError(self._why_no("trials"))
        return self._kept_trials

    def _events(self) -> pd.DataFrame:
        raise InputError(self._why_no("events"))

    def _require(self, table: str) -> None:
        """Files lack a table for reasons of their own, which `_why_no` gives."""

    def _why_no(self, table: str) -> str:
        return f"this run has no {table}: its files hold only a table of {self.record}"


class RawRun(TableRun):
    """Med-PC sessions that no rig file explains. Their headers hold their arrays."""

    def __init__(self, headers: list[Header], sessions: list[Session]) -> None:
        super().__init__(headers)
        self._raw = sessions

    @cached_property
    def starting_rig(self) -> str:  # type: ignore[override]
        return starting_rig(self._raw)

    def _why_no(self, table: str) -> str:
        return (
            f"{self.headers[0]['source']}: a Med-PC file has no {table} until a rig file says what "
            'its arrays mean: complete `run.starting_rig`, and read again with rig="FILE.toml"'
        )
