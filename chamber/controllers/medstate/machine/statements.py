"""Turns states and their statements into what a machine runs."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.language.tree import (
    Array,
    Body,
    Command,
    Input,
    Target,
    Variable,
    every,
)
from chamber.controllers.medstate.machine.commands import MOST_PULSES, OUTWARD, actions, changed_by
from chamber.controllers.medstate.machine.expressions import (
    Value,
    constant,
    fixed_cell,
    value,
    waited,
    whole,
)
from chamber.controllers.medstate.machine.memory import Memory, Signal

Run = Callable[[], Target | None]
"""Runs a statement. None says that it stays, and has done nothing that the machine must follow."""


def stay() -> None:
    """A statement with nothing to do."""


@dataclass(slots=True, eq=False)
class Listener:
    """One input of a statement."""

    kind: str
    number: Value
    """The port, the pulse, or the ticks."""
    fixed: int | None
    """The port or the pulse, unless it is worked out afresh each time."""
    times: Value | None
    run: Run
    matters: bool
    """Whether the statement may change what is saved."""
    line: int
    heard: int = 0

    def signal(self) -> Signal:
        return self.kind, whole(self.number()) if self.fixed is None else self.fixed


class State:
    def __init__(self, name: str, written: tree.State, inputs: list[Listener], wait: int) -> None:
        self.name, self.number, self.line = name, written.number, written.line
        self.visited = False
        self.wait = wait
        """The ticks of a time input that never changes, or else 0."""
        self.timer = next((each for each in inputs if each.kind == "T"), None)
        self.on_time = self.timer.run if self.timer else stay
        self.main = [each for each in inputs if each.kind != "Z"]
        self.pulsed = [each for each in inputs if each.kind == "Z"]
        below = self.main[self.main.index(self.timer) :] if self.timer and wait == 1 else []
        self.starved = [each for each in below if each.run is not self.on_time]
        """The inputs below a time that is up on every tick, and so always comes first."""
        self.responses = [each for each in inputs if each.kind == "R" and each not in self.starved]
        self.counters = [each for each in inputs if each.times]
        self.pulses = {("Z", each.fixed) for each in self.pulsed}
        """Those that it may be awaiting."""
        if ("Z", None) in self.pulses:
            self.pulses |= {("Z", number) for number in range(1, MOST_PULSES["Z"] + 1)}


class Places:
    """The variables that some expressions read."""

    def __init__(self, expressions: object, memory: Memory) -> None:
        self._memory = memory
        self._indexes: dict[str, set[int | None]] = {}
        for variable in every(Variable, expressions):
            self._indexes.setdefault(variable.letter, set()).add(self._index(variable))

    def _index(self, variable: Variable | Array) -> int | None:
        """None is any index."""
        fixed = fixed_cell(variable, self._memory) if isinstance(variable, Variable) else None
        return fixed[1] if fixed else None

    def may_change_by(self, commands: Iterable[Command]) -> bool:
        for variable in (each for command in commands for each in changed_by(command)):
            read, index = self._indexes.get(variable.letter, set()), self._index(variable)
            if read and (index is None or index in read or None in read):
                return True
        return False


class Compiler:
    """A statement that changes what a `#T` or one of the `gauges` reads says so as it runs."""

    def __init__(self, memory: Memory, watched: Collection[str], gauges: object) -> None:
        self.memory, self.watched = memory, watched
        inputs = every(Input, memory.program.state_sets)
        waits = tuple(each.value for each in inputs if each.kind == "T")
        self._waited_on, self._gauged = Places(waits, memory), Places(gauges, memory)
        readings = {each.name for each in every(tree.Reading, (waits, gauges))}
        self.needs_every_tick = bool(readings - {"BOX"}) or any(every(tree.StateOf, waits))
        """Whether a wait or a gauge can change with no command."""

    def state(self, state_set: int, written: tree.State) -> State:
        name, memory = tree.state_name(state_set, written.number), self.memory
        counts = any(each.times != tree.Number(1.0) for each in every(Input, written))
        # When its time is up, to enter a state again is to stay in it, unless that shows.
        again = () if counts or name in self.watched else (written.number,)
        listeners, wait = [], 0
        for statement in written.statements:
            timed = [each.kind for each in statement.inputs] == ["T"]
            run = self._body(statement.body, ("SX", *again) if timed else ("SX",))
            matters = self._matters(statement.body)
            for each in statement.inputs:
                number = constant(each.value, memory)
                if each.kind == "T" and number is not None:
                    wait = waited(number)
                fixed = None if number is None else whole(number)
                times = None if constant(each.times, memory) == 1 else value(each.times, memory)
                awaited = each.kind, value(each.value, memory), fixed, times
                listeners.append(Listener(*awaited, run, matters, each.line))
        return State(name, written, listeners, wait)

    def _matters(self, body: Body) -> bool:
        saved = self.memory.program.saved
        return any(
            command.word == "Z" or any(each.letter in saved for each in changed_by(command))
            for command in every(Command, body)
        )

    def _body(self, body: Body, staying: tuple[int | str, ...]) -> Run:
        """`staying` are the targets that need no more work."""
        commands, end = body
        steps = [step for command in commands for step in actions(command, self.memory)]
        if self._waited_on.may_change_by(commands):
            steps, staying = [*steps, self.memory.change_waits], ()
        if self._gauged.may_change_by(commands) or any(each.word in OUTWARD for each in commands):
            staying = ()
        if isinstance(end, tree.Branch):
            return _in_turn(steps, self._branch(end, staying))
        if end.to in staying:
            return _in_turn(steps[:-1], steps[-1]) if steps else stay
        return _in_turn(steps, lambda: end)

    def _branch(self, branch: tree.Branch, staying: tuple[int | str, ...]) -> Run:
        memory, test = self.memory, value(branch.test, self.memory)
        yes, no = self._body(branch.yes, staying), self._body(branch.no, staying)
        if branch.word == "WITHPI":
            return lambda: yes() if memory.chance.passes(test() / 10_000, branch.line) else no()
        if no is stay:
            return lambda: yes() if test() else None
        return lambda: yes() if test() else no()


def _in_turn(steps: list[Callable[[], None]], last: Run) -> Run:
    if not steps:
        return last
    first = steps[0]

    def run_two() -> Target | None:
        first()
        return last()

    def run_all() -> Target | None:
        for step in steps:
            step()
        return last()

    return run_two if len(steps) == 1 else run_all
