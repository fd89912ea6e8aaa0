"""Numbers the sessions of a table of trials, which people label by number, date or name."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from chamber.config.errors import InputError
from chamber.io.formats.sheet import Sheet
from chamber.io.order import as_counted
from chamber.io.stored_runs import Sessions, Trials

Label = tuple[str, str]
"""A subject, and its session as it was typed."""

_DAYS = "%d %m", "%m %d", "%d %b", "%b %d", "%d %B", "%B %d"
_DATES = (
    *("%Y %m %d", "%y %m %d"),
    *(f"{day}{year}" for day in _DAYS for year in (" %Y", " %y", "")),
)
_DIGITS = {6: ("%d%m%y", "%m%d%y", "%y%m%d"), 8: ("%d%m%Y", "%m%d%Y", "%Y%m%d")}
_TIMED = re.compile(r"(.*?)[ T]*(\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\.?)?)", re.IGNORECASE)
_ORNAMENTS = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", re.IGNORECASE
)
_NO_YEAR = 1904
"""Stands for the year of a date that has none. It has a 29 February."""
_HALF_A_YEAR = timedelta(days=183)
_LONGEST_STUDY = timedelta(days=10 * 365)
"""A reading that spreads the dates over more than this gives way to one that does not."""
_AMBIGUOUS = "may be day first or month first: write it as 2024-03-01"


def session_numbers(sheet: Sheet) -> Any:
    """Each row's session as a number: 3 for "s03", or else its place by date, or by row."""
    cells = sheet.columns["session"]
    parts = {cell: re.fullmatch(r"([^\d-]*+)(\d{1,15})([.,]0+)?", cell) for cell in set(cells)}
    numbers = {cell: int(part[2]) for cell, part in parts.items() if part}
    prefixes = {part[1].lower().strip() for part in parts.values() if part}
    if len(numbers) == len(parts) and len(prefixes) == 1 and not _readings(set(cells)):
        return np.array([numbers[cell] for cell in cells], np.int64)
    labels = list(zip(sheet.columns["subject"], cells, strict=True))
    as_typed = sorted(dict.fromkeys(labels), key=itemgetter(0))
    orders = _by_date(as_typed)
    if len(orders) > 1 and as_typed not in orders:
        raise sheet.fault("session", 0, _AMBIGUOUS)
    counted = _counted(orders[0] if len(orders) == 1 else as_typed)
    return np.array([counted[label] for label in labels], np.int64)


def across_files(files: list[Sessions]) -> list[Sessions]:
    """Number each subject's sessions by date through all the sheets, as when each day has one."""
    headers = [header for each in files for header in each.headers]
    labels = dict.fromkeys((header["subject"], header.get("label", "")) for header in headers)
    orders = _by_date(list(labels)) if len(files) > 1 else []
    distinct = len({(header["subject"], header["session"]) for header in headers}) == len(headers)
    if distinct and len(orders) > 1:
        return files  # no subject is in two of them, and each has been put in order
    if len(orders) > 1:
        raise InputError(f"{files[0].file}: session '{headers[0]['label']}' {_AMBIGUOUS}")
    return list(_renumbered(files, _counted(orders[0]))) if orders else files


def _renumbered(files: list[Sessions], numbers: dict[Label, int]) -> Iterator[Sessions]:
    for each in files:
        old = pd.MultiIndex.from_tuples([(h["subject"], h["session"]) for h in each.headers])
        new = np.array([numbers[h["subject"], h["label"]] for h in each.headers])
        changes: dict[str, Any] = {
            "headers": [{**h, "session": int(n)} for h, n in zip(each.headers, new, strict=True)]
        }
        for name in ("sessions", "trials") if isinstance(each, Trials) else ("sessions",):
            table = getattr(each, name)
            rows = old.get_indexer(pd.MultiIndex.from_frame(table[["subject", "session"]]))
            changes[name] = table.assign(session=new[rows])
        yield replace(each, **changes)


def _counted(labels: list[Label]) -> dict[Label, int]:
    counts, numbers = Counter[str](), {}
    for label in labels:
        counts[label[0]] += 1
        numbers[label] = counts[label[0]]
    return numbers


def dates_of(labels: Iterable[str]) -> dict[str, str]:
    """Each label as an ISO date and time, if they can be read in only one way, years included."""
    readings = _readings(set(labels))
    if len(readings) != 1 or min(readings[0].values()).year == _NO_YEAR:
        return {}
    return {label: day.isoformat() for label, day in readings[0].items()}


def _by_date(labels: list[Label]) -> list[list[Label]]:
    """Each order that they may have as dates, by subject. There is none if they are no dates."""
    texts, orders = {text for _, text in labels}, []
    for days in _readings(texts):
        order = sorted(labels, key=lambda label: (label[0], days[label[1]]))
        orders += [order] * (order not in orders)
    if not orders and all(re.match(r"\d{4}-\d\d-\d\d", text) for text in texts):
        return [sorted(labels, key=lambda label: (label[0], as_counted(label[1])))]
    return orders


def _readings(texts: set[str]) -> list[dict[str, datetime]]:
    """The dates that the labels stand for, under each spelling that fits them all."""
    width, spellings = 0, list(_DATES)
    if all(text.isdigit() for text in texts):
        width = max(map(len, texts))
        width += width == 7  # a spreadsheet drops a leading zero
        spellings = list(_DIGITS.get(width, ())) if min(map(len, texts)) >= width - 1 else []
    elif all(_TIMED.fullmatch(text) for text in texts):
        spellings.append("")
    readings: list[dict[str, datetime]] = []
    for spelling in spellings:
        if "%y" not in spelling.lower() and "%m" in spelling and not all("/" in t for t in texts):
            continue  # such as 1.2 or 3-1, which may well be a block and a session
        with suppress(ValueError):
            days = _through_new_year({text: _day(text.zfill(width), spelling) for text in texts})
            readings += [days] * (days not in readings)
    spans = [max(days.values()) - min(days.values()) for days in readings]
    longest = max(_LONGEST_STUDY, min(spans, default=_LONGEST_STUDY))
    return [days for days, span in zip(readings, spans, strict=True) if span <= longest]


def _through_new_year(days: dict[str, datetime]) -> dict[str, datetime]:
    """Dates with no year as they stand or, after a gap of half a year, running through New Year."""
    in_order = sorted(days.values())
    gaps = [late for early, late in pairwise(in_order) if late - early > _HALF_A_YEAR]
    if gaps and in_order[0].year == _NO_YEAR:
        year = timedelta(days=366)
        days = {text: day + year * (day < gaps[0]) for text, day in days.items()}
    return days


def _day(label: str, spelling: str) -> datetime:
    """Read a date in this spelling, and any time of day after it."""
    date, clock = timed.groups() if (timed := _TIMED.fullmatch(label)) else (label, "")
    date = " ".join(re.findall(r"[^\W\d_]+|\d+", _ORNAMENTS.sub("", date)))
    if "%y" not in spelling.lower():
        date, spelling = f"{_NO_YEAR} {date}".strip(), f"%Y {spelling}".strip()
    day = datetime.strptime(date, spelling)
    if not _NO_YEAR <= day.year <= 2100:
        raise ValueError
    if not clock:
        return day
    hour, minute, second = [*map(int, re.findall(r"\d+", clock)), 0][:3]
    if half := re.search("[ap]", clock.lower()):
        hour = hour % 12 + 12 * (half[0] == "p")
    return day.replace(hour=hour, minute=minute, second=second)
