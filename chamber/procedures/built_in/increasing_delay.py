"""Evenden & Ryan's (1996) choice between a small reward now and a large one later."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chamber.config.settings import derived
from chamber.config.units import Count, Duration, Hopper, Positive, PositiveCount
from chamber.core.box.chamber import Chamber
from chamber.core.ports import LEFT, RIGHT
from chamber.core.procedure import Procedure
from chamber.core.roles import Roles
from chamber.procedures.deck import Deck


class IncreasingDelay(Procedure):
    """A small reward at once, or a large one after a delay that grows from block to block.

    A block opens with forced trials. Trials start at a fixed pace, whatever is chosen.
    """

    compiled = True
    variables = ("large_delay", "chose_large")

    delays: Annotated[list[Duration], Field(min_length=1, description="One for each block")]
    small: Annotated[Positive, Field(description="The amount, such as pellets")] = 1.0
    large: Positive = 5.0
    large_key: Literal["left", "right"] = "right"
    forced: Annotated[Count, Field(multiple_of=2, description="In a block, half on each key")] = 2
    choices: Annotated[PositiveCount, Field(description="In a block")] = 10
    response_window: Annotated[Duration, Field(gt=0, description="Then it is an omission")] = 10.0
    period: Annotated[Duration, Field(description="From one trial's start to the next")] = 100.0
    hopper: Hopper = 2.0

    sides: Deck = derived()

    def __post_init__(self) -> None:
        self.sides = Deck(2)

    @model_validator(mode="after")
    def _trials_fit(self) -> Self:
        longest = self.response_window + max(self.delays) + self.hopper
        if longest > self.period + 1e-9:
            raise ValueError(
                f"the response_window, longest delay and hopper take {longest:g} s, "
                f"which overruns the period of {self.period:g} s"
            )
        return self

    def roles(self) -> Roles:
        return Roles(behaviour=["chose_large"])

    def start_session(self, box: Chamber) -> None:
        self.sides.shuffle()

    def trial(self, box: Chamber) -> None:
        began, block_size = box.now, self.forced + self.choices
        delay = self.delays[(box.trials - 1) // block_size % len(self.delays)]
        box.note("large_delay", delay)
        free = (box.trials - 1) % block_size >= self.forced
        keys = LEFT | RIGHT if free else RIGHT if self.sides.deal(box.rng) else LEFT
        key = box.peck_within(keys, self.response_window)
        if key:
            large = (key == RIGHT) == (self.large_key == "right")
            if free:
                box.note("chose_large", large)
            box.wait(delay if large else 0.0)
            box.feed(self.hopper, amount=self.large if large else self.small)
        box.iti(max(0.0, began + self.period - box.now))
