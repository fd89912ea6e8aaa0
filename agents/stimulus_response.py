from math import exp
from typing import Annotated

from pydantic import Field

from chamber import STIMULI, Agent, Duration, Probability, View, each, state


class StimulusResponse(Agent):
    """Learns each choice's chance of food, alone and after a sample whose memory fades.

    It learns by the delta rule and chooses by softmax. A sample is a lone key that it has pecked,
    and that is no option. With no samples, or `memory = 0`, it is a plain delta-rule learner.
    """

    compiled = True

    rate: Annotated[Probability, Field(description="The learning rate")] = 0.2
    beta: Annotated[float, Field(ge=0, le=50, description="Softmax's inverse temperature")] = 5.0
    memory: Annotated[Duration, Field(description="A sample fades to 1/e in this time")] = 6.0

    values: list[float] = state([0.5] * STIMULI)
    cued: list[list[float]] = state([[0.0] * STIMULI for _ in range(STIMULI)])
    """What each sample, while fresh, adds to each value."""
    sample: int = state(-1)
    seen: float = state(0.0)
    chosen: int = state(-1)
    trace: float = state(0.0)
    """The sample's strength at the last choice."""

    def strength(self, view: View) -> float:
        if self.sample < 0 or not self.memory:
            return 0.0
        return exp((self.seen - view.now) / self.memory)

    def value(self, stimulus: int, trace: float) -> float:
        return self.values[stimulus] + (trace * self.cued[self.sample][stimulus] if trace else 0.0)

    def weights(self, view: View, out: list[float]) -> None:
        trace = self.strength(view)
        for key in each(view.available):
            out[key] = exp(self.beta * self.value(view.stimulus(key), trace))

    def start_session(self, view: View, gap: float) -> None:
        self.sample = -1

    def pecked(self, view: View, key: int) -> None:
        if key == view.available and not key & view.options:
            self.sample, self.seen, self.chosen = view.stimulus(key), view.now, -1
        else:
            self.chosen, self.trace = view.stimulus(key), self.strength(view)

    def learn(self, option: int, amount: float, delay: float) -> None:
        if self.chosen >= 0:
            error = (amount > 0) - self.value(self.chosen, self.trace)
            step = self.rate * error / (1 + self.trace * self.trace)
            self.values[self.chosen] += step
            if self.trace:
                self.cued[self.sample][self.chosen] += step * self.trace
            self.sample = -1
