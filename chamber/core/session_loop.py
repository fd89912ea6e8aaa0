"""Runs a procedure in the chamber, session after session."""

from dataclasses import dataclass, field

from chamber.core.bird.hidden_state import reveal
from chamber.core.box.apparatus import Apparatus
from chamber.core.box.chamber import Chamber
from chamber.core.box.ending import SessionOver
from chamber.core.clock import DAY
from chamber.core.compile_hints import one_per_bird
from chamber.core.procedure import Procedure
from chamber.core.stability import Stability
from chamber.core.tally import TRIAL_COLUMNS
from chamber.core.tape import Cells, Tape, shared

_FIRST_VARIABLE = len(TRIAL_COLUMNS)


@one_per_bird
@dataclass
class SessionLoop:
    """Runs up to `wanted` sessions: fewer once it is stable, or has done about `budget` events."""

    procedure: Procedure
    box: Chamber
    apparatus: Apparatus
    wanted: int
    budget: int
    stability: Stability
    watched: int
    """The variable that `stability` follows, or -1. It follows pecks if the tally keeps them."""
    gap: float
    """The seconds since the last session ended."""
    keeps_trials: bool
    hidden_sizes: list[int]

    hidden: list[float] = field(init=False)
    endings: Tape = field(init=False)
    """For each session: its count of events, then the agent's hidden state at its end."""
    done: int = 0
    reached: Cells = field(init=False)
    """`done`, in a cell that can still be read where compiled code has given up."""

    def __post_init__(self) -> None:
        self.hidden = [0.0] * sum(self.hidden_sizes)
        self.endings = Tape(1 + len(self.hidden), self.wanted)
        self.reached = shared([0])

    def run(self) -> None:
        apparatus, trials = self.apparatus, self.apparatus.tally.trial_rows
        while self.done < self.wanted and self.budget > 0 and not self.stability.met:
            start, earlier_events = trials.used, apparatus.recorder.count
            apparatus.start_session(self.gap)
            run_until_over(self.procedure, self.box, apparatus)
            self.procedure._session_over()
            apparatus.end_session()
            duration, tally = apparatus.clock.seconds(apparatus.clock.now), apparatus.tally
            self.gap = max(0.0, DAY - duration)
            if tally.keeps_pecks:
                pecks = tally.peck_rows
                self.stability.add_pecks(pecks.cells, pecks.used, tally.seconds_timed())
            elif self.watched >= 0:
                column = start + _FIRST_VARIABLE + self.watched
                self.stability.add_values(trials.cells, column, trials.used, trials.width)
            if not self.keeps_trials:
                trials.used = 0
            events = apparatus.recorder.count - earlier_events
            self._record_ending(events)
            self.budget -= events or 4 * (apparatus.tally.pecks + apparatus.trials + 1)
            self.reached[0] = self.done = self.done + 1

    def _record_ending(self, events: int) -> None:
        reveal(self.apparatus.senses.agent, self.hidden_sizes, self.hidden)
        at = self.endings.row()
        self.endings.cells[at] = events
        for index in range(len(self.hidden)):
            self.endings.cells[at + 1 + index] = self.hidden[index]


def run_trials(procedure: Procedure, box: Chamber, apparatus: Apparatus) -> None:
    procedure.start_session(box)
    while not apparatus.ending.reason:
        apparatus.start_trial()
        procedure.trial(box)
        apparatus.end_trial()


def run_until_over(procedure: Procedure, box: Chamber, apparatus: Apparatus) -> None:
    try:
        run_trials(procedure, box, apparatus)
    except SessionOver:
        return
    finally:
        apparatus.clock.stop()
