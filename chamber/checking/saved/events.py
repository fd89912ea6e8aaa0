"""What happened in a program's traced sessions, and which of those events a write goes with."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chamber.checking.contingencies.timeline import STRIDE, Times, latest
from chamber.controllers.medstate.machine.trace import Trace
from chamber.io.rig.wiring import FEEDERS, MAGAZINE, Wiring

Event = tuple[str, int | str]
"""Such as ("R", 1), ("ON", 3), ("CALL", "ShockOn") or ("STOP", 0)."""
START: Event = ("START", 0)
STOP: Event = ("STOP", 0)

ALL = 0.97
"""A share that is as good as all, since a session's first and last moments may go unrecorded."""
LATEST = 0.25
"""Seconds by which a write may follow its event, as when a program polls its inputs."""
EARLIEST = 0.05
"""Seconds by which it may come before an output that the program is about to switch."""


class Match(NamedTuple):
    """An event that comes with each of some writes."""

    event: Event
    met: Times
    """Those of its occurrences that have a write."""
    share: float
    """Their share of all its occurrences."""
    lag: float
    """The mean seconds between the event and the write."""


class Events:
    """The moments of each input and effect, from START on. An input that is held counts once.

    Moments are in ticks, and the sessions lie end to end as on a `Timeline`.
    """

    def __init__(self, traces: Sequence[Trace], wiring: Wiring) -> None:
        self.wiring, self.tick = wiring, wiring.program.resolution
        found: dict[Event, list[int]] = defaultdict(list)
        for session, trace in enumerate(traces):
            found[START].append(session * STRIDE + trace.start)
            for tick, word, what in trace.events:
                if tick >= trace.start and word in ("R", "K", "ON", "OFF", "CALL", "STOP"):
                    found[word, what].append(session * STRIDE + tick)
        self.moments: dict[Event, Times] = {}
        for event, ticks in found.items():
            moments = np.unique(ticks)
            if event[0] == "R" and str(event[1]) in wiring.program.level:
                moments = moments[np.diff(moments, prepend=-2) > 1]
            self.moments[event] = moments
        outputs = wiring.wired_outputs.items()
        self.feeders = [("ON", port) for port, each in outputs if each.name in FEEDERS]

    def matches(self, writes: Times) -> list[Match]:
        """Return the events that come with nearly all `writes`, the closest and fullest first."""
        found = []
        for event, moments in self.moments.items():
            lead = round(EARLIEST / self.tick) if event[0] in ("ON", "OFF", "CALL", "STOP") else 0
            nearest = latest(moments, writes, inclusive=True)
            if lead:
                coming = latest(moments, writes + lead, inclusive=True)
                nearest = np.where(nearest == writes, nearest, coming)
            lags = np.abs(writes - nearest) * self.tick
            if (close := lags <= LATEST).mean() >= ALL:
                met = np.unique(nearest[close])
                found.append(Match(event, met, len(met) / len(moments), float(lags[close].mean())))
        return sorted(found, key=lambda each: (each.share < ALL, round(each.lag, 2), -each.share))

    def since(self, event: Event, writes: Times) -> NDArray[np.float64]:
        """Return the seconds to each write from the last `event` before it, or else from START."""
        moments = np.union1d(self.moments[event], self.moments[START])
        return (writes - latest(moments, writes)) * self.tick

    def in_words(self, event: Event) -> str:
        """Return an event as a noun that can follow "each": "response on left"."""
        word, what = event
        if word == "R":
            name = self.wiring.inputs.get(str(what), f"input {what}")
            return "magazine entry" if name == MAGAZINE else f"response on {name}"
        if word in ("ON", "OFF"):
            name = self.wiring.outputs.get(str(what), f"output {what}")
            if ("ON", what) in self.feeders:
                return f"{'start' if word == 'ON' else 'end'} of food ({name.split()[0]})"
            return f"{'onset' if word == 'ON' else 'offset'} of {name}"
        named = {"K": f"K{what} pulse", "CALL": f"call of {what}"}
        return named.get(word, "session's start" if event == START else "session's end")
