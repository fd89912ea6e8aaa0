"""The passes of a tick, and the way from one tick that matters to the next."""

from collections.abc import Collection, Mapping
from heapq import heappop

from chamber.controllers.medstate.language.tree import OPEN_RULE, Command, Expression, Target, every
from chamber.controllers.medstate.machine.expressions import changed_by
from chamber.controllers.medstate.machine.memory import Effect, Memory
from chamber.controllers.medstate.machine.state_set import StateSet
from chamber.controllers.medstate.machine.statements import Clocks, Compiler, Exit, Listener
from chamber.controllers.medstate.machine.trace import TIME, Signal
from chamber.core.clock import FOREVER

MOST_Z_PASSES = 9


class Machine:
    """One box. Give it inputs with `memory.send`, `run` it, and take its `memory.effects`."""

    def __init__(
        self,
        memory: Memory,
        watched: Collection[str] = (),
        gauges: Mapping[str, Expression] | None = None,
    ) -> None:
        """Load a program. Its `watched` states and pulses ("S.S.2 S3", "Z4") count as effects."""
        self.memory, gauges = memory, gauges or {}
        self._compiler = compiler = Compiler(memory, watched, tuple(gauges.values()))
        self.source = compiler.source
        self._gauges = {name: self.source.gauge(each) for name, each in gauges.items()}
        self.readings: dict[str, float | None] = {}
        """The gauges, at the end of the last tick."""
        self._watched_pulses = {("Z", int(name[1:])): name for name in watched if name[0] == "Z"}
        self._every_tick = compiler.needs_every_tick
        written = (each for each in memory.program.state_sets if each.states)
        self.sets = [StateSet(each, compiler) for each in written if not compiler.only_shows(each)]
        self.stop: Target | None = None
        self.outputs = frozenset(memory.switched)
        """Those that are active, as the hardware has them. They are written at a tick's end."""
        self._busy_ticks = 0
        self._copy: Machine | None = None
        self._planned = False
        self._clocks: list[StateSet] = []
        self._loop: Clocks | None = None
        self._awaited: list[int] | None = None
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
            if busy <= memory.now + 1:
                self.run_tick()
            elif self._clocks:
                self._run_clocks(until if until < busy else busy - 1)
            else:
                memory.now = until if until < busy else busy - 1

    def run_unseen(self, until: int) -> list[Effect]:
        """Run as `run` does, but go on past all effects, and return them."""
        passed = self.memory.take_effects()
        while self.memory.now < until and not self.stop:
            self.run(until)
            passed += self.memory.take_effects()
        return passed

    def awaited_ports(self) -> list[int]:
        """Return the inputs that some state set is listening to."""
        if self._awaited is not None:
            return self._awaited
        listeners = [one for each in self.sets for one in each.state.responses]
        ports = [each.signal(self.memory.now)[1] for each in listeners]
        if all(each.fixed for each in listeners):
            self._awaited = ports
        return ports

    def read_gauges(self) -> None:
        before, self.readings = self.readings, {name: read() for name, read in self._gauges.items()}
        if self.readings != before:
            self.memory.effects.append(Effect("VALUE", 0))

    def foresight(self) -> Machine:
        """Return a reused copy of this machine, which will draw the same numbers."""
        ahead = self._copy = self._copy or Machine(self.memory.blank())
        ahead.memory.catch_up(self.memory, ahead._compiler.read.indexes)
        ahead.stop, ahead.outputs = self.stop, self.outputs
        ahead._planned, ahead._loop, ahead._awaited = False, None, None
        ours = iter(self.sets)
        for each in ahead.sets:  # it may lack those that only work a display
            each.catch_up(next(one for one in ours if one.written is each.written))
        return ahead

    def _plan(self) -> None:
        """Find the clocks, and when the first of the other state sets is due."""
        clocks, due = [], 0 if self._every_tick else FOREVER
        for each in self.sets:
            if each.state.is_clock:
                clocks.append(each)
            elif each.due < due:
                due = each.due
        self._planned, self._clocks, self._due = True, clocks, due

    def _retime(self) -> None:
        self.memory.waits_changed = self._planned = False
        for each in self.sets:
            if each.first_due:
                each.retime()

    def _run_clocks(self, last: int) -> None:
        """Run the ticks up to `last`, in which only clocks are due, or until one does more."""
        memory, clocks = self.memory, self._clocks
        if not (loop := self._loop):
            loop = self._loop = self._compiler.clocks(tuple([each.state for each in clocks]))
        memory.cause = TIME
        if found := loop(memory.now + 1, last, clocks):
            memory.now, place, leaving = found
            self._go(clocks[place], leaving, timed=True)
            self._finish_tick(self.sets[self.sets.index(clocks[place]) + 1 :], ())
        else:
            memory.now = last

    def run_tick(self, signals: tuple[Signal, ...] = ()) -> None:
        """Run the next tick, on which `signals` arrive beside those that were sent for it."""
        memory, inbox = self.memory, self.memory.inbox
        now = memory.now = memory.now + 1
        while inbox and inbox[0][0] <= now:
            if (signal := heappop(inbox)[1]) not in signals:
                signals += (signal,)
        if memory.trace and signals:
            memory.trace.events += [(now, *signal) for signal in signals]
        if self._every_tick:
            self._retime()
        if self._due <= now:
            self._planned = False
        self._finish_tick(self.sets, signals)

    def _finish_tick(self, sets: list[StateSet], signals: tuple[Signal, ...]) -> None:
        """Run the main pass over `sets`, the Z passes, and the outputs."""
        memory, now = self.memory, self.memory.now
        self._busy_ticks += 1
        for each in sets:
            state = each.state
            if signals and state.signals:
                if listener := each.satisfied(state.main, signals):
                    cause = TIME if listener is state.timer else listener.fixed
                    self._fire(each, listener, cause or listener.signal(now))
            elif each.due <= now and state.timer:
                self._fire(each, state.timer, TIME)
        if memory.pulses:
            self._z_passes()
        if memory.has_switched:
            self._write_outputs()
        if self._gauges:
            self.read_gauges()

    def _z_passes(self) -> None:
        memory = self.memory
        for _ in range(MOST_Z_PASSES):
            pulses, memory.pulses = memory.pulses, {}
            for pulse, name in self._watched_pulses.items():
                if pulse in pulses:
                    memory.effects.append(Effect("Z", name))
            for each in self.sets:
                if each.state.pulses.isdisjoint(pulses):
                    continue
                if listener := each.satisfied(each.state.pulsed, pulses):
                    self._fire(each, listener, pulses[listener.signal(memory.now)])
            if not memory.pulses:
                return
        text = f"Z-pulses set each other off over {MOST_Z_PASSES} times in a tick; this one is lost"
        memory.remark("pulse-loop", memory.pulse_line, text)
        memory.pulses.clear()

    def _write_outputs(self) -> None:
        memory, before = self.memory, self.outputs
        self.outputs, memory.has_switched = frozenset(memory.switched), False
        memory.effects += [Effect("OFF", port) for port in sorted(before - self.outputs)]
        memory.effects += [Effect("ON", port) for port in sorted(self.outputs - before)]

    def _fire(self, each: StateSet, listener: Listener, cause: Signal) -> None:
        memory = self.memory
        if self.stop:
            if self._changes_data(listener):
                text = f"S.S.{each.number} was yet to run on the tick of this stop; we leave it out"
                memory.remark(OPEN_RULE, self.stop.line, text)
            return
        if each.first_due:
            each.review_wait()
        memory.cause, state = cause, each.state
        leaving = listener.run(memory.now)
        if leaving or self._every_tick:
            self._go(each, leaving, timed=listener is state.timer)
        elif listener is state.timer:
            if state.wait:
                each.due = memory.now + state.wait
            else:
                each.restart()

    def _changes_data(self, listener: Listener) -> bool:
        saved = self.memory.program.saved
        return any(
            command.word == "Z" or any(each.letter in saved for each in changed_by(command))
            for command in every(Command, listener.statement)
        )

    def _go(self, each: StateSet, leaving: Exit | None, timed: bool) -> None:
        if leaving is None or leaving[0] == "SX":
            if timed:
                each.restart()
        elif isinstance(leaving[0], int):
            each.enter(leaving[0])
            self._planned, self._loop, self._awaited = False, None, None
        else:
            self.stop = Target(*leaving)
        if self.memory.waits_changed or self._every_tick:
            self._retime()
