"""Whether the compiled engine can run on this computer. Nothing else depends on Numba."""

import warnings
from functools import cache
from importlib import import_module

NUMBA_VERSIONS = (0, 62), (0, 68)
"""The first and last that pass the tests. The engine extends Numba's compiler, which changes."""


@cache
def compiler_fault() -> str:
    """Why Numba cannot be used, or nothing if it can. It takes as long as importing Numba."""
    try:
        numba = import_module("numba")
        first, last = NUMBA_VERSIONS
        if not first <= tuple(map(int, numba.__version__.split(".")[:2])) <= last:
            return f"Numba {numba.__version__} is not one of 0.{first[1]} to 0.{last[1]}"
        if numba.config.DISABLE_JIT:
            return "NUMBA_DISABLE_JIT is set"
        import_module("chamber.engines.compiled.kernel")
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
