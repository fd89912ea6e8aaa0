"""Whether the compiled engine can run on this computer. Nothing else depends on Numba."""

import sys
import warnings
from functools import cache
from importlib import import_module

from chamber.engines.compiled.shapes import Shape

NUMBA_VERSIONS = (0, 63), (0, 68)
"""The first and last that pass the tests. The engine extends Numba's compiler, which changes."""
_KERNEL = "chamber.engines.compiled.kernel"


@cache
def compiler_fault() -> str:
    """Say why Numba cannot be used, or return "" if it can. It takes as long as importing Numba."""
    try:
        numba = import_module("numba")
        first, last = NUMBA_VERSIONS
        if not first <= tuple(map(int, numba.__version__.split(".")[:2])) <= last:
            return f"Numba {numba.__version__} is not one of 0.{first[1]} to 0.{last[1]}"
        if numba.config.DISABLE_JIT:
            return "NUMBA_DISABLE_JIT is set"
        import_module(_KERNEL)
    except Exception as error:  # such as a NumPy that is too new for it
        cause = str(error).partition("\n")[0]
        return f"Numba cannot be loaded ({cause})"
    return ""


def can_compile() -> bool:
    """Whether Numba can be used. If it cannot, a one-line warning says so."""
    if fault := compiler_fault():
        warnings.warn(
            f"{fault}, so this runs on SimPy: the same results, more slowly", stacklevel=1
        )
    return not fault


def is_loaded() -> bool:
    """Whether this process has already paid for importing a Numba that can be used."""
    return _KERNEL in sys.modules and not compiler_fault()


def is_compiled(shape: Shape) -> bool:
    """Whether this shape's code is in the cache. Ask only if Numba can be used."""
    return bool(import_module(_KERNEL).is_cached(shape))
