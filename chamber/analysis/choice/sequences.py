"""Sequences of choices. Each function takes trials, or free-operant `pecks_as_choices`."""

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, By, Keys


def choice_counts(trials: pd.DataFrame, keys: Keys | None = None) -> pd.DataFrame:
    """Count each session's free choices of two keys (`responses_KEY`), and their `rewards_KEY`.

    Pecks during food count too, as they do on a lab's counters.
    """
    frames.check_choices(trials)
    keys = frames.two_keys(trials, keys)
    trials = trials.drop(columns="during_food", errors="ignore")
    return pd.concat([_counts(piece, keys) for piece in frames.pieces(trials)], ignore_index=True)


def _counts(trials: pd.DataFrame, keys: Keys) -> pd.DataFrame:
    table, session = frames.groups(trials, frames.SESSION)
    chose, rewarded = frames.freely_chose(trials, keys), frames.rewarded(trials)
    for key, own in zip(keys, chose, strict=True):
        table[f"responses_{key}"] = np.bincount(session[own], minlength=len(table))
    for key, own in zip(keys, chose, strict=True):
        table[f"rewards_{key}"] = np.bincount(session[own], rewarded[own], len(table))
    return table


def stay_switch(trials: pd.DataFrame, sessions: pd.DataFrame, by: By = CONDITION) -> pd.DataFrame:
    """Measure how often a choice repeats the last one, `after` a reward and after a nonreward.

    Only free choices that follow one another directly count: a forced trial or an omission breaks
    the pair. Pecks during food are passed over, since they end the burst that earned it.
    """
    frames.check_choices(trials)
    parts = [_pairs(piece, by) for piece in frames.pieces(frames.labelled(trials, sessions, by))]
    totals = pd.concat(parts).groupby([*frames.listed(by), "after"], sort=False, dropna=False)
    table = totals.sum().reset_index()
    return table.assign(p_stay=frames.ratio(table["stays"], table["stays"] + table["switches"]))


def _pairs(trials: pd.DataFrame, by: By) -> pd.DataFrame:
    if "during_food" in trials and trials["during_food"].any():
        trials = trials[~trials["during_food"]]
    (labels, group), session = frames.groups(trials, by), frames.by_session(trials)[1]
    free, choice = frames.is_free(trials), pd.factorize(trials["choice"])[0]
    outcome = frames.rewarded(trials)[:-1]
    paired = free[1:] & free[:-1] & (session[1:] == session[:-1]) & ~np.isnan(outcome)
    cell, stayed = 2 * group[1:] + (outcome == 0), choice[1:] == choice[:-1]
    table = frames.repeated(labels, 2).assign(after=["reward", "nonreward"] * len(labels))
    for name, counted in {"stays": stayed, "switches": ~stayed}.items():
        table[name] = np.bincount(cell[paired & counted], minlength=len(table))
    return table


def run_lengths(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the `length` of each run of free choices of one key.

    Forced trials do not break a run.

    A session's last run is `cut_short`: it might have gone on.
    """
    frames.check_choices(trials)
    return pd.concat(map(_runs, frames.pieces(trials)), ignore_index=True)


def _runs(trials: pd.DataFrame) -> pd.DataFrame:
    free = frames.is_free(trials)
    choices, session = frames.by_session(trials.loc[free, [*frames.SESSION, "choice"]])
    choice = pd.factorize(choices["choice"])[0]
    starts = np.flatnonzero(np.diff(choice, prepend=-1) | np.diff(session, prepend=-1))
    runs = choices.iloc[starts].reset_index(drop=True)
    return runs.assign(
        length=np.diff(starts, append=len(choices)),
        cut_short=np.diff(session[starts], append=-1) != 0,
    )
