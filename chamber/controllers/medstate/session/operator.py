"""What the person at the computer does, from loading a program to its start."""

from chamber.config.errors import InputError, near_miss
from chamber.controllers.medstate.language.parse import expression
from chamber.controllers.medstate.language.text import Mistake
from chamber.controllers.medstate.language.tree import Program, Variable
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.memory import Effect
from chamber.controllers.medstate.machine.trace import START, Signal
from chamber.core.clock import Clock
from chamber.io.rig.wiring import Operator


def variable_named(name: str, program: Program) -> Variable:
    """Find a variable by its VAR_ALIAS, or as the program would write it."""
    for alias, variable in program.aliases.items():
        if "".join(alias.lower().split()) == "".join(name.lower().split()):
            return variable
    try:
        if isinstance(found := expression(name, program), Variable):
            return found
    except Mistake as mistake:
        if len(name.partition("(")[0].strip()) == 1:
            raise InputError(f"'{name}': {mistake.cause}") from None
    hint = near_miss(name, [alias.lower() for alias in program.aliases])
    raise InputError(f"'{name}' is no variable, such as A(3), and no VAR_ALIAS; {hint}")


def get_ready(machine: Machine, operator: Operator, clock: Clock) -> tuple[int, list[Effect]]:
    """Run up to START, with no animal in the box. Return its tick, and the effects before it."""
    memory, pause = machine.memory, max(1, clock.ticks(operator.pause))
    effects = machine.run_unseen(pause)
    values = [(variable_named(name, memory.program), new) for name, new in operator.set.items()]
    defaults = _read(machine, values)
    _set(machine, values)
    start = pause * (2 + len(operator.test))
    memory.start = start
    for place, step in enumerate(operator.test, 2):
        memory.send(signal_of(step), pause * place)
    if operator.start:
        memory.send(START, start)
    for pulse in operator.pulses:
        memory.send(("K", pulse.k), start + clock.ticks(pulse.at))
    effects += machine.run_unseen(start - 1)
    if operator.test:  # a program may hold its defaults until the box has been tested
        pairs = zip(values, _read(machine, values), defaults, strict=True)
        _set(machine, [each for each, now, default in pairs if now == default])
    return start, effects


def signal_of(step: int | str) -> Signal:
    """Return what a step of a box test sends: an input, or a K-pulse."""
    return ("R", step) if isinstance(step, int) else ("K", int(step[1:]))


def _read(machine: Machine, values: list[tuple[Variable, float]]) -> list[float]:
    return [machine.source.function(variable)(machine.memory.now) for variable, _ in values]


def _set(machine: Machine, values: list[tuple[Variable, float]]) -> None:
    for variable, number in values:
        machine.source.assign(variable, number)
    machine.memory.waits_changed = True
