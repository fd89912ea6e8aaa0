"""Numba types for what `memory` lays out. They are bare pointers, so nothing counts references."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.datamodel import default_manager
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, overload, overload_method, typeof_impl

from chamber.engines.compiled.aliasing import POINTER, WORD, fixed, owned
from chamber.engines.compiled.generator import RNG, generator_at
from chamber.engines.compiled.memory import word
from chamber.engines.compiled.shapes import BUFFERS, Kind, ListOf, Shape


class Instance(types.Type):
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        super().__init__(shape.name)


class Row(types.IterableType):
    """The type of a list or a buffer: a pointer to its items' address and their count."""

    def __init__(self, item: Any, sort: str = "list") -> None:
        self.item = item
        super().__init__(f"{sort}[{item}]")

    @property
    def iterator_type(self) -> Any:
        return RowIterator(self)


class RowIterator(types.SimpleIteratorType):
    def __init__(self, row: Row) -> None:
        self.row = row
        super().__init__(f"iter({row})", row.item)


class Text(types.Type):
    """The type of text, which is held as a number: see `memory.word`."""


class Bits(types.SimpleIteratorType):
    """What `each` returns: points to the bits that are left."""


TEXT, BITS = Text("text"), Bits("bits", types.int64)


for _type, _low_level in {
    Instance: POINTER,
    Row: POINTER,
    RowIterator: ir.ArrayType(WORD, 2).as_pointer(),
    Text: WORD,
    Bits: WORD.as_pointer(),
}.items():
    default_manager.register(_type, partial(models.PrimitiveModel, be_type=_low_level))


def type_of(kind: Kind) -> Any:
    if isinstance(kind, Shape):
        return Instance(kind)
    if isinstance(kind, ListOf):
        return Row(type_of(kind.item))
    if kind in BUFFERS:
        return Row(getattr(types, BUFFERS[kind]), "buffer")
    plain = {bool: types.boolean, int: types.int64, float: types.float64, str: TEXT}
    return RNG if kind is np.random.Generator else plain[kind]


def slot(context: Any, builder: Any, base: Any, offset: int, kind: Any) -> Any:
    """Return a pointer to the `kind` that lies `offset` bytes from `base`."""
    held = POINTER if kind == RNG else context.get_data_type(kind)
    return builder.bitcast(builder.gep(base, [WORD(offset)], inbounds=True), held.as_pointer())


def store(context: Any, builder: Any, pointer: Any, kind: Any, owner: str, value: Any) -> None:
    held = context.data_model_manager[kind].as_data(builder, value)
    owned(builder, builder.store(held, pointer), owner)


def load(
    context: Any, builder: Any, pointer: Any, kind: Any, owner: str, in_block: bool = False
) -> Any:
    """Load a field or an item. Only numbers, and the shared block as it is copied, can change."""
    is_number = isinstance(kind, types.Number | types.Boolean)
    if is_number or in_block:
        held = owned(builder, builder.load(pointer), owner)
    else:
        held = fixed(builder, pointer)
    if kind == RNG:
        return generator_at(context, builder, held)
    return context.data_model_manager[kind].from_data(builder, held) if is_number else held


def give_up(context: Any, builder: Any, condition: Any, at: str = "") -> None:
    """Leave compiled code if `condition` holds. Python does the work again, and tells why."""
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, RuntimeError, (at,))


def _length(context: Any, builder: Any, row: Any) -> Any:
    return fixed(builder, slot(context, builder, row, 8, types.int64))


def _item(context: Any, builder: Any, kind: Row, row: Any, index: Any) -> Any:
    if context.enable_boundscheck:
        length = _length(context, builder, row)
        index = builder.select(
            cgutils.is_neg_int(builder, index), builder.add(index, length), index
        )
        give_up(context, builder, builder.icmp_unsigned(">=", index, length))
    items = fixed(builder, builder.bitcast(row, POINTER.as_pointer()))
    return builder.gep(slot(context, builder, items, 0, kind.item), [index], inbounds=True)


def operation(function: Any, *kinds: Any) -> Callable[[Any], None]:
    """Make a decorator that defines a Python operation on our types.

    The definition returns a signature and its code.
    """

    def register(define: Any) -> None:
        class Template(AbstractTemplate):
            def generic(self, args: Any, kws: Any) -> Any:
                fits = len(args) == len(kinds) and all(map(isinstance, args, kinds, strict=True))
                return define(*args)[0] if fits and not kws else None

        infer_global(function)(Template)
        lower_builtin(function, *kinds)(
            lambda context, builder, sig, args: define(*sig.args)[1](context, builder, *args)
        )

    return register


@operation(len, Row)
def _(row: Row) -> Any:
    return types.int64(row), _length


@operation(operator.getitem, Row, types.Integer)
def _(kind: Row, index: Any) -> Any:
    def code(context: Any, builder: Any, row: Any, index: Any) -> Any:
        return load(
            context, builder, _item(context, builder, kind, row, index), kind.item, kind.name
        )

    return kind.item(kind, types.int64), code


@operation(operator.setitem, Row, types.Integer, types.Type)
def _(kind: Row, index: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, row: Any, index: Any, value: Any) -> Any:
        store(
            context, builder, _item(context, builder, kind, row, index), kind.item, kind.name, value
        )
        return context.get_dummy_value()

    return types.none(kind, types.int64, kind.item), code


@operation(operator.eq, Text, Text)
def _(a: Text, b: Text) -> Any:
    return types.boolean(a, b), lambda context, builder, a, b: builder.icmp_signed("==", a, b)


@operation(operator.ne, Text, Text)
def _(a: Text, b: Text) -> Any:
    return types.boolean(a, b), lambda context, builder, a, b: builder.icmp_signed("!=", a, b)


@dataclass(frozen=True)
class Word:
    """A string constant."""

    text: str


typeof_impl.register(Word)(lambda value, context: TEXT)
imputils.lower_constant(Text)(lambda context, builder, kind, value: WORD(word(value.text)))


@lower_builtin("getiter", Row)
def _(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    cursor = cgutils.alloca_once(builder, ir.ArrayType(WORD, 2))
    builder.store(builder.ptrtoint(args[0], WORD), cgutils.gep(builder, cursor, 0, 0))
    builder.store(WORD(0), cgutils.gep(builder, cursor, 0, 1))
    return cursor


@lower_builtin("iternext", RowIterator)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    kind, position = sig.args[0].row, cgutils.gep(builder, args[0], 0, 1)
    row = builder.inttoptr(builder.load(cgutils.gep(builder, args[0], 0, 0)), POINTER)
    index = builder.load(position)
    result.set_valid(more := builder.icmp_signed("<", index, _length(context, builder, row)))
    with builder.if_then(more):
        result.yield_(
            load(context, builder, _item(context, builder, kind, row, index), kind.item, kind.name)
        )
        builder.store(builder.add(index, WORD(1)), position)


@intrinsic
def each(context: Any, ports: Any) -> Any:
    return BITS(types.int64), lambda c, builder, s, args: cgutils.alloca_once_value(
        builder, args[0]
    )


@lower_builtin("iternext", Bits)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    left = builder.load(args[0])
    lowest = builder.and_(left, builder.neg(left))
    result.set_valid(builder.icmp_signed("!=", left, WORD(0)))
    result.yield_(lowest)
    builder.store(builder.xor(left, lowest), args[0])


@intrinsic
def _bit_length(context: Any, number: Any) -> Any:
    def code(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        size = builder.select(cgutils.is_neg_int(builder, args[0]), builder.neg(args[0]), args[0])
        return builder.sub(WORD(64), builder.ctlz(size, cgutils.false_bit))

    return types.int64(types.int64), code


@overload_method(types.Integer, "bit_length", jit_options={"forceinline": True})
def _(number: Any) -> Any:
    def bit_length(number: Any) -> Any:
        return _bit_length(number)

    return bit_length


@overload(float, jit_options={"forceinline": True})
def _(value: Any) -> Any:
    def from_bool(value: Any) -> Any:
        return 1.0 if value else 0.0

    return from_bool if isinstance(value, types.Boolean) else None
