"""The files and sessions that were not read, and how the user is told of them."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from chamber.config.errors import InputError
from chamber.io.rig.file import Data, named_by

_MOST_NAMED = 30
"""Places in one message."""
_CURE = (
    "Mend what is named, list its file under `leave_out` in the rig file's [data], "
    "or give --skip-damaged (in Python, skip_damaged=True)."
)


class NotALog(ValueError):
    """A file is plainly something else than a log."""


class Why(Enum):
    DAMAGED = auto()
    """It stops the reading, unless the user says to skip it."""
    FOREIGN = auto()
    """It is no log, or is of a program that the rig file does not describe. A warning names it."""
    LISTED = auto()
    """The lab itself leaves it out."""


@dataclass(frozen=True)
class Unread:
    """A file, or one session of it, that is not in the run."""

    place: str
    cause: str
    why: Why
    program: str | None = None
    """The session's program, if it was left out for having none of the rig file's arrays."""

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


def damaged(place: str, error: ValueError) -> Unread:
    return Unread(place, str(error).removeprefix(f"{place}: "), Why.DAMAGED)


def listed_in(data: Data, file: Path) -> Unread | None:
    """Return the file as `Unread` if the rig file's `leave_out` names it, or else None.

    The name there may include any of the file's folders.
    """
    for pattern in (each.replace("\\", "/") for each in data.leave_out):
        if named_by("/".join(file.absolute().parts[-1 - pattern.count("/") :]), pattern):
            return Unread(str(file), "is listed under `leave_out` in the rig file", Why.LISTED)
    return None


def by_place(unread: Sequence[Unread]) -> dict[str, str]:
    """Return the causes by their places. A file may have several."""
    causes = defaultdict[str, list[str]](list)
    for each in unread:
        causes[each.place].append(each.cause)
    return {place: "; ".join(own) for place, own in causes.items()}


def report_unread(unread: Sequence[Unread], any_read: bool, skip_damaged: bool) -> None:
    """Raise one error for all that is damaged, or give one warning for all that is passed over."""
    damaged = [each for each in unread if each.why is Why.DAMAGED]
    if not any_read:
        raise InputError(_listed(damaged or unread, "cannot be read"))
    if damaged and not skip_damaged:
        raise InputError(f"{_listed(damaged, 'cannot be read')}\n{_CURE}")
    if passed := [each for each in unread if each.why is not Why.LISTED]:
        lead = "passed over " if len(passed) == 1 else ""
        warnings.warn(lead + _listed(passed, "were passed over"), stacklevel=3)


def _listed(unread: Sequence[Unread], verdict: str) -> str:
    """List what was not read, a line for each. In a long list, each kind of cause gets its turn."""
    if len(unread) == 1:
        return str(unread[0])
    seen, turns = Counter[str](), []
    for each in unread:
        seen[kind := re.sub(r"[\d,.]+|'.*?'", "", each.cause)] += 1
        turns.append(seen[kind])
    named = sorted(sorted(range(len(unread)), key=turns.__getitem__)[:_MOST_NAMED])
    lines = [f"{len(unread):,} files or sessions {verdict}:", *(f"  {unread[n]}" for n in named)]
    if more := len(unread) - len(named):
        lines.append(f"  and {more:,} more")
    return "\n".join(lines)
