"""What a subject's senses would have told any agent. It is worked out once, for all fits."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chamber.birds.agent import Agent
from chamber.birds.senses import Senses
from chamber.birds.view import STIMULI, View
from chamber.engines.compiled.shapes import Shape, shape_of
from chamber.errors import InputError
from chamber.events.clock import Clock
from chamber.events.tally import Tally
from chamber.events.tape import Cells, Floats, Tape
from chamber.events.words import PECK
from chamber.fitting.trial_events import events_of_trials
from chamber.logs.columns import EventColumns
from chamber.logs.replay import RESOLUTION, Replay, key_set
from chamber.logs.run import Run
from chamber.logs.tables import event_columns
from chamber.logs.write import Header
from chamber.parts.settings import derived

# A row is one call to the agent. Times are ticks of `RESOLUTION`.
NOTICE, PECKED, LEARN, END = range(4)
CALL, KEY, NOW, AVAILABLE, LIT, FEEDING, JUST_FED, LAST_CHOICE = range(8)
LOW_COLOURS, HIGH_COLOURS, CHANGED, LAST_PECK, FED, WIDTH = range(8, 14)
AMOUNT, DELAY = 2, 3

_MOST_PORTS = STIMULI // 2 - 1


class Witness(Agent):
    """Writes down all that it is told."""

    tape: Tape = derived()

    def notice(self, view: View) -> None:
        self.write(NOTICE, 0, view)

    def pecked(self, view: View, key: int) -> None:
        self.write(PECKED, key, view)

    def learn(self, option: int, amount: float, delay: float) -> None:
        at, cells = self.tape.row(), self.tape.cells
        cells[at + CALL], cells[at + KEY] = LEARN, option
        cells[at + AMOUNT], cells[at + DELAY] = amount, delay

    def write(self, call: int, key: int, view: View) -> None:
        at, cells = self.tape.row(), self.tape.cells
        cells[at + CALL], cells[at + KEY], cells[at + NOW] = call, key, view.clock.now
        # A float holds only 53 bits.
        cells[at + AVAILABLE], cells[at + LIT] = view.available, view.lit & (1 << 53) - 1
        cells[at + LOW_COLOURS] = view.colours & (1 << 32) - 1
        cells[at + HIGH_COLOURS] = view.colours >> 32
        cells[at + FEEDING], cells[at + JUST_FED] = view.feeding, view.just_fed
        cells[at + LAST_CHOICE], cells[at + CHANGED] = view.last_choice, view.changed_at
        cells[at + LAST_PECK], cells[at + FED] = view.pecked_at, view.fed_at


def recall(view: View, cells: Cells, at: int) -> None:
    """Make `view` what it was when the witness wrote the row at `at`."""
    view.clock.now = int(cells[at + NOW])
    view.available, view.lit = int(cells[at + AVAILABLE]), int(cells[at + LIT])
    view.colours = int(cells[at + LOW_COLOURS]) | int(cells[at + HIGH_COLOURS]) << 32
    view.feeding, view.just_fed = cells[at + FEEDING] != 0, cells[at + JUST_FED] != 0
    view.last_choice, view.changed_at = int(cells[at + LAST_CHOICE]), int(cells[at + CHANGED])
    view.pecked_at, view.fed_at = int(cells[at + LAST_PECK]), int(cells[at + FED])


class _Hearing:
    replay: Replay
    witness: Witness
    sessions: int

    def __init__(self, replay: Replay, witness: Witness, sessions: int) -> None:
        self.replay, self.witness, self.sessions = replay, witness, sessions

    def run(self) -> None:
        for session in range(self.sessions):
            self.replay.play_session(session)
            self.witness.write(END, 0, self.replay.senses.view)


@dataclass(frozen=True)
class Experience:
    """One subject's sessions, in order. Each closes with a row of `END`."""

    subject: str
    rows: Floats
    keys: int
    ports: list[str]
    timed: bool
    """False if the times are made up, for a table that has no latencies."""

    @cached_property
    def session_of_row(self) -> NDArray[np.int64]:
        ends = self.rows[:, CALL] == END
        return np.asarray(np.cumsum(ends) - ends)

    @cached_property
    def free(self) -> NDArray[np.intp]:
        """The rows of pecks that were made while more than one key was available."""
        pecks = np.flatnonzero(self.rows[:, CALL] == PECKED)
        return np.asarray(pecks[self.rows[pecks, KEY] != self.rows[pecks, AVAILABLE]])

    @cached_property
    def choices(self) -> NDArray[np.intp]:
        """The number of free choices in each session."""
        return np.bincount(self.session_of_row[self.free], minlength=self.session_of_row[-1] + 1)

    @cached_property
    def guessing(self) -> float:
        """The log likelihood of picking among the available keys at random."""
        offered = np.bitwise_count(self.rows[self.free, AVAILABLE].astype(np.int64))
        return -float(np.log(offered, dtype=float).sum())

    @cached_property
    def chosen(self) -> list[str]:
        """The keys that were ever freely chosen."""
        return [
            self.ports[int(key).bit_length() - 1] for key in np.unique(self.rows[self.free, KEY])
        ]


def experiences(data: Run | pd.DataFrame, compiled: bool) -> list[Experience]:
    """One for each subject of a run, or of a table of trials."""
    if isinstance(data, Run) and data.record == "events":
        headers, events, timed = data.headers, event_columns(data.events), True
        for header in headers:
            if "rewards" in header.get("unrecorded", []):
                raise InputError(
                    f"subject '{header['subject']}': the rig file has no code for rewards, so "
                    'every choice would count as unrewarded; add one, such as "540" = "reward left"'
                )
    else:
        headers, events, timed = events_of_trials(data)
    keys = key_set(headers, events)
    if keys >> _MOST_PORTS:
        raise InputError(
            f"a pigeon tells apart the first {_MOST_PORTS} keys and lights, and "
            f"'{events.ports[keys.bit_length() - 1]}' is number {keys.bit_length()}"
        )
    rows = _witnessed(headers, events, keys, compiled)
    sessions = np.split(rows, np.flatnonzero(rows[:, CALL] == END) + 1)
    subjects: dict[str, dict[int, Floats]] = {}
    for header, session in zip(headers, sessions, strict=False):
        subjects.setdefault(header["subject"], {})[header["session"]] = session
    return [
        Experience(name, np.concatenate([own[n] for n in sorted(own)]), keys, events.ports, timed)
        for name, own in subjects.items()
    ]


@cache
def _shape() -> Shape:
    return shape_of(_Hearing, {Agent: Witness})


def _witnessed(headers: list[Header], events: EventColumns, keys: int, compiled: bool) -> Floats:
    witness = Witness()
    # An event changes the view at most once, and a peck is told and then learnt from.
    room = len(events.time) + int(np.count_nonzero(events.event == PECK)) + 2 * len(headers)
    witness.tape = Tape(WIDTH, room)
    senses = Senses(witness, Tally(Clock(RESOLUTION), 0, len(headers), 0), keys)
    hearing = _Hearing(Replay(senses, headers, events, []), witness, len(headers))
    if compiled:
        from chamber.engines.compiled import kernel

        kernel.run_in_place(hearing, _shape())
    else:
        hearing.run()
    return witness.tape.rows()
