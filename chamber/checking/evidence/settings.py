"""A procedure's settings as data: each one's place, type and value."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from chamber.config.settings import Settings
from chamber.config.units import Duration
from chamber.config.validation import dotted
from chamber.controllers.controller import Controller
from chamber.core.procedure import Procedure
from chamber.procedures.built_in.stages import Stages
from chamber.procedures.schedule import Schedule
from chamber.procedures.stages.design import Design
from chamber.protocols.layers import leaves
from chamber.protocols.protocol import Phase


@dataclass(frozen=True)
class Setting:
    name: str
    """Dotted, as in `standard.delay` or `links[1].schedule`."""
    value: Any
    written: Any
    """The value as a file would give it."""
    marks: tuple[Any, ...]
    """What its type is annotated with."""
    left_off: bool
    """Whether it is left at a default of 0, no or nothing."""

    def is_a(self, kind: Any) -> bool:
        """Whether it is typed `kind`, such as `Duration`, or is a list of those."""
        return all(any(mark is own for own in self.marks) for mark in kind.__metadata__)

    @property
    def is_time(self) -> bool:
        return self.is_a(Duration)

    @property
    def values(self) -> list[Any]:
        return self.value if isinstance(self.value, list) else [self.value]


def settings_in(procedure: Procedure) -> list[Setting]:
    """List a procedure's settings that have a value. A controller has none."""
    if isinstance(procedure, Controller):
        return []
    if isinstance(procedure, Stages):
        return list({each.name: each for each in _of_stages(procedure)}.values())
    return list(_within(procedure, ""))


def changed_settings(old: Phase, new: Phase) -> Iterator[tuple[str, str, str]]:
    """Yield each setting that two phases of one procedure declare otherwise, with both values."""
    if isinstance(new.settings, Controller) or type(old.settings) is not type(new.settings):
        return
    was, now = (
        dict(_written({**each.settings.as_table(), "end": each.end.as_table()}))
        for each in (old, new)
    )
    for name in was | now:
        if was.get(name) != now.get(name):
            yield name, str(was.get(name, "not set")), str(now.get(name, "not set"))


def _written(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """List a table's values by their dotted names, with those in its lists of tables."""
    for name, value in leaves(table):
        if isinstance(value, list) and any(isinstance(each, dict) for each in value):
            yield from _written({f"{name}[{index}]": each for index, each in enumerate(value)})
        elif value is not None:
            yield name, value


def _of_stages(procedure: Stages) -> Iterator[Setting]:
    """Give each time, schedule and chance, named by the place where its value is written."""
    for column, kind in Design(procedure).typed():
        for row, value in enumerate(column.values):
            if value is not None:
                is_schedule = isinstance(value, Schedule)
                written, marks = (str(value), ()) if is_schedule else (value, tuple(_marks(kind)))
                yield Setting(dotted(column.source(row)), value, written, marks, False)


def _within(part: Settings, prefix: str) -> Iterator[Setting]:
    hints, table = get_type_hints(type(part), include_extras=True), part.as_table()
    defaults = {field.name: field.default for field in fields(part)}
    for name in part.setting_names():
        value = getattr(part, name)
        if isinstance(value, Settings):
            yield from _within(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and isinstance(value[0], Settings):
            for index, item in enumerate(value):
                yield from _within(item, f"{prefix}{name}[{index}].")
        elif value is not None:
            marks = tuple(_marks(hints[name]))
            off = isinstance(value, int | float | str) and not (value or defaults[name])
            yield Setting(prefix + name, value, table.get(name), marks, off)


def _marks(hint: Any) -> Iterator[Any]:
    if get_origin(hint) is Annotated:
        yield from hint.__metadata__
        yield from _marks(hint.__origin__)
    elif get_origin(hint) in (list, Union, UnionType):
        for inner in get_args(hint):
            yield from _marks(inner)
