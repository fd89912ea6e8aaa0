"""`chamber.read`: tells each file's format from its content, and makes one run of them all."""

from collections.abc import Sequence
from pathlib import Path

from chamber.config.errors import InputError
from chamber.config.progress import progress
from chamber.core.roles import Roles
from chamber.io import write_tables
from chamber.io.columns import EVENT_COLUMNS
from chamber.io.files import blaming
from chamber.io.find import Paths, data_files
from chamber.io.formats import nwb, own_log, own_tables, pycontrol, recordings, trial_sheet
from chamber.io.formats.format import Found
from chamber.io.formats.session_labels import across_files
from chamber.io.formats.sheet import find_header
from chamber.io.log import Log
from chamber.io.order import distinct
from chamber.io.rig.checks import check_absent_codes, drop_absent_keys, refuse_other_programs
from chamber.io.rig.file import Data, Rig, load_rig
from chamber.io.run import Run
from chamber.io.stored_runs import LoggedRun, Raw, RawRun, Sessions, TableRun, Trials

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


def read(path: Paths, rig: str | Path | Rig | None = None) -> Run:
    """Read a file, a folder, a glob, or a list of them.

    They may be our own logs and conversions, Med-PC or pyControl files, or tables of trials.
    `rig` is the rig file that says what a real rig's codes mean.
    """
    loaded = load_rig(_NO_RIG if rig is None else rig)
    data = loaded.data
    files, found = data_files(path), list[Found]()
    with progress("Reading", len(files)) as advance:
        for file in files:
            with blaming(file):
                found += _read_file(file, data)
            advance(1)
    if loaded.roles != Roles():
        _give_roles(found, loaded.roles, rig)
    return _one_run(found, data)


def _read_file(file: Path, data: Data) -> Sequence[Found]:
    with file.open("rb") as stream:
        start = stream.read(_START)
    for kind in FORMATS:
        if kind.matches(file, start):
            return kind.read(file, data)
    raise ValueError(_why_foreign(file, start.decode("utf-8", "replace")))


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


def _why_foreign(file: Path, start: str) -> str:
    if not start.strip():
        return "is empty"
    if file.suffix == ".parquet":
        return f"cannot be read without the {write_tables.INDEX} that `convert` writes beside it"
    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        return 'is a workbook: save its sheet as "CSV UTF-8"'
    if "\0" in start:
        return "is not UTF-8 text: if it is a log or a table, save it as UTF-8"
    if find_header(start, pycontrol.COLUMNS_OF_TSV):
        return "is a pyControl file that was edited or saved again: read the original"
    for needed in trial_sheet.NEEDED, EVENT_COLUMNS:
        for name in needed:
            if find_header(start, set(needed) - {name}):
                return f"has no column named '{name}'"
    return (
        "is not one of our logs, a Med-PC or pyControl file, or a table with the columns "
        f"{', '.join(trial_sheet.NEEDED)}; move it, or name the others with a glob"
    )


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
    refuse_other_programs(logs, data)
    check_absent_codes(logs, data)
    drop_absent_keys(logs)
    return LoggedRun(distinct(logs))
