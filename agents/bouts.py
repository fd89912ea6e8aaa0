from math import exp
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from chamber import STIMULI, Agent, Duration, View, each, state

_PerHour = Annotated[float, Field(ge=0.01, le=10_000)]


class Bouts(Agent):
    """Pecks in bouts, at a rate that follows Herrnstein's hyperbola and falls in extinction.

    Within a bout it pecks at `peck_rate`, Herrnstein's k. It starts bouts in proportion to r, the
    rewards an hour that the lit keys have lately brought. So its rate is k r / (r + background).
    """

    compiled = True

    background: Annotated[_PerHour, Field(description="Herrnstein's re: rewards an hour")] = 40.0
    bout: Annotated[float, Field(ge=1, le=1000, description="Pecks in a bout, on average")] = 20.0
    memory: Annotated[Duration, Field(ge=1, description="The time that r averages over")] = 900.0
    start: Annotated[_PerHour, Field(description="r for a key that it has not met")] = 60.0
    least: Annotated[_PerHour, Field(description="What r falls to in extinction")] = 0.5

    income: list[float] = state([0.0] * STIMULI)
    """r for each stimulus."""
    facing: int = state(0)
    """The stimuli that have been lit `since` then, as bits."""
    since: float = state(0.0)
    chosen: int = state(0)

    def __post_init__(self) -> None:
        self.income = [self.start] * STIMULI

    def weights(self, view: View, out: list[float]) -> None:
        for key in each(view.available):
            out[key] = max(self.least, self.income[view.stimulus(key)])

    def pause(self, view: View, rng: Generator) -> float:
        within = 60 / self.peck_rate
        spread = max(0.0, within - self.shortest_pause) + self.pause_after_food * view.just_fed
        pause = self.shortest_pause + spread * rng.standard_exponential()
        if rng.random() * self.bout < 1:
            r = 0.0
            for stimulus in each(self.facing):
                r += self.income[stimulus.bit_length() - 1]
            between = self.bout * within * self.background / max(r, self.least)
            pause += between * rng.standard_exponential()
        return pause

    def learn(self, option: int, amount: float, delay: float) -> None:
        if amount > 0:
            self.income[self.chosen] += 3600 / self.memory

    def start_session(self, view: View, gap: float) -> None:
        self.since = 0.0

    def notice(self, view: View) -> None:
        self.forget(view.now)
        self.facing = 0
        for key in each(view.available):
            self.facing |= 1 << view.stimulus(key)

    def pecked(self, view: View, key: int) -> None:
        self.forget(view.now)
        self.chosen = view.stimulus(key)

    def forget(self, now: float) -> None:
        kept = exp((self.since - now) / self.memory)
        for stimulus in each(self.facing):
            self.income[stimulus.bit_length() - 1] *= kept
        self.since = now
