"""One session of a Med-PC data file, and what its header says."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from math import isfinite, nan

from chamber.core.clock import DAY
from chamber.core.tape import Floats
from chamber.io.header import Header

FIELDS = (
    *("Start Date", "End Date", "Subject", "Experiment", "Group", "Box"),
    *("Start Time", "End Time", "MSN"),
)
SYNTHETIC = "operant-chamber SYNTHETIC DATA"
"""In any header field or comment, this marks a session as simulated."""
ENCODING = "cp1252"
MOST_DIGITS = 15
"""That a float keeps exactly."""


@dataclass
class SavedSession:
    """`decimals` is how many its arrays were printed with."""

    header: dict[str, str] = field(default_factory=dict)
    scalars: dict[str, float] = field(default_factory=dict)
    arrays: dict[str, Floats] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)
    decimals: int = 3
    fewest_decimals: dict[str, int] = field(default_factory=dict)
    """For each array whose large values lost decimals to fit their field, the fewest left."""
    may_go_on: str | None = None
    """The letter in which the file stops with no line break: it was edited, or cut just there."""

    @property
    def letters(self) -> str:
        """Its variables, in the order in which Med-PC prints them."""
        return "".join([*self.scalars, *self.arrays])

    @property
    def subject(self) -> str:
        """Its subject's name, or nothing if that was left empty or at Med-PC's default of 0."""
        name = self.header.get("Subject", "")
        return name if name.strip("0") else ""

    @property
    def synthetic(self) -> bool:
        return any(SYNTHETIC in text for text in [*self.header.values(), *self.comments])

    @property
    def simulated_as(self) -> Header:
        """The session's number and phase, if `synthetic_fields` wrote them."""
        experiment = self.header.get("Experiment", "")
        if mark := re.fullmatch(rf"{SYNTHETIC}, session (\d{{1,9}})", experiment):
            return {"session": int(mark[1]), "phase": self.header.get("Group") or None}
        return {}

    @property
    def saved_after(self) -> float | None:
        """Seconds from the start to when the file was saved, which may be after midnight."""
        start, end = self.when("Start"), self.when("End")
        if not (start and end) or end.date() < start.date():
            return None
        return (end - start).total_seconds() + DAY * (end < start)

    def when(self, edge: str) -> datetime | None:
        """Return the "Start" or "End" in the rig's local time, or None if the header lacks it."""
        date, time = self.header.get(f"{edge} Date"), self.header.get(f"{edge} Time")
        if not (date and time):
            return None
        with suppress(ValueError, OverflowError):
            return _moment(date, time)
        raise ValueError(
            f"its {edge} Date and Time, '{date[:30]} {time[:30]}', "
            "are not a month/day/year and an hour:minute:second"
        )


@lru_cache(4)
def _moment(date: str, time: str) -> datetime:
    month, day, year = map(int, date.split("/"))
    if year < 100:
        year += 1900 if year >= 80 else 2000
    hour, minute, second = map(int, time.split(":"))
    return datetime(year, month, day, hour, minute, second)


def synthetic_fields(session: int, phase: str | None) -> dict[str, str]:
    """Return header fields that mark a session as simulated, and upset no lab's script."""
    return {"Experiment": f"{SYNTHETIC}, session {session}", "Group": phase or ""}


def clock_fields(start: datetime, end: datetime) -> dict[str, str]:
    """Return the header's fields for the dates and times of the start and the end."""
    date = "%m/%d/%y" if start.year >= 1980 and end.year < 2080 else "%m/%d/%Y"
    return {
        f"{edge} {part}": f"{moment:{form}}"
        for edge, moment in (("Start", start), ("End", end))
        for part, form in (("Date", date), ("Time", "%H:%M:%S"))
    }


def number(text: str) -> float:
    """Read one printed value, with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = nan
    if not isfinite(value):
        raise ValueError(f"'{text.strip()[:40]}' is not a number")
    return value
