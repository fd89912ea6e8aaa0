"""A program, once it is read. Constants have become numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

SAVING_STOPS = ("STOPSAVE", "STOPABORTFLUSH")
STOPS = (*SAVING_STOPS, "STOPABORT", "STOPKILL", "STOPDISCARD")


class Number(NamedTuple):
    value: float
    name: str = ""
    """The constant that it was written as, if any."""


class Time(NamedTuple):
    """A number with a unit. Its value is in ticks, so it depends on the rig."""

    seconds: float


class Variable(NamedTuple):
    letter: str
    subscript: Expression | None
    line: int


class Array(NamedTuple):
    letter: str


class Reading(NamedTuple):
    """BOX, BTIME, the wall clock, or something of which we know nothing and take to be 0."""

    name: str


class StateOf(NamedTuple):
    """`S.S.n` as a value."""

    number: int
    line: int


class Operation(NamedTuple):
    """A minus sign is `0 - x`, and NOT is `0 = x`."""

    symbol: str
    left: Expression
    right: Expression
    line: int


class Function(NamedTuple):
    """One of Pascal's, such as ROUND."""

    name: str
    arguments: tuple[Expression, ...]
    line: int


Expression = Number | Time | Variable | Reading | StateOf | Operation | Function


class Command(NamedTuple):
    """`ON 1, 2` is two commands. A call of a device's routine has the `word` CALL."""

    word: str
    arguments: tuple[Expression | Array, ...]
    line: int
    text: str = ""
    """The routine of a CALL, or the label of a SHOW."""
    yes: tuple[Command, ...] = ()
    """What Pascal's IF does if its argument holds."""
    no: tuple[Command, ...] = ()


class Target(NamedTuple):
    """A state's number, SX, or one of the `STOPS`."""

    to: int | str
    line: int


class Branch(NamedTuple):
    word: str
    """IF or WITHPI."""
    test: Expression
    yes: Body
    no: Body
    line: int


class Body(NamedTuple):
    commands: tuple[Command, ...]
    end: Target | Branch


class Input(NamedTuple):
    kind: str
    """START, R, Z, K, or T for a time."""
    value: Expression
    """The port, the pulse, or the ticks."""
    times: Expression
    line: int


class Statement(NamedTuple):
    inputs: tuple[Input, ...]
    body: Body


class State(NamedTuple):
    number: int
    statements: tuple[Statement, ...]
    line: int


class StateSet(NamedTuple):
    number: int
    states: tuple[State, ...]
    line: int


class Remark(NamedTuple):
    """Something that the program's author should know."""

    name: str
    line: int
    text: str
    time: float | None = None
    """The second of the session at which it came up, if it took a run."""


OPEN_RULE = "open-rule"
"""The name of a remark on a place where we do not know what Med-PC does."""


@dataclass(eq=False)
class Program:
    state_sets: tuple[StateSet, ...] = ()
    constants: dict[str, Number | Time] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    """The number of elements in each array."""
    lists: dict[str, list[Number | Time]] = field(default_factory=dict)
    trimmed: set[str] = field(default_factory=set)
    """The arrays declared by SEALED_ARRAY."""
    aliases: dict[str, Variable] = field(default_factory=dict)
    saved: str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    columns: int = 5
    width: int = 12
    decimals: int = 3
    four_digit_years: bool = False
    remarks: list[Remark] = field(default_factory=list)

    @cached_property
    def commands(self) -> list[Command]:
        """All of them, in the order of the text. A command's place here is its *site*."""
        return list(every(Command, self.state_sets))

    @cached_property
    def variables(self) -> list[Variable | Array]:
        """Each mention of a variable, or of a whole array."""
        return [*every(Variable, self.state_sets), *every(Array, self.state_sets)]

    @cached_property
    def inputs(self) -> list[Input]:
        return list(every(Input, self.state_sets))

    @cached_property
    def looked_at(self) -> set[int]:
        """The state sets whose present state some expression reads."""
        return {each.number for each in every(StateOf, self.state_sets)}

    @cached_property
    def sites(self) -> dict[int, int]:
        """Each command's site, by its `id`: two commands may look alike."""
        return {id(command): site for site, command in enumerate(self.commands)}

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "sites"}


def state_name(state_set: int, state: int) -> str:
    return f"S.S.{state_set} S{state}"


def state_names(sets: Iterable[StateSet]) -> list[str]:
    return [state_name(each.number, state.number) for each in sets for state in each.states]


_LEAVES = {Number, Time, Array, Reading, StateOf, Target}


def every[N](kind: type[N], root: object) -> Iterator[N]:
    """Yield the nodes of one `kind` in `root`, itself included, in the order of the text."""
    pending = [root]
    while pending:
        node = pending.pop()
        if type(node) is kind:
            yield node
        if isinstance(node, tuple) and type(node) not in _LEAVES:
            pending += node[::-1]
