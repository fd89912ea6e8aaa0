"""Numbers the sessions of a lab's tables, which people label by number, date or name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from chamber.config.errors import InputError
from chamber.io.formats.dates import AMBIGUOUS, readings
from chamber.io.formats.sheet import Sheet
from chamber.io.log import Log
from chamber.io.order import as_counted
from chamber.io.rig.file import DateOrder
from chamber.io.rig.file_names import date_in_name
from chamber.io.stored_runs import Sessions, Trials

Label = tuple[str, str]
"""A subject, and its session as it was typed."""


def numbers_in(labels: Sequence[str]) -> dict[str, int]:
    """Return each label's number, such as 3 for "s03", if they are all numbers and no dates."""
    parts = {cell: re.fullmatch(r"([^\d-]*+)(\d{1,15})([.,]0+)?", cell) for cell in set(labels)}
    numbers = {cell: int(part[2]) for cell, part in parts.items() if part}
    prefixes = {part[1].lower().strip() for part in parts.values() if part}
    alike = len(numbers) == len(parts) and len(prefixes) == 1
    return numbers if alike and not readings(set(labels), None) else {}


def session_numbers(sheet: Sheet, order: DateOrder) -> Any:
    """Return each row's session as its label's number, or else its place by date, or by row."""
    cells = sheet.columns["session"]
    if numbers := numbers_in(cells):
        return np.array([numbers[cell] for cell in cells], np.int64)
    labels = list(zip(sheet.columns["subject"], cells, strict=True))
    as_typed = sorted(dict.fromkeys(labels), key=itemgetter(0))
    orders = _by_date(as_typed, order)
    if len(orders) > 1 and as_typed not in orders:
        raise sheet.fault("session", 0, AMBIGUOUS)
    counted = _counted(orders[0] if len(orders) == 1 else as_typed)
    return np.array([counted[label] for label in labels], np.int64)


def number_by_label(logs: list[Log], order: DateOrder) -> None:
    """Number a lab's logs that have no start, if their labels are dates such as "Mar 30".

    Only all the files together can show that, since 1230 alone passes for a session's number.
    """
    logs = [log for log in logs if log.header.get("source") == log.file.name]
    logs = [log for log in logs if not log.header["start"]]
    labels = [(log.header["subject"], log.header.get("label", "")) for log in logs]
    orders = _by_date(labels, order) if labels else []
    if len(orders) > 1:
        raise InputError(f"{logs[0].file}: session '{labels[0][1]}' {AMBIGUOUS}")
    for numbers in map(_counted, orders):
        for log, label in zip(logs, labels, strict=True):
            log.header["session"] = numbers[label]
    by_name = [log for log in logs if "session" not in log.header]
    _in_order_of_names([(log.header["subject"], str(log.file)) for log in by_name], order)


def _in_order_of_names(files: list[Label], spelling: DateOrder) -> list[Label]:
    """Sort subjects' files by name, and refuse names whose dates may give another order."""
    files = sorted(files, key=lambda file: (file[0], as_counted(file[1])))
    dated = [(subject, date_in_name(name)) for subject, name in files]
    for order in _by_date(dated, spelling) if files else ():
        for (_, name), here, there in zip(files, dated, order, strict=True):
            if here != there:
                raise InputError(
                    f"{name}: only the files' names give the sessions' order, and '{here[1]}' "
                    f"looks like a date after '{there[1]}': say where the names hold that, as in "
                    'file_name = "*_{session}.csv" in the rig file\'s [data]'
                )
    return files


def across_files(files: list[Sessions], order: DateOrder) -> list[Sessions]:
    """Number each subject's sessions through all the sheets, as when each day has one."""
    headers = [header for each in files for header in each.headers]
    labels = dict.fromkeys((header["subject"], header.get("label", "")) for header in headers)
    orders = _by_date(list(labels), order) if len(files) > 1 else []
    distinct = len({(header["subject"], header["session"]) for header in headers}) == len(headers)
    if distinct and len(orders) > 1:
        return files  # no subject is in two of them, and each has been put in order
    if len(orders) > 1:
        raise InputError(f"{files[0].file}: session '{headers[0]['label']}' {AMBIGUOUS}")
    if not orders and all("label" in header and "named_by_file" in header for header in headers):
        numbers = _counted(_in_order_of_names(list(labels), order))
        files = list(_renumbered(files, numbers))
        for header in (header for each in files for header in each.headers):
            del header["label"], header["named_by_file"]  # the label was only its file's path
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


def _by_date(labels: list[Label], spelling: DateOrder) -> list[list[Label]]:
    """List each order that the labels may have as dates, by subject: none if they are not dates."""
    texts, orders = {text for _, text in labels}, []
    for days in readings(texts, spelling):
        order = sorted(labels, key=lambda label: (label[0], days[label[1]]))
        orders += [order] * (order not in orders)
    if not orders and all(re.match(r"\d{4}-\d\d-\d\d", text) for text in texts):
        return [sorted(labels, key=lambda label: (label[0], as_counted(label[1])))]
    return orders
