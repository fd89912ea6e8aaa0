"""The roles of a log's keys: those that its header declares, and otherwise those that it shows."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from chamber.core.events import LIGHT_OFF, LIGHT_ON, PECK, REWARD, TRIAL_START
from chamber.core.ports import BOTH_SIDES, HOPPER, HOUSE, TOP, bits_of
from chamber.io.columns import EventColumns
from chamber.io.header import Header

LAG = 0.05
"""Seconds by which a program may log a reward after the peck that it comes with."""
LONGEST_DELAY = 120.0
"""Seconds by which a real rig's food may follow the response that earned it, in a log that has no
trials to bound it. The figure is assumed."""


@dataclass(frozen=True)
class KeyRoles:
    """Sets of ports, as bits. The lists have one for each session."""

    keys: int
    always_available: list[int]
    options: list[int]
    start_keys: list[int]
    inactive: list[int]
    bystanders: list[int]
    """Keys with no light that are no alternatives to the lit ones, as a spare centre key is."""


def key_roles(headers: Sequence[Header], events: EventColumns) -> KeyRoles:
    """Work out what a header leaves unsaid. This is the only place that does.

    A key that is pecked is always available if no session switches it, or if its own session
    switches no key at all. Keys that come on together are options, and the others are start keys.
    """
    ends = np.cumsum([header["events"] for header in headers], dtype=np.intp)

    def in_each(rows: Any) -> list[int]:
        bits = np.zeros(len(headers), np.int64)
        ports = np.left_shift(1, events.key[rows], dtype=np.int64)
        np.bitwise_or.at(bits, np.searchsorted(ends, rows, "right"), ports)
        return [int(each) for each in bits]

    def declared(header: Header, role: str) -> int:
        return bits_of(header.get("roles", {}).get(role, []), events.ports)

    is_peck, is_on = _without_repeats(events, ends), events.event == LIGHT_ON
    offers = np.flatnonzero(is_on & (events.value != 0))
    named = {key for header in headers for key in header.get("keys", [])}
    keys = _union([*in_each(np.flatnonzero(is_peck)), *in_each(offers)]) & ~(HOUSE | HOPPER)
    keys |= bits_of(named, events.ports)
    switched = [
        keys & each for each in in_each(np.flatnonzero(is_on | (events.event == LIGHT_OFF)))
    ]
    pecked = in_each(np.flatnonzero(is_peck & (events.value != 0)))
    unswitched = _union(pecked) & ~_union(switched)
    always = [
        bits_of(header["always_available"], events.ports) | (0 if lights else used)
        if "always_available" in header
        else unswitched * ("ports" not in header) | (0 if lights else used)
        for header, lights, used in zip(headers, switched, pecked, strict=True)
    ]
    at_once = (np.diff(events.time[offers]) == 0) & (np.diff(events.key[offers]) != 0)
    together = _union([*in_each(offers[1:][at_once]), *in_each(offers[:-1][at_once]), BOTH_SIDES])
    starts = [declared(each, "start_keys") for each in headers]
    options = [
        declared(each, "options") or together & ~own
        for each, own in zip(headers, starts, strict=True)
    ]
    starts = [own or (keys | TOP) & ~others for own, others in zip(starts, options, strict=True)]
    unpaid = _never_paid(events, ends)
    inactive = [declared(each, "inactive") or unpaid for each in headers]
    lit = _union(switched)
    paid = _union(in_each(np.flatnonzero((events.event == REWARD) & (events.key >= 0))))
    bystanders = [
        unlit & ~(lit | paid | own) if lit.bit_count() > 1 else 0
        for unlit, own in zip(always, options, strict=True)
    ]
    return KeyRoles(keys, always, options, starts, inactive, bystanders)


def _without_repeats(events: EventColumns, ends: Any) -> Any:
    """Mark the pecks, but for the many that are just like the event before them in the session."""
    is_peck, key, has_effect = events.event == PECK, events.key, events.value != 0
    is_new = np.ones(len(key) + 1, bool)
    is_new[1:-1] = ~is_peck[:-1] | (key[1:] != key[:-1]) | (has_effect[1:] != has_effect[:-1])
    is_new[ends] = True
    return is_peck & is_new[:-1]


def _never_paid(events: EventColumns, ends: Any) -> int:
    """Find the keys that earn nothing, in real logs that have no trials and name no reward's key.

    Other keys bring food at once. These next to never do, and food seldom follows them at all.
    """
    rewards = np.flatnonzero((events.event == REWARD) & (events.key < 0))
    if not len(rewards) or (events.event == TRIAL_START).any():
        return 0
    if not len(pecks := np.flatnonzero((events.event == PECK) & np.isnan(events.value))):
        return 0
    fed, pecked = (  # complex numbers sort by session, and then by time
        np.searchsorted(ends, rows, "right") + 1j * events.time[rows] for rows in (rewards, pecks)
    )
    last = np.searchsorted(pecked, fed, "right") - 1
    gap, keys = fed - pecked[last], events.key[pecks][last]
    follows = (last >= 0) & (gap.real == 0)
    at_once, later = (
        np.bincount(keys[follows & (gap.imag <= most)], minlength=len(events.ports))
        for most in (LAG, LONGEST_DELAY)
    )
    unpaid = (100 * at_once < at_once.sum()) & (10 * later < at_once.sum())
    return sum(1 << int(key) for key in np.flatnonzero(unpaid))


def _union(sets: list[int]) -> int:
    return reduce(operator.or_, sets, 0)
