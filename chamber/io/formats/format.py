"""What every reader of data files looks like."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from chamber.io.header import Header
from chamber.io.log import Log
from chamber.io.rig.file import Data
from chamber.io.stored_runs import Raw, Sessions
from chamber.io.unread import Unread

Found = Log | Sessions | Raw
"""A session with events, tables with none, or Med-PC arrays that no rig file explains."""


def headers_of(found: Found) -> list[Header]:
    return found.headers if isinstance(found, Sessions) else [found.header]


@dataclass(frozen=True)
class Format:
    """A kind of data file. A fault in one is a ValueError that gives its line and cause."""

    matches: Callable[[Path, bytes, Data], object]
    """Whether a file, which begins with these bytes, is of this kind."""
    read: Callable[[Path, Data], Sequence[Found | Unread]]
    """All that the file holds, given the rig file's `[data]`."""
