"""What a person at the Med-PC computer can see of a running program, and send to it."""

from chamber.controllers.medstate.machine.commands import MOST_PULSES
from chamber.controllers.medstate.machine.expressions import constant, whole
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.trace import START
from chamber.controllers.medstate.session.responses import Responses
from chamber.io.rig.wiring import MAGAZINE


class Console:
    """Its ticks are the chamber's, which count from START."""

    def __init__(self, machine: Machine, responses: Responses, start: int) -> None:
        self._machine, self._responses, self._start = machine, responses, start
        memory = machine.memory
        inputs = memory.program.inputs
        awaited = [constant(each.value, memory) for each in inputs if each.kind == "K"]
        known = sorted({whole(number) for number in awaited if number is not None})
        pulses = range(1, MOST_PULSES["K"] + 1) if None in awaited else known
        self.signals = ["START", *[MAGAZINE] * bool(responses.magazines)]
        """What can be sent: START, a head entry, and the K-pulses that the program awaits."""
        self.signals += [f"K{number}" for number in pulses]

    def states(self) -> dict[int, int]:
        """Return each state set's present state."""
        return self._machine.memory.states

    def shown(self) -> dict[int, tuple[str, float]]:
        """Return the label and value that SHOW has put at each position."""
        return self._machine.memory.display or {}

    def send(self, signal: str) -> int:
        """Send one of the `signals`, and return the tick on which it arrives."""
        memory = self._machine.memory
        if signal != MAGAZINE:
            memory.send(START if signal == "START" else ("K", int(signal[1:])), memory.now + 1)
        elif not self._responses.entries:  # or else one is on its way
            self._responses.go_to_magazine(at_once=True)
        return memory.now + 1 - self._start

    def switches_within(self, ticks: int) -> bool:
        """Whether the program, if it is left alone, switches an output so soon, and goes on."""
        ahead = self._machine.foresight()
        until = ahead.memory.now + ticks
        while ahead.memory.now < until and not ahead.stop:
            ahead.run(until)
            if any(each.word in ("ON", "OFF", "CALL") for each in ahead.memory.take_effects()):
                return not ahead.stop
        return False
