"""Numbers the sessions of a table of trials, which people label by number, date or name."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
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
_DATES = ("%Y %m %d", *(f"{day} {year}" for day in _DAYS for year in ("%Y", "%y")))
_AMBIGUOUS = "may be day first or month first: write it as 2024-03-01"


def session_numbers(sheet: Sheet) -> Any:
    """3 or s03 is session 3. Dates count in their order, and other labels in the rows'."""
    cells = sheet.columns["session"]
    parts = {cell: re.fullmatch(r"([^\d-]*+)(\d{1,15})([.,]0+)?", cell) for cell in set(cells)}
    numbers = {cell: int(part[2]) for cell, part in parts.items() if part}
    prefixes = {part[1].lower().strip() for part in parts.values() if part}
    if len(numbers) == len(parts) and len(prefixes) == 1:
        return np.array([numbers[cell] for cell in cells], np.int64)
    labels = list(zip(sheet.columns["subject"], cells, strict=True))
    as_typed = sorted(dict.fromkeys(labels), key=itemgetter(0))
    orders = _by_date(as_typed)
    if len(orders) > 1 and as_typed not in orders:
        raise sheet.fault("session", 0, _AMBIGUOUS)
    counted = _counted(orders[0] if len(orders) == 1 else as_typed)
    return np.array([counted[label] for label in labels], np.int64)


def across_files(files: list[Sessions]) -> list[Sessions]:
    """With a sheet for each day, a subject's dates are counted through them all."""
    headers = [header for each in files for header in each.headers]
    if len({(header["subject"], header["session"]) for header in headers}) == len(headers):
        return files
    labels = dict.fromkeys((header["subject"], header.get("label", "")) for header in headers)
    orders = _by_date(list(labels))
    if len(orders) > 1:
        raise InputError(f"{files[0].file}: session '{headers[0]['label']}' {_AMBIGUOUS}")
    return list(_renumbered(files, _counted(orders[0]))) if orders else files


def _renumbered(files: list[Sessions], numbers: dict[Label, int]) -> Iterator[Sessions]:
    for each in files:
        old = pd.MultiIndex.from_tuples([(h["subject"], h["session"]) for h in each.headers])
        new = np.array([numbers[h["subject"], h["label"]] for h in each.headers])
        changes: dict[str, Any] = {
            "headers": [h | {"session": int(n)} for h, n in zip(each.headers, new, strict=True)]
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


def _by_date(labels: list[Label]) -> list[list[Label]]:
    """Each order that they may have as dates, by subject. There is none if they are no dates."""
    if all(re.match(r"\d{4}-\d\d-\d\d", text) for _, text in labels):
        return [sorted(labels, key=lambda label: (label[0], as_counted(label[1])))]
    orders = []
    for spelling in _DATES:
        with suppress(ValueError):
            days = {text: _day(text, spelling) for _, text in labels}
            order = sorted(labels, key=lambda label: (label[0], days[label[1]]))
            orders += [order] * (order not in orders)
    return orders


def _day(label: str, spelling: str) -> tuple[datetime, list[Any]]:
    """A spreadsheet may put the time of day after the date."""
    date, clock = label, ""
    if timed := re.fullmatch(r"(.{6,20}) (\d\d?:\d\d(?::\d\d)?)", label):
        date, clock = timed.groups()
    return datetime.strptime(re.sub(r"\W+", " ", date), spelling), as_counted(clock)
