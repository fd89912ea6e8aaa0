"""How long a subject waited before each peck."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chamber.core.tape import Floats
from chamber.fitting.history.history import History, Rows
from chamber.fitting.history.rows import (
    AVAILABLE,
    CALL,
    END,
    FOOD_FLAGS,
    JUST_FED,
    LAST_PECK,
    NOW,
    PECKED,
)
from chamber.io.replay import RESOLUTION

FEWEST_PECKS = 20


@dataclass(frozen=True)
class Waits:
    """Each wait with a key available, from a peck or a change of view to the next of either."""

    rows: Rows
    ends: Rows
    """The rows of the history at which it began and ended."""
    seconds: Floats
    pecked: NDArray[np.bool_]
    """False if it was cut short, so that the pause would have been longer."""
    after_food: NDArray[np.bool_]
    tick: float
    """The resolution of the subject's clock."""


def waits_in(history: History) -> Waits:
    told = np.flatnonzero(history.rows[:, CALL] <= END)
    call, available, now, last_peck, fed = (
        history.rows[told, column] for column in (CALL, AVAILABLE, NOW, LAST_PECK, FOOD_FLAGS)
    )
    # The row after a wait knows of any peck on a dark key, from which the wait began again.
    ticks = now[1:] - np.maximum(now[:-1], last_peck[1:])
    began, pecked = call[:-1], call[1:] == PECKED
    after_food = (fed[:-1] >= JUST_FED) & (fed[1:] >= JUST_FED) & (began != PECKED)
    real = (available[:-1] != 0) & (began != END) & (pecked | (ticks > 0))
    seconds = ticks[real] / round(1 / RESOLUTION)
    tick = RESOLUTION * np.gcd.reduce(ticks[real].astype(np.int64))
    return Waits(told[:-1][real], told[1:][real], seconds, pecked[real], after_food[real], tick)


def obstacle(history: History) -> str:
    """Return why this subject's timing cannot be fitted, or "" if it can."""
    if not history.has_latencies:
        return "the table does not give every choice's latency"
    if (pecks := history.pecks.sum()) < FEWEST_PECKS:
        return f"it made {pecks} peck(s), and that needs at least {FEWEST_PECKS}"
    return ""
