from typing import Annotated

from pydantic import Field

from chamber import Probability, SidePreference


class Melioration(SidePreference):
    """Drifts towards the key that pays more per peck, until both pay alike.

    A reward moves s by `rate` times the chance of not having chosen that key. On average that is
    rate * s(1 - s)(p - q), so that the bird needs no estimate of p or q.

    It draws each peck's key afresh, and so suits no changeover delay: a key that it seldom pecks
    then never pays, and it sticks to the other. Use `stay-switch` there.
    """

    compiled = True

    rate: Probability = 0.1
    sampling: Annotated[float, Field(gt=0, le=0.5, description="Least share of a key")] = 0.02

    def chance_of_right(self) -> float:
        return self.sampling + (1 - 2 * self.sampling) * self.s

    def learn(self, option: int, amount: float, delay: float) -> None:
        if amount > 0:
            self.shift(option, self.rate * (1 - self.chance_of(option)))
