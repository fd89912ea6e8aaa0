"""Reads a real rig's file: to logs, or to raw sessions if no rig file says what its arrays are."""

import warnings
from pathlib import Path

import numpy as np

from chamber.core.events import SESSION_END, VARIABLE
from chamber.io.columns import EventColumns
from chamber.io.files import blaming, content_of
from chamber.io.formats import medpc, pycontrol
from chamber.io.formats.format import Format
from chamber.io.formats.medpc import layouts
from chamber.io.header import FORMAT, Header, box_of
from chamber.io.log import Log
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import Meaning, Recording
from chamber.io.rig.translate import translate
from chamber.io.stored_runs import Raw


def read_pycontrol(file: Path, data: Data) -> list[Log]:
    return [_log(file, pycontrol.read_recording(content_of(file), data), data)]


def read_medpc(file: Path, data: Data) -> list[Log | Raw]:
    if data.codes and not data.layout:
        raise ValueError("is a Med-PC file, so the rig file's [data] needs a layout")
    sessions, found = medpc.read_sessions(content_of(file)), list[Log | Raw]()
    for number, session in enumerate(sessions, 1):
        with blaming(f"{file}: session {number}" if len(sessions) > 1 else file):
            if data.layout:
                recording = layouts.decode(session, data)
                found.append(_log(file, recording, data))
            else:
                found.append(Raw(file, _sourced(layouts.header_of(session), file), session))
    if len({box_of(each.header) for each in found}) > 1:  # each box then had an animal of its own
        for each, session in zip(found, sessions, strict=True):
            if not session.subject:
                each.header["subject"] = f"{file.name} box {box_of(each.header)}"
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
    ended = any(
        row.event == SESSION_END
        for code in np.unique(recording.code)
        for row in recording.meant[code]
    )
    if (
        has_end_code
        and not ended
        and (SESSION_END not in events.event or _stopped_early(events, data))
    ):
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


def _stopped_early(events: EventColumns, data: Data) -> bool:
    return bool(events.time[events.event == SESSION_END][0] < (data.duration or 0))


def _sourced(header: Header, file: Path) -> Header:
    return {
        "format": FORMAT,
        **header,
        "subject": header["subject"] or file.name,
        "source": file.name,
    }


PYCONTROL = Format(lambda file, start: pycontrol.is_pycontrol(start), read_pycontrol)
MED_PC_NAMED_CSV = Format(lambda file, start: medpc.is_medpc(start), read_medpc)
# A Med-PC file may have any name, but a table's title may be "Start Date: ...".
MED_PC = Format(
    lambda file, start: file.suffix.lower() != ".csv" and medpc.is_medpc(start), read_medpc
)
