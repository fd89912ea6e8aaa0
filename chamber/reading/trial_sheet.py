"""Reads a plain table of trials, as people keep it in a spreadsheet."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from difflib import get_close_matches
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from chamber.events.tally import TRIAL_COLUMNS
from chamber.events.words import PECK, PORTS
from chamber.logs import tables
from chamber.logs.spreadsheet import MISSING, Sheet, read_sheet
from chamber.logs.write import FORMAT
from chamber.reading.logged import TableRun, blank_sessions
from chamber.rigs.rig import Data

NEEDED = ("subject", "session", "choice", "rewarded")
_KNOWN = ("subject", "session", "phase", "synthetic", *TRIAL_COLUMNS)
_DAYS = "%d %m", "%m %d", "%d %b", "%b %d", "%d %B", "%B %d"
_DATES = ("%Y %m %d", *(f"{day} {year}" for day in _DAYS for year in ("%Y", "%y")))


def read_trials(content: bytes, source: str, data: Data) -> TableRun:
    sheet = read_sheet(content, NEEDED, _KNOWN)
    if not sheet.lines:
        raise ValueError("has no trials under its header")
    for name in "subject", "session":
        if "" in sheet.columns[name]:
            raise sheet.fault(name, sheet.columns[name].index(""), "is empty: fill in every row")
    table = _trials(sheet, data)
    groups = table.groupby(["subject", "session"], observed=True)
    if "trial" not in sheet.columns:
        table["trial"] = groups.cumcount() + 1
    if (twice := table.duplicated(["subject", "session", "trial"])).any():
        raise sheet.fault("trial", int(twice.argmax()), "comes twice in one session")
    synthetic = sheet.flags("synthetic") == 1 if "synthetic" in sheet.columns else None
    headers = [
        {
            "format": FORMAT,
            "synthetic": synthetic is not None and bool(synthetic[row]),
            "subject": sheet.columns["subject"][row],
            "session": int(table["session"].iloc[row]),
            "label": sheet.columns["session"][row],
            "phase": sheet.columns["phase"][row] or None if "phase" in sheet.columns else None,
            "source": source,
        }
        for row in groups.head(1).sort_values(["subject", "session"]).index
    ]
    sessions = blank_sessions(headers).assign(
        trials=groups.size().to_numpy(),
        rewards=groups["rewarded"].sum().to_numpy(),
        food=groups["amount"].sum(skipna=False).to_numpy(),
    )
    for name in table.select_dtypes("number").columns.difference([*_KNOWN], sort=False):
        sessions[f"mean_{name}"] = groups[name].mean().to_numpy()
    trials = table.sort_values(["subject", "session", "trial"], ignore_index=True)
    return TableRun(headers, sessions, trials)


def _trials(sheet: Sheet, data: Data) -> pd.DataFrame:
    def given(name: str, read: Any = sheet.numbers) -> Any:
        return read(name) if name in sheet.columns else np.full(len(sheet.lines), np.nan)

    choice, rewarded, amount = _choices(sheet, data), sheet.flags("rewarded"), given("amount")
    if (unsaid := np.isnan(rewarded) & ~choice.isna()).any():
        raise sheet.fault("rewarded", int(unsaid.argmax()), "should be 1 or 0, yes or no")
    columns = {
        "subject": tables.in_order(sheet.columns["subject"]),
        "session": _session_numbers(sheet),
        "trial": _whole(sheet, "trial") if "trial" in sheet.columns else 0,
        "start": given("start"),
        "forced": given("forced", sheet.flags) == 1,
        "choice": choice,
        "latency": given("latency"),
        "rewarded": rewarded == 1,
        "amount": np.where(rewarded == 1, amount, 0.0),
        "delay": given("delay"),
    }
    for name in [name for name in sheet.columns if name not in _KNOWN]:
        try:
            columns[name] = sheet.numbers(name)
        except ValueError:
            columns[name] = tables.in_order([cell or None for cell in sheet.columns[name]])
    return pd.DataFrame(columns)


def _choices(sheet: Sheet, data: Data) -> pd.Categorical:
    """Keys by their names, or by the rig file's codes. An empty cell is an omission."""
    names: dict[str, str | None] = {"l": "left", "r": "right", **dict.fromkeys(MISSING)}
    for code, meant in data.legend.items():
        names |= {code.lower(): row.key for row in meant if row.event == PECK}
    keys = [names.get(cell, cell) for cell in map(str.lower, sheet.columns["choice"])]
    ports = list(dict.fromkeys([*PORTS, *filter(None, keys)]))
    used = set(keys)
    for port in ports[len(PORTS) :]:
        if port not in names.values() and (
            close := get_close_matches(port, [p for p in PORTS if p in used], 1, 0.75)
        ):
            raise sheet.fault("choice", keys.index(port), f"looks like a slip for '{close[0]}'")
    return pd.Categorical(keys, pd.Index(ports, dtype="str"))


def _whole(sheet: Sheet, name: str) -> Any:
    numbers = sheet.numbers(name)
    if (wrong := (numbers != np.rint(numbers)) | (np.abs(numbers) > 1e15)).any():
        raise sheet.fault(name, int(wrong.argmax()), "is not a whole number")
    return numbers.astype(np.int64)


def _session_numbers(sheet: Sheet) -> Any:
    """3 or s03 is session 3. Dates count in their order, and other labels in the rows'."""
    cells = sheet.columns["session"]
    parts = {cell: re.fullmatch(r"([^\d-]*)(\d{1,15})([.,]0+)?", cell) for cell in set(cells)}
    numbers = {cell: int(part[2]) for cell, part in parts.items() if part}
    prefixes = {part[1].lower().strip() for part in parts.values() if part}
    if len(numbers) == len(parts) and len(prefixes) == 1:
        return np.array([numbers[cell] for cell in cells], np.int64)
    pairs = list(zip(sheet.columns["subject"], cells, strict=True))
    counts, order = Counter[str](), {}
    for pair in _by_date(sheet, list(dict.fromkeys(pairs))):
        counts[pair[0]] += 1
        order[pair] = counts[pair[0]]
    return np.array([order[pair] for pair in pairs], np.int64)


def _by_date(sheet: Sheet, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each subject's session labels in the order of their dates, if they are dates."""
    if all(re.match(r"\d{4}-\d\d-\d\d", label) for _, label in pairs):
        return sorted(pairs)
    as_typed, orders = sorted(pairs, key=itemgetter(0)), []
    for spelling in _DATES:
        with suppress(ValueError):
            days = [datetime.strptime(re.sub(r"\W+", " ", label), spelling) for _, label in pairs]
            dated = sorted(zip((subject for subject, _ in pairs), days, pairs, strict=True))
            orders.append([pair for _, _, pair in dated])
    if not orders or as_typed in orders:
        return as_typed
    if any(order != orders[0] for order in orders):
        raise sheet.fault("session", 0, "may be day first or month first: write it as 2024-03-01")
    return orders[0]
