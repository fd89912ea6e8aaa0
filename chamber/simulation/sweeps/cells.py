"""A sweep's cells: each one set of settings, checked before anything runs."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from math import prod
from typing import Any

from chamber.config.errors import InputError
from chamber.config.settings import same
from chamber.config.validation import dotted, validated
from chamber.core.bird.agent import Agent
from chamber.simulation.plan import Plan
from chamber.simulation.study import AgentLike, flock

MOST_CELLS = 100_000

Vary = Mapping[str, Iterable[Any]] | Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Cell:
    labels: dict[str, Any]
    plan: Plan
    agents: list[Agent]
    """One for all the replicates, or one for each."""

    @property
    def classes(self) -> tuple[Any, Any]:
        return type(self.plan.protocol.phases[0].settings), type(self.agents[0])


def cells_of(plan: Plan, vary: Vary, agent: AgentLike | None) -> list[Cell]:
    flocks: dict[Any, list[Agent]] = {}
    cells, seeds = [], set[int]()
    for settings in _crossed(vary):
        labels = {name: _label(value) for name, value in settings.items()}
        if (seed := _seed(plan, labels)) in seeds:
            raise InputError("vary: two cells have the same settings; use replicates to repeat one")
        seeds.add(seed)
        own = {name: value for name, value in settings.items() if name.split(".")[0] == "agent"}
        changes = {name: value for name, value in settings.items() if name not in own}
        protocol = plan.protocol.changed(changes) if changes else plan.protocol
        given = own.pop("agent", own.pop("agent.name", agent))
        own = {name.removeprefix("agent."): value for name, value in own.items()}
        cell_plan = replace(plan, protocol=protocol, seed=seed)
        if protocol.birds:
            cells += _for_each_bird(labels, cell_plan, given, own)
            continue
        if (key := given if isinstance(given, str) else id(given)) not in flocks:
            flocks[key] = flock(plan.protocol, given, None)
        cells.append(Cell(labels, cell_plan, _changed(flocks[key], own)))
    return cells


def _for_each_bird(
    labels: dict[str, Any], plan: Plan, agent: AgentLike | None, changes: dict[str, Any]
) -> list[Cell]:
    """Split a cell by the protocol's `[birds]`. They share its seed, so that yoked ones agree."""
    birds = plan.protocol.birds
    flocked = zip(birds, flock(plan.protocol, agent, None), strict=True)
    agents = {name: _changed([each], changes)[0] for name, each in flocked}
    return [
        Cell(labels | {"bird": name}, replace(plan, protocol=own, agents=agents), [agents[name]])
        for name, own in birds.items()
    ]


def _changed(birds: list[Agent], changes: dict[str, Any]) -> list[Agent]:
    if len(set(map(type, birds))) > 1:
        raise InputError("the birds of a cell are of one kind; to compare kinds, vary `agent`")
    tables = [bird.as_table() | changes for bird in birds]
    if all(same(table, tables[0]) for table in tables[1:]):
        tables = tables[:1]
    return [
        validated(type(birds[0]), table, lambda at: f"vary: {dotted(('agent', *at))}")
        for table in tables
    ]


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
    """Return what stands in the result's column for a setting."""
    if isinstance(value, Agent | type):
        return value.__name__ if isinstance(value, type) else repr(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value


def _seed(plan: Plan, labels: dict[str, Any]) -> int:
    """Make a cell's seed from its settings, so that it does not depend on the other cells."""
    plain = {name: float(v) if type(v) is int else v for name, v in labels.items()}
    text = json.dumps([plan.seed, plain], sort_keys=True, default=str)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])
