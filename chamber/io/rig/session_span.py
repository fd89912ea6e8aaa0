"""When a real session began and ended, by its codes, the rig file and the file's own clock."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from chamber.core.events import PECK, REWARD, SESSION_END, SESSION_START
from chamber.core.tape import Floats
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import Recording

_STRAYS = 2
"""Pecks or rewards that may fall outside a session, as when the box is tested."""
_MANY = 20
"""Pecks after the end that are no mere strays."""
_GRACE = 10.0
"""Seconds after its end in which a session may still be winding down."""


class Span(NamedTuple):
    """Where a session lies on its rig's clock."""

    start: float
    length: float
    """Infinite if it is unknown."""
    doubts: list[str]


def span_of(time: Floats, rows: Callable[[int], Any], recording: Recording, data: Data) -> Span:
    """Find a session's start and length. `rows` gives the rows of `time` with one kind of event."""
    clock, stated = recording.saved_after, recording.duration or data.duration
    starts, ends, pecks, rewards = (
        time[rows(event)] for event in (SESSION_START, SESSION_END, PECK, REWARD)
    )
    for name, marks in ("session_start", starts), ("session_end", ends):
        if len(marks) > 1 and (lost := np.sum((pecks > marks[0]) & (pecks < marks[-1]))) > _STRAYS:
            raise ValueError(
                f"its {name} code comes {len(marks):,} times, with {lost:,} pecks between the "
                "first and the last: give that meaning to a code that comes once"
            )
    start = float(starts[0]) if len(starts) else _origin(time, clock, data)
    last = float(time.max(initial=start)) - start
    if len(ends):
        length = float(ends[0]) - start
    else:
        length = _stated_length(np.append(pecks, rewards) - start, last, clock, stated)
    if length < 0:
        raise ValueError("its session_end code comes before its session_start code")
    if clock and (span := length if len(ends) else last) > with_slack(clock):
        raise ValueError(
            f"its events span {span:,.0f} s, but it was saved {clock:,.0f} s after its start: "
            "the rig file's unit is too long, or the End Time is wrong"
        )
    if (lost := np.sum((rewards < start) | (rewards > start + length + _GRACE))) > max(
        _STRAYS, len(rewards) / 10
    ):
        raise ValueError(
            f"{lost:,} of its {len(rewards):,} rewards fall outside the session: check the rig "
            "file's session_start, session_end and duration"
        )
    doubts = []
    if data.has(SESSION_END) and not len(ends) and length != stated:
        doubts.append("has no session_end code: it was stopped early, or the file is cut off")
    if np.sum(pecks > start + length + _GRACE) > max(_MANY, len(pecks) / 4):
        doubts.append("has over a quarter of its pecks after its session_end code: check that code")
    return Span(start, round(length, 6), doubts)


def with_slack(clock: float) -> float:
    """Return the longest that a session can have run, if its header gives it `clock` seconds.

    This allows for a header that gives whole minutes, and for a rig's timer that runs fast.
    """
    return 1.02 * clock + 60


def _origin(time: Floats, clock: float | None, data: Data) -> float:
    """Return the time on the rig's timer that events are counted from, which is usually 0.

    It is the first event's time if the timer had begun long before the file did, or if the times
    are clock times.
    """
    is_late = clock and len(time) and time[-1] > with_slack(clock) >= time[-1] - time[0]
    return float(time[0]) if is_late or (data.times == "clock" and len(time)) else 0.0


def _stated_length(acts: Floats, last: float, clock: float | None, stated: float | None) -> float:
    """Return the `stated` length, or less if it was saved sooner. `acts` are pecks and food."""
    if not stated:
        return np.inf
    if np.sum(acts > stated + _GRACE) > _STRAYS or last > max(1.5 * stated, stated + _GRACE):
        raise ValueError(
            f"has events until {last:,.0f} s, far past the rig file's duration of "
            f"{stated:,.0f} s: check that, and its unit"
        )
    saved_sooner = clock is not None and clock + 1 < stated  # the header has whole seconds
    return min(stated, max(clock or 0, last)) if saved_sooner else stated
