"""What can be known of an expression before the program runs."""

import operator
from collections.abc import Callable, Iterable
from math import ceil, inf

from chamber.controllers.medstate.language.tree import (
    Array,
    Command,
    Expression,
    Number,
    Operation,
    Time,
    Variable,
    every,
)
from chamber.controllers.medstate.machine.memory import Memory
from chamber.core.clock import FOREVER

TOLERANCE = 1e-6
"""Of a tick, so that 0.07 s is 7 ticks and not 8."""

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_CHANGED = {
    **dict.fromkeys(["SET", "ADD", "SUB", "RANDI", "RANDD", "SUMARRAY", "ARITHMETICMEAN"], (0,)),
    **dict.fromkeys(["ZEROARRAY", "INITCONSTPROBARR"], (0,)),
    **dict.fromkeys(["TIME", "DATE"], (0, 1, 2)),
    "LIST": (0, 2),
    "COPYARRAY": (1,),
}
"""For each command that changes variables, which of its arguments those are."""


def whole(value: float) -> int:
    """Return the nearest whole number, or else -1, which is no index, port or pulse."""
    return round(value) if -inf < value < inf else -1


def waited(ticks: float) -> int:
    """Return how long a wait for `ticks` takes."""
    return 1 if ticks <= 1 else ceil(ticks - TOLERANCE) if ticks < FOREVER else FOREVER


def constant(node: Expression, memory: Memory) -> float | None:
    """Return the value of `node`, if it can never change."""
    if isinstance(node, Number | Time):
        return memory.value_of(node)
    if not isinstance(node, Operation) or node.symbol not in _ARITHMETIC:
        return None
    right = constant(node.right, memory)
    if right is None or (node.symbol == "/" and not right):
        return None
    left = constant(node.left, memory)
    return None if left is None else _ARITHMETIC[node.symbol](left, right)


def fixed_index(node: Variable | Array, memory: Memory) -> int | None:
    """Return the element that `node` names, if it is always the same one, within its array."""
    if isinstance(node, Array):
        return None
    index = 0 if node.subscript is None else constant(node.subscript, memory)
    inside = index is not None and 0 <= whole(index) < len(memory.cells[node.letter])
    return whole(index or 0) if inside else None


def can_fail(root: object, memory: Memory) -> bool:
    """Whether a subscript in `root` may be out of range, or a divisor zero."""
    divisors = (each.right for each in every(Operation, root) if each.symbol == "/")
    return any(not constant(each, memory) for each in divisors) or any(
        fixed_index(each, memory) is None for each in every(Variable, root)
    )


def changed_by(command: Command) -> list[Variable | Array]:
    """Return the variables that `command` may change."""
    changed = [command.arguments[place] for place in _CHANGED.get(command.word, ())]
    return [each for each in changed if isinstance(each, Variable | Array)]


class Places:
    """The elements that some variables may name."""

    def __init__(self, variables: Iterable[Variable | Array], memory: Memory) -> None:
        self._memory = memory
        self.indexes: dict[str, set[int | None]] = {}
        """By letter. None is any index."""
        for each in variables:
            self.indexes.setdefault(each.letter, set()).add(fixed_index(each, memory))

    def may_change_by(self, commands: tuple[Command, ...]) -> bool:
        for command in every(Command, commands) if self.indexes else ():
            for variable in changed_by(command):
                named = self.indexes.get(variable.letter, set())
                index = fixed_index(variable, self._memory)
                if named and (index is None or index in named or None in named):
                    return True
        return False
