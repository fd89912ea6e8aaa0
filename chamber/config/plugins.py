"""Loads agents and procedures from Python files, and traces errors back to their lines."""

import hashlib
import importlib.util
import linecache
import sys
import sysconfig
import traceback
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from chamber.config.errors import InputError, PluginError, near_miss

PACKAGE = Path(__file__).resolve().parent.parent
BUNDLED = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent
"""The folder that holds `agents/` and `protocols/`: inside a wheel, or beside a checkout's."""

_sources: dict[str, tuple[str, str]] = {}


def load_class[T](reference: str, base: type[T]) -> type[T]:
    """Load the subclass of `base` that "file.py:Class" names, or the file's only one."""
    file, name = split(reference)
    try:
        source = importlib.util.decode_source(file.read_bytes())
    except (OSError, UnicodeError, SyntaxError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', error)}") from None
    return class_in(_module(str(file.resolve()), source), base, name)


def class_in[T](module: ModuleType, base: type[T], name: str = "") -> type[T]:
    file = module.__file__
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, base)
        if value.__module__ == module.__name__
    }
    if not found:
        raise InputError(f"{file}: holds no subclass of chamber.{base.__name__}")
    if name in found or (not name and len(found) == 1):
        return found[name or next(iter(found))]
    wanted = f"has no {base.__name__} '{name}'" if name else "name the class, as file.py:Class"
    raise InputError(f"{file}: {wanted}; {near_miss(name, found)}")


def names_a_file(reference: str) -> bool:
    return split(reference)[0].suffix == ".py"


def split(reference: str) -> tuple[Path, str]:
    file, colon, name = reference.rpartition(":")
    return (Path(file), name) if colon and file.endswith(".py") else (Path(reference), "")


def reference_to(cls: type) -> str:
    """Return the text by which `load_class` finds `cls`, or its name if it has no file."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return f"{file}:{cls.__name__}" if file else cls.__name__


@cache
def _module(file: str, source: str) -> ModuleType:
    name = "chamber_plugin_" + hashlib.sha256((file + source).encode()).hexdigest()[:16]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = file
    _sources[name] = file, source
    if (folder := Path(file).parent) != BUNDLED / "agents" and str(folder) not in sys.path:
        sys.path.append(str(folder))  # so that it can import the files beside it
    try:
        exec(code := compile(source, file, "exec"), vars(module))
    except SyntaxError as error:
        raise PluginError(f"{error.filename}, line {error.lineno}: {error.msg}") from error
    except Exception as error:
        raise blame(error) from error
    for imported in code.co_names:  # Python keeps one module of a name, whichever came first
        got, meant = getattr(sys.modules.get(imported), "__file__", None), folder / f"{imported}.py"
        if got and is_users(got) and meant.exists() and Path(got).resolve() != meant:
            raise PluginError(f"{file}: would import {got}, and not {meant}; rename one of them")
    return module


@dataclass
class _Shipped:
    """Unpickles as a plug-in's class, also on a machine that lacks its file."""

    file: str
    source: str
    name: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.file, self.source, self.name)

    def __deepcopy__(self, memo: Any) -> Any:
        return _unpack(self.file, self.source, self.name)


def _unpack(file: str, source: str, name: str) -> Any:
    return getattr(_module(file, source), name)


def portable(cls: type) -> Any:
    """Return what to pickle in place of `cls`."""
    if cls.__module__ not in _sources:
        return cls
    return _Shipped(*_sources[cls.__module__], cls.__name__)


@cache
def is_users(file: str) -> bool:
    """Whether code in `file` is a user's or a plug-in's, as against ours or a library's."""
    libraries = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")]
    library = any(Path(file).is_relative_to(folder) for folder in libraries)
    unwritten = file.startswith(("<frozen", "<string>")) or file.endswith(".pyx")
    return not (library or unwritten or is_ours(file))


@cache
def is_ours(file: str) -> bool:
    """Whether `file` is the package's own code. The bundled agents, which users edit, are not."""
    path = Path(file).resolve()
    return file == "<chamber>" or (path.is_relative_to(PACKAGE) and "_bundled" not in path.parts)


def is_built_in(cls: type) -> bool:
    return _is_shipped(getattr(sys.modules.get(cls.__module__), "__file__", None))


@cache
def _is_shipped(file: str | None) -> bool:
    return file is not None and (is_ours(file) or Path(file).parent == BUNDLED / "agents")


def at_line(file: str, line: int, cause: str) -> PluginError:
    linecache.checkcache(file)
    code = linecache.getline(file, line).strip()
    return PluginError(f"{file}, line {line}: {cause}" + (f"\n    {code}" if code else ""))


def blame(error: Exception) -> Exception:
    """Restate `error` at the last line of a user's code that it passed through, if any."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
    if isinstance(error, PluginError) or not frames:
        return error
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    cause = "out of memory" if isinstance(error, MemoryError) else cause
    return at_line(frames[-1].filename, frames[-1].lineno or 0, cause)
