"""Delayed matching to sample."""

from typing import Annotated

from pydantic import Field, field_validator

from chamber.config.settings import derived, state
from chamber.config.units import Duration, Hopper, PositiveCount
from chamber.core.box.chamber import Chamber
from chamber.core.port_settings import Colour
from chamber.core.ports import GREEN, LEFT, RED, RIGHT, TOP
from chamber.core.procedure import Procedure
from chamber.core.roles import Roles
from chamber.procedures.deck import Deck


class MatchingToSample(Procedure):
    """The top key shows a colour. After a delay, the side key of that colour brings food.

    Each round of trials has every sample, correct side and delay once, in random order.
    """

    compiled = True
    variables = ("sample", "retention", "correction", "correct")

    delays: Annotated[
        list[Duration], Field(min_length=1, description="From the sample's end to the choice")
    ] = [0.0]
    colours: Annotated[
        list[Colour],
        Field(
            description="The two samples: no more, no fewer",
            json_schema_extra={"minItems": 2, "maxItems": 2},
        ),
    ] = [RED, GREEN]
    sample_pecks: Annotated[PositiveCount, Field(description="Pecks that end the sample")] = 5
    correction: Annotated[bool, Field(description="Repeat a trial until it is correct")] = True
    timeout: Annotated[Duration, Field(description="Added to the ITI after an error")] = 3.0
    iti: Duration = 15.0
    hopper: Hopper = 3.0

    kinds: Deck = derived()
    kind: int = state(0)
    repeating: bool = state(False)

    def __post_init__(self) -> None:
        self.kinds = Deck(4 * len(self.delays))

    @field_validator("colours")
    @classmethod
    def _differ(cls, colours: list[int]) -> list[int]:
        if len(colours) != 2 or colours[0] == colours[1]:
            raise ValueError("should be two different colours: this procedure has just two samples")
        return colours

    def roles(self) -> Roles:
        return Roles(behaviour=["correct", "correction"])

    def start_session(self, box: Chamber) -> None:
        self.kinds.shuffle()
        self.repeating = False

    def trial(self, box: Chamber) -> None:
        if not self.repeating:
            self.kind = self.kinds.deal(box.rng)
        sample, delay = self.kind % 2, self.delays[self.kind // 4]
        match = RIGHT if self.kind // 2 % 2 else LEFT
        box.note("sample", sample + 1)
        box.note("retention", delay)
        box.note("correction", self.repeating)
        box.light(TOP, self.colours[sample])
        for _ in range(self.sample_pecks):
            box.wait_for_peck(TOP)
        box.dark(TOP)
        box.wait(delay)
        box.light(LEFT, self.colours[sample if match == LEFT else 1 - sample])
        box.light(RIGHT, self.colours[sample if match == RIGHT else 1 - sample])
        correct = box.wait_for_peck(LEFT | RIGHT) == match
        box.dark(LEFT | RIGHT)
        box.note("correct", correct)
        self.repeating = self.correction and not correct
        if correct:
            box.feed(self.hopper)
        box.iti(self.iti if correct else self.iti + self.timeout)
