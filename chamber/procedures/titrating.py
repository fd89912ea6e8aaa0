"""A titration's parts: its blocks of forced and free trials, and how its value steps."""

from math import inf
from typing import Annotated, Literal, Self

from numpy.random import Generator
from pydantic import Field, model_validator

from chamber.config.settings import Settings, derived
from chamber.config.units import Amount

STANDARD, ADJUSTING, EITHER = -1, 1, 0


class Blocks(Settings):
    """Mazur: forced trials, half on each option and shuffled, then choices, then perhaps a step.
    Richards: a step after each choice, and the other option forced after two like choices.
    Lea: a step after each choice.
    """

    rule: Literal["mazur", "richards", "lea"] = "mazur"
    forced: Annotated[
        int, Field(ge=0, le=1000, multiple_of=2, description="In each of Mazur's blocks")
    ] = 2
    choices: Annotated[int, Field(ge=1, le=1000, description="Their majority steps the value")] = 2

    offer: int = derived()
    """The option that the coming trial forces, or EITHER."""
    done: int = derived()
    net: int = derived()
    """In the block or run so far: trials on the adjusting option, less those on the standard."""

    def __post_init__(self) -> None:
        self.offer = self.done = self.net = 0

    def start(self, rng: Generator) -> None:
        self.offer = self.done = self.net = 0
        if self.rule == "mazur":
            self._draw(rng)

    def after(self, option: int, rng: Generator) -> int:
        """Go on from a trial on `option`. Return the option that is now preferred, or EITHER."""
        if self.rule == "lea":
            return option
        if self.rule == "richards":
            if self.offer != EITHER:
                self.offer = self.net = 0
                return EITHER
            self.offer, self.net = -option if self.net == option else EITHER, option
            return option
        self.done += 1
        self.net += option
        preferred = EITHER
        if self.done == self.forced + self.choices:
            preferred = (self.net > 0) - (self.net < 0)  # the forced trials have cancelled out
            self.done = self.net = 0
        self._draw(rng)
        return preferred

    def _draw(self, rng: Generator) -> None:
        left = self.forced - self.done
        if left <= 0:
            self.offer = EITHER
        elif left == 1:
            self.offer = -self.net
        else:
            self.offer = ADJUSTING if 2 * left * rng.random() < left - self.net else STANDARD


class Step(Settings):
    """Arithmetic: plus or minus `size`. Symmetric: divided or multiplied by `size`, such as 0.9.
    Asymmetric: plus or minus the share `size`, such as 0.1.
    """

    rule: Literal["arithmetic", "symmetric", "asymmetric"] = "arithmetic"
    size: Annotated[
        Amount, Field(gt=0, description="1 s, 0.9 (symmetric) or 0.1 (asymmetric), say")
    ] = 1.0
    floor: Amount = 0.0
    ceiling: Amount | None = None

    top: float = derived()

    def __post_init__(self) -> None:
        self.top = inf if self.ceiling is None else self.ceiling

    @model_validator(mode="after")
    def _can_move(self) -> Self:
        if self.rule != "arithmetic" and self.size >= 1:
            raise ValueError("a geometric size is under 1: 0.9 (symmetric), 0.1 (asymmetric), say")
        if self.floor >= self.top:
            raise ValueError("the ceiling should be above the floor")
        return self

    def moved(self, value: float, up: bool) -> float:
        if self.rule == "arithmetic":
            value += self.size if up else -self.size
            value = round(value * 1e9) / 1e9  # or steps of 0.1 would wander off their grid
        elif self.rule == "symmetric":
            value = value / self.size if up else value * self.size
        else:
            value *= 1 + self.size if up else 1 - self.size
        return self.floor if value < self.floor else self.top if value > self.top else value
