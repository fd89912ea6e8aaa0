"""Drafts a rig file from Med-PC data. It guesses the layout, and leaves meanings to the lab."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import ceil

import numpy as np

from chamber.io.formats.medpc import SavedSession
from chamber.io.formats.medpc.layouts import decode, unsealed
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import Recording

_MOST_CODES = 60
_MOST_SESSIONS = 20


def starting_rig(sessions: list[SavedSession]) -> str:
    """The text of a rig file. It is refused until its unit is filled in."""
    sessions = sessions[:: ceil(len(sessions) / _MOST_SESSIONS)]
    session = max(sessions, key=lambda s: sum(map(np.count_nonzero, s.arrays.values())))
    data = next((d for d in _candidates(session) if _fits(session, d)), _per_event(session))
    counts: Counter[str] = Counter()
    for other in sessions:
        if recording := _decoded(other, data):
            counts.update(str(recording.plain[code].detail) for code in recording.code.tolist())
    lines = ["# The layout is a guess: check it against the program.", "[data]"]
    for name in "layout", "array", "code_array":
        if value := getattr(data, name):
            lines.append(f'{name} = "{value}"')
    if data.skip:
        lines.append(f"skip = {data.skip}")
    lines += [f'unit = "?"  # such as "10 ms" or "1 s"{_clue(session, data)}', "", "[data.codes]"]
    lines.append('# such as "peck left", "reward left", "light_on left", "trial_start"')
    for code in sorted(counts, key=lambda code: (len(code), code)):
        lines.append(f'"{code}" = ""  # seen {counts[code]:,} time(s)')
    return "\n".join(lines) + "\n"


def _candidates(session: SavedSession) -> Iterator[Data]:
    """Layouts for the arrays that are long enough to be the events, the longest first."""
    sizes = {k: int(np.count_nonzero(unsealed(values))) for k, values in session.arrays.items()}
    letters = sorted(sizes, key=lambda letter: -sizes[letter])
    for letter in letters:
        if sizes[letter] * 10 > sizes[letters[0]]:
            yield Data(layout="time.code", array=letter, unit=1)
            yield Data(layout="code+time", array=letter, unit=1)
            for other in letters:
                if other != letter and abs(sizes[other] - sizes[letter]) <= 3:
                    yield Data(layout="time+code", array=letter, code_array=other, unit=1)


def _fits(session: SavedSession, data: Data) -> bool:
    """A few codes, each of which comes again and again."""
    found = _decoded(session, data)
    return found is not None and 1 < len(found.plain) <= min(_MOST_CODES, len(found.time) / 2)


def _per_event(session: SavedSession) -> Data:
    marked = any(
        len(values) and unsealed(values[:1]).sum() < 0 for values in session.arrays.values()
    )
    data = Data(layout="array-per-event", unit=1, skip=int(marked))
    rising = [k for k in session.arrays if _decoded(session, replace(data, codes={k: ""}))]
    return replace(data, codes=dict.fromkeys(rising, ""))


def _decoded(session: SavedSession, data: Data) -> Recording | None:
    with suppress(ValueError):
        return decode(session, data)
    return None


def _clue(session: SavedSession, data: Data) -> str:
    recording = _decoded(session, data)
    if recording is None or not len(recording.time):
        return ""
    saved = f", saved after {session.saved_after:,.0f} s" if session.saved_after else ""
    return f"; one session has its last event at {recording.time.max():,.0f}{saved}"
