"""Writes logs: each whole or not at all, and never over another."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.csv

from chamber.config.errors import InputError
from chamber.core.events import EVENTS
from chamber.io.columns import EVENT_COLUMNS, EventColumns
from chamber.io.header import Header
from chamber.io.spreadsheet import as_text

Files = Mapping[str, Mapping[str, bytes]]
"""By a log's name: the contents of further files of that name, by their suffix."""


def log_name(subject: str, session: int) -> str:
    """Return a log's file name, which keeps any subject's name as text, and inside the folder."""
    return f"{quote(subject, safe='').replace('.', '%2E')}_session-{session:03}"


def refuse_existing(files: Iterable[Path]) -> None:
    for file in files:
        if file.exists():
            raise InputError(
                f"{file}: already exists, and is never overwritten; choose another place"
            )


@contextmanager
def new_files(*files: Path) -> Iterator[list[Path]]:
    """Give temporary paths to fill. They become `files` only once all are whole."""
    with explained(files[-1]), ExitStack() as stack:
        parts = [stack.enter_context(_part_of(file)) for file in files]
        refuse_existing(files)
        yield parts
        try:
            _rename(parts, files)
        except KeyboardInterrupt:  # the files belong together
            _rename(parts, files)
            raise


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep out other runs, whose birds would mix with ours. A killed run leaves its mark."""
    with ExitStack() as stack:
        with explained(folder):
            stack.enter_context(_part_of(folder / "unfinished-run"))
        yield


@contextmanager
def _part_of(file: Path) -> Iterator[Path]:
    part = file.with_name(file.name + ".part")
    part.parent.mkdir(parents=True, exist_ok=True)
    try:
        part.touch(exist_ok=False)
    except FileExistsError:
        cause = "another run is writing this, or one was killed: then delete it"
        raise InputError(f"{part}: {cause}") from None
    try:
        yield part
    finally:
        with suppress(OSError):
            part.unlink()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into a message."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise InputError(f"{path}: cannot be written: {cause}") from None


def _rename(parts: list[Path], files: tuple[Path, ...]) -> None:
    for part, file in zip(parts, files, strict=True):
        if part.exists():
            part.rename(file)


def write_json(file: Path, content: Mapping[str, Any]) -> None:
    lines = ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in content.items())
    file.write_bytes(f"{{\n{lines}\n}}\n".encode())


def write_logs(
    folder: Path, headers: list[Header], events: EventColumns, more: Files | None = None
) -> None:
    """Write a CSV and a JSON file for each header, whose `events` counts its own rows."""
    table, start = _arrow(events), 0
    plain = not any(set(text) & set(',"\r\n') for text in events.ports + events.details)
    options = pyarrow.csv.WriteOptions(
        quoting_style="none" if plain else "needed", quoting_header="none", batch_size=2**14
    )
    for header in headers:
        name = log_name(header["subject"], header["session"])
        others = more.get(name, {}) if more else {}
        files = [folder / f"{name}{suffix}" for suffix in (*others, ".json", ".csv")]
        with new_files(*files) as (*parts, notes, log):
            for part, content in zip(parts, others.values(), strict=True):
                part.write_bytes(content)
            write_json(notes, header)
            with log.open("wb") as stream:
                pyarrow.csv.write_csv(table.slice(start, header["events"]), stream, options)
        start += header["events"]


def _arrow(events: EventColumns) -> Any:
    columns = [
        _array(events.time),
        _array(events.trial),
        _words(events.event, EVENTS),
        _words(events.key, map(as_text, events.ports)),
        _words(events.detail, map(as_text, events.details)),
        _array(events.value, ~np.isnan(events.value)),
    ]
    return pa.Table.from_arrays(columns, names=EVENT_COLUMNS)


# These build from buffers because `pa.array` imports pandas, which takes longer than a session.
def _array(values: Any, present: Any = None) -> Any:
    mask = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [mask, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _words(codes: Any, words: Iterable[str]) -> Any:
    texts = [word.encode() for word in words]
    ends = np.cumsum([0, *map(len, texts)], dtype=np.int32)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(texts))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers).take(_array(codes, codes >= 0))
