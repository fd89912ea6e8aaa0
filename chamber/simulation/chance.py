"""Keeps a run repeatable: a plug-in may take chance only from the streams that it is given."""

import inspect
import linecache
import random
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from chamber.config import plugins
from chamber.config.errors import PluginError
from chamber.config.settings import Settings, per_class, same

_CAUSE = (
    "this takes chance from `random` or `numpy.random`, so that one seed would give other logs "
    "each time; use box.chance(p) or box.rng in a procedure, and view.rng in a pigeon"
)
_NEW_GENERATOR = r"\b(default_rng|RandomState|random\.Random)\(\s*\)"
_DRAW_ON_LOADING = r"\w+ *=[^#]*(?<![\w.])((np|numpy)\.)?random\.(?!default_rng|[A-Z])\w+\("


@contextmanager
def own_chance_only(*parts: Settings) -> Iterator[None]:
    """Refuse a user's agent or procedure that draws from any other generator meanwhile."""
    users = [part for part in parts if not plugins.is_built_in(type(part))]
    # Other threads, such as Dask's, use `random` too.
    alone = all(
        each is threading.current_thread() or each.name == "watchdog"
        for each in threading.enumerate()
    )
    stdlib = alone or any(map(_imports_random, users))
    before = _states(users, stdlib)
    yield
    if not same(before, _states(users, stdlib)):
        raise _refusal(users)


def fresh_copy[S: Settings](template: S) -> S:
    """Make a copy to run. A user's class that starts out differently each time is refused."""
    if plugins.is_built_in(type(template)):
        return template.fresh()
    _refuse_unseeded_source(type(template))
    with own_chance_only(template):
        first, second = template.fresh(), template.fresh()
    if not same(_generators(vars(first).values()), _generators(vars(second).values())):
        raise _refusal([template])
    return first


@per_class
def _refuse_unseeded_source(cls: type) -> None:
    """Refuse chance that no generator's state would show: a new one's, or a draw on loading."""
    try:
        file, (lines, first) = inspect.getfile(cls), inspect.getsourcelines(cls)
    except OSError, TypeError:  # as for a class that was typed at a prompt
        return
    whole = linecache.getlines(file)
    is_seeded = any("seed(" in line for line in whole)
    is_plugin = plugins.portable(cls) is not cls  # any other file may do more than define it
    for number, line in enumerate(whole, 1):
        if first <= number < first + len(lines):
            is_unseeded = bool(re.search(_NEW_GENERATOR, line.partition("#")[0]))
        else:
            is_unseeded = is_plugin and not is_seeded and bool(re.match(_DRAW_ON_LOADING, line))
        if is_unseeded:
            raise plugins.at_line(file, number, _CAUSE)


def _states(parts: list[Settings], stdlib: bool) -> list[Any]:
    """List the states of the global generators, and of any in the parts' files or classes."""
    if not parts:
        return []
    scopes = [
        vars(each)
        for p in parts
        for each in (type(p), sys.modules.get(type(p).__module__, type(p)))
    ]
    held = _generators(value for scope in scopes for value in list(scope.values()))
    return [hash(random.getstate()[1]) * stdlib, np.random.get_state()[1:], held]


def _imports_random(part: Settings) -> bool:
    """Whether its code has Python's `random`, or one of that module's functions, to hand."""
    scope = vars(sys.modules.get(type(part).__module__, type(part)))
    owners = (
        getattr(value, "__self__", value)
        for value in list(scope.values())
        if callable(value) or value is random
    )
    return any(owner is random or type(owner) is random.Random for owner in owners)


def _generators(values: Iterable[object]) -> list[Any]:
    """List the state of each of these values that is a random generator."""
    states: list[Any] = []
    for value in values:
        if isinstance(value, np.random.Generator):
            states.append(repr(value.bit_generator.state))
        elif isinstance(value, np.random.RandomState):
            states.append(value.get_state()[1:])
        elif type(value) is random.Random:
            states.append(hash(value.getstate()[1]))
    return states


def _refusal(parts: list[Settings]) -> PluginError:
    names = [plugins.reference_to(type(part)) for part in parts]
    for file in (plugins.split(name)[0] for name in names):
        lines = linecache.getlines(str(file))
        for number, line in enumerate(lines, 1):
            if re.search(r"(?<![\w.])(?:(?:np|numpy)\.)?random\.\w+\(|default_rng\(", line):
                return plugins.at_line(str(file), number, _CAUSE)
    return PluginError(f"{' or '.join(names)}: {_CAUSE}")
