"""Med-PC's usual form: labelled header lines, then variables, then arrays in numbered rows."""

import re
from functools import lru_cache
from string import ascii_uppercase

import numpy as np

from chamber.core.tape import Floats
from chamber.io.files import NO_LINE_BREAK
from chamber.io.formats.medpc.session import FIELDS, MOST_DIGITS, SavedSession, number

FIELD = re.compile(
    r"^[ \t]*+(Start Date|Start Time|MSN|BOX: *\d+ +SUBJECT) *:", re.IGNORECASE | re.MULTILINE
)
"""A line by which this form is known."""

_FIELDS = {name.lower(): name for name in FIELDS}
_LETTERS = frozenset(ascii_uppercase)
_TEXT_LINE = re.compile(r"\n[ \t]*+([^\d\s].*)")
_ROW = re.compile(r"\s*+(\d{1,9}):(.*)")
_AFTER_TABS = re.compile(r": [^\t\n]*?\S[ ]*+\t[ \t]*+(\S+)")
_DECIMALS = re.compile(r"[.,](\d*)")
_CELL = re.compile(r"[^\S\n]*+\S++")
_CONDENSED = {
    re.compile("BOX:(.*?)SUBJECT:(.*?)EXPERIMENT:(.*?)GROUP:(.*?)MSN:(.*)"): (
        *("Box", "Subject", "Experiment", "Group", "MSN"),
    ),
    re.compile(r"START: *(\S+) +(.*?)END: *(\S+) +(.*)"): (
        *("Start Date", "Start Time", "End Date", "End Time"),
    ),
}
"""The two lines of the condensed header, and the fields in each."""
_LONGEST_LINE = 500
"""Characters of a condensed header."""
_FEW_ROWS = 500
"""Characters. Up to here, Python is quicker than NumPy."""
_NONE = np.empty(0)
_EVEN_ROW = re.compile(r"\n( *\d+):((?: +\d+(?:\.\d+)?)+) *(?=\n)")
_SHAPES = bytes.maketrans(b"123456789", b"000000000")


class _RowError(ValueError):
    """A fault so many lines `below` a line of text."""

    def __init__(self, cause: object, below: int) -> None:
        super().__init__(cause)
        self.below = below


def sessions(text: str) -> list[SavedSession]:
    text = "\n" + text
    lines = list(_TEXT_LINE.finditer(text))
    if not lines or text[: lines[0].start()].strip():
        raise ValueError("has numbers above its first header: its start is cut off")
    found, closed = [SavedSession()], set()
    for line, end in zip(lines, [*(line.start() for line in lines[1:]), len(text)], strict=True):
        try:
            _take(found, line[1].rstrip(), text[line.end() : end])
        except ValueError as error:
            below = error.below if isinstance(error, _RowError) else 0
            raise ValueError(f"line {_line_of(text, line.end()) + below}: {error}") from None
        if line[1].startswith("\\") and found[-1].letters:  # comments are printed last
            closed.add(len(found))
    _check_whole(found, closed)
    _check_last_line(found[-1], text.rpartition("\n")[2])
    return found


def _line_of(text: str, place: int) -> int:
    return text.count("\n", 0, place)


def _take(found: list[SavedSession], line: str, rows: str) -> None:
    """Add one line of text, and the `rows` of numbers under it."""
    session = found[-1]
    name, colon, value = map(str.strip, line.partition(":"))
    is_variable = bool(colon) and name in _LETTERS
    if is_variable and (name in session.scalars or name in session.arrays):
        raise ValueError(f"{name} comes twice in one session")
    if is_variable and not value:
        session.arrays[name] = _array(rows)
        _note_decimals(session, name, rows)
    elif rows.strip():
        raise _RowError(f"'{rows.split(maxsplit=1)[0][:40]}' belongs to no array", 1)
    elif is_variable:
        session.scalars[name] = number(value)
    elif line.startswith("\\"):
        session.comments.append(line[1:].strip())
    elif fields := _fields_in(line, name, value):
        if session.letters or fields.keys() & session.header.keys():
            found.append(SavedSession())
        found[-1].header |= fields
    elif name != "File":
        if session.letters:
            raise ValueError(f"'{line[:60]}' is not a line of a Med-PC file")
        session.comments.append(line)


def _fields_in(line: str, name: str, value: str) -> dict[str, str]:
    """Read the header's fields from a line that begins with `name`, and goes on with `value`."""
    for pattern, names in _CONDENSED.items() if name.isupper() else ():
        if cells := pattern.fullmatch(line[:_LONGEST_LINE]):
            return dict(zip(names, map(str.strip, cells.groups()), strict=True))
    return {field: value} if (field := _FIELDS.get(name.lower())) else {}


def _array(rows: str) -> Floats:
    """Read an array from its rows of `index: values`.

    Many even rows are read at once; others, and faults, one by one.
    """
    if "\t" in rows and (added := _AFTER_TABS.search(rows)):
        cause = f"'{added[1][:40]}' follows a tab, where Med-PC puts spaces: was it added later?"
        raise _RowError(
            f"{cause} Take it out, or put spaces before it", rows.count("\n", 0, added.end())
        )
    even, count, rest = _even_rows(rows) if len(rows) > _FEW_ROWS else (_NONE, 0, rows)
    values: list[float] = []
    for below, line in enumerate(rest.split("\n"), count):
        if not line.strip():
            continue
        row, index = _ROW.match(line), len(even) + len(values)
        if not row or int(row[1]) != index:
            raise _RowError(f"the row numbered {index} should be here", below)
        try:
            values += map(number, row[2].split())
        except ValueError as error:
            raise _RowError(error, below) from None
    return np.concatenate([even, values]) if count else np.array(values)


def _even_rows(rows: str) -> tuple[Floats, int, str]:
    """Read at once the rows that are laid out like the first, as sums of their digits.

    Return their values, their count, and the text that is left. With a fault, all is left.
    """
    first = _EVEN_ROW.match(rows)
    if not first or not (layout := _layout(first[0].encode().translate(_SHAPES))):
        return _NONE, 0, rows
    width, size = first.end(), rows.rfind("\n", 0, len(rows.rstrip()))  # the last row may be short
    if size % width or not rows.isascii():
        return _NONE, 0, rows
    text = np.frombuffer(rows.encode(), np.uint8, size)
    digits = text - np.uint8(ord("0"))
    is_digit = digits < 10
    table = text.reshape(-1, width)
    marks, lasts, weights, scale = layout
    ends = is_digit > np.append(is_digit[1:], False)  # of runs of digits
    is_even = (
        (table[:, marks] == table[0, marks]).all()
        and ends.reshape(-1, width)[:, lasts].all()
        and np.count_nonzero(ends) == len(table) * len(lasts)
        and is_digit.reshape(-1, width)[:, [point + 1 for point in marks[2:]]].all()
        and np.count_nonzero(is_digit | (text == ord(" "))) == size - len(table) * len(marks)
    )
    if not is_even:
        return _NONE, 0, rows
    digits *= is_digit
    cells = digits.reshape(-1, width) @ weights
    if (cells[:, 0] != np.arange(len(cells)) * len(scale)).any() or cells.max() >= 10**MOST_DIGITS:
        return _NONE, 0, rows
    return (cells[:, 1:] / scale).ravel(), len(cells), rows[size:]


@lru_cache(256)
def _layout(shape: bytes) -> tuple[list[int], list[int], Floats, Floats] | None:
    """Describe a row whose digits are all 0, by its columns.

    Return those of its marks and those that end a run of digits, what a digit in each is worth to
    each number, and what each value must then be divided by.
    """
    if len(shape) > _LONGEST_LINE:
        return None
    marks = [found.start() for found in re.finditer(rb"[^ 0]", shape)]
    lasts = [found.end() - 1 for found in re.finditer(rb"0+", shape)]
    fields = list(re.finditer(rb" *0+(?:\.(0+))?", shape))
    weights = np.zeros((len(shape), len(fields)))
    for place, field in enumerate(fields):
        columns = [column for column in range(*field.span()) if column not in marks]
        weights[columns[::-1], place] = 10.0 ** np.arange(len(columns))
    return marks, lasts, weights, np.array([10.0 ** len(each[1] or b"") for each in fields[1:]])


def _note_decimals(session: SavedSession, letter: str, rows: str) -> None:
    """Note how an array was printed, and refuse a last value that is cut short.

    Med-PC prints all values alike, but for dropping decimals so that a large one fits its field.
    """
    cell = _CELL.match(rows, rows.find(":") + 1)
    if not (cell and (decimals := _decimals(cell[0]))):
        return
    is_first = not any(map(len, [*session.arrays.values()][:-1]))
    session.decimals = decimals if is_first else max(decimals, session.decimals)
    room, values = len(cell[0]) - 2, session.arrays[letter]  # less a space and the point
    if (left := room - len(f"{values.max(initial=0):.0f}")) < session.decimals:
        largest = f" {values.max():.{max(left, 0)}f}"
        if re.search(rf"{re.escape(largest)}(?![\d.])", rows):
            session.fewest_decimals[letter] = max(left, 0)
    rows = rows.rstrip()
    last = _CELL.findall(rows[-80:])[-1]
    if _decimals(last) < decimals and len(last) != len(cell[0]):
        raise _RowError(f"is cut off at '{last.strip()}', which lacks decimals", rows.count("\n"))


def _decimals(cell: str) -> int:
    return len(point[1]) if (point := _DECIMALS.search(cell)) else 0


def _check_last_line(session: SavedSession, line: str) -> None:
    """Refuse a file that is cut off in its last line, and note an array that may go on.

    Med-PC ends every line, but some editors drop the last line break.
    """
    if not line or line.startswith("\\"):
        return
    if not (session.arrays and _ROW.match(line) and _DECIMALS.search(line) and line[-1] != " "):
        raise ValueError(NO_LINE_BREAK)
    letter, values = [*session.arrays.items()][-1]
    if len(values) < 2 or values[-1]:  # a later zero is padding, after which nothing is lost
        session.may_go_on = letter


def _check_whole(found: list[SavedSession], closed: set[int]) -> None:
    """Refuse a session that is cut off before all its variables were saved.

    Only a comment marks a session's end, but one program always saves the same letters.
    """
    first: dict[str | None, str] = {}
    for place, session in enumerate(found, 1):
        if not (saved := session.letters):
            raise ValueError(f"session {place} is cut off before its data")
        usual = first.setdefault(session.header.get("MSN"), saved)
        lost = usual.removeprefix(saved) if usual.startswith(saved) else ""
        if place not in closed and (lost := lost or _lost_arrays(session)):
            raise ValueError(
                f"is cut off: session {place} lacks {', '.join(lost)} (if the program does not "
                "save those, end the session with the comment line \\whole)"
            )


def _lost_arrays(session: SavedSession) -> str:
    """Return the letters of the arrays that seem to be cut off the end of a session.

    Most programs save every letter, arrays last: gaps among the scalars are arrays to come.
    """
    saved = session.letters
    last_scalar, last_array = max(session.scalars, default=""), max(session.arrays, default="")
    gaps = [letter for letter in ascii_uppercase if letter < last_scalar and letter not in saved]
    saves_all = len(saved) > len(ascii_uppercase) / 2
    return "".join(gaps) if saves_all and gaps and gaps[0] > last_array else ""
