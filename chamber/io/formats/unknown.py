"""Tells a damaged log from a file that is no log, when no reader knows it."""

import re
from pathlib import Path

from chamber.io import write_tables
from chamber.io.columns import EVENT_COLUMNS
from chamber.io.formats import pycontrol, trial_sheet
from chamber.io.formats.lab_tables import why_no_table
from chamber.io.formats.sheet import find_header
from chamber.io.rig.file import Data
from chamber.io.unread import NotALog

_PARTS_OF_LOGS = {
    "Med-PC": r"\AFile: |\AStart Da|^ +\d+: +-?\d+\.\d+ *\r*\n +\d+: +-?\d",
    "pyControl": (
        r"^D \d+ \d+\r?\nD \d|^\d+\.\d+\t(?:state|event)\t|\Atime\t(?:typ|kin)|\AI \w+ ?\w*\Z"
    ),
}
_OUR_HEADER = re.compile(r'\{\s*"format": \d+,\s*"(?:version|synthetic|subject)"')


def why_unknown(file: Path, start: str, data: Data) -> ValueError:
    """Return the error for a file of no known format, which begins with `start`.

    It is `NotALog` unless the file seems to be a log.
    """
    if cause := _sign_of_damage(file, start):
        return ValueError(cause)
    if not start.strip():
        return NotALog("is empty")
    if any(find_header(start, ("subject", fact)) for fact in ("phase", "group", "discard", "sex")):
        return NotALog("is no log; if it holds your notes, name it in the rig file's [notes]")
    if start.startswith(("PK\3\4", "\x1f")):  # zip, gzip
        return NotALog("is an archive: if it holds logs, unpack it")
    if "\0" in start:
        return NotALog("is not UTF-8 text: if it is a log or a table, save or export it as that")
    return NotALog(why_no_table(data))


def _sign_of_damage(file: Path, start: str) -> str | None:
    if start and not start.strip("\0"):
        return "has only empty bytes, as a crash in mid-write leaves them"
    if file.suffix == ".json" and _OUR_HEADER.match(start):
        return f"has no {file.stem}.csv beside it: the log is missing"
    if file.suffix == ".csv" and _has_our_header(file):
        return "is cut off before the end of its first line"
    if file.suffix == ".parquet" and file.stem in write_tables.TABLES:
        return f"cannot be read without the {write_tables.INDEX} that `convert` writes beside it"
    if any(find_header(start, columns) for columns in pycontrol.COLUMNS_OF_TSV):
        return "is a pyControl file that was edited or saved again: read the original"
    for rig, part in _PARTS_OF_LOGS.items():
        if re.search(part, start, re.MULTILINE):
            return f"is part of a {rig} file: its header is cut off"
    for needed in trial_sheet.NEEDED, EVENT_COLUMNS:
        for name in needed:
            if find_header(start, set(needed) - {name}):
                return f"has no column named '{name}'"
    return None


def _has_our_header(log: Path) -> bool:
    if not (header := log.with_suffix(".json")).is_file():
        return False
    with header.open(encoding="utf-8", errors="replace") as stream:
        return bool(_OUR_HEADER.match(stream.read(100)))
