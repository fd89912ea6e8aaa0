"""Reads back an NWB file that `convert` wrote."""

from pathlib import Path
from typing import Any

import numpy as np

from chamber.config.errors import InputError
from chamber.core.events import EVENTS
from chamber.io.columns import EventColumns, coded
from chamber.io.formats.format import Format
from chamber.io.header import log_header, parsed
from chamber.io.log import Log

NEEDS_EXTRA = 'NWB files need an extra: in the checkout, pip install ".[nwb]"'

_NUMBERS = {"timestamp": np.float64, "trial": np.int64, "value": np.float64}
_TEXTS = ("key", "detail")


def read_log(file: Path) -> Log:
    try:
        import h5py
    except ImportError:
        raise InputError(f"{file}: {NEEDS_EXTRA}") from None
    try:
        with h5py.File(file, "r") as store:
            notes = store["general/notes"][()] if "general/notes" in store else b""
            if b'"format"' not in notes:
                raise ValueError("is not an NWB file that operant-chamber wrote")
            header = log_header(parsed(notes))
            return Log(file, header, _events(store, header["events"]))
    except (OSError, KeyError, IndexError, TypeError, RuntimeError, UnicodeError) as error:
        raise ValueError(f"is cut off or damaged: {error}") from None


def _events(store: Any, count: int) -> EventColumns:
    """Read the events from the file's tables, of which there is one for each kind of event.

    A table's column `row` says where its events go.
    """
    kinds = {
        kind: table
        for kind, name in enumerate(EVENTS)
        if (table := store.get(f"events/{name}")) and "row" in table
    }
    for name in "row", *_NUMBERS, *_TEXTS:
        if (found := sum(table[name].size for table in kinds.values())) != count:
            raise ValueError(f"has {found:,} events, and was written with {count:,}")
    event = np.full(count, -1, np.int8)
    numbers = {name: np.empty(count, kind) for name, kind in _NUMBERS.items()}
    texts = {name: np.empty(count, object) for name in _TEXTS}
    for kind, table in kinds.items():
        rows = table["row"][:]
        event[rows] = kind
        for name, column in numbers.items():
            column[rows] = table[name][:]
        for name, column in texts.items():
            column[rows] = table[name].asstr()[:]
    if (event < 0).any():
        raise ValueError(f"is damaged: it lacks event {event.argmin() + 1:,}")
    time, trial, value = numbers.values()
    (key, ports), (detail, details) = (coded(column.tolist()) for column in texts.values())
    return EventColumns(time, trial, event, key, detail, value, ports, details)


NWB_FORMAT = Format(
    lambda file, start, data: file.suffix == ".nwb", lambda file, data: [read_log(file)]
)
