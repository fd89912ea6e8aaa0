"""One state set as it runs: its present state, its timer and its counters."""

from collections.abc import Collection

from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.machine.expressions import TOLERANCE, waited
from chamber.controllers.medstate.machine.memory import Effect
from chamber.controllers.medstate.machine.statements import Compiler, Listener, State, Timed
from chamber.controllers.medstate.machine.trace import Signal
from chamber.core.clock import FOREVER


class StateSet(Timed):
    def __init__(self, written: tree.StateSet, compiler: Compiler) -> None:
        self.number, self._compiler, self._memory = written.number, compiler, compiler.memory
        self.written = written
        self._states: dict[int, State] = {}
        self.due = self._since = 0
        self.first_due = 0
        """For a `#T` that may change, when it was due as the wait began. Otherwise 0."""
        self.enter(written.states[0].number)

    @property
    def unvisited(self) -> list[tree.State]:
        return [each for each in self.written.states if each.number not in self._states]

    def _compile(self, number: int) -> State:
        """Compile a state, when it is first entered. One that is missing waits for nothing."""
        states = (each for each in self.written.states if each.number == number)
        written = next(states, tree.State(number, (), 0))
        self._states[number] = self._compiler.state(self.number, written)
        return self._states[number]

    def enter(self, number: int) -> None:
        self.state = state = self._states.get(number) or self._compile(number)
        self._memory.states[self.number] = number
        for counter in state.counters:
            counter.heard = 0
        if state.name in self._compiler.watched:
            self._memory.effects.append(Effect("STATE", state.name))
        self.restart()

    def restart(self) -> None:
        state, now = self.state, self._memory.now
        if state.wait:
            self.due, self.first_due = now + state.wait, 0
        elif state.timer:
            self._since = now
            self.due = self.first_due = now + waited(state.timer.number(now))
        else:
            self.due, self.first_due = FOREVER, 0

    def retime(self) -> None:
        """Work out a `#T` again. Whether Med-PC does, or keeps its first value, is not known."""
        if self.state.timer:
            self.due = self._since + waited(self.state.timer.number(self._memory.now))

    def review_wait(self) -> None:
        """Note a changed `#T` before a statement runs, if its time is up by either value."""
        memory, timer = self._memory, self.state.timer
        if timer and memory.now >= min(self.due, self.first_due):
            if self.due != self.first_due:
                text = "this time changed during the wait; we use its new value"
                memory.remark(tree.OPEN_RULE, timer.line, text)
            ticks, wait = timer.number(memory.now), self.due - self._since
            if 0 < ticks < 0.95 * wait:  # intervals that are drawn or worked out are seldom whole
                text = f"this waits for {ticks:.6g} ticks, which becomes {wait}"
                memory.remark("rounded-time", timer.line, text)

    def satisfied(self, listeners: list[Listener], signals: Collection[Signal]) -> Listener | None:
        """Return the first input, from the top, that is satisfied."""
        now = self._memory.now
        for each in listeners:
            if each.kind == "T":
                if self.due <= now:
                    self._remark_on_dropped(signals)
                    return each
            elif (each.fixed or each.signal(now)) in signals:
                if each.times is None:
                    return each
                each.heard += 1
                if each.heard >= each.times(now) - TOLERANCE:
                    each.heard = 0
                    return each
        return None

    def _remark_on_dropped(self, signals: Collection[Signal]) -> None:
        for each in self.state.below:
            if each.signal(self._memory.now) in signals:
                wait = self.state.wait
                often = "every tick" if wait == 1 else f"one tick in {wait}"
                text = f"we drop this input whenever the time above it is up, which is on {often}"
                self._memory.remark(tree.OPEN_RULE, each.line, text)

    def catch_up(self, other: StateSet) -> None:
        self.state = self._states.get(other.state.number) or self._compile(other.state.number)
        self.due, self.first_due, self._since = other.due, other.first_due, other._since
        for ours, theirs in zip(self.state.counters, other.state.counters, strict=True):
            ours.heard = theirs.heard
