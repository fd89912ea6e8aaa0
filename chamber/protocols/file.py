"""What a protocol file may say."""

from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from chamber.config.errors import InputError, spelt_twice
from chamber.config.settings import Settings
from chamber.config.units import Duration, NonNegative, Positive, PositiveCount
from chamber.core.box.setup import ChamberSetup
from chamber.core.stability import Until

Table = dict[str, Any]


_Extinction = Annotated[bool, Field(description="No food is meant, so `check` expects none")]


class PhaseTable(Settings):
    """A stretch of sessions. Its `settings` and `end` override the protocol's."""

    name: str = ""
    settings: Table = {}
    end: Table = {}
    until: Until = Until()
    reset: Annotated[list[str], Field(description="The procedure's state that starts afresh")] = []
    extinction: _Extinction = False


DEFAULT_AGENT = "pigeon"
MOST_DESIGNS = 500
LONGEST_NAME = 20

_Agent = Annotated[
    Table,
    BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value),
    WithJsonSchema({"type": ["string", "object"]}),
]
_Order = Annotated[
    list[str], Field(max_length=1000, description="Phases by name, in order. One may come twice")
]


def check_names(names: Collection[str]) -> None:
    """Refuse birds' names that would not make distinct, short file names."""
    if not all(0 < len(name) <= LONGEST_NAME and name.isprintable() for name in names):
        raise InputError(f"each name should have from 1 to {LONGEST_NAME} characters")
    if len(set(names)) < len(names) or spelt_twice(names):
        raise InputError("two have the same name, but for any capitals or spaces")


class BirdTable(Settings):
    """One bird's design. It lies over the protocol, and under the phases."""

    settings: Table = {}
    end: Table = {}
    agent: _Agent = {}
    phases: _Order = []
    group: Annotated[str, Field(description="Reports keep groups apart", max_length=100)] = ""
    logs: Annotated[str, Field(description="A real bird's logs, for others to be yoked to")] = ""
    rig: Annotated[str, Field(description="The rig file for those logs")] = ""

    @model_validator(mode="after")
    def _is_run_or_read(self) -> Self:
        if self.logs and (self.settings or self.end or self.agent or self.phases):
            raise ValueError("a bird with `logs` is not simulated, and so takes only a `rig`")
        if self.rig and not self.logs:
            raise ValueError("a `rig` goes with `logs`")
        return self


def _named_well(birds: dict[str, BirdTable]) -> dict[str, BirdTable]:
    check_names(birds)
    return birds


_Food = Annotated[Duration | None, Field(description="A session's seconds of food, or amount")]


_Grams = Annotated[NonNegative | None, Field(description="In a session; needs grams_per_unit")]


class Limits(Settings):
    """What sessions should stay within. Limits end nothing: `[end]` does that."""

    longest_session: Duration | None = None
    least_food: _Food = None
    most_food: _Food = None
    least_grams: _Grams = None
    most_grams: _Grams = None
    grams_per_unit: Annotated[
        Positive | None, Field(description="Eaten in a second of food, or in an amount of 1")
    ] = None
    most_sessions: Annotated[PositiveCount | None, Field(description="For each bird")] = None
    days_per_week: Annotated[int, Field(ge=1, le=7, description="With one session each")] = 7

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not self.grams_per_unit and (self.least_grams, self.most_grams) != (None, None):
            raise ValueError("a limit in grams needs grams_per_unit, such as 0.1 for each second")
        least, most = self.food
        if least > most:
            raise ValueError("the least food is more than the most")
        return self

    @property
    def food(self) -> tuple[float, float]:
        """The least and the most, as the log counts food. Of two limits, the tighter holds."""

        def given(food: float | None, grams: float | None) -> list[float]:
            weighed = None if grams is None else grams / (self.grams_per_unit or 1)
            return [limit for limit in (food, weighed) if limit is not None]

        return (
            max(given(self.least_food, self.least_grams), default=0.0),
            min(given(self.most_food, self.most_grams), default=float("inf")),
        )


class ProtocolFile(Settings):
    """An operant-chamber protocol."""

    title: str = ""
    source: Annotated[str, Field(description="Where the protocol was published")] = ""
    assumed: Annotated[list[str], Field(description="What the source does not give")] = []
    procedure: Annotated[Any, Field(description='A built-in name, or "file.py:Class"')]
    agent: Annotated[
        _Agent,
        Field(description="The pigeon when none is given: a name, or a table with its settings"),
    ] = {"name": DEFAULT_AGENT}
    sessions: Annotated[PositiveCount, Field(description="In each phase with no `until`")] = 1
    chamber: ChamberSetup = ChamberSetup()
    settings: Table = {}
    end: Table = {}
    phases: Annotated[list[PhaseTable], Field(max_length=1000)] = []
    order: _Order = []
    birds: Annotated[
        dict[str, BirdTable],
        Field(max_length=MOST_DESIGNS, description="Each bird's own design"),
        AfterValidator(_named_well),
    ] = {}
    extinction: _Extinction = False
    limits: Limits = Limits()
    accept: Annotated[
        list[str], Field(description="Findings of `check` that you have weighed")
    ] = []
