"""What the pigeon would have had in mind at each of a subject's waits."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chamber.core.bird.pecker import Pecker
from chamber.core.compile_hints import one_per_bird
from chamber.core.ports import each
from chamber.core.tape import Cells, shared
from chamber.fitting.history.history import History, Rows
from chamber.fitting.history.playback import Playback
from chamber.fitting.history.rows import AVAILABLE, FOOD_FLAGS, KEY, WIDTH, tell
from chamber.fitting.timing.waits import waits_in
from chamber.pigeon.cues import KEY_COUNT, MOVE, STAY, WAIT_COUNT
from chamber.pigeon.traits import Traits

Singles = NDArray[np.float32]

_HERE, _START, _TIMED, _DUE, _KEYS = range(WAIT_COUNT, WAIT_COUNT + 5)
_ENDLESS = 1e9
_TO_PLAY_A_ROW = 1.6e-4
"""The seconds that Python takes, if a fit plays the history four times."""


@dataclass(frozen=True)
class Record:
    """A subject's waits, in order. They lie along each array's last axis."""

    session: Rows
    kind: Rows
    """It is -1 for a session's first wait, which tells more of the handling than of the bird."""
    pecked: NDArray[np.bool_]
    low: Singles
    high: Singles
    """The logs of the seconds between which the wait ended, or would have."""
    cues: Singles
    timed: Singles
    due: Singles

    # The keys on offer, in order of their ports.
    key_cues: Singles
    offered: NDArray[np.bool_]
    chosen: NDArray[np.bool_]
    away: NDArray[np.bool_]
    """Whether a peck on it would be a changeover."""


def record_of(bird: Traits, history: History) -> Record:
    """Play a subject's history to the bird, and return the cues of its waits."""
    waits, rows = waits_in(history), history.rows
    kept = rows[waits.rows, FOOD_FLAGS] % 2 == 0  # it does not peck while it eats
    ends, seconds, pecked = waits.ends[kept], waits.seconds[kept], waits.pecked[kept]
    left = rows[waits.rows[kept], AVAILABLE].astype(np.int64)
    keys = np.zeros((np.bitwise_count(left).max(initial=1), len(left)), np.int64)
    for key in keys:
        key[:] = left & -left
        left = left - key
    width = _KEYS + KEY_COUNT * len(keys)
    player = partial(_Writer, shared(rows.ravel()), shared(np.append(ends, -1)), width)
    playback = Playback(player, width * len(ends), bird, history.keys, [])
    written = playback.once(_TO_PLAY_A_ROW * len(rows))
    notes = np.ascontiguousarray(written.reshape(-1, width).T, np.float32)

    here, start, key = notes[_HERE], notes[_START].astype(np.intp), rows[ends, KEY] * pecked
    moved = np.where(pecked, key != here, here == 0)
    least = max(1.5 * waits.tick, bird.shortest_pause + waits.tick / 2)
    low = np.where(seconds > least, seconds - waits.tick / 2, 1 / _ENDLESS)
    high = np.where(pecked, np.maximum(seconds + waits.tick / 2, least), _ENDLESS)
    session, kind = (
        np.searchsorted(history.ends, ends),
        np.where((start == STAY) & moved, MOVE, start),
    )
    kind[np.diff(session, prepend=-1) != 0] = -1
    return Record(
        session,
        kind,
        pecked,
        np.log(low, dtype=np.float32),
        np.log(high, dtype=np.float32),
        notes[:WAIT_COUNT],
        notes[_TIMED],
        notes[_DUE],
        notes[_KEYS:].reshape(len(keys), KEY_COUNT, -1),
        keys != 0,
        (keys == key) & pecked,
        (keys != here) & (here != 0),
    )


@one_per_bird
class _Writer:
    """Tells the pigeon all that a subject met, and writes its cues as each wait ends."""

    pecker: Pecker
    rows: Cells
    ends: Cells
    width: int
    notes: Cells

    def __init__(self, rows: Cells, ends: Cells, width: int, pecker: Pecker, notes: Cells) -> None:
        self.rows, self.ends, self.width, self.pecker, self.notes = rows, ends, width, pecker, notes

    def run(self) -> None:
        wait = 0
        for at in range(0, len(self.rows), WIDTH):
            if at == self.ends[wait] * WIDTH:
                self._write(wait * self.width)
                wait += 1
            tell(self.pecker.agent, self.pecker.view, self.rows, at)

    def _write(self, at: int) -> None:
        bird: Any = self.pecker.agent
        mind, notes = bird.mind, self.notes
        cues, end = mind.cues, at + self.width
        for index in range(WAIT_COUNT):
            notes[at + index] = cues.wait[index]
        notes[at + _HERE], notes[at + _START] = cues.here, cues.start
        notes[at + _TIMED], notes[at + _DUE] = cues.timed, cues.due
        at += _KEYS
        for key in each(mind.options.offered):
            if at < end:
                for index in range(KEY_COUNT):
                    notes[at + index] = cues.keys[key.bit_length() * KEY_COUNT + index]
                at += KEY_COUNT
