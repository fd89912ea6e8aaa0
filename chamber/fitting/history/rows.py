"""A history's rows. Each is one call to the agent, with the view that it was given."""

import numpy as np

from chamber.config.settings import derived
from chamber.core.bird.agent import Agent
from chamber.core.bird.view import View
from chamber.core.ports import as_port
from chamber.core.tape import Cells, Floats, Tape

# The calls. `END` closes a session. The bird's waits lie between those up to `END`.
NOTICE, PECKED, END, LEARN, START, FOOD = range(6)

# The columns. Times are whole ticks of the replay's clock.
CALL, KEY, AMOUNT, AVAILABLE, LIT, LOW_COLOURS, HIGH_COLOURS, KEY_ROLES, FOOD_FLAGS = range(9)
UNPAID, LAST_CHOICE, NOW, CHANGED, LAST_PECK, FED, WIDTH = range(9, 16)
"""A nonreward shares the next peck's row, with its key as `UNPAID` and its delay as `AMOUNT`."""
DELAY = AVAILABLE
"""A row of `LEARN` has no view, and this in its place. That of `START` has its gap as `AMOUNT`."""
JUST_FED = 2
"""Among the `FOOD_FLAGS`, whose 1 says that the hopper is up."""
UNKNOWN_AMOUNT = -1.0
"""Carries an amount that the data do not give through the senses."""


class Witness(Agent):
    """Writes down all that it is told."""

    tape: Tape = derived()

    def notice(self, view: View) -> None:
        self.write(NOTICE, 0, view)

    def pecked(self, view: View, key: int) -> None:
        cells, last, unpaid, delay = self.tape.cells, self.tape.used - WIDTH, 0.0, 0.0
        if cells[last + CALL] == LEARN and not cells[last + AMOUNT]:
            self.tape.used, unpaid, delay = last, cells[last + KEY], cells[last + DELAY]
        self.write(PECKED, key, view, delay)
        self.tape.cells[self.tape.used - WIDTH + UNPAID] = unpaid

    def start_session(self, view: View, gap: float) -> None:
        self.write(START, 0, view, gap)

    def receive_food(self, view: View, amount: float) -> None:
        self.write(FOOD, 0, view, amount)

    def learn(self, option: int, amount: float, delay: float) -> None:
        at, cells = self.tape.row(), self.tape.cells
        cells[at + CALL], cells[at + KEY] = LEARN, option
        cells[at + AMOUNT], cells[at + DELAY] = amount, delay

    def write(self, call: int, key: int, view: View, amount: float = 0.0) -> None:
        at, cells = self.tape.row(), self.tape.cells
        cells[at + CALL], cells[at + KEY], cells[at + NOW] = call, key, view.clock.now
        # A float holds only 53 bits.
        cells[at + AVAILABLE], cells[at + LIT] = view.available, view.lit & (1 << 53) - 1
        cells[at + LOW_COLOURS] = view.colours & (1 << 32) - 1
        cells[at + HIGH_COLOURS] = view.colours >> 32
        cells[at + UNPAID] = 0.0
        cells[at + AMOUNT], cells[at + KEY_ROLES] = amount, view.sides << 16 | view.options
        cells[at + FOOD_FLAGS] = view.feeding + JUST_FED * view.just_fed
        cells[at + LAST_CHOICE], cells[at + CHANGED] = view.last_choice, view.changed_at
        cells[at + LAST_PECK], cells[at + FED] = view.pecked_at, view.fed_at


def recall(view: View, cells: Cells, at: int) -> None:
    """Make `view` what it was when the witness wrote the row at `at`."""
    view.clock.now = int(cells[at + NOW])
    view.available, view.lit = int(cells[at + AVAILABLE]), int(cells[at + LIT])
    view.colours = int(cells[at + LOW_COLOURS]) | int(cells[at + HIGH_COLOURS]) << 32
    flags, roles = int(cells[at + FOOD_FLAGS]), int(cells[at + KEY_ROLES])
    view.feeding, view.just_fed = flags & 1 != 0, flags >= JUST_FED
    view.sides, view.options = roles >> 16, roles & 0xFFFF
    view.last_choice, view.changed_at = int(cells[at + LAST_CHOICE]), int(cells[at + CHANGED])
    view.pecked_at, view.fed_at = int(cells[at + LAST_PECK]), int(cells[at + FED])


def after_peck(view: View, key: int) -> None:
    """Make `view` what it is once `key` has been pecked."""
    view.pecked_at, view.just_fed, view.last_choice = view.clock.now, False, key


def give_up(agent: Agent, cells: Cells, at: int) -> None:
    """Teach any nonreward that shares the row of a peck."""
    if cells[at + UNPAID]:
        agent.learn(as_port(int(cells[at + UNPAID])), 0.0, cells[at + AMOUNT])


def teach(agent: Agent, view: View, cells: Cells, at: int) -> None:
    """Make the call of a row that comes after `END` among the calls."""
    if cells[at + CALL] == LEARN:
        agent.learn(as_port(int(cells[at + KEY])), cells[at + AMOUNT], cells[at + DELAY])
        return
    recall(view, cells, at)
    if cells[at + CALL] == START:
        agent.start_session(view, cells[at + AMOUNT])
    else:
        agent.receive_food(view, cells[at + AMOUNT])


def tell(agent: Agent, view: View, cells: Cells, at: int) -> None:
    """Make the call of any row."""
    call = cells[at + CALL]
    if call > END:
        teach(agent, view, cells, at)
    elif call < END:
        recall(view, cells, at)
        if call == NOTICE:
            agent.notice(view)
        else:
            give_up(agent, cells, at)
            agent.pecked(view, as_port(int(cells[at + KEY])))


def heeded_by(agent: Agent, rows: Floats, *calls: int) -> Floats:
    """Return the rows, less those of these `calls` that the agent's class does nothing with."""
    methods = {NOTICE: "notice", START: "start_session", FOOD: "receive_food"}
    idle = [c for c in calls if getattr(type(agent), methods[c]) is getattr(Agent, methods[c])]
    unheeded = np.isin(rows[:, CALL], idle)
    return rows[~unheeded] if unheeded.mean() > 0.1 else rows  # a few are not worth a copy
