"""A table's cells as people read them, in the terminal and on a page alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

SHOWN = 60
"""Rows in the terminal. The files hold the rest."""


@dataclass(frozen=True)
class TextTable:
    """A table as text. A value that is missing is an empty cell."""

    names: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    left_out: int

    @classmethod
    def of(
        cls, names: Sequence[str], rows: Iterable[Sequence[object]], out_of: int = 0
    ) -> TextTable:
        """Make a table of these `rows`, which may be only the first of `out_of` rows."""
        values = list(rows)
        columns = ([row[at] for row in values] for at in range(len(names)))
        numeric = [not any(isinstance(value, str | bool) for value in each) for each in columns]
        texts = [list(map(_cell, row)) for row in values]
        return cls(list(names), numeric, texts, max(0, out_of - len(values)))

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, most: int = SHOWN) -> TextTable:
        """Make a table of a DataFrame's first rows. A `phase` that no row has is left out."""
        if "phase" in frame and frame["phase"].isna().all():
            frame = frame.drop(columns="phase")
        head = frame.head(most).astype(object)
        rows = head.where(head.notna(), None).to_numpy().tolist()
        return cls.of(list(map(str, frame.columns)), rows, len(frame))

    def __str__(self) -> str:
        """Lay out the table, with text to the left and numbers to the right.

        Nothing is wrapped or cut to fit a window.
        """
        table = [self.names, *self.rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in self.numeric]
        lines = (
            "  ".join(
                pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)
            ).rstrip()
            for row in table
        )
        return "\n".join([*lines, *[f"... and {self.left_out:,} more"] * bool(self.left_out)])


def _cell(value: object) -> str:
    """Format a value for a cell. A number has four figures, or all those before its point."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return str(value)
    return f"{float(value):,.0f}" if abs(float(value)) >= 1000 else f"{float(value):z.4g}"
