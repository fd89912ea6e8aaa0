"""Reads the tabs of an Excel or OpenDocument workbook as rows of text."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zipfile import is_zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from chamber.io.files import LARGEST_TEXT, check_size, opened_archive

SUFFIXES = ".xlsx", ".xlsm", ".xls", ".ods"
MOST_CELLS = 20_000_000
"""From A1 to a tab's farthest cell. The library holds them all, however many are empty."""

_COLUMN = re.compile(rb""" r=["']([A-Z]+)\d""")
_ROW = re.compile(rb""" r=["'][A-Z]+(\d{1,18})["'][^<>]{0,200}?(?<!/)>""")


class Unopened(ValueError):
    """A workbook cannot be opened, and so may or may not hold a log."""


def is_workbook(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def tabs_of(file: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each tab's name, and its rows from the first."""
    try:
        check_size(file, LARGEST_TEXT)
        if is_zipfile(file):
            _check_unpacked(file)
        with CalamineWorkbook.from_path(file) as book:
            for tab in book.sheets_metadata:
                if tab.typ == SheetTypeEnum.WorkSheet:
                    sheet = book.get_sheet_by_name(tab.name, load_merged_cells=False)
                    rows = sheet.to_python(skip_empty_area=False)
                    yield tab.name, [[*map(_text, row)] for row in rows]
    except (CalamineError, OSError) as error:
        raise Unopened(f"is cut off, locked with a password, or no workbook: {error}") from None
    except ValueError as error:
        raise Unopened(error) from None


def _check_unpacked(file: Path) -> None:
    with opened_archive(file) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        if sum(part.file_size for part in parts) > (most := 5 * LARGEST_TEXT):
            raise ValueError(f"is over the limit of {most // 10**6:,} MB when unpacked")
        for part in parts:
            content = archive.read(part) if "worksheets/" in part.filename else b""
            rows = max(map(int, set(_ROW.findall(content))), default=0)
            columns = max(map(_column_number, set(_COLUMN.findall(content))), default=0)
            if rows * columns > MOST_CELLS:
                raise ValueError(
                    f"is over the limit of {MOST_CELLS:,} cells in a tab: delete any stray cell "
                    "far from the table, or save it as CSV"
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:9])))


def _text(cell: object) -> str:
    """Return a cell as a CSV file would hold it."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
