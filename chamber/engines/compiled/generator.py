"""A NumPy `Generator` in compiled code. It advances the very state that Python's does."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from chamber.engines.compiled.aliasing import POINTER, WORD, fixed, owned

RNG = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")


def generator_at(context: Any, builder: Any, address: Any) -> Any:
    """Make a generator from NumPy's `bitgen_t`: a state, then functions for 64 and 32 bits."""
    words = builder.bitcast(address, WORD.as_pointer())
    rng = cgutils.create_struct_proxy(RNG)(context, builder)
    bits = cgutils.create_struct_proxy(rng._datamodel.get_type("bit_generator"))(context, builder)
    bits.state = fixed(builder, words)
    bits.fnptr_next_uint32 = fixed(builder, builder.gep(words, [WORD(2)]))
    bits.fnptr_next_uint64 = builder.ptrtoint(_sfc64(builder.module, WORD), WORD)
    bits.fnptr_next_double = builder.ptrtoint(_sfc64(builder.module, ir.DoubleType()), WORD)
    rng.bit_generator = bits._getvalue()
    return rng._getvalue()


def _sfc64(module: Any, result: Any) -> Any:
    """Define one step of SFC64 for LLVM to inline.

    Calling NumPy's would take a third of all the time.
    """
    kind = ir.FunctionType(result, [POINTER])
    function = cgutils.get_or_insert_function(module, kind, f"chamber_sfc64_{result}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("alwaysinline")
        do = ir.IRBuilder(function.append_basic_block())
        state = do.bitcast(function.args[0], WORD.as_pointer())
        cells = [do.gep(state, [WORD(index)]) for index in range(4)]
        a, b, c, count = (owned(do, do.load(cell), "rng") for cell in cells)
        bits = do.add(do.add(a, b), count)
        following = (
            do.xor(b, do.lshr(b, WORD(11))),
            do.add(c, do.shl(c, WORD(3))),
            do.add(do.or_(do.shl(c, WORD(24)), do.lshr(c, WORD(40))), bits),
            do.add(count, WORD(1)),
        )
        for cell, value in zip(cells, following, strict=True):
            owned(do, do.store(value, cell), "rng")
        if result != WORD:
            bits = do.fmul(do.sitofp(do.lshr(bits, WORD(11)), result), result(2.0**-53))
        do.ret(bits)
    return function
