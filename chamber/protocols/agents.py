"""Finds an agent by name, and gives it its settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_origin

import numpy as np

from chamber.config import plugins
from chamber.config.errors import InputError, near_miss
from chamber.config.settings import hints
from chamber.config.toml import read_toml
from chamber.config.validation import Place, dotted, validated
from chamber.core.bird.agent import Agent


def built_in_agents() -> dict[str, Path]:
    files = sorted((plugins.BUNDLED / "agents").glob("*.py"))
    return {file.stem.replace("_", "-"): file for file in files}


def agent_class(name: str) -> type[Agent]:
    if plugins.names_a_file(name):
        return plugins.load_class(name, Agent)
    known = built_in_agents()
    if name.lower() not in known:
        raise InputError(f"unknown agent '{name}'; {near_miss(name, known)}")
    return plugins.load_class(str(known[name.lower()]), Agent)


def kind_of(name: str | Path) -> tuple[type[Agent], dict[str, Any]]:
    """Find the class that `name` stands for, and its settings if it is an agent file.

    An agent file is what a protocol's `[agent]` table would hold: a `name`, and settings.
    """
    file = Path(name)
    if file.suffix.lower() != ".toml":
        return agent_class(str(name)), {}
    settings = read_toml(file)
    kind = settings.pop("name", None)
    if not isinstance(kind, str):
        raise InputError(f'{file}: is no agent file: it lacks a line such as name = "discounter"')
    try:
        cls = agent_class(str(file.parent / kind) if plugins.names_a_file(kind) else kind)
    except InputError as error:
        raise type(error)(f"{file}: name: {error}") from error.__cause__
    birds_of(cls, settings, lambda place: f"{file}: {dotted(place) or 'settings'}")
    return cls, settings


def agent(name: str | Path | type[Agent], **settings: Any) -> Any:
    """Make a pigeon from a built-in's name, a class, "file.py:Class" or an agent file.

    A list in place of a setting's value gives a list of pigeons, one for each value.
    """
    cls, saved = (name, {}) if isinstance(name, type) else kind_of(name)
    settings, label = saved | settings, name.__name__ if isinstance(name, type) else name
    flock = birds_of(cls, settings, lambda place: f"{label}: {dotted(place) or 'settings'}")
    return flock if _per_bird(type(flock[0]), settings) else flock[0]


def birds_of(
    cls: type[Agent], settings: dict[str, Any], locate: Callable[[Place], str]
) -> list[Agent]:
    """Make one agent, or one for each value of the settings that are lists."""
    varying = _per_bird(cls, settings)
    if len({len(values) for values in varying.values()}) > 1 or not all(varying.values()):
        lengths = ", ".join(f"{key} has {len(values)}" for key, values in varying.items())
        raise InputError(f"{locate(())}: give one value for each bird ({lengths})")
    changes = [dict(zip(varying, row, strict=True)) for row in zip(*varying.values(), strict=True)]
    return [validated(cls, settings | change, locate) for change in changes or [{}]]


def _per_bird(cls: type[Agent], settings: dict[str, Any]) -> dict[str, list[Any]]:
    lists = {k: v for k, v in settings.items() if isinstance(v, list | tuple | range | np.ndarray)}
    return {
        k: list(v) for k, v in lists.items() if get_origin(hints(cls).get(k)) not in (list, tuple)
    }


def describe(bird: Agent) -> dict[str, Any]:
    """Return the arguments of `agent` that make this bird again."""
    reference = plugins.reference_to(type(bird))
    file = plugins.split(reference)[0]
    built_in = file.parent == plugins.BUNDLED / "agents"
    return {"name": file.stem.replace("_", "-") if built_in else reference, **bird.as_table()}
