"""The errors that users are meant to read. The command prints them without a traceback."""

import os
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from math import inf


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause."""


class PluginError(InputError):
    """A fault in an agent or a procedure. The message points to the line."""


class FieldError(InputError):
    """A fault at one `place` among the settings, such as `("links", 0, "colour")`."""

    def __init__(self, cause: str, place: tuple[str | int, ...] = ()) -> None:
        super().__init__(cause)
        self.place = place


def near_miss(name: str, known: Iterable[str]) -> str:
    """Suggest the known name that is closest to `name`, or else list them all."""
    known = list(known)
    if close := get_close_matches(name.lower(), known, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(known)}" if known else "there are none"


def spelt_twice(names: Iterable[str]) -> tuple[str, str] | None:
    """Find two names that differ only in their capitals or spaces, as P12 and p12 do."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (first := seen.setdefault("".join(name.casefold().split()), name)) != name:
            return first, name
    return None


def number_in(variable: str, least: float) -> float | None:
    """Read a number from an environment variable, if that is set."""
    if not (text := os.environ.get(variable)):
        return None
    with suppress(ValueError):
        if least <= float(text) < inf:
            return float(text)
    raise InputError(f"{variable} should be a number, {least:g} or more, not {text!r}")
