"""What the settings of a `stages` protocol may say."""

from dataclasses import fields
from math import isfinite
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    SerializerFunctionWrapHandler,
    WithJsonSchema,
    model_serializer,
    model_validator,
)

from chamber.config.settings import Settings
from chamber.config.units import PositiveCount

MOST_STAGES, MOST_RULES, MOST_LISTS, MOST_ROWS, MOST_COPIES = 100, 50, 20, 1000, 1000


def _one_value(value: Any) -> Any:
    if isinstance(value, list):
        raise ValueError(
            'takes one value: write a rule for each, or "$name" for a column of a list'
        )
    if not isinstance(value, str | int | float):
        raise ValueError('should be one word or number, or "$name" for a column of a list')
    if isinstance(value, float) and not isfinite(value):
        raise ValueError("should be a finite number")
    return value


Value = Annotated[
    Any, PlainValidator(_one_value), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
"""What a field needs; or "$name", to take it from the lists or values; or false, for nothing."""
Lights = dict[str, Value]


def _about(description: str) -> Any:
    return Field(description=description)


class RuleTable(Settings):
    """An event, a schedule that counts such events, and what that brings."""

    on: Annotated[Value | None, _about('A peck on a key, a colour or "any"; or "food"')] = None
    after: Annotated[Value | None, _about('Or a time in the stage: "8 s", "VT 60 s"')] = None
    schedule: Annotated[Value | None, _about("What counts those events; CRF if not given")] = None
    chance: Annotated[Value | None, _about("That the rule acts, once it is met")] = None
    cod: Annotated[Value | None, _about("The changeover delay")] = None
    dependent: Annotated[bool, _about("Such timers all stop while a reward waits")] = False
    afresh: Annotated[bool, _about("The schedule restarts on coming into force")] = False
    also_in: Annotated[list[str], _about("More stages in which it is in force")] = []
    note: Annotated[dict[str, Value], _about("Variables to set")] = {}
    count: Annotated[str, _about("A variable to add 1 to")] = ""
    food: Annotated[Value | None, _about("The hopper's time")] = None
    amount: Annotated[Value | None, _about("Of food, if not the hopper's seconds")] = None
    repeat: Annotated[bool, _about("The next trial is a correction, with the same rows")] = False
    to: Annotated[Value | None, _about('The next stage, or "end" of the trial')] = None

    @model_serializer(mode="wrap")
    def _as_written(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialize(self).items() if self.gives(name)}

    def gives(self, name: str) -> bool:
        """Say whether a field is given. For a `Value`, even `false` and 0 say something."""
        value = getattr(self, name)
        takes_value = self.__dataclass_fields__[name].default is None
        return value is not None if takes_value else bool(value)


class StageTable(RuleTable):
    """What is on, and the rules in force. A rule's fields, written here, are its last rule."""

    lit: Annotated[Lights, _about("Port = colour. All else is dark")] = {}
    signal: Annotated[Lights, _about("The same, for keys that are not available")] = {}
    choice: Annotated[bool, _about("The trial's choice and latency come from here")] = False
    when: Annotated[list[RuleTable], Field(max_length=MOST_RULES, description="Rules")] = []

    @property
    def is_a_rule(self) -> bool:
        return any(self.gives(field.name) for field in fields(RuleTable))


class ListTable(BaseModel):
    """Named columns of equal length, from which each trial is dealt one row."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    __pydantic_extra__: dict[str, Annotated[list[Value], Field(min_length=1, max_length=MOST_ROWS)]]

    order: Literal["shuffled", "listed", "random", "crossed"] = "shuffled"
    each: Annotated[PositiveCount, _about("The trials for which a row holds")] = 1
    copies: Annotated[
        list[Annotated[int, Field(ge=0, le=MOST_COPIES)]], _about("Of each row, in a round")
    ] = []

    @model_validator(mode="after")
    def _can_be_dealt(self) -> Self:
        if not self.columns:
            raise ValueError('needs a column, such as colour = ["red", "green"]')
        given = self.columns | ({"copies": self.copies} if self.copies else {})
        if len(set(map(len, given.values()))) > 1:
            lengths = ", ".join(f"{name} has {len(column)}" for name, column in given.items())
            raise ValueError(f"its columns should be of equal length, but {lengths}")
        if not self.cards:
            raise ValueError("needs a row with 1 or more copies")
        if self.order == "crossed" and self.each > 1:
            raise ValueError("a crossed list cannot have `each`")
        return self

    @property
    def columns(self) -> dict[str, list[Value]]:
        return self.__pydantic_extra__

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def cards(self) -> list[int]:
        """The rows of one round, each as often as it has copies."""
        copies = self.copies or [1] * self.rows
        return [row for row, times in enumerate(copies) for _ in range(times)]


class StagesFile(Settings):
    """The settings as they are written."""

    stages: Annotated[
        dict[str, StageTable],
        Field(min_length=1, max_length=MOST_STAGES, description="A trial starts in the first"),
    ]
    lists: Annotated[
        dict[str, ListTable],
        Field(max_length=MOST_LISTS, description="Each trial is dealt a row of each"),
    ] = {}
    values: Annotated[dict[str, Value], _about('Fixed values for "$name"')] = {}
    lit: Annotated[Lights, _about("What is on throughout, even in the ITI")] = {}
    iti: Annotated[Value, _about('After each trial: "10 s", "VT 60 s"')] = False
    period: Annotated[Value, _about("From one trial's start to the next")] = False
    changeover_key: Annotated[Value, _about("Its pecks start the changeover delay")] = False
    measure: Annotated[str, _about('The main result: a variable, "rate" or "preference"')] = ""
