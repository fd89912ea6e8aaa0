"""Classes whose annotated fields are validated once, and that are plain objects afterwards."""

import dataclasses
import inspect
from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from difflib import get_close_matches
from functools import cache, partial
from typing import (
    Any,
    ClassVar,
    Literal,
    Self,
    SupportsIndex,
    dataclass_transform,
    get_origin,
    get_type_hints,
)

import numpy as np
import pydantic.dataclasses
from numpy import ndarray
from pydantic import ConfigDict, TypeAdapter

from chamber.config import plugins
from chamber.config.errors import PluginError

_known: ContextVar[dict[str, int] | None] = ContextVar("known", default=None)


@contextmanager
def knowing(keys: Mapping[str, int]) -> Iterator[None]:
    """Let the settings that are built meanwhile give these keys by name."""
    token = _known.set(known_keys() | dict(keys))
    try:
        yield
    finally:
        _known.reset(token)


def known_keys() -> dict[str, int]:
    """Return the keys that `knowing` has in force."""
    known = _known.get()
    return {} if known is None else known


_CONFIG = ConfigDict(
    extra="forbid",
    validate_default=True,
    allow_inf_nan=False,
    arbitrary_types_allowed=True,
    defer_build=True,
)


def state[T](start: T, *, init: Literal[False] = False) -> T:
    """Declare a field that changes as the bird runs, and carries over between phases."""
    copy: Callable[[], T] = partial(_copied, start)
    return dataclasses.field(
        default_factory=copy,
        init=init,
        metadata={"exclude": True, "validate_default": False, "state": True},
    )


def _copied(value: Any) -> Any:
    """Copy a value deeply, and faster than `deepcopy` does for a long list of numbers."""
    if type(value) is list:
        return [*value] if {*map(type, value)} <= {float, int, bool} else [*map(_copied, value)]
    return deepcopy(value)


def derived(*, init: Literal[False] = False) -> Any:
    """Declare a field that `__post_init__` builds from the settings, afresh in each phase."""
    return dataclasses.field(init=init, repr=False, compare=False, metadata={"exclude": True})


@dataclass_transform(kw_only_default=True, field_specifiers=(state, derived))
class Settings:
    """Each annotated field of a subclass is a setting, unless it is `state` or `derived`."""

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    def __init_subclass__(cls) -> None:
        if "__init__" in vars(cls):
            raise TypeError(
                f"{cls.__name__} has an __init__: declare its settings as fields, such as "
                "`rate: float = 0.1`, and do the rest in __post_init__"
            )
        # A dataclass would silently ignore a new default that does not repeat the annotation.
        inherited = getattr(cls, "__dataclass_fields__", {})
        retyped = {name: inherited[name].type for name in vars(cls) if name in inherited}
        cls.__annotations__ = annotations = retyped | _own_annotations(cls)
        for name, default in list(vars(cls).items()):
            if name.startswith("__") or "ClassVar" in str(annotations.get(name)):
                continue
            if name not in annotations and isinstance(default, list | dict | set | ndarray):
                raise TypeError(
                    f"all birds would share {cls.__name__}.{name}: declare it as "
                    f"`{name}: {type(default).__name__} = state(...)`, or make it a tuple"
                )
            if isinstance(default, list | dict | Settings):
                setattr(cls, name, dataclasses.field(default_factory=partial(deepcopy, default)))
        pydantic.dataclasses.dataclass(cls, kw_only=True, config=_CONFIG)
        for name in {field.name for field in dataclasses.fields(cls)} & set(vars(cls)):
            delattr(cls, name)  # CPython reads a field much faster if the class has no default

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return _blank, (plugins.portable(type(self)),), vars(self)

    def as_table(self) -> dict[str, Any]:
        """Return the settings as a protocol file would give them."""
        for name in {field.name for field in _fields(type(self))} - vars(self).keys():
            owner = plugins.reference_to(type(self))
            raise PluginError(f"{owner}: `{name}` is derived, so `__post_init__` must set it")
        return dict(adapter(type(self)).dump_python(self, mode="json", warnings=False))

    def fresh(self, **changes: Any) -> Self:
        """Make a copy in its starting state, with any `changes` to its settings."""
        _refuse_misspelt_methods(type(self))
        with knowing({}):  # `as_table` adds the names of this object's own keys
            checked, plain = type(self)(**self.as_table() | changes), object.__new__(type(self))
        for name, value in vars(checked).items():  # faster to use than pydantic's own __dict__
            setattr(plain, name, value)
        return plain

    @classmethod
    def setting_names(cls) -> list[str]:
        return [field.name for field in _fields(cls) if field.init]

    @classmethod
    def state_names(cls) -> list[str]:
        return [field.name for field in _fields(cls) if "state" in field.metadata]


def _own_annotations(cls: type) -> dict[str, Any]:
    """Evaluate a class's annotations now, since another process may lack their names."""
    try:
        return get_annotations(cls, eval_str=True)
    except NameError:
        return get_annotations(cls, format=Format.FORWARDREF)


def _blank[T](cls: type[T]) -> T:
    return object.__new__(cls)


def per_class[T](function: Callable[[Any], T]) -> Callable[[Any], T]:
    """Cache a function of a class. The types of `functools.cache` refuse a dataclass's."""
    return cache(function)


@per_class
def _refuse_misspelt_methods(cls: type) -> None:
    """Refuse a method such as `lern`, which would never be called."""
    bases = cls.__mro__[: cls.__mro__.index(Settings)]
    methods = {
        name: (method, plugins.is_built_in(base))
        for base in reversed(bases)
        for name, method in vars(base).items()
        if inspect.isfunction(method) and not name.startswith("_")
    }
    defaults = [name for name, (_, ours) in methods.items() if ours]
    used = {name for method, _ in methods.values() for name in method.__code__.co_names}
    for name in methods.keys() - {*defaults, *used}:
        for meant in get_close_matches(name.lower(), defaults, n=1, cutoff=0.85):
            code = methods[name][0].__code__
            cause = f"`{name}` is never called; did you mean `{meant}`? If not, name it `_{name}`"
            raise plugins.at_line(code.co_filename, code.co_firstlineno, cause)


@per_class
def adapter(cls: Any) -> TypeAdapter[Any]:
    return TypeAdapter(cls)


_fields = per_class(dataclasses.fields)


@per_class
def hints(cls: type) -> dict[str, Any]:
    """Return the types of a class's fields."""
    found = get_type_hints(cls)
    return {name: hint for name, hint in found.items() if get_origin(hint) is not ClassVar}


def same(a: object, b: object, within: tuple[int, ...] = ()) -> bool:
    """Whether two values are equal all the way down, with NaN equal to itself.

    `within` holds the objects being compared, since a part may point back to its owner.
    """
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key], within) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(same(*pair, within) for pair in zip(a, b, strict=True))
    if isinstance(a, float | np.ndarray):
        return np.array_equal(a, b, equal_nan=True)  # type: ignore[arg-type]
    if a is b or id(a) in within:
        return True
    if hasattr(a, "__dict__") and not isinstance(a, int):
        return same(vars(a), vars(b), (*within, id(a)))
    return type(a).__eq__ is object.__eq__ or a == b  # a random generator has no equality
