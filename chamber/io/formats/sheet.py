"""Reads tables as spreadsheets save them, and as people type them."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from math import isfinite, nan
from operator import itemgetter
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from chamber.config.errors import spelt_twice
from chamber.core.tape import Floats
from chamber.io.spreadsheet import from_text

MOST_COLUMNS = 1000
MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-")

HEADER_WITHIN = 30
"""Lines."""
_EITHER = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
"""A number whose mark may stand before its decimals, or between its thousands."""
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,\s']\d{3})+")
_DECIMAL_COMMA = re.compile(r"-?[\d.]++,\d+")
_FLAGS = {
    **dict.fromkeys(["1", "1.0", "1,0", "true", "t", "yes", "y", "wahr", "vrai", "verdadero"], 1.0),
    **dict.fromkeys(["0", "0.0", "0,0", "false", "f", "no", "n", "falsch", "faux", "falso"], 0.0),
    **dict.fromkeys(MISSING, nan),
}


class NotNumbers(ValueError):
    """A column has text."""


@dataclass(frozen=True)
class Sheet:
    """Columns of text. A fault in a cell is a ValueError that gives its line."""

    columns: dict[str, list[str]]
    lines: list[int]
    separator: str
    tab: str = ""
    ends_in_mid_line: bool = False

    def fault(self, name: str, row: int, cause: str) -> ValueError:
        cell = self.columns[name][row][:60]
        return ValueError(f"line {self.lines[row]}: {name} '{cell}' {cause}")

    def refuse(self, name: str, wrong: Any, cause: str) -> None:
        """Raise the fault of the first row that is `wrong`, if any is."""
        if np.any(wrong):
            raise self.fault(name, int(np.argmax(wrong)), cause)

    def refuse_two_spellings(self, name: str) -> None:
        """Refuse a word that comes in two spellings, as `base` and `Base`, in any such column."""
        cells = self.columns.get(name, [])
        if twins := spelt_twice(cells):
            cause = f"is also spelt '{twins[0]}': spell it one way, or name them further apart"
            raise self.fault(name, cells.index(twins[1]), cause)

    def flags(self, name: str, otherwise: str = "") -> Floats:
        """Read a column as 1 for yes, 0 for no, and NaN for an empty cell."""
        flags = np.array([_FLAGS.get(cell.lower(), -1.0) for cell in self.columns[name]])
        self.refuse(name, flags < 0, f"should be 1 or 0, yes or no, {otherwise}".rstrip(", "))
        return flags

    def whole(self, name: str) -> NDArray[np.int64]:
        numbers = self.numbers(name)
        wrong = (numbers != np.rint(numbers)) | (np.abs(numbers) > 1e15)
        self.refuse(name, wrong, "is not a whole number")
        return numbers.astype(np.int64)

    def numbers(self, name: str) -> Floats:
        """Read a column as numbers, with NaN for an empty cell.

        A column has decimal points or decimal commas, but not both.
        """
        cells = self.columns[name]
        found = dict.fromkeys(cells, nan)
        marked = [cell for cell in found if "," in cell or "." in cell] or [""]
        sample = next((cell for cell in marked if not _EITHER.fullmatch(cell)), marked[0])
        point = "," if sample.rfind(",") > sample.rfind(".") else "."
        for cell in found:
            if cell.lower() not in MISSING:
                found[cell] = _number(cell, point)
                if not isfinite(found[cell]):
                    raise NotNumbers(self.fault(name, cells.index(cell), "is not a number"))
        if _EITHER.fullmatch(sample) and self._may_group(sample):
            cause = "is ambiguous: write it with no thousands separator, or to other decimals"
            raise self.fault(name, cells.index(sample), cause)
        return np.array([found[cell] for cell in cells], np.float64)

    def _may_group(self, cell: str) -> bool:
        """Whether the mark in "1,234" or "1.234" may stand between thousands in this sheet."""
        if "," in cell:
            return self.separator != ";"
        cells = (cell for column in self.columns.values() for cell in set(column))
        return self.separator != "," and any(map(_DECIMAL_COMMA.fullmatch, cells))


def _number(cell: str, point: str) -> float:
    if point == "." and cell.replace(".", "", 1).isdecimal():
        return float(cell)
    whole, mark, fraction = cell.partition(point)
    if len(whole) > 4 and _GROUPED.fullmatch(whole):
        whole = re.sub(r"[^\d-]", "", whole)
    if "." in whole or "_" in cell:  # Python would read 1_2 as 12
        return nan
    with suppress(ValueError):
        return float(f"{whole}.{fraction}" if mark else whole)
    return nan


def find_header(text: str, needed: Collection[str | int]) -> tuple[int, str] | None:
    """Return the index of the first line that has the `needed` columns, and its separator."""
    for index, line in enumerate(islice(io.StringIO(text, newline=""), HEADER_WITHIN)):
        for separator in (each for each in ",;\t|" if each in line):
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                if has_columns(cells, needed):
                    return index, separator
    return None


def has_columns(cells: list[str], needed: Collection[str | int]) -> bool:
    """Whether a row has these headings or, for columns given by number, is the first of data."""
    if numbers := [each for each in needed if isinstance(each, int)]:
        return len(cells) >= max(numbers) and cells[numbers[0] - 1].strip('\ufeff "')[:1].isdigit()
    return {column_name(str(each)) for each in needed} <= set(map(column_name, cells))


def column_name(cell: str) -> str:
    return "_".join(cell.strip().strip('\ufeff"').lower().split())


def folded(name: str) -> str:
    """Return one spelling of a name, whatever its capitals, spaces or leading zeros."""
    name = " ".join(normalize("NFKC", name).casefold().split()).rstrip(".")
    whole = name.removesuffix(".0")
    return whole.lstrip("0") or "0" if whole.isdigit() else name


def read_sheet(
    content: bytes, needed: Collection[str | int], known: Collection[str] = (), ragged: bool = False
) -> Sheet:
    """Return the table under a CSV file's header. Titles above it and empty rows are passed over.

    The `needed` and `known` columns may be in any letter case; others keep their names.
    """
    header = find_header(content[: 2**16].decode("utf-8", "replace"), needed)
    if header is None:
        raise ValueError(f"has no header row with the columns {', '.join(map(str, needed))}")
    above, separator = header
    sheet = sheet_of(_rows(content, above, separator), separator, needed, known, ragged)
    return replace(sheet, ends_in_mid_line=not content.endswith((b"\n", b"\r")))


def sheet_of(
    found: Iterator[tuple[int, list[str]]],
    separator: str,
    needed: Collection[str | int],
    known: Collection[str],
    ragged: bool,
) -> Sheet:
    """Return the table in numbered rows, the first of which is its header."""
    line, top = next(found)
    wanted = [column_name(str(each)) for each in needed]
    is_headless = any(isinstance(each, int) for each in needed)
    if is_headless:
        found = chain([(line, top)], found)
        top = [str(n + 1) for n in range(max(int(name) for name in known if name.isdigit()))]
    names = _names(top, {*wanted, *known})
    if missing := set(wanted) - set(names):
        raise ValueError(f"line {line}: has no column named '{min(missing)}'")
    width = max(names.values()) + 1
    least = max(names[name] for name in wanted) + 1 if ragged else width
    rows, lines = [], []
    for line, row in found:
        spills = len(row) > len(top) and "".join(row[len(top) :]).strip() and not is_headless
        if len(row) < least or spills:
            raise ValueError(f"line {line}: has {len(row)} cells under {width} column names")
        if row != top or is_headless:  # as where two tables were pasted together
            row += [""] * (width - len(row))
            rows.append(tuple(map(sys.intern, row)))  # most cells repeat, and so share memory
            lines.append(line)
    columns = {name: _cleaned([*map(itemgetter(at), rows)]) for name, at in names.items()}
    return Sheet(columns, lines, separator)


def _rows(content: bytes, above: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, after its line number."""
    lines = islice(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline=""), above, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield above + reader.line_num, row
    except csv.Error as error:
        raise ValueError(f"line {above + reader.line_num}: {error}") from None


def _names(top: list[str], known: set[str]) -> dict[str, int]:
    """Map each column's name to its place, and refuse a name that comes twice."""
    names = [
        column_name(cell) if column_name(cell) in known else from_text(cell.strip()) for cell in top
    ]
    counts = Counter(filter(None, names))
    if len(counts) > MOST_COLUMNS:
        raise ValueError(f"is over the limit of {MOST_COLUMNS:,} columns")
    if twice := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"has two columns named '{twice[0]}'")
    return {name: place for place, name in enumerate(names) if name}


def _cleaned(cells: list[str]) -> list[str]:
    changed = {cell: clean for cell in set(cells) if (clean := from_text(cell.strip())) != cell}
    return [changed.get(cell, cell) for cell in cells] if changed else cells
