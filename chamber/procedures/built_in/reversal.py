"""Probabilistic reversal learning."""

from typing import Annotated

from pydantic import Field

from chamber.config.settings import state
from chamber.config.units import Duration, Hopper, Probability, TrialCount
from chamber.core.box.chamber import Chamber
from chamber.core.ports import LEFT, RIGHT
from chamber.core.procedure import Procedure
from chamber.core.roles import Roles


class Reversal(Procedure):
    """One side pays more often, and the sides swap after a run of correct choices.

    A choice of the better side is correct, fed or not. Each session tosses for the first side.
    """

    compiled = True
    variables = ("correct", "reversal")

    better: Annotated[Probability, Field(description="Chance of food on the correct side")] = 0.8
    worse: Annotated[Probability, Field(description="The same on the other side")] = 0.2
    criterion: Annotated[TrialCount, Field(ge=1, description="Correct choices in a row")] = 8
    iti: Duration = 5.0
    hopper: Hopper = 2.0

    side: int = state(0)
    streak: int = state(0)

    def roles(self) -> Roles:
        return Roles(behaviour=["correct", "reversal"])

    def start_session(self, box: Chamber) -> None:
        self.side, self.streak = RIGHT if box.chance(0.5) else LEFT, 0

    def trial(self, box: Chamber) -> None:
        correct = box.wait_for_peck(LEFT | RIGHT) == self.side
        self.streak = self.streak + 1 if correct else 0
        box.note("correct", correct)
        box.note("reversal", self.streak == self.criterion)
        if self.streak == self.criterion:
            self.side, self.streak = self.side ^ (LEFT | RIGHT), 0
        if box.chance(self.better if correct else self.worse):
            box.feed(self.hopper)
        box.iti(self.iti)
