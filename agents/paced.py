from math import exp, log
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from chamber import Agent, Duration, Probability, View, each


class Paced(Agent):
    """Awkward: learns nothing, and pauses for very uneven times, so that schedules come apart.

    `check` measures a protocol's rules with these birds. The pauses are log-uniform.
    """

    least: Annotated[Duration, Field(gt=0, description="Its shortest pause")] = 0.4
    most: Annotated[Duration, Field(gt=0, description="Its longest pause")] = 4.0
    stay: Annotated[Probability, Field(gt=0, lt=1, description="Chance of the same key")] = 0.85
    lean: Annotated[float, Field(gt=0, description="How many times it prefers the first key")] = 1.0

    def pause(self, view: View, rng: Generator) -> float:
        pause = self.least * exp(rng.random() * log(self.most / self.least))
        if view.feeding:  # it eats, but not for ever if a feeder sticks
            return pause + max(0.0, 10 - view.since_change)
        if view.just_fed:
            return pause + max(0.0, self.pause_after_food - view.since_food)
        return pause

    def weights(self, view: View, out: list[float]) -> None:
        lean = self.lean
        for key in each(view.available):
            out[key] = lean * (self.stay if key == view.last_choice else 1 - self.stay)
            lean = 1.0
