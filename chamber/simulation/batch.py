"""What some consecutive sessions of one bird leave behind."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import isfinite
from typing import cast

from chamber.core.box.panel import Record
from chamber.core.events import DETAILS
from chamber.core.tally import SESSION_COLUMNS
from chamber.core.tape import Floats
from chamber.io.columns import EventColumns
from chamber.io.header import FORMAT, Header
from chamber.io.write import Files, log_name
from chamber.protocols.protocol import Phase
from chamber.version import __version__

FIRST_DAY = datetime(2000, 1, 1, 9)
"""Simulated birds run once a day from this date, so that a seed gives the same files each time."""


@dataclass
class Batch:
    about: Header
    """What the logs of all the bird's sessions have in common."""
    bird: int
    """Its place among the run's birds, from 1."""
    phase: Phase
    first: int
    hidden_names: list[str]
    sessions: Floats
    endings: Floats
    trials: Floats
    events: EventColumns
    records: list[Record]
    """One for each session of a `Controller`, and otherwise none."""
    stable: bool | None
    """Whether its last session met the phase's stability rule, if there is one."""
    at_most: bool
    """Whether its last session was the last that the rule allows."""
    is_last: bool = False
    """Whether the bird has now finished."""

    def column(self, name: str) -> Floats:
        return self.sessions[:, SESSION_COLUMNS.index(name)]

    @property
    def noted(self) -> dict[int, str]:
        """The details that are a variable's word, by their index."""
        first = len(DETAILS) + len(self.about["variables"]) + len(self.about.get("words", []))
        return dict(enumerate(self.events.details[first:], first))

    def files(self) -> Files:
        """Return the files that are written beside the logs."""
        return {
            log_name(self.about["subject"], session): record.files
            for session, record in enumerate(self.records, self.first)
        }

    def headers(self) -> list[Header]:
        roles = self.phase.roles.as_table()
        last = self.first + len(self.sessions) - 1
        rows = zip(self.column("end_reason"), self.endings.tolist(), strict=True)
        headers = [
            {
                "format": FORMAT,
                "synthetic": True,
                "subject": self.about["subject"],
                "session": session,
                "phase": self.phase.name,
                "start": (FIRST_DAY + timedelta(days=session - 1)).isoformat(),
                "end_reason": DETAILS[int(reason)],
                **({} if self.stable is None else {"stable": self.stable and session == last}),
                "events": int(events),
                "state": {
                    name: value if isfinite(value) else None
                    for name, value in zip(self.hidden_names, state, strict=True)
                },
                **(self.records[session - self.first].notes if self.records else {}),
                "version": __version__,
                "roles": roles,
                **self.about,
            }
            for session, (reason, (events, *state)) in enumerate(rows, self.first)
        ]
        return cast(list[Header], headers)
