"""The agents to be fitted, and which of their settings are free."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chamber.config.errors import InputError, near_miss
from chamber.config.validation import dotted, validated
from chamber.core.bird.agent import Agent
from chamber.fitting.parameters import Parameter, alternatives, parameters
from chamber.protocols.agents import describe, kind_of
from chamber.simulation.study import AgentLike

Agents = AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike]


@dataclass(frozen=True)
class Model:
    label: str
    bird: Agent
    """It has the fixed settings, and first guesses for the others."""
    free: dict[str, Parameter]
    alternatives: dict[str, list[Any]] = field(default_factory=dict)
    """The settings with a few values, each of which is to be tried."""
    fixed: frozenset[str] = frozenset()


def models_of(agents: Agents, fixed: Mapping[str, Any]) -> list[Model]:
    """Return a model for each agent. A setting in `fixed` goes to every agent that has it."""
    fixed = {name.removeprefix("agent."): value for name, value in fixed.items()}
    if isinstance(agents, Mapping):
        kinds = {str(label): _kind(each) for label, each in agents.items()}
    else:
        given = agents if isinstance(agents, list | tuple) else [agents]
        kinds = {label_of(each): _kind(each) for each in given}
        if len(kinds) < len(given):
            raise InputError("two agents have the same name: give a dict, with a label for each")
    if not kinds:
        raise InputError("name at least one agent to fit")
    known = dict.fromkeys(name for cls, _ in kinds.values() for name in cls.setting_names())
    for name in fixed:
        if name not in known:
            raise InputError(f"'{name}' is no setting of these agents; {near_miss(name, known)}")
    return [_model(label, *kind, fixed) for label, kind in kinds.items()]


def label_of(agent: Any) -> str:
    if isinstance(agent, Agent):
        agent = describe(agent)["name"]
    return Path(str(getattr(agent, "__name__", agent))).name.rpartition(":")[2]


def _kind(agent: object) -> tuple[type[Agent], dict[str, Any]]:
    if isinstance(agent, str | Path):
        return kind_of(agent)
    if isinstance(agent, Agent):
        return type(agent), agent.as_table()
    if isinstance(agent, type) and issubclass(agent, Agent):
        return agent, {}
    raise InputError(f"an agent is a name or one chamber.Agent, not {agent!r}")


def _model(label: str, cls: type[Agent], given: dict[str, Any], fixed: Mapping[str, Any]) -> Model:
    own = {name: value for name, value in fixed.items() if name in cls.setting_names()}
    bird = validated(cls, given | own, lambda place: f"{label}: {dotted(place) or 'settings'}")
    free = {n: each for n, each in parameters(bird).items() if n.partition("[")[0] not in own}
    # A value from an agent file or a ready-made bird is no guess: it says which model is meant.
    tried = {n: values for n, values in alternatives(bird).items() if n not in given | own}
    return Model(label, bird, free, tried, frozenset(own))
