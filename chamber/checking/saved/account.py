"""Sorts a program's traced writes into lists, counters and other values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chamber.checking.contingencies.timeline import STRIDE
from chamber.checking.saved.clocks import GAP, Clock, clock_of
from chamber.checking.saved.codes import PLAIN, Coding, packed, paired
from chamber.checking.saved.commands import Site, sites_of
from chamber.checking.saved.events import ALL, START, STOP, Event, Events, Match
from chamber.controllers.medstate.language.tree import Array, Program, Variable, every
from chamber.controllers.medstate.machine.expressions import fixed_index
from chamber.controllers.medstate.machine.memory import SEAL, Memory
from chamber.controllers.medstate.machine.trace import BY_HAND, MOST_WRITES, Trace, Write
from chamber.core.clock import HUGE
from chamber.io.rig.wiring import Wiring

Saved = dict[str, list[float] | float]
MAINLY = 0.7
"""The share of a list's entries that makes it a list of that kind."""


class Traced(NamedTuple):
    """One session."""

    trace: Trace
    saved: Saved


@dataclass(eq=False)
class Stream:
    """The writes that mean one thing: a counter's, a list's, or those of one code in a list."""

    name: str
    """Such as "C(1)", "B" or "A code .12"."""
    rows: pd.DataFrame
    matches: list[Match]
    """The events that come with all of them, the likeliest meaning first."""
    beside: list[Event]
    """The switchings that their commands stand beside."""
    counts: bool = False
    clock: Clock | None = None
    code: float | None = None

    @property
    def event(self) -> Event | None:
        """What they most likely record."""
        return self.matches[0].event if self.matches else None

    @property
    def is_times(self) -> bool:
        return self.clock is not None and self.clock.origin in (START, GAP)


@dataclass
class Listed:
    """An array that the program fills as it goes."""

    letter: str
    rows: pd.DataFrame
    streams: list[Stream] = field(default_factory=list)
    clock: Clock | None = None
    """That of its entries, if it is a list of times."""
    coding: Coding = field(default_factory=lambda: Coding(PLAIN))

    @property
    def unit(self) -> float:
        """The seconds that 1 stands for in a list of times, once any code is taken out."""
        assert self.clock
        step = self.coding.step if self.coding.layout == "time*code" else 1
        return round(self.clock.unit * step, 9)


class Account:
    """What a program wrote in some sessions. Each write is a row, whose `at` is its moment."""

    def __init__(self, program: Program, wiring: Wiring, sessions: Sequence[Traced]) -> None:
        self.program, self.sessions = program, sessions
        low = wiring.program.active_low
        self.memory = Memory(program, wiring.program.resolution, active_low=low)
        """As it is when the program is loaded."""
        self.sites = sites_of(self.memory)
        self.events = Events([each.trace for each in sessions], wiring)
        self.writes = pd.concat(map(self._rows, range(len(sessions))), ignore_index=True)
        about = pd.DataFrame.from_dict(self.sites, orient="index", columns=list(Site._fields))
        about["is_data"] = [not each.is_blank for each in self.sites.values()]
        by_hand = {"moves": False, "is_data": False, "source": "", "added": 0.0, "offset": 0.0}
        by_hand["copies"] = False
        about = pd.concat(
            [about[list(by_hand)], pd.DataFrame(by_hand, [BY_HAND])][not len(about) :]
        )
        self.writes = rows = self.writes.join(about, on="site")
        rows["is_data"] &= (rows.new != SEAL) & (rows.new.abs() < HUGE)
        adds_one = (rows.source == "ADD") | ((rows.source != "") & (rows.added == 1))
        rows["counts"] = np.isclose(rows.new - rows.old, 1) & adds_one

    def _rows(self, session: int) -> pd.DataFrame:
        trace, saved = self.sessions[session]
        rows = pd.DataFrame(trace.writes, columns=Write._fields).astype(
            {"tick": "int64", "site": "int64", "element": "int64", "old": float, "new": float}
        )
        length, final = np.zeros(len(rows), int), np.full(len(rows), np.nan)
        for letter, at in rows.groupby("letter").indices.items():
            values = np.append(saved[str(letter)], np.nan)
            length[at] = len(values) - 1
            final[at] = values[np.minimum(rows.element.to_numpy()[at], len(values) - 1)]
        return rows.assign(
            session=session,
            at=rows.tick + session * STRIDE,
            early=rows.tick <= trace.start,
            sealed_off=rows.element >= length,
            kept=rows.new == final,
            whole=~rows.site.isin([at for at, n in trace.counts.items() if n > MOST_WRITES]),
        )

    @cached_property
    def indexes(self) -> set[tuple[str, int | None]]:
        """The elements that are used in subscripts, or copied to one that is."""
        arrays = every(Variable, self.program.state_sets)
        used = [each for array in arrays for each in every(Variable, array.subscript)]
        places = {self.place(each) for each in used}
        copies: list[Any] = [each.arguments for each in self.program.commands if each.word == "SET"]
        return places | {
            self.place(source)
            for to, source in copies
            if isinstance(to, Variable) and isinstance(source, Variable)
            if self.place(to) in places
        }

    def place(self, variable: Variable | Array) -> tuple[str, int | None]:
        return variable.letter, fixed_index(variable, self.memory)

    def name(self, letter: str, element: int) -> str:
        return f"{letter}({element})" if letter in self.program.sizes else letter

    @cached_property
    def counters(self) -> dict[tuple[str, int], Stream]:
        """The fixed elements that only ever go up by 1, once the session has begun."""
        fixed = self.writes[~self.writes.moves & ~self.writes.early]
        places = (rows for _, rows in fixed.groupby(["letter", "element"]))
        found = {(rows.letter.iloc[0], rows.element.iloc[0]): rows for rows in places}
        return {
            place: self.stream(self.name(*place), rows, counts=True)
            for place, rows in found.items()
            if rows.counts.all() and rows.whole.all()
        }

    @cached_property
    def lists(self) -> dict[str, Listed]:
        entries = self.writes[self.writes.moves & self.writes.is_data]
        found = {str(k): Listed(str(k), rows) for k, rows in entries.groupby("letter")}
        for each in found.values():
            each.streams = list(self._by_source(each))
        for each in found.values():
            self._gather_times(each, [other for other in found.values() if other is not each])
        return found

    def _by_source(self, listed: Listed) -> Iterator[Stream]:
        """Split a list by the expression that is written, and by the field of its record."""
        rows, moments = listed.rows, listed.rows["at"].to_numpy()
        has_fields = rows.offset.nunique() > 1
        for _, part in rows.groupby(["offset", "source"]):
            counts, clock = bool(part.counts.all()), None
            if part.source.iloc[0] and not counts:
                values = (part.new - part.added).to_numpy()
                clock = clock_of(part["at"].to_numpy(), values, moments, self.events)
            name = f"{listed.letter}(i{part.offset.iloc[0]:+g})" if has_fields else listed.letter
            yield self.stream(name, part, counts=counts, clock=clock)

    def _gather_times(self, listed: Listed, others: list[Listed]) -> None:
        """Split a list of times afresh, by the codes of its entries."""
        timed = [each for each in listed.streams if each.is_times]
        if not (timed and (clock := max(timed, key=lambda each: len(each.rows)).clock)):
            return
        timed = [each for each in timed if each.clock == clock]
        if clock.origin == GAP:  # a code on its own has a gap of 0
            timed += [
                e for e in listed.streams if e.rows.new.between(0, 1).all() and e not in timed
            ]
        rows = pd.concat(each.rows for each in timed).sort_index()
        if len(rows) < MAINLY * len(listed.rows):
            return
        partners = (each.rows for each in others if not each.rows.counts.any())
        codings = chain([packed(rows, clock.unit)], (paired(rows, each) for each in partners))
        listed.clock, listed.coding = clock, next(filter(None, codings), listed.coding)
        listed.streams = [each for each in listed.streams if each not in timed]
        if listed.coding.codes is None:
            listed.streams.insert(0, self.stream(listed.letter, rows, clock=clock))
            return
        for code, part in rows.groupby(listed.coding.codes):
            name = f"{listed.letter} code {code:.10g}".replace(" 0.", " .")
            listed.streams.append(self.stream(name, part, clock=clock, code=code))

    def stream(self, name: str, rows: pd.DataFrame, **kind: Any) -> Stream:
        """Return `rows` with the events that they go with. The text decides between equals."""
        beside = [each for site in rows.site.unique() for each in self.sites[site].beside]
        causes, is_fed = set(rows.cause), self.events.feeders.__contains__

        def rank(match: Match) -> tuple[int, int]:
            event, is_full = match.event, match.share >= ALL
            is_input = event[0] == "R" and (causes == {event} or is_full)
            reasons = [
                is_input and bool(kind.get("counts")),
                event in beside and is_fed(event),
                is_input and is_full and "code" not in kind,
                event in beside,
                is_input or event in (START, STOP),
                is_fed(event) and is_full,
                True,
            ]
            return reasons.index(True), beside.index(event) if event in beside else 0

        matches = sorted(self.events.matches(rows["at"].to_numpy()), key=rank)
        return Stream(name, rows, matches, beside, **kind)
