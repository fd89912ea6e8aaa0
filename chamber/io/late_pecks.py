"""Puts cause before effect, where a real rig logs a peck after what it brought about."""

from functools import cache
from typing import Any

import numpy as np

from chamber.core.events import LIGHT_OFF, LIGHT_ON, PECK, REWARD, REWARD_END, TRIAL_START
from chamber.io.columns import EventColumns

_LONGEST_TICK = 100
"""Rows to look over, on either side of a peck, for what it caused."""
_NO_KEY = 255
"""-1, as a byte."""


def late_pecks(events: EventColumns, ends: Any) -> tuple[Any, Any]:
    """Find the pecks that a rig logged out of turn, and the row that each belongs before.

    A program may log, on one tick, the reward and the change of lights, and only then the peck.
    `ends` are the rows at which sessions end.
    """
    event, time = events.event, events.time
    pecks = np.flatnonzero((event == PECK) & np.isnan(events.value))
    if not len(pecks := pecks[time[pecks] == time[pecks - 1]]):
        return pecks, pecks
    is_edge = np.concatenate([[True], time[1:] != time[:-1], [True]])  # of a tick
    is_edge[ends] = True
    edges = np.flatnonzero(is_edge)
    tick = np.searchsorted(edges, pecks, "right")
    starts = np.maximum(edges[tick - 1], pecks - _LONGEST_TICK)
    stops = np.minimum(edges[tick], pecks + _LONGEST_TICK)
    outputs = np.flatnonzero((event == REWARD) | (event == LIGHT_ON) | (event == LIGHT_OFF))
    near = (np.searchsorted(outputs, starts) < np.searchsorted(outputs, stops)) & (starts < pecks)
    pecks, starts, stops = pecks[near], starts[near], stops[near]  # the few that need a closer look
    columns = event, events.key, events.value != 0
    kinds, keys, offers = (column.astype(np.int8).tobytes() for column in columns)
    lit = _was_lit(events, pecks, starts, ends)
    each = zip(pecks.tolist(), starts.tolist(), stops.tolist(), lit.tolist(), strict=True)
    place = cache(_place)  # a program has few kinds of tick
    found = [place(kinds[a:z], keys[a:z], offers[a:z], row - a, on) for row, a, z, on in each]
    places = starts + np.array(found, int)
    return pecks[places != pecks], places[places != pecks]


def _was_lit(events: EventColumns, pecks: Any, starts: Any, ends: Any) -> Any:
    """Whether each peck's key was lit before the row that `starts` its tick."""
    switches = np.flatnonzero((events.event == LIGHT_ON) | (events.event == LIGHT_OFF))
    firsts = np.append(0, ends)[np.searchsorted(ends, pecks, "right")]
    lit = np.zeros(len(pecks), bool)
    for key in np.unique(events.key[pecks]):
        own = switches[events.key[switches] == key]
        last = np.append(-1, own)[np.searchsorted(own, starts)]
        lit |= (events.key[pecks] == key) & (last >= firsts) & (events.event[last] == LIGHT_ON)
    return lit


def _place(kinds: bytes, keys: bytes, offers: bytes, at: int, was_lit: bool) -> int:
    """Return the earliest row of a tick that the peck `at` may have caused, or else its own."""
    tick = list(zip(kinds, keys, strict=True))
    key, before = keys[at], tick[:at]
    if PECK in kinds[:at] and ((PECK, key) in before or (REWARD, key) not in tick):
        # What follows an earlier peck is its doing, and so a reward for its key must come first.
        paid = kinds.index(REWARD, at) if REWARD in kinds[at:] else at
        rival = (PECK, keys[paid]) in before and (PECK, keys[paid]) not in tick[at:paid]
        return paid + 1 if paid > at and rival else at
    just_offered = not was_lit and (LIGHT_ON, key) in before
    place, in_reach = at, True
    for row in reversed(range(at)):
        event, port = tick[row]
        if just_offered and event == LIGHT_ON and offers[row]:
            break
        if (event == REWARD and port in (key, _NO_KEY)) or (event == LIGHT_OFF and port == key):
            place, in_reach = row, True
        elif event in (TRIAL_START, REWARD_END):  # other lights before these are not its doing
            in_reach = False
        elif event in (LIGHT_ON, LIGHT_OFF) and in_reach:
            place = row
    return place


def moved(count: int, rows: Any, places: Any) -> Any:
    """Return the order of `count` rows, once `rows` are put ahead of their `places`."""
    place = np.arange(count, dtype=float)
    place[rows] = places - 0.5
    return np.argsort(place, kind="stable")
