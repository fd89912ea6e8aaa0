"""A base for pigeons whose whole preference is one number."""

from typing import Annotated

from pydantic import Field

from chamber.config.settings import state
from chamber.config.units import Probability
from chamber.core.bird.agent import Agent
from chamber.core.bird.view import View
from chamber.core.ports import BOTH_SIDES, LEFT, RIGHT, each


class SidePreference(Agent):
    """Pecks right with probability `s`. Among keys that are not `view.sides` it is indifferent."""

    start: Annotated[Probability, Field(description="s in the first session")] = 0.5

    s: float = state(0.5)
    _sides: int = state(BOTH_SIDES)

    def __post_init__(self) -> None:
        self.s = self.start

    def weights(self, view: View, out: list[float]) -> None:
        right = self.chance_of_right()
        if view.available == BOTH_SIDES:  # the usual case, which compiles to two stores
            out[LEFT], out[RIGHT] = 1 - right, right
            return
        for key in each(view.available):
            out[key] = 0.5
        if not view.sides & ~view.available:
            out[view.left], out[view.right] = 1 - right, right

    def pecked(self, view: View, key: int) -> None:
        self._sides = view.sides

    def chance_of_right(self) -> float:
        return self.s

    def side(self, option: int) -> int:
        """Return 1 if `option` is the right key, -1 if it is the left, and otherwise 0."""
        sides = BOTH_SIDES if option & BOTH_SIDES else self._sides
        return (option & sides & sides - 1 != 0) - (option & sides & -sides != 0)

    def shift(self, option: int, change: float) -> None:
        """Move `s` by `change` towards the key `option`, but not beyond 0 or 1."""
        s = self.s + change * self.side(option)
        self.s = 0.0 if s < 0 else 1.0 if s > 1 else s

    def chance_of(self, option: int) -> float:
        right = self.chance_of_right()
        return right if self.side(option) > 0 else 1 - right
