"""One session's log, wherever it came from, and the joining of many into one set of columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from chamber.errors import InputError
from chamber.events.words import DETAILS, PORTS
from chamber.logs.columns import EventColumns, joined
from chamber.logs.write import Header

MOST_PORTS = 60
"""Each is a bit of one number."""


@dataclass(frozen=True)
class Log:
    file: Path
    header: Header
    events: EventColumns
    """Its `ports` and `details` are its own, in any order."""


def merged(logs: Sequence[Log]) -> EventColumns:
    """Uses the logs up. The words' order does not depend on the format that they came in."""
    ports = _words(PORTS, logs, ["ports"], [log.events.ports for log in logs])
    details = _words(DETAILS, logs, ["variables", "words"], [log.events.details for log in logs])
    if len(ports) > MOST_PORTS:
        raise InputError(f"{logs[-1].file}: over the limit of {MOST_PORTS} keys and lights")
    for log in logs:
        events = log.events
        events.key = recoded(events.key, events.ports, ports)
        events.detail = recoded(events.detail, events.details, details)
    whole = joined([log.events for log in logs])
    whole.ports, whole.details = list(ports), list(details)
    return whole


def _words(
    usual: Sequence[str], logs: Sequence[Log], declared: list[str], found: list[list[str]]
) -> dict[str, int]:
    named = [word for name in declared for log in logs for word in log.header.get(name, [])]
    return numbered([*usual, *named, *sorted(set[str]().union(*found))])


def numbered(words: Sequence[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(dict.fromkeys(words))}


def recoded(codes: Any, words: Sequence[str], numbers: dict[str, int]) -> Any:
    """Indexes to `words` as their `numbers`. -1 stays."""
    kind = np.min_scalar_type(-len(numbers) - 1)
    return np.array([*(numbers[word] for word in words), -1], kind).take(codes)


def rows_of(events: EventColumns, rows: Any) -> EventColumns:
    columns = events.time, events.trial, events.event, events.key, events.detail, events.value
    time, trial, event, key, detail, value = (column[rows] for column in columns)
    return EventColumns(time, trial, event, key, detail, value, events.ports, events.details)


def split(headers: Sequence[Header], events: EventColumns) -> list[EventColumns]:
    """Each session's own events."""
    ends = np.cumsum([header["events"] for header in headers]).tolist()
    return [rows_of(events, slice(a, b)) for a, b in zip([0, *ends], ends, strict=False)]
