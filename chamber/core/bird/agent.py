"""The plug-in interface for pigeons."""

from typing import Annotated, ClassVar, Self

from numpy.random import Generator
from pydantic import Field, model_validator

from chamber.config.settings import Settings
from chamber.config.units import Duration, Probability
from chamber.core.bird.view import View
from chamber.core.compile_hints import one_per_bird
from chamber.core.ports import each

NEVER = 1e12
"""The pause of a bird that does not peck until its view changes."""


@one_per_bird
class Agent(Settings):
    """A pigeon. Override `weights` and `learn`, and the rest where the defaults do not suit."""

    compiled: ClassVar[bool] = False
    """Set this in a class to let the compiled engine run it. It is not inherited."""
    pecks_dark_keys: ClassVar[bool] = False
    """Set this to be asked for pauses and weights over all keys, at all times."""

    peck_rate: Annotated[float, Field(gt=0, le=60_000, description="Pecks a minute")] = 120.0
    shortest_pause: Annotated[Duration, Field(description="Between two pecks")] = 0.2
    pause_after_food: Annotated[Duration, Field(description="Added on average")] = 1.0
    lapse: Annotated[Probability, Field(description="Share of choices made at random")] = 0.0

    @model_validator(mode="after")
    def _rate_is_possible(self) -> Self:
        if self.peck_rate * self.shortest_pause > 60 + 1e-9:
            raise ValueError(
                f"a peck_rate of {self.peck_rate:g} a minute needs a shortest_pause "
                f"of at most {60 / self.peck_rate:.3g} s"
            )
        return self

    def individual(self, rng: Generator) -> dict[str, float]:
        """Draw the settings in which one bird of a run differs from the others.

        A run asks once for each bird. Leave out any setting that the user's value should decide.
        """
        return {}

    def weights(self, view: View, out: list[float]) -> None:
        """Set `out[key]` for the available keys: each is pecked in proportion to its weight.

        It is called only when there is a choice, and must change nothing but `out`.
        """
        for key in each(view.available):
            out[key] = 1.0

    def learn(self, option: int, amount: float, delay: float) -> None:
        """Learn that a peck on `option` brought `amount` after `delay` seconds; 0 is no reward."""

    def pause(self, view: View, rng: Generator) -> float:
        """Return the seconds to the next peck. It is asked after each peck and change of view."""
        spread = abs(60 / self.peck_rate - self.shortest_pause)  # below 0 only by rounding
        if view.just_fed:
            spread += self.pause_after_food
        return self.shortest_pause + spread * rng.standard_exponential()

    def pecks_after(self, view: View, key: int, seconds: float) -> float:
        """Return the chance that the next peck is on `key`, and at least `seconds` away.

        It describes what `pause` and `weights` do together, should the view stay as it is, and
        must change nothing. An agent that gives it is fitted on each peck's key and wait jointly.
        """
        raise NotImplementedError

    def start_session(self, view: View, gap: float) -> None:
        """Begin a session, `gap` seconds after the last one ended. The first has `NEVER`."""

    def receive_food(self, view: View, amount: float) -> None:
        """Take in any food. If it followed a peck, `learn` has just been called."""

    def notice(self, view: View) -> None:
        """Note that the lights or the hopper have changed."""

    def pecked(self, view: View, key: int) -> None:
        """Note a peck on the available `key`; `view` is as it was just before."""
