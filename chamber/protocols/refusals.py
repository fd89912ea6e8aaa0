"""Refuses protocols in which something that the user wrote would silently do nothing."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile

from chamber.config.errors import InputError, near_miss
from chamber.config.settings import same
from chamber.config.validation import Place
from chamber.core.procedure import Procedure
from chamber.protocols import layers
from chamber.protocols.file import BirdTable, PhaseTable, ProtocolFile, Table
from chamber.protocols.layers import OVERRIDES, Layer

Locate = Callable[[Place], str]


def refuse_overridden(stack: Sequence[Layer], tables: Sequence[PhaseTable]) -> None:
    """Refuse a file's value if every phase that it inherits has one of its own."""
    files = [layer for layer in stack if layer.origin != OVERRIDES]
    phases = [phase.as_table() for phase in tables]
    for phase in phases:
        if phase["until"]["sessions"] or phase["until"]["stability"]:
            phase["sessions"] = None
    for layer in takewhile(lambda each: "phases" not in each.table, reversed(files)):
        own = {k: v for k, v in layer.table.items() if k in ("settings", "end", "sessions")}
        for name, _ in layers.leaves(own):
            if all(sets(phase, name) for phase in phases):
                raise InputError(
                    f"{layer.origin}: {name}: would do nothing, as every phase that this file "
                    "inherits sets its own; give it [[phases]] of its own, or phases = []"
                )


def sets(table: Table, name: str) -> bool:
    """Whether a phase's or a bird's table gives a value to the field with this dotted name."""
    return layers.overlaps(layers.override({name: None}), table)


def refuse_set_twice(row: BirdTable, phase: PhaseTable, place: str) -> None:
    """Refuse a field that both a bird and one of its phases set."""
    for name, _ in layers.leaves({"settings": row.settings, "end": row.end}):
        if sets(phase.as_table(), name):
            raise InputError(
                f"{place}.{name}: the phase '{phase.name}' sets this too; give it in just one"
            )


def refuse_idle_start(
    settings: Procedure, reset: Sequence[str], first: Procedure, file: ProtocolFile, place: str
) -> None:
    """Refuse a later phase's own start for state that carries over from the phase before."""
    starts = [first]
    with suppress(ValueError):  # the protocol's own settings need not be complete
        starts.append(type(settings)(**file.settings))
    for name in set(settings.state_names()) - set(reset):
        if not any(same(getattr(settings, name), getattr(start, name)) for start in starts):
            raise InputError(
                f"{place}: gives `{name}` a new start, but it carries over from the phase before; "
                f'add reset = ["{name}"]'
            )


def refuse_unused_values(stack: Sequence[Layer], values: Table, locate: Locate) -> None:
    """Refuse one of the `values` of stages that no field of any phase or bird takes."""
    used = re.findall(r"'\$(.+?)'", repr([layer.table for layer in stack]))
    for name in (name for name in values if name not in used):
        meant = near_miss(name, dict.fromkeys(used)) if used else "use it, or take it out"
        cause = f'would do nothing, as no field says "${name}"; {meant}'
        raise InputError(f"{locate(('values', name))}: {cause}")


def check_partners(
    partners: Mapping[str, Sequence[str]], rows: Mapping[str, BirdTable], locate: Locate
) -> None:
    """Refuse a bird that is yoked to an unknown one, or by way of others to itself."""
    for bird, names in partners.items():
        for name in (name for name in names if name not in rows):
            cause = f"is yoked to '{name}', who is not in [birds]; {near_miss(name, rows)}"
            raise InputError(f"{locate(('birds', bird))}: {cause}")
    try:
        TopologicalSorter(partners).prepare()
    except CycleError as error:
        ring = " -> ".join(reversed(error.args[1]))
        raise InputError(f"{locate(('birds',))}: are yoked in a loop: {ring}") from None
