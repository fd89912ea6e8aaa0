"""The layout of a class in compiled code, read from its annotations."""

import ctypes
import inspect
import typing
from dataclasses import dataclass, field
from functools import cache, cached_property
from struct import Struct
from types import FunctionType
from typing import Any, Literal

import numpy as np

from chamber.config.plugins import is_built_in
from chamber.config.settings import Settings, hints
from chamber.core.tape import Bytes, Ints, Longs
from chamber.engines.compiled.fingerprint import digest

SCALARS = {bool: ctypes.c_bool, int: ctypes.c_int64, float: ctypes.c_double}
BUFFERS: dict[Any, str] = {memoryview: "float64", Longs: "int64", Ints: "int32", Bytes: "int8"}


@dataclass(frozen=True)
class ListOf:
    """A list, tuple or array. Compiled code may change its items, but not its length."""

    item: Kind


@dataclass(frozen=True)
class Shape:
    """A class's layout. Each field is a number, or one word for text or for a pointer."""

    name: str
    """The class's name, and a digest of its fields and code."""
    cls: type = field(compare=False)
    fields: dict[str, Kind] = field(compare=False)
    offset: int | None = field(compare=False)
    """Its place in one shared block, if it is `one_per_bird`: then no pointer need be followed."""

    @cached_property
    def struct(self) -> type[ctypes.Structure]:
        fields = [(name, SCALARS.get(kind, ctypes.c_int64)) for name, kind in self.fields.items()]  # type: ignore[arg-type]
        return type(self.name, (ctypes.Structure,), {"_fields_": fields})

    @cached_property
    def block_size(self) -> int:
        """The room for it and all that it holds, of what is `one_per_bird`."""
        own = 0 if self.offset is None else self.offset + ctypes.sizeof(self.struct)
        return max([own, *map(_block_size, self.fields.values())])

    @cached_property
    def points_into_block(self) -> bool:
        """Whether it holds, at any depth, a pointer that leads from outside the block into it."""
        return any(
            kind.points_into_block
            if isinstance(kind, Shape) and None not in (self.offset, kind.offset)
            else _block_size(kind) > 0
            for kind in self.fields.values()
        )

    @cached_property
    def methods(self) -> frozenset[FunctionType]:
        """The methods that may be compiled: its own, and those of all that it holds."""
        own = (each for each in members(self.cls).values() if isinstance(each, FunctionType))
        held = (shape.methods for shape in map(_shape_in, self.fields.values()) if shape)
        return frozenset(each for each in own if not hasattr(each, "python_only")).union(*held)

    @cached_property
    def constants(self) -> frozenset[str]:
        """What compiled code takes from the class, and not from the instance."""
        return frozenset(members(self.cls))

    @cached_property
    def packer(self) -> Struct:
        """The layout as a `Struct`, which packs all the fields in one go."""
        codes: dict[Kind, str] = {bool: "?", float: "d"}
        return Struct("".join(codes.get(kind, "q") for kind in self.fields.values()))

    @cached_property
    def numbers(self) -> list[tuple[int, str, Kind]]:
        """The index, name and kind of each field that compiled code can assign."""
        return [(at, *each) for at, each in enumerate(self.fields.items()) if each[1] in SCALARS]

    @cached_property
    def words(self) -> list[tuple[int, str, Kind]]:
        """The index, name and kind of each field that is text or points elsewhere."""
        fields = enumerate(self.fields.items())
        return [(at, *each) for at, each in fields if each[1] not in SCALARS]


Kind = type | ListOf | Shape


def shape_of(root: type, plugged: dict[type, type]) -> Shape:
    """Lay out a class. `plugged` gives the subclass for each base class that a field names."""
    return _Layout(plugged).shape(root)


@dataclass
class _Layout:
    plugged: dict[type, type]
    known: dict[type, Shape] = field(default_factory=dict)
    block: int = 0
    begun: set[type] = field(default_factory=set)

    def shape(self, cls: type) -> Shape:
        if cls not in self.known:
            self.begun.add(cls)
            kinds = {name: self.kind(hint) for name, hint in hints(cls).items()}
            fields = {name: kind for name, kind in kinds.items() if kind is not None}
            offset = None
            if hasattr(cls, "one_per_bird"):
                offset, self.block = self.block, self.block + 8 * len(fields)
            layout = tuple((name, _spelling(kind)) for name, kind in fields.items())
            code = _our_code(cls) if is_built_in(cls) else _code(cls)
            name = f"{cls.__name__}_{digest(layout, code, offset)}"
            self.known[cls] = Shape(name, cls, fields, offset)
        return self.known[cls]

    def kind(self, hint: Any) -> Kind | None:
        """Return how compiled code holds a field, or None if it cannot use the field."""
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if hint in (*SCALARS, *BUFFERS, str, np.random.Generator):
            return typing.cast(type, hint)
        if origin is Literal:
            return self.kind(_only({type(value) for value in arguments}))
        if origin in (list, tuple):
            item = self.kind(_only(set(arguments) - {...}))
            return item and ListOf(item)
        if np.ndarray in (hint, origin):
            return ListOf(float)
        if inspect.isclass(hint) and (hint in self.plugged or hints(hint)):
            cls = self.plugged.get(hint, hint)
            holds_itself = cls in self.begun and cls not in self.known
            return None if holds_itself else self.shape(cls)
        return None


def members(cls: type) -> dict[str, Any]:
    """Return a class's methods, properties and constants, inherited ones included."""
    bases = [base for base in reversed(cls.__mro__) if base not in (object, Settings)]
    found = {name: member for base in bases for name, member in vars(base).items()}
    return {n: m for n, m in found.items() if not n.startswith("__") and n not in hints(cls)}


def _code(cls: type) -> str:
    state = cls.state_names() if issubclass(cls, Settings) else []
    return digest(*members(cls).items(), *state)


_our_code = cache(_code)  # a user's constants and helpers may change in a notebook; ours do not


def _shape_in(kind: Kind) -> Shape | None:
    if isinstance(kind, ListOf):
        return _shape_in(kind.item)
    return kind if isinstance(kind, Shape) else None


def _block_size(kind: Kind) -> int:
    return shape.block_size if (shape := _shape_in(kind)) else 0


def _only(kinds: set[Any]) -> Any:
    return next(iter(kinds)) if len(kinds) == 1 else None


def _spelling(kind: Kind) -> str:
    if isinstance(kind, ListOf):
        return f"[{_spelling(kind.item)}]"
    return kind.name if isinstance(kind, Shape) else kind.__name__
