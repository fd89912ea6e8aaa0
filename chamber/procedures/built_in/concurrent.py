"""Concurrent schedules."""

from chamber.config.settings import derived
from chamber.config.units import Hopper
from chamber.core.box.chamber import Chamber
from chamber.core.port_settings import Colour
from chamber.core.ports import LEFT, RIGHT, WHITE
from chamber.core.procedure import Procedure
from chamber.core.roles import PREFERENCE, Roles
from chamber.procedures.pair import ChangeoverDelay, Pair, Scheduling
from chamber.procedures.schedule import Schedule


class Concurrent(Procedure):
    """Left and right stay lit, and each pays on its own schedule.

    A trial runs from one reward to the next, so that its `choice` is only its first peck.
    `share_per_reward` is the share of its pecks on the right, and `paid_right` says which key
    paid. A session's share comes from `left_pecks` and `right_pecks`, not from the mean of shares.
    """

    compiled = True
    variables = ("share_per_reward", "paid_right", "left_pecks", "right_pecks")

    left: Schedule
    right: Schedule
    changeover_delay: ChangeoverDelay = 2.0
    scheduling: Scheduling = "independent"
    left_colour: Colour = WHITE
    right_colour: Colour = WHITE
    hopper: Hopper = 3.0

    pair: Pair = derived()

    def __post_init__(self) -> None:
        self.pair = Pair(self.left, self.right, self.changeover_delay, self.scheduling)

    def roles(self) -> Roles:
        return Roles(behaviour=[PREFERENCE, *self.variables])

    def start_session(self, box: Chamber) -> None:
        self.pair.start(box)

    def trial(self, box: Chamber) -> None:
        box.light(LEFT, self.left_colour)
        box.light(RIGHT, self.right_colour)
        key = self.pair.earn(box)
        pecks = self.pair.left_pecks + self.pair.right_pecks
        if pecks:
            box.note("share_per_reward", self.pair.right_pecks / pecks)
        box.note("paid_right", key == RIGHT)
        box.note("left_pecks", self.pair.left_pecks)
        box.note("right_pecks", self.pair.right_pecks)
        box.feed(self.hopper, key=self.pair.on(key).earner(key))
