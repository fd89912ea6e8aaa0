"""A history's rows. Each is one call to the agent, with the view that it was given."""

from chamber.config.settings import derived
from chamber.core.bird.agent import Agent
from chamber.core.bird.view import View
from chamber.core.tape import Cells, Tape

# The calls. `END` closes a session.
NOTICE, PECKED, LEARN, END = range(4)
# The columns. Times are whole ticks of the replay's clock.
CALL, KEY, AVAILABLE, LIT, LOW_COLOURS, HIGH_COLOURS, FEEDING, JUST_FED, LAST_CHOICE = range(9)
NOW, CHANGED, LAST_PECK, FED, WIDTH = range(9, 14)
# A row of `LEARN` has no view, and these in its place.
AMOUNT, DELAY = 2, 3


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
