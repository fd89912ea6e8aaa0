"""Turns states and their statements into what a machine runs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase

from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.language.tree import Array, Body, Command, Input, Variable, every
from chamber.controllers.medstate.machine.commands import MOST_PULSES
from chamber.controllers.medstate.machine.expressions import (
    Places,
    can_fail,
    constant,
    fixed_index,
    waited,
    whole,
)
from chamber.controllers.medstate.machine.memory import Memory
from chamber.controllers.medstate.machine.source import DEEPEST, Source, Value, indented
from chamber.controllers.medstate.machine.trace import Signal

Exit = tuple[int | str, int]
"""A target, and its line."""
Run = Callable[[int], Exit | None]
"""Runs a statement on a tick. None: it stays, and has done nothing that the machine must follow."""
Clocks = Callable[[int, int, Sequence["Timed"]], tuple[int, int, Exit] | None]
"""Runs clocks from one tick to another. If one does more: that tick, its place, and its exit."""

LONGEST_CLOCK = 10
"""Ticks. A state that waits no longer is a clock, and clocks have a quick loop of their own."""
_OUTWARD = ("ON", "OFF", "LOCKON", "LOCKOFF", "Z", "K", "CALL")


class Timed:
    """Whatever waits for a time."""

    due: int


@dataclass(slots=True, eq=False)
class Listener:
    """One input of a statement."""

    kind: str
    number: Value
    """The port, the pulse, or the ticks."""
    fixed: Signal | None
    """What it awaits, unless that is worked out afresh each time."""
    times: Value | None
    run: Run
    statement: tree.Statement
    line: int
    heard: int = 0

    def signal(self, now: int) -> Signal:
        return self.fixed or (self.kind, whole(self.number(now)))


class State:
    def __init__(self, name: str, written: tree.State, inputs: list[Listener], wait: int) -> None:
        self.name, self.number, self.written = name, written.number, written
        self.wait = wait
        """The ticks of a time input that never changes, or else 0."""
        self.timer = timer = next((each for each in inputs if each.kind == "T"), None)
        self.main = [each for each in inputs if each.kind != "Z"]
        self.pulsed = [each for each in inputs if each.kind == "Z"]
        self.is_clock = bool(
            timer and 0 < wait <= LONGEST_CLOCK and _depth(timer.statement) < DEEPEST
        )
        below = self.main[self.main.index(timer) :] if timer and self.is_clock else []
        self.below = [each for each in below if timer and each.run is not timer.run]
        """The inputs below a clock's time, which comes first when both are due."""
        starved = self.below if wait == 1 else []
        self.responses = [each for each in inputs if each.kind == "R" and each not in starved]
        self.counters = [each for each in inputs if each.times]
        self.signals = {each.fixed for each in self.main if each.kind != "T"}
        """Those that it awaits, but for Z-pulses. None is any."""
        self.pulses = {each.fixed for each in self.pulsed}
        """Those that it may be awaiting."""
        if None in self.pulses:
            self.pulses |= {("Z", number) for number in range(1, MOST_PULSES["Z"] + 1)}


class Compiler:
    """A statement that changes what a `#T` or one of the `gauges` reads says so as it runs."""

    def __init__(self, memory: Memory, watched: Collection[str], gauges: object) -> None:
        self.memory, self.watched, self.source = memory, watched, Source(memory)
        waits = tuple(each.value for each in memory.program.inputs if each.kind == "T")
        self._waited_on = Places(every(Variable, waits), memory)
        self._gauged = Places(every(Variable, gauges), memory)
        readings = {each.name for each in every(tree.Reading, (waits, gauges))}
        self.needs_every_tick = bool(readings - {"BOX"}) or any(every(tree.StateOf, waits))
        """Whether a wait or a gauge can change with no command."""
        self._looked_at = memory.program.looked_at | {e.number for e in every(tree.StateOf, gauges)}
        self._clocks: dict[tuple[State, ...], Clocks] = {}

    def only_shows(self, written: tree.StateSet) -> bool:
        """Whether a state set does nothing but work a display that nobody sees."""
        return not (
            self.memory.display is not None
            or any(each.word not in ("SHOW", "CLEAR") for each in every(Command, written))
            or not any(every(Command, written))
            or written.number in self._looked_at
            or any(name in self.watched for name in tree.state_names([written]))
            or any(each.kind == "R" for each in every(Input, written))
            or any(each.to in tree.STOPS for each in every(tree.Target, written))
            or any(each.word == "WITHPI" for each in every(tree.Branch, written))
            or can_fail(written, self.memory)
        )

    @cached_property
    def read(self) -> Places:
        """The elements whose values can bear on what the program does."""
        program = self.memory.program
        written = {
            id(each.arguments[0]) for each in program.commands if each.word in ("SET", "ADD")
        }
        return Places((each for each in program.variables if id(each) not in written), self.memory)

    def state(self, state_set: int, written: tree.State) -> State:
        name, memory, source = tree.state_name(state_set, written.number), self.memory, self.source
        listeners, wait = [], 0
        for statement in written.statements:
            for each in statement.inputs:
                if each.kind == "T" and (ticks := constant(each.value, memory)) is not None:
                    wait = waited(ticks)
            timed = [each.kind for each in statement.inputs] == ["T"]
            staying = self._staying(name, written) if timed else ("SX",)
            traced = not (timed and 0 < wait <= LONGEST_CLOCK and _repeats(statement.body, written))
            run = source.define(self._body(statement.body, staying, "return", traced))
            for each in statement.inputs:
                number = constant(each.value, memory)
                fixed = None if number is None else (each.kind, whole(number))
                times = None if constant(each.times, memory) == 1 else source.function(each.times)
                awaited = each.kind, source.function(each.value), fixed, times
                listeners.append(Listener(*awaited, run, statement, each.line))
        return State(name, written, listeners, wait)

    def clocks(self, states: tuple[State, ...]) -> Clocks:
        """Translate the times of all these `states` into one loop."""
        if states not in self._clocks:
            self._clocks[states] = self.source.define(self._loop(states), "first, last, sets")
        return self._clocks[states]

    def _loop(self, states: tuple[State, ...]) -> list[str]:
        source, turn = self.source, []
        bodies = [each.timer.statement.body for each in states if each.timer]
        source.local, source.locals = self._always_fixed(tuple(bodies)), set()
        kept = {f"due_{at}": f"sets[{at}].due" for at, each in enumerate(states) if each.wait > 1}
        for at, (state, body) in enumerate(zip(states, bodies, strict=True)):
            staying = self._staying(state.name, state.written)
            traced = not _repeats(body, state.written)
            lines = self._body(body, staying, f"return now, {at},", traced)
            if state.wait > 1:
                lines = [
                    f"if due_{at} <= now:",
                    *indented([f"due_{at} = now + {state.wait}", *lines]),
                ]
            turn += lines
        if not any("now" in line.replace("return now,", "") for line in turn):
            # Counting the ticks would take a third of the time, so one is worked out when needed.
            turn = [line.replace("return now,", "return last - left(ticks),") for line in turn]
            loop = ["for _ in (ticks := repeat(None, last + 1 - first)):", *indented(turn)]
        elif len(kept) < len(states):
            loop = ["for now in range(first, last + 1):", *indented(turn)]
        else:  # no clock is due on every tick, but one that lost to a response is overdue
            soonest = f"min({', '.join(kept)})" if len(kept) > 1 else "due_0"
            turn = ["if now < first:", "    now = first", *turn]
            loop = [f"while (now := {soonest}) <= last:", *indented(turn)]
        kept |= {f"{letter}_{at}": f"{letter}[{at}]" for letter, at in sorted(source.locals)}
        source.local = set()
        return [
            *(f"{local} = {home}" for local, home in kept.items()),
            "try:",
            *indented(loop),
            "finally:",
            *indented(f"{home} = {local}" for local, home in kept.items()),
        ]

    def _always_fixed(self, bodies: tuple[Body, ...]) -> set[str]:
        """Return the letters that `bodies` use only by fixed elements, which a loop can keep."""
        if any(each.word == "FLUSH" for each in every(Command, bodies)):
            return set()
        named: list[Variable | Array] = [*every(Variable, bodies), *every(Array, bodies)]
        return set(ascii_uppercase) - {
            e.letter for e in named if fixed_index(e, self.memory) is None
        }

    def _staying(self, name: str, written: tree.State) -> tuple[int | str, ...]:
        """Return the targets that come to staying in a state, once its time is up."""
        inputs = (each for statement in written.statements for each in statement.inputs)
        counts = any(each.times != tree.Number(1.0) for each in inputs)
        return ("SX",) if counts or name in self.watched else ("SX", written.number)

    def _body(
        self, body: Body, staying: tuple[int | str, ...], leave: str, traced: bool, depth: int = 0
    ) -> list[str]:
        """Translate a body. Targets in `staying` need no work, and `leave` precedes any other."""
        source, (commands, end) = self.source, body
        if depth == DEEPEST:
            return [f"return {source.apart(self._body(body, staying, leave, traced))}"]
        lines = source.commands(commands, traced)
        if self._waited_on.may_change_by(commands):
            lines, staying = [*lines, "memory.waits_changed = True"], ()
        outward = any(each.word in _OUTWARD for each in every(Command, commands))
        if outward or self._gauged.may_change_by(commands):
            staying = ()
        if isinstance(end, tree.Target):
            return lines if end.to in staying else [*lines, f"{leave} {tuple(end)}"]
        test = source.value(end.test)
        if end.word == "WITHPI":
            test = f"memory.chance.passes({test} / 10_000, {end.line})"
        yes = self._body(end.yes, staying, leave, True, depth + 1)
        no = self._body(end.no, staying, leave, True, depth + 1)
        return [*lines, f"if {test}:", *indented(yes), *(["else:", *indented(no)] if no else [])]


def _repeats(body: Body, state: tree.State) -> bool:
    return any(each.to in ("SX", state.number) for each in every(tree.Target, body))


def _depth(root: tuple[object, ...]) -> int:
    depth, level = 0, [root]
    while level:
        depth, level = (
            depth + 1,
            [each for node in level for each in node if isinstance(each, tuple)],
        )
    return depth
