"""Two schedules that run at once."""

from typing import Annotated, Literal

from pydantic import Field

from chamber.config.errors import InputError
from chamber.config.units import Duration
from chamber.core.box.chamber import Chamber
from chamber.core.clock import FOREVER
from chamber.core.ports import LEFT, RIGHT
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
    _dependent: bool
    _key: int
    _pays_from: int

    def __init__(
        self,
        left: Schedule,
        right: Schedule,
        changeover_delay: float = 0.0,
        scheduling: str = "independent",
    ) -> None:
        self.left, self.right = left, right
        self._delay, self._dependent = changeover_delay, scheduling == "dependent"
        self.left_pecks = self.right_pecks = self._key = self._pays_from = 0
        for schedule in left, right:
            if self._dependent and schedule.kind not in ("FI", "VI", "RI", "EXT"):
                raise InputError(f"dependent scheduling needs FI, VI, RI or EXT, not {schedule}")

    def start(self, box: Chamber) -> None:
        self.left.start(box)
        self.right.start(box)
        self._key = self._pays_from = 0

    def earn(self, box: Chamber) -> int:
        """Take pecks until one of the schedules has a reward to give. Return its key."""
        self.left_pecks = self.right_pecks = 0
        key = self._free_food()
        while not key:
            key = self._listen(box)
            if not (key and self.on(key).peck(box, key) and box.clock.now >= self._pays_from):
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
        left, right, clock = self.left, self.right, box.clock
        stopped = self._dependent and (left.armed or right.armed)
        left_runs, right_runs = not stopped or left.armed, not stopped or right.armed
        began = clock.now
        until = began + min(
            left.until_change() if left_runs else FOREVER,
            right.until_change() if right_runs else FOREVER,
        )
        heeded, tick = LEFT * left.heeds_pecks + RIGHT * right.heeds_pecks, clock.seconds(1)
        while True:
            key = box.peck_within(LEFT | RIGHT, (until - clock.now) * tick)
            if key:
                self._count(box, key)
            if not key or key & heeded:
                break
        if left_runs:
            left.run(box, clock.now - began)
        if right_runs:
            right.run(box, clock.now - began)
        return key

    def _count(self, box: Chamber, key: int) -> None:
        self.left_pecks += key == LEFT
        self.right_pecks += key == RIGHT
        if key != self._key:
            if self._key:
                self._pays_from = box.clock.now + box.clock.ticks(self._delay)
            self._key = key
