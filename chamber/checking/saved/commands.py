"""What a program's text says about each command that writes a variable."""

from collections.abc import Iterator
from typing import NamedTuple

from chamber.checking.saved.events import Event
from chamber.controllers.medstate.language.tree import (
    Array,
    Body,
    Command,
    Expression,
    Number,
    Operation,
    Statement,
    Variable,
    every,
)
from chamber.controllers.medstate.machine.expressions import (
    changed_by,
    constant,
    fixed_index,
    whole,
)
from chamber.controllers.medstate.machine.memory import SEAL, Memory


class Site(NamedTuple):
    """One command that writes."""

    line: int
    letter: str
    moves: bool
    """Whether its subscript can change, as a list's does."""
    offset: float
    """The constant part of that subscript: 2 in `B(I + 2)`."""
    added: float
    """The constant part of its value: 0.12 in `T + 0.12`."""
    name: str
    """The constant that this part was written as, if any."""
    source: str
    """The rest of the value, in a form that is equal for equal expressions."""
    beside: tuple[Event, ...]
    """The switchings that it stands beside in its statement, the nearest first."""
    copies: bool = False
    """Whether its value is another variable's, with no arithmetic."""
    answers: bool = False
    """Whether its statement awaits a response, and not a pulse or a time."""
    switches: tuple[Event, ...] = ()
    """All the switchings of its statement."""

    @property
    def is_blank(self) -> bool:
        """Whether it only clears an element, or seals its array."""
        return not self.source and self.added in (0, SEAL)


def sites_of(memory: Memory) -> dict[int, Site]:
    """Return the commands that write, by their places in `Program.commands`."""
    program, sites = memory.program, {}
    statements = every(Statement, program.state_sets)
    for inputs, body in ((e.inputs, body) for e in statements for body in every(Body, e)):
        commands = list(every(Command, body.commands))
        answers = any(each.kind == "R" for each in inputs)
        switches = tuple(filter(None, (_switching(each, memory) for each in commands)))
        here = {at: site for at, each in enumerate(commands) if (site := _site(each, memory))}
        for at, site in here.items():
            peers = [to for to, e in here.items() if e.letter == site.letter and not e.is_blank]
            beside = _beside(at, peers if site.moves else [at], commands, memory)
            sites[program.sites[id(commands[at])]] = site._replace(
                beside=beside, answers=answers, switches=switches
            )
    return sites


def _site(command: Command, memory: Memory) -> Site | None:
    for target in changed_by(command)[:1]:
        if not isinstance(target, Variable):
            return None
        added, name, rest = 0.0, "", [command.word]
        if command.word == "SET" and not isinstance(value := command.arguments[1], Array):
            rest = []
            for sign, term in _terms(value, 1):
                if (number := constant(term, memory)) is None:
                    rest.append(f"{sign} {spelt(term)}")
                else:
                    added += sign * number
                    name = name or next((each.name for each in every(Number, term)), "")
        moves = fixed_index(target, memory) is None
        terms = _terms(target.subscript, 1) if target.subscript else ()
        offset = sum(sign * (constant(term, memory) or 0.0) for sign, term in terms)
        source = " ".join(sorted(rest))
        copies = command.word == "SET" and isinstance(command.arguments[1], Variable)
        return Site(command.line, target.letter, moves, offset, added, name, source, (), copies)
    return None


def _terms(node: Expression, sign: int) -> Iterator[tuple[int, Expression]]:
    if isinstance(node, Operation) and node.symbol in "+-":
        yield from _terms(node.left, sign)
        yield from _terms(node.right, sign if node.symbol == "+" else -sign)
    else:
        yield sign, node


def spelt(node: object) -> str:
    """Return an expression without its lines and its constants' names."""
    if isinstance(node, Number) or not isinstance(node, tuple):
        return str(node[0] if isinstance(node, Number) else node)
    return f"({','.join(map(spelt, node[:-1] if hasattr(node, 'line') else node))})"


def _beside(
    at: int, peers: list[int], commands: list[Command], memory: Memory
) -> tuple[Event, ...]:
    """Return the switchings between a write and its neighbour, on the side that it records."""
    switchings = {to: e for to, each in enumerate(commands) if (e := _switching(each, memory))}
    step = 1 if max(switchings, default=0) > max([at, *peers]) else -1
    found = []
    for to in range(at + step, len(commands) if step > 0 else -1, step):
        if to in peers:
            break
        found += [switchings[to]] if to in switchings else []
    return tuple(found)


def _switching(command: Command, memory: Memory) -> Event | None:
    if command.word == "CALL":
        return "CALL", command.text
    port = command.arguments[0] if command.word.endswith(("ON", "OFF")) else None
    if not isinstance(port, Number):
        return None
    on = command.word.endswith("ON") != (whole(port.value) in memory.active_low)
    return "ON" if on else "OFF", whole(port.value)
