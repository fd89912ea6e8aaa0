"""What `simulate` and `read` return."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from chamber.config.errors import InputError
from chamber.core.events import RECORDS
from chamber.io import write_tables
from chamber.io.header import Header
from chamber.io.replay import Played
from chamber.io.tables import event_columns, logs_earners, of_sessions
from chamber.io.write import Files, log_name, refuse_existing, write_logs


class Run(ABC):
    """Sessions of one or more subjects. Each table is made when it is first asked for."""

    record: str = "events"
    """The finest of the three tables that it has."""
    left_out: Mapping[str, str] = {}
    """The files and sessions that `read` passed over, each with the reason."""
    doubts: Sequence[str] = ()
    """What `read` warned of in the sessions that it kept."""

    @cached_property
    def starting_rig(self) -> str | None:
        """For Med-PC files read with no rig file: the text of one to complete."""
        return None

    @cached_property
    def events(self) -> pd.DataFrame:
        self._require("events")
        return self._events()

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each trial, but for one that the session's end cut short."""
        self._require("trials")
        return self._trials()

    @cached_property
    def responses(self) -> pd.DataFrame:
        """A row for each response: what was on, the wait before it, and whether it earned food."""
        periods = self.periods
        table = self._played.responses(periods)
        if lacking := [each for each in self.headers if "rewards" in each.get("unrecorded", [])]:
            rows = of_sessions(table, lacking)
            for name in "food_followed", "rewarded":
                table[name] = table[name].astype("boolean").mask(rows)
        return table

    @cached_property
    def periods(self) -> pd.DataFrame:
        """A row for each stretch of time in which the lights, stage and variables stood still."""
        self._require("events")
        return self._played.periods(self._sessions())

    @cached_property
    def credited_events(self) -> pd.DataFrame:
        """The events, with each reward on the key that earned it, whatever a rig's code says."""
        return self.events if logs_earners(self.events) else self._played.credited(self._events())

    @cached_property
    def _played(self) -> Played:
        return Played(self.headers, event_columns(self._events()))

    @cached_property
    def sessions(self) -> pd.DataFrame:
        return self._sessions()

    @cached_property
    def headers(self) -> list[Header]:
        """For each row of `sessions`, what its log's JSON file holds."""
        return self._headers()

    def save(self, folder: str | Path) -> None:
        """Write a log for each session, or else the tables that were kept, for `chamber.read`."""
        folder = Path(folder)
        self.refuse_renaming()
        if self.record != "events":
            trials = self.trials if self.record == "trials" else None
            write_tables.write(folder, self.headers, self.sessions, trials)
            return
        names = [log_name(header["subject"], header["session"]) for header in self.headers]
        refuse_existing(folder / f"{name}.{kind}" for name in names for kind in ("csv", "json"))
        write_logs(folder, self.headers, event_columns(self._events()), self._files())

    def refuse_renaming(self) -> None:
        """Refuse to save subjects that were renamed in the tables, as files go by headers."""
        if "sessions" not in vars(self):  # nobody has asked for it, and making it needs a tally
            return
        if list(self.sessions["subject"]) != [header["subject"] for header in self.headers]:
            raise InputError(
                "the subjects in `sessions` have been changed, and are no longer those of the "
                'logs; to name simulated birds, give birds=["P101", "P102"]'
            )

    def __repr__(self) -> str:
        subjects = self.sessions["subject"].nunique()
        return (
            f"<Run: {len(self.sessions)} session(s) of {subjects} subject(s), with {self.record}>"
        )

    def _require(self, table: str) -> None:
        if RECORDS.index(table) < RECORDS.index(self.record):
            raise InputError(f'this run has no {table}: it was kept with record="{self.record}"')

    def _files(self) -> Files:
        return {}

    @abstractmethod
    def _events(self) -> pd.DataFrame: ...

    @abstractmethod
    def _trials(self) -> pd.DataFrame: ...

    @abstractmethod
    def _sessions(self) -> pd.DataFrame: ...

    @abstractmethod
    def _headers(self) -> list[Header]: ...
