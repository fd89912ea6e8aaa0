"""Plays a log's events to the same senses and tally that run live."""

from collections.abc import Sequence
from math import isnan, nan
from typing import Any

import numpy as np

from chamber.core.bird.agent import Agent
from chamber.core.bird.senses import Senses
from chamber.core.clock import Clock
from chamber.core.events import (
    COLOURED_PORTS,
    HOPPER,
    HOUSE,
    LIGHT_OFF,
    LIGHT_ON,
    NO_DETAIL,
    PECK,
    REWARD,
    REWARD_END,
    SESSION_END,
    TRIAL_START,
    UNLIT,
    VARIABLE,
    WHITE,
)
from chamber.core.tally import Tally
from chamber.core.tape import Bytes, Cells, Ints, shared
from chamber.engines.compiled.shapes import shape_of
from chamber.io.columns import EventColumns
from chamber.io.late_pecks import late_pecks, moved
from chamber.io.rig.meaning import FORCED
from chamber.io.write import Header

RESOLUTION = 1e-6
"""A log's times are read to the microsecond."""
WORTH_COMPILING = 1_000_000
"""Events that take Python about as long to tally as Numba takes to load."""
_TICKS = round(1 / RESOLUTION)


def key_set(headers: Sequence[Header], events: EventColumns) -> int:
    """Every port that is a key in these logs, as `Senses` takes them."""
    offered = (events.event == PECK) | ((events.event == LIGHT_ON) & (events.value != 0))
    names = {events.ports[key] for key in np.unique(events.key[offered])}
    return _bits(names.union(*(header.get("keys", []) for header in headers)), events)


def _bits(names: Any, events: EventColumns) -> int:
    return sum(1 << events.ports.index(name) for name in names)


class Replay:
    """What a real log leaves out is filled in here, once, for tables and for agents alike.

    Keys that the header calls `always_available` are offered throughout. A peck of unknown effect
    counts if its key is available. Food with no logged end takes no time. An agent takes an unknown
    amount as 1, and the tally as NaN.
    """

    senses: Senses
    _times: Cells
    _events: Bytes
    _keys: Bytes
    _details: Ints
    _values: Cells
    _slots: list[int]
    _ends: list[int]
    _always: list[int]
    _food_ends: list[bool]
    _forced_detail: int
    _forced: float
    _withdrawn: int
    """The tick at which a key of this trial last went dark, or -1."""

    def __init__(
        self, senses: Senses, headers: Sequence[Header], events: EventColumns, variables: list[str]
    ) -> None:
        """`senses` needs a clock of `RESOLUTION`, and a tally with room for the `variables`."""
        self.senses = senses
        ends = np.cumsum([header["events"] for header in headers])
        pecks, places = late_pecks(events, ends)
        order = moved(len(events.time), pecks, places) if len(pecks) else slice(None)
        self._times, self._values = shared(events.time[order]), shared(events.value[order])
        self._events = Bytes(np.ascontiguousarray(events.event[order], np.int8).data)
        self._keys = Bytes(np.ascontiguousarray(events.key[order], np.int8).data)
        self._details = Ints(np.ascontiguousarray(events.detail[order], np.int32).data)
        slots = {name: slot for slot, name in enumerate(variables)}
        self._slots = [slots.get(detail, -1) for detail in events.details]
        self._ends = ends.tolist()
        self._always = [_bits(header.get("always_available", []), events) for header in headers]
        food_ends = np.searchsorted(np.flatnonzero(events.event == REWARD_END), ends)
        self._food_ends = (np.diff(food_ends, prepend=0) > 0).tolist()
        self._forced_detail = events.details.index(FORCED) if FORCED in events.details else -2
        self._forced, self._withdrawn = nan, -1

    def run(self) -> None:
        for session in range(len(self._ends)):
            self.play_session(session)

    def play_session(self, session: int) -> None:
        senses, always = self.senses, self._always[session]
        senses.clock.now = 0
        senses.session_start()
        if always:
            senses.light_on(always, WHITE, always)
        self._forced = nan
        first = self._ends[session - 1] if session else 0
        end = self._play(first, self._ends[session], self._food_ends[session])
        self._close_trial()
        if end < 0:
            senses.session_end(NO_DETAIL, self._is_unfinished(always, -1))
        elif isnan(self._values[end]):
            senses.session_end(self._details[end], self._is_unfinished(always, senses.clock.now))
        else:
            senses.session_end(self._details[end], self._values[end] == 1)

    def _play(self, first: int, last: int, food_ends: bool) -> int:
        """Play the rows that are within the session. Give the row of its end, or else -1."""
        senses, clock, view = self.senses, self.senses.clock, self.senses.view
        times, events, keys, values = self._times, self._events, self._keys, self._values
        now, end = 0.0, -1
        for row in range(first, last):
            time, event = times[row], events[row]
            if time != now:
                if time < 0 or end >= 0:
                    continue
                if senses.unsettled:
                    senses.settle()
                now, clock.now = time, int(time * _TICKS + 0.5)
            if event == LIGHT_ON:
                self._light_on(1 << keys[row], self._details[row], values[row] != 0)
            elif event == LIGHT_OFF:
                port = 1 << keys[row]
                if port & view.available:
                    self._withdrawn = clock.now
                senses.light_off(port)
            elif event == PECK:
                port, effect = 1 << keys[row], values[row]
                if senses.unsettled:
                    senses.settle()
                if port & view.available or not isnan(effect):
                    senses.about_to_peck()
                senses.peck(port, effect != 0)
            elif event == TRIAL_START:
                self._close_trial()
                senses.tally.trial_start()
                self._withdrawn = -1
            elif event == VARIABLE:
                self._variable(self._details[row], values[row])
            elif event == REWARD:
                self._reward(values[row], food_ends)
            elif event == REWARD_END:
                senses.reward_end()
            elif event == SESSION_END:
                end = row
        return end

    def _light_on(self, port: int, detail: int, offered: bool) -> None:
        senses = self.senses
        if port & senses.view.lit:
            senses.light_off(port)
        colour = detail if 0 <= detail <= UNLIT and port < 1 << COLOURED_PORTS else WHITE
        senses.light_on(port, colour, port & senses.view.keys if offered else 0)

    def _variable(self, detail: int, value: float) -> None:
        if detail == self._forced_detail:
            self._forced = value
        elif self._slots[detail] >= 0:
            self.senses.tally.variable(self._slots[detail], value)

    def _reward(self, amount: float, food_ends: bool) -> None:
        senses = self.senses
        senses.reward(1.0 if isnan(amount) else amount)
        if isnan(amount):
            senses.tally.food = senses.tally.amount = nan
        if not food_ends:
            senses.reward_end()

    def _is_unfinished(self, always: int, end: int) -> bool:
        """Keys that went dark before the tick of the `end`, and not with it, make an omission."""
        tally, on_offer = self.senses.tally, self.senses.view.available & ~always
        omitted = self._withdrawn >= 0 and self._withdrawn != end and not on_offer
        return tally.in_trial and not tally.choice and tally.fed < 0 and not omitted

    def _close_trial(self) -> None:
        if not isnan(self._forced):
            self.senses.tally.forced, self._forced = self._forced != 0, nan


def tallied(headers: Sequence[Header], events: EventColumns, variables: list[str]) -> Tally:
    """The trials and sessions of these logs."""
    trials = int(np.count_nonzero(events.event == TRIAL_START))
    tally = Tally(Clock(RESOLUTION), len(variables), len(headers), trials + 1)
    replay = Replay(Senses(Agent(), tally, ~(HOUSE | HOPPER)), headers, events, variables)
    if len(events.time) < WORTH_COMPILING:
        replay.run()
    else:
        from chamber.engines.compiled import kernel

        kernel.run_in_place(replay, shape_of(Replay, {}))
    return tally
