"""Digests of live code, so that an edit to anything that it uses is never missed."""

import hashlib
import sys
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from chamber.config.plugins import is_users


def digest(*values: Any) -> str:
    """Return a digest of functions and constants, and all that the functions reach by name."""
    return hashlib.sha256(_spell(values, set()).encode()).hexdigest()[:20]


def _spell(value: Any, seen: set[FunctionType]) -> str:
    if isinstance(value, FunctionType):
        return value.__qualname__ if value in seen else _function(value, seen)
    if isinstance(value, CodeType):
        code = value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
        return repr((value.co_filename, code)) + _spell(value.co_consts, seen)
    if isinstance(value, property):
        return _spell(value.fget, seen)
    if isinstance(value, partial):
        return _spell((value.func, *map(_data, (*value.args, value.keywords))), seen)
    if isinstance(value, tuple):
        return f"({','.join(_spell(item, seen) for item in value)})"
    if isinstance(value, int | float | str | None):
        return repr(value)
    return getattr(value, "__name__", type(value).__name__)


def _function(function: FunctionType, seen: set[FunctionType]) -> str:
    seen.add(function)
    if hasattr(function, "python_only"):
        return "python_only"
    if _is_pythons(function):  # some of its constants differ from one process to the next
        return function.__qualname__
    names = _names(function.__code__)
    used = [cell.cell_contents for cell in function.__closure__ or ()]
    used += [function.__globals__[name] for name in names if name in function.__globals__]
    modules = set()
    for value in used:  # it grows meanwhile, to follow `package.module.name`
        if isinstance(value, ModuleType) and value not in modules:
            modules.add(value)
            used += [vars(value)[name] for name in names if name in vars(value)]
    defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
    if is_users(function.__code__.co_filename):
        used = list(map(_data, used))
    return _spell((function.__code__, defaults, *used), seen)


def _is_pythons(function: FunctionType) -> bool:
    package = function.__globals__.get("__name__", "").partition(".")[0]
    return package in sys.stdlib_module_names and not is_users(function.__code__.co_filename)


def _data(value: Any) -> Any:
    """Spell out a list or the like. Compiled code cannot use one, but a sweep's measure can."""
    plain = value.tolist() if isinstance(value, np.ndarray) else value
    return repr(plain) if isinstance(plain, list | dict) else value


def _names(code: CodeType) -> list[str]:
    inner = [_names(const) for const in code.co_consts if isinstance(const, CodeType)]
    return sorted({*code.co_names}.union(*inner))
