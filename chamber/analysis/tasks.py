"""The scores of progressive ratio, matching to sample and reversal learning."""

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.choice.curves import curve
from chamber.analysis.frames import CONDITION, By
from chamber.config.errors import InputError
from chamber.procedures.schedule import Schedule


def breakpoints(
    events: pd.DataFrame, sessions: pd.DataFrame, schedule: str | None = None
) -> pd.DataFrame:
    """Return each session's `breakpoint`: the highest ratio that was completed, or 0.

    It is the variable `ratio`, or a FED3's `fr`, at a reward. For a log with no such variable, name
    the `schedule`, such as "PR 5", and it follows from the session's count of rewards.
    """
    frames.require(sessions, *frames.SESSION, "phase", "rewards", "end_reason")
    table = sessions[[*frames.SESSION, "phase", "rewards", "end_reason"]].reset_index(drop=True)
    if schedule is not None:
        return table.assign(breakpoint=_nth_ratios(schedule, frames.numbers_in(table, "rewards")))
    # Trials would not do: one is left out if the session ends while its food is up.
    frames.require(events, "event", "detail", "value")
    noted = (events["event"] == "variable") & events["detail"].isin(["ratio", "fr"])
    if not noted.any():
        raise InputError("the logs have no variable 'ratio': name the schedule, such as \"PR 5\"")
    kept = events[noted | (events["event"] == "reward")]
    rows, fed = frames.session_rows(kept, table), (kept["event"] == "reward").to_numpy()
    ratios = kept["value"].mask(fed).groupby(rows).ffill()
    most = ratios[fed].groupby(rows[fed]).max()
    return table.assign(breakpoint=most.reindex(table.index).mask(table["rewards"] == 0, 0.0))


def _nth_ratios(text: str, rewards: np.ndarray) -> list[float]:
    try:
        schedule = Schedule(str(text))
    except InputError as error:
        raise InputError(f"schedule: {text!r} {error}") from None
    if schedule.kind != "PR":
        raise InputError(f"schedule: a breakpoint needs a progressive ratio, not {schedule}")
    return [schedule.progressive_ratio(int(count)) if count > 0 else count for count in rewards]


def accuracy_by_delay(
    trials: pd.DataFrame,
    sessions: pd.DataFrame,
    delay: str = "retention",
    correct: str = "correct",
    by: By = CONDITION,
) -> pd.DataFrame:
    """Count the `trials` at each `delay`, and give their `accuracy`: the share that were `correct`.

    Correction trials, and those with no answer, are left out.
    """
    frames.require(trials, delay, correct)
    if "correction" in trials:
        trials = trials[trials["correction"] != 1]
    columns = {"delay": frames.numbers_in(trials, delay), "hit": frames.numbers_in(trials, correct)}
    kept = trials[frames.present(trials, *frames.SESSION, *frames.listed(by))]
    table = curve(kept.assign(**columns), sessions, "hit", "delay", by)
    table = table.rename(columns={"count": "trials", "mean": "accuracy"})
    return table.drop(columns=["mean_low", "mean_high"])


def trials_to_reversal(trials: pd.DataFrame) -> pd.DataFrame:
    """Count the `trials` and `errors` in each `block`, which ends with a `reversal` of 1.

    A session's last block may end before that. It has not `reached` the criterion.
    """
    frames.require(trials, *frames.SESSION, "correct", "reversal")
    trials, session = frames.by_session(trials)
    reverses = pd.Series(trials["reversal"].to_numpy() == 1)
    blocks = trials[frames.SESSION].assign(
        block=(reverses.groupby(session).cumsum() - reverses + 1).to_numpy()
    )
    labels, numbers = frames.groups(blocks, [*frames.SESSION, "block"])

    def count(flags: np.ndarray) -> np.ndarray:
        return np.bincount(numbers[flags], minlength=len(labels))

    return labels.assign(
        trials=count(trials["correct"].notna().to_numpy()),
        errors=count(trials["correct"].to_numpy() == 0),
        reached=count(reverses.to_numpy()) > 0,
    )
