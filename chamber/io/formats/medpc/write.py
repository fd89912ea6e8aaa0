"""Prints sessions as Med-PC does."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from chamber.config.errors import InputError
from chamber.io.formats.medpc.session import ENCODING, FIELDS


def printed(value: float, width: int, decimals: int) -> str:
    """Format a value in its field, dropping decimals to make it fit, as Med-PC does."""
    for kept in range(decimals, -1, -1):
        if len(text := f"{value:{width}.{kept}f}") <= width:
            break
    return text


def session_text(
    header: Mapping[str, str],
    scalars: Mapping[str, float],
    arrays: Mapping[str, ArrayLike],
    *,
    columns: int = 5,
    width: int = 12,
    decimals: int = 3,
    comments: Iterable[str] = (),
) -> str:
    """Return one session's text as Med-PC prints it.

    `header` has the `FIELDS`; any that it lacks are empty.
    """
    cell = f" %{width}.{decimals}f"

    def field(value: float) -> str:
        return printed(value, width, decimals)

    lines = [f"{name}: {header.get(name, '')}" for name in FIELDS]
    lines += [f"{letter}:{field(scalars[letter])}" for letter in sorted(scalars)]
    for letter in sorted(arrays):
        values = np.asarray(arrays[letter], np.float64).tolist()
        lines.append(f"{letter}:")
        for at in range(0, len(values), columns):
            row = values[at : at + columns]
            text = cell * len(row) % tuple(row)
            if len(text) > (width + 1) * len(row):
                text = "".join(f" {field(value)}" for value in row)
            lines.append(f"{at:6}:{text}")
    lines += [f"\\{comment}" for comment in comments]
    if broken := [line for line in lines if "\n" in line or "\r" in line]:
        raise InputError(f"a Med-PC file cannot hold the line break in {broken[0]!r}")
    return "\r\n".join(["", "", *lines, ""])


def file_content(name: str, sessions: Iterable[str]) -> bytes:
    """Return a whole file's bytes, from the `session_text` of each of its sessions."""
    try:
        return "".join([f"File: {name}\r\n", *sessions]).encode(ENCODING)
    except UnicodeEncodeError as error:
        text = error.object[error.start : error.end]
        raise InputError(f"{name}: Med-PC's Windows code page has no '{text}'") from None
