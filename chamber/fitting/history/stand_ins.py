"""No fit may rest on a number that was made up."""

from collections.abc import Callable

import numpy as np

from chamber.errors import InputError
from chamber.events.tape import Floats
from chamber.fitting.history.history import History

_CURES = {
    "amounts": "Give each reward's, in the units of your protocols (seconds of food, unless they "
    'set an amount): in a column `amount`, or in the rig file, as "540" = "reward left 2.5"',
    "times": "Give each trial's `start` and `latency` in seconds, or fit the event logs",
}


def refuse_reliance(
    agent: str, history: History, behaviour: Callable[[History], Floats], *stand_ins: str
) -> None:
    """Refuse an agent whose `behaviour` would change with these `stand_ins`."""
    for lacking, other in history.other_stand_ins():
        if lacking in stand_ins and not np.allclose(behaviour(history), behaviour(other), 1e-9):
            raise InputError(
                f"{agent} depends on {lacking} that the data of '{history.subject}' do not give. "
                + _CURES[lacking]
            )
