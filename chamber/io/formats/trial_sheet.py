"""Reads a plain table of trials, as people keep it in a spreadsheet."""

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from chamber.core.events import PECK, REWARD
from chamber.core.ports import PORTS
from chamber.core.tally import TRIAL_COLUMNS
from chamber.core.tape import Floats
from chamber.io import tables
from chamber.io.formats import dates
from chamber.io.formats.session_labels import session_numbers
from chamber.io.formats.sheet import MISSING, NotNumbers, Sheet
from chamber.io.header import FORMAT, Header
from chamber.io.log import MOST_PORTS
from chamber.io.rig.file import Data
from chamber.io.stored_runs import Trials, blank_sessions

NEEDED = ("subject", "session", "choice", "rewarded")
_SESSION = ["subject", "session"]
_KNOWN = (*_SESSION, "phase", "synthetic", *TRIAL_COLUMNS)
_SCORED = (
    ("adjusting", "chose_adjusting"),
    ("large_delay", "chose_large"),
    ("retention", "correct"),
    ("retention", "correct", "correction"),
    ("correct", "reversal"),
)
"""Variables that a report scores if it finds them together. They are then numbers, or yes or no."""
KNOWN = (*_KNOWN, *chain(*_SCORED))
_QUANTITIES = "adjusting", "large_delay", "retention"
_OMITTED = (*MISSING, "omission", "omit", "omitted", "miss", "missed", "no response", "timeout")


def trials_in(sheet: Sheet, file: Path, data: Data) -> Trials:
    """Return the trials in a sheet whose columns have our names."""
    if not sheet.lines:
        raise ValueError("has no trials under its header")
    subjects = [data.subjects.get(name, name) for name in sheet.columns["subject"]]
    sheet = replace(sheet, columns=sheet.columns | {"subject": subjects})
    named_by_file = not {"session", "date"} & sheet.columns.keys()
    sessions_name = [f"{file} {sheet.tab}".strip()] * len(sheet.lines)
    sheet = replace(
        sheet, columns={"session": sheet.columns.get("date", sessions_name)} | sheet.columns
    )
    for name in _SESSION:
        sheet.refuse(
            name, [not cell for cell in sheet.columns[name]], "is empty: fill in every row"
        )
    for name in "subject", "phase":
        sheet.refuse_two_spellings(name)
    table = _trials(sheet, data)
    _refuse_named_omissions(sheet, table, data)
    groups = table.groupby(_SESSION, observed=True, sort=False)
    sittings = groups.ngroup().to_numpy()
    firsts = np.unique(sittings, return_index=True)[1]
    _check_sessions(sheet, table, sittings, firsts)
    if "trial" not in sheet.columns:
        in_time = groups["start"].rank(method="first")
        is_timed = groups["start"].transform("count") == groups["start"].transform("size")
        table["trial"] = in_time.where(is_timed, groups.cumcount() + 1).astype(np.int64)
    _refuse_two_orders(sheet, table)
    headers = _headers(sheet, table, firsts, file.name, data)
    for header in headers if named_by_file else ():
        header["named_by_file"] = True
    sessions = blank_sessions(headers).assign(
        trials=groups.size().to_numpy(),
        rewards=groups["rewarded"].sum().to_numpy() if "rewarded" in sheet.columns else np.nan,
        food=groups["amount"].sum(skipna=False).to_numpy(),
    )
    for name in table.select_dtypes("number").columns.difference([*_KNOWN], sort=False):
        sessions[f"mean_{name}"] = groups[name].mean().to_numpy()
    trials = table.sort_values([*_SESSION, "trial"], ignore_index=True)
    return Trials(file, headers, sessions, trials)


def _refuse_two_orders(sheet: Sheet, table: pd.DataFrame) -> None:
    ordered = table.sort_values("trial", kind="stable").dropna(subset="start")
    steps = ordered.groupby(_SESSION, observed=True)["start"].diff().reindex(table.index)
    sheet.refuse("start", steps < 0, "is too early: this starts before the trial that it follows")


def _refuse_named_omissions(sheet: Sheet, table: pd.DataFrame, data: Data) -> None:
    """Refuse a choice that is never rewarded, which may be a word for an omission."""
    if "rewarded" not in sheet.columns:
        return
    choice = table["choice"]
    names = set(choice.dropna().unique())
    declared = {row.key for meant in data.legend.values() for row in meant}
    odd = names - {*choice[table["rewarded"]].unique(), *PORTS, *declared}
    if odd and (len(names) > 2 or names & set(PORTS)):
        cure = (
            "leave its cells empty if it is an omission; if it is a key, name it 'top', or give "
            "it a code in a rig file"
        )
        sheet.refuse("choice", choice.isin(odd), f"is never rewarded: {cure}")


def _check_sessions(sheet: Sheet, table: pd.DataFrame, sittings: Any, firsts: Any) -> None:
    """Refuse a sheet in which one session number seems to cover several sessions.

    Numbers that begin again in each condition would do that. If the sheet gives phases, each
    session's first row must have one.
    """
    cure = "number each subject's sessions straight through"
    if "phase" in sheet.columns:
        phases = tables.in_order(sheet.columns["phase"]).codes
        typed = np.array(sheet.columns["phase"], object) != ""  # often in the first row alone
        cause = f"is not its session's: {cure}, or rename a column that changes within sessions"
        sheet.refuse("phase", typed & (phases != phases[firsts[sittings]]), cause)
        if typed.any():  # an empty phase may be the one above it, or a baseline with no name
            cause = "is empty: give the phase in each session's first row"
            sheet.refuse("phase", ~typed[firsts[sittings]], cause)
    if "trial" in sheet.columns:
        twice = table.duplicated([*_SESSION, "trial"])
        sheet.refuse("trial", twice, f"comes twice in one session: {cure}")
    else:
        latest = pd.Series(sittings).groupby(table["subject"], observed=True).cummax()
        cause = f"comes back after another: {cure}, or add a trial column if the rows were sorted"
        sheet.refuse("session", sittings < latest, cause)


def _headers(
    sheet: Sheet, table: pd.DataFrame, firsts: Any, source: str, data: Data
) -> list[Header]:
    """Return each session's header, from its first row."""
    columns, sessions = sheet.columns, table["session"].to_numpy()
    days = dates.dates_of(labels := columns["session"], data.dates)
    if not days and "date" in columns:
        days = dates.dates_of(labels := columns["date"], data.dates)
    synthetic = _optional(sheet, "synthetic", sheet.flags) == 1
    lacking = [n for n, own in (("pecks", "choice"), ("rewards", "rewarded")) if own not in columns]
    headers = []
    for row in firsts:
        header: Header = {
            "format": FORMAT,
            "synthetic": bool(synthetic[row]),
            "subject": columns["subject"][row],
            "session": int(sessions[row]),
            "label": columns["session"][row],
            "phase": columns["phase"][row] or None if "phase" in columns else None,
            "source": source,
        }
        if labels[row] in days:
            header["start"] = days[labels[row]].isoformat()
        if "group" in columns and columns["group"][row]:
            header["group"] = columns["group"][row]
        if lacking:
            header["unrecorded"] = lacking
        headers.append(header)
    return headers


def _optional(sheet: Sheet, name: str, read: Callable[[str], Floats]) -> Floats:
    return read(name) if name in sheet.columns else np.full(len(sheet.lines), np.nan)


def _trials(sheet: Sheet, data: Data) -> pd.DataFrame:
    choice, rewarded = _choices(sheet, data), _rewarded(sheet, data)
    is_known = "rewarded" in sheet.columns
    unsaid = np.isnan(rewarded) & ~choice.isna() & is_known
    cause = 'should be 1 or 0, yes or no; if an empty cell means no, give it the code "" = ""'
    sheet.refuse("rewarded", unsaid, cause)
    unit = data.unit if data.headings and data.unit else 1
    start, amount = _starts(sheet, data, unit), _optional(sheet, "amount", sheet.numbers)
    latency, delay = (_optional(sheet, name, sheet.numbers) * unit for name in ("latency", "delay"))
    for name, numbers in {"latency": latency, "amount": amount, "delay": delay}.items():
        sheet.refuse(name, numbers < 0, "is below 0: leave the cell empty if it is unknown")
    columns = {
        "subject": tables.in_order(sheet.columns["subject"]),
        "session": session_numbers(sheet, data.dates),
        "trial": sheet.whole("trial") if "trial" in sheet.columns else 0,
        "start": start,
        "forced": _optional(sheet, "forced", sheet.flags) == 1,
        "choice": choice,
        "latency": latency,
        "rewarded": rewarded == 1 if is_known else pd.Series(rewarded, dtype="boolean"),
        "amount": np.where((rewarded == 1) | (not is_known), amount, 0.0),
        "delay": delay,
    }
    variables = {name: _variable(sheet, name) for name in sheet.columns if name not in _KNOWN}
    return pd.DataFrame(columns | variables)


def _rewarded(sheet: Sheet, data: Data) -> Floats:
    """Read yes or no, the rig file's codes for a reward, or the column of amounts."""
    if "rewarded" not in sheet.columns:
        return np.full(len(sheet.lines), np.nan)
    cells = sheet.columns["rewarded"]
    if cells == sheet.columns.get("amount"):
        return np.asarray(sheet.numbers("amount") > 0, float)
    events = {code.lower(): {row.event for row in meant} for code, meant in data.legend.items()}
    is_shared = any(own >= {PECK, REWARD} for own in events.values())  # by choices and outcomes
    paid = {
        code: "1" if REWARD in own else "0"
        for code, own in events.items()
        if (is_shared and own) or not (PECK in own or code in ("0", "1"))
    }
    words = [paid.get(cell.lower(), cell) for cell in cells]
    uncoded = {cell.removesuffix(".0").lower() for cell in cells if cell.lower() not in paid}
    if uncoded - set(MISSING) <= {"1", "-1"}:
        words = ["0" if word.startswith("-1") else word for word in words]
    cure = 'or have a code in the rig file: "reward" or "", after any meaning as a choice'
    return replace(sheet, columns={"rewarded": words}).flags("rewarded", cure)


def _starts(sheet: Sheet, data: Data, unit: float) -> Floats:
    """Return each trial's start in seconds. A clock counts from its session's first trial."""
    if not ("start" in sheet.columns and dates.is_a_clock(sheet, "start")):
        return _optional(sheet, "start", sheet.numbers) * unit
    clock = pd.Series(dates.clock_seconds(sheet, "start", data.dates))
    sessions = [np.array(sheet.columns[name], object) for name in _SESSION]
    clock = clock.groupby(sessions).transform(lambda own: dates.past_midnight(own.to_numpy()))
    return np.asarray((clock - clock.groupby(sessions).transform("min")).round(6), np.float64)


def _variable(sheet: Sheet, name: str) -> Any:
    if any(name in names and sheet.columns.keys() >= set(names) for names in _SCORED):
        return sheet.numbers(name) if name in _QUANTITIES else sheet.flags(name)
    try:
        return sheet.numbers(name)
    except NotNumbers:
        return tables.in_order([cell or None for cell in sheet.columns[name]])


def _choices(sheet: Sheet, data: Data) -> pd.Categorical:
    """Read each trial's choice, as a key's name or a rig file's code.

    An empty cell is an omission.
    """
    names: dict[str, str | None] = {"l": "left", "r": "right", **dict.fromkeys(_OMITTED)}
    for code, meant in data.legend.items():
        names[code.lower()] = next((row.key for row in meant if row.event == PECK), None)
    cells = sheet.columns.get("choice", [""] * len(sheet.lines))
    keys = [names.get(cell, cell) for cell in (normalize("NFKC", c).lower() for c in cells)]
    ports = list(dict.fromkeys([*PORTS, *filter(None, keys)]))
    if len(ports) > MOST_PORTS:
        row = keys.index(ports[MOST_PORTS])
        raise sheet.fault("choice", row, f"is over the limit of {MOST_PORTS} keys and lights")
    used = set(keys)
    for port in ports[len(PORTS) :]:
        if port not in names.values() and (
            close := get_close_matches(port, [p for p in PORTS if p in used], 1, 0.75)
        ):
            raise sheet.fault("choice", keys.index(port), f"looks like a slip for '{close[0]}'")
    return pd.Categorical(keys, pd.Index(ports, dtype="str"))
