"""The errors that users are meant to read. The command prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause."""


class PluginError(InputError):
    """A fault in an agent or a procedure. The message points to the line."""


def near_miss(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest known one, or else all of them."""
    known = list(known)
    if close := get_close_matches(name.lower(), known, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(known)}" if known else "there are none"


def spelt_twice(names: Iterable[str]) -> tuple[str, str] | None:
    """The first two that differ only in their capitals or spaces, as P12 and p12 do."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (first := seen.setdefault("".join(name.casefold().split()), name)) != name:
            return first, name
    return None
