"""A real session's codes and their times, before a rig file gives them a meaning."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chamber.events.tape import Floats
from chamber.rigs.meaning import Meaning


@dataclass(frozen=True)
class Recording:
    header: dict[str, Any]
    time: Floats
    """Seconds, in the file's order."""
    code: NDArray[np.integer]
    """For each time, an index to `plain` and `meant`."""
    plain: list[Meaning]
    """What each code is with no rig file."""
    meant: list[tuple[Meaning, ...]]
    """What the rig file makes of each: nothing, if it leaves the code out."""
    found: set[str]
    """The rig file's codes that occur, spelt as it spells them."""
