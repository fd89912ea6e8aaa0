"""Reads a real rig's file: to logs, or to raw sessions if no rig file says what its arrays are."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from chamber.core.events import SESSION_END, VARIABLE
from chamber.io.files import content_of
from chamber.io.formats import medpc, pycontrol
from chamber.io.formats.format import Format
from chamber.io.formats.medpc import layouts
from chamber.io.header import FORMAT, Header, box_of, program_of
from chamber.io.log import Log
from chamber.io.rig.checks import needs_a_section
from chamber.io.rig.file import Data
from chamber.io.rig.file_names import fields_in_name
from chamber.io.rig.meaning import Meaning, Recording
from chamber.io.rig.translate import translate
from chamber.io.stored_runs import Raw
from chamber.io.unread import Unread, Why, damaged, listed_in


def read_pycontrol(file: Path, data: Data) -> list[Log | Unread]:
    session = pycontrol.read_session(file)
    data = data.for_program(program_of(session.header))
    return [listed_in(data, file) or log_of(file, session.recording(data), data)]


def read_medpc(file: Path, data: Data) -> list[Log | Raw | Unread]:
    sessions, found = medpc.read_sessions(content_of(file)), list[Log | Raw | Unread]()
    boxes = {session.header.get("Box") for session in sessions}
    for number, session in enumerate(sessions, 1):
        place = f"{file}: session {number}" if len(sessions) > 1 else str(file)
        try:
            entry = _medpc_session(file, place, session, data)
        except ValueError as error:
            entry = damaged(place, error)
        if len(boxes) > 1 and not session.subject and not isinstance(entry, Unread):
            # Each box then had an animal of its own.
            name = f"{file.name} box {box_of(entry.header)}"
            entry.header["subject"] = data.subjects.get(name, name)
        found.append(entry)
    if letter := sessions[-1].may_go_on:
        warnings.warn(
            f"{file}: its last line has no line break: an editor dropped it, "
            f"or the end of {letter} is cut off",
            stacklevel=2,
        )
    return found


def _medpc_session(
    file: Path, place: str, session: medpc.SavedSession, whole: Data
) -> Log | Raw | Unread:
    program = session.header.get("MSN", "")
    data = whole.for_program(program)
    if listed := listed_in(data, file):
        return replace(listed, place=place)
    if data.layout and layouts.has_events(session, data):
        return log_of(file, layouts.decode(session, data), data)
    if data.codes and not data.layout:
        raise ValueError("is a Med-PC file, so the rig file's [data] needs a layout")
    if data.layout or whole.programs:
        saved = ", ".join(session.arrays) or "none"
        cause = f"has none of the rig file's arrays (it has {saved}){needs_a_section(program)}"
        return Unread(place, cause, Why.FOREIGN, program)
    return Raw(file, _sourced(layouts.header_of(session), file, data), session)


def log_of(file: Path, recording: Recording, data: Data) -> Log:
    """Make a real session's log, giving its codes the meanings in the rig file."""
    header, events, doubts = translate(recording, data)
    header = _sourced(header, file, data)
    pairs = zip(recording.meant, recording.plain, strict=True)
    understood = any(set(meant) - {plain, Meaning(SESSION_END)} for meant, plain in pairs)
    counts = np.bincount(recording.code, minlength=len(recording.plain)).tolist()
    unnamed = {
        str(plain.detail): count
        for meant, plain, count in zip(recording.meant, recording.plain, counts, strict=True)
        if count and plain.event != VARIABLE and meant in ((), (plain,))
    }
    known = understood if len(recording.time) and any(data.codes.values()) else None
    return Log(file, header, events, known, recording.found, unnamed, doubts)


def _sourced(header: Header, file: Path, data: Data) -> Header:
    """Add the file's name to a header, and what the rig file reads in that name."""
    named = fields_in_name(data.file_name, file) or {}
    subject = named.get("subject") or header["subject"] or file.name
    subject = data.subjects.get(subject, subject)
    header = {"format": FORMAT, **header, "subject": subject, "source": file.name}
    if "phase" in named:
        header["phase"] = named["phase"]
    if "group" in named:
        header["group"] = named["group"]
    return header


PYCONTROL = Format(lambda file, start, data: pycontrol.is_pycontrol(file, start), read_pycontrol)
MED_PC_NAMED_CSV = Format(lambda file, start, data: medpc.is_medpc(start), read_medpc)
# A Med-PC file may have any name, but a table's title may be "Start Date: ...".
MED_PC = Format(
    lambda file, start, data: file.suffix.lower() != ".csv" and medpc.is_medpc(start), read_medpc
)
