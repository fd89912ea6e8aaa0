"""Multiple and mixed schedules."""

from math import inf
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chamber.config.settings import Settings, derived
from chamber.config.units import Count, Duration, Hopper
from chamber.core.box.chamber import Chamber
from chamber.core.clock import FOREVER
from chamber.core.port_settings import Colour, Key
from chamber.core.ports import TOP, WHITE
from chamber.core.procedure import Procedure
from chamber.core.roles import RATE, Roles
from chamber.procedures.deck import Deck
from chamber.procedures.schedule import Schedule


class Component(Settings):
    """It ends after its `duration`, food not counted, or its `rewards`: whichever is first."""

    schedule: Schedule
    colour: Colour = WHITE
    duration: Duration = 0.0
    rewards: Count = 0

    @model_validator(mode="after")
    def _can_end(self) -> Self:
        if not self.duration and (self.schedule.kind == "EXT" or not self.rewards):
            raise ValueError("would never end: give a duration, or rewards that it can earn")
        return self


class Multiple(Procedure):
    """Schedules take turns on one key: multiple with a colour each, mixed with one colour.

    A trial is one component. A schedule stands still while the others have their turns.
    """

    compiled = True
    variables = ("component",)

    components: Annotated[
        list[Component],
        Field(min_length=2, description="Tables of schedule, colour, and duration or rewards"),
    ]
    order: Annotated[
        Literal["listed", "shuffled"], Field(description="Shuffled gives each one turn a round")
    ] = "listed"
    blackout: Annotated[Duration, Field(description="Between components")] = 0.0
    key: Key = TOP
    hopper: Hopper = 3.0

    turns: Deck = derived()

    def __post_init__(self) -> None:
        self.turns = Deck(len(self.components))

    def roles(self) -> Roles:
        return Roles(behaviour=[RATE])

    def start_session(self, box: Chamber) -> None:
        self.turns.shuffle()
        for component in self.components:
            component.schedule.start(box)

    def trial(self, box: Chamber) -> None:
        listed = (box.trials - 1) % len(self.components)
        turn = listed if self.order == "listed" else self.turns.deal(box.rng)
        component = self.components[turn]
        box.note("component", turn + 1)
        box.light(self.key, component.colour)
        left = component.duration or inf
        for _ in range(component.rewards or FOREVER):
            began = box.now
            if not component.schedule.earn(box, self.key, within=left):
                break
            left -= box.now - began
            box.feed(self.hopper, key=component.schedule.earner(self.key))
        if self.blackout:
            box.dark(self.key)
            box.iti(self.blackout)
