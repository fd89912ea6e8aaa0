"""Med-PC's stripped form. Each line is one value: the header, 26 lengths, then the variables."""

import re
from string import ascii_uppercase

import numpy as np

from chamber.core.tape import Floats
from chamber.io.formats.medpc.session import FIELDS, SavedSession, number

HEADER = re.compile(
    r"""\s*+(
        (?:[ \t]*+\d{1,4}[ \t]*+\n){6}  # two dates
        (?:.*+\n){4}                    # subject, experiment, group and box
        (?:[ \t]*+\d++[ \t]*+\n){6,8}   # two times, and perhaps two more numbers
    )\s*+0?\.30*+\s""",
    re.VERBOSE,
)
_LONGEST_HEADER = 40
"""Lines."""


def sessions(text: str) -> list[SavedSession]:
    lines, found, at = text.rstrip().split("\n"), [], 0
    while at < len(lines):
        head = HEADER.match("\n".join(lines[at : at + _LONGEST_HEADER]))
        if not head:
            raise ValueError(f"line {at + 1}: a session's header should begin here")
        found.append(session := SavedSession(_fields(head[1])))
        at = _take_variables(session, lines, at + head[0].rstrip().count("\n") + 1)
        while at < len(lines) and lines[at].strip()[:1] in ("", "\\"):
            session.comments += filter(None, [lines[at].strip()[1:]])
            at += 1
    if not (text[-1].isspace() or lines[-1].strip() == "0" or found[-1].comments):
        found[-1].may_go_on = ascii_uppercase[-1]
    return found


def _fields(header: str) -> dict[str, str]:
    cells = [cell.strip() for cell in header.split("\n")]
    dates = "/".join(cells[:3]), "/".join(cells[3:6])
    times = ":".join(cells[10:13]), ":".join(cells[13:16])
    return dict(zip(FIELDS, [*dates, *cells[6:10], *times], strict=False))


def _take_variables(session: SavedSession, lines: list[str], at: int) -> int:
    """Read them from the line `at` on, and say at which line they end."""
    lengths = _values(lines, at, len(ascii_uppercase))
    at += len(lengths)
    for letter, length in zip(ascii_uppercase, lengths.tolist(), strict=True):
        values = _values(lines, at, length)
        if length == 1:
            session.scalars[letter] = float(values[0])
        else:
            session.arrays[letter] = values
        at += len(values)
    return at


def _values(lines: list[str], at: int, count: float) -> Floats:
    if count % 1 or not 0 <= count <= len(lines) - at:
        raise ValueError(f"is cut off: {count:,.10g} values should follow line {at}")
    cells, values = lines[at : at + int(count)], {}
    for cell in dict.fromkeys(cells):  # most are the zeros that pad an array
        try:
            values[cell] = number(cell)
        except ValueError as error:
            raise ValueError(f"line {at + cells.index(cell) + 1}: {error}") from None
    return np.array([values[cell] for cell in cells])
