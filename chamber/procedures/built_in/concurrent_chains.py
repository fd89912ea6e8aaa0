"""Concurrent chains."""

from typing import Annotated

from pydantic import Field

from chamber.config.settings import Settings, derived
from chamber.config.units import Hopper
from chamber.core.box.chamber import Chamber
from chamber.core.port_settings import Colour
from chamber.core.ports import LEFT, RIGHT
from chamber.core.procedure import Procedure
from chamber.core.roles import PREFERENCE, Roles
from chamber.procedures.pair import ChangeoverDelay, Pair, Scheduling
from chamber.procedures.schedule import Schedule


class Chain(Settings):
    initial: Schedule
    terminal: Schedule
    colour: Annotated[Colour, Field(description="The key in the terminal link")]
    hopper: Hopper = 3.0


class ConcurrentChains(Procedure):
    """Two white keys lead to terminal links, in which one key alone is lit and earns food.

    A trial is one initial link and one terminal link. The pecks noted are the initial link's.
    """

    compiled = True
    variables = ("left_pecks", "right_pecks", "entered_right")

    left: Chain
    right: Chain
    changeover_delay: ChangeoverDelay = 2.0
    scheduling: Scheduling = "independent"

    pair: Pair = derived()

    def __post_init__(self) -> None:
        initial = self.left.initial, self.right.initial
        self.pair = Pair(*initial, self.changeover_delay, self.scheduling)

    def roles(self) -> Roles:
        return Roles(behaviour=[PREFERENCE, *self.variables])

    def start_session(self, box: Chamber) -> None:
        self.pair.start(box)
        self.left.terminal.start(box)
        self.right.terminal.start(box)

    def trial(self, box: Chamber) -> None:
        box.light(LEFT | RIGHT)
        key = self.pair.earn(box)
        box.note("left_pecks", self.pair.left_pecks)
        box.note("right_pecks", self.pair.right_pecks)
        box.note("entered_right", key == RIGHT)
        chain = self.right if key == RIGHT else self.left
        box.dark(LEFT | RIGHT)
        box.light(key, chain.colour)
        chain.terminal.earn(box, key)
        box.dark(key)
        box.feed(chain.hopper, key=key)
