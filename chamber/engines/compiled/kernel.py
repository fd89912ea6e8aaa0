"""Compiles an object's `run` method once, and keeps it in memory and on disk."""

import hashlib
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic
from platformdirs import user_cache_path

from chamber.config.errors import PluginError
from chamber.core.bird import hidden_state as hidden
from chamber.engines.compiled import native
from chamber.engines.compiled.aliasing import POINTER, WORD
from chamber.engines.compiled.calls import Call
from chamber.engines.compiled.memory import Memory
from chamber.engines.compiled.shapes import Shape, members

_SEAL = "checksum"
_CLAIM_SECONDS = 600
_building = threading.Lock()


class GaveUp(Exception):
    """Compiled code met something that Python must handle, such as an error or a full tape."""

    def at(self, function: Callable[..., object]) -> bool:
        """Whether it was this `python_only` function."""
        return self.args == (function.__qualname__,)


def run(shape: Shape, address: int) -> None:
    """Call `run()` on the native object at `address`. Other threads go on meanwhile."""
    with _building:
        compiled = kernel_of(shape)
    try:
        compiled(address)
    except Exception as error:
        raise GaveUp(*error.args) from error


def run_in_place(root: object, shape: Shape) -> None:
    """Call `root.run()` compiled, and copy its changes back."""
    memory = Memory(root, shape)
    run(shape, memory.address)
    memory.save()


def is_cached(shape: Shape) -> bool:
    """Whether this shape's code is in the cache."""
    return os.access(_folder(shape) / _SEAL, os.R_OK)


def claim(shape: Shape) -> bool:
    """Claim the job of compiling this shape, unless it is done or another process is at it."""
    folder = _folder(shape)
    try:
        if folder.exists() and (
            is_cached(shape) or time.time() - folder.stat().st_mtime < _CLAIM_SECONDS
        ):
            return False
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
    except OSError:
        return False
    return True


def _folder(shape: Shape) -> Path:
    """Return a shape's own folder, in which two processes cannot swap its code for another's."""
    source = shape.name + _own_source() + numba.__version__ + sys.version
    key = "run_" + hashlib.sha256(source.encode()).hexdigest()[:24]
    return Path(os.environ.get("CHAMBER_CACHE") or user_cache_path("operant-chamber")) / key


@cache
def kernel_of(shape: Shape) -> Callable[[int], None]:
    """Load the shape's code from the cache, or compile it and put it there."""
    folder = _folder(shape)
    key, seal = folder.name, folder / _SEAL
    try:
        # Numba runs whatever it finds, and so a damaged file would crash every run.
        if not (seal.exists() and seal.read_bytes() == _checksum(folder)):
            shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        compiled = _build(shape, key, folder)
    except PluginError:
        raise
    except Exception:  # a cache that is full or read-only costs time, and nothing else
        shutil.rmtree(folder, ignore_errors=True)
        return _build(shape, key, None)
    with suppress(OSError):
        checksum = _checksum(folder)
        if not (seal.exists() and seal.read_bytes() == checksum):
            seal.write_bytes(checksum)
    return compiled


def _checksum(folder: Path) -> bytes:
    files = sorted(folder.rglob("*.nb[ci]"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def _entry(address: int) -> None:
    _call(address)  # type: ignore[name-defined]  # noqa: F821


def _build(shape: Shape, key: str, folder: Path | None) -> Callable[[int], None]:
    @intrinsic
    def call(context: Any, address: Any) -> Any:
        def code(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            method = Call(members(shape.cls)["run"], native.Instance(shape))
            with _in_registers(builder, shape, builder.inttoptr(args[0], POINTER)) as root:
                return method.invoke(context, builder, root, (), ())

        return types.none(types.int64), code

    # Numba keys its cache on a function's name and closure, so `call` goes in as a global.
    entry = FunctionType(_entry.__code__, {"_call": call, "__name__": __name__})
    entry.__qualname__ = key
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=folder is not None, nogil=True)(entry)
    finally:
        numba.config.CACHE_DIR = usual
    return cast(Callable[[int], None], dispatcher.compile((types.int64,)))


@contextmanager
def _in_registers(builder: Any, shape: Shape, root: Any) -> Iterator[Any]:
    """Work on a copy of the shared block, which LLVM then dissolves into local variables.

    It can so prove which lights are on at each line of a trial, and drop the code for the rest.
    """
    if shape.offset is None or shape.points_into_block:
        yield root
        return
    block, size = builder.gep(root, [WORD(-shape.offset)]), WORD(shape.block_size)
    copy = builder.bitcast(cgutils.alloca_once(builder, WORD, shape.block_size // 8 + 1), POINTER)
    cgutils.raw_memcpy(builder, copy, block, size, 1)
    yield builder.gep(copy, [WORD(shape.offset)])
    cgutils.raw_memcpy(builder, block, copy, size, 1)


@cache
def _own_source() -> str:
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(hidden.__file__)]
    return "".join(file.read_text(encoding="utf-8") for file in files)
