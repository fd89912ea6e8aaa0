"""Tells each file's format from its content, and makes one run of them all."""

from collections.abc import Sequence
from pathlib import Path

from chamber.config.errors import InputError
from chamber.config.progress import progress
from chamber.core.roles import Roles
from chamber.io.files import blaming
from chamber.io.find import Paths, as_list, data_files, programs_beside
from chamber.io.formats import lab_tables, nwb, own_log, own_tables, recordings
from chamber.io.formats.format import Found, headers_of
from chamber.io.formats.session_labels import across_files, number_by_label
from chamber.io.formats.unknown import why_unknown
from chamber.io.log import Log
from chamber.io.notes import with_notes
from chamber.io.order import distinct, join_spellings
from chamber.io.rig.checks import (
    check_absent_codes,
    drop_absent_keys,
    warn_of_doubts,
    without_other_programs,
)
from chamber.io.rig.file import Data, Rig, load_rig
from chamber.io.run import Run
from chamber.io.stored_runs import LoggedRun, Raw, RawRun, Sessions, TableRun, Trials
from chamber.io.unread import NotALog, Unread, Why, by_place, damaged, listed_in, report_unread

_START = 2**13
"""The bytes from which a format is told."""
_KINDS = {
    Log: "has events",
    Trials: "has only trials",
    Sessions: "has only sessions",
    Raw: "is a Med-PC file with no rig file",
}
_NO_RIG = Rig()

FORMATS = (
    own_tables.TABLES_FORMAT,
    nwb.NWB_FORMAT,
    own_log.AS_WRITTEN,
    recordings.PYCONTROL,
    recordings.MED_PC,
    own_log.AS_SAVED_AGAIN,
    lab_tables.LAB_TABLE,
    recordings.MED_PC_NAMED_CSV,
)
"""The first that matches a file reads it."""


def read(path: Paths, rig: str | Path | Rig | None = None, skip_damaged: bool = False) -> Run:
    """Return the run that these files hold. `chamber.read` says what they may be."""
    loaded = load_rig(_NO_RIG if rig is None else rig)
    paths = as_list(path)
    notes = {Path(name).resolve() for name in loaded.notes.file}
    files = [file for file in data_files(paths) if not notes or file.resolve() not in notes]
    entries: list[Found | Unread] = []
    with progress("Reading", len(files)) as advance:
        for file in files:
            entries += _read_file(file, loaded.data)
            advance(1)
    found, unread = _parted(without_other_programs(entries))
    if found:
        found, more = _parted(_sorted_out(found, loaded))
        unread += more
    report_unread(unread, bool(found), skip_damaged)
    if loaded.roles != Roles():
        _give_roles(found, loaded.roles, rig)
    run = _one_run(found, loaded.data)
    if isinstance(run, RawRun):
        run.programs = programs_beside(paths, {each.file for each in found})
    run.left_out = by_place(unread)
    return run


def _parted(entries: Sequence[Found | Unread]) -> tuple[list[Found], list[Unread]]:
    found = [each for each in entries if not isinstance(each, Unread)]
    return found, [each for each in entries if isinstance(each, Unread)]


def _read_file(file: Path, data: Data) -> Sequence[Found | Unread]:
    if listed := listed_in(data, file):
        return [listed]
    try:
        with blaming(file):
            return _read_by_content(file, data)
    except InputError as error:
        return [damaged(str(file), error)]


def _read_by_content(file: Path, data: Data) -> Sequence[Found | Unread]:
    if not file.is_file():
        raise ValueError("is a broken link, or is not a file")
    with file.open("rb") as stream:
        start = stream.read(_START)
    try:
        for kind in FORMATS:
            if kind.matches(file, start, data):
                return kind.read(file, data)
        raise why_unknown(file, start.decode("utf-8", "replace"), data)
    except NotALog as error:
        return [Unread(str(file), str(error), Why.FOREIGN)]


def _give_roles(found: list[Found], roles: Roles, rig: object) -> None:
    """Put a rig file's `[roles]` into the headers that have none of their own."""
    headers = [header for each in found for header in headers_of(each)]
    keys = {key for header in headers for key in header.get("keys", [])}
    variables = {name for header in headers for name in header.get("variables", [])}
    try:
        if keys:
            roles.check_names(keys, variables)
    except InputError as error:
        raise InputError(f"{rig}: {error}") from None
    for header in headers:
        header.setdefault("roles", roles.as_table())


def _sorted_out(found: list[Found], rig: Rig) -> Sequence[Found | Unread]:
    """Give each session its subject and its place, and leave out copies and discards."""
    first = found[0]
    for other in found:
        if type(other) is not type(first):
            raise InputError(
                f"{first.file} {_KINDS[type(first)]}, but {other.file} {_KINDS[type(other)]}: "
                "read them apart, or list one under `leave_out` in the rig file"
            )
    join_spellings([(each.file, each.header) for each in found if not isinstance(each, Sessions)])
    if tables := [each for each in found if isinstance(each, Sessions)]:
        found = [*across_files(tables, rig.data.dates)]
    number_by_label([each for each in found if isinstance(each, Log)], rig.data.dates)
    found, discarded = with_notes(found, rig)
    logs = [each for each in found if isinstance(each, Log)]
    return [*(distinct(logs) if logs else found), *discarded]


def _one_run(found: list[Found], data: Data) -> Run:
    if tables := [each for each in found if isinstance(each, Sessions)]:
        return TableRun(tables)
    if raw := [each for each in found if isinstance(each, Raw)]:
        return RawRun(raw)
    logs = [each for each in found if isinstance(each, Log)]
    doubts = warn_of_doubts(logs)
    check_absent_codes(logs, data)
    drop_absent_keys(logs)
    run = LoggedRun(logs)
    run.doubts = doubts
    return run
