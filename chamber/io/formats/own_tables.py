"""Reads a run that was stored as whole tables, in CSV or Parquet."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pydantic import BaseModel, Field

from chamber.core.events import EVENTS
from chamber.core.tally import SESSION_COLUMNS, TRIAL_COLUMNS
from chamber.io import tables
from chamber.io.columns import EVENT_COLUMNS, numbered, recoded, split
from chamber.io.files import LARGEST_OF_OURS, blaming, check_size, content_of
from chamber.io.formats.format import Format
from chamber.io.formats.sheet import read_sheet
from chamber.io.header import Header, Rows, checked, log_header, parsed, stored_header
from chamber.io.log import Log
from chamber.io.spreadsheet import as_text, from_text
from chamber.io.stored_runs import Sessions, Trials
from chamber.io.write_tables import INDEX

_COLUMNS = {"sessions": SESSION_COLUMNS, "trials": TRIAL_COLUMNS, "events": EVENT_COLUMNS}
_TEXT = {"subject", "end_reason", "choice", "event", "key", "detail"}
_AS_WRITTEN = b'"subject","session",'

_Kind = list[str] | Annotated[str, Field(pattern=r"^(int(8|16|32|64)|float(32|64)|bool(ean)?)$")]
"""Of a column: the words that it may hold, or its type."""


class _Layout(BaseModel, defer_build=True):
    rows: Rows
    columns: dict[str, _Kind]


class _Index(BaseModel, strict=True, defer_build=True):
    format: int
    kind: Literal["csv", "parquet"]
    tables: dict[Literal["sessions", "trials", "events"], _Layout]
    headers: Annotated[list[Header], Field(min_length=1)]


def read_tables(file: Path) -> Sequence[Log | Sessions]:
    """Read the tables that the index `file` lists. With events, the others follow from those."""
    stored = parsed(content_of(file, LARGEST_OF_OURS))
    index = checked(_Index, stored)
    headers = [stored_header(header) for header in stored["headers"]]
    _check_layouts(index)
    if "events" in index.tables:
        headers = [log_header(header) for header in headers]
        with blaming(log := file.with_name(f"events.{index.kind}")):
            return _logs(log, headers, _table(log, index.tables["events"]))
    with blaming(path := file.with_name(f"sessions.{index.kind}")):
        sessions = _table(path, index.tables["sessions"])
        _check_order(sessions, headers, [1] * len(headers))
    if "trials" not in index.tables:
        return [Sessions(file, headers, sessions)]
    with blaming(path := file.with_name(f"trials.{index.kind}")):
        trials = _table(path, index.tables["trials"])
        _check_order(trials, headers, sessions["trials"].tolist())
        if (trials.groupby(["subject", "session"])["trial"].diff() <= 0).any():
            raise ValueError("its trials are out of order: was the table sorted?")
    return [Trials(file, headers, sessions, trials)]


def _check_layouts(index: _Index) -> None:
    if "sessions" not in index.tables:
        raise ValueError("is damaged at tables: it has no sessions")
    for table, layout in index.tables.items():
        for name in "subject", "session", *_COLUMNS[table]:
            kind = layout.columns.get(name)
            if kind is None or isinstance(kind, list) != (name in _TEXT):
                raise ValueError(f"is damaged at tables.{table}.columns.{name}")
    if "events" in index.tables and index.tables["events"].columns["event"] != list(EVENTS):
        raise ValueError("is damaged at tables.events.columns.event")


def _logs(file: Path, headers: list[Header], table: pd.DataFrame) -> list[Log]:
    _check_order(table, headers, [header["events"] for header in headers])
    if (empty := table["event"].isna()).any():
        raise ValueError(f"row {empty.argmax() + 1}: has no event")
    logs = []
    for header, events in zip(headers, split(headers, tables.event_columns(table)), strict=True):
        with blaming(f"{file}: session {header['session']} of '{header['subject']}'"):
            logs.append(Log(file, header, events))
    return logs


def _check_order(table: pd.DataFrame, headers: list[Header], counts: list[Any]) -> None:
    """Check that the table has `counts` rows of each session, in the headers' order."""
    subjects, sessions, at = table["subject"].cat, table["session"].to_numpy(), 0
    codes, numbers = subjects.codes.to_numpy(), numbered(subjects.categories)
    if sum(counts) != len(table):
        raise ValueError(f"has {len(table):,} rows, but its sessions have {sum(counts):,}")
    for header, count in zip(headers, map(int, counts), strict=True):
        subject, session, rows = header["subject"], header["session"], slice(at, at + count)
        if (wrong := (codes[rows] != numbers.get(subject)) | (sessions[rows] != session)).any():
            raise ValueError(
                f"row {at + wrong.argmax() + 1}: should be of session {session} of '{subject}': "
                "was the table sorted or edited?"
            )
        at += count


def _table(file: Path, layout: _Layout) -> pd.DataFrame:
    check_size(file, LARGEST_OF_OURS)
    found = _parquet(file, layout) if file.suffix == ".parquet" else _csv(file, layout)
    _check_rows(len(found), layout)
    columns = {}
    for name, kind in layout.columns.items():
        columns[name] = _column(found.column(name), name, kind)
        found = found.drop_columns(name)
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(columns, copy=False)


def _check_rows(rows: int, layout: _Layout) -> None:
    if rows != layout.rows:
        raise ValueError(
            f"is cut off or edited: it has {rows:,} rows, and was written with {layout.rows:,}"
        )


def _column(cells: Any, name: str, kind: _Kind) -> Any:
    if isinstance(kind, list):
        return _words(cells.dictionary_encode().to_pandas().array, name, kind)
    if cells.null_count and not kind.startswith(("float", "boolean")):
        raise ValueError(f"row {cells.is_null().index(True).as_py() + 1}: {name} is empty")
    try:
        values = cells.cast(_arrow_type(kind)).to_numpy()
    except pa.ArrowException as error:
        raise ValueError(f"was not written with such a {name}: {error}") from None
    return pd.array(values, "boolean") if kind == "boolean" else np.require(values, None, "W")


def _words(found: pd.Categorical, name: str, words: list[str]) -> pd.Categorical:
    numbers = numbered(words)
    if strange := set(found.categories) - set(numbers):
        raise ValueError(f"was not written with the {name} '{min(strange)}'")
    return tables.words(recoded(found.codes, [*found.categories], numbers), [*numbers])


def _arrow_type(kind: _Kind) -> Any:
    if isinstance(kind, list):
        return pa.dictionary(pa.int32(), pa.string())
    return pa.bool_() if kind == "boolean" else pa.type_for_alias(kind)


def _parquet(file: Path, layout: _Layout) -> Any:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(file, page_checksum_verification=True) as stored:
            _check_rows(stored.metadata.num_rows, layout)
            if missing := set(layout.columns) - set(stored.schema_arrow.names):
                raise ValueError(f"has no column named '{min(missing)}'")
            table = stored.read([*layout.columns])
            table.validate(full=True)
            return table
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ValueError(f"is cut off or damaged: {str(error).strip()}") from None


def _csv(file: Path, layout: _Layout) -> Any:
    with file.open("rb") as stream:
        untouched = stream.read(len(_AS_WRITTEN)) == _AS_WRITTEN
    if untouched:
        with suppress(pa.ArrowInvalid, KeyError):
            return _as_written(file, layout)
    return _as_saved_again(file, layout)


def _as_written(file: Path, layout: _Layout) -> Any:
    types = {as_text(name): _arrow_type(kind) for name, kind in layout.columns.items()}
    cells = pyarrow.csv.ConvertOptions(
        column_types=types, include_columns=[*types], null_values=[""], strings_can_be_null=True
    )
    with pyarrow.csv.open_csv(file, convert_options=cells) as blocks:
        columns = blocks.read_all().unify_dictionaries().columns
    return pa.table([*map(_unguarded, columns)], names=[*layout.columns])


def _unguarded(column: Any) -> Any:
    """Remove the apostrophes that guard a column's text from a spreadsheet."""
    if not (pa.types.is_dictionary(column.type) and column.num_chunks):
        return column
    words = pa.array(map(from_text, column.chunk(0).dictionary.to_pylist()), pa.string())
    return pa.chunked_array(pa.DictionaryArray.from_arrays(c.indices, words) for c in column.chunks)


def _as_saved_again(file: Path, layout: _Layout) -> Any:
    sheet, columns = read_sheet(content_of(file), ["subject", "session"]), dict[str, Any]()
    for name, kind in layout.columns.items():
        if name not in sheet.columns:
            raise ValueError(f"has no column named '{name}'")
        if isinstance(kind, list):
            columns[name] = pa.array([cell or None for cell in sheet.columns[name]], pa.string())
        else:
            numbers = sheet.flags(name) if kind.startswith("bool") else sheet.numbers(name)
            columns[name] = pa.array(numbers, from_pandas=True)
    return pa.table(columns)


TABLES_FORMAT = Format(
    lambda file, start, data: file.name == INDEX, lambda file, data: read_tables(file)
)
