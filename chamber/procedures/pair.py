"""Two schedules that run at once."""

from typing import Annotated, Literal

from pydantic import Field

from chamber.config.units import Duration
from chamber.core.box.chamber import Chamber
from chamber.core.ports import LEFT, RIGHT
from chamber.procedures.concurrency import Changeover, Timers, check_dependent
from chamber.procedures.schedule import Schedule

ChangeoverDelay = Annotated[
    Duration, Field(description="No peck pays for this long after the first on the other key")
]
Scheduling = Annotated[
    Literal["independent", "dependent"],
    Field(description="Dependent stops both timers while a reward waits"),
]


class Pair:
    """Concurrent schedules on the left and right keys."""

    left: Schedule
    right: Schedule
    left_pecks: int
    """The pecks during the last `earn`."""
    right_pecks: int

    _delay: float
    _changeover: Changeover
    _timers: Timers

    def __init__(
        self,
        left: Schedule,
        right: Schedule,
        changeover_delay: float = 0.0,
        scheduling: str = "independent",
    ) -> None:
        self.left, self.right, self._delay = left, right, changeover_delay
        self.left_pecks = self.right_pecks = 0
        dependent = scheduling == "dependent"
        self._changeover, self._timers = Changeover(), Timers([left, right], [dependent] * 2)
        if dependent:
            check_dependent(left)
            check_dependent(right)

    def start(self, box: Chamber) -> None:
        self._changeover.start()
        self._timers.start(box)
        self._timers.put_in_force(0)
        self._timers.put_in_force(1)

    def earn(self, box: Chamber) -> int:
        """Take pecks until one of the schedules has a reward to give. Return its key."""
        self.left_pecks = self.right_pecks = 0
        key = self._free_food()
        while not key:
            key = self._listen(box)
            is_met = key != 0 and self.on(key).peck(box, key)
            if not (is_met and self._changeover.is_over(box, self._delay)):
                key = self._free_food()
        self.on(key).collect(box)
        return key

    def on(self, key: int) -> Schedule:
        return self.left if key == LEFT else self.right

    def _free_food(self) -> int:
        if self.left.gives_freely and self.left.armed:
            return LEFT
        return RIGHT if self.right.gives_freely and self.right.armed else 0

    def _listen(self, box: Chamber) -> int:
        """Run the timers until one has something to do, or up to a peck that a schedule heeds."""
        clock, began = box.clock, box.clock.now
        until, tick = began + self._timers.until_change(), clock.seconds(1)
        heeded = LEFT * self.left.heeds_pecks + RIGHT * self.right.heeds_pecks
        while True:
            key = box.peck_within(LEFT | RIGHT, (until - clock.now) * tick)
            if key:
                self.left_pecks += key == LEFT
                self.right_pecks += key == RIGHT
                self._changeover.peck(box, key)
            if not key or key & heeded:
                break
        self._timers.run(box, clock.now - began)
        return key
