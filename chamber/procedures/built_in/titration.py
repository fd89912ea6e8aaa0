"""Choice between a standard reward and one that adjusts, until the bird is indifferent."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chamber.config.settings import Settings, state
from chamber.config.units import Amount, Duration
from chamber.core.box.chamber import Chamber
from chamber.core.port_settings import Colour
from chamber.core.ports import HOUSE, LEFT, RIGHT, TOP, WHITE
from chamber.core.procedure import Procedure
from chamber.core.roles import Roles
from chamber.procedures.titrating import ADJUSTING, EITHER, STANDARD, Blocks, Step


class Option(Settings):
    amount: Annotated[Amount, Field(description="Seconds of food, unless `hopper` is set")]
    delay: Duration
    colour: Colour = WHITE


class Titration(Procedure):
    """One option's delay or amount steps against the bird's preference, towards indifference.

    A trial that the bird omits is given again. Blocks start afresh in each session.
    """

    compiled = True
    variables = ("adjusting", "chose_adjusting", "overrun")

    adjust: Literal["delay", "amount"]
    standard: Option
    adjusting: Option
    step: Step = Step()
    blocks: Blocks = Blocks()
    adjusting_side: Literal["left", "right", "shuffled"] = "right"
    start_peck: Annotated[bool, Field(description="A peck on the top key starts a trial")] = False
    delay_lights: Annotated[bool, Field(description="House light in the option's colour")] = False
    omit_after: Annotated[Duration, Field(description="With no peck; 0 is never")] = 0.0
    hopper: Annotated[Duration, Field(description="Every reward's length; 0 is its amount")] = 0.0
    iti: Annotated[Duration, Field(description="With a `period`, the least that it may be")] = 20.0
    period: Annotated[Duration, Field(description="From a choice to the next trial, or 0")] = 0.0

    value: float = state(0.0)
    """The adjusting delay or amount."""

    def __post_init__(self) -> None:
        self.value = self.adjusting.delay if self.adjust == "delay" else self.adjusting.amount

    @model_validator(mode="after")
    def _can_titrate(self) -> Self:
        start = f"adjusting.{self.adjust} starts at {self.value:g}"
        if not self.step.floor <= self.value <= self.step.top:
            raise ValueError(f"{start}, outside step.floor and step.ceiling")
        if self.value == 0 and self.step.rule != "arithmetic":
            raise ValueError(f"{start}, from where geometric steps cannot move it")
        if self.adjusting_side == "shuffled" and not (
            self.standard.colour != self.adjusting.colour
            and WHITE not in (self.standard.colour, self.adjusting.colour)
        ):
            raise ValueError("shuffled sides need two colours, not white, to tell the options by")
        return self

    def roles(self) -> Roles:
        return Roles(behaviour=list(self.variables), adjusts=self.adjust)

    def start_session(self, box: Chamber) -> None:
        self.blocks.start(box.rng)

    def trial(self, box: Chamber) -> None:
        box.note("adjusting", self.value)
        option = self._choice(box)
        if option == EITHER:
            box.iti(self.iti)
            return
        if self.blocks.offer == EITHER:
            box.note("chose_adjusting", float(option == ADJUSTING))
        chosen = box.clock.now
        self._reward(box, option)
        box.iti(self._interval(box, box.clock.now - chosen) if self.period else self.iti)
        preferred = self.blocks.after(option, box.rng)
        if preferred != EITHER:  # a preferred option gets worse: later, or smaller
            up = (preferred == ADJUSTING) == (self.adjust == "delay")
            self.value = self.step.moved(self.value, up)

    def _choice(self, box: Chamber) -> int:
        """Offer the options, and return the one pecked, or EITHER if the trial is omitted."""
        patience = self.omit_after or 1e12
        if self.start_peck and not box.peck_within(TOP, patience):
            return EITHER
        on_right = (
            box.chance(0.5) if self.adjusting_side == "shuffled" else self.adjusting_side == "right"
        )
        side = RIGHT if on_right else LEFT
        adjusting = side if self.blocks.offer != STANDARD else 0
        standard = LEFT + RIGHT - side if self.blocks.offer != ADJUSTING else 0
        coloured = self.standard.colour != WHITE or self.adjusting.colour != WHITE
        if coloured:
            box.light(standard, self.standard.colour)
            box.light(adjusting, self.adjusting.colour)
        key = box.peck_within(standard | adjusting, patience)
        if coloured:
            box.dark(standard | adjusting)
        return EITHER if not key else ADJUSTING if key == side else STANDARD

    def _reward(self, box: Chamber, option: int) -> None:
        reward = self.adjusting if option == ADJUSTING else self.standard
        amount = self.value if option == ADJUSTING and self.adjust == "amount" else reward.amount
        delay = self.value if option == ADJUSTING and self.adjust == "delay" else reward.delay
        signalled = self.delay_lights and delay > 0
        if signalled:
            box.light(HOUSE, reward.colour)
        box.wait(delay)
        if signalled:
            box.dark(HOUSE)
        box.feed(self.hopper or amount, amount)

    def _interval(self, box: Chamber, used: int) -> float:
        """Return the ITI that fills the period, after `used` ticks of it, and log any overrun."""
        spare = box.clock.ticks(self.period) - used
        box.note("overrun", box.clock.seconds(max(0, box.clock.ticks(self.iti) - spare)))
        return max(self.iti, box.clock.seconds(spare))
