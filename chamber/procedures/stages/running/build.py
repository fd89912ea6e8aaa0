"""Turns a design into the machine that runs it."""

from collections.abc import Callable
from math import nan
from typing import Any

from chamber.core.ports import COLOURS
from chamber.procedures.concurrency import Timers
from chamber.procedures.schedule import Schedule
from chamber.procedures.stages import design as said
from chamber.procedures.stages.columns import Column
from chamber.procedures.stages.design import Design, Lamp, Rule, Time
from chamber.procedures.stages.running.lists import Cell, Counter, Dealer, Lists, Note
from chamber.procedures.stages.running.machine import Machine, RunningStage
from chamber.procedures.stages.running.rule import (
    ANY_KEY,
    END,
    FIRST_COLOUR,
    FOOD,
    NOT_GIVEN,
    TIME,
    RunningRule,
    Wait,
)
from chamber.procedures.stages.running.scene import Light, Scene
from chamber.procedures.stages.variables import Variables


class Builder:
    def __init__(self, design: Design, variables: Variables) -> None:
        self._design, self._variables = design, variables
        self._dealers = {n: Dealer(t.cards, t.order, t.each) for n, t in design.file.lists.items()}
        self._counters = {name: Counter(name) for name in design.counters}
        self._places = {name: index for index, name in enumerate(design.stages)} | {said.END: END}
        self._schedules: list[Schedule] = []
        self._dependent: list[bool] = []
        self._ports: list[Cell] = []

    def machine(self) -> Machine:
        design = self._design
        rules = {rule.place: self._rule(rule) for rule in design.rules}
        stages = [
            RunningStage(
                self._scene(design.lamps + stage.lamps),
                [rules[rule.place] for rule in stage.rules],
                [self._port(port, str, absent=0) for port in stage.choices],
                any(rule.is_timed for rule in stage.rules),
            )
            for stage in design.stages.values()
        ]
        iti = self._wait(design.iti, absent=0)
        return Machine(
            stages=stages,
            between_trials=self._scene(design.lamps),
            lists=Lists(list(self._dealers.values()), self._notes(design.listed)),
            counters=list(self._counters.values()),
            timers=Timers(self._schedules, self._dependent),
            ports=self._ports,
            corrects=design.corrects,
            changeover_key=self._port(design.changeover_key, str, absent=0),
            iti=iti,
            period=self._cell(design.period, absent=0),
        )

    def _rule(self, rule: Rule) -> RunningRule:
        unsaid = Column((), (said.ANY if rule.events else TIME,))
        return RunningRule(
            on=self._port(rule.on or unsaid, self._event),
            after=self._wait(rule.after),
            schedule=self._cell(rule.schedule, lambda each: self._add(each, rule.dependent)),
            chance=self._cell(rule.chance),
            cod=self._cell(rule.cod),
            afresh=rule.afresh,
            notes=self._notes(rule.notes),
            counters=[self._counters[rule.count]] if rule.count else [],
            food=self._cell(rule.food),
            amount=self._cell(rule.amount),
            repeat=rule.repeat,
            to=self._cell(rule.to, self._places.__getitem__),
            optional=[self._cell(each, bool) for each in rule.columns if None in each.values],
            home=self._places[rule.stages[0]],
        )

    def _event(self, on: Any) -> int | str:
        """Give an event's number, or else the name of its key."""
        if self._design.is_a_colour(on):
            return FIRST_COLOUR + COLOURS.index(on)
        return {said.ANY: ANY_KEY, said.FOOD: FOOD}.get(on, on)

    def _scene(self, lamps: list[Lamp]) -> Scene:
        return Scene(
            [
                Light(
                    self._port(lamp.port, str),
                    self._cell(lamp.colour, COLOURS.index),
                    lamp.available,
                )
                for lamp in lamps
            ]
        )

    def _notes(self, columns: dict[str, Column[Any]]) -> list[Note]:
        logged = self._variables.logged
        return [Note(name, self._cell(logged(name, each))) for name, each in columns.items()]

    def _wait(self, column: Column[Time] | None, absent: float = nan) -> Wait:
        return Wait(
            self._cell(column, lambda time: 0 if isinstance(time, Schedule) else time, absent),
            self._cell(
                column, lambda time: self._add(time) if isinstance(time, Schedule) else NOT_GIVEN
            ),
        )

    def _add(self, schedule: Schedule, dependent: bool = False) -> int:
        self._schedules.append(schedule)
        self._dependent.append(dependent)
        return len(self._schedules) - 1

    def _port(
        self, column: Column[Any], convert: Callable[[Any], Any], absent: float = nan
    ) -> Cell:
        self._ports.append(self._cell(column, convert, absent))
        return self._ports[-1]

    def _cell(
        self,
        column: Column[Any] | None,
        convert: Callable[[Any], Any] = lambda value: value,
        absent: float = nan,
    ) -> Cell:
        """Make a cell of the numbers or words that `convert` gives, with `absent` for `false`."""
        if column is None:
            return Cell([float(NOT_GIVEN)], [""])
        values = [absent if value is None else convert(value) for value in column.values]
        cell = Cell(
            [0.0 if isinstance(value, str) else float(value) for value in values],
            [value if isinstance(value, str) else "" for value in values],
        )
        if column.list_name:
            self._dealers[column.list_name].cells.append(cell)
        return cell
