"""Reads a real rig's file: to logs, or to raw sessions if no rig file says what its arrays are."""

import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from chamber.config.errors import InputError
from chamber.core.events import PECK, REWARD, SESSION_END, VARIABLE
from chamber.io.columns import EventColumns
from chamber.io.files import blaming, content_of
from chamber.io.formats import medpc, pycontrol
from chamber.io.formats.medpc import layouts
from chamber.io.log import Log
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import Meaning, Recording
from chamber.io.rig.translate import translate
from chamber.io.stored_runs import Raw
from chamber.io.write import FORMAT, Header

_MOST_NAMED = 20
"""Codes in one message."""
_SIDES = {"left", "right"}


def read_pycontrol(file: Path, data: Data) -> Log:
    return _log(file, pycontrol.read_recording(content_of(file), data), data)


def read_medpc(file: Path, data: Data) -> list[Log | Raw]:
    if data.codes and not data.layout:
        raise ValueError("is a Med-PC file, so the rig file's [data] needs a layout")
    sessions, found = medpc.read_sessions(content_of(file)), list[Log | Raw]()
    for number, session in enumerate(sessions, 1):
        with blaming(f"{file}: session {number}" if len(sessions) > 1 else file):
            if data.layout:
                recording = layouts.decode(session, data)
                layouts.check_unit(session, recording.time)
                found.append(_log(file, recording, data))
            else:
                found.append(Raw(file, _sourced(layouts.header_of(session), file), session))
    if letter := sessions[-1].may_go_on:
        warnings.warn(
            f"{file}: its last line has no line break: an editor dropped it, "
            f"or the end of {letter} is cut off",
            stacklevel=2,
        )
    return found


def _log(file: Path, recording: Recording, data: Data) -> Log:
    header, events = translate(recording, data)
    header = _sourced(header, file)
    has_end_code = any(row.event == SESSION_END for rows in data.legend.values() for row in rows)
    if has_end_code and SESSION_END not in events.event:
        warnings.warn(
            f"{file}: the session of '{header['subject']}' at {header['start']} has no "
            "session_end code: it was stopped early, or the file is cut off",
            stacklevel=2,
        )
    pairs = zip(recording.meant, recording.plain, strict=True)
    understood = any(set(meant) - {plain, Meaning(SESSION_END)} for meant, plain in pairs)
    counts = np.bincount(recording.code, minlength=len(recording.plain)).tolist()
    unnamed = {
        str(plain.detail): count
        for meant, plain, count in zip(recording.meant, recording.plain, counts, strict=True)
        if count and plain.event != VARIABLE and meant in ((), (plain,))
    }
    known = understood if len(recording.time) else None
    return Log(file, header, events, known, recording.found, unnamed)


def _sourced(header: Header, file: Path) -> Header:
    named = {"subject": header["subject"] or file.name, "source": file.name}
    return {"format": FORMAT} | header | named


def refuse_other_programs(logs: list[Log], data: Data) -> None:
    """Sessions of a program that has none of the rig file's codes would pass for idle birds'."""
    if not any(data.codes.values()):
        return
    known = {_program(log) for log in logs if log.understood}
    for log in logs:
        if log.understood is False and (program := _program(log)) not in known:
            hint = f": it may need its own for the program '{program}'" if known else ""
            raise InputError(f"{log.file}: has none of the rig file's codes{hint}")


def check_absent_codes(logs: list[Log], data: Data) -> None:
    """A code that never occurs, while others have no meaning, may be a slip for one of them."""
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
    """A lab's one rig file names all its keys, and one with no light would pass for an option.

    It is taken to be absent if a subject never pecks it under a program, unless it is the only
    alternative: a bird may well keep to one side.
    """
    tasks = defaultdict[tuple[str, object], list[Log]](list)
    for log in logs:
        if log.understood:
            tasks[log.header["subject"], _program(log)].append(log)
    for own in tasks.values():
        keys = set(own[0].header["keys"])
        if len(keys) > 2:
            used = {key for log in own for key in _pecked(log.events)}
            used = _SIDES if used <= _SIDES else used
            for header in (log.header for log in own):
                header["always_available"] = [k for k in header["always_available"] if k in used]


def _pecked(events: EventColumns) -> list[str]:
    return [events.ports[key] for key in np.unique(events.key[events.event == PECK])]


def _program(log: Log) -> object:
    header = log.header
    return header["medpc"].get("MSN") if "medpc" in header else header["pycontrol"].get("task_name")
