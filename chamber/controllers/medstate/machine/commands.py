"""Turns commands into functions."""

from collections.abc import Callable
from math import log, nan
from operator import setitem
from typing import Any

from chamber.controllers.medstate.language.tree import (
    OPEN_RULE,
    Array,
    Command,
    Expression,
    Number,
    Operation,
    Reading,
    Variable,
)
from chamber.controllers.medstate.machine.expressions import (
    Value,
    can_fail,
    cell,
    fixed_cell,
    out_of_range,
    value,
    whole,
)
from chamber.controllers.medstate.machine.memory import Effect, Memory
from chamber.core.clock import HUGE

Action = Callable[[], None]

MOST_PULSES = {"Z": 32, "K": 100}
DISPLAY = ("SHOW", "CLEAR")
OUTWARD = ("ON", "OFF", "LOCKON", "LOCKOFF", "Z", "K", "CALL")
"""The commands that do more than change variables."""


def actions(command: Command, memory: Memory) -> list[Action]:
    """What `command` does, in order."""
    word, line = command.word, command.line
    arguments: tuple[Any, ...] = command.arguments
    match word:
        case "SHOW" | "CLEAR":  # there is no screen, but what it would show may be at fault
            return [_show(value(each, memory)) for each in arguments if can_fail(each, memory)]
        case "SET":
            return [_set(arguments[0], arguments[1], memory)]
        case "ADD" | "SUB":
            step = Number(1.0 if word == "ADD" else -1.0)
            return [_set(arguments[0], Operation("+", arguments[0], step, line), memory)]
        case "ON" | "OFF" | "LOCKON" | "LOCKOFF":
            return [_switch(word, value(arguments[0], memory), line, memory)]
        case "Z" | "K":
            return [_pulse(word, value(arguments[0], memory), line, memory)]
        case "CALL":
            return [_call(command.routine, arguments[0] if arguments else Number(nan), memory)]
        case "TIME" | "DATE":
            parts = ("HOURS", "MINUTES", "SECONDS") if word == "TIME" else ("MONTH", "DATE", "YEAR")
            pairs = zip(arguments, parts, strict=True)
            return [_set(to, Reading(f"CURRENT{part}"), memory) for to, part in pairs]
        case "FLUSH":
            return [lambda: setattr(memory, "flushed", memory.saved())]
        case "RANDI" | "RANDD":
            return [_store(arguments[0], _draw(command, arguments[1].letter, memory), memory)]
        case "LIST":
            return _next_in_list(arguments[0], arguments[1].letter, arguments[2], memory)
        case "SUMARRAY" | "ARITHMETICMEAN":
            return [_store(arguments[0], _summary(command, memory), memory)]
    return [_fill(command, memory)]


def changed_by(command: Command) -> list[Variable | Array]:
    """The variables that `command` may change."""
    places = {"TIME": (0, 1, 2), "DATE": (0, 1, 2), "LIST": (0, 2), "COPYARRAY": (1,)}
    if command.word in (*DISPLAY, *OUTWARD, "FLUSH"):
        return []
    changed = [command.arguments[place] for place in places.get(command.word, (0,))]
    return [each for each in changed if isinstance(each, Variable | Array)]


def _show(shown: Value) -> Action:
    def show() -> None:
        shown()

    return show


def _set(variable: Variable, source: Expression, memory: Memory) -> Action:
    fixed = fixed_cell(variable, memory)
    if fixed and isinstance(source, Operation) and source.symbol == "+":
        left, right = fixed_cell(source.left, memory), fixed_cell(source.right, memory)
        if left and right:
            (cells, index), (a, i), (b, j) = fixed, left, right

            def count() -> None:  # what a clock does on every tick
                cells[index] = a[i] + b[j]

            return count
    return _store(variable, value(source, memory), memory)


def _store(variable: Variable, source: Value, memory: Memory) -> Action:
    if fixed := fixed_cell(variable, memory):
        cells, index = fixed
        return lambda: setitem(cells, index, source())
    find = cell(variable, memory)

    def store() -> None:
        cells, index = find()
        cells[index] = source()

    return store


def _switch(word: str, number: Value, line: int, memory: Memory) -> Action:
    on, locking = word.endswith("ON"), word.startswith("LOCK")

    def switch() -> None:
        if (port := whole(number())) < 1:
            memory.remark("no-such-port", line, f"there is no output {port}; they count from 1")
            return
        if locking:
            (memory.locked.add if on else memory.locked.discard)(port)
        if on and memory.switched.setdefault(port, line) != line:
            memory.switched_again[port] = line
        elif not on and port not in memory.locked and port in memory.switched:
            del memory.switched[port]
            memory.switched_off[port] = line

    return switch


def _pulse(kind: str, number: Value, line: int, memory: Memory) -> Action:
    def pulse() -> None:
        if not 1 <= (sent := whole(number())) <= MOST_PULSES[kind]:
            text = f"{kind}-pulses run from 1 to {MOST_PULSES[kind]}, and this is {kind}{sent}"
            memory.remark("no-such-pulse", line, text)
        if kind == "Z":
            memory.pulses.add((kind, sent))
            memory.pulse_line = line
        else:
            memory.send((kind, sent), memory.now + 1)

    return pulse


def _call(routine: str, argument: Expression, memory: Memory) -> Action:
    given = value(argument, memory)

    def call() -> None:
        number = given()
        memory.effects.append(Effect("CALL", routine, number if abs(number) < HUGE else nan))

    return call


def _draw(command: Command, letter: str, memory: Memory) -> Value:
    cells, line = memory.cells[letter], command.line
    if command.word == "RANDI":
        return lambda: cells[memory.chance.pick(cells, range(len(cells)), line)]

    def draw() -> float:
        pool = memory.pools.setdefault(letter, [])
        if memory.drawers.setdefault(letter, command) is not command:
            text = f"another RANDD also draws from {letter}; we let them share one pool"
            memory.remark(OPEN_RULE, line, text)
        if not pool:
            pool += range(len(cells))
        at = memory.chance.pick(cells, pool, line)
        pool[at], pool[-1] = pool[-1], pool[at]
        return cells[pool.pop()]

    return draw


def _next_in_list(to: Variable, letter: str, index: Variable, memory: Memory) -> list[Action]:
    position, last = value(index, memory), len(memory.cells[letter]) - 1
    return [
        _set(to, Variable(letter, index, index.line), memory),
        _store(index, lambda: position() + 1 if position() < last else 0.0, memory),
    ]


def _stretch(letter: str, first: int, last: int, line: int, memory: Memory) -> list[float]:
    """The elements from `first` to `last`, as far as the array has them."""
    cells = memory.cells[letter]
    if first <= last and (first < 0 or last >= len(cells)):
        out_of_range(letter, first if first < 0 else last, line, memory)
    return cells[max(first, 0) : max(last + 1, 0)]


def _summary(command: Command, memory: Memory) -> Value:
    arguments: tuple[Any, ...] = command.arguments
    letter, start, end = arguments[1].letter, *(value(each, memory) for each in arguments[2:])

    def summary() -> float:
        first, last = whole(start()), whole(end())
        total = 0.0
        for each in _stretch(letter, first, last, command.line, memory):
            total += each  # `sum` rounds otherwise from Python 3.12 on
        if command.word == "SUMARRAY":
            return total
        if last < first:
            memory.remark("division-by-zero", command.line, "this is the mean of no elements")
        return total / max(1, last - first + 1)

    return summary


def _fill(command: Command, memory: Memory) -> Action:
    """ZEROARRAY, INITCONSTPROBARR or COPYARRAY."""
    arguments: tuple[Any, ...] = command.arguments
    cells = memory.cells[arguments[0].letter]
    if command.word == "ZEROARRAY":
        return lambda: setitem(cells, slice(None), [0.0] * len(cells))
    amount = value(arguments[-1], memory)

    def space_out() -> None:
        mean, size = amount(), len(cells)
        terms = [0.0, *(n * log(n) for n in range(1, size + 1))]
        cells[:] = [mean * (1 + log(size) + terms[n - 1] - terms[n]) for n in range(size, 0, -1)]

    def copy() -> None:
        last, to = whole(amount()) - 1, arguments[1].letter
        room = len(_stretch(to, 0, last, command.line, memory))
        copied = _stretch(arguments[0].letter, 0, last, command.line, memory)[:room]
        memory.cells[to][: len(copied)] = copied

    return copy if command.word == "COPYARRAY" else space_out
