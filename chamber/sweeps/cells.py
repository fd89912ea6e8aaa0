"""A sweep's cells: each one set of settings, checked before anything runs."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from math import prod
from typing import Any

from chamber.birds.agent import Agent
from chamber.errors import InputError
from chamber.parts.validation import dotted, validated
from chamber.simulation.study import AgentLike, flock
from chamber.simulation.subject import Plan

MOST_CELLS = 100_000

Vary = Mapping[str, Iterable[Any]] | Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Cell:
    labels: dict[str, Any]
    plan: Plan
    agent: Agent

    @property
    def classes(self) -> tuple[Any, Any]:
        return type(self.plan.protocol.phases[0].settings), type(self.agent)


def cells_of(plan: Plan, vary: Vary, agent: AgentLike | None) -> list[Cell]:
    birds: dict[Any, Agent] = {}
    cells = []
    for settings in _crossed(vary):
        labels = {name: _label(value) for name, value in settings.items()}
        own = {name: value for name, value in settings.items() if name.split(".")[0] == "agent"}
        changes = {name: value for name, value in settings.items() if name not in own}
        protocol = plan.protocol.changed(changes) if changes else plan.protocol
        given = own.pop("agent", own.pop("agent.name", agent))
        if (key := given if isinstance(given, str) else id(given)) not in birds:
            birds[key] = flock(plan.protocol, given, 1)[0]
        table = birds[key].as_table() | {n.removeprefix("agent."): v for n, v in own.items()}
        bird = validated(type(birds[key]), table, lambda at: f"vary: {dotted(('agent', *at))}")
        cells.append(Cell(labels, replace(plan, protocol=protocol, seed=_seed(plan, labels)), bird))
    if len({cell.plan.seed for cell in cells}) < len(cells):
        raise InputError("vary: two cells have the same settings; use replicates to repeat one")
    return cells


def _crossed(vary: Vary) -> list[Mapping[str, Any]]:
    if not isinstance(vary, Mapping):
        size, cells = len(vary), iter(vary)
    else:
        for name, values in vary.items():
            if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
                raise InputError(f"vary: {name}: should be a list of values, not {values!r}")
        lists = [list(islice(values, MOST_CELLS + 1)) for values in vary.values()]
        size = prod(map(len, lists))
        cells = (dict(zip(vary, values, strict=True)) for values in product(*lists))
    if not 0 < size <= MOST_CELLS:
        found = "more" if size else "none"
        raise InputError(f"vary: a sweep has from 1 to {MOST_CELLS:,} cells, and this has {found}")
    return list(cells)


def _label(value: Any) -> Any:
    """What stands in the result's column for a setting."""
    if isinstance(value, Agent | type):
        return value.__name__ if isinstance(value, type) else repr(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value


def _seed(plan: Plan, labels: dict[str, Any]) -> int:
    """Cells are independent, and each is the same whichever others are swept with it."""
    plain = {name: float(v) if type(v) is int else v for name, v in labels.items()}
    text = json.dumps([plan.seed, plain], sort_keys=True, default=str)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])
