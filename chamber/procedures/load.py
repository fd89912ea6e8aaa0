"""Finds a procedure by name."""

import pkgutil
from functools import cache
from importlib import import_module
from inspect import isgeneratorfunction

from chamber.config import plugins
from chamber.config.errors import InputError, near_miss
from chamber.core.events import DETAILS
from chamber.core.procedure import Procedure
from chamber.core.tally import TRIAL_COLUMNS
from chamber.procedures import built_in

MED_PC = "med-pc"
TAKEN_NAMES = {"subject", "session", *TRIAL_COLUMNS, *DETAILS}
"""What no variable can be called, as logs already use these names."""


@cache
def built_in_procedures() -> list[str]:
    files = pkgutil.iter_modules(built_in.__path__)
    return sorted([MED_PC, *(module.name.replace("_", "-") for module in files)])


def procedure_class(name: str | type[Procedure]) -> type[Procedure]:
    """Return the procedure class that a built-in name, a "file.py:Class" or a class stands for."""
    if isinstance(name, str) and not plugins.names_a_file(name):
        if name.lower() not in (known := built_in_procedures()):
            raise InputError(f"unknown procedure '{name}'; {near_miss(name, known)}")
        package = "chamber.controllers" if name.lower() == MED_PC else built_in.__name__
        module = import_module(f"{package}.{name.lower().replace('-', '_')}")
        return plugins.class_in(module, Procedure)
    cls = plugins.load_class(name, Procedure) if isinstance(name, str) else name
    if not (isinstance(cls, type) and issubclass(cls, Procedure)):
        raise InputError(f'should be a name or "file.py:Class", not {cls!r}')
    if cls.trial is Procedure.trial:
        raise InputError(f"{cls.__name__} needs a method `trial(self, box)`")
    if any(map(isgeneratorfunction, (cls.trial, cls.start_session))):
        raise InputError(f"{cls.__name__} must not `yield`: `box.wait(seconds)` lets time pass")
    return cls


def variables_of(procedure: Procedure) -> tuple[str, ...]:
    """Check and return the names that a procedure notes under its present settings."""
    names, owner = procedure.variables, f"{type(procedure).__name__}.variables"
    if isinstance(names, str) or len(set(names)) < len(names) or "=" in "".join(names):
        raise InputError(f'{owner} should be distinct names with no "=", such as ("s",)')
    if taken := set(names) & TAKEN_NAMES:
        raise InputError(f"{owner}: logs already use the name '{min(taken)}'")
    return tuple(names)
