"""What a rig's code stands for: "peck left", "reward 2.5", "trial_start, light_on left red"."""

import re
import shlex
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chamber.config.errors import near_miss
from chamber.core.events import EVENTS, FREE, LIGHT_OFF, LIGHT_ON, PECK, REWARD
from chamber.core.ports import PORTS
from chamber.core.tally import TRIAL_COLUMNS
from chamber.core.tape import Floats
from chamber.io.header import Header

COLUMNS = frozenset({"subject", "session", "synthetic", *TRIAL_COLUMNS})
"""Names that a variable cannot have."""
FORCED = "forced"
"""But for this one: it says which trials were forced, in a log whose lights do not."""
MOST_MEANINGS = 100

_NEEDS_KEY = ("peck", "light_on", "light_off")
_NEEDS_NAME = ("variable", "state")
_NUMBER = re.compile(r"-?(\d{1,15}\.?\d*|\.\d+)")


class Meaning(NamedTuple):
    """One row of a log, less its time. None is an empty cell."""

    event: int
    key: str | None = None
    detail: str | None = None
    value: float | None = None


@cache
def meanings(text: str) -> tuple[Meaning, ...]:
    """Parse the events in `text`, which commas divide."""
    parts = [part for part in text.split(",") if part.strip()]
    if len(parts) > MOST_MEANINGS:
        raise ValueError(f"is over the limit of {MOST_MEANINGS} events for one code")
    rows = tuple(_meaning(shlex.split(" ".join(part.split()))) for part in parts)
    if sum(EVENTS[row.event] == "reward" for row in rows) > 1:
        raise ValueError('has two rewards; give one its amount, as in "reward 2"')
    return rows


def _meaning(words: list[str]) -> Meaning:
    if not (words and all(words)):
        raise ValueError("has an empty word")
    event = words.pop(0).lower()
    if event not in EVENTS:
        raise ValueError(f"has the unknown event '{event}'; {near_miss(event, EVENTS)}")
    key = value = None
    if event in _NEEDS_KEY + _NEEDS_NAME and not words:
        example = "left" if event in _NEEDS_KEY else "cue"
        raise ValueError(f'needs a name, as in "{event} {example}"')
    if event in _NEEDS_KEY or (event == "reward" and words and _is_a_key(words[0])):
        key = words.pop(0).lower()
    if words and _NUMBER.fullmatch(words[-1]):
        value = float(words.pop())
    if len(words) > 1 or (event in _NEEDS_NAME and not words):
        raise ValueError("should be an event, then its key, one word of detail, and a number")
    if event == "variable" and words[0] in COLUMNS - {FORCED}:
        raise ValueError(f"names a variable '{words[0]}', as a column of the trial table is named")
    if event == "reward" and (value or 0) < 0:
        raise ValueError("has an amount below 0")
    if event == "reward" and words and words[0].lower() == FREE:
        words = [FREE]
    if event == "variable" and "=" in words[0] and value is None:
        value = 1.0  # as a log marks a variable's word
    return Meaning(EVENTS.index(event), key, words[0] if words else None, value)


def _is_a_key(word: str) -> bool:
    return not _NUMBER.fullmatch(word) and word.lower() != FREE


def check_keys(codes: dict[str, str]) -> None:
    """Refuse a key with two spellings, which would lose its rewards or lights to the other."""
    named: dict[int, dict[str, str]] = {PECK: {}, REWARD: {}, LIGHT_ON: {}, LIGHT_OFF: {}}
    for code, text in codes.items():
        for row in meanings(text):
            if row.key:
                named[row.event].setdefault(row.key, f'"{code}" = "{text}"')
    keys = named.pop(PECK)
    for event, ports in named.items():
        for port, line in ports.items():
            fault = f"has {line}, but no code is a peck on '{port}'"
            if port in keys or not keys:
                continue
            if event == REWARD:
                raise ValueError(f"{fault}; {near_miss(port, keys)}")
            for key in keys:
                if key not in ports and _may_be_one_name(port, key):
                    raise ValueError(f"{fault}: call it '{key}', or by a name less like that")
    for key, line in named[LIGHT_OFF].items():
        if key in keys and key not in named[LIGHT_ON]:
            raise ValueError(f'has {line}, but no "light_on {key}": the key would stay dark')


def _may_be_one_name(light: str, key: str) -> bool:
    """Whether a light's name may be a key's, shortened or misspelt, as "l" or "lfet" for "left".

    "left_cue", and "cue2" beside "cue1", are names of their own.
    """
    if light[0] != key[0] or re.findall(r"\d+", light) != re.findall(r"\d+", key):
        return False
    misspelt = abs(len(light) - len(key)) < 2 and get_close_matches(light, [key], 1, 0.75)
    return bool(misspelt) or len(light) == 1 or (len(key) == 1 and light in PORTS)


@dataclass(frozen=True)
class Recording:
    """A real session's codes and their times, before a rig file gives them a meaning."""

    header: Header
    time: Floats
    """Seconds, in the file's order."""
    code: NDArray[np.integer]
    """For each time, an index to `plain` and `meant`."""
    plain: list[Meaning]
    """What each code is with no rig file."""
    meant: list[tuple[Meaning, ...]]
    """What the rig file makes of each: nothing, if it leaves the code out."""
    found: set[str]
    """The rig file's codes that occur, spelt as it spells them."""
    saved_after: float | None = None
    """The seconds from the file's start to its saving, within which the session must fit."""
    duration: float | None = None
    """The session's length, if its file states it."""


class Words:
    """Gathers a recording, one row at a time."""

    def __init__(self) -> None:
        self._times: list[float] = []
        self._codes: list[int] = []
        self._kinds: dict[tuple[Meaning, tuple[Meaning, ...]], int] = {}

    def add(self, time: float, plain: Meaning, meant: tuple[Meaning, ...]) -> None:
        self._times.append(time)
        self._codes.append(self._kinds.setdefault((plain, meant), len(self._kinds)))

    def recording(self, header: Header, found: set[str]) -> Recording:
        plain, meant = [kind[0] for kind in self._kinds], [kind[1] for kind in self._kinds]
        return Recording(header, np.array(self._times), np.array(self._codes), plain, meant, found)
