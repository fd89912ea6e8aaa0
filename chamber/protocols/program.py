"""A program and its rig file, as the layers of a protocol."""

import tomllib
import warnings
from pathlib import Path

from chamber.config.errors import InputError
from chamber.config.validation import dotted, validated
from chamber.controllers.medstate.language.parse import parse
from chamber.controllers.medstate.language.text import read_program
from chamber.controllers.medstate.proposal import proposed_rig
from chamber.controllers.medstate.rig_fit import check_fit
from chamber.controllers.medstate.session.stimuli import stimuli_of
from chamber.io.rig.file import Rig, load_rig
from chamber.io.rig.wiring import Wiring
from chamber.protocols.layers import Layer, layers_of

PROPOSED = "the rig, which is guessed from the names of the program's constants"


class ProposedRigWarning(UserWarning):
    """A program was loaded with no rig file."""


def program_layers(file: Path, rig: str | Path | None) -> list[Layer]:
    """Return the protocol's layers for a Med-PC program and its rig file.

    The first is what follows from the two files. The rig file's own `[protocol]` table comes next.
    """
    text = read_program(file)
    program = parse(text, str(file))
    if rig is None:
        proposal = proposed_rig(program)
        found = validated(Rig, tomllib.loads(proposal), lambda place: f"{file}: {dotted(place)}")
        warnings.warn(
            f"{file} has no rig file, so this one is guessed from its constants' names. "
            f"Check it, save it as box.toml, and give it as the rig.\n\n{proposal}",
            ProposedRigWarning,
            stacklevel=3,
        )
    elif not ((found := load_rig(rig)).inputs or found.outputs):
        raise InputError(
            f"{rig}: has no [inputs] or [outputs], which {file.name} needs to run. "
            f"Its constants' names suggest these:\n\n{proposed_rig(program)}"
        )
    try:
        check_fit(program, found)
    except InputError as error:
        raise InputError(f"{rig}: {error}") from None
    wiring = {name: found.as_table()[name] for name in Wiring.setting_names()}
    wiring["operator"].pop("stop", None)  # it becomes an end rule
    table = {
        "procedure": "med-pc",
        "assumed": [] if rig else [PROPOSED],
        "chamber": {"resolution": found.program.resolution, **found.ports(stimuli_of(program))},
        "settings": {"file": file.name, "text": text, "declared": found.roles.as_table(), **wiring},
        "end": {"program": True, "time": found.operator.stop},
    }
    named = (str(file), "--rig", str(rig)) if rig else (str(file),)
    own = layers_of(found.protocol, f"{rig or file}: protocol", Path(rig or file).parent)
    return [Layer(str(rig or file), table, named), *(own if found.protocol else [])]
