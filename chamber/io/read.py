"""`chamber.read`: tells each file's format from its content, and makes one run of them all."""

from collections.abc import Sequence
from pathlib import Path

from chamber.config.errors import InputError
from chamber.config.progress import progress
from chamber.core.roles import Roles
from chamber.io.files import blaming
from chamber.io.find import Paths, data_files
from chamber.io.formats import nwb, own_log, own_tables, recordings, trial_sheet
from chamber.io.formats.format import Found
from chamber.io.formats.session_labels import across_files
from chamber.io.formats.unknown import why_unknown
from chamber.io.log import Log
from chamber.io.order import distinct
from chamber.io.rig.checks import (
    check_absent_codes,
    drop_absent_keys,
    warn_of_doubts,
    without_other_programs,
)
from chamber.io.rig.file import Data, Rig, load_rig
from chamber.io.run import Run
from chamber.io.stored_runs import LoggedRun, Raw, RawRun, Sessions, TableRun, Trials
from chamber.io.unread import NotALog, Unread, Why, damaged, listed_in, report_unread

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
    trial_sheet.TRIAL_SHEET,
    recordings.MED_PC_NAMED_CSV,
)
"""The first that matches a file reads it."""


def read(path: Paths, rig: str | Path | Rig | None = None, skip_damaged: bool = False) -> Run:
    """Read a file, a folder, a glob, or a list of them.

    They may be our own logs and conversions, Med-PC, pyControl or FED3 files, or tables of events
    or trials. `rig` is the rig file that says what a real rig's codes mean. Files that are no logs
    are passed over, and so are damaged logs with `skip_damaged`. `run.left_out` names them.
    """
    loaded = load_rig(_NO_RIG if rig is None else rig)
    files, entries = data_files(path), list[Found | Unread]()
    with progress("Reading", len(files)) as advance:
        for file in files:
            entries += _read_file(file, loaded.data)
            advance(1)
    entries = without_other_programs(entries)
    found = [each for each in entries if not isinstance(each, Unread)]
    unread = [each for each in entries if isinstance(each, Unread)]
    report_unread(unread, bool(found), skip_damaged)
    if loaded.roles != Roles():
        _give_roles(found, loaded.roles, rig)
    run = _one_run(found, loaded.data)
    run.left_out = {each.place: each.cause for each in unread}
    return run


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
            if kind.matches(file, start):
                return kind.read(file, data)
        raise why_unknown(file, start.decode("utf-8", "replace"))
    except NotALog as error:
        return [Unread(str(file), str(error), Why.FOREIGN)]


def _give_roles(found: list[Found], roles: Roles, rig: object) -> None:
    """Put a rig file's `[roles]` into the headers that have none of their own."""
    headers = [
        h for each in found for h in (each.headers if isinstance(each, Sessions) else [each.header])
    ]
    keys = {key for header in headers for key in header.get("keys", [])}
    variables = {name for header in headers for name in header.get("variables", [])}
    try:
        if keys:
            roles.check_names(keys, variables)
    except InputError as error:
        raise InputError(f"{rig}: {error}") from None
    for header in headers:
        header.setdefault("roles", roles.as_table())


def _one_run(found: list[Found], data: Data) -> Run:
    first = found[0]
    for other in found:
        if type(other) is not type(first):
            raise InputError(
                f"{first.file} {_KINDS[type(first)]}, but {other.file} {_KINDS[type(other)]}: "
                "read them apart"
            )
    if isinstance(first, Sessions):
        return TableRun(across_files([each for each in found if isinstance(each, Sessions)]))
    if isinstance(first, Raw):
        return RawRun([each for each in found if isinstance(each, Raw)])
    logs = [each for each in found if isinstance(each, Log)]
    warn_of_doubts(logs)
    check_absent_codes(logs, data)
    drop_absent_keys(logs)
    return LoggedRun(distinct(logs))
