"""Reads a field that may be "$name", in every row of its list."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any

from pydantic import ValidationError

from chamber.config.errors import FieldError, near_miss
from chamber.config.settings import adapter
from chamber.config.validation import Place, dotted
from chamber.procedures.stages.file import StagesFile, Value

MOST_VALUES = 100_000
"""In all the fields. One that names a column has a value for each row."""

Rows = Mapping[str, int]
"""The row that each of some lists is at. The other lists may be at any row."""
ANY_ROWS: Rows = MappingProxyType({})


@dataclass(frozen=True)
class Column[T]:
    """A field's one value, or its value in each row of a list. `false` is None."""

    place: Place
    values: tuple[T | None, ...]
    name: str = ""
    """What follows its "$", if it has one."""
    list_name: str = ""

    def at(self, rows: Rows) -> tuple[T | None, ...]:
        """Give the values that it can have at these rows."""
        return (self.values[rows[self.list_name]],) if self.list_name in rows else self.values

    def given(self, rows: Rows = ANY_ROWS) -> list[T]:
        """Give its different values, other than `false`."""
        if self.list_name in rows:
            return [value for value in self.at(rows) if value is not None]
        return self._different

    @cached_property
    def _different(self) -> list[T]:
        return [value for value in dict.fromkeys(self.values) if value is not None]

    def source(self, row: int) -> Place:
        """Give the place at which a row's value is written."""
        if self.list_name:
            return "lists", self.list_name, self.name, row
        return ("values", self.name) if self.name else self.place

    def refusal(self, cause: str, row: int) -> FieldError:
        """Make the error for a row's value, which names both where it is written and used."""
        is_elsewhere = self.name and self.source(row)[:-1] != self.place
        used = f" (it is used at {dotted(self.place)})" if is_elsewhere else ""
        return FieldError(cause + used, self.source(row))


class Columns:
    """The lists' columns and the fixed values, by name."""

    def __init__(self, file: StagesFile) -> None:
        self.used: set[str] = set()
        self._count = 0
        self._named = {name: ("", [value]) for name, value in file.values.items()}
        for list_name, table in file.lists.items():
            for name, column in table.columns.items():
                if name in self._named:
                    cause = f"another column or value is also named '{name}'"
                    raise FieldError(cause, ("lists", list_name, name))
                self._named[name] = list_name, column

    def read[T](self, place: Place, value: Value, read: Callable[[Any], T]) -> Column[T]:
        """Read each value that a field can take, so that a mistake shows before any bird runs."""
        name, list_name, written = "", "", [value]
        if isinstance(value, str) and "$" in value:
            name = self._name_in(value, place)
            list_name, written = self._named[name]
            self.used.add(name)
        self._count += len(written)
        if self._count > MOST_VALUES:
            cause = f"the fields are over the limit of {MOST_VALUES:,} values, counting every row"
            raise FieldError(f"{cause} of each column that they name; shorten the lists", place)
        values: list[T | None] = []
        for row, each in enumerate(written):
            try:
                values.append(None if each is False else read(each))
            except ValueError as error:
                column = Column[T](place, (), name, list_name)
                raise column.refusal(f"{each!r} {_cause(error)}", row) from None
        return Column(place, tuple(values), name, list_name)

    def _name_in(self, text: str, place: Place) -> str:
        if not text.startswith("$"):
            cause = f'{text!r}: "$name" stands for a whole value, such as "VI 30 s", not a part'
            raise FieldError(cause, place)
        if text[1:] not in self._named:
            cause = f"no column or value is named '{text}'; {near_miss(text[1:], self._named)}"
            raise FieldError(cause, place)
        return text[1:]


def read_as(kind: Any) -> Callable[[Any], Any]:
    return adapter(kind).validate_python


def _cause(error: ValueError) -> str:
    text = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
    return text.removeprefix("Value error, ").removeprefix("Input ")
