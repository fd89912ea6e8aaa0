"""Events as columns of numbers. Writing a log needs no more, and so never waits for pandas."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from chamber.core.tape import Floats

EVENT_COLUMNS = ("time", "trial", "event", "key", "detail", "value")


@dataclass
class EventColumns:
    """`event`, `key` and `detail` index EVENTS, `ports` and `details`; -1 is an empty cell."""

    time: Floats
    trial: NDArray[np.integer]
    event: NDArray[np.integer]
    key: NDArray[np.integer]
    detail: NDArray[np.integer]
    value: Floats
    ports: list[str]
    details: list[str]

    def emptied(self) -> "EventColumns":
        """The same words, with no events."""
        return replace(self, **{name: getattr(self, name)[:0].copy() for name in EVENT_COLUMNS})
