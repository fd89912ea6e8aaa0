"""Stores a run as whole tables, in CSV or Parquet, beside one JSON file."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from chamber.io.header import FORMAT, Header
from chamber.io.spreadsheet import as_text
from chamber.io.write import new_files, write_json

INDEX = "tables.json"
TABLES = ("sessions", "trials", "events")
_ROWS_AT_ONCE = 2**18


def write(
    folder: Path,
    headers: list[Header],
    sessions: pd.DataFrame,
    trials: pd.DataFrame | None,
    events: pd.DataFrame | None = None,
    kind: str = "csv",
) -> list[Path]:
    """Write the tables and their index to `folder`, and return the files.

    Each table gains the column `synthetic`, so that it says so wherever it is copied to.
    """
    given = zip(TABLES, (sessions, trials, events), strict=True)
    tables = {name: table for name, table in given if table is not None}
    marks = pd.Series(
        pd.array([header["synthetic"] for header in headers], "boolean"),
        pd.MultiIndex.from_frame(sessions[["subject", "session"]]),
    )
    files = [*(folder / f"{name}.{kind}" for name in tables), folder / INDEX]
    with new_files(*files) as (*parts, index):
        for part, table in zip(parts, tables.values(), strict=True):
            write_table = _write_parquet if kind == "parquet" else _write_csv
            write_table(_marked(table, marks), part)
        layout = {name: _layout(table) for name, table in tables.items()}
        write_json(index, {"format": FORMAT, "kind": kind, "tables": layout, "headers": headers})
    return files


def write_csv(table: pd.DataFrame, file: Path) -> None:
    """Write a table as CSV, so that a spreadsheet neither runs nor rewrites its text."""
    _write_csv(iter([table]), file)


def _marked(table: pd.DataFrame, marks: pd.Series[bool]) -> Iterator[pd.DataFrame]:
    """Yield the table in pieces, each with the column `synthetic` added.

    Writing it then takes little more memory than holding it.
    """
    mixed = marks.nunique(dropna=False) > 1
    for at in range(0, len(table) or 1, _ROWS_AT_ONCE):
        piece = table.iloc[at : at + _ROWS_AT_ONCE]
        rows = np.zeros(len(piece), int)
        if mixed:
            rows = marks.index.get_indexer(pd.MultiIndex.from_frame(piece[["subject", "session"]]))
        yield piece.assign(synthetic=marks.array.take(rows))


def _write_csv(pieces: Iterator[pd.DataFrame], file: Path) -> None:
    with file.open("wb") as stream:
        for count, piece in enumerate(pieces):
            options = pyarrow.csv.WriteOptions(include_header=count == 0, batch_size=2**14)
            pyarrow.csv.write_csv(_arrow(_guarded(piece)), stream, options)


def _write_parquet(pieces: Iterator[pd.DataFrame], file: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    first = _arrow(next(pieces))
    repeating = [name for name in first.column_names if name != "time"]
    with (
        file.open("wb") as stream,
        ParquetWriter(
            stream, first.schema, use_dictionary=repeating, write_page_checksum=True
        ) as writer,
    ):
        for piece in chain([first], map(_arrow, pieces)):
            writer.write_table(piece)


def _arrow(table: pd.DataFrame) -> Any:
    return pa.Table.from_pandas(table, preserve_index=False, nthreads=1)


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    def safe(cell: Any) -> Any:
        return as_text(cell) if isinstance(cell, str) else cell

    table = table.rename(columns=safe)
    for name in table.select_dtypes(["category", "str", "object"]):
        table[name] = table[name].map(safe)
    return table


def _layout(table: pd.DataFrame) -> dict[str, Any]:
    kinds = {
        name: list(kind.categories) if isinstance(kind, pd.CategoricalDtype) else str(kind)
        for name, kind in table.dtypes.items()
    }
    return {"rows": len(table), "columns": kinds}
