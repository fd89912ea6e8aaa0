"""Holds a rig file against all the logs that were read with it."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chamber.config.errors import InputError
from chamber.core.events import PECK, REWARD
from chamber.io.columns import EventColumns
from chamber.io.header import program_of
from chamber.io.log import Log
from chamber.io.rig.file import Data
from chamber.io.unread import Unread, Why

_MOST_NAMED = 20
"""Codes in one message."""
_SIDES = {"left", "right"}


def without_other_programs[T](entries: Sequence[T | Unread]) -> list[T | Unread]:
    """Leave out a program that has none of the rig file's codes, whose birds would seem idle."""
    known = {
        program_of(each.header) for each in entries if isinstance(each, Log) and each.understood
    }

    def judged(entry: T | Unread) -> T | Unread:
        if isinstance(entry, Unread) and entry.program is not None and entry.program in known:
            return replace(entry, cause="is cut off before its events", why=Why.DAMAGED)
        if not isinstance(entry, Log) or entry.understood is not False:
            return entry
        program = program_of(entry.header)
        cause = f"has none of the rig file's codes{needs_a_section(program)}"
        return entry if program in known else Unread(_place(entry), cause, Why.FOREIGN)

    return list(map(judged, entries))


def needs_a_section(program: str | None) -> str:
    """Suggest a rig file section for the program, as the end of a message about its session."""
    return f': its program may need a section, [data.programs."{program}"]' if program else ""


def _place(log: Log) -> str:
    start = f" at {start}" if (start := log.header["start"]) else ""
    return f"{log.file}: the session of '{log.header['subject']}'{start}"


def warn_of_doubts(logs: list[Log]) -> list[str]:
    """Give one warning for each doubt, however many sessions it is about, and return them."""
    places = defaultdict[str, list[str]](list)
    for log in logs:
        for doubt in log.doubts:
            places[doubt].append(_place(log))
    said = []
    for doubt, (first, *others) in places.items():
        more = f", like {len(others):,} more," if others else ""
        said.append(f"{first}{more} {doubt}")
        warnings.warn(said[-1], stacklevel=2)
    return said


def check_absent_codes(logs: list[Log], data: Data) -> None:
    """Warn of a code that never occurs while others have no meaning, as it may be a slip."""
    sections = defaultdict[tuple[str, ...], list[Log]](list)
    for log in logs:
        sections[tuple(data.sections_of(program_of(log.header)))].append(log)
    found = {code for log in logs for code in log.found}
    for own in sections.values():
        _check_absent_codes(own, data.for_program(program_of(own[0].header)), found)


def _check_absent_codes(logs: list[Log], data: Data, found: set[str]) -> None:
    unnamed = Counter[str]()
    for log in logs:
        unnamed.update({code: n for code, n in log.unnamed.items() if code not in data.codes})
    legend = {code: rows for code, rows in data.legend.items() if rows}
    meanings = {row[:2] for code in found for row in legend.get(code, ())}
    absent = {code: rows for code, rows in legend.items() if code not in found}
    if not (absent and unnamed):
        return
    others = [f"{code} ({count:,})" for code, count in unnamed.most_common(_MOST_NAMED)]
    hint = f"The codes with no meaning, and their counts, are {', '.join(others)}"
    place = f"{logs[0].file}" + (f" and {len(logs) - 1:,} more session(s)" if logs[1:] else "")
    for code, rows in absent.items():
        for event, key, *_ in rows:
            if event == PECK and (PECK, key) not in meanings and (REWARD, key) in meanings:
                raise InputError(
                    f"{place}: '{key}' earns rewards, but the rig file's code for its pecks, "
                    f'"{code}", never occurs. {hint}'
                )
    lines = [f'"{code}" = "{data.codes[code]}"' for code in absent][:_MOST_NAMED]
    warnings.warn(f"{place}: never has the rig file's {', '.join(lines)}. {hint}", stacklevel=2)


def drop_absent_keys(logs: list[Log]) -> None:
    """Take away the keys with no light that a subject's box did not have.

    A lab's one rig file names all its keys. One is taken to be absent if a subject never pecks it
    under a program, unless it is the only alternative: a bird may well keep to one side.
    """
    tasks = defaultdict[tuple[str, object], list[Log]](list)
    for log in logs:
        if log.understood:
            tasks[log.header["subject"], program_of(log.header)].append(log)
    for own in tasks.values():
        keys = set(own[0].header["keys"])
        if len(keys) > 2:
            used = {key for log in own for key in _pecked(log.events)}
            used = _SIDES if used <= _SIDES else used
            for header in (log.header for log in own):
                header["always_available"] = [k for k in header["always_available"] if k in used]


def _pecked(events: EventColumns) -> list[str]:
    return [events.ports[key] for key in np.unique(events.key[events.event == PECK])]
