"""Reads a table with a row for each event, as home-made rigs write it."""

from collections import Counter, defaultdict
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from chamber.core.clock import DAY
from chamber.core.events import CODE, REWARD, SESSION_START, TRIAL_START, VARIABLE
from chamber.core.tally import TRIAL_COLUMNS
from chamber.core.tape import Floats
from chamber.io.columns import coded
from chamber.io.formats import dates
from chamber.io.formats.recordings import log_of
from chamber.io.formats.session_labels import numbers_in
from chamber.io.formats.sheet import NotNumbers, Sheet, folded
from chamber.io.header import Header
from chamber.io.log import Log
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import Meaning, Recording, Words
from chamber.io.unread import Unread, damaged

KNOWN = ("time", "code", "subject", "session", "date", "phase", "group")
_A_YEAR = 365 * DAY
"""Times that are past this are dates."""
_HOUR = 3600.0
_PAUSE = {False: 2 * _HOUR, True: 12 * _HOUR}
"""What parts two sessions on a clock, by whether the table names sessions. Both are assumed."""
_QUICKEST = 0.005
"""Seconds. Events that are usually closer than this are in some other unit."""
_STEP_BACK = 1.0
"""Seconds by which a row may be logged out of turn."""


def read_events(sheet: Sheet, file: Path, data: Data) -> list[Log | Unread]:
    """Return a log for each session in a sheet whose columns have our names."""
    table = _Table(sheet, data)
    sessions = [piece for rows in table.groups() for piece in table.parted(rows)]
    counts = Counter(table.whose(rows[0]) for rows in sessions)
    found: list[Log | Unread] = []
    for rows in sessions:
        header = table.header(rows, is_numbered=max(counts.values()) == 1)
        try:
            found.append(log_of(file, table.recording(rows, header), data))
        except ValueError as error:
            place = f"{file}: the session from line {sheet.lines[rows[0]]}"
            found.append(damaged(place if sessions[1:] else str(file), error))
    return found


class _Table:
    """A sheet's events, with their times in seconds."""

    def __init__(self, sheet: Sheet, data: Data) -> None:
        self.sheet, self.data = sheet, data
        self.codes = sheet.columns["code"]
        self.legend = {folded(code): meant for code, meant in data.legend.items()}
        self.code, names = coded(self.codes)
        self.plain = [Meaning(CODE, detail=name) for name in names]
        self.meant = [self.legend.get(folded(name), ()) for name in names]
        self.days = dates.dates_in(sheet, "date", data.dates) if "date" in sheet.columns else {}
        self.labels = sheet.columns.get("session", [])
        self.numbers = numbers_in(self.labels)
        self.labelled_days = dates.dates_of(self.labels, data.dates) if self.labels else {}
        self.is_clock = dates.is_a_clock(sheet, "time")
        self.time = self._times()
        self.is_of_day = self.is_clock and np.nanmin(self.time) < _A_YEAR
        if self.is_of_day and self.days:
            midnights = {
                cell: dates.since_1970(day) // DAY * DAY for cell, day in self.days.items()
            }
            self.time += [midnights.get(cell, 0) for cell in sheet.columns["date"]]
        self.is_dated = bool(np.nanmin(self.time) > _A_YEAR)
        self.amounts = sheet.numbers("amount") if "amount" in data.headings else None
        own = [name for name in data.headings if name not in (*KNOWN, *TRIAL_COLUMNS)]
        self.variables = {name: _notes(sheet, name) for name in own if name in sheet.columns}

    def _times(self) -> Floats:
        sheet, data = self.sheet, self.data
        has_code = np.array(self.codes, object) != ""
        for name in {"time", "subject", "session", "date"} & sheet.columns.keys():
            is_empty = np.array(sheet.columns[name], object) == ""
            sheet.refuse(name, has_code & is_empty, "is empty: fill in every row")
        if not has_code.any():
            raise ValueError("has no events under its header")
        *others, last = self.codes
        is_part = last not in others and any(code.startswith(last) for code in set(others))
        if sheet.ends_in_mid_line and is_part and folded(last) not in self.legend:
            raise sheet.fault("code", -1, "is cut off (if it is whole, end that line with Enter)")
        if self.is_clock:
            time = dates.clock_seconds(sheet, "time", data.dates)
        else:
            time = sheet.numbers("time") * (data.unit or 1)
            if data.unit is None and np.nanmin(time) > 100 * _A_YEAR:
                raise sheet.fault("time", 0, 'is no time in seconds: give a unit, such as "1 ms"')
            steps = np.diff(np.unique(time[has_code]))
            if data.unit is None and len(steps) and np.median(steps) < _QUICKEST:
                cause = (
                    "looks like a spreadsheet's days: format the column as times, or give a unit"
                )
                raise sheet.fault("time", 0, cause)
        sheet.refuse("time", has_code & ~(np.abs(time) < 200 * _A_YEAR), "is not a time")
        return time

    def cell(self, name: str, row: int) -> str:
        return self.sheet.columns[name][row] if name in self.sheet.columns else ""

    def constant(self, name: str, rows: Any) -> str:
        """Return what a column says of a whole session, or nothing if it changes within it."""
        column = self.sheet.columns.get(name)
        cells = set(map(column.__getitem__, rows.tolist())) - {""} if column else set()
        if len(cells) > 1 and name in self.data.headings:
            raise self.sheet.fault(name, rows[-1], "is not that of its session's other rows")
        return cells.pop() if len(cells) == 1 else ""

    def whose(self, row: int) -> tuple[str, str]:
        return self.cell("subject", row), self.cell("session", row)

    def groups(self) -> list[Any]:
        """Return the rows of each subject, session and date. A row with no code is no event."""
        names = ["subject", "session", *["date"] * (not self.is_dated)]
        columns = [self.sheet.columns[name] for name in names if name in self.sheet.columns]
        found = defaultdict[object, list[int]](list)
        for row, (code, *key) in enumerate(zip(self.codes, *columns, strict=True)):
            if code:
                found[tuple(key)].append(row)
        return [np.array(rows) for rows in found.values()]

    def parted(self, rows: Any) -> list[Any]:
        """Split rows into sessions, at each start code, or else at a clock's long pauses."""
        if self.data.times == "gaps":
            self.time[rows] = np.cumsum(self.time[rows])
        steps = np.diff(self.time[rows])
        if (steps <= 0).all() and (steps < 0).sum() > 1:  # the newest is first
            rows = rows[::-1]
        if self.is_of_day:
            self.time[rows] = dates.past_midnight(self.time[rows])
        cuts = np.flatnonzero(self._have(SESSION_START)[self.code[rows]])[1:]
        if self.labels or not len(cuts):
            rows = self._in_order(rows)
            pauses = np.diff(self.time[rows]) > _PAUSE[bool(self.labels)]
            cuts = 1 + np.flatnonzero(pauses & (self.is_clock or self.is_dated))
        return [self._in_order(piece) for piece in np.split(rows, cuts)]

    def _have(self, event: int) -> Any:
        """Return whether each code means this event."""
        return np.array([any(row.event == event for row in rows) for rows in self.meant])

    def _in_order(self, rows: Any) -> Any:
        """Sort rows by time. It may fall only where the table goes on to another code."""
        if (np.diff(self.time[rows]) < -_STEP_BACK).any():
            latest: dict[str, float] = {}
            for row in rows:
                if self.time[row] < latest.get(self.codes[row], -np.inf) - _STEP_BACK:
                    cause = (
                        "is earlier than a row above it: if a new session begins here, give the "
                        'rig file the heading of a session or a date; or put times = "gaps" in it; '
                        "or else sort the rows by time"
                    )
                    raise self.sheet.fault("time", row, cause)
                latest[self.codes[row]] = self.time[row]
        return rows[np.argsort(self.time[rows], kind="stable")]

    def origin(self, rows: Any) -> float:
        """Return the timer's 0 if it began with the session, and else the first event's time."""
        first, last = self.time[rows[[0, -1]]]
        zero = first // DAY * DAY if self.is_of_day else 0
        is_late = first - zero >= _HOUR and (self.is_clock or first > last - first)
        return float(first if is_late or self.data.times == "clock" else zero)

    def header(self, rows: Any, is_numbered: bool) -> Header:
        first, origin = rows[0], self.origin(rows)
        subject, label = self.whose(first)
        start = self.days.get(self.cell("date", first)) or self.labelled_days.get(label)
        if self.is_dated:
            start = dates.EPOCH + timedelta(seconds=round(origin, 6))
        elif start and self.is_clock and origin:
            start = start.replace(hour=0, minute=0, second=0) + timedelta(seconds=origin)
        header: Header = {
            "synthetic": False,
            "subject": subject,
            "start": start.isoformat() if start else None,
            "phase": self.constant("phase", rows) or None,
        }
        if group := self.constant("group", rows):
            header["group"] = group
        if label:
            header["label"] = label
        if is_numbered and label in self.numbers:
            header["session"] = self.numbers[label]
        return header

    def recording(self, rows: Any, header: Header) -> Recording:
        time = np.round(self.time[rows] - self.origin(rows), 6)
        if not (self.data.unit or self.is_clock or self.is_dated) and time[-1] > DAY:
            cause = 'is over a day, in seconds: give the rig file a unit, such as "1 ms" or "1 s"'
            raise self.sheet.fault("time", rows[-1], cause)
        used, code = np.unique(self.code[rows], return_inverse=True)
        plain, meant = [self.plain[at] for at in used], [self.meant[at] for at in used]
        seen = {folded(str(row.detail)) for row in plain}
        found = {each for each in self.data.codes if folded(each) in seen}
        if self.variables or self.data.headings.keys() & {"trial", "amount"}:
            return self._with_other_columns(rows, time).recording(header, found)
        return Recording(header, time, code, plain, meant, found)

    def _with_other_columns(self, rows: Any, time: Floats) -> Words:
        words, trial, noted = Words(), None, dict[str, Meaning]()
        by_column = "trial" in self.data.headings and not self.data.has(TRIAL_START)
        for row, now in zip(rows.tolist(), time.tolist(), strict=True):
            meant = self.meant[self.code[row]]
            if by_column and self.cell("trial", row) not in ("", trial):
                trial, noted = self.cell("trial", row), {}
                words.add(now, Meaning(CODE, detail="trial"), (Meaning(TRIAL_START),))
            if self.amounts is not None and (amount := float(self.amounts[row])) >= 0:
                meant = tuple(m._replace(value=amount) if m.event == REWARD else m for m in meant)
            words.add(now, self.plain[self.code[row]], meant)
            if any(each.event == TRIAL_START for each in meant):
                noted = {}
            for name, notes in self.variables.items():
                if (note := notes[row]) and note != noted.get(name):
                    words.add(now, note, (note,))
                    noted[name] = note
        return words


def _notes(sheet: Sheet, name: str) -> list[Meaning | None]:
    """Return each row's value of a variable, as a log notes it."""
    try:
        numbers = sheet.numbers(name).tolist()
        return [None if np.isnan(n) else Meaning(VARIABLE, None, name, n) for n in numbers]
    except NotNumbers:
        cells = sheet.columns[name]
        return [Meaning(VARIABLE, None, f"{name}={cell}", 1.0) if cell else None for cell in cells]
