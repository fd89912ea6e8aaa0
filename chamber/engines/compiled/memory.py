"""Copies objects into C structs for compiled code, and the changes back."""

import ctypes
import hashlib
import struct
from array import array
from functools import cache
from typing import Any

import numpy as np

from chamber.config.errors import PluginError
from chamber.engines.compiled.shapes import Kind, ListOf, Shape


@cache
def word(text: str) -> int:
    """Hash text to the number that compiled code holds for it, which can only be compared."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])


class Memory:
    """A native copy of `root` and all that it holds. The originals stay as they are till `save`.

    An object that two fields hold is copied once. A `memoryview` is shared, not copied.
    """

    def __init__(self, root: object, shape: Shape) -> None:
        self._addresses: dict[int, int] = {}
        self._objects: dict[int, tuple[object, Shape, array[int], int]] = {}
        self._lists: list[tuple[Any, Kind, array[Any]]] = []
        self._kept: list[array[Any]] = []
        self._block, self._placed = _zeros(shape.block_size), set[str]()
        self.address = self._word(root, shape)

    def struct_of(self, value: object) -> Any:
        """Return the struct that is an object's native copy, whose fields can be read or set."""
        _, shape, words, offset = self._objects[id(value)]
        return shape.struct.from_buffer(words, offset)

    def save(self) -> None:
        for value, shape, words, offset in self._objects.values():
            found, fields = shape.packer.unpack_from(words, offset), vars(value)
            for index, name, _ in shape.numbers:
                fields[name] = found[index]
        for value, item, items in self._lists:
            value[:] = list(map(bool, items)) if item is bool else items

    def _word(self, value: Any, kind: Kind) -> int:
        if kind is str:
            return word(value)
        address = self._addresses.get(id(value))
        if address is None:
            if isinstance(kind, Shape):
                address = self._copy_object(value, kind)
            elif isinstance(kind, ListOf):
                address = self._copy_list(value, kind.item)
            else:
                address = self._share(value)
            self._addresses[id(value)] = address
        return address

    def _copy_object(self, value: Any, shape: Shape) -> int:
        if type(value) is not shape.cls:
            raise TypeError(f"it holds a {type(value).__name__}, not a {shape.cls.__name__}")
        if shape.offset is None:
            words, offset = _zeros(ctypes.sizeof(shape.struct)), 0
        elif shape.name in self._placed:
            raise TypeError(f"compiled code can hold only one {shape.cls.__name__}")
        else:
            words, offset = self._block, shape.offset
            self._placed.add(shape.name)
        fields = vars(value)
        if len(fields) != len(shape.fields) and (shadowed := shape.constants & fields.keys()):
            where = f"{shape.cls.__name__}.{min(shadowed)}"
            raise PluginError(f"{where} is set on the object, and so needs a type annotation")
        found: list[Any] = [0] * len(shape.fields)
        try:
            for at, name, kind in shape.numbers:
                field = fields[name]
                found[at] = field if type(field) is kind else _converted(field, kind)
            for at, name, kind in shape.words:
                field = fields[name]
                found[at] = self._addresses.get(id(field)) or self._word(field, kind)
        except (TypeError, KeyError, AttributeError) as error:
            cause = "it has no value" if name not in fields else error
            where = f"{shape.cls.__name__}.{name}"
            raise PluginError(f"{where} does not match its annotation: {cause}") from None
        try:
            shape.packer.pack_into(words, offset, *found)
        except struct.error:
            raise OverflowError from None
        self._objects[id(value)] = value, shape, words, offset
        return words.buffer_info()[0] + offset

    def _copy_list(self, value: Any, item: Kind) -> int:
        if isinstance(value, np.ndarray) and (value.ndim != 1 or value.dtype != float):
            raise TypeError("an array must be one row of floats")
        numbers = item in (float, int, bool)
        words = value if numbers else [self._word(each, item) for each in value]
        items = array("d" if item is float else "b" if item is bool else "q", words)
        if numbers and not isinstance(value, tuple):
            self._lists.append((value, item, items))
        self._kept.append(items)
        return self._header(*items.buffer_info())

    def _share(self, value: Any) -> int:
        if isinstance(value, memoryview):
            return self._header(np.frombuffer(value, np.uint8).ctypes.data, len(value))
        if not isinstance(value.bit_generator, np.random.SFC64):
            raise TypeError("compiled code draws only from the `rng` that it is given")
        return int(_bit_generator_address(value.bit_generator.capsule, b"BitGenerator"))

    def _header(self, address: int, length: int) -> int:
        self._kept.append(array("q", (address, length)))
        return self._kept[-1].buffer_info()[0]


class Rewindable(Memory):
    """A native copy that can go back to its start, far sooner than it is built again."""

    def __init__(self, root: object, shape: Shape) -> None:
        super().__init__(root, shape)
        arrays = [part[2] for part in self._objects.values()] + [part[2] for part in self._lists]
        self._starts = [(memoryview(a), a[:]) for a in {id(a): a for a in arrays}.values()]

    def rewind(self) -> None:
        for view, start in self._starts:
            view[:] = start


def _converted(field: Any, kind: Any) -> Any:
    if kind is not float and kind(field) != field:
        raise TypeError(f"it holds {field}, which is no {kind.__name__}")
    return kind(field)


def _zeros(size: int) -> array[int]:
    return array("q", [0]) * (size // 8 + 1)


_bit_generator_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
