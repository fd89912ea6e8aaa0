"""Sorts a program's traced writes into lists, counters and other values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chamber.checking.saved.clocks import GAP, Clock, clock_of
from chamber.checking.saved.commands import sites_of
from chamber.checking.saved.events import ALL, SPAN, START, STOP, Event, Events, Match, Moments
from chamber.controllers.medstate.language.tree import Array, Program, Variable, every
from chamber.controllers.medstate.machine.expressions import fixed_index
from chamber.controllers.medstate.machine.memory import SEAL, Memory
from chamber.controllers.medstate.machine.trace import BY_HAND, MOST_WRITES, Trace, Write
from chamber.io.rig.wiring import Wiring

Saved = dict[str, list[float] | float]
MAINLY = 0.8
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
    def moments(self) -> Moments:
        return self.rows["at"].to_numpy()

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
    layout: str = "array-per-event"
    code_step: int = 0
    partner: str = ""
    """The array with its times' codes, or the one whose codes it holds."""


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
        sites = self.writes.site
        self.writes["moves"] = sites.isin([at for at, each in self.sites.items() if each.moves])
        blank = sites.isin([at for at, each in self.sites.items() if each.is_blank])
        self.writes["is_data"] = ~blank & (self.writes.new != SEAL) & (sites != BY_HAND)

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
            at=rows.tick + session * SPAN,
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
        found = {}
        fixed = self.writes[~self.writes.moves]
        rises = np.isclose(fixed.new - fixed.old, 1) & fixed.is_data
        fixed = fixed.assign(rises=rises)[~fixed.early]
        for place, rows in fixed.groupby(["letter", "element"]):
            letter, element = str(place[0]), int(place[1])  # type: ignore[call-overload]
            if (
                rows.rises.all()
                and rows.whole.all()
                and all(self.sites[s].source for s in {*rows.site})
            ):
                found[letter, element] = self.stream(self.name(letter, element), rows, counts=True)
        return found

    @cached_property
    def lists(self) -> dict[str, Listed]:
        entries = self.writes[self.writes.moves & self.writes.is_data]
        found = {
            str(letter): Listed(str(letter), rows) for letter, rows in entries.groupby("letter")
        }
        for each in found.values():
            each.streams = list(self._by_source(each))
        for each in found.values():
            self._find_codes(each, found)
        return found

    def _by_source(self, listed: Listed) -> Iterator[Stream]:
        rows, moments = listed.rows, listed.rows["at"].to_numpy()
        sources = rows.site.map({at: each.source for at, each in self.sites.items()})
        rows = rows.assign(added=rows.site.map({at: e.added for at, e in self.sites.items()}))
        for source, part in rows.groupby(sources):
            counts = bool(np.isclose(part.new - part.old, 1).all()) and source != ""
            values, clock = (part.new - part.added).to_numpy(), None
            if source and not counts:
                clock = clock_of(part["at"].to_numpy(), values, moments, self.events)
            yield self.stream(listed.letter, part, counts=counts, clock=clock)

    def _find_codes(self, listed: Listed, lists: dict[str, Listed]) -> None:
        """Find whether it is a list of times, and split it by the codes of its entries."""
        timed = [each for each in listed.streams if each.is_times]
        if not timed:
            return
        clock = max(timed, key=lambda each: len(each.rows)).clock
        timed = [each for each in timed if each.clock == clock]
        rows = pd.concat(each.rows for each in timed).sort_index()
        if len(rows) < MAINLY * len(listed.rows):
            return
        listed.clock = clock
        codes = _packed_codes(listed, rows)
        for other in lists.values() if codes is None else ():
            if other is not listed and (codes := _codes_in(other, rows)) is not None:
                listed.layout, listed.partner, other.partner = (
                    "time+code",
                    other.letter,
                    listed.letter,
                )
                break
        listed.streams = [each for each in listed.streams if each not in timed]
        if codes is None:
            listed.streams.insert(0, self.stream(listed.letter, rows, clock=clock))
        for code, part in rows.groupby(codes) if codes is not None else ():
            name = f"{listed.letter} code {code:.10g}".replace(" 0.", " .")
            listed.streams.append(self.stream(name, part, clock=clock, code=code))

    def stream(self, name: str, rows: pd.DataFrame, **kind: Any) -> Stream:
        """Return `rows` with the events that they go with. The text decides between equals."""
        beside = [each for site in rows.site.unique() for each in self.sites[site].beside]
        causes = set(rows.cause)

        is_fed = self.events.feeders.__contains__

        def rank(match: Match) -> tuple[int, int]:
            event, is_full = match.event, match.share >= ALL
            is_input = event[0] == "R" and (causes == {event} or is_full)
            reasons = [
                is_input and "counts" in kind and kind["counts"],
                event in beside and is_fed(event),
                event in beside,
                is_input or event in (START, STOP),
                is_fed(event) and is_full,
                True,
            ]
            return reasons.index(True), beside.index(event) if event in beside else 0

        matches = sorted(self.events.matches(rows["at"].to_numpy()), key=rank)
        return Stream(name, rows, matches, beside, **kind)


def _packed_codes(listed: Listed, rows: pd.DataFrame) -> "pd.Series[float] | None":
    """Return each entry's code, if that is packed into one number with its time."""
    added, times = rows.added.round(9), (rows.new - rows.added).round(6)
    fractions = (rows.new % 1).round(5)
    if ((added > 0) & (added < 1)).all() and (times % 1 == 0).all():
        listed.layout = "time.code"
        return added
    if added.min() <= 0 or (added % 1).any():
        assert listed.clock
        is_in_ticks = listed.clock.unit <= 0.01 and (fractions > 0).all()
        listed.layout = "time.code" if is_in_ticks else listed.layout
        return fractions if is_in_ticks else None
    for step in (10**power for power in range(9, 0, -1)):
        if added.max() < step and (times % step == 0).all():
            listed.layout, listed.code_step = "time*code", step
            return added
        if step >= 1000 and (added % step == 0).all():
            listed.layout, listed.code_step = "code+time", step
            return added // step
    return None


def _codes_in(other: Listed, rows: pd.DataFrame) -> "pd.Series[float] | None":
    """Return each entry's code, if `other` is given one at the same moment and place."""
    theirs = other.rows.drop_duplicates(["at", "element"], keep="last").set_index(["at", "element"])
    codes = theirs.new.reindex(pd.MultiIndex.from_frame(rows[["at", "element"]])).set_axis(
        rows.index
    )
    by_site = codes.groupby(rows.site).nunique()
    is_code = codes.notna().mean() >= ALL and not any(each.counts for each in other.streams)
    few = by_site.max() == 1 or codes.nunique() <= min(60, len(codes) / 20)
    is_timed = sum(len(each.rows) for each in other.streams if each.clock) > len(other.rows) / 2
    return codes if is_code and few and codes.nunique() > 1 and not is_timed else None
