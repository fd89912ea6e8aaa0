"""Turns a real rig's recording into a log. Events keep the file's order, and none is dropped."""

from collections import Counter
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import combinations
from typing import Any

import numpy as np

from chamber.core.events import (
    CODE,
    EVENTS,
    LIGHT_ON,
    PECK,
    REWARD,
    SESSION_END,
    SESSION_START,
    TRIAL_START,
    VARIABLE,
)
from chamber.core.ports import PORTS
from chamber.io.columns import EVENT_COLUMNS, EventColumns, coded, rows_of
from chamber.io.defaults import LAG
from chamber.io.header import MOST_EVENTS, Header
from chamber.io.late_pecks import late_pecks, moved
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import Meaning, Recording
from chamber.io.rig.session_span import Span, span_of

Choices = tuple[tuple[Meaning, ...], ...]
"""For each code, the rows that it becomes."""
_BEYOND_CHANCE = 3
"""Times that a code must share its tick with another, if it always does, to be its echo."""


def translate(recording: Recording, data: Data) -> tuple[Header, EventColumns, list[str]]:
    """Turn a rig's codes into a log's header and events, with any doubts to tell the user."""
    legend = [row for meant in data.legend.values() for row in meant]
    keys = list(
        dict.fromkeys(str(row.key) for row in legend if row.event == PECK and row.value != 0)
    )
    events, span = _events(recording, _choices(recording, data, keys), data)
    _refuse_swapped_rewards(events)
    mapped = {row.event for row in legend}
    lit = {row.key for row in legend if row.event == LIGHT_ON}
    noted = events.detail[(events.event == VARIABLE) & ~np.isnan(events.value)].tolist()
    header: Header = {
        **recording.header,
        "events": len(events.time),
        "offset": span.start,
        "ports": list(dict.fromkeys([*PORTS, *(row.key for row in legend if row.key)])),
        "keys": keys,
        "always_available": [key for key in keys if key not in lit],
        "unrecorded": [n for n, e in (("pecks", PECK), ("rewards", REWARD)) if e not in mapped],
        "variables": list(dict.fromkeys(events.details[each].partition("=")[0] for each in noted)),
        "rig": data.table,
    }
    return header, events, span.doubts


def _choices(recording: Recording, data: Data, keys: list[str]) -> Choices:
    uses = Counter(data.legend.values())

    def completed(row: Meaning, code: str | None) -> Meaning:
        if row.event == LIGHT_ON and row.value is None:  # only a key can be on offer
            row = row._replace(value=float(row.key in keys))
        if code and row.detail is None:  # codes that mean the same can still be told apart
            row = row._replace(detail=code)
        return row

    return tuple(
        tuple(completed(row, plain.detail if uses[meant] > 1 else None) for row in meant)
        or (plain,)
        for meant, plain in zip(recording.meant, recording.plain, strict=True)
    )


def _events(recording: Recording, choices: Choices, data: Data) -> tuple[EventColumns, Span]:
    """Return the events, timed from the session's start, and where the session lies among them.

    Codes outside the session, and a reward's later pellets, stay as the plain codes that they were.
    """
    time, code = recording.time, recording.code
    if (time[1:] < time[:-1]).any():
        order = np.argsort(time, kind="stable")
        time, code = time[order], code[order]
    for event in PECK, TRIAL_START, *([REWARD] if data.same_reward is None else []):
        _refuse_echoes(event, recording, time, code)
    rows = cache(partial(_rows_with, code=code, choices=choices))
    starts, ends = rows(SESSION_START), rows(SESSION_END)
    span = span_of(time, rows, recording, data)
    time, end = np.round(time - span.start, 6), span.length
    stays_plain = (time < 0) | (time > end)
    stays_plain[starts[1:]] = stays_plain[ends[1:]] = True
    amounts = None
    if data.same_reward is not None:
        pellets = np.setdiff1d(rows(REWARD), np.flatnonzero(stays_plain))
        is_first = np.round(np.diff(time[pellets], prepend=-np.inf), 6) > data.same_reward
        amounts = np.add.reduceat(_amounts(choices)[code[pellets]], np.flatnonzero(is_first))
        stays_plain[pellets[~is_first]] = True
    if stays_plain.any():
        code = code + stays_plain * len(choices)
    choices = (*choices, *zip(recording.plain), (Meaning(SESSION_END),))
    if end < np.inf and not len(ends):
        at = np.searchsorted(time, end, "right")
        time, code = np.insert(time, at, end), np.insert(code, at, len(choices) - 1)
    events = _expanded(time, code, choices)
    if amounts is not None:
        events.value[events.event == REWARD] = amounts
    return events, span


def _refuse_swapped_rewards(events: EventColumns) -> None:
    """Refuse a key's rewards if they keep coming with another key's pecks, and not with its own."""
    rewards = (events.event == REWARD).nonzero()[0]
    if not (keys := set(events.key[rewards].tolist()) - {-1}):
        return
    pecks = ((events.event == PECK) & (events.value != 0)).nonzero()[0]
    for key in sorted(keys):
        fed, is_own = events.time[rewards[events.key[rewards] == key]], events.key[pecks] == key
        if (others := _prompt(fed, events.time[pecks[~is_own]])) < _BEYOND_CHANCE:
            continue
        own = _prompt(fed, events.time[pecks[is_own]])
        only_others = _prompt(fed, events.time[pecks]) - own
        are_mixed = only_others >= max(
            _BEYOND_CHANCE, len(fed) / 20, 10 * (len(fed) - own - only_others)
        )
        if are_mixed or (2 * others > len(fed) and 4 * own < others):
            raise ValueError(
                f"{others:,} of its {len(fed):,} rewards for '{events.ports[key]}' come with a "
                f"peck on another key, and {own:,} with one on that: are two of the rig file's "
                "codes swapped or alike? A reward's key is the one that earned it"
            )


def _prompt(rewards: Any, pecks: Any) -> int:
    """Count the rewards that come with one of these pecks."""
    before, until = pecks.searchsorted(rewards - LAG), pecks.searchsorted(rewards, "right")
    return int(np.count_nonzero(until > before))


def _refuse_echoes(event: int, recording: Recording, time: Any, code: Any) -> None:
    """Refuse two codes for one event, such as a reinforcer and the feeder's coming on."""
    if not (counted := _rivals(event, tuple(recording.meant))):
        return
    rows = _rows_with(event, code, counted)
    time, code = time[rows], code[rows]
    shared = np.flatnonzero((time[1:] == time[:-1]) & (code[1:] != code[:-1]))
    pairs = Counter(map(frozenset, np.stack([code[shared], code[shared + 1]], 1).tolist()))
    for pair, count in pairs.items():
        keys = {row.key for one in pair for row in recording.meant[one] if row.event == event}
        always = any(count >= np.count_nonzero(code == one) for one in pair)
        if always and count >= _BEYOND_CHANCE and len(keys - {None}) < 2:
            names = " and ".join(sorted(str(recording.plain[one].detail) for one in pair))
            cure = ", or set same_reward if they are its pellets" if event == REWARD else ""
            raise ValueError(
                f"the codes {names} come together on one tick, {count:,} times, so that one "
                f"{EVENTS[event]} would count twice: keep one of them in the rig file{cure}"
            )


@lru_cache(256)
def _rivals(event: int, meant: Choices) -> Choices:
    """Return the codes' rows that count, or nothing if no two codes can mean one such event."""
    counted = tuple(tuple(row for row in rows if row.value != 0) for rows in meant)
    keys = filter(None, ({row.key for row in rows if row.event == event} for rows in counted))
    return counted * any(len((a | b) - {None}) < 2 for a, b in combinations(keys, 2))


def _rows_with(event: int, code: Any, choices: Choices) -> Any:
    """Return the rows whose code means this event."""
    has = np.zeros(len(choices), bool)
    has[[at for at, rows in enumerate(choices) for row in rows if row.event == event]] = True
    return has.take(code).nonzero()[0]


def _amounts(choices: Choices) -> Any:
    """Return the amount of each code's reward, or NaN where it has none."""
    rewards = (next((row.value for row in rows if row.event == REWARD), None) for rows in choices)
    return np.array([*rewards], float)


def _expanded(time: Any, code: Any, choices: Choices) -> EventColumns:
    """Return a row for each meaning of each code."""
    counts = np.bincount(code, minlength=len(choices)).tolist()
    used = tuple(rows if count else () for rows, count in zip(choices, counts, strict=True))
    kinds, sizes, firsts = _kinds_of_row(used)
    pick = firsts.take(code)
    if several := max(map(len, used)) > 1:
        each = sizes[code]
        if each.sum() > MOST_EVENTS:
            raise ValueError(f"is over the limit of {MOST_EVENTS:,} events")
        within = np.arange(each.sum()) - np.repeat(np.cumsum(each) - each, each)
        time, pick = np.repeat(time, each), np.repeat(pick, each) + within
    event, key, detail, value = (getattr(kinds, name).take(pick) for name in EVENT_COLUMNS[2:])
    trial = np.zeros(len(time), np.int32)
    events = EventColumns(time, trial, event, key, detail, value, kinds.ports, kinds.details)
    if several and TRIAL_START in events.event:
        events = _with_early_trials(events, within > 0)
    np.cumsum(events.event == TRIAL_START, out=events.trial)
    return events


@lru_cache(64)
def _kinds_of_row(choices: Choices) -> tuple[EventColumns, Any, Any]:
    """Return all the codes' rows as columns, how many each code has, and where its own begin."""
    rows = [row for rows in choices for row in rows]
    sizes = np.array([len(rows) for rows in choices])
    keys, ports = coded([row.key or "" for row in rows])
    notes, details = coded([row.detail or "" for row in rows])
    kinds = np.array([row.event for row in rows], np.int8)
    values = np.array([row.value for row in rows], float)
    table = EventColumns(values, kinds, kinds, keys, notes, values, ports, details)
    return table, sizes, np.cumsum(sizes) - sizes


def _with_early_trials(events: EventColumns, follows: Any) -> EventColumns:
    """Move a trial's start ahead of a reward that is logged before the peck that starts it.

    This is for a code such as "trial_start, peck left", whose trial must hold that reward.
    """
    leads = (events.event == TRIAL_START) & np.roll(follows & (events.event == PECK), -1)
    unbounded = replace(events, event=np.where(leads, CODE, events.event))
    pecks, places = late_pecks(unbounded, [len(follows)])
    early = leads[pecks - 1] & (places < pecks)
    return rows_of(events, moved(len(follows), pecks[early] - 1, places[early]))
