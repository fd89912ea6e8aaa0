"""One state set as it runs: its present state, its timer and its counters."""

from collections.abc import Collection

from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.machine.expressions import TOLERANCE, waited
from chamber.controllers.medstate.machine.memory import Effect, Signal
from chamber.controllers.medstate.machine.statements import Compiler, Listener
from chamber.core.clock import FOREVER


class StateSet:
    def __init__(self, written: tree.StateSet, compiler: Compiler) -> None:
        self.number, self._memory, self._watched = written.number, compiler.memory, compiler.watched
        targets = (each.to for each in tree.every(tree.Target, written))
        states = {to: tree.State(to, (), 0) for to in targets if isinstance(to, int)}  # if missing
        states |= {state.number: state for state in written.states}
        self.states = {number: compiler.state(self.number, each) for number, each in states.items()}
        self.due = self._since = 0
        self.first_due = 0
        """For a `#T` that may change, when it was due as the wait began. Otherwise 0."""
        self.enter(written.states[0].number)

    def enter(self, number: int) -> None:
        self.state = state = self.states[number]
        self._memory.states[self.number], state.visited = number, True
        for counter in state.counters:
            counter.heard = 0
        if state.name in self._watched:
            self._memory.effects.append(Effect("STATE", state.name))
        self.restart()

    def restart(self) -> None:
        state, now = self.state, self._memory.now
        if state.wait:
            self.due, self.first_due = now + state.wait, 0
        elif state.timer:
            self._since = now
            self.due = self.first_due = now + waited(state.timer.number())
        else:
            self.due, self.first_due = FOREVER, 0

    def retime(self) -> None:
        """Work out a `#T` again. Whether Med-PC does, or keeps its first value, is not known."""
        if self.state.timer:
            self.due = self._since + waited(self.state.timer.number())

    def review_wait(self) -> None:
        """A statement is about to run. Remark on the `#T`, if its time is up by either value."""
        memory, timer = self._memory, self.state.timer
        if timer and memory.now >= min(self.due, self.first_due):
            if self.due != self.first_due:
                text = "this time changed during the wait; we use its new value"
                memory.remark(tree.OPEN_RULE, timer.line, text)
            ticks, wait = timer.number(), self.due - self._since
            if 0 < ticks < 0.95 * wait:  # intervals that are drawn or worked out are seldom whole
                text = f"this waits for {ticks:.6g} ticks, which becomes {wait}"
                memory.remark("rounded-time", timer.line, text)

    def satisfied(self, listeners: list[Listener], signals: Collection[Signal]) -> Listener | None:
        """The first input, from the top, that is satisfied."""
        for each in listeners:
            if each.kind == "T":
                if self.due <= self._memory.now:
                    self._remark_on_starved(signals)
                    return each
            elif each.signal() in signals:
                each.heard += 1
                if each.times is None or each.heard >= each.times() - TOLERANCE:
                    each.heard = 0
                    return each
        return None

    def _remark_on_starved(self, signals: Collection[Signal]) -> None:
        for each in self.state.starved:
            if each.signal() in signals:
                text = "we drop this input, because the time above it is up on every tick"
                self._memory.remark(tree.OPEN_RULE, each.line, text)

    def catch_up(self, other: "StateSet") -> None:
        self.state = self.states[other.state.number]
        self.due, self.first_due, self._since = other.due, other.first_due, other._since
        for ours, theirs in zip(self.state.counters, other.state.counters, strict=True):
            ours.heard = theirs.heard
