"""A growing table of numbers that both engines can write to."""

from typing import TYPE_CHECKING, Any, NewType, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chamber.config.errors import InputError
from chamber.core.compile_hints import python_only

Floats = NDArray[np.float64]
if TYPE_CHECKING:
    Cells = memoryview[float]
else:
    Cells = memoryview

Ints = NewType("Ints", memoryview)
"""Of 32-bit integers, as `Cells` is of floats."""
Longs = NewType("Longs", memoryview)
Bytes = NewType("Bytes", memoryview)

LONGEST_TAPE = 200_000_000
"""The most events, or cells of the trial table, that one session may keep."""


def shared(numbers: ArrayLike) -> Cells:
    """Put `numbers` in a buffer that compiled code uses in place, and Python indexes fast."""
    return cast(Cells, np.ascontiguousarray(numbers, np.float64).data)


def longer(cells: Any, extra: int = 0) -> Any:
    """Make a roomier buffer that starts with these cells."""
    if len(cells) >= LONGEST_TAPE:
        raise InputError('a session is too long to keep: shorten it, or use record="sessions"')
    roomier = np.empty(min(4 * len(cells), LONGEST_TAPE) + extra, cells.format)
    roomier[: len(cells)] = cells
    return roomier.data


class Tape:
    """Rows of `width` numbers. A writer calls `row`, and fills the cells from that index on."""

    cells: Cells
    used: int
    width: int

    def __init__(self, width: int, rows: int) -> None:
        self.cells, self.used, self.width = shared(np.empty(width * rows)), 0, width

    def row(self) -> int:
        start = self.used
        self.used += self.width
        if self.used > len(self.cells):
            self.grow()
        return start

    @python_only
    def grow(self) -> None:
        self.cells = longer(self.cells, self.width)

    def rows(self) -> Floats:
        return np.asarray(self.cells)[: self.used].reshape(-1, self.width)
