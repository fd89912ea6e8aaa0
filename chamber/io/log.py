"""One session's log, wherever it came from, and the joining of many into one set of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from chamber.config.errors import InputError
from chamber.core.events import DETAILS, EVENTS, LIGHT_OFF, LIGHT_ON, PECK, TRIAL_START, VARIABLE
from chamber.core.ports import PORTS
from chamber.io.columns import EVENT_COLUMNS, EventColumns, _code_type, numbered, recoded
from chamber.io.header import Header

MOST_PORTS = 60
"""Each is a bit of one number."""
LATEST = 1e9
"""Seconds."""
_RELEASE_EVERY = 50
"""Logs."""


@dataclass
class Log:
    """It cannot be made from events that are cut off, out of order or impossible."""

    file: Path
    header: Header
    events: EventColumns
    """Its `ports` and `details` are its own, in any order."""
    understood: bool | None = None
    """Of a rig's file that has codes: whether the rig file gives any of them a meaning."""
    found: set[str] = field(default_factory=set)
    """The rig file's codes that occur in it."""
    unnamed: dict[str, int] = field(default_factory=dict)
    """How often each code occurs that the rig file leaves out."""
    doubts: list[str] = field(default_factory=list)
    """What the user should be warned of, in words that other logs share."""

    def __post_init__(self) -> None:
        if (found := len(self.events.time)) != self.header["events"]:
            raise ValueError(
                f"is cut off or edited: it has {found:,} events, "
                f"and was written with {self.header['events']:,}"
            )
        if self.header.get("session", 0) > np.iinfo(np.int32).max:
            raise ValueError(f"{self.header['session']} is too large for a session's number")
        _check_events(self.events)


def _check_events(events: EventColumns) -> None:
    event, time = events.event, events.time
    needs_key = (event == PECK) | (event == LIGHT_ON) | (event == LIGHT_OFF)
    trial = np.cumsum(event == TRIAL_START, dtype=np.int32)
    faults = {
        "has an impossible time or value": ~(np.abs(time) < LATEST) | np.isinf(events.value),
        "is out of order: was the table sorted?": np.append(False, time[1:] < time[:-1]),
        "is not in the trial that it names: were rows sorted or removed?": events.trial != trial,
        "has no key": needs_key & (events.key < 0),
        "has no variable's name": (event == VARIABLE) & (events.detail < 0),
    }
    for cause, wrong in faults.items():
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(f"event {row + 1} ({EVENTS[event[row]]} at {time[row]:g} s) {cause}")


def merged(logs: Sequence[Log]) -> EventColumns:
    """Merge the logs' events, emptying each log on the way so that no event is held twice."""
    ports, details = _ports(logs), _details(logs)
    count = sum(log.header["events"] for log in logs)
    kinds = np.float64, np.int32, np.int8, _code_type(ports), _code_type(details), np.float64
    time, trial, event, key, detail, value = (np.empty(count, kind) for kind in kinds)
    whole, at = EventColumns(time, trial, event, key, detail, value, [*ports], [*details]), 0
    for done, log in enumerate(logs, 1):
        events = log.events
        del log.events
        events.key = recoded(events.key, events.ports, ports)
        events.detail = recoded(events.detail, events.details, details)
        for name in EVENT_COLUMNS:
            getattr(whole, name)[at : at + len(events.time)] = getattr(events, name)
        at += len(events.time)
        if done % _RELEASE_EVERY == 0:
            pa.default_memory_pool().release_unused()
    return whole


# The words' order does not depend on the format that they came in: ours, those that the headers
# declare, and then any others by the alphabet.
def _ports(logs: Sequence[Log]) -> dict[str, int]:
    found, used = set(PORTS), {port for log in logs for port in log.events.ports}
    for log in logs:
        found.update(log.events.ports, _declared([log], "ports", "keys", "always_available"))
        if len(found) > MOST_PORTS:
            raise InputError(f"{log.file}: is over the limit of {MOST_PORTS} keys and lights")
    own = {tuple(log.header.get("ports", PORTS)[: len(PORTS)]) for log in logs}
    first = own.pop() if len(own) == 1 and min(own)[3:] == PORTS[3:] else PORTS
    return numbered([*first, *_declared(logs, "ports"), *sorted(found - set(PORTS) | used)])


def _details(logs: Sequence[Log]) -> dict[str, int]:
    found = {word for log in logs for word in log.events.details}
    return numbered([*DETAILS, *_declared(logs, "variables", "words"), *sorted(found)])


def _declared(logs: Sequence[Log], *fields: str) -> list[str]:
    headers: list[Mapping[str, Any]] = [log.header for log in logs]
    return [word for name in fields for header in headers for word in header.get(name, [])]
