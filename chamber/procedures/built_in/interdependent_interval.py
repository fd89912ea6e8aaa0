"""The interdependent VI schedule, as Horner & Staddon (1987) describe Herrnstein & Vaughan's."""

from typing import Annotated

from pydantic import Field, field_validator

from chamber.config.settings import derived, state
from chamber.config.units import Duration, Hopper
from chamber.core.box.chamber import Chamber
from chamber.core.ports import LEFT, RIGHT
from chamber.core.procedure import Procedure
from chamber.core.roles import Roles
from chamber.procedures.curve import Curve, Lines
from chamber.procedures.schedule import Schedule


class InterdependentInterval(Procedure):
    """Both keys collect from one interval schedule, whose yield depends on preference.

    A trial is one block of time, and s is the share of right in the last block that had pecks.
    """

    compiled = True
    variables = ("s",)

    schedule: Schedule
    share: Annotated[Curve, Field(description="The share of its rewards given: [s, share] points")]
    block: Annotated[Duration, Field(gt=0, description="Food not counted")] = 240.0
    hopper: Hopper = 3.0

    s: float = state(0.5)
    lines: Lines = derived()

    def __post_init__(self) -> None:
        self.lines = Lines(self.share)

    @field_validator("schedule")
    @classmethod
    def _is_interval(cls, schedule: Schedule) -> Schedule:
        if schedule.kind not in ("FI", "VI", "RI"):
            raise ValueError("should be FI, VI or RI")
        return schedule

    def roles(self) -> Roles:
        return Roles(behaviour=["s"])

    def start_session(self, box: Chamber) -> None:
        self.schedule.start(box)
        self.s = 0.5

    def trial(self, box: Chamber) -> None:
        box.note("s", self.s)
        box.light(LEFT | RIGHT)
        clock, schedule = box.clock, self.schedule
        remaining, pecks, rights = max(1, clock.ticks(self.block)), 0, 0
        while remaining:
            began, ticks = clock.now, min(remaining, schedule.until_change())
            key = box.peck_within(LEFT | RIGHT, clock.seconds(ticks))
            schedule.run(box, clock.now - began)
            remaining -= clock.now - began
            pecks, rights = pecks + (key != 0), rights + (key == RIGHT)
            if key and schedule.peck(box, key):
                schedule.collect(box)
                if box.chance(self.lines.at(self.s)):
                    box.feed(self.hopper)
        if pecks:
            self.s = rights / pecks
