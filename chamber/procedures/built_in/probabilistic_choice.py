"""Horner & Staddon's (1987) two-peck choice between probabilities."""

from typing import Annotated

from pydantic import Field

from chamber.config.settings import derived
from chamber.config.units import Duration, TrialCount
from chamber.core.box.chamber import Chamber
from chamber.core.ports import LEFT, RIGHT, TOP
from chamber.core.procedure import Procedure
from chamber.core.roles import Roles
from chamber.procedures.curve import Curve, Lines
from chamber.procedures.window import Window


class ProbabilisticChoice(Procedure):
    """A peck on the top key lights left and right; a peck on either may bring food.

    The chance of food may depend on s, the share of right in the preceding choices.
    """

    compiled = True
    variables = ("s",)

    left: Annotated[Curve, Field(description="Chance of food: a number, or [s, chance] points")]
    right: Annotated[Curve, Field(description="The same for the right key")]
    warm_up: Annotated[TrialCount, Field(description="Unrewarded choices that open a session")] = 0
    window: Annotated[
        TrialCount, Field(ge=1, le=10_000, description="Choices that s spans (M)")
    ] = 32
    hopper: Annotated[Duration, Field(description="Access to food")] = 2.0

    recent: Window = derived()
    left_lines: Lines = derived()
    right_lines: Lines = derived()

    def __post_init__(self) -> None:
        self.recent = Window(self.window)
        self.left_lines, self.right_lines = Lines(self.left), Lines(self.right)

    def roles(self) -> Roles:
        return Roles(behaviour=["s"])

    def start_session(self, box: Chamber) -> None:
        self.recent.clear()

    def trial(self, box: Chamber) -> None:
        s = self.recent.mean()
        box.note("s", s)
        box.wait_for_peck(TOP)
        key = box.wait_for_peck(LEFT | RIGHT)
        self.recent.add(key == RIGHT)
        if box.trials > self.warm_up and box.chance(self.payoff(key, s)):
            box.feed(self.hopper)

    def payoff(self, key: int, s: float) -> float:
        return (self.right_lines if key == RIGHT else self.left_lines).at(s)
