from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from chamber import Agent, Duration, View, each, state


class PecksEverything(Agent):
    """Awkward: pecks dark keys, pecks during food, and strikes each offered key twice."""

    pecks_dark_keys = True

    gap: Annotated[Duration, Field(gt=0, description="Between the two pecks of a double")] = 0.06

    struck: int = state(0)
    struck_at: float = state(0.0)

    def in_a_double(self, view: View) -> bool:
        return self.struck != 0 and view.now - self.struck_at < 2 * self.gap

    def start_session(self, view: View, gap: float) -> None:
        self.struck = 0

    def weights(self, view: View, out: list[float]) -> None:
        for key in each(self.struck if self.in_a_double(view) else view.keys):
            out[key] = 1.0

    def pause(self, view: View, rng: Generator) -> float:
        if self.in_a_double(view) and view.now == self.struck_at:
            return self.gap
        return super().pause(view, rng)

    def pecked(self, view: View, key: int) -> None:
        self.struck, self.struck_at = 0 if self.in_a_double(view) else key, view.now
