"""A protocol's `[chamber]` and `[end]` tables."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from chamber.config.settings import Settings
from chamber.config.units import Duration, PositiveCount
from chamber.core.ports import PORTS, bits_of

MOST_KEYS, MOST_LIGHTS = 10, 40

_Name = Annotated[str, Field(pattern=r"^[\w -]{1,40}$")]
_Names = list[_Name]
_OR_OFF = (
    BeforeValidator(lambda value: None if value is False else value),
    WithJsonSchema({"anyOf": [{"type": ["number", "string"]}, {"const": False}]}),
)
_Limit = Annotated[PositiveCount | None, *_OR_OFF]
_TimeLimit = Annotated[Annotated[Duration, Field(gt=0)] | None, *_OR_OFF]


class ChamberSetup(Settings):
    """The clock, and any ports beyond the three keys, the house light and the hopper."""

    resolution: Annotated[Duration, Field(description="One tick of the clock")] = 0.01
    top: Annotated[_Name, Field(description="Your own name for the top key")] = "top"
    left: Annotated[_Name, Field(description="The same for the left key")] = "left"
    right: Annotated[_Name, Field(description="The same for the right key")] = "right"
    keys: Annotated[
        _Names, Field(max_length=MOST_KEYS, description="More keys, levers or pokes")
    ] = []
    lights: Annotated[
        _Names, Field(max_length=MOST_LIGHTS, description="More lights or tones")
    ] = []

    @field_validator("resolution")
    @classmethod
    def _is_whole_microseconds(cls, seconds: float) -> float:
        if not 1e-4 <= seconds <= 60 or abs(seconds * 1e6 - round(seconds * 1e6)) > 1e-6:
            raise ValueError("should be a whole number of microseconds, from 0.1 ms to 1 min")
        return seconds

    @model_validator(mode="after")
    def _ports_fit(self) -> Self:
        moved = any(name in PORTS and PORTS.index(name) != at for at, name in enumerate(self.ports))
        if moved or len(set(self.ports)) < len(self.ports):
            raise ValueError(f"each port needs its own name, and {', '.join(PORTS)} are taken")
        return self

    @property
    def ports(self) -> list[str]:
        """The ports' names, in the order of their bits."""
        return [self.top, self.left, self.right, *PORTS[3:], *self.keys, *self.lights]

    @property
    def named_keys(self) -> dict[str, int]:
        """The bit of each port that can be pecked."""
        names = self.top, self.left, self.right, *self.keys
        return {name: bits_of([name], self.ports) for name in names}

    @property
    def key_set(self) -> int:
        return sum(self.named_keys.values())


class EndRules(Settings):
    """A session ends at whichever comes first. `false` takes an inherited rule away."""

    rewards: _Limit = None
    trials: _Limit = None
    choices: Annotated[_Limit, Field(description="Trials that were not forced or omitted")] = None
    time: _TimeLimit = None
    idle: Annotated[_TimeLimit, Field(description="Time with no peck")] = None
    program: Annotated[bool, Field(description="When a Med-PC program stops")] = False

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        if not any(self.as_table().values()):
            raise ValueError("a session needs an end rule: rewards, trials, choices, time or idle")
        return self
