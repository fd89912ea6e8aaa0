"""Reads and writes TOML: protocols, rig files and agent files."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from chamber.config.errors import InputError

LARGEST_FILE = 1_000_000
DEEPEST = 20
_LONG_DOTTED_KEY = re.compile(rf"""(?:\. *(?:[\w-]+|"[^"\n]*"|'[^'\n]*') *){{{DEEPEST}}}""")


def read_toml(file: Path) -> dict[str, Any]:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except UnicodeError as error:
        raise InputError(f"{file}: is not UTF-8 text; save it as UTF-8 ({error})") from None
    if len(text) > LARGEST_FILE:
        raise InputError(f"{file}: is over the limit of {LARGEST_FILE:,} bytes")
    try:
        return parse_toml(text)
    except ValueError as error:
        unquoted = str(error).startswith(("Invalid value", "Expected newline", "Unclosed inline"))
        hint = '; text needs straight quotes, as in "2 s"' * unquoted
        if "\N{NO-BREAK SPACE}" in text:
            hint = "; it has no-break spaces, as text pasted from a web page does: retype them"
        raise InputError(f"{file}: is not valid TOML: {error}{hint}") from None


def parse_toml(text: str) -> dict[str, Any]:
    """Parse `text`. Bad or too deeply nested TOML is a `ValueError`."""
    too_deep = ValueError(f"it nests tables or lists over the limit of {DEEPEST} deep")
    if _LONG_DOTTED_KEY.search(text):
        raise too_deep  # the parser's time and memory go as the square of a dotted key's length
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [table]
    for _ in range(DEEPEST + 1):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
    if level:
        raise too_deep
    return table


def as_toml(value: object) -> str:
    """Write a value as one line of TOML."""
    if isinstance(value, dict):
        pairs = (f"{as_toml(k)}={as_toml(v)}" for k, v in value.items() if v is not None)
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_toml, value))}]"
    return json.dumps(value, default=str, ensure_ascii=False)
