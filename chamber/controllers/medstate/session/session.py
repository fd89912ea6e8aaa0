"""One session: the machine on one side, the chamber on the other."""

from collections.abc import Iterator

from chamber.config.errors import InputError
from chamber.controllers.medstate.language.parse import expression
from chamber.controllers.medstate.language.tree import Program, state_names
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.memory import Effect, Memory
from chamber.controllers.medstate.session.console import Console
from chamber.controllers.medstate.session.food import Food
from chamber.controllers.medstate.session.magazine import Magazine
from chamber.controllers.medstate.session.operator import get_ready
from chamber.controllers.medstate.session.responses import Responses
from chamber.controllers.medstate.session.stimuli import Stimuli, routines
from chamber.core.box.chamber import Chamber
from chamber.core.events import CODE, STATE
from chamber.io.rig.wiring import MAGAZINE, Wiring

LONGEST_RUN = 20_000
"""Ticks that the machine may get ahead of the chamber, whose clock must be seen to move."""
UNWIRED = {"ON": "output_on", "OFF": "output_off"}


def logged_states(program: Program, wiring: Wiring) -> list[str]:
    return state_names(each for each in program.state_sets if each.number in wiring.program.states)


def words(program: Program, wiring: Wiring) -> list[str]:
    """Return the details of a session's `state` and `code` events."""
    return [MAGAZINE, *UNWIRED.values(), *routines(program), *logged_states(program, wiring)]


class ProgramSession:
    """The chamber's clock starts at START. The machine's starts earlier, at loading."""

    def __init__(self, memory: Memory, wiring: Wiring, box: Chamber) -> None:
        program, clock, running = memory.program, box.clock, wiring.program
        if round(running.resolution * 1e6) != clock.microseconds:
            raise InputError(
                "program.resolution and chamber.resolution differ; "
                "change the resolution under [program] in the rig file, or set both"
            )
        self._box, self._panel = box, box.panel(words(program, wiring))
        self._trial, self._logged = running.trial, set(logged_states(program, wiring))
        self._wired = wiring.wired_outputs
        self._noted: dict[str, float] = {}

        gauges = {name: expression(text, program) for name, text in running.variables.items()}
        self.machine = Machine(memory, {self._trial, *self._logged}, gauges)
        self._start, before = get_ready(self.machine, wiring.operator, clock)
        self._fixtures = set(memory.locked)
        """Outputs that were locked on before START, as a fan is, and so are meant to stay on."""
        self._stimuli = Stimuli(wiring, program, box, before)
        self._food = Food(wiring, self.machine, self._panel, clock)
        self._responses = Responses(wiring, self.machine, self._panel, box)
        self._magazine = Magazine(wiring, self.machine, self._panel.senses, self._responses)
        self._trials, self._by_hand = self._play(), False

    def console(self) -> Console:
        """Give it to a person, who may act on any tick, so that the machine cannot run ahead."""
        self._by_hand = True
        return Console(self.machine, self._responses, self._start)

    def run_to_next_trial(self) -> None:
        next(self._trials, None)

    def end(self) -> None:
        self._food.cut_off(self._start)

    def _play(self) -> Iterator[None]:
        """Run the session, and pause wherever a trial starts."""
        machine, responses = self.machine, self._responses
        machine.run(self._start)
        machine.read_gauges()
        first = True
        while True:
            effects = machine.memory.take_effects()
            # What ends on this tick belongs to the old trial, and what begins to the new one.
            fed = self._food.finish(effects)
            if fed and not responses.entries:  # a program may listen only once the food is over
                responses.go_to_magazine()
            new_trial = self._starts_trial(effects, first, fed)
            if new_trial and not machine.stop:
                self._stimuli.show(machine.outputs, only_off=True)
                yield
                self._noted.clear()
                responses.start_trial()
            if effects or first or self._box.clock.now >= self._stimuli.tone_ends:
                self._apply(effects)
            if not (new_trial and machine.stop):  # those values are of a trial that never comes
                self._note()
            if machine.stop:
                self._end()
                return
            if not responses.entries and self._magazine.beckons():
                responses.go_to_magazine()
            first = False
            self._step()

    def _starts_trial(self, effects: list[Effect], first: bool, fed: bool) -> bool:
        if self._trial == "reward":
            return first or fed
        begun = [f"output {what}" for word, what, _ in effects if word == "ON"]
        begun += [str(what) for word, what, _ in effects if word in ("STATE", "Z")]
        if first:  # what starts a trial may have come before START, and still hold
            begun += [each.state.name for each in self.machine.sets]
            begun += [f"output {port}" for port in self.machine.outputs]
        return self._trial in begun

    def _apply(self, effects: list[Effect]) -> None:
        for word, what, number in effects:
            if word == "CALL":
                self._panel.log(CODE, str(what), number)
                self._stimuli.call(str(what), number)
            elif word == "STATE" and what in self._logged:
                self._panel.log(STATE, str(what))
            elif word in UNWIRED and what not in self._wired:
                self._panel.log(CODE, UNWIRED[word], float(what))
        self._stimuli.show(self.machine.outputs)
        if not self.machine.stop and (feeders := self._food.switched_on(effects)):
            self._responses.go_to_magazine()
            self._food.begin(feeders, self._responses.take_earner())

    def _note(self) -> None:
        for name, reading in self.machine.readings.items():
            if reading is not None and reading != self._noted.get(name):
                self._noted[name] = reading
                self._box.note(name, reading)

    def _step(self) -> None:
        """Go to the end of the next tick on which the program or the animal does something."""
        machine, memory, panel, start = self.machine, self.machine.memory, self._panel, self._start
        responses, due = self._responses, self._due()
        # A peck that changes nothing outside the program needs no more attention than this.
        goes_on = not (responses.magazines or machine.readings or self._food.is_on)
        while True:
            quiet = start + panel.quiet_until()
            last = quiet - 1 if quiet <= due else due
            machine.run(memory.now + 1 if self._by_hand and memory.now < last else last)
            if memory.effects or machine.stop or memory.now == due:
                panel.wait_until(memory.now - start)
                break
            if memory.now < last:
                panel.wait_until(memory.now - start)
                due = self._due()  # a person may have sent the animal to the magazine
                continue
            panel.wait_until(quiet - start)
            responses.peck()
            if memory.effects or machine.stop or memory.now == due or not goes_on:
                break
        responses.log_entries()

    def _due(self) -> int:
        """Return the next tick on which something is to happen outside the program."""
        now = self.machine.memory.now
        due = min(now + LONGEST_RUN, self._magazine.next_look)
        for tick in (
            self._food.ends,
            self._start + self._stimuli.tone_ends,
            *self._responses.entries,
        ):
            if now < tick < due:
                due = tick
        return due

    def _end(self) -> None:
        memory = self.machine.memory
        locked = memory.locked - self._fixtures
        for port in sorted(locked & memory.switched.keys() & self._wired.keys()):
            if (name := self._wired[port].name) not in ("house", "fan"):
                text = f"output {port} ({name}) is locked on, and so stays on after the session"
                memory.remark("output-left-on", memory.switched[port], text)
        chose, rewarded = self._panel.trial_has_outcome
        self._panel.end_session(cut_short=not (rewarded or (chose and self._trial != "reward")))
