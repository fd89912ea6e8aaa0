"""What schedules share when they run at once, on any number of keys."""

from chamber.config.errors import InputError
from chamber.core.box.chamber import Chamber
from chamber.core.clock import FOREVER
from chamber.procedures.schedule import Schedule


class Changeover:
    """Keeps the time of the bird's last changeover, for a changeover delay."""

    _key: int
    _tick: int

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        """Begin a session, whose first peck is no changeover."""
        self._key, self._tick = 0, -FOREVER

    def peck(self, box: Chamber, key: int) -> None:
        """Take a peck, which is a changeover if the last was on another key."""
        if key != self._key:
            if self._key:
                self.now(box)
            self._key = key

    def now(self, box: Chamber) -> None:
        """Take a changeover, such as a peck on a changeover key."""
        self._tick = box.clock.now

    def is_over(self, box: Chamber, delay: float) -> bool:
        """Say whether `delay` seconds have passed since the last changeover."""
        return box.clock.now - self._tick >= box.clock.ticks(delay)


class Timers:
    """Runs the timers of the schedules that are in force.

    The dependent ones all stop while any of them has a reward waiting.
    """

    schedules: list[Schedule]

    _dependent: list[bool]
    _in_force: list[int]
    _runs: list[bool]
    _count: int

    def __init__(self, schedules: list[Schedule], dependent: list[bool]) -> None:
        self.schedules, self._dependent = schedules, dependent
        self._in_force, self._runs = [0] * len(schedules), [False] * len(schedules)
        self._count = 0

    def start(self, box: Chamber) -> None:
        """Start every schedule for a session, with none in force."""
        for schedule in self.schedules:
            schedule.start(box)
        self.clear()

    def clear(self) -> None:
        self._count = 0

    def put_in_force(self, index: int) -> None:
        if not self.schedules[index].counts:
            self._in_force[self._count] = index
            self._count += 1

    def until_change(self) -> int:
        """Decide which timers run, and return the ticks until one arms or withdraws a reward."""
        waiting, ticks = False, FOREVER
        for at in range(self._count):
            index = self._in_force[at]
            waiting |= self._dependent[index] and self.schedules[index].armed
        for at in range(self._count):
            index = self._in_force[at]
            schedule = self.schedules[index]
            self._runs[at] = not (waiting and self._dependent[index]) or schedule.armed
            if self._runs[at]:
                ticks = min(ticks, schedule.until_change())
        return ticks

    def run(self, box: Chamber, ticks: int) -> None:
        """Let the timers run, for no longer than `until_change` has just given."""
        for at in range(self._count):
            if self._runs[at]:
                self.schedules[self._in_force[at]].run(box, ticks)


def check_dependent(schedule: Schedule) -> None:
    """Refuse a schedule that has no timer for dependent scheduling to stop."""
    if schedule.kind not in ("FI", "VI", "RI", "EXT"):
        raise InputError(f"dependent scheduling needs FI, VI, RI or EXT, not {schedule}")
