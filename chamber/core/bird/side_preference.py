"""A base for pigeons whose whole preference is one number."""

from typing import Annotated

from pydantic import Field

from chamber.config.settings import state
from chamber.config.units import Probability
from chamber.core.bird.agent import Agent
from chamber.core.bird.view import View
from chamber.core.events import LEFT, RIGHT, each


class SidePreference(Agent):
    """Pecks right with probability `s`. Among keys other than left and right it is indifferent."""

    start: Annotated[Probability, Field(description="s in the first session")] = 0.5

    s: float = state(0.5)

    def __post_init__(self) -> None:
        self.s = self.start

    def weights(self, view: View, out: list[float]) -> None:
        if view.available != LEFT | RIGHT:
            for key in each(view.available):
                out[key] = 0.5
            if ~view.available & (LEFT | RIGHT):
                return
        right = self.chance_of_right()
        out[LEFT], out[RIGHT] = 1 - right, right

    def chance_of_right(self) -> float:
        return self.s

    def shift(self, option: int, change: float) -> None:
        """Move `s` by `change` towards the key `option`, but not beyond 0 or 1."""
        s = self.s + change * ((option == RIGHT) - (option == LEFT))
        self.s = 0.0 if s < 0 else 1.0 if s > 1 else s

    def chance_of(self, option: int) -> float:
        right = self.chance_of_right()
        return right if option == RIGHT else 1 - right
