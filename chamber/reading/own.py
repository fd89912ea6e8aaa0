"""Reads one of our own logs, as it was written or as a spreadsheet saved it again."""

import json
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.csv

from chamber.errors import InputError, near_miss
from chamber.events.words import (
    END_REASONS,
    EVENTS,
    LIGHT_OFF,
    LIGHT_ON,
    PECK,
    SESSION_END,
    VARIABLE,
)
from chamber.logs.columns import EVENT_COLUMNS, EventColumns
from chamber.logs.spreadsheet import from_text, read_sheet
from chamber.logs.write import FORMAT, Header
from chamber.reading.session import Log, numbered, recoded

FIRST_LINE = f"{','.join(EVENT_COLUMNS)}\n".encode()

_EVENTS = numbered(EVENTS)
_TEXT = pa.dictionary(pa.int32(), pa.string())
_TYPES = [pa.float64(), pa.int32(), _TEXT, _TEXT, _TEXT, pa.float64()]
_CELLS = pyarrow.csv.ConvertOptions(
    column_types=dict(zip(EVENT_COLUMNS, _TYPES, strict=True)), null_values=[""]
)
_ONE_BLOCK = pyarrow.csv.ReadOptions(use_threads=False, block_size=2**24)


def read_log(file: Path, content: bytes) -> Log:
    events = _as_written(content) or _as_saved_again(content)
    notes = file.with_suffix(".json")
    header = read_header(notes) if notes.exists() else None
    if header and len(events.time) != header["events"]:
        raise ValueError(
            f"is cut off or edited: it has {len(events.time):,} events, "
            f"and was written with {header['events']:,}"
        )
    check_events(events)
    if events.event[-1:].tolist() == [SESSION_END] and content.endswith(b","):
        check_last_cell(events)
    return Log(file, header or _header_from_name(file, events), events)


def read_header(file: Path) -> Header:
    try:
        return checked_header(json.loads(file.read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{file}: is not a log's JSON file: {error}") from None


def checked_header(header: Any) -> Header:
    kinds = {"format": int, "subject": str, "session": int, "events": int, "synthetic": bool | None}
    for name, kind in kinds.items():
        if not isinstance(header, dict) or not isinstance(header.get(name, ...), kind):
            raise ValueError(f'its "{name}" is missing or damaged')
        if header["format"] > FORMAT:
            raise ValueError(f"it has format {header['format']}; upgrade operant-chamber")
    return dict(header)


def _as_written(content: bytes) -> EventColumns | None:
    """The quick way, which takes only an untouched log."""
    if content.startswith(FIRST_LINE):
        with suppress(pa.ArrowInvalid, KeyError):
            table = pyarrow.csv.read_csv(pa.py_buffer(content), _ONE_BLOCK, None, _CELLS)
            time, trial, event, key, detail, value = (
                column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
                for column in table.columns
            )
            (keys, ports), (notes, details) = _coded(key), _coded(detail)
            return EventColumns(
                time.to_numpy(),
                trial.to_numpy(),
                recoded(event.indices.to_numpy(), event.dictionary.to_pylist(), _EVENTS),
                keys,
                notes,
                value.to_numpy(zero_copy_only=False),
                ports,
                details,
            )
    return None


def _coded(column: Any) -> tuple[Any, list[str]]:
    cells = [from_text(cell) for cell in column.dictionary.to_pylist()]
    return coded(cells, column.indices.to_numpy())


def coded(cells: list[str], rows: Any = None) -> tuple[Any, list[str]]:
    """Text as indexes to its words, with -1 for an empty cell. `rows` picks from the `cells`."""
    words = numbered([cell for cell in cells if cell])
    codes = np.array([words.get(cell, -1) for cell in cells], np.min_scalar_type(-len(words) - 1))
    return codes if rows is None else codes.take(rows), list(words)


def _as_saved_again(content: bytes) -> EventColumns:
    sheet = read_sheet(content, EVENT_COLUMNS)
    time, trial, value = map(sheet.numbers, ("time", "trial", "value"))
    for name, wrong in {"time": np.isnan(time), "trial": trial != np.rint(trial)}.items():
        if wrong.any():
            raise sheet.fault(name, int(wrong.argmax()), f"is not a {name}")
    event = np.array([_EVENTS.get(cell.lower(), -1) for cell in sheet.columns["event"]], np.int8)
    if (event < 0).any():
        row = int(event.argmin())
        raise sheet.fault(
            "event", row, f"is unknown; {near_miss(sheet.columns['event'][row], EVENTS)}"
        )
    (key, ports), (detail, details) = coded(sheet.columns["key"]), coded(sheet.columns["detail"])
    return EventColumns(time, trial.astype(np.int64), event, key, detail, value, ports, details)


def check_events(events: EventColumns) -> None:
    event, time = events.event, events.time
    needs_key = (event == PECK) | (event == LIGHT_ON) | (event == LIGHT_OFF)
    faults = {
        "has an impossible time or value": ~(np.abs(time) < 1e12) | np.isinf(events.value),
        "is out of order: was the table sorted?": np.append(False, ~(time[1:] >= time[:-1])),
        "has no key": needs_key & (events.key < 0),
        "has no variable's name": (event == VARIABLE) & (events.detail < 0),
    }
    for cause, wrong in faults.items():
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(f"event {row + 1} ({EVENTS[event[row]]} at {time[row]:g} s) {cause}")


def check_last_cell(events: EventColumns) -> None:
    """The chamber's own `session_end` always says whether it cut a trial short."""
    if _ended_by_chamber(events, len(events.time) - 1):
        raise ValueError("is cut off in its last line")


def _ended_by_chamber(events: EventColumns, row: int) -> bool:
    return bool(events.detail[row] >= 0 and events.details[events.detail[row]] in END_REASONS)


def _header_from_name(file: Path, events: EventColumns) -> Header:
    """With no JSON, only `session_end` shows that a log is whole, or that it is simulated."""
    ends = np.flatnonzero(events.event == SESSION_END)
    if len(ends) != 1:
        raise ValueError(
            f"has {len(ends)} session_end rows and no {file.stem}.json beside it: "
            "it is cut off, or is not one session's log"
        )
    named = re.fullmatch(r"(.+)_session-(\d+)\b.*", file.stem)
    subject, session = (unquote(named[1]), int(named[2])) if named else (file.stem, 1)
    warnings.warn(
        f"{file}: has no JSON file beside it, so is read as session {session} of '{subject}'",
        stacklevel=2,
    )
    pecked = events.key[(events.event == PECK) & (events.value != 0)]
    unknown = np.isnan(events.value[np.isin(events.event, (PECK, SESSION_END))])
    never_lit = np.setdiff1d(pecked, events.key[events.event == LIGHT_ON])
    return {
        "format": FORMAT,
        "synthetic": (_ended_by_chamber(events, ends[0]) and not unknown.any()) or None,
        "subject": subject,
        "session": session,
        "events": len(events.time),
        "always_available": [events.ports[key] for key in never_lit],
        "named_by_file": True,
    }
