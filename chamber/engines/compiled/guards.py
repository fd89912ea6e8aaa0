"""Keeps compiled code from differing silently from Python.

What could differ on any run is refused when compiling. What differs only on some values is
checked while a user's code runs, and makes it give up, so that Python decides.
"""

import math
import operator
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, ir, lowering, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from chamber.config.errors import PluginError
from chamber.config.plugins import at_line
from chamber.engines.compiled import native, substitutes
from chamber.engines.compiled.aliasing import WORD
from chamber.engines.compiled.generator import RNG

_MATH = "exp expm1 log log1p log10 sqrt pow sin cos tanh erf floor ceil fabs isnan isinf isfinite"
_FUNCTIONS = {getattr(math, name) for name in _MATH.split()}
_FUNCTIONS |= {abs, bool, float, int, len, max, min, range, enumerate, round}
_DRAWS = {  # with their parameters' names
    **dict.fromkeys(["random", "standard_exponential", "standard_normal"], ()),
    "uniform": ("low", "high"),
    "exponential": ("scale",),
    "normal": ("loc", "scale"),
    "lognormal": ("mean", "sigma"),
    "gamma": ("shape", "scale"),
}
_FOREIGN = types.Array, types.List, types.Set, types.DictType, types.EnumMember, types.UnicodeType
_OVERFLOWS = {
    **dict.fromkeys([operator.add, operator.iadd], "sadd_with_overflow"),
    **dict.fromkeys([operator.sub, operator.isub], "ssub_with_overflow"),
    **dict.fromkeys([operator.mul, operator.imul], "smul_with_overflow"),
}
_SHIFTS = operator.lshift, operator.ilshift, operator.rshift, operator.irshift
_MOST_TURNS = 10**8
_DOUBLE = llvm.DoubleType()


def _refusal(file: str, line: int, cause: str) -> PluginError:
    return at_line(file, line, f"cannot be compiled: {cause}; or leave out `compiled = True`")


@contextmanager
def located(function: FunctionType) -> Iterator[None]:
    """Restate Numba's complaint about `function` at its line."""
    try:
        yield
    except (NumbaError, UnsupportedBytecodeError) as error:
        text, code = re.sub(r"\x1b\[\d+m", "", str(error)), function.__code__
        lines = [line for line in text.splitlines() if line.strip() and "Failed in" not in line]
        missing = re.search(r">>> (.*)", text)
        cause = f"there is no {missing[1]}" if missing else lines[0]
        where = re.search(
            rf'File "[^"]*{re.escape(Path(code.co_filename).name)}", line (\d+)', text
        )
        line = int(where[1]) if where else code.co_firstlineno
        raise _refusal(code.co_filename, line, cause.strip(" .:")) from error


def refuse_unassigned(code: Any) -> None:
    """Refuse a variable that may have no value yet, which Numba would take as 0."""
    for block in code.blocks.values():
        for merge in block.find_exprs("phi"):
            if ir.UNDEFINED in merge.incoming_values:
                name = next(
                    v for v in merge.incoming_values if v is not ir.UNDEFINED
                ).unversioned_name
                raise _refusal(
                    merge.loc.filename,
                    merge.loc.line or code.loc.line,
                    f"`{name}` may have no value here",
                )


class GuardedLower(lowering.Lower):
    def refuse(self, cause: str) -> None:
        raise _refusal(self.loc.filename, self.loc.line, cause)

    def give_up_if(self, condition: Any) -> None:
        if self.context.enable_boundscheck:
            native.give_up(self.context, self.builder, condition)

    def give_up_unless_within(self, value: Any, limit: float) -> None:
        size = self.builder.call(self.module.declare_intrinsic("llvm.fabs", [_DOUBLE]), [value])
        self.give_up_if(self.builder.fcmp_unordered(">=", size, _DOUBLE(limit)))

    def value(self, var: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(var.name), self.typeof(var.name), kind)

    def pre_lower(self) -> None:
        super().pre_lower()
        loops = compute_cfg_from_blocks(self.blocks).loops().values()
        self.loop_heads = [self.blocks[loop.header] for loop in loops]

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if self.context.enable_boundscheck and any(block is head for head in self.loop_heads):
            turns = cgutils.alloca_once(self.builder, WORD)  # zeroed on entry to the function
            self.builder.store(count := self.builder.add(self.builder.load(turns), WORD(1)), turns)
            self.give_up_if(self.builder.icmp_signed(">", count, WORD(_MOST_TURNS)))

    def lower_inst(self, inst: Any) -> None:
        if isinstance(inst, ir.Assign):
            kind = self.typeof(inst.target.name)
            if isinstance(kind, _FOREIGN):
                self.refuse(f"a {kind} would not behave as in Python; use numbers, text or fields")
        elif isinstance(inst, ir.SetAttr):
            shape = self.typeof(inst.target.name).shape
            place = native.type_of(shape.fields[inst.attr]) if inst.attr in shape.fields else None
            self.check_fits(inst.value, place, f"{shape.cls.__name__}.{inst.attr}")
        elif isinstance(inst, ir.SetItem | ir.StaticSetItem):
            self.check_fits(inst.value, self.typeof(inst.target.name).item, "this list's item")
        super().lower_inst(inst)

    def check_fits(self, var: Any, place: Any, name: str) -> None:
        order, kind = [types.Boolean, types.Integer, types.Float], self.typeof(var.name)
        if type(place) not in order:
            self.refuse(f"only fields that are numbers can be assigned, and {name} is not one")
        if type(types.unliteral(kind)) not in order[: order.index(type(place)) + 1]:
            self.refuse(f"{name} is annotated {place}, which would truncate this {kind}")

    def lower_expr(self, result: Any, expr: Any) -> Any:
        if expr.op == "unary" and expr.fn is operator.invert and result == types.boolean:
            self.refuse("`~` on a bool differs from Python's; use `not`")
        if expr.op in ("binop", "inplace_binop"):
            if expr.fn in (operator.pow, operator.ipow):
                return self.power(expr.lhs, expr.rhs, result)
            if isinstance(result, types.Integer) and self.context.enable_boundscheck:
                self.check_integers(expr)
        return super().lower_expr(result, expr)

    def check_integers(self, expr: Any) -> None:
        """Give up on an overflow, which Python's integers never have."""
        a, b = (self.value(var, types.int64) for var in (expr.lhs, expr.rhs))
        if expr.fn in _OVERFLOWS:
            outcome = getattr(self.builder, _OVERFLOWS[expr.fn])(a, b)
            self.give_up_if(self.builder.extract_value(outcome, 1))
        elif expr.fn in _SHIFTS:
            self.give_up_if(self.builder.icmp_unsigned(">", b, WORD(62)))
            if expr.fn in _SHIFTS[:2]:
                back = self.builder.ashr(self.builder.shl(a, b), b)
                self.give_up_if(self.builder.icmp_signed("!=", back, a))

    def power(self, base: Any, exponent: Any, result: Any) -> Any:
        """Call the C library's `pow`, as Python does. Numba's own would round differently."""
        if result != types.float64:
            self.refuse("a power of two integers differs from Python's; make one a float")
        kind = llvm.FunctionType(_DOUBLE, [_DOUBLE, _DOUBLE])
        function = cgutils.get_or_insert_function(self.module, kind, "pow")
        function.attributes.add("nobuiltin")
        value = self.builder.call(function, [self.value(v, result) for v in (base, exponent)])
        self.give_up_unless_within(value, math.inf)
        return value

    def check_draw(self, names: tuple[str, ...], expr: Any) -> None:
        """Give up on a negative spread, which NumPy refuses."""
        given = dict(zip(names, expr.args, strict=False)) | dict(expr.kws)
        values = {
            name: self.value(var, types.float64) for name, var in given.items() if name in names
        }
        pairs = [(values[name], _DOUBLE(0)) for name in {"scale", "sigma", "shape"} & set(values)]
        if "low" in names:
            pairs.append((values.get("high", _DOUBLE(1)), values.get("low", _DOUBLE(0))))
        for value, least in pairs:
            self.give_up_if(self.builder.fcmp_unordered("<", value, least))

    def lower_call(self, result: Any, expr: Any) -> Any:
        kind = self.typeof(expr.func.name)
        function = getattr(kind, "typing_key", None)
        if not (self.loc.filename == substitutes.__file__ or _matches_python(kind, function, expr)):
            self.refuse(f"`{_name(function or kind)}` is not known to give Python's exact result")
        if function is math.pow:
            return self.power(expr.args[0], expr.args[1], result)
        if function in (int, round, math.floor, math.ceil):
            self.give_up_unless_within(self.value(expr.args[0], types.float64), 2.0**63)
        if getattr(kind, "this", None) == RNG:
            self.check_draw(_DRAWS[_name(function)], expr)
        value = super().lower_call(result, expr)
        if getattr(function, "__module__", "") == "math" and result == types.float64:
            self.give_up_unless_within(value, math.inf)  # where Python raises an error
        return value


def _matches_python(kind: Any, function: Any, expr: Any) -> bool:
    if isinstance(kind, types.BoundFunction):
        return _name(function) in (_DRAWS if kind.this == RNG else {"bit_length"})
    if function is round:
        return len(expr.args) == 1 and not expr.kws
    ours = getattr(function, "_defn", None) is native.each._defn
    return ours or isinstance(kind, types.ExceptionClass) or function in _FUNCTIONS


def _name(function: Any) -> str:
    named = function[-1] if isinstance(function, tuple) else function
    return str(getattr(named, "__name__", named)).rpartition(".")[2]
