"""Whether behaviour has settled, by the same rules that end a simulated phase."""

from typing import Any

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, SIDES
from chamber.analysis.responses import responses_in
from chamber.analysis.steady import numbered_phases
from chamber.config.errors import InputError
from chamber.config.validation import validated
from chamber.core.roles import PREFERENCE, RATE
from chamber.core.stability import Stability, Until
from chamber.core.tape import shared


def stability(
    trials: pd.DataFrame,
    sessions: pd.DataFrame,
    variable: str = "adjusting",
    rule: str = "mazur",
    **options: Any,
) -> pd.DataFrame:
    """Whether a trial `variable` is `stable` after each session, judged within its phase.

    The `rule` and its `options`, such as `min_sessions` and `tolerance`, are those of a protocol's
    `until`. For the variable "rate" or "preference", give `run.responses` in place of trials.
    A table with a row for each session will also do, such as the `rates` under one stimulus.
    """
    settings = {"variable": variable, "max_sessions": 10_000, **options, "stability": rule}
    until = validated(Until, settings, lambda place: ".".join(map(str, place)) or "stability")
    if until.colour is not None:
        raise InputError('colour: give that stimulus\'s rows of rates(run, by="stimulus") instead')
    frames.require(sessions, *frames.SESSION, "phase")
    by_pecks = variable in (RATE, PREFERENCE) and variable not in trials
    trials = _pecks(trials) if by_pecks else trials
    if "trial" not in trials and not trials.duplicated(frames.SESSION).any():
        trials = frames.repeated(trials, 2)  # a session's one value stands for both its halves
    rows = frames.session_rows(trials, sessions)
    values = (
        trials[["time", "side"]].to_numpy() if by_pecks else frames.numbers_in(trials, variable)
    )
    values, rows_of = values[rows >= 0], frames.rows_of(rows[rows >= 0], len(sessions))
    phases = numbered_phases(sessions)
    stable, days = np.zeros(len(sessions), bool), sessions["session"].to_numpy()
    for own in (np.arange(len(sessions))[each] for each in frames.split(phases, CONDITION)[1]):
        judge = Stability(until, len(own))
        for row in own[np.argsort(days[own])]:
            cells = shared(values[rows_of[row]].ravel())
            if by_pecks:
                judge.add_pecks(cells, len(cells), sessions["duration"].iloc[row])
            else:
                judge.add_values(cells, 0, len(cells), 1)
            stable[row] = judge.met
    return sessions[[*frames.SESSION, "phase"]].assign(stable=stable).reset_index(drop=True)


def _pecks(table: pd.DataFrame) -> pd.DataFrame:
    """Return the responses on available keys, with a `side` of 1 or 0 for a choice between two."""
    if "latency" in table:
        raise InputError("rate and preference come from pecks: give run.responses, not run.trials")
    pecks = responses_in(table).query("available").rename(columns={"key": "choice"})
    left, right = frames.freely_chose(pecks, frames.sides_of(pecks) or SIDES)
    return pecks.assign(side=np.where(left | right, right, np.nan))
