"""Events as columns of numbers. Writing a log needs no more, and so never waits for pandas."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chamber.core.tape import Floats
from chamber.io.header import Header

EVENT_COLUMNS = ("time", "trial", "event", "key", "detail", "value")


@dataclass
class EventColumns:
    """`event`, `key` and `detail` index EVENTS, `ports` and `details`; -1 is an empty cell."""

    time: Floats
    trial: NDArray[np.integer]
    event: NDArray[np.integer]
    key: NDArray[np.integer]
    detail: NDArray[np.integer]
    value: Floats
    ports: list[str]
    details: list[str]

    def emptied(self) -> EventColumns:
        """Return a copy with the same ports and details, and no events."""
        return replace(self, **{name: getattr(self, name)[:0].copy() for name in EVENT_COLUMNS})


def numbered(words: Iterable[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(dict.fromkeys(words))}


def coded(cells: Sequence[str]) -> tuple[Any, list[str]]:
    """Return each cell's index among the distinct words, and those words. An empty cell is -1."""
    words = numbered(filter(None, cells))
    return np.array([words.get(cell, -1) for cell in cells], _code_type(words)), list(words)


def recoded(codes: Any, words: Sequence[str], numbers: dict[str, int]) -> Any:
    """Turn indexes to `words` into those words' `numbers`. An index of -1 stays."""
    return np.array([*(numbers[word] for word in words), -1], _code_type(numbers))[codes]


def _code_type(words: dict[str, int]) -> Any:
    return np.min_scalar_type(-len(words) - 1)


def rows_of(events: EventColumns, rows: Any) -> EventColumns:
    time, trial, event, key, detail, value = (getattr(events, name)[rows] for name in EVENT_COLUMNS)
    return EventColumns(time, trial, event, key, detail, value, events.ports, events.details)


def split(headers: Sequence[Header], events: EventColumns) -> list[EventColumns]:
    """Split the events into those of each session."""
    ends = np.cumsum([header["events"] for header in headers]).tolist()
    return [rows_of(events, slice(a, b)) for a, b in zip([0, *ends], ends, strict=False)]
