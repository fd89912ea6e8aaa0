"""Settings that come from the computer, and not from a protocol."""

import os
from contextlib import suppress
from math import inf

from chamber.errors import InputError


def number_in(variable: str, least: float) -> float | None:
    """An environment variable's number, if it is set."""
    if not (text := os.environ.get(variable)):
        return None
    with suppress(ValueError):
        if least <= float(text) < inf:
            return float(text)
    raise InputError(f"{variable} should be a number, {least:g} or more, not {text!r}")
