"""What a running program can read and change."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from datetime import datetime, timedelta
from heapq import heappush
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chamber.controllers.medstate.language.tree import Number, Program, Remark, Time
from chamber.controllers.medstate.machine.trace import TIME, Signal, Trace

SEAL = -987.987
"""This value, and all after it, are left out of the data file."""


class Effect(NamedTuple):
    """Something that shows outside the program."""

    word: str
    """ON or OFF for a port, CALL for a routine, and Z, STATE or VALUE for what is watched."""
    what: int | str
    value: float = 0.0


class Chance:
    """A program's random draws. A replay puts recorded ones in their place."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng

    def passes(self, probability: float, line: int) -> bool:
        return self.rng.random() < probability

    def pick(self, cells: list[float], among: Sequence[int], line: int) -> int:
        """Draw a place in `among`, which are indexes into `cells`."""
        return int(self.rng.integers(len(among)))


class Memory:
    def __init__(
        self,
        program: Program,
        resolution: float,
        rng: Generator | None = None,
        box: int = 1,
        loaded: datetime = datetime.min,
        active_low: Collection[int] = (),
    ) -> None:
        self.program, self.box, self.loaded = program, box, loaded
        self.started = loaded
        """The start that the data file gives. A program may change it."""
        self.active_low = frozenset(active_low)
        """The outputs whose devices work while they are off."""
        self.display: dict[int, tuple[str, float]] | None = None
        """The label and value at each position of the screen, if anybody is looking."""
        self.trace: Trace | None = None
        """Set this, and `display`, before a machine is made."""
        self.chance = Chance(rng or np.random.default_rng(0))
        self.microseconds = round(resolution * 1e6)
        self.now = 0
        """Ticks since the program was loaded."""
        self.start = 0
        """The tick of START."""
        self.cells = {letter: [0.0] * program.sizes.get(letter, 1) for letter in ascii_uppercase}
        """Each variable's elements. A scalar has one."""
        for letter, items in program.lists.items():
            self.cells[letter] = [self.value_of(item) for item in items]
        self.pools: dict[str, list[int]] = {}
        """For each array that RANDD draws from, the indexes not yet drawn."""
        self.drawers: dict[str, int] = {}
        """For each such array, the site of the first RANDD that drew from it."""
        self.states = {one.number: one.states[0].number for one in program.state_sets if one.states}
        """Each state set's present state."""
        self.waits_changed = False
        """Whether a variable that some `#T` reads may have changed."""

        self.inbox: list[tuple[int, Signal]] = []
        self.cause = TIME
        """The input that led to the statement that is running."""
        self.pulses: dict[Signal, Signal] = {}
        """The Z-pulses that have been sent in this pass, each with its cause."""
        self.pulse_line = 0
        self.effects: list[Effect] = []
        self.switched = dict.fromkeys(self.active_low, 0)
        """The outputs that are active, and the line that made each so."""
        self.has_switched = False
        """Whether those may have changed on this tick."""
        self.switched_again: dict[int, int] = {}
        """For an output, the last other line that turned it on while it was on."""
        self.switched_off: dict[int, int] = {}
        """For an output, the line that last turned it off."""
        self.locked: set[int] = set()
        self.flushed: dict[str, list[float] | float] | None = None

        self.remarks: dict[tuple[str, int], Remark] = {}
        """The first remark of each name on each line."""

    def blank(self) -> Memory:
        """Return another memory like this one, as it was when loaded."""
        rng = deepcopy(self.chance.rng)
        tick = self.microseconds / 1e6
        return Memory(self.program, tick, rng, self.box, self.loaded, self.active_low)

    def catch_up(self, other: Memory, read: Mapping[str, set[int | None]]) -> None:
        """Take on all of `other` that bears on what comes next: of its elements, those `read`."""
        self.now, self.effects, self.started = other.now, [], other.started
        self.chance.rng.bit_generator.state = other.chance.rng.bit_generator.state
        for letter, indexes in read.items():
            ours, theirs = self.cells[letter], other.cells[letter]
            for index in [slice(None)] if None in indexes else indexes:
                ours[index] = theirs[index]  # type: ignore[index]
        self.pools = {letter: pool[:] for letter, pool in other.pools.items()}
        self.states, self.switched = dict(other.states), dict(other.switched)
        self.inbox, self.locked = other.inbox[:], set(other.locked)

    def value_of(self, quantity: Number | Time) -> float:
        if isinstance(quantity, Number):
            return quantity.value
        return round(quantity.seconds * 1e6, 3) / self.microseconds

    def send(self, signal: Signal, tick: int) -> None:
        heappush(self.inbox, (tick, signal))

    def take_effects(self) -> list[Effect]:
        effects, self.effects = self.effects, []
        if self.trace:
            self.trace.events += [(self.now, word, what) for word, what, _ in effects]
        return effects

    def remark(self, name: str, line: int, text: str) -> None:
        time = max(0, self.now - self.start) * self.microseconds / 1e6
        self.remarks.setdefault((name, line), Remark(name, line, text, time))

    def close_trace(self, stopped: bool) -> Trace | None:
        """Return the trace, once the session is over. The program may have `stopped` it."""
        if self.trace:
            self.trace.start, self.trace.end = self.start, self.now
            self.trace.events += [(self.now, "STOP", 0)] * stopped
        return self.trace

    def wall_clock(self) -> datetime:
        return self.loaded + timedelta(microseconds=self.now * self.microseconds)

    def saved(self) -> dict[str, list[float] | float]:
        """Return the variables as the data file holds them."""
        return {letter: self._saved(letter) for letter in self.program.saved}

    def _saved(self, letter: str) -> list[float] | float:
        cells = self.cells[letter]
        if letter not in self.program.sizes:
            return cells[0]
        if SEAL in cells:
            return cells[: cells.index(SEAL)]
        return np.trim_zeros(cells, "b") if letter in self.program.trimmed else cells[:]
