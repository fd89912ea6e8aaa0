"""Reads one of our own logs, as it was written or as a spreadsheet saved it again."""

import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.csv

from chamber.config.errors import near_miss
from chamber.core.events import END_REASONS, EVENTS, PECK, SESSION_END
from chamber.io.columns import EVENT_COLUMNS, EventColumns, coded, numbered, recoded
from chamber.io.files import LARGEST_OF_OURS, LARGEST_TEXT, NO_LINE_BREAK, blaming, content_of
from chamber.io.formats.format import Format
from chamber.io.formats.sheet import find_header, read_sheet
from chamber.io.header import FORMAT, Header, log_header, parsed
from chamber.io.log import Log
from chamber.io.spreadsheet import from_text

FIRST_LINE = ",".join(EVENT_COLUMNS).encode()

_EVENTS = numbered(EVENTS)
_TEXT = pa.dictionary(pa.int32(), pa.string())
_TYPES = [pa.float64(), pa.int32(), _TEXT, _TEXT, _TEXT, pa.float64()]
_CELLS = pyarrow.csv.ConvertOptions(
    column_types=dict(zip(EVENT_COLUMNS, _TYPES, strict=True)),
    include_columns=EVENT_COLUMNS,
    null_values=[""],
)
_ONE_BLOCK = pyarrow.csv.ReadOptions(use_threads=False, block_size=2**24)


def read_log(file: Path, untouched: bool) -> Log:
    """Read a log and its JSON file. It is `untouched` if it begins with `FIRST_LINE`."""
    content = content_of(file, LARGEST_OF_OURS if untouched else LARGEST_TEXT)
    events = (untouched and _as_written(content)) or _as_saved_again(content)
    if not (content.endswith((b"\n", b"\r")) or _ends_with_its_last_cell(events)):
        raise ValueError(NO_LINE_BREAK)
    if not (notes := file.with_suffix(".json")).exists():
        return Log(file, _header_from_name(file, events), events)
    with blaming(notes):
        header = log_header(parsed(content_of(notes)))
    if unknown := set(events.ports) - set(header.get("ports", events.ports)):
        name = min(unknown)
        raise ValueError(
            f"was not written with the key '{name}'; {near_miss(name, header['ports'])}"
        )
    return Log(file, header, events)


def _as_written(content: bytes) -> EventColumns | None:
    """Read a log quickly, or return None at anything that we would not have written."""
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
    codes, words = coded([from_text(cell.strip()) for cell in column.dictionary.to_pylist()])
    return codes.take(column.indices.to_numpy()), words


def _as_saved_again(content: bytes) -> EventColumns:
    sheet = read_sheet(content, EVENT_COLUMNS)
    time, trial, value = sheet.numbers("time"), sheet.whole("trial"), sheet.numbers("value")
    sheet.refuse("time", np.isnan(time), "is empty")
    event = np.array([_EVENTS.get(cell.lower(), -1) for cell in sheet.columns["event"]], np.int8)
    sheet.refuse("event", event < 0, f"is not one of {', '.join(EVENTS)}")
    (key, ports), (detail, details) = coded(sheet.columns["key"]), coded(sheet.columns["detail"])
    return EventColumns(time, trial, event, key, detail, value, ports, details)


def _ends_with_its_last_cell(events: EventColumns) -> bool:
    """Whether the last row is a `session_end` that has its value, which is one digit."""
    return bool(len(events.time) and events.event[-1] == SESSION_END and events.value[-1] >= 0)


def _header_from_name(file: Path, events: EventColumns) -> Header:
    """Make a header from the file's name and events, for a log with no JSON file.

    Only `session_end` then shows that the log is whole, or that it is simulated.
    """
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
    reason = [*events.details, None][events.detail[ends[0]]]
    effects = events.value[np.isin(events.event, (PECK, SESSION_END))]
    simulated = reason in END_REASONS and not np.isnan(effects).any()
    return {
        "format": FORMAT,
        "synthetic": True if simulated else None,
        "subject": subject,
        "session": session,
        "events": len(events.time),
        "named_by_file": True,
    }


AS_WRITTEN = Format(
    lambda file, start, data: start.startswith(FIRST_LINE),
    lambda file, data: [read_log(file, True)],
)
AS_SAVED_AGAIN = Format(
    lambda file, start, data: find_header(start.decode("utf-8", "replace"), EVENT_COLUMNS),
    lambda file, data: [read_log(file, False)],
)
