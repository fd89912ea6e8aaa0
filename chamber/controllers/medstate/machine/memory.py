"""What a running program can read and change."""

from collections.abc import Sequence
from copy import deepcopy
from datetime import datetime, timedelta
from heapq import heappush
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from chamber.controllers.medstate.language.tree import Command, Number, Program, Remark, Time

SEAL = -987.987
"""This value, and all after it, are left out of the data file."""

Signal = tuple[str, int]
"""What an input awaits, such as ("R", 1)."""
START: Signal = ("START", 0)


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
        """A place in `among`, which are indexes into `cells`."""
        return int(self.rng.integers(len(among)))


class Memory:
    def __init__(
        self,
        program: Program,
        resolution: float,
        rng: Generator | None = None,
        box: int = 1,
        loaded: datetime = datetime.min,
    ) -> None:
        self.program, self.box, self.loaded = program, box, loaded
        self.chance = Chance(rng or np.random.default_rng(0))
        self.microseconds = round(resolution * 1e6)
        self.now = 0
        """Ticks since the program was loaded."""
        self.cells = {letter: [0.0] * program.sizes.get(letter, 1) for letter in ascii_uppercase}
        """Each variable's elements. A scalar has one."""
        for letter, items in program.lists.items():
            self.cells[letter] = [self.value_of(item) for item in items]
        self.pools: dict[str, list[int]] = {}
        """For each array that RANDD draws from, the indexes not yet drawn."""
        self.drawers: dict[str, Command] = {}
        """For each such array, the first RANDD that drew from it."""
        self.states = {one.number: one.states[0].number for one in program.state_sets if one.states}
        """Each state set's present state."""
        self.waits_changed = False
        """Whether a variable that some `#T` reads may have changed."""

        self.inbox: list[tuple[int, Signal]] = []
        self.pulses: set[Signal] = set()
        self.pulse_line = 0
        self.effects: list[Effect] = []
        self.switched: dict[int, int] = {}
        """The outputs that are on, and the line that turned each on."""
        self.switched_again: dict[int, int] = {}
        """For an output, the last other line that turned it on while it was on."""
        self.switched_off: dict[int, int] = {}
        """For an output, the line that last turned it off."""
        self.locked: set[int] = set()
        self.flushed: dict[str, list[float] | float] | None = None

        self.remarks: dict[tuple[str, int], Remark] = {}
        """The first remark of each name on each line."""

    def blank(self) -> "Memory":
        """Another like this one, as it was when loaded."""
        rng = deepcopy(self.chance.rng)
        return Memory(self.program, self.microseconds / 1e6, rng, self.box, self.loaded)

    def catch_up(self, other: "Memory") -> None:
        """Take on all of `other` that bears on what the program does next."""
        self.now, self.effects = other.now, []
        self.chance.rng.bit_generator.state = other.chance.rng.bit_generator.state
        for letter, cells in self.cells.items():
            cells[:] = other.cells[letter]
        self.pools = {letter: pool[:] for letter, pool in other.pools.items()}
        self.states, self.switched = dict(other.states), dict(other.switched)
        self.inbox, self.locked = other.inbox[:], set(other.locked)

    def value_of(self, quantity: Number | Time) -> float:
        if isinstance(quantity, Number):
            return quantity.value
        return round(quantity.seconds * 1e6, 3) / self.microseconds

    def send(self, signal: Signal, tick: int) -> None:
        heappush(self.inbox, (tick, signal))

    def change_waits(self) -> None:
        self.waits_changed = True

    def take_effects(self) -> list[Effect]:
        effects, self.effects = self.effects, []
        return effects

    def remark(self, name: str, line: int, text: str) -> None:
        self.remarks.setdefault((name, line), Remark(name, line, text))

    def wall_clock(self) -> datetime:
        return self.loaded + timedelta(microseconds=self.now * self.microseconds)

    def saved(self) -> dict[str, list[float] | float]:
        """The variables as the data file holds them."""
        return {letter: self._saved(letter) for letter in self.program.saved}

    def _saved(self, letter: str) -> list[float] | float:
        cells = self.cells[letter]
        if letter not in self.program.sizes:
            return cells[0]
        if SEAL in cells:
            return cells[: cells.index(SEAL)]
        return np.trim_zeros(cells, "b") if letter in self.program.trimmed else cells[:]
