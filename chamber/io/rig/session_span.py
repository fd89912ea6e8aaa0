"""When a real session began and ended, by its codes, the rig file and the file's own clock."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chamber.core.events import PECK, REWARD, SESSION_END, SESSION_START
from chamber.core.tape import Floats
from chamber.io.rig.file import Data

_STRAYS = 2
"""Pecks or rewards that may fall outside a session, as when the box is tested."""
_GRACE = 10.0
"""Seconds after its end in which a session may still be winding down."""


def span_of(
    time: Floats, rows: Callable[[int], Any], clock: float | None, data: Data
) -> tuple[float, float]:
    """The session's start on the rig's clock, and its length, which is infinite if unknown.

    `rows` gives the rows of `time` that hold one kind of event. `clock` is `saved_after`.
    """
    starts, ends, pecks, rewards = (
        time[rows(event)] for event in (SESSION_START, SESSION_END, PECK, REWARD)
    )
    for name, marks in ("session_start", starts), ("session_end", ends):
        if len(marks) > 1 and (lost := np.sum((pecks > marks[0]) & (pecks < marks[-1]))) > _STRAYS:
            raise ValueError(
                f"its {name} code comes {len(marks):,} times, with {lost:,} pecks between the "
                "first and the last: give that meaning to a code that comes once"
            )
    start = float(starts[0]) if len(starts) else _origin(time, clock)
    last = float(time.max(initial=start)) - start
    if len(ends):
        length = float(ends[0]) - start
    else:
        length = _stated_length(np.append(pecks, rewards) - start, last, clock, data)
    if length < 0:
        raise ValueError("its session_end code comes before its session_start code")
    if clock and (span := length if len(ends) else last) > _with_slack(clock):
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
    return start, round(length, 6)


def _with_slack(clock: float) -> float:
    """Allow for a header that gives whole minutes, and for a rig's timer that runs fast."""
    return 1.02 * clock + 60


def _origin(time: Floats, clock: float | None) -> float:
    """0, unless the rig's timer had begun long before the file did: then the first event's time."""
    is_late = clock and len(time) and time[-1] > _with_slack(clock) >= time[-1] - time[0]
    return float(time[0]) if is_late else 0.0


def _stated_length(acts: Floats, last: float, clock: float | None, data: Data) -> float:
    """Give the rig file's `duration`, or less if saved sooner. `acts` are pecks and food."""
    if not data.duration:
        return np.inf
    late = acts[acts > data.duration + _GRACE]
    if len(late) > _STRAYS or last > 1.5 * data.duration:
        raise ValueError(
            f"has events until {last:,.0f} s, far past the rig file's duration of "
            f"{data.duration:,.0f} s: check that, and its unit"
        )
    # The header's times are whole seconds.
    return (
        min(data.duration, max(clock, last))
        if clock and clock + 1 < data.duration
        else data.duration
    )
