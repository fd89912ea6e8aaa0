"""The five ways in which Med-PC programs keep events in arrays, to read and to write."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chamber.core.events import CODE, PECK, REWARD
from chamber.core.tape import Floats
from chamber.io.formats.medpc.session import MOST_DIGITS, SavedSession
from chamber.io.header import MOST_DECIMALS, Header
from chamber.io.rig.checks import needs_a_section
from chamber.io.rig.file import Data, variable_in
from chamber.io.rig.meaning import Meaning, Recording

SEAL = -987.987
"""Ends an array's data."""
_LONGEST_STEP_BACK = 1.0
"""Seconds. Times that fall by more are not times since the session began."""
_WHOLE_TICKS = "time.code", "time*code"


def header_of(session: SavedSession, without: frozenset[str] = frozenset()) -> Header:
    """Make a header of all that a session holds, but for the arrays named in `without`."""
    start, _ = session.when("Start"), session.when("End")  # either may be refused
    return {
        "synthetic": session.synthetic,
        "subject": session.subject,
        "start": start.isoformat() if start else None,
        **session.simulated_as,
        "medpc": session.header,
        "decimals": session.decimals,
        "comments": session.comments,
        "scalars": session.scalars,
        "arrays": {k: values.tolist() for k, values in session.arrays.items() if k not in without},
    }


def legend_of(data: Data, decimals: int) -> dict[str, tuple[Meaning, ...]]:
    """Map the rig file's codes to their meanings, spelt as in a log printed with `decimals`."""
    legend = {}
    for code, meant in data.legend.items():
        if (name := _spelt(code.strip(), data.layout, decimals)) in legend:
            raise ValueError(f"the rig file has the code {name} twice")
        legend[name] = meant
    return legend


def spelt(code: str, data: Data, decimals: int) -> str:
    """Spell a code in its one standard way: .12 and 120 are the same in a `time.code` array."""
    return _spelt(code, data.layout, decimals)


@lru_cache(4096)
def _spelt(code: str, layout: str | None, decimals: int) -> str:
    if layout == "array-per-event":
        if re.fullmatch("[A-Za-z]", code):
            return code.upper()
    elif layout != "time.code":
        if re.fullmatch(r"-?\d+(\.\d*)?", code):
            return _plain(float(code))
    elif digits := re.fullmatch(r"(0?\.)?(\d+)", code):
        if not digits[1] and len(code) < min(3, decimals):
            raise ValueError(
                f'the rig file\'s code "{code}" is ambiguous: write its digits as they are '
                f'printed after the point, "{code:0<{decimals}}" or "{code:0>{decimals}}"'
            )
        return digits[2].rstrip("0").ljust(decimals, "0")
    kind = "an array's letter" if layout == "array-per-event" else "a number"
    raise ValueError(f'the rig file\'s code "{code}" should be {kind}')


@lru_cache(4096)
def _plain(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def has_events(session: SavedSession, data: Data) -> bool:
    """Whether a session has any of the arrays that a rig file reads."""
    letters = [*data.arrays.values()] or [*legend_of(data, session.decimals)]
    lone_markers = session.scalars if data.skip else {}
    return not letters or any(k in session.arrays or k in lone_markers for k in letters)


def decode(session: SavedSession, data: Data) -> Recording:
    """Read the events out of a session's arrays."""
    legend = legend_of(data, session.decimals)
    if data.layout == "array-per-event":
        letters = names = [k for k in legend if legend[k] or k in session.arrays]
        arrays = _from_element_1({k: unpadded(_array(session, k, data)) for k in letters}, legend)
        each = [_seconds(_without_holes(arrays[k], data), k, data) for k in letters]
        time = np.concatenate([np.empty(0), *each])
        code = np.repeat(np.arange(len(each)), [len(times) for times in each])
    else:
        letters = list(data.arrays.values())
        _refuse_lost_digits(session, legend, data)
        ticks, codes = _unpack([_array(session, k, data) for k in letters], data, session.decimals)
        time, (code, found) = _seconds(ticks, letters[0], data), _numbered(codes)
        fraction = data.layout == "time.code"
        names = [f"{n:0{session.decimals}}" if fraction else _plain(n) for n in found.tolist()]
    plain = list(map(_as_it_is, names))
    header = header_of(session, frozenset(letters))
    seen = {written for written, name in zip(data.codes, legend, strict=True) if name in names}
    meant = [legend.get(name, ()) for name in names]
    clock = None if session.simulated_as else session.saved_after
    return Recording(header, time, code, plain, meant, seen, clock, _duration(session, data))


@lru_cache(4096)
def _as_it_is(code: str) -> Meaning:
    return Meaning(CODE, detail=code)


def _numbered(codes: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return each code's place among the distinct ones, and those."""
    ordered = np.sort(codes)
    distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    return distinct.searchsorted(codes), distinct


def _duration(session: SavedSession, data: Data) -> float | None:
    """Return the seconds that the rig file's `duration_variable` holds, if it names one."""
    if not (data.duration_variable and data.unit):
        return None
    letter, element, unit = variable_in(data.duration_variable)
    values = session.arrays.get(letter, np.empty(0))
    if element is None and letter in session.scalars:
        value = session.scalars[letter]
    elif element is not None and element < len(values):
        value = values[element]
    else:
        raise ValueError(f'has no variable for duration_variable = "{data.duration_variable}"')
    if value < 0:
        raise ValueError(f"its duration_variable holds {value:g}, which is no duration")
    return round(float(value) * (unit or data.unit), 6)


def _refuse_lost_digits(session: SavedSession, legend: Mapping[str, object], data: Data) -> None:
    """Refuse a `time.code` array whose large values were printed without their codes' ends."""
    kept = session.fewest_decimals.get(str(data.array))
    needed = max((len(code.rstrip("0")) for code in legend), default=0)
    if data.layout == "time.code" and kept is not None and kept < needed:
        raise ValueError(
            f"array {data.array}: its large values have only {kept} decimal(s), and so have lost "
            "part of their codes: the program needs a wider DISKFORMAT"
        )


def _from_element_1(
    arrays: dict[str, Floats], legend: dict[str, tuple[Meaning, ...]]
) -> dict[str, Floats]:
    """Drop the arrays' first elements, where the program left those unused.

    No animal responds at the very moment 0, so a response's array shows the program's habit. Other
    programs count an array's entries there, which shows if several arrays agree.
    """

    def means(letter: str, *events: int) -> bool:
        return any(row.event in events for row in legend[letter])

    used = {k: v for k, v in arrays.items() if len(v) and means(k, PECK, REWARD)}
    if len(used) > 1 and all(values[0] in (0, len(values) - 1) for values in used.values()):
        arrays = arrays | {k: np.append(0.0, values[1:]) for k, values in used.items()}
    zeros = {letter for letter, values in arrays.items() if len(values) and not values[0]}
    pecks = {letter for letter, values in arrays.items() if len(values) and means(letter, PECK)}
    if not pecks or pecks - zeros:
        zeros = {
            letter
            for letter in zeros
            if means(letter, PECK) or (means(letter, REWARD) and not pecks)
        }
    return {k: np.trim_zeros(values, "f") if k in zeros else values for k, values in arrays.items()}


def _without_holes(times: Floats, data: Data) -> Floats:
    """Drop a 0 among later times, which is an element that the program never set."""
    is_hole = (times == 0) & (np.maximum.accumulate(times) > 0) & (data.times != "gaps")
    return np.asarray(times[~is_hole])


def _array(session: SavedSession, letter: str, data: Data) -> Floats:
    if letter == session.may_go_on:
        raise ValueError(
            f"may be cut off in array {letter}, for its last line has no line break "
            "(if it is whole, end that line with Enter)"
        )
    if letter not in session.arrays:
        if data.layout == "array-per-event" and letter in session.scalars and data.skip:
            return np.empty(0)  # the stripped form cannot tell a lone marker from a variable
        if data.layout == "array-per-event" and session.scalars.get(letter) == 0:
            return np.empty(0)  # this program has no such events, and never used the letter
        raise ValueError(
            f"has no array {letter} (it has {', '.join(session.arrays) or 'none'}), or is cut off"
            f"{needs_a_section(session.header.get('MSN'))}"
        )
    return unsealed(session.arrays[letter])[data.skip :]


def unsealed(values: Floats) -> Floats:
    if values.min(initial=0) >= 0:
        return values
    seals = np.flatnonzero(np.abs(values - SEAL) < 0.005)
    return values[: seals[0]] if len(seals) else values


def unpadded(values: Floats) -> Floats:
    if len(values) and values[-1]:
        return values
    filled = np.flatnonzero(values)
    return values[: filled[-1] + 1 if len(filled) else 0]


def _unpack(arrays: list[Floats], data: Data, decimals: int) -> tuple[Floats, NDArray[Any]]:
    if data.layout == "time+code":
        times, codes = arrays
        count = max(len(unpadded(times)), len(unpadded(codes)))
        if count > min(len(times), len(codes)):
            raise ValueError(
                f"is cut off: {data.array} has {len(times)} times, "
                f"and {data.code_array} has {len(codes)} codes"
            )
        return times[:count], codes[:count]
    if decimals > MOST_DECIMALS:
        raise ValueError(f"array {data.array}: is over the limit of {MOST_DECIMALS} decimals")
    values, scale = arrays[0][arrays[0] != 0], 1 if data.layout == "time*code" else 10**decimals
    if len(wrong := values[(values < 0) | (values >= 10**MOST_DIGITS / scale)]):
        raise ValueError(f"array {data.array}: {wrong[0]} is not a {data.layout}")
    printed = np.rint(values * scale).astype(np.int64)
    if data.layout == "time*code":
        if len(wrong := values[printed != values]):
            raise ValueError(f"array {data.array}: {wrong[0]} is not a time*code, which is whole")
        ticks, codes = np.divmod(printed, data.code_step)
        return ticks.astype(np.float64), codes
    if data.layout == "time.code":
        if len(wrong := values[np.abs(printed / scale - values) > 1e-3 / scale]):
            raise ValueError(f"array {data.array}: {wrong[0]} has over {decimals} decimals")
        ticks = printed // scale
        return ticks.astype(np.float64), printed - ticks * scale
    codes, rest = np.divmod(printed, data.code_step * scale)
    return rest / scale, codes


def _seconds(ticks: Floats, letter: str, data: Data) -> Floats:
    assert data.unit
    if ticks.min(initial=0) < 0:
        raise ValueError(
            f"array {letter}: {ticks.min():g} is not a time; "
            "if the array begins with a marker, put skip = 1 in the rig file"
        )
    if ticks.max(initial=0) >= 10**MOST_DIGITS:
        raise ValueError(f"array {letter}: {ticks.max():g} is not a time")
    time = np.round((np.cumsum(ticks) if data.times == "gaps" else ticks) * data.unit, 6)
    if len(back := (time[:-1] - time[1:] > _LONGEST_STEP_BACK).nonzero()[0]):
        raise ValueError(
            f"array {letter}: time falls from {time[back[0]]:g} s to {time[back[0] + 1]:g} s; "
            'check the rig file\'s layout, or put times = "gaps" in it'
        )
    return time


def _ticks(time: Floats, data: Data) -> Floats:
    assert data.unit
    return np.round(time / data.unit, 0 if data.layout in _WHOLE_TICKS else data.decimals)


def rounding(time: Floats, data: Data) -> float:
    """Return the most that `encode` moves any of these times, in seconds."""
    assert data.unit
    return float(np.abs(_ticks(time, data) * data.unit - time).max(initial=0))


def encode(time: Floats, codes: list[str], data: Data) -> Mapping[str, Floats]:
    """Pack times and codes into the rig's arrays, as the reverse of `decode`.

    `codes` are spelt as `legend_of` spells them.
    """
    ticks = _ticks(time, data)

    def kept(ticks: Floats) -> Floats:
        return np.diff(ticks, prepend=0) if data.times == "gaps" else ticks

    if data.layout == "array-per-event":
        letters = np.array(codes, str)
        arrays = {k: kept(ticks[letters == k]) for k in legend_of(data, data.decimals)}
    elif data.layout == "time+code":
        arrays = {f"{data.array}": kept(ticks), f"{data.code_array}": np.array(codes, float)}
    elif data.layout == "time.code":
        if long := [code for code in set(codes) if len(code.rstrip("0")) > data.decimals]:
            raise ValueError(f"the code {long[0]} needs decimals = {len(long[0])} in the rig file")
        arrays = {f"{data.array}": kept(ticks) + np.array([f".{c}" for c in codes], float)}
    elif data.layout == "time*code":
        if (largest := max(map(float, codes), default=0)) >= data.code_step:
            raise ValueError(f"the code {largest:g} runs into its time: raise code_step")
        arrays = {f"{data.array}": kept(ticks) * data.code_step + np.array(codes, float)}
    else:
        if (last := kept(ticks).max(initial=0)) >= data.code_step:
            raise ValueError(f"the time {last:g} runs into its code: raise code_step")
        arrays = {f"{data.array}": kept(ticks) + np.array(codes, float) * data.code_step}
    return {letter: np.pad(values, (data.skip, 0)) for letter, values in arrays.items()}
