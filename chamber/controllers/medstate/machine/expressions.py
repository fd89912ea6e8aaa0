"""Turns expressions into functions. No text of a program ever reaches Python's compiler."""

import operator
from collections.abc import Callable
from math import ceil, inf

from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.language.tree import Expression, Number, Operation, Time, Variable
from chamber.controllers.medstate.machine.memory import Memory
from chamber.core.clock import FOREVER, HUGE

Value = Callable[[], float]
Cell = tuple[list[float], int]

TOLERANCE = 1e-6
"""Of a tick, so that 0.07 s is 7 ticks and not 8."""

_OPERATORS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CALENDAR = {"HOURS": "hour", "MINUTES": "minute", "SECONDS": "second", "DATE": "day"}


def whole(value: float) -> int:
    """The nearest whole number, or -1, which is no index, port or pulse, if there is none."""
    return round(value) if -inf < value < inf else -1


def waited(ticks: float) -> int:
    """How long a wait for `ticks` takes."""
    return 1 if ticks <= 1 else ceil(ticks - TOLERANCE) if ticks < FOREVER else FOREVER


def constant(node: Expression, memory: Memory) -> float | None:
    """The value of `node`, if it can never change."""
    if isinstance(node, Number | Time):
        return memory.value_of(node)
    if not isinstance(node, Operation) or node.symbol not in _OPERATORS:
        return None
    right = constant(node.right, memory)
    if right is None or (node.symbol == "/" and not right):
        return None
    left = constant(node.left, memory)
    return None if left is None else _OPERATORS[node.symbol](left, right)


def fixed_cell(node: Expression, memory: Memory) -> Cell | None:
    """Where the value of `node` is kept, if that is always the same place."""
    if not isinstance(node, Variable):
        value = constant(node, memory)
        return None if value is None else ([value], 0)
    cells = memory.cells[node.letter]
    index = 0 if node.subscript is None else constant(node.subscript, memory)
    return (cells, whole(index)) if index is not None and 0 <= whole(index) < len(cells) else None


def can_fail(node: Expression, memory: Memory) -> bool:
    if isinstance(node, Variable):
        return not fixed_cell(node, memory)
    if not isinstance(node, Operation):
        return False
    divides = node.symbol == "/" and not constant(node.right, memory)
    return divides or can_fail(node.left, memory) or can_fail(node.right, memory)


def cell(node: Variable, memory: Memory) -> Callable[[], Cell]:
    """Finds a variable. Past an array's end, a value reads as 0 and a change is lost."""
    if fixed := fixed_cell(node, memory):
        return lambda: fixed
    assert node.subscript is not None
    cells, subscript = memory.cells[node.letter], value(node.subscript, memory)
    end = len(cells) - 0.5

    def find() -> Cell:
        if -0.5 <= (index := subscript()) < end:
            return cells, round(index)
        out_of_range(node.letter, index, node.line, memory)
        return [0.0], 0

    return find


def out_of_range(letter: str, index: float, line: int, memory: Memory) -> None:
    name = "negative-subscript" if index < 0 else "array-overflow"
    if (name, line) not in memory.remarks:  # a program that has run away does this on every tick
        last = len(memory.cells[letter]) - 1
        text = f"{letter}({index:.10g}) is outside the array, which runs from 0 to {last}"
        memory.remark(name, line, text)


def value(node: Expression, memory: Memory) -> Value:
    if fixed := fixed_cell(node, memory):
        cells, index = fixed
        return lambda: cells[index]
    match node:
        case Variable():
            find = cell(node, memory)
            return lambda: operator.getitem(*find())
        case tree.StateOf(number):
            return lambda: float(memory.states[number])
        case tree.Reading(name):
            return _reading(name, memory)
    assert isinstance(node, Operation)
    return _operation(node, memory)


def gauge(node: Expression, memory: Memory) -> Callable[[], float | None]:
    """Reads `node` from outside the program. It has no value where it divides by zero, say."""
    read, remarks = value(node, memory), memory.remarks

    def reading() -> float | None:
        known, number = len(remarks), read()
        sound = len(remarks) == known and -HUGE < number < HUGE
        while len(remarks) > known:  # these are no faults of the program's
            remarks.popitem()
        return number if sound else None

    return reading


def _operation(node: Operation, memory: Memory) -> Value:
    left, right = value(node.left, memory), value(node.right, memory)
    if node.symbol == "AND":
        return lambda: left() and right()
    if node.symbol == "OR":
        return lambda: left() or right()
    apply = _OPERATORS[node.symbol]
    if node.symbol == "/" and not constant(node.right, memory):
        apply = _division(node.line, memory)
    # A clock state runs on every tick, so a value with a fixed place is read without a call.
    match fixed_cell(node.left, memory), fixed_cell(node.right, memory):
        case (a, i), (b, j):
            return lambda: apply(a[i], b[j])
        case None, (b, j):
            return lambda: apply(left(), b[j])
    return lambda: apply(left(), right())


def _division(line: int, memory: Memory) -> Callable[[float, float], float]:
    def divide(dividend: float, divisor: float) -> float:
        if divisor:
            return dividend / divisor
        memory.remark("division-by-zero", line, "this divides by zero")
        return 0.0

    return divide


def _reading(name: str, memory: Memory) -> Value:
    if name == "BOX":
        return lambda: float(memory.box)
    if name == "BTIME":
        return lambda: float(memory.now)
    if name == "SECSTODAY":
        midnight = memory.loaded.replace(hour=0, minute=0, second=0, microsecond=0)
        return lambda: float((memory.wall_clock() - midnight).seconds)
    part = name.removeprefix("CURRENT").removeprefix("START")
    read = operator.attrgetter(_CALENDAR.get(part, part.lower()))
    when = memory.wall_clock if name.startswith("CURRENT") else lambda: memory.loaded
    modulus = 100 if part == "YEAR" and not memory.program.four_digit_years else 10_000
    return lambda: float(read(when()) % modulus)
