"""Whether a rig file's names and numbers are the program's."""

from chamber.config.errors import InputError
from chamber.controllers.medstate.findings import may_give
from chamber.controllers.medstate.language.parse import expression
from chamber.controllers.medstate.language.text import Mistake
from chamber.controllers.medstate.language.tree import Program, state_names
from chamber.controllers.medstate.session.operator import variable_named
from chamber.controllers.medstate.session.session import words
from chamber.core.events import DETAILS
from chamber.core.tally import TRIAL_COLUMNS
from chamber.io.rig.file import Data, Rig
from chamber.io.rig.wiring import Wiring


def check_fit(program: Program, wiring: Wiring) -> None:
    """Raise an error that begins with the rig file's field at fault."""
    running = wiring.program
    for name in wiring.operator.set:
        try:
            variable_named(name, program)
        except InputError as error:
            raise InputError(f"operator.set: {error}") from None
    taken = {"subject", "session", *TRIAL_COLUMNS, *DETAILS, *words(program, wiring)}
    for name, text in running.variables.items():
        if name in taken:
            raise InputError(f"program.variables: logs already use the name '{name}'")
        try:
            expression(text, program)
        except Mistake as mistake:
            raise InputError(f"program.variables.{name}: {mistake.cause}") from None
    if missing := set(running.states) - {each.number for each in program.state_sets}:
        raise InputError(f"program.states: the program has no state set S.S.{min(missing)}")
    if cause := _why_no_trial(program, running.trial):
        raise InputError(f"program.trial: the program {cause} {running.trial}")
    if isinstance(wiring, Rig):
        for field, letter in _arrays(wiring.data):
            if letter not in program.sizes:
                raise InputError(f"data.{field}: the program has no array {letter}")
            if letter not in program.saved:
                raise InputError(
                    f"data.{field}: the program's DISKVARS leaves out {letter}, so its data file "
                    "would lack those events"
                )


def _arrays(data: Data) -> list[tuple[str, str]]:
    """List the arrays that the rig file reads events from, each after the field that names it."""
    if data.layout == "array-per-event":
        return [("codes", code.strip().upper()) for code in data.codes]
    return list(data.arrays.items())


def _why_no_trial(program: Program, trial: str) -> str:
    if trial.startswith("S.S.") and trial not in state_names(program.state_sets):
        return "has no state"
    if trial.startswith("Z") and not may_give(program, int(trial[1:]), "Z"):
        return "never sends"
    if trial.startswith("output") and not may_give(program, int(trial.split()[1]), "ON", "LOCKON"):
        return "never turns on"
    return ""
