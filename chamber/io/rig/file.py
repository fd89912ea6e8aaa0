"""The rig file: what a rig's data file does not say about itself."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from chamber.config.settings import Settings
from chamber.config.toml import read_toml
from chamber.config.units import Count, Duration, PositiveCount
from chamber.config.validation import dotted, validated
from chamber.core.roles import Roles
from chamber.io.header import MOST_DECIMALS
from chamber.io.rig.meaning import Meaning, check_keys, meanings
from chamber.io.rig.wiring import Wiring


def _understood(text: str) -> str:
    meanings(text)
    return text


def _agreeing(codes: dict[str, str]) -> dict[str, str]:
    check_keys(codes)
    return codes


def _flat(value: object) -> object:
    if isinstance(value, dict):
        raise ValueError('should be text; put a code with a point in quotes, as in "0.12"')
    return ", ".join(map(str, value)) if isinstance(value, list) else value


_Letter = Annotated[str, Field(pattern=r"^[A-Za-z]$"), AfterValidator(str.upper)]
_Meanings = Annotated[str, BeforeValidator(_flat), AfterValidator(_understood)]
_Span = Annotated[Duration, Field(gt=0)]


class Data(Settings):
    """The `[data]` table. Only Med-PC files need a layout."""

    codes: Annotated[dict[str, _Meanings], AfterValidator(_agreeing)] = {}
    duration: Annotated[_Span | None, Field(description="Of a session with no end code")] = None
    same_reward: Annotated[
        Duration | None, Field(description="The longest gap between the pellets of one reward")
    ] = None

    layout: Literal["time.code", "time+code", "code+time", "array-per-event"] | None = None
    array: _Letter | None = None
    code_array: _Letter | None = None
    unit: _Span | None = None
    times: Literal["absolute", "gaps"] = "absolute"
    code_step: Annotated[PositiveCount, Field(description="code+time: code 1 at time 0")] = 10_000
    skip: Annotated[Count, Field(le=1000, description="Leading values that are no events")] = 0

    columns: Annotated[PositiveCount, Field(description="Values in a row: DISKCOLUMNS")] = 5
    width: Annotated[PositiveCount, Field(le=40, description="DISKFORMAT, before its point")] = 12
    decimals: Annotated[Count, Field(le=MOST_DECIMALS, description="DISKFORMAT, after it")] = 3

    @model_validator(mode="after")
    def _layout_is_whole(self) -> Self:
        if self.layout is None:
            return self
        for name in "unit", *self.arrays:
            if getattr(self, name) is None:
                raise ValueError(f'the layout "{self.layout}" needs `{name}`')
        if self.layout == "time+code" and self.array == self.code_array:
            raise ValueError("`array` holds the times, and `code_array` must be another")
        return self

    @property
    def arrays(self) -> dict[str, Any]:
        """The letters of the layout's times and codes, by the fields that name them."""
        if self.layout in (None, "array-per-event"):
            return {}
        names = ["array", "code_array"] if self.layout == "time+code" else ["array"]
        return {name: getattr(self, name) for name in names}

    @property
    def legend(self) -> dict[str, tuple[Meaning, ...]]:
        return {code: meanings(text) for code, text in self.codes.items()}


class Rig(Wiring):
    """A rig file."""

    data: Data = Data()
    roles: Roles = Roles()
    protocol: Annotated[
        dict[str, Any], Field(description="As in a protocol file: agent, limits, accept")
    ] = {}


def load_rig(rig: str | Path | Rig) -> Rig:
    if isinstance(rig, Rig):
        return rig
    return validated(Rig, read_toml(Path(rig)), lambda place: f"{rig}: {dotted(place)}")
