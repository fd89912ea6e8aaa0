from math import exp, log
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from chamber import Agent, Duration, View, state

LIGHT, PECK = 0, 1
DOUBT = 2.0
"""How far scattered times of food widen the stretch in which it pecks."""
FLURRY = 3.0
"""Pecks between rests, once food is overdue."""


class ScalarTiming(Agent):
    """Times food with an error in proportion to the time: it scallops, peaks, and spaces its pecks.

    It remembers how long food takes from a change of lights, and from its own last peck, and goes
    by the steadier of the two. By the lights, it pecks at `peck_rate` while the time is near one
    that it draws from memory, and seldom before or after. By its pecks, it waits after each.
    """

    compiled = True

    weber: Annotated[float, Field(ge=0, le=1, description="Its error, as a share")] = 0.2
    threshold: Annotated[
        float, Field(gt=0, lt=1, description="How near the time must be, as a share")
    ] = 0.45
    haste: Annotated[
        float, Field(gt=0, lt=1, description="How much too soon it ends a wait, as a share")
    ] = 0.12
    rate: Annotated[float, Field(gt=0, le=1, description="The weight of the latest time")] = 0.1
    start: Annotated[Duration, Field(gt=0, description="When it first expects food")] = 10.0

    remembered: list[float] = state([0.0, 0.0])
    """Seconds to food from the LIGHT and from the PECK before."""
    scatter: list[float] = state([0.0, 0.0])
    latest: list[float] = state([0.0, 0.0])
    rewards: int = state(0)
    expected: float = state(0.0)
    """The time drawn from memory for the present lights, or 0 until it is drawn."""

    def __post_init__(self) -> None:
        self.remembered = [self.start, 60 / self.peck_rate]

    def pause(self, view: View, rng: Generator) -> float:
        spread = max(0.0, 60 / self.peck_rate - self.shortest_pause)
        brisk = self.shortest_pause + spread * rng.standard_exponential()
        if not self.expected:
            self.expected = self.recall(LIGHT, rng)
        now, doubt = view.since_change, exp(DOUBT * self.scatter[LIGHT])
        early = self.expected * (1 - self.threshold) / doubt - now
        overdue = now > self.expected * (1 + self.threshold) * doubt
        if overdue and rng.random() * FLURRY < 1:
            return brisk + self.rest(now, rng)
        if self.scatter[PECK] < self.scatter[LIGHT]:
            return max(brisk, (1 - self.haste) * self.recall(PECK, rng))
        return brisk + min(early, self.rest(now, rng)) if early > 0 else brisk

    def rest(self, now: float, rng: Generator) -> float:
        """Return a rest's length. Rests grow while no food comes, until one meets a DRL."""
        return (self.remembered[LIGHT] / 2 + now / 10) * rng.standard_exponential()

    def recall(self, marker: int, rng: Generator) -> float:
        return self.remembered[marker] * exp(self.weber * rng.standard_normal())

    def notice(self, view: View) -> None:
        self.expected = 0.0

    def pecked(self, view: View, key: int) -> None:
        self.latest[LIGHT] = view.since_change
        self.latest[PECK] = min(view.since_peck, view.since_change)

    def learn(self, option: int, amount: float, delay: float) -> None:
        if amount > 0:
            self.rewards, self.expected = self.rewards + 1, 0.0
            weight = max(self.rate, 1 / self.rewards)
            for marker in range(2):
                error = log(max(self.latest[marker] + delay, 0.01) / self.remembered[marker])
                self.remembered[marker] *= exp(weight * error)
                if self.rewards > 1:
                    self.scatter[marker] += weight * (abs(error) - self.scatter[marker])
