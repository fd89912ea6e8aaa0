"""Reads a subject, a session or a date from a file's name, by the rig file's `file_name`."""

import re
from functools import cache
from pathlib import Path

from chamber.io.spreadsheet import MONTH

_DATE = r"\d{8}|\d{6}|\d{1,4}[-_. ](?:\d\d?|[a-z]{3,9})[-_. ]\d{1,4}|\d\d?[a-z]{3,9}\d{2,4}"
_FIELDS = {
    "subject": "[^/]+?",
    "session": rf"{_DATE}|[a-z]*[-_ ]?\d+",
    "date": _DATE,
    "phase": "[^/]+?",
    "group": "[^/]+?",
}
_WILD = {"*": "[^/]*?", "?": "[^/]"}
_MOST_WILD = 8
_A_DATE = re.compile(
    rf"(?<![a-z\d])(?:{_DATE}|\d\d?[-_ ]?(?:{MONTH})|(?:{MONTH})[-_ ]?\d\d?)(?![a-z\d])",
    re.IGNORECASE,
)


@cache
def name_pattern(text: str) -> re.Pattern[str]:
    """Return the pattern of a name such as "{subject}/day{session}_*.csv"."""
    parts = re.split(r"(\{[^{}]*\}|\*+|\?)", text.replace("\\", "/"))
    fields = [part[1:-1] for part in parts[1::2] if part[0] == "{"]
    if not fields or set(fields) - set(_FIELDS) or len(set(fields)) < len(fields):
        known = ", ".join(f"{{{name}}}" for name in _FIELDS)
        raise ValueError(f'should hold some of {known}, each once, as in "{{subject}}_*.csv"')
    if len(fields) + text.count("*") > _MOST_WILD:
        raise ValueError(f"is over the limit of {_MOST_WILD} fields and stars")
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = [
        _WILD.get(part[0]) or f"(?P<{part[1:-1]}>{_FIELDS[part[1:-1]]})" for part in parts[1::2]
    ]
    return re.compile("".join(parts), re.IGNORECASE)


def date_in_name(path: str) -> str:
    """Return what looks like a date in a file's name, or else in its folder's. It may be empty."""
    found = (_A_DATE.search(part) for part in reversed(Path(path).parts[-2:]))
    return next((date[0] for date in found if date), "")


def fields_in_name(pattern: str | None, file: Path, tab: str = "") -> dict[str, str] | None:
    """Return what a file's name says, or None if it does not fit.

    The pattern may leave out the suffix. A workbook's tab counts as a file within it.
    """
    if pattern is None:
        return {}
    *folders, name = file.absolute().parts
    depth = 1 + pattern.replace("\\", "/").count("/")
    for ending in [file.stem], [name], *([[name, tab]] if tab else []):
        if found := name_pattern(pattern).fullmatch("/".join([*folders, *ending][-depth:])):
            return found.groupdict()
    return None
