"""A fitted bird as a TOML file that `run`, `check` and `sweep` take."""

import os
from contextlib import suppress
from math import isnan
from pathlib import Path

from chamber.config import plugins
from chamber.config.toml import as_toml
from chamber.core.bird.agent import Agent
from chamber.fitting.estimates import ESTIMATED, NO_DATA, Estimate
from chamber.fitting.fitted_bird import FittedBird
from chamber.protocols.agents import describe


def agent_file(fitted: FittedBird, confidence: float, folder: Path) -> str:
    """Return the agent file for `folder`, with comments that say where each value comes from."""
    bird, choices = fitted.bird, fitted.history.choices
    lines = [
        f"# Fitted to {fitted.subject!r}: {len(choices):,} session(s), "
        f"{choices.sum():,} free choices.",
        _name_line(bird, folder),
    ]
    for name, value in bird.as_table().items():
        if value is not None:
            lines.append(f"{name} = {as_toml(value)}  # {_origin(fitted, name, confidence)}")
    return "\n".join(lines) + "\n"


def _name_line(bird: Agent, folder: Path) -> str:
    """Return the line that names the agent. A plug-in is named by its path from `folder`."""
    cls, name = type(bird), describe(bird)["name"]
    if cls.__module__ == "__main__" or "<locals>" in cls.__qualname__:
        # Loading it from there would run the user's whole script again, or not find it.
        return f'name = "FILE.py:{cls.__name__}"  # put the class in a file, and name that here'
    if plugins.names_a_file(name):
        file = plugins.split(name)[0].resolve()
        with suppress(ValueError):  # Windows has no path from one drive to another
            file = Path(os.path.relpath(file, folder.resolve()))
        name = f"{file.as_posix()}:{cls.__name__}"
    return f"name = {as_toml(name)}"


def _origin(fitted: FittedBird, name: str, confidence: float) -> str:
    """Say where a setting's value comes from. That of a list is said for each item."""
    if name in fitted.leads or fitted.tables.get(name):
        return ESTIMATED
    if name in fitted.tables:
        return f"not estimated: {NO_DATA}"
    own = [each for each in fitted.estimates.values() if each.parameter.partition("[")[0] == name]
    return " | ".join(_described(each, confidence) for each in own) or "as given"


def _described(found: Estimate, confidence: float) -> str:
    if isnan(found.estimate):
        return f"not estimated: {found.status}"
    if isnan(found.low):
        return found.status
    return f"{found.status}; {100 * confidence:g}%: {found.low:.4g} to {found.high:.4g}"
