"""Cuts each session into periods, in which the lights, the stage and the variables stand still."""

from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from chamber.core.bird.senses import Senses
from chamber.core.bird.view import colour_in
from chamber.core.ports import COLOURED_PORTS, COLOURS, HOPPER, each
from chamber.core.tape import Cells, Longs, shared
from chamber.io import tables
from chamber.io.columns import EventColumns

DARK = "dark"
"""The stimulus when no light is on."""
_SESSION, _TRIAL_ROW, _STATE, _LIT, _COLOURS, _FEEDING, _FREE_REWARDS, _WIDTH = range(8)


class Scenes:
    """Notes what is on in each period, as `Replay` plays a log to the senses.

    Events on one tick make one change, unless a response comes between them.
    """

    senses: Senses
    changed: bool
    """Whether the present period is over."""
    trial_row: int
    """The event that began the present trial, or -1."""
    state: int
    count: int
    cells: Longs
    starts: Cells
    ends: Cells

    _session: int
    _first: int  # the session's first period

    def __init__(self, senses: Senses, most: int) -> None:
        """Make room for the `most` periods that there can be. With none, they are not kept."""
        self.senses, self.count = senses, 0
        self.cells = Longs(np.zeros(_WIDTH * most, np.int64).data)
        self.starts, self.ends = shared(np.empty(most)), shared(np.empty(most))
        self.session_start(0)

    def session_start(self, session: int) -> None:
        self._session, self._first, self.changed = session, self.count, True
        self.trial_row = self.state = -1

    def begin(self) -> None:
        """Begin a period now."""
        self.changed = False
        if self.count == len(self.starts):
            return
        view, clock = self.senses.view, self.senses.clock
        cells, at = self.cells, _WIDTH * self.count
        cells[at + _SESSION], cells[at + _TRIAL_ROW] = self._session, self.trial_row
        cells[at + _STATE], cells[at + _FEEDING] = self.state, view.feeding
        cells[at + _LIT], cells[at + _COLOURS] = view.lit, view.colours
        self.starts[self.count] = now = clock.seconds(clock.now)
        self._end_at(now)
        self.count += 1

    def free_reward(self) -> None:
        """Count food that no response earned, in the period that led up to it."""
        if self.count == self._first:
            self.begin()
        self.cells[_WIDTH * (self.count - 1) + _FREE_REWARDS] += 1

    def session_end(self, is_logged: bool) -> None:
        """End the last period. If the session's end is not logged, its length is unknown."""
        if self.changed and not is_logged:
            self.begin()
        self._end_at(self.senses.clock.seconds(self.senses.clock.now) if is_logged else nan)

    def _end_at(self, time: float) -> None:
        if self.count > self._first:
            self.ends[self.count - 1] = time

    def column(self, field: int) -> Any:
        return np.asarray(self.cells)[field : _WIDTH * self.count : _WIDTH]

    def colours_of(self, periods: Any, ports: Any) -> pd.Categorical:
        """Return the colour of each port in its period. It is empty where the port was off."""
        hues = np.full(len(ports), -1, np.int8)
        for port in map(int, pd.unique(ports)):
            hue = self.column(_COLOURS) >> 4 * min(port, COLOURED_PORTS) & 15
            shown = np.where(self.column(_LIT) >> port & 1, hue, -1).astype(np.int8)
            np.copyto(hues, shown[periods], where=ports == port)
        return tables.words(hues, COLOURS)


def period_table(
    scenes: Scenes,
    sessions: pd.DataFrame,
    events: EventColumns,
    order: Any,
    unlit: list[int],
    first_trials: Any,
) -> pd.DataFrame:
    """Make `run.periods`, from `events` that were played in this `order`.

    `unlit` has each session's keys that are always available, and so have no light to show.
    `first_trials` are those under way as each session's events begin.
    """
    session, trial_row, lit = map(scenes.column, (_SESSION, _TRIAL_ROW, _LIT))
    start, end = (np.asarray(times)[: scenes.count] for times in (scenes.starts, scenes.ends))
    lights = lit & ~np.array(unlit, np.int64)[session] & ~HOPPER
    trial = np.where(
        trial_row < 0, first_trials[session], events.trial[np.append(order, 0)[trial_row]]
    )
    columns = {
        "trial": trial.astype(np.int32),
        "start": start,
        "seconds": (end - start).round(6),
        "stimulus": _named(events.ports, lights, scenes.column(_COLOURS)),
        "stage": tables.words(scenes.column(_STATE), events.details).remove_unused_categories(),
        "during_food": scenes.column(_FEEDING) != 0,
        "free_rewards": scenes.column(_FREE_REWARDS),
        "ports_on": lit,
    }
    lead = tables.labels(sessions, np.bincount(session, minlength=len(sessions)))
    return pd.DataFrame(lead | columns)


def _named(ports: Sequence[str], lit: Any, colours: Any) -> pd.Categorical:
    """Name all the lights that were on, as in "left red + right green"."""
    (first, lights), (second, hues) = pd.factorize(lit), pd.factorize(colours)
    codes, pairs = pd.factorize(first * len(hues) + second)
    names = [
        _stimulus(int(lights[pair // len(hues)]), int(hues[pair % len(hues)]), ports)
        for pair in pairs
    ]
    return pd.Categorical(pd.Index(names, dtype="str")).take(codes)


def _stimulus(lit: int, colours: int, ports: Sequence[str]) -> str:
    lights = (f"{ports[p.bit_length() - 1]} {COLOURS[colour_in(colours, p)]}" for p in each(lit))
    return " + ".join(lights) or DARK
