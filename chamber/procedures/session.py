"""Runs a procedure in the chamber, session after session."""

from dataclasses import dataclass, field

from chamber.apparatus.chamber import Chamber
from chamber.apparatus.ending import SessionOver
from chamber.apparatus.rack import Rack
from chamber.birds.hidden import reveal
from chamber.events.tally import TRIAL_COLUMNS
from chamber.events.tape import Cells, Tape, shared
from chamber.marks import one_per_bird
from chamber.procedures.procedure import Procedure
from chamber.procedures.stability import Stability

_FIRST_VARIABLE = len(TRIAL_COLUMNS)


@one_per_bird
@dataclass
class Sessions:
    """Runs up to `wanted` sessions: fewer once it is stable, or has done about `budget` events."""

    procedure: Procedure
    box: Chamber
    rack: Rack
    wanted: int
    budget: int
    stability: Stability
    watched: int
    """The variable that `stability` follows, or -1."""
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
        rack, trials = self.rack, self.rack.tally.trial_rows
        while self.done < self.wanted and self.budget > 0 and not self.stability.met:
            start, earlier_events = trials.used, rack.recorder.count
            rack.start_session()
            run_until_over(self.procedure, self.box, rack)
            rack.end_session()
            if self.watched >= 0:
                column = start + _FIRST_VARIABLE + self.watched
                self.stability.add_session(trials.cells, column, trials.used, trials.width)
            if not self.keeps_trials:
                trials.used = 0
            events = rack.recorder.count - earlier_events
            self._record_ending(events)
            self.budget -= events or 4 * (rack.tally.pecks + rack.trials + 1)
            self.reached[0] = self.done = self.done + 1

    def _record_ending(self, events: int) -> None:
        reveal(self.rack.senses.agent, self.hidden_sizes, self.hidden)
        at = self.endings.row()
        self.endings.cells[at] = events
        for index in range(len(self.hidden)):
            self.endings.cells[at + 1 + index] = self.hidden[index]


def run_trials(procedure: Procedure, box: Chamber, rack: Rack) -> None:
    procedure.start_session(box)
    while not rack.ending.reason:
        rack.start_trial()
        procedure.trial(box)
        rack.end_trial()


def run_until_over(procedure: Procedure, box: Chamber, rack: Rack) -> None:
    try:
        run_trials(procedure, box, rack)
    except SessionOver:
        return
    finally:
        rack.clock.stop()
