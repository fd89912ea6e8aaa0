"""The commands and functions that a translated statement calls."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from chamber.controllers.medstate.language.tree import OPEN_RULE
from chamber.controllers.medstate.machine.expressions import whole
from chamber.controllers.medstate.machine.memory import Effect, Memory
from chamber.core.clock import HUGE

MOST_PULSES = {"Z": 32, "K": 100}

_CALENDAR = {"HOURS": "hour", "MINUTES": "minute", "SECONDS": "second", "DATE": "day"}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "ROUND": round,  # Pascal, too, sends halves to the even neighbour
    "TRUNC": math.trunc,
    "INT": math.trunc,
    "FRAC": lambda x: math.modf(x)[0],
    "FLOOR": math.floor,
    "CEIL": math.ceil,
    "ABS": abs,
    "SQR": lambda x: x * x,
    "SQRT": math.sqrt,
    "LN": math.log,
    "LOG10": math.log10,
    "EXP": math.exp,
    "SIN": math.sin,
    "COS": math.cos,
    "ARCTAN": math.atan,
    "POWER": math.pow,
    "MIN": min,
    "MAX": max,
    "PI": lambda: math.pi,
    "DIV": lambda x, y: math.trunc(x / y),
    "MOD": math.fmod,
}


class Commands:
    """Works on one `memory`. A `site` is a command's place in `Program.commands`."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._cells, self._at = memory, memory.cells, memory.program.commands

    # Values

    def read(self, letter: str, index: float, line: int) -> float:
        """Return an element, or 0 if it is past its array's end."""
        cells = self._cells[letter]
        if -0.5 <= index < len(cells) - 0.5:
            return cells[round(index)]
        self.out_of_range(letter, index, line)
        return 0.0

    def write(
        self, letter: str, index: float, value: float, line: int, site: int, now: int
    ) -> None:
        """Change an element. Past its array's end, the change is lost."""
        cells, trace = self._cells[letter], self._memory.trace
        if -0.5 <= index < len(cells) - 0.5:
            index = round(index)
            if trace and letter in self._memory.program.saved:
                trace.write(now, site, letter, index, cells[index], value, self._memory.cause)
            cells[index] = value
        else:
            self.out_of_range(letter, index, line)

    def traced(self, letter: str, index: int, old: float, new: float, site: int, now: int) -> float:
        """Put a fixed element's change in the trace, and return its `new` value."""
        if new != old and (trace := self._memory.trace):
            trace.write(now, site, letter, index, old, new, self._memory.cause)
        return new

    def out_of_range(self, letter: str, index: float, line: int) -> None:
        name, memory = "negative-subscript" if index < 0 else "array-overflow", self._memory
        if (name, line) not in memory.remarks:  # a program that has run away does this every tick
            last = len(self._cells[letter]) - 1
            text = f"{letter}({index:.10g}) is outside the array, which runs from 0 to {last}"
            memory.remark(name, line, text)

    def divide(self, dividend: float, divisor: float, line: int) -> float:
        if divisor:
            return dividend / divisor
        self._memory.remark("division-by-zero", line, "this divides by zero")
        return 0.0

    def function(self, name: str, line: int, *arguments: float) -> float:
        """Call one of Pascal's functions."""
        try:
            if name == "RANDOM":
                drawn = self._memory.chance.rng.random()
                return float(math.floor(drawn * arguments[0])) if arguments else drawn
            return float(_FUNCTIONS[name](*arguments))
        except ArithmeticError, ValueError:
            given = ", ".join(f"{each:g}" for each in arguments)
            self._memory.remark("division-by-zero", line, f"{name}({given}) has no value")
            return 0.0

    def calendar(self, name: str, now: int) -> float:
        """Return a reading such as CURRENTHOURS or STARTDATE."""
        memory, when = self._memory, self._memory.started
        if name.startswith("CURRENT"):
            when = memory.loaded + timedelta(microseconds=now * memory.microseconds)
        number = getattr(when, _part(name))
        short = name.endswith("YEAR") and not memory.program.four_digit_years
        return float(number % 100 if short else number)

    def draw(self, site: int) -> float:
        """Draw an element, for RANDI or RANDD."""
        memory, command = self._memory, self._at[site]
        letter, line = self._array(site, 1), command.line
        cells = self._cells[letter]
        if command.word == "RANDI":
            return cells[memory.chance.pick(cells, range(len(cells)), line)]
        pool = memory.pools.setdefault(letter, [])
        if memory.drawers.setdefault(letter, site) != site:
            text = f"another RANDD also draws from {letter}; we let them share one pool"
            memory.remark(OPEN_RULE, line, text)
        if not pool:
            pool += range(len(cells))
        at = memory.chance.pick(cells, pool, line)
        pool[at], pool[-1] = pool[-1], pool[at]
        return cells[pool.pop()]

    def summary(self, site: int, start: float, end: float) -> float:
        """Return a sum or a mean, for SUMARRAY or ARITHMETICMEAN."""
        command, first, last, total = self._at[site], whole(start), whole(end), 0.0
        for each in self._stretch(self._array(site, 1), first, last, command.line):
            total += each  # `sum` rounds otherwise from Python 3.12 on
        if command.word == "SUMARRAY":
            return total
        if last < first:
            self._memory.remark("division-by-zero", command.line, "this is the mean of no elements")
        return total / max(1, last - first + 1)

    # Commands

    def switch(self, word: str, number: float, line: int) -> None:
        memory, on = self._memory, word.endswith("ON")
        if (port := whole(number)) < 1:
            memory.remark("no-such-port", line, f"there is no output {port}; they count from 1")
            return
        if word.startswith("LOCK"):
            (memory.locked.add if on else memory.locked.discard)(port)
        if not on and port in memory.locked:
            return
        memory.has_switched = True
        if on != (port in memory.active_low):
            if memory.switched.setdefault(port, line) != line:
                memory.switched_again[port] = line
        elif memory.switched.pop(port, None) is not None:
            memory.switched_off[port] = line

    def pulse(self, kind: str, number: float, line: int, now: int) -> None:
        memory = self._memory
        if not 1 <= (sent := whole(number)) <= MOST_PULSES[kind]:
            text = f"{kind}-pulses run from 1 to {MOST_PULSES[kind]}, and this is {kind}{sent}"
            memory.remark("no-such-pulse", line, text)
        if kind == "Z":
            memory.pulses.setdefault((kind, sent), memory.cause)
            memory.pulse_line = line
        else:
            memory.send((kind, sent), now + 1)

    def call(self, site: int, value: float = math.nan) -> None:
        value = value if abs(value) < HUGE else math.nan
        self._memory.effects.append(Effect("CALL", self._at[site].text, value))

    def show(self, site: int, position: float, value: float) -> None:
        if self._memory.display is not None:
            self._memory.display[whole(position)] = self._at[site].text, value

    def clear(self, first: float, last: float) -> None:
        display = self._memory.display or {}
        for position in [each for each in display if first <= each <= last]:
            del display[position]

    def flush(self) -> None:
        self._memory.flushed = self._memory.saved()

    def set_start(self, name: str, value: float) -> None:
        """Change a part of the start that the data file gives, such as STARTHOURS."""
        memory, number = self._memory, whole(value)
        if name.endswith("YEAR") and number < 100:
            number += memory.started.year // 100 * 100
        parts: dict[str, Any] = {_part(name): number}
        with suppress(ValueError, OverflowError):  # there is no such time
            memory.started = datetime.replace(memory.started, **parts)

    def zeroarray(self, site: int) -> None:
        cells = self._cells[self._array(site, 0)]
        cells[:] = [0.0] * len(cells)

    def initconstprobarr(self, site: int, mean: float) -> None:
        cells = self._cells[self._array(site, 0)]
        size = len(cells)
        terms = [0.0, *(n * math.log(n) for n in range(1, size + 1))]
        first = 1 + math.log(size)
        cells[:] = [mean * (first + terms[n - 1] - terms[n]) for n in range(size, 0, -1)]

    def copyarray(self, site: int, count: float) -> None:
        last, to, line = whole(count) - 1, self._array(site, 1), self._at[site].line
        room = len(self._stretch(to, 0, last, line))
        copied = self._stretch(self._array(site, 0), 0, last, line)[:room]
        self._cells[to][: len(copied)] = copied

    def _array(self, site: int, place: int) -> str:
        return str(self._at[site].arguments[place][0])

    def _stretch(self, letter: str, first: int, last: int, line: int) -> list[float]:
        """Return the elements from `first` to `last`, as far as the array has them."""
        cells = self._cells[letter]
        if first <= last and (first < 0 or last >= len(cells)):
            self.out_of_range(letter, first if first < 0 else last, line)
        return cells[max(first, 0) : max(last + 1, 0)]


def _part(reading: str) -> str:
    """Return the attribute of a `datetime` that a reading stands for."""
    part = reading.removeprefix("CURRENT").removeprefix("START")
    return _CALENDAR.get(part, part.lower())
