"""Tables in the terminal."""

from collections.abc import Iterable, Sequence
from math import isnan
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

SHOWN = 60
"""Rows. The files hold the rest."""


def print_frame(table: "pd.DataFrame", title: str = "") -> None:
    """Its first rows, less any column that is empty."""
    table = table.dropna(axis=1, how="all")
    if title:
        print(title, end="\n\n")
    rows = table.head(SHOWN).astype(object).to_numpy().tolist()
    print_table(list(map(str, table.columns)), rows, len(table))
    print()


def print_table(names: Sequence[str], rows: Iterable[Sequence[object]], out_of: int = 0) -> None:
    """Text to the left and numbers to the right. Nothing is wrapped or cut to fit the window."""
    rows = [list(row) for row in rows]
    columns = []
    for index, name in enumerate(names):
        values = [row[index] for row in rows]
        cells = [name, *map(_cell, values)]
        pad = str.ljust if any(isinstance(value, str) for value in values) else str.rjust
        columns.append([pad(cell, max(map(len, cells))) for cell in cells])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())
    if out_of > len(rows):
        print(f"... and {out_of - len(rows):,} more")


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if isnan(value) else f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
