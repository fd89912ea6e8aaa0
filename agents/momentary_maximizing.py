from typing import Annotated

from pydantic import Field

from chamber import SidePreference, state


class MomentaryMaximizing(SidePreference):
    """Picks the key that it now thinks more likely to pay, but for some sampling.

    Each reward is weighed by how rarely its key is chosen, so that both keys are judged over the
    same stretch of choices.
    """

    compiled = True

    memory: Annotated[float, Field(ge=1, description="Choices that it averages over")] = 2000.0
    sampling: Annotated[float, Field(gt=0, le=0.5, description="Share of the worse key")] = 0.1

    advantage: float = state(0.0)
    """Its estimate of right's chance of reward, less left's."""

    def chance_of_right(self) -> float:
        return self.sampling + (1 - 2 * self.sampling) * self.s

    def learn(self, option: int, amount: float, delay: float) -> None:
        evidence = self.side(option) / self.chance_of(option) if amount > 0 else 0.0
        self.advantage += (evidence - self.advantage) / self.memory
        if self.advantage != 0:
            self.s = 1.0 if self.advantage > 0 else 0.0
