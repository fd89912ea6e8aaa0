"""Reads dates and times of day as people type them, and as home-made rigs print them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chamber.core.clock import DAY
from chamber.core.tape import Floats
from chamber.io.formats.sheet import Sheet
from chamber.io.rig.file import DateOrder

EPOCH = datetime(1970, 1, 1)
AMBIGUOUS = (
    'may be day first or month first: write it as 2024-03-01, or put dates = "day first" or '
    '"month first" in a rig file'
)

_DAYS = "%d %m", "%m %d", "%d %b", "%b %d", "%d %B", "%B %d"
_DATES = (
    *("%Y %m %d", "%y %m %d"),
    *(f"{day}{year}" for day in _DAYS for year in (" %Y", " %y", "")),
)
_DIGITS = {
    4: ("%d%m", "%m%d"),
    6: ("%d%m%y", "%m%d%y", "%y%m%d"),
    8: ("%d%m%Y", "%m%d%Y", "%Y%m%d"),
}
_LEADS = {"day first": "%d", "month first": "%m", "year first": "%y"}
_TIMED = re.compile(
    r"(.{0,40}?)[ T_]{0,3}(\d\d?):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d+)|:(\d{3}))?"
    r"\s?(?:([ap])\.?m\.?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d))?",
    re.IGNORECASE,
)
_ORNAMENTS = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", re.IGNORECASE
)
_NO_YEAR = 1904
"""Stands for the year of a date that has none. It has a 29 February."""
_HALF_A_YEAR = timedelta(days=183)
_LONGEST_STUDY = timedelta(days=10 * 365)
"""A reading that spreads the dates over more than this gives way to one that does not."""


class _Stamp(NamedTuple):
    date: str
    seconds: float
    """Since midnight."""
    zone: int = 0
    """Seconds ahead of UTC, if it says."""


def dates_of(labels: Iterable[str], order: DateOrder) -> dict[str, datetime]:
    """Return each label's date and time, if they can be read in only one way, years included."""
    found = readings(set(labels), order)
    return found[0] if len(found) == 1 and min(found[0].values()).year != _NO_YEAR else {}


def dates_in(sheet: Sheet, name: str, order: DateOrder) -> dict[str, datetime]:
    """Return the date of each cell of a column that must hold dates, or be empty."""
    return _dates(sheet, name, sheet.columns[name], order)


def _dates(sheet: Sheet, name: str, cells: list[str], order: DateOrder) -> dict[str, datetime]:
    texts = dict.fromkeys(filter(None, cells))
    if not texts or (days := dates_of(texts, order)):
        return days if texts else {}
    found = readings(set(texts), order)
    if len(found) > 1:
        odd = next(text for text in texts if found[0][text] != found[1][text])
        raise sheet.fault(name, cells.index(odd), AMBIGUOUS)
    # Dates in mixed spellings count if each can be read in only one way.
    days = {}
    for text in texts:
        if not (day := dates_of([text], order)):
            cause = AMBIGUOUS if readings({text}, order)[1:] else "is not a date, with its year"
            raise sheet.fault(name, cells.index(text), cause)
        days |= day
    return days


def is_a_clock(sheet: Sheet, name: str) -> bool:
    """Whether a column of times is written with colons, and not as numbers."""
    return any(":" in cell for cell in sheet.columns[name][:100])


def clock_seconds(sheet: Sheet, name: str, order: DateOrder) -> Floats:
    """Return a clock's seconds since 1970 or, if it has no dates, since midnight."""
    cells, stamps = sheet.columns[name], dict[str, _Stamp]()
    for cell in dict.fromkeys(filter(None, cells)):
        at_midnight = re.fullmatch(r"\d{4}-\d\d-\d\d", cell)  # a workbook then drops the time
        stamp = _Stamp(cell, 0) if at_midnight else _stamp(cell, is_timer=True)
        if not stamp or ":" in stamp.date:
            raise sheet.fault(name, cells.index(cell), "is not a time, such as 14:05:09.25")
        stamps[cell] = stamp
    dates = [stamps[cell].date if cell else "" for cell in cells]
    days = {text: since_1970(day) for text, day in _dates(sheet, name, dates, order).items()}
    first = next(iter(stamps.values()), _Stamp("", 0))
    seconds = {
        cell: days.get(date, 0) + time - (zone - first.zone)
        for cell, (date, time, zone) in stamps.items()
    }
    if days:
        sheet.refuse(
            name, [bool(c) and not d for c, d in zip(cells, dates, strict=True)], "has no date"
        )
    return np.array([seconds.get(cell, np.nan) for cell in cells])


def since_1970(moment: datetime) -> float:
    return (moment - EPOCH).total_seconds()


def past_midnight(seconds: Floats) -> Floats:
    """Return times of day that run on where the clock goes back by over half a day."""
    return np.asarray(seconds + DAY * np.cumsum(np.diff(seconds, prepend=seconds[:1]) < -DAY / 2))


def _stamp(text: str, is_timer: bool = False) -> _Stamp | None:
    """Split a date from its time. Alone, 12:30 is minutes and seconds if it `is_timer`."""
    if not (parts := _TIMED.fullmatch(text)):
        return None
    date, hours, minutes, seconds, fraction, thousandths, half, zone, zone_minutes = parts.groups()
    if date.isdigit() and len(date) < 6:  # a timer past 99 minutes or hours
        date, hours = "", date + hours
    if is_timer and not (seconds or date or half):
        hours, minutes, seconds = "0", hours, minutes
    hour = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    time = 3600 * hour + 60 * int(minutes) + float(f"{seconds or 0}.{fraction or thousandths or 0}")
    ahead = 3600 * int(zone) + 60 * int(zone[0] + zone_minutes) if zone else 0
    return _Stamp(date, time, ahead)


def readings(texts: set[str], order: DateOrder) -> list[dict[str, datetime]]:
    """Return the dates that the labels stand for, under each spelling that fits them all."""
    stamps = {text: _stamp(text) or _Stamp(text, 0) for text in texts}
    dates = {stamp.date for stamp in stamps.values()}
    width, spellings = 0, list(_DATES)
    if all(date.isdigit() for date in dates):
        width = max(map(len, dates))
        width += width == 7  # a spreadsheet drops a leading zero
        is_a_count = width == 4 and min(map(int, dates)) >= 1000  # as in 1001, 1002
        fits = min(map(len, dates)) >= width - 1 and not is_a_count
        spellings = list(_DIGITS.get(width, ())) if fits else []
    elif dates == {""} and "" not in texts:
        spellings = [""]
    found: list[dict[str, datetime]] = []
    for spelling in (each for each in spellings if _is_allowed(each, dates, order)):
        with suppress(ValueError, OverflowError):
            day = _through_new_year({date: _day(date.zfill(width), spelling) for date in dates})
            days = {text: day[s.date] + timedelta(seconds=s.seconds) for text, s in stamps.items()}
            found += [days] * (days not in found)
    spans = [max(days.values()) - min(days.values()) for days in found]
    longest = max(_LONGEST_STUDY, min(spans, default=_LONGEST_STUDY))
    return [days for days, span in zip(found, spans, strict=True) if span <= longest]


def _is_allowed(spelling: str, dates: set[str], order: DateOrder) -> bool:
    if spelling in ("%d %m", "%m %d") and not all("/" in date for date in dates):
        return False  # such as 1.2 or 3-1, which may well be a block and a session
    is_plain = "%m" not in spelling or spelling.startswith("%Y")
    return order is None or is_plain or spelling.startswith(_LEADS[order])


def _through_new_year(days: dict[str, datetime]) -> dict[str, datetime]:
    """Move dates with no year into the next year, if they come before a gap of half a year.

    They are then taken to run through New Year. Any other dates stay as they are.
    """
    in_order = sorted(days.values())
    gaps = [late for early, late in pairwise(in_order) if late - early > _HALF_A_YEAR]
    if gaps and in_order[0].year == _NO_YEAR:
        year = timedelta(days=366)
        days = {text: day + year * (day < gaps[0]) for text, day in days.items()}
    return days


def _day(date: str, spelling: str) -> datetime:
    date = " ".join(re.findall(r"[^\W\d_]+|\d+", _ORNAMENTS.sub("", date)))
    if "%y" not in spelling.lower():
        date, spelling = f"{_NO_YEAR} {date}".strip(), f"%Y {spelling}".strip()
    day = datetime.strptime(date, spelling)
    if not _NO_YEAR <= day.year <= 2100:
        raise ValueError
    return day
