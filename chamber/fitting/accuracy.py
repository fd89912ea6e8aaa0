"""How often a subject and its fitted bird are right, where trials are scored as `correct`."""

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.choice.curves import curve
from chamber.fitting.history.history import History
from chamber.fitting.history.rows import AVAILABLE, KEY
from chamber.fitting.history.trial_table import checked_trials
from chamber.io.formats.sheet import Sheet
from chamber.io.run import Run


def scored_trials(data: Run | pd.DataFrame) -> pd.DataFrame | None:
    """Return the trials, if they note `correct`. Event logs that do not are not replayed."""
    if isinstance(data, Run) and data.record == "events":
        if not any("correct" in header.get("variables", []) for header in data.headers):
            return None
        trials = data.trials
    else:
        trials = checked_trials(data)
    names = frames.present(trials, "correct", "correction")
    cells = {name: trials[name].astype("string").fillna("").tolist() for name in names}
    sheet = Sheet(cells, [*range(len(trials))], ",")
    try:
        return trials.assign(**{n: sheet.flags(n) for n in names}) if "correct" in names else None
    except ValueError:  # a lab's own `correct` may name the right key instead
        return None


def accuracy(trials: pd.DataFrame) -> pd.DataFrame:
    """Return each session's share correct, of the trials that a report scores."""
    sessions = trials[frames.SESSION].drop_duplicates().assign(phase="")
    shares = curve(trials, sessions, "correct", by=frames.SESSION)["mean"]
    return shares.to_frame("share correct")


def as_guessed(trials: pd.DataFrame, history: History, waits: pd.DataFrame) -> pd.DataFrame | None:
    """Score a subject's trials by the keys in a bird's predicted `waits`.

    That needs each trial to be one choice between two keys, so that the other key's score is known.
    """
    free = trials[frames.is_free(trials)].sort_values(["session", "trial"])
    pecks, guesses = history.rows[history.free].astype(np.int64), waits["key"][waits["key"] != 0]
    is_pair = np.bitwise_count(pecks[:, AVAILABLE]) == 2
    chosen = [history.bit_of(key) for key in free["choice"]]
    if not (len(guesses) == len(free) and np.array_equal(chosen, pecks[:, KEY]) and is_pair.all()):
        return None
    correct = free["correct"]
    return free.assign(correct=correct.where(guesses.to_numpy() == chosen, 1 - correct))
