"""The rig file: what a rig's data file does not say about itself."""

import re
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from chamber.config.settings import Settings
from chamber.config.toml import read_toml
from chamber.config.units import Count, Duration, PositiveCount, seconds
from chamber.config.validation import dotted, validated
from chamber.core.roles import Roles
from chamber.core.tally import TRIAL_COLUMNS
from chamber.io.header import MOST_DECIMALS
from chamber.io.rig.file_names import name_pattern
from chamber.io.rig.meaning import Meaning, check_keys, meanings
from chamber.io.rig.wiring import Wiring

_VARIABLE = re.compile(r"([A-Za-z])(?:\((\d{1,7})\))?(?: +(.+))?")
_HEADINGS = ("time", "code", "subject", "session", "date", "phase", "group", *TRIAL_COLUMNS)
_OTHER_WORDS = {"event": "code", "timestamp": "time", "animal": "subject", "bird": "subject"}


class Variable(NamedTuple):
    """A Med-PC variable that holds a time."""

    letter: str
    element: int | None
    unit: float | None


def variable_in(text: str) -> Variable:
    """Read "T", "A(2) min" or "T 10 ms"."""
    if not (parts := _VARIABLE.fullmatch(text.strip())):
        raise ValueError('should be a variable and its unit, such as "T s" or "A(2) min"')
    letter, element, unit = parts.groups()
    if unit and unit.isalpha():
        unit = f"1 {unit}"
    return Variable(letter.upper(), int(element) if element else None, seconds(unit or None))


def named_by(name: str, pattern: str) -> bool:
    """Whether a name fits a pattern, in any case. Only * and ? are wild, and | means "or"."""
    choices = pattern.casefold().replace("[", "[[]").split("|")
    return any(fnmatchcase(name.casefold(), choice.strip()) for choice in choices)


def _understood(text: str) -> str:
    meanings(text)
    return text


def _a_variable(text: str) -> str:
    variable_in(text)
    return text


def _a_name_pattern(text: str) -> str:
    name_pattern(text)
    return text


def _flat(value: object) -> object:
    if isinstance(value, dict):
        raise ValueError('should be text; put a code with a point in quotes, as in "0.12"')
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


_Letter = Annotated[str, Field(pattern=r"^[A-Za-z]$"), AfterValidator(str.upper)]
_Meanings = Annotated[str, BeforeValidator(_flat), AfterValidator(_understood)]
_Span = Annotated[Duration, Field(gt=0)]
_Texts = Annotated[list[str], BeforeValidator(_listed)]
_Name = Annotated[str, Field(min_length=1)]
_Column = _Name | Annotated[int, Field(ge=1, le=1000)]
Heading = _Column | Annotated[list[_Column], Field(min_length=1)]
"""A column's name, its number in a table with no header, or several that make one."""
DateOrder = Literal["day first", "month first", "year first"] | None
_Layout = Literal["time.code", "time+code", "code+time", "time*code", "array-per-event"]


class Data(Settings):
    """The `[data]` table. Only Med-PC files need a layout."""

    programs: Annotated[
        dict[str, dict[str, Any]], Field(description="By a program's name, what differs for it")
    ] = {}
    codes: dict[str, _Meanings] = {}
    duration: Annotated[_Span | None, Field(description="Of a session with no end code")] = None
    same_reward: Annotated[
        Duration | None, Field(description="The longest gap between the pellets of one reward")
    ] = None
    unit: _Span | None = None
    times: Literal["absolute", "gaps", "clock"] = "absolute"
    leave_out: Annotated[_Texts, Field(description="Names of files that are not to be read")] = []

    headings: Annotated[dict[str, Heading], Field(description="A table's names for ours")] = {}
    file_name: Annotated[str, AfterValidator(_a_name_pattern)] | None = None
    subjects: Annotated[dict[str, _Name], Field(description="Names as typed, and as meant")] = {}
    dates: DateOrder = None

    layout: _Layout | None = None
    array: _Letter | None = None
    code_array: _Letter | None = None
    code_step: Annotated[PositiveCount, Field(description="What packs a time and a code")] = 10_000
    skip: Annotated[Count, Field(le=1000, description="Leading values that are no events")] = 0
    duration_variable: Annotated[str, AfterValidator(_a_variable)] | None = None

    columns: Annotated[PositiveCount, Field(description="Values in a row: DISKCOLUMNS")] = 5
    width: Annotated[PositiveCount, Field(le=40, description="DISKFORMAT, before its point")] = 12
    decimals: Annotated[Count, Field(le=MOST_DECIMALS, description="DISKFORMAT, after it")] = 3

    @field_validator("codes")
    @classmethod
    def _keys_agree(cls, codes: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        if not info.data.get("programs"):  # or else a program's section may hold the rest
            check_keys(codes)
        return codes

    @field_validator("headings")
    @classmethod
    def _headings_are_ours(cls, headings: dict[str, Heading]) -> dict[str, Heading]:
        """Refuse a name that is plainly a slip for one of ours. Any other is a variable's."""
        for name in set(headings) - set(_HEADINGS):
            close = get_close_matches(name.lower(), _HEADINGS, 1, 0.8)
            if meant := _OTHER_WORDS.get(name) or next(iter(close), None):
                raise ValueError(f"has '{name}'; did you mean '{meant}'?")
        return headings

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for pattern, section in self.programs.items():
            if "programs" in section:
                raise ValueError(f'programs."{pattern}": cannot have programs of its own')
            _section(pattern, section | {"programs": {pattern: {}}})
        if self.layout is None or self.programs:
            return self
        for name in "unit", *self.arrays:
            if getattr(self, name) is None:
                raise ValueError(f'the layout "{self.layout}" needs `{name}`')
        if self.layout == "time+code" and self.array == self.code_array:
            raise ValueError("`array` holds the times, and `code_array` must be another")
        return self

    def sections_of(self, program: str | None) -> list[str]:
        """List the patterns in `programs` that a program's name fits."""
        return [pattern for pattern in self.programs if named_by(program or "", pattern)]

    def for_program(self, program: str | None) -> Data:
        """Return these settings, with each section that fits the program laid over them in turn."""
        if self.programs and program not in self._by_program:
            self._by_program[program] = self._laid_over(program)
        return self._by_program.get(program, self)

    @cached_property
    def _by_program(self) -> dict[str | None, Data]:
        return {}

    def _laid_over(self, program: str | None) -> Data:
        table: dict[str, Any] = self.table | {"programs": {}}
        patterns = self.sections_of(program)
        for section in map(self.programs.__getitem__, patterns):
            if section.get("layout", table["layout"]) != (table["layout"] or section.get("layout")):
                table |= {"codes": {}, "skip": 0, "times": "absolute"}  # of the other layout
            table |= section | {"codes": table["codes"] | section.get("codes", {})}
        if not (patterns or table["codes"]):
            return Data()
        try:
            return _section(program or "", table)
        except ValueError as error:
            raise ValueError(f"the rig file's data.{error}") from None

    @property
    def arrays(self) -> dict[str, Any]:
        """The letters of the layout's times and codes, by the fields that name them."""
        if self.layout in (None, "array-per-event"):
            return {}
        names = ["array", "code_array"] if self.layout == "time+code" else ["array"]
        return {name: getattr(self, name) for name in names}

    def has(self, event: int) -> bool:
        """Whether any code means this event."""
        return any(row.event == event for meant in self.legend.values() for row in meant)

    @cached_property
    def table(self) -> dict[str, Any]:
        """These settings, as a header keeps them."""
        return self.as_table()

    @cached_property
    def legend(self) -> dict[str, tuple[Meaning, ...]]:
        return {code: meanings(text) for code, text in self.codes.items()}


def _section(program: str, table: dict[str, Any]) -> Data:
    if table == {"programs": {program: {}}}:
        return Data()
    return validated(Data, table, lambda place: dotted((f'programs."{program}"', *place)))


class Notes(Settings):
    """The `[notes]` table: the lab's sheets of subjects and dates."""

    file: Annotated[_Texts, Field(description="One sheet or several, from the rig file")] = []
    headings: dict[str, Heading] = {}
    dates: DateOrder = None
    species: Annotated[str | None, Field(description="Of subjects that no sheet gives one")] = None
    age_unit: Literal["days", "weeks", "months", "years"] | None = None


class Rig(Wiring):
    """A rig file."""

    data: Data = Data()
    notes: Notes = Notes()
    roles: Roles = Roles()
    protocol: Annotated[
        dict[str, Any], Field(description="As in a protocol file: agent, limits, accept")
    ] = {}


def load_rig(rig: str | Path | Rig) -> Rig:
    if isinstance(rig, Rig):
        return rig
    loaded = validated(Rig, read_toml(Path(rig)), lambda place: f"{rig}: {dotted(place)}")
    loaded.notes.file = [str(Path(rig).parent / name) for name in loaded.notes.file]
    return loaded
