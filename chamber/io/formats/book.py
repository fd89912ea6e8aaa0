"""Finds tables in a CSV file or a workbook, and gives a lab's columns our names."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from chamber.config.errors import near_miss
from chamber.io.files import content_of
from chamber.io.formats.sheet import (
    HEADER_WITHIN,
    Sheet,
    column_name,
    find_header,
    has_columns,
    read_sheet,
    sheet_of,
)
from chamber.io.formats.workbook import is_workbook, tabs_of
from chamber.io.rig.file import Heading

Headings = Mapping[str, Heading]
"""For each of our names, the heading that a lab's table has for it."""


def listed(heading: Heading) -> list[str | int]:
    return [*heading] if isinstance(heading, list) else [heading]


class Book:
    """A CSV file or a workbook, which is read once however many tables are looked for in it."""

    def __init__(self, file: Path) -> None:
        self._content = b"" if is_workbook(file) else content_of(file)
        self._tabs = dict(tabs_of(file)) if is_workbook(file) else {}

    def sheets(
        self, needed: Collection[str | int], known: Collection[str] = (), ragged: bool = False
    ) -> list[Sheet]:
        """Return the tables with the `needed` columns. With `ragged`, rows may lack other cells."""
        if find_header(self._content[: 2**16].decode("utf-8", "replace"), needed):
            return [read_sheet(self._content, needed, known, ragged)]
        sheets = []
        for tab, cells in self._tabs.items():
            rows = [(line, row) for line, row in enumerate(cells, 1) if any(map(str.strip, row))]
            for at, (_, row) in enumerate(rows[:HEADER_WITHIN]):
                if has_columns(row, needed):
                    sheet = sheet_of(iter(rows[at:]), ",", needed, known, ragged)
                    sheets.append(replace(sheet, tab=tab))
                    break
        return sheets


def names_of(headings: Headings) -> set[str]:
    """Return the names that a sheet gives these columns, if it is told that they are known."""
    return {column_name(str(part)) for heading in headings.values() for part in listed(heading)}


def has_heading(sheet: Sheet, heading: Heading) -> bool:
    return names_of({"": heading}) <= sheet.columns.keys()


def renamed(sheet: Sheet, headings: Headings) -> Sheet:
    """Give columns our names. Several headings make one column, with spaces between its parts."""
    ours = {}
    for name, heading in headings.items():
        parts = [column_name(str(part)) for part in listed(heading)]
        if missing := [part for part in parts if part not in sheet.columns]:
            hint = near_miss(missing[0], sheet.columns)
            raise ValueError(f"has no column named '{missing[0]}', for its {name}; {hint}")
        cells = zip(*(sheet.columns[part] for part in parts), strict=True)
        joined = (" ".join(filter(None, each)) for each in cells)
        ours[name] = list(joined) if parts[1:] else sheet.columns[parts[0]]
    used = names_of(headings)
    others = {name: cells for name, cells in sheet.columns.items() if name not in used}
    return replace(sheet, columns=others | ours)
