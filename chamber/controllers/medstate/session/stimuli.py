"""What the animal sees and hears of a program's outputs, food apart."""

from chamber.controllers.medstate.language.tree import Program
from chamber.controllers.medstate.machine.memory import Effect
from chamber.core.box.chamber import Chamber
from chamber.core.clock import FOREVER
from chamber.core.ports import UNLIT, WHITE
from chamber.io.rig.wiring import FEEDERS, Output, Wiring

Look = tuple[int, bool] | None
"""A port's colour, and whether it is available. None is dark."""

# The meanings of these routines are inferred from their names, and from programs' comments.
_SWITCHES = {
    **dict.fromkeys(["onfreq", "onamp", "ondur"], ("tone", True)),
    "toneoff": ("tone", False),
    "clickon": ("click", True),
    "clickoff": ("click", False),
    "shockon": ("shock", True),
    "shockoff": ("shock", False),
}


def routines(program: Program) -> list[str]:
    return sorted({each.text for each in program.commands if each.word == "CALL"})


def stimuli_of(program: Program) -> list[str]:
    """Return the chamber's ports that inline Pascal switches."""
    return sorted({_SWITCHES[n.lower()][0] for n in routines(program) if n.lower() in _SWITCHES})


class Stimuli:
    """A key is available while it is lit, a lever while it is out, and any other input always."""

    def __init__(
        self, wiring: Wiring, program: Program, box: Chamber, before: list[Effect]
    ) -> None:
        """Set up the stimuli from what the program did `before` START."""
        self._box = box
        self._keys = set(wiring.keys.values())
        self._outputs: dict[str, dict[int, Output]] = {
            name: {} for name in [*sorted(self._keys), *stimuli_of(program)]
        }
        for number, output in wiring.wired_outputs.items():
            if output.name not in FEEDERS:
                self._outputs.setdefault(output.name, {})[number] = output
        self._ports = {name: box.port(name) for name in self._outputs}
        self._shown: dict[str, Look] = dict.fromkeys(self._outputs)
        self._looks: dict[tuple[frozenset[int], frozenset[str]], list[Look]] = {}
        self._sounding: set[str] = set()
        self._tone_length = FOREVER
        self.tone_ends = FOREVER
        for word, what, value in before:
            if word == "CALL":
                self._set_up(str(what), value)

    def _set_up(self, routine: str, value: float) -> None:
        """Apply the part of a call that lasts, even from before START."""
        if routine.lower() in ("setdur", "ondur") and value >= 0:
            self._tone_length = max(1, self._box.clock.ticks(value / 1000))

    def call(self, routine: str, value: float) -> None:
        routine, clock = routine.lower(), self._box.clock
        self._set_up(routine, value)
        if routine in _SWITCHES:
            name, on = _SWITCHES[routine]
            (self._sounding.add if on else self._sounding.discard)(name)
            if name == "tone":
                self.tone_ends = clock.now + self._tone_length if on else FOREVER

    def show(self, switched: frozenset[int], only_off: bool = False) -> None:
        """Bring the chamber into line with the outputs that are `switched` on."""
        if self._box.clock.now >= self.tone_ends:
            self.call("ToneOff", 0.0)
        on = switched, frozenset(self._sounding)
        if not (looks := self._looks.get(on)):
            looks = self._looks[on] = [self._look(name, switched) for name in self._ports]
        for (name, port), look in zip(self._ports.items(), looks, strict=True):
            if look != self._shown[name] and not (look and only_off):
                self._shown[name] = look
                if look:
                    self._box.light(port, *look)
                else:
                    self._box.dark(port)

    def _look(self, name: str, switched: frozenset[int]) -> Look:
        outputs = self._outputs[name]
        if name in self._sounding:
            return WHITE, False
        if not outputs:
            return (UNLIT, True) if name in self._keys else None
        on = [output.colour for number, output in outputs.items() if number in switched]
        retracts = any(output.colour == UNLIT for output in outputs.values())
        return (min(on), name in self._keys and (UNLIT in on or not retracts)) if on else None
