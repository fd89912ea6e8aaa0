"""Whether the values that a program writes are times, and in what unit."""

from typing import NamedTuple

import numpy as np

from chamber.checking.contingencies.timeline import STRIDE, Times, latest
from chamber.checking.saved.events import START, Event, Events
from chamber.core.tape import Floats

GAP: Event = ("GAP", 0)
"""The origin of times that each count from the list's last entry."""
MOST = 0.7
"""The share of values that must keep to a clock. The rest may span its pauses and restarts."""

_UNITS = np.array([60.0, *(step / 10**power for power in range(13) for step in (1, 0.5, 0.2))])


class Clock(NamedTuple):
    unit: float
    """The seconds that 1 stands for."""
    origin: Event
    """START for a clock that runs on, or what each time counts from."""


def clock_of(writes: Times, values: Floats, entries: Times, events: Events) -> Clock | None:
    """Return the clock that `values` keep to. `entries` are all the writes to their list."""
    starts = events.moments[START]
    if unit := _running(writes, values, events, apart=30, slack=1.1):
        return Clock(unit, START)
    marks = np.union1d(entries, starts)
    gaps = (writes - np.maximum(latest(marks, writes), marks[0])) * events.tick
    if unit := unit_of(gaps, values, slack=0.21):
        return Clock(unit, GAP)
    for event in sorted(events.moments, key=lambda each: each[0] == "R"):
        if unit := unit_of(events.since(event, writes), values, slack=0.11):
            return Clock(unit, event)
    unit = _running(writes, values, events, apart=1, slack=0.11)
    return Clock(unit, START) if unit else None


def _running(
    writes: Times, values: Floats, events: Events, apart: float, slack: float
) -> float | None:
    """Return the unit of a clock that gains as much as time does, between writes so far `apart`."""
    moments = np.append(events.moments[START], writes)
    order = np.argsort(moments, kind="stable")
    moments, values = moments[order], np.append(np.zeros(len(order) - len(writes)), values)[order]
    later = np.minimum(np.searchsorted(moments, moments + apart / events.tick), len(moments) - 1)
    ticks = moments[later] - moments
    paired = (ticks >= apart / events.tick) & (ticks < STRIDE // 2)
    return unit_of(ticks[paired] * events.tick, (values[later] - values)[paired], slack)


def unit_of(seconds: Floats, values: Floats, slack: float) -> float | None:
    """Return the round unit in which most `values` are these `seconds`, to within `slack`."""
    telling = (values > 0) & (seconds > 2 * slack)
    if not telling.any():
        return None
    ratio = np.median(seconds[telling] / values[telling])
    unit = float(f"{_UNITS[np.argmin(np.abs(np.log(_UNITS / ratio)))]:.1g}")
    fits = np.abs(values * unit - seconds) <= slack
    return unit if min(fits.mean(), fits[telling].mean()) >= MOST else None
