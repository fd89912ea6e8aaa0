"""Which responses are choices."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import Mask, Rows
from chamber.analysis.responding.stimuli import is_lit, noted, period_rows, short_names
from chamber.analysis.responses import counts, responses_in
from chamber.config.errors import InputError
from chamber.core.tally import TRIAL_COLUMNS
from chamber.io.run import Run

MOST_PECKS = 5
"""In the mean trial, if it is one choice and some stray pecks."""
_FEW_TRIALS = 0.05


def choices(
    run: Run, each: str | None = None, variables: Sequence[str] | None = None
) -> pd.DataFrame:
    """Return a row for each choice, with its key (`choice`), `choice_colour` and `variables`.

    `each` is "trial" or "peck", and by default whichever suits the logs. Where the roles name a
    changeover key, a peck's `choice` is the stimulus that it was made under.
    """
    if each not in (None, "trial", "peck"):
        raise InputError(f'each is "trial" or "peck", not {each!r}')
    if run.record != "events":
        return run.trials
    responses = run.responses
    if each == "trial" or (each is None and one_choice_a_trial(run.trials, responses)):
        chosen = responses.loc[responses["is_choice"], [*frames.SESSION, "trial", "colour"]]
        chosen = chosen.rename(columns={"colour": "choice_colour"})
        return run.trials.merge(chosen, "left", [*frames.SESSION, "trial"])
    table = pd.concat(chosen_pecks(run), ignore_index=True)
    for name in noted_in(run) if variables is None else variables:
        if name not in table:
            at = period_rows(table, run.periods)
            table[name] = noted(run.periods, run.events, name).array.take(at)
    return table


def chosen_pecks(run: Run) -> Iterator[pd.DataFrame]:
    """Yield the `choices` of a free operant, some sessions at a time."""
    shown, switches = shown_options(run), _role(run, "changeover_keys")
    for pecks in frames.pieces(run.responses):
        if shown is not None:
            pecks = pecks[~pecks["key"].isin(switches)]
            option = shown.array.take(period_rows(pecks, run.periods))
            pecks = pecks.assign(key=option, forced=False).dropna(subset="key")
        table = _pecks_as_choices(pecks, "colour", "period")
        yield table.rename(columns={"colour": "choice_colour"})


def noted_in(run: Run) -> list[str]:
    """List the variables that have a value on some trial."""
    names = run.trials.columns.difference([*frames.SESSION, *TRIAL_COLUMNS], sort=False)
    return [name for name in names if run.trials[name].notna().any()]


def shown_options(run: Run) -> pd.Series | None:
    """Return the option on show in each period, or None if there is no changeover key."""
    if not (switches := _role(run, "changeover_keys")):
        return None
    periods, keys = run.periods, run.responses["key"].cat.categories
    is_on = np.zeros(len(periods), bool)
    for key in set(_role(run, "options")).intersection(keys) - set(switches):
        is_on |= is_lit(periods, list(keys).index(key))
    shown = periods["stimulus"].where(is_on & ~periods["during_food"])
    shown = shown.cat.remove_unused_categories()
    return shown.cat.rename_categories(short_names(shown.cat.categories))


def _role(run: Run, name: str) -> list[str]:
    return list({key for header in run.headers for key in header.get("roles", {}).get(name, [])})


def pecks_as_choices(events: pd.DataFrame) -> pd.DataFrame:
    """Return a table like that of trials, with a row for each peck that had an effect.

    It takes `run.responses` or events. Food that a forced peck earned goes to the trial's latest
    free peck, on the same key if there was one. So a terminal link's food is credited to the
    initial link.

    Pecks on a dark key are left out, but for those that a real rig logs `during_food`: they end
    the burst that earned it, and labs count them. So does `choice_counts`, but no other analysis.
    """
    return pd.concat(map(_pecks_as_choices, frames.pieces(responses_in(events))), ignore_index=True)


def _pecks_as_choices(responses: pd.DataFrame, *more: str) -> pd.DataFrame:
    responses, session = frames.by_session(responses)
    counted = counts(responses).to_numpy()
    kept = counted | (responses["during_food"] & responses["effect"].isna()).to_numpy()
    is_free = counted & ~responses["forced"].to_numpy()
    last_counted = _latest(counted, session)
    free = np.where(last_counted >= 0, is_free[last_counted], False)  # a burst stays as it began
    table = responses.loc[kept, [*frames.SESSION, "trial", "time", "key", *more]]
    rewarded = pd.Series(_credited(responses, session, is_free)[kept], table.index)
    if (unknown := responses["rewarded"].isna()).any():
        rewarded = rewarded.astype("boolean").mask(unknown.to_numpy()[kept])
    during_food = responses["during_food"].to_numpy()[kept]
    table = table.assign(forced=~free[kept], rewarded=rewarded.array, during_food=during_food)
    return table.rename(columns={"key": "choice"}).reset_index(drop=True)


def _credited(responses: pd.DataFrame, session: Rows, is_free: Mask) -> Mask:
    """Whether each response has the credit for food, once forced ones have passed theirs back."""
    earners = np.flatnonzero(frames.rewarded(responses) == 1)
    forced, keys = earners[~is_free[earners]], pd.factorize(responses["key"])[0]
    credited = np.zeros(len(responses), bool)
    credited[earners[is_free[earners]]] = True
    if len(forced):
        trial = responses["trial"].to_numpy()
        trials = np.cumsum(np.diff(session, prepend=-1) | np.diff(trial, prepend=-1) != 0)
        chosen = _latest(is_free, trials)[forced]
        for key in np.unique(keys[forced]):
            same = _latest(is_free & (keys == key), trials)[forced]
            chosen = np.where((keys[forced] == key) & (same >= 0), same, chosen)
        credited[np.where(chosen >= 0, chosen, forced)] = True
    return credited


def _latest(mask: Mask, group: Rows) -> Rows:
    """Return, for each row, the last row of its group in `mask` up to and including it, or -1."""
    rows = np.maximum.accumulate(np.where(mask, np.arange(len(mask)), -1))
    return np.where(group[rows] == group, rows, -1)


def one_choice_a_trial(trials: pd.DataFrame, responses: pd.DataFrame) -> bool:
    """Whether a trial is one choice, and not a stretch of free pecking.

    It is not if the chosen keys are pecked again to some effect in many trials. A rig that logs no
    effects shows that by food that comes with a later peck, or by more pecks than strays explain.
    """
    chosen = trials["choice"].dropna()
    shares = chosen.value_counts(normalize=True)
    keys = shares.index[shares > _FEW_TRIALS]  # a start key is the "choice" of a cut trial
    counted = counts(responses) & responses["key"].isin(keys)
    if counted.sum() > MOST_PECKS * len(chosen) or not len(chosen):
        return False
    pecks, trial = responses[counted], [*frames.SESSION, "trial"]
    again = pecks[pecks.duplicated(trial) & (pecks["trial"] > 0)]
    repeats = again[(again["effect"] == 1) | (again["delay"] == 0)].drop_duplicates(trial)
    return len(repeats) <= _FEW_TRIALS * len(chosen)
