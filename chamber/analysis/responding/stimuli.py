"""Responding under each stimulus, in each stage, or at each value of a variable."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import SESSION, Mask, Rows
from chamber.analysis.stream import DIGITS, Stream
from chamber.config.errors import InputError, near_miss
from chamber.core.tape import Floats
from chamber.io.periods import DARK

FOOD = "food"
MAGAZINE = "magazine"
"""The `code` event that is a magazine entry."""
VARIABLE = "variable "
"""In `by`, this goes before a variable that has the name of one of the table's own columns."""
_SCENES = "stimulus", "stage"
_NO_KEY = 62
"""A port that no log has, for the one row of logs without keys."""


def rates_by(
    responses: pd.DataFrame,
    periods: pd.DataFrame,
    events: pd.DataFrame,
    sessions: pd.DataFrame,
    by: list[str],
    window: tuple[float, float] = (0.0, np.inf),
) -> pd.DataFrame:
    """Return `analysis.rates` for each session, each value of `by`, and each key."""
    start, end = window
    began = periods["start"].to_numpy()
    ended = began + periods["seconds"].to_numpy()
    named = periods[SESSION].assign(**{name: _label(periods, events, name) for name in by})
    known = named[by].notna().all(axis=1).to_numpy() & (began < end) & ~(ended < start)
    labels, numbers = frames.groups(named[known], [*SESSION, *by])
    group = np.full(len(periods), -1)
    group[known] = numbers
    trial = _trials(periods, sessions, group)
    until = _with_last_ends(ended, periods, responses, group)
    seconds = np.clip(until, start, end) - np.clip(began, start, end)

    def total(values: np.ndarray, counted: Mask) -> Floats:
        return np.asarray(np.bincount(group[counted], values[counted], len(labels)), float)

    def trials_in(counted: Mask) -> Rows:
        rows = np.flatnonzero(counted & (trial >= 0))
        firsts = rows[np.unique(trial[rows] * len(labels) + group[rows], return_index=True)[1]]
        return np.bincount(group[firsts], minlength=len(labels))

    keys = _keys(responses, events) or {_NO_KEY: None}
    inside = responses["time"].between(start, end, inclusive="left").to_numpy()
    period, key = responses["period"].to_numpy(), responses["key"].cat.codes.to_numpy()
    earned, last = responses["rewards"].to_numpy(), periods.index.to_numpy().max(initial=0)
    free = np.where((ended >= start) & ~(ended >= end), periods["free_rewards"], 0)
    entries, parts = _entries(periods, events, window), []
    for code, name in keys.items():
        own = inside & (key == code)
        paid = own & (earned > 0)
        pecks = np.bincount(period[own], minlength=last + 1)[periods.index]
        rewards = np.bincount(period[paid], earned[paid], last + 1)[periods.index]
        is_on = is_lit(periods, code) & ~periods["during_food"].to_numpy()
        counted = known if set(by) & set(_SCENES) else known & is_on
        part = labels.assign(
            key=name,
            lit=total(is_on, counted) > 0,
            seconds=total(seconds, counted).round(DIGITS),
            pecks=total(pecks, counted),
            rewards=total(rewards, counted),
            free_rewards=total(free, counted),
            trials=trials_in(counted),
            trials_with_peck=trials_in(counted & (pecks > 0)),
            **({"entries": total(entries, counted)} if entries is not None else {}),
        )
        users = periods["subject"][is_on | (pecks > 0) | (name is None)].unique()
        parts.append(part[labels["subject"].isin(users) & (total(counted, counted) > 0)])
    return _with_rates(pd.concat(parts).sort_index(kind="stable", ignore_index=True), sessions)


def _with_last_ends(
    ended: Floats, periods: pd.DataFrame, responses: pd.DataFrame, group: Rows
) -> Floats:
    """Time a period with no logged end to its last response, if its `group` had been on before.

    One unfinished trial then leaves the rate over all the others known.
    """
    if not np.isnan(ended).any():
        return ended
    visits = np.bincount(group[np.diff(group, prepend=-2) != 0] + 1)[group + 1]
    last = responses.groupby("period")["time"].max().reindex(periods.index).fillna(periods["start"])
    return np.where(np.isnan(ended) & (visits > 1), last, ended)


def _with_rates(table: pd.DataFrame, sessions: pd.DataFrame) -> pd.DataFrame:
    """Add the rates. A count that the rig does not record is NaN."""
    rows = frames.session_rows(table, sessions)
    columns = {"pecks": ["pecks", "trials_with_peck"], "rewards": ["rewards", "free_rewards"]}
    for kind, names in columns.items():
        unrecorded = sessions[kind].isna().to_numpy()[rows]
        for name in names:
            table[name] = table[name].astype(np.int64).mask(unrecorded)
    for name in frames.present(table, "pecks", "rewards", "free_rewards", "entries"):
        table[f"{name}_per_min"] = frames.ratio(60 * table[name], table["seconds"])
    return table.assign(share_with_peck=frames.ratio(table["trials_with_peck"], table["trials"]))


def period_rows(table: pd.DataFrame, periods: pd.DataFrame) -> Rows:
    """Return the place among `periods` of each row's `period`."""
    return periods.index.get_indexer(pd.Index(table["period"]))


def is_lit(periods: pd.DataFrame, port: int) -> Mask:
    """Say whether a key was on in each period. `port` is its place among the keys' categories."""
    return np.asarray(periods["ports_on"].to_numpy() >> port & 1 != 0)


def _label(periods: pd.DataFrame, events: pd.DataFrame, name: str) -> pd.Series:
    """Return each period's stimulus, stage, trial or variable. Food is a stage of its own."""
    if name == "trial":
        return periods["trial"]
    if name not in _SCENES:
        return noted(periods, events, name.removeprefix(VARIABLE))
    scene, feeding = periods[name], periods["during_food"].to_numpy()
    names = list(scene.cat.categories)
    with_food = [
        f"{each} + {FOOD}" if name == "stimulus" and each != DARK else FOOD for each in names
    ]
    every = pd.Categorical(pd.Index([*names, *with_food], dtype="str"))
    codes = scene.cat.codes.to_numpy(np.intp)
    found = every.take(np.where(codes < 0, -1, codes + feeding * len(names)), allow_fill=True)
    return pd.Series(found, periods.index)


def noted(periods: pd.DataFrame, events: pd.DataFrame, name: str) -> pd.Series:
    """Return a variable's value in each period: its trial's latest so far, or else its first."""
    notes = events[(events["event"] == "variable") & events["value"].notna()]
    details = notes["detail"].astype("category").cat.remove_unused_categories()
    names, _, words = (
        np.array([str(each).partition("=") for each in details.cat.categories]).reshape(-1, 3).T
    )
    if name not in names:
        known = [*_SCENES, "trial", *dict.fromkeys(map(str, names))]
        raise InputError(f"there is no variable '{name}'; {near_miss(name, known)}")
    word, value = words[details.cat.codes], notes["value"].to_numpy()
    own = (names == name)[details.cat.codes] & ((word == "") | (value == 1))
    values = pd.Series(value[own])
    if (word[own] != "").any():
        values = values.map("{:.15g}".format).where(word[own] == "", word[own]).astype("category")
    trials = pd.concat([notes.loc[own, [*SESSION, "trial"]], periods[[*SESSION, "trial"]]])
    trial = frames.groups(trials, [*SESSION, "trial"])[1]
    order = np.lexsort((np.append(notes["time"][own], periods["start"]), trial))
    each = values.reindex(order).groupby(trial[order])
    filled = each.ffill().fillna(
        each.transform("first").where(trials["trial"].to_numpy()[order] > 0)
    )
    return filled.sort_index().iloc[len(values) :].set_axis(periods.index)


def _keys(responses: pd.DataFrame, events: pd.DataFrame) -> dict[int, str | None]:
    """Return the keys that were pecked or offered, by their place among the categories."""
    offers = events["key"][(events["event"] == "light_on") & (events["value"] == 1)]
    used = {*responses["key"].unique(), *offers.unique()}
    return {code: key for code, key in enumerate(responses["key"].cat.categories) if key in used}


def _trials(periods: pd.DataFrame, sessions: pd.DataFrame, group: Rows) -> Rows:
    """Number the trials through all sessions. One that was cut short is -1.

    In a session with no trials, each time that a stimulus comes on is one.
    """
    row, trial = frames.session_rows(periods, sessions), periods["trial"].to_numpy()
    has_trials = np.bincount(row, trial, len(sessions))[row] > 0
    marks = np.where(has_trials, trial, group)
    numbers = np.cumsum((np.diff(marks, prepend=-2) != 0) | (np.diff(row, prepend=-1) != 0))
    whole = sessions["trials"].to_numpy()[row] if "trials" in sessions else trial
    return np.where(has_trials & ((trial == 0) | (trial > whole)), -1, numbers)


def _is_entry(events: pd.DataFrame) -> pd.Series[bool]:
    return (events["event"] == "code") & (events["detail"] == MAGAZINE)


def _entries(
    periods: pd.DataFrame, events: pd.DataFrame, window: tuple[float, float]
) -> Floats | None:
    """Count the magazine entries in each period, if the logs have any."""
    if (entries := events[_is_entry(events)]).empty:
        return None
    entries = entries[entries["time"].between(*window, inclusive="left")].sort_values("time")
    places = periods[[*SESSION, "start", "seconds"]].assign(place=np.arange(len(periods)))
    found = pd.merge_asof(
        entries[[*SESSION, "time"]].astype(places[SESSION].dtypes),
        places.sort_values("start", kind="stable"),
        left_on="time",
        right_on="start",
        by=SESSION,
    )
    inside = ~((found["time"] - found["start"]).round(DIGITS) > found["seconds"])
    place = found["place"][inside].dropna().to_numpy(np.intp)
    return np.bincount(place, minlength=len(periods)).astype(float)


def magazine_latencies(
    events: pd.DataFrame, to: str = "reward", key: str | None = None
) -> pd.DataFrame:
    """Return the `latency` from each event `to` (on `key`, if given) to the next magazine entry.

    An entry is the event `code magazine`, or a peck on a key of that name. The latency is NaN if
    the next such event, or the session's end, came first.
    """
    frames.require(events, "event", "detail")
    stream = Stream(events[(events["event"] != "code") | _is_entry(events)], "code", "peck", to)
    entries = stream.of("code") | stream.of("peck") & stream.on(MAGAZINE)
    marks = stream.marks(to, key)
    rows = np.flatnonzero(marks)
    return stream.at(rows).assign(latency=stream.wait(rows, entries, marks))


def short_names(stimuli: Iterable[str]) -> dict[str, str]:
    """Name some stimuli by only the lights in which they differ."""
    lights = {name: name.split(" + ") for name in stimuli}
    shared = set.intersection(*map(set, lights.values())) if lights else set()
    short = {
        name: " + ".join(each for each in own if each not in shared) for name, own in lights.items()
    }
    return {name: short[name] or name + " alone" * (len(lights) > 1) for name in lights}
