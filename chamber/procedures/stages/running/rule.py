"""One rule, as it runs."""

from dataclasses import dataclass
from math import isnan

from chamber.core.box.chamber import Chamber
from chamber.core.clock import FOREVER
from chamber.core.ports import COLOURED_PORTS
from chamber.procedures.schedule import Schedule
from chamber.procedures.stages.running.lists import Cell, Counter, Note
from chamber.procedures.stages.running.scene import Scene

NOT_GIVEN = -1
"""What the cell of a field holds if the rule does not give it."""

# An event is a key's bit, or one of these two. A rule may also be on any key, or on a colour.
TIME, FOOD = 0, -2
ANY_KEY = (1 << COLOURED_PORTS) - 1
FIRST_COLOUR = 1 << COLOURED_PORTS

# A move is a stage's index, or one of these.
STAY, END = NOT_GIVEN, -2


@dataclass
class Wait:
    """A time that is seconds or, in some rows, is drawn from a schedule."""

    seconds: Cell
    drawn_from: Cell
    """An index to the schedules."""

    def draw(self, box: Chamber, schedules: list[Schedule]) -> float:
        if self.drawn_from.value >= 0:
            return schedules[int(self.drawn_from.value)].draw(box)
        return self.seconds.value


@dataclass
class RunningRule:
    on: Cell
    after: Wait
    schedule: Cell
    """An index to the schedules."""
    chance: Cell
    cod: Cell
    afresh: bool
    notes: list[Note]
    counters: list[Counter]
    food: Cell
    amount: Cell
    repeat: bool
    to: Cell
    optional: list[Cell]
    """Its cells that are `false` in some row."""
    home: int
    """The stage that it is written in."""

    # These hold for the present visit to a stage.
    visit: int = -1
    """The last visit in which it was in force."""
    slot: int = 0
    event: int = TIME
    """The keys that it listens to, or FOOD, or else TIME."""
    due_at: int = FOREVER
    """When its `after` comes, on a clock that stops during food."""
    is_met: bool = False
    is_held: bool = False
    """Whether its `after` has come, but another rule moved on first."""

    def is_left_out(self) -> bool:
        total = 0.0
        for cell in self.optional:
            total += cell.value
        return isnan(total)

    def read_rows(self, scene: Scene) -> None:
        """Work out its schedule and event for the lists' present rows, among these lights."""
        self.slot, on = int(self.schedule.value), int(self.on.value)
        if on >= FIRST_COLOUR:
            self.event = scene.keys_of(on - FIRST_COLOUR)
        else:
            self.event = on & scene.offered if on > 0 else on

    def come_into_force(self, box: Chamber, schedules: list[Schedule], now: int) -> None:
        wait = self.after.draw(box, schedules)
        self.due_at = now + box.clock.ticks(wait) if wait >= 0 else FOREVER
        self.is_held = False
        if self.afresh:
            schedules[self.slot].restart(box)
        schedules[self.slot].resume(box)

    def counts(self, box: Chamber, schedule: Schedule, event: int, now: int) -> bool:
        """Let its schedule count an event, and say whether that is met."""
        if event == TIME:
            if self.due_at > now:
                return self.is_held or (schedule.gives_freely and schedule.armed)
            self.due_at = FOREVER
        elif not (event == self.event or (event > 0 and self.event > 0 and event & self.event)):
            return False
        is_met = schedule.peck(box, max(event, 0))
        self.is_held = is_met and event == TIME
        return is_met
