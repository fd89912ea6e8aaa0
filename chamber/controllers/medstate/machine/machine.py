"""The passes of a tick, and the way from one tick that matters to the next."""

from collections.abc import Collection, Mapping
from heapq import heappop

from chamber.controllers.medstate.language.tree import OPEN_RULE, Expression, Target
from chamber.controllers.medstate.machine.expressions import gauge
from chamber.controllers.medstate.machine.memory import Effect, Memory, Signal
from chamber.controllers.medstate.machine.state_set import StateSet
from chamber.controllers.medstate.machine.statements import Compiler, Listener, stay
from chamber.core.clock import FOREVER

MOST_Z_PASSES = 9
LONGEST_CLOCK = 10
"""Ticks. A state that waits no longer is a clock, and clocks have a quick loop of their own."""


class Machine:
    """One box. Give it inputs with `memory.send`, `run` it, and take its `memory.effects`."""

    def __init__(
        self,
        memory: Memory,
        watched: Collection[str] = (),
        gauges: Mapping[str, Expression] | None = None,
    ) -> None:
        """The `watched` states and pulses ("S.S.2 S3", "Z4") are effects, like new readings."""
        self.memory, gauges = memory, gauges or {}
        self._gauges = {name: gauge(each, memory) for name, each in gauges.items()}
        self.readings: dict[str, float | None] = {}
        """The gauges, at the end of the last tick."""
        self._watched_pulses = {("Z", int(name[1:])): name for name in watched if name[0] == "Z"}
        compiler = Compiler(memory, watched, tuple(gauges.values()))
        self._every_tick = compiler.needs_every_tick
        self.sets = [StateSet(each, compiler) for each in memory.program.state_sets if each.states]
        self.stop: Target | None = None
        self.outputs: frozenset[int] = frozenset()
        """As the hardware has them. They are written at the end of a tick."""
        self._busy_ticks = 0
        self._copy: Machine | None = None
        self._planned = False
        self._clocks: list[StateSet] = []
        self._due = 0
        """The first tick on which more than clocks are due."""

    @property
    def busy_ticks(self) -> int:
        """How many ticks have done more than count time, those run in foresight included."""
        return self._busy_ticks + (self._copy.busy_ticks if self._copy else 0)

    def run(self, until: int) -> None:
        """Run to the end of the tick `until`, or of an earlier one that has effects or stops."""
        memory, inbox = self.memory, self.memory.inbox
        if memory.waits_changed:  # by the operator
            self._retime()
        while memory.now < until and not (memory.effects or self.stop):
            if not self._planned:
                self._plan()
            busy = inbox[0][0] if inbox and inbox[0][0] < self._due else self._due
            if busy > memory.now + 1:
                self._run_clocks(until if until < busy else busy - 1)
            else:
                self._run_tick()

    def run_unseen(self, until: int) -> list[Effect]:
        """Like `run`, but go on past all effects, and return them."""
        passed = self.memory.take_effects()
        while self.memory.now < until and not self.stop:
            self.run(until)
            passed += self.memory.take_effects()
        return passed

    def awaited_ports(self) -> list[int]:
        """The inputs that some state set is listening to."""
        return [one.signal()[1] for each in self.sets for one in each.state.responses]

    def read_gauges(self) -> None:
        before, self.readings = self.readings, {name: read() for name, read in self._gauges.items()}
        if self.readings != before:
            self.memory.effects.append(Effect("VALUE", 0))

    def foresight(self) -> "Machine":
        """A machine that is where this one is, and will draw the same numbers. It is reused."""
        self._copy = self._copy or Machine(self.memory.blank())
        self._copy.catch_up(self)
        return self._copy

    def catch_up(self, other: "Machine") -> None:
        self.memory.catch_up(other.memory)
        self.stop, self.outputs, self._planned = other.stop, other.outputs, False
        for ours, theirs in zip(self.sets, other.sets, strict=True):
            ours.catch_up(theirs)

    def _plan(self) -> None:
        """Find the clocks, and when the first of the other state sets is due."""
        self._planned, self._clocks = True, []
        self._due = 0 if self._every_tick else FOREVER
        for each in self.sets:
            state = each.state
            if not 0 < state.wait <= LONGEST_CLOCK:
                if each.due < self._due:
                    self._due = each.due
            elif state.on_time is not stay or state.wait > 1:  # else it only shows something
                self._clocks.append(each)

    def _retime(self) -> None:
        self.memory.waits_changed = self._planned = False
        for each in self.sets:
            if each.first_due:
                each.retime()

    def _run_clocks(self, last: int) -> None:
        """Run the ticks up to `last`, in which only clocks are due, or until one does more."""
        memory, clocks, did_more = self.memory, self._clocks, False
        for now in range(memory.now + 1, last + 1) if clocks else ():
            memory.now = now
            for each in clocks:
                if each.due <= now:
                    state = each.state
                    if target := state.on_time():
                        if target.to != "SX" or memory.waits_changed:  # others may now be due
                            self._go(each, target, timed=True)
                            self._finish_tick(self.sets[self.sets.index(each) + 1 :], ())
                            return
                        did_more = True
                    each.due = now + state.wait
            if did_more:
                self._finish_tick([], ())
                return
        memory.now = last

    def _run_tick(self) -> None:
        memory, inbox, signals = self.memory, self.memory.inbox, set()
        memory.now += 1
        while inbox and inbox[0][0] <= memory.now:
            signals.add(heappop(inbox)[1])
        if self._every_tick:
            self._retime()
        if self._due <= memory.now:
            self._planned = False
        self._finish_tick(self.sets, signals)

    def _finish_tick(self, sets: list[StateSet], signals: Collection[Signal]) -> None:
        """The main pass over `sets`, the Z passes, and the outputs."""
        memory, now = self.memory, self.memory.now
        self._busy_ticks += 1
        for each in sets:
            if signals:
                if listener := each.satisfied(each.state.main, signals):
                    self._fire(each, listener)
            elif each.due <= now and each.state.timer:
                self._fire(each, each.state.timer)
        if memory.pulses:
            self._z_passes()
        if memory.switched.keys() != self.outputs:
            self._write_outputs()
        if self._gauges:
            self.read_gauges()

    def _z_passes(self) -> None:
        memory = self.memory
        for _ in range(MOST_Z_PASSES):
            pulses, memory.pulses = memory.pulses, set()
            for pulse, name in self._watched_pulses.items():
                if pulse in pulses:
                    memory.effects.append(Effect("Z", name))
            for each in self.sets:
                if pulses.isdisjoint(each.state.pulses):
                    continue
                if listener := each.satisfied(each.state.pulsed, pulses):
                    self._fire(each, listener)
            if not memory.pulses:
                return
        text = f"Z-pulses set each other off over {MOST_Z_PASSES} times in a tick; this one is lost"
        memory.remark("pulse-loop", memory.pulse_line, text)
        memory.pulses.clear()

    def _write_outputs(self) -> None:
        memory, before = self.memory, self.outputs
        self.outputs = frozenset(memory.switched)
        memory.effects += [Effect("OFF", port) for port in sorted(before - self.outputs)]
        memory.effects += [Effect("ON", port) for port in sorted(self.outputs - before)]

    def _fire(self, each: StateSet, listener: Listener) -> None:
        if self.stop:
            if listener.matters:
                text = f"S.S.{each.number} was yet to run on the tick of this stop; we leave it out"
                self.memory.remark(OPEN_RULE, self.stop.line, text)
            return
        if each.first_due:
            each.review_wait()
        self._go(each, listener.run(), timed=listener is each.state.timer)

    def _go(self, each: StateSet, target: Target | None, timed: bool) -> None:
        if target is None or target.to == "SX":
            if timed:
                each.restart()
        elif isinstance(target.to, int):
            each.enter(target.to)
            self._planned = False
        else:
            self.stop = target
        if self.memory.waits_changed or self._every_tick:
            self._retime()
