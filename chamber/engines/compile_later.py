"""Fills the compile cache once a short run is over, so that the next run need not wait."""

import atexit
import os
import pickle
import sys
from contextlib import suppress
from subprocess import DEVNULL, Popen
from tempfile import TemporaryFile

from chamber.config.plugins import portable
from chamber.engines.compiled.shapes import shape_of

_wanted: list[tuple[type, dict[type, type]]] = []


def compile_later(root: type, plugged: dict[type, type]) -> None:
    """Compile this shape in the background when this process ends. Numba must be usable."""
    if (root, plugged) not in _wanted:
        _wanted.append((root, plugged))


@atexit.register
def start_compiler() -> None:
    """Start a process for the wanted shapes that no other process has compiled or claimed."""
    if not _wanted:
        return
    from chamber.engines.compiled.kernel import claim

    jobs = [
        (root, {base: portable(cls) for base, cls in plugged.items()})
        for root, plugged in _wanted
        if claim(shape_of(root, plugged))
    ]
    if jobs:
        with suppress(OSError), TemporaryFile() as file:
            pickle.dump(jobs, file)
            file.seek(0)
            command = sys.executable, "-P", "-m", __name__
            Popen(command, stdin=file, stdout=DEVNULL, stderr=DEVNULL)


def _compile() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    from chamber.engines.compiled.kernel import kernel_of

    for root, plugged in pickle.load(sys.stdin.buffer):
        kernel_of(shape_of(root, plugged))


if __name__ == "__main__":
    _compile()
