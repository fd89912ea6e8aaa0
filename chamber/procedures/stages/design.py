"""A `stages` protocol once it is read: every field has its type, and its value in each row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

from chamber.config.errors import FieldError, near_miss
from chamber.config.units import Amount, Duration, Probability
from chamber.config.validation import Place
from chamber.core.port_settings import Colour
from chamber.core.ports import COLOURS
from chamber.procedures.concurrency import check_dependent
from chamber.procedures.pair import ChangeoverDelay
from chamber.procedures.schedule import Schedule, Wait
from chamber.procedures.stages.columns import ANY_ROWS, Column, Columns, Rows, read_as
from chamber.procedures.stages.file import Lights, RuleTable, StagesFile, Value

MOST_COMBINATIONS = 100_000

END, ANY, FOOD, CORRECTION = "end", "any", "food", "correction"
Time = float | Schedule
"""Seconds, or a time schedule that varies them."""


@dataclass(frozen=True)
class Lamp:
    port: Column[str]
    colour: Column[str]
    available: bool


@dataclass(frozen=True)
class Rule:
    """A `RuleTable`, read. A field that it does not give is None."""

    place: Place
    stages: list[str]
    """The stage that it is written in, and then any others in which it is in force."""
    on: Column[str] | None
    after: Column[Time] | None
    schedule: Column[Schedule]
    chance: Column[float] | None
    cod: Column[float] | None
    dependent: bool
    afresh: bool
    notes: dict[str, Column[Value]]
    count: str
    food: Column[float] | None
    amount: Column[float] | None
    repeat: bool
    to: Column[str] | None

    @property
    def columns(self) -> list[Column[Any]]:
        """The fields in which `false` leaves the rule out."""
        return [field for field in vars(self).values() if isinstance(field, Column)]

    @property
    def events(self) -> list[str]:
        """What it may be `on`. A DRO with no `on` is reset by a peck on any key."""
        if self.on:
            return self.on.given()
        return [ANY] if any(each.kind == "DRO" for each in self.schedule.given()) else []

    @property
    def is_timed(self) -> bool:
        """Whether time alone can meet it."""
        return bool(self.after) or any(each.gives_freely for each in self.schedule.given())

    def is_left_out(self, rows: Rows = ANY_ROWS) -> bool:
        """Say whether `false` is sure to leave it out at these rows."""
        return not all(column.given(rows) for column in self.columns)

    def targets(self, rows: Rows = ANY_ROWS) -> list[str]:
        """List the stages to which it can move the trial at these rows, `END` among them."""
        return self.to.given(rows) if self.to and not self.is_left_out(rows) else []


@dataclass(frozen=True)
class Stage:
    name: str
    lamps: list[Lamp]
    """Its own, which lie over those that are on throughout."""
    rules: list[Rule]
    """All that are in force in it, in the order in which they are written."""
    choice: bool

    @property
    def choices(self) -> list[Column[str]]:
        """The ports that it lights for a choice: the trial's, or a free operant's."""
        is_free_operant = any(rule.on and rule.food and not rule.to for rule in self.rules)
        offers = self.choice or is_free_operant
        return [lamp.port for lamp in self.lamps if lamp.available and offers]


class Design:
    """Reads the settings, and refuses any one field that makes no sense.

    If it is given the clock's `tick`, a time that rounds to no ticks is read as 0.
    """

    def __init__(self, file: StagesFile, tick: float = 0.0) -> None:
        self.file, self._columns, self._tick = file, Columns(file), tick
        crossed = [len(table.cards) for table in file.lists.values() if table.order == "crossed"]
        if prod(crossed) > MOST_COMBINATIONS:
            cause = f"the crossed lists are over the limit of {MOST_COMBINATIONS:,} combinations"
            raise FieldError(cause, ("lists",))
        self.lamps = self._lamps(("lit",), file.lit, True)
        lamps = {
            name: self._lamps(("stages", name, "lit"), stage.lit, True)
            + self._lamps(("stages", name, "signal"), stage.signal, False)
            for name, stage in file.stages.items()
        }
        self.all_lamps = [lamp for each in (self.lamps, *lamps.values()) for lamp in each]
        self.ports = {port for lamp in self.all_lamps for port in lamp.port.given()}
        self.rules = [self._rule(place, table) for place, table in _rule_tables(file)]
        self.stages = {
            name: Stage(name, lamps[name], [r for r in self.rules if name in r.stages], each.choice)
            for name, each in file.stages.items()
        }
        self.first = next(iter(self.stages))
        read = self._columns.read
        self.iti = read(("iti",), file.iti, self._time)
        self.period = read(("period",), file.period, self._seconds)
        self.changeover_key = read(("changeover_key",), file.changeover_key, str)
        self.values = {name: v for name, v in file.values.items() if name in self._columns.used}
        self.listed = {
            name: read(("lists", list_name, name), f"${name}", _as_written)
            for list_name, table in file.lists.items()
            for name in table.columns
        }

    @property
    def counters(self) -> list[str]:
        return list(dict.fromkeys(rule.count for rule in self.rules if rule.count))

    @property
    def corrects(self) -> bool:
        return any(rule.repeat for rule in self.rules)

    @property
    def scored(self) -> list[str]:
        """The variables that rules set, which therefore describe the bird."""
        noted = [name for rule in self.rules for name in rule.notes]
        return list(dict.fromkeys([*noted, *self.counters, *[CORRECTION] * self.corrects]))

    def is_a_colour(self, on: str) -> bool:
        """Say whether an `on` names a colour. A port that has a colour's name comes first."""
        return on in COLOURS and on not in self.ports

    def keys(self, on: str, stage: str, rows: Rows = ANY_ROWS) -> list[str]:
        """List the ports, keys or not, that `on` may stand for in a stage."""
        return [
            port
            for lamp in self.lamps + self.stages[stage].lamps
            if lamp.available and (colours := lamp.colour.given(rows))
            for port in lamp.port.given(rows)
            if on in (ANY, port) or (self.is_a_colour(on) and on in colours)
        ]

    def typed(self) -> Iterator[tuple[Column[Any], Any]]:
        """Give each field that holds a time, a schedule or a chance, with its setting's type."""
        kinds = {"after": Duration, "schedule": Schedule, "chance": Probability}
        kinds |= {"cod": ChangeoverDelay, "food": Duration, "amount": Amount}
        for rule in self.rules:
            for name, kind in kinds.items():
                if (column := getattr(rule, name)) and column.place:
                    yield column, kind
        yield from ((self.iti, Duration), (self.period, Duration))

    def _lamps(self, place: Place, lights: Lights, available: bool) -> list[Lamp]:
        read = self._columns.read
        return [
            Lamp(read((*place, port), port, str), read((*place, port), colour, _colour), available)
            for port, colour in lights.items()
        ]

    def _rule(self, place: Place, table: RuleTable) -> Rule:
        def field[T](name: str, read: Callable[[Any], T]) -> Column[T] | None:
            value = getattr(table, name)
            return None if value is None else self._columns.read((*place, name), value, read)

        also_in = [
            self._columns.read((*place, "also_in", index), name, self._stage)
            for index, name in enumerate(table.also_in)
        ]
        schedule = field("schedule", _dependent_schedule if table.dependent else _schedule)
        return Rule(
            place=place,
            stages=[str(place[1]), *(name for column in also_in for name in column.given())],
            on=field("on", self._event),
            after=field("after", self._time),
            schedule=schedule or Column((), (Schedule("CRF"),)),
            chance=field("chance", read_as(Probability)),
            cod=field("cod", read_as(ChangeoverDelay)),
            dependent=table.dependent,
            afresh=table.afresh,
            notes={
                name: self._columns.read((*place, "note", name), value, _as_written)
                for name, value in table.note.items()
            },
            count=table.count,
            food=field("food", self._seconds),
            amount=field("amount", read_as(Amount)),
            repeat=table.repeat,
            to=field("to", lambda name: END if name == END else self._stage(name)),
        )

    def _seconds(self, value: Value) -> float:
        seconds: float = read_as(Duration)(value)
        return seconds if seconds >= self._tick / 2 else 0.0

    def _time(self, value: Value) -> Time:
        varies = isinstance(value, str) and value.strip()[:1].isalpha()
        time: Time = read_as(Wait)(value) if varies else self._seconds(value)
        return time

    def _event(self, on: Value) -> str:
        word = str(on)
        is_ours = word not in self.ports and word.lower() in (*COLOURS, ANY, FOOD)
        return word.lower() if is_ours else word

    def _stage(self, name: Value) -> str:
        if str(name) not in self.file.stages:
            raise ValueError(f"is not a stage; {near_miss(str(name), [*self.file.stages, END])}")
        return str(name)


def _rule_tables(file: StagesFile) -> Iterator[tuple[Place, RuleTable]]:
    for name, stage in file.stages.items():
        if name == END:
            raise FieldError('that name is taken, as to = "end" ends the trial', ("stages", name))
        for index, rule in enumerate(stage.when):
            yield ("stages", name, "when", index), rule
        if stage.is_a_rule:
            yield ("stages", name), stage


def _as_written(value: Value) -> Value:
    return value


def _colour(value: Value) -> str:
    return "white" if value is True else COLOURS[read_as(Colour)(str(value))]


def _schedule(value: Value) -> Schedule:
    return Schedule(str(value))


def _dependent_schedule(value: Value) -> Schedule:
    schedule = _schedule(value)
    try:
        check_dependent(schedule)
    except ValueError as error:
        raise ValueError(f"does not fit: {error}") from None
    return schedule
