"""Writes expressions and commands as Python, which runs many times faster than a walk of the tree.

The source holds only numbers, the letters A to Z and words of the language, each written anew from
the tree. No label, name or comment of a program ever reaches Python's compiler.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import repeat
from math import inf, nan
from operator import length_hint
from types import CodeType
from typing import Any

from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.language.tree import (
    Array,
    Command,
    Expression,
    Number,
    Operation,
    Reading,
    Variable,
)
from chamber.controllers.medstate.machine.commands import Commands
from chamber.controllers.medstate.machine.expressions import can_fail, constant, fixed_index
from chamber.controllers.medstate.machine.memory import Memory
from chamber.controllers.medstate.machine.trace import BY_HAND
from chamber.core.clock import HUGE

Value = Callable[[int], float]
"""An expression's value on a given tick."""

DEEPEST = 40
"""Levels of nesting in one function, well within Python's limits. What is deeper gets its own."""

_SYMBOLS = {"=": "==", "<>": "!=", "AND": "and", "OR": "or"}


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines] or ["    pass"]


@lru_cache(maxsize=4096)
def _compiled(source: str) -> CodeType:
    return compile(source, "<Med-PC program>", "exec")


class Source:
    """Writes code that works on one `memory`. In that code, `now` is the tick."""

    def __init__(self, memory: Memory) -> None:
        self.memory, self._commands = memory, Commands(memory)
        helpers = {name: getattr(self._commands, name) for name in vars(Commands) if name[0] != "_"}
        midnight = memory.loaded.replace(hour=0, minute=0, second=0, microsecond=0)
        self._names: dict[str, Any] = {
            **memory.cells,
            **helpers,
            "memory": memory,
            "loaded": round((memory.loaded - midnight).total_seconds() * 1e6),
            "repeat": repeat,
            "left": length_hint,
            "inf": inf,
            "nan": nan,
        }
        self.local: set[str] = set()
        """The letters whose fixed elements are, for now, local variables such as `A_3`."""
        self.locals: set[tuple[str, int]] = set()
        """The elements that have been written so."""

    def define(self, lines: list[str], parameters: str = "now") -> Any:
        """Compile a function from these `lines`."""
        exec(_compiled("\n".join([f"def new({parameters}):", *indented(lines)])), self._names)
        return self._names.pop("new")

    def apart(self, lines: list[str]) -> str:
        """Return a call of a new function with these `lines`."""
        name = f"part_{len(self._names)}"
        self._names[name] = self.define(lines)
        return f"{name}(now)"

    def function(self, node: Expression) -> Value:
        defined: Value = self.define([f"return {self.value(node)}"])
        return defined

    def gauge(self, node: Expression) -> Callable[[], float | None]:
        """Make a reader of `node` for use outside the program. It gives no value on a fault."""
        read, memory, remarks = self.function(node), self.memory, self.memory.remarks

        def reading() -> float | None:
            known, number = len(remarks), read(memory.now)
            sound = len(remarks) == known and -HUGE < number < HUGE
            while len(remarks) > known:  # these are no faults of the program's
                remarks.popitem()
            return number if sound else None

        return reading

    def assign(self, variable: Variable, number: float) -> None:
        """Change a variable from outside the program."""
        self.define(self._store(variable, repr(float(number)), BY_HAND, traced=True))(
            self.memory.now
        )

    def value(self, node: Expression, depth: int = 0) -> str:
        if (number := constant(node, self.memory)) is not None:
            return f"({number!r})"
        if depth == DEEPEST:
            return self.apart([f"return {self.value(node)}"])
        match node:
            case Variable(letter, subscript, line):
                if (index := fixed_index(node, self.memory)) is not None:
                    return self._element(letter, index)
                assert subscript
                return f"read({letter!r}, {self.value(subscript, depth + 1)}, {line})"
            case tree.StateOf(number):
                return f"float(memory.states[{number}])"
            case Reading(name):
                return self._reading(name)
            case tree.Function(name, arguments, line):
                given = "".join(f", {self.value(each, depth + 1)}" for each in arguments)
                return f"function({name!r}, {line}{given})"
        assert isinstance(node, Operation)
        left, right = self.value(node.left, depth + 1), self.value(node.right, depth + 1)
        if node.symbol == "/" and not constant(node.right, self.memory):
            return f"divide({left}, {right}, {node.line})"
        return f"({left} {_SYMBOLS.get(node.symbol, node.symbol)} {right})"

    def commands(self, commands: Iterable[Command], traced: bool) -> list[str]:
        """Translate `commands`. Changes of fixed elements may be left out of the trace."""
        return [line for each in commands for line in self._command(each, traced)]

    def _command(self, command: Command, traced: bool) -> list[str]:
        word, line, site = command.word, command.line, self.memory.program.sites[id(command)]
        arguments: tuple[Any, ...] = command.arguments
        first = arguments[0] if arguments else None

        def values(start: int = 0) -> list[str]:
            return [self.value(each) for each in arguments[start:] if not isinstance(each, Array)]

        def store(variable: Any, value: str) -> list[str]:
            return self._store(variable, value, site, traced)

        match word:
            case "SHOW" | "CLEAR" if self.memory.display is None:  # it may still be at fault
                return [self.value(each) for each in arguments if can_fail(each, self.memory)]
            case "CLEAR" | "FLUSH":
                return [f"{word.lower()}({', '.join(values())})"]
            case "SET" if isinstance(first, Reading):
                return [f"set_start({first.name!r}, {values(1)[0]})"]
            case "SET":
                return store(first, values(1)[0])
            case "ADD" | "SUB":
                return store(first, f"{values()[0]} {'+' if word == 'ADD' else '-'} 1.0")
            case "ON" | "OFF" | "LOCKON" | "LOCKOFF":
                return [f"switch({word!r}, {values()[0]}, {line})"]
            case "Z" | "K":
                return [f"pulse({word!r}, {values()[0]}, {line}, now)"]
            case "TIME" | "DATE":
                parts = "HOURS MINUTES SECONDS" if word == "TIME" else "MONTH DATE YEAR"
                pairs = zip(arguments, parts.split(), strict=True)
                return [s for to, part in pairs for s in store(to, self._reading(f"CURRENT{part}"))]
            case "RANDI" | "RANDD":
                return store(first, f"draw({site})")
            case "LIST":
                letter, index = arguments[1].letter, arguments[2]
                at, last = self.value(index), len(self.memory.cells[letter]) - 1
                item = self.value(Variable(letter, index, index.line))
                return store(first, item) + store(index, f"{at} + 1 if {at} < {last} else 0.0")
            case "SUMARRAY" | "ARITHMETICMEAN":
                return store(first, f"summary({site}, {', '.join(values(2))})")
            case "IF":
                yes, no = (self.commands(arm, traced) for arm in (command.yes, command.no))
                return [f"if {values()[0]}:", *indented(yes), "else:", *indented(no)]
        return [f"{word.lower()}({', '.join([str(site), *values()])})"]

    def _store(self, variable: Variable, value: str, site: int, traced: bool) -> list[str]:
        letter, memory = variable.letter, self.memory
        if (index := fixed_index(variable, memory)) is None:
            subscript = self.value(variable.subscript or Number(0.0))
            return [f"write({letter!r}, {subscript}, {value}, {variable.line}, {site}, now)"]
        element = self._element(letter, index)
        if traced and memory.trace and letter in memory.program.saved:
            value = f"traced({letter!r}, {index}, {element}, {value}, {site}, now)"
        return [f"{element} = {value}"]

    def _element(self, letter: str, index: int) -> str:
        if letter not in self.local:
            return f"{letter}[{index}]"
        self.locals.add((letter, index))
        return f"{letter}_{index}"

    def _reading(self, name: str) -> str:
        if name == "BOX":
            return repr(float(self.memory.box))
        if name == "BTIME":
            return "float(now)"
        if name == "SECSTODAY":
            return f"((loaded + now * {self.memory.microseconds}) // 1_000_000 % 86_400.0)"
        return f"calendar({name!r}, now)" if name.startswith(("CURRENT", "START")) else "0.0"
