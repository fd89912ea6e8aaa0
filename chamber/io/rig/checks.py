"""Holds a rig file against all the logs that were read with it."""

import warnings
from collections import Counter, defaultdict

import numpy as np

from chamber.config.errors import InputError
from chamber.core.events import PECK, REWARD
from chamber.io.columns import EventColumns
from chamber.io.header import program_of
from chamber.io.log import Log
from chamber.io.rig.file import Data

_MOST_NAMED = 20
"""Codes in one message."""
_SIDES = {"left", "right"}


def refuse_other_programs(logs: list[Log], data: Data) -> None:
    """Refuse a program that has none of the rig file's codes, whose birds would seem idle."""
    if not any(data.codes.values()):
        return
    known = {program_of(log.header) for log in logs if log.understood}
    for log in logs:
        if log.understood is False and (program := program_of(log.header)) not in known:
            hint = f": it may need its own for the program '{program}'" if known else ""
            raise InputError(f"{log.file}: has none of the rig file's codes{hint}")


def check_absent_codes(logs: list[Log], data: Data) -> None:
    """Warn of a code that never occurs while others have no meaning, as it may be a slip."""
    unnamed = Counter[str]()
    for log in logs:
        unnamed.update(log.unnamed)
    found = {code for log in logs for code in log.found}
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
