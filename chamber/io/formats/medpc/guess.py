"""Finds how Med-PC sessions keep their events, by trying each layout on them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from statistics import median
from typing import Any

import numpy as np

from chamber.core.tape import Floats
from chamber.io.formats.medpc import SavedSession
from chamber.io.formats.medpc.layouts import decode, unpadded, unsealed
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import Recording
from chamber.io.rig.session_span import with_slack

UNITS = 1.0, 0.1, 0.01, 0.002, 0.001
"""Seconds, from the longest."""
_MOST_CODES = 80
_TRIED = 8
"""Sessions on which each layout is tried."""
_STEPS = 100, 1000, 10_000, 100_000, 1_000_000


def guess_layout(sessions: Sequence[SavedSession]) -> Data:
    """Return the layout that finds a few recurring codes in the longest arrays. Its unit is 1."""
    sessions = sorted(sessions, key=lambda each: -sum(_sizes(each).values()))[:_TRIED]
    sizes = sum((Counter(_sizes(session)) for session in sessions), Counter[str]())
    letters = [k for k, size in sizes.most_common() if 4 * size > max(sizes.values())]
    skip = int(any(unsealed(v[:1]).sum() < 0 for v in sessions[0].arrays.values()))
    layouts = list(_layouts(letters, sessions))
    pairs_last = sorted(layouts, key=lambda each: "code_array" in each)  # any two may pass for gaps
    for layout in [*layouts, *(each | {"times": "gaps"} for each in pairs_last)]:
        if _has_codes(sessions, data := Data(unit=1, skip=skip, **layout)):
            return data
    data = Data(layout="array-per-event", unit=1, skip=skip)
    rising = [k for k in sorted(sizes) if fits(sessions, data_of(k, data), k)]
    return replace(data, codes=dict.fromkeys(rising, ""))


def data_of(letter: str, data: Data) -> Data:
    """Return an `array-per-event` layout that reads just one array."""
    return replace(data, codes={letter: ""})


def _sizes(session: SavedSession) -> dict[str, int]:
    return {k: len(unpadded(unsealed(values))) for k, values in session.arrays.items()}


def _layouts(letters: list[str], sessions: Sequence[SavedSession]) -> Iterator[dict[str, Any]]:
    """Yield the ways in which these arrays may hold events, from the longest array on."""
    sizes = [Counter(_sizes(session)) for session in sessions]
    for letter in letters:
        for times, codes in permutations(letters, 2):
            apart = median(abs(own[times] - own[codes]) for own in sizes)
            if letter in (times, codes) and apart <= min(1, sizes[0][letter] / 9):
                yield {"layout": "time+code", "array": times, "code_array": codes}
        yield {"layout": "time.code", "array": letter}
        values = np.concatenate([own.arrays.get(letter, []) for own in sessions])
        yield {"layout": "time*code", "array": letter, "code_step": _code_step(values)}
        for step in _STEPS[1:]:
            yield {"layout": "code+time", "array": letter, "code_step": step}


def _code_step(values: Floats) -> int:
    """Return the step past which a digit of the time joins the code, and makes many more."""
    kinds = {step: len(np.unique(values % step)) for step in _STEPS}
    step = max(step for step in _STEPS if kinds[step] <= 1.5 * kinds[_STEPS[0]])
    usual = Data().code_step
    return usual if kinds[step] == kinds[usual] or len(values) < 2 * kinds[step] else step


def _has_codes(sessions: Sequence[SavedSession], data: Data) -> bool:
    """Whether a layout gives a few codes that come again and again, and are no digits of a time."""
    found = recordings(sessions, data)
    counts = codes_in(found)
    if 2 * len(found) <= len(sessions) or not 1 < len(counts) <= _MOST_CODES:
        return False
    if 20 * sum(len(np.unique(each.time)) for each in found) < counts.total():
        return False  # too few times to be a clock's
    if data.times == "gaps" and (
        len(counts) >= min(_MOST_CODES / 2, counts.total() / 5) or data.layout == "code+time"
    ):
        return False  # almost any numbers would pass
    if data.layout == "time+code":
        if any("." in code for code in counts):
            return False
        if data.times == "absolute" and any((np.diff(each.code) < 0).any() for each in found):
            return True  # whole numbers in no order, beside as many times
    elif not any(np.any(each.time) for each in found):
        return False
    elif data.layout == "time*code" and data.times == "absolute":
        whole = [replace(each, time=each.time * data.code_step) for each in found]
        if unit_by_clock(found, UNITS) and not unit_by_clock(whole, UNITS):
            return True  # the values are too large to be plain times in any unit
    if 2 * len(counts) > counts.total():
        return False
    zeros = sum(count for code, count in counts.items() if not code.strip("0"))
    is_even = max(counts.values()) < 3 * counts.total() / len(counts)
    if data.layout == "code+time":
        return 2 * zeros < counts.total()
    return not (zeros and (is_even or 2 * zeros > counts.total()))


def recordings(sessions: Sequence[SavedSession], data: Data) -> list[Recording]:
    """Return the recordings of those sessions that a layout can read."""
    found = []
    for session in sessions:
        with suppress(ValueError):
            found.append(decode(session, data))
    return found


def fits(sessions: Sequence[SavedSession], data: Data, letter: str | None = None) -> bool:
    """Whether a layout reads most sessions, or most of those that have the array `letter`."""
    sessions = [each for each in sessions if letter is None or letter in each.arrays]
    return 4 * len(recordings(sessions, data)) >= 3 * len(sessions)


def codes_in(found: Sequence[Recording]) -> Counter[str]:
    counts = Counter[str]()
    for each in found:
        seen = np.bincount(each.code, minlength=len(each.plain)).tolist()
        counts.update({str(row.detail): n for row, n in zip(each.plain, seen, strict=True)})
    return counts


def unit_by_clock(found: Sequence[Recording], units: Sequence[float]) -> tuple[float, float] | None:
    """Return the longest unit that the files' clocks allow, and the share of them that it fills.

    `found` were read with a unit of 1.
    """
    ends = [(each.time.max(), each.saved_after) for each in found if len(each.time)]
    timed = [(last, clock) for last, clock in ends if clock]
    for unit in sorted(units, reverse=True) if timed else ():
        if 10 * sum(last * unit > with_slack(clock) for last, clock in timed) <= len(timed):
            return unit, median(last * unit / clock for last, clock in timed)
    return None
