"""Whether behaviour has settled, by the same rules that end a simulated phase."""

from typing import Any

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION
from chamber.config.validation import validated
from chamber.core.stability import Until, stable_after_each


def stability(
    trials: pd.DataFrame,
    sessions: pd.DataFrame,
    variable: str = "adjusting",
    rule: str = "mazur",
    **options: Any,
) -> pd.DataFrame:
    """Whether a trial `variable` is `stable` after each session, judged within its phase.

    The `rule` and its `options`, such as `min_sessions` and `tolerance`, are those of a protocol's
    `until`.
    """
    settings = {"max_sessions": 10_000, **options, "stability": rule}
    until = validated(Until, settings, lambda place: ".".join(map(str, place)) or "stability")
    frames.require(sessions, *frames.SESSION, "phase")
    values, rows = frames.numbers_in(trials, variable), frames.session_rows(trials, sessions)
    values, trials_of = values[rows >= 0], frames.rows_of(rows[rows >= 0], len(sessions))
    stable, days = np.zeros(len(sessions), bool), sessions["session"].to_numpy()
    every = np.arange(len(sessions))
    for own in frames.split(sessions, CONDITION)[1]:
        in_order = every[own][np.argsort(days[own])]
        stable[in_order] = stable_after_each(until, (values[trials_of[row]] for row in in_order))
    return sessions[[*frames.SESSION, "phase"]].assign(stable=stable).reset_index(drop=True)
