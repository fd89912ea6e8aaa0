"""Finds what varies in a study: its stimuli, the variables that the apparatus sets, its prices."""

from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chamber import analysis
from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, SESSION
from chamber.analysis.plots.axes import MOST_SERIES
from chamber.analysis.report.logs import Logs, once
from chamber.analysis.report.panels import spoken
from chamber.analysis.responding.stimuli import VARIABLE, short_names
from chamber.analysis.responses import counts
from chamber.core.roles import RATE

MOST_LEVELS = 30
DELAYS = {"retention": "Delay (s)", "large_delay": "Delay of the large reward (s)"}
"""The reserved variables that are delays, with their axes' labels."""
_BOOKKEEPING = "ratio", "interval", "correction", "reversal", "overrun"
"""Reserved variables that are no conditions."""
_LEAST_TIME = 0.02
"""The share of a key's time, below which a stimulus has no series."""
_STRAYS = 1.2
"""Pecks to a trial that has any, beyond which the first did not end the stimulus."""
_FEWEST_PRICES, _LEAST_RANGE = 4, 8


@once
def varied(logs: Logs) -> list[str]:
    """List the variables that the apparatus sets to one of a few values."""
    names = [name for name in logs.variables if name not in (*logs.behaviour, *_BOOKKEEPING)]
    if logs.trials is None or not names:
        return []
    levels = logs.trials[names].nunique()
    if (events := logs.events) is not None:  # a variable may change within a trial
        notes = events.loc[events["event"] == "variable", ["detail", "value"]].drop_duplicates()
        levels = levels.clip(lower=notes["detail"].astype(str).value_counts().reindex(names))
    # With no roles to say that a variable is the apparatus's, its values must at least recur.
    most = MOST_LEVELS if logs.behaviour else min(MOST_LEVELS, len(logs.trials) // 2)
    return [name for name in names if 1 < levels[name] <= most]


def dimension(logs: Logs) -> str | None:
    """Return the varied number that has the most values, if they are enough for a curve."""
    numbers = [name for name in varied(logs) if is_numeric_dtype(logs.run.trials[name])]
    levels = {name: logs.steady.run.trials[name].nunique() for name in numbers}
    enough = [name for name in numbers if levels[name] >= (2 if name in DELAYS else 3)]
    return max(enough, key=lambda name: (name in DELAYS, levels[name]), default=None)


def curves_by(logs: Logs, name: str) -> list[str]:
    """Return the columns that set curves apart. Phases of one value each make one curve."""
    trials = frames.labelled(
        logs.run.trials[SESSION].assign(level=logs.run.trials[name]), logs.sessions
    )
    within = trials.groupby(list(CONDITION), dropna=False)["level"].nunique().max() > 1
    return list(CONDITION) if within else ["subject"]


def is_a_time(logs: Logs, name: str) -> bool:
    """Say whether a variable is in seconds: whether nearly every trial has a period that long."""
    if logs.events is None:
        return False
    trial, run = [*SESSION, "trial"], logs.steady.run
    periods = run.periods[[*trial, "seconds"]].merge(
        run.trials[trial].assign(value=run.trials[name])
    )
    periods = periods[periods["value"] > 0]
    as_long = np.isclose(periods["seconds"], periods["value"], rtol=0.02)
    return bool(periods.assign(found=as_long).groupby(trial)["found"].any().mean() >= 0.9)


def rates_by(logs: Logs, name: str) -> pd.DataFrame:
    """Return the rates at each `level` of a variable, whatever it is called."""
    table = analysis.rates(logs.run, by=VARIABLE + name)
    return table.rename(columns={VARIABLE + name: "level"})


def with_stimulus(
    table: pd.DataFrame, responses: pd.DataFrame, peck: Literal["last", "next"]
) -> tuple[pd.DataFrame, list[str]]:
    """Give each reward in a table the stimulus of the last or the next peck, if those differ.

    Also return the columns that this adds, by which a summary keeps components apart.
    """
    pecks = responses.loc[counts(responses) & ~responses["during_food"]]
    if pecks["stimulus"].nunique() < 2 or table.empty:
        return table, []
    pecks = pecks[[*SESSION, "time", "stimulus"]].astype(table[SESSION].dtypes)
    found = pd.merge_asof(
        table.reset_index(drop=True).reset_index(names="place").sort_values("time"),
        pecks.sort_values("time", kind="stable"),
        on="time",
        by=SESSION,
        direction="backward" if peck == "last" else "forward",
        allow_exact_matches=peck == "last",
    )
    if found["stimulus"].nunique() < 2:
        return table, []
    return found.sort_values("place", ignore_index=True).drop(columns="place"), ["stimulus"]


@once
def rate_series(logs: Logs) -> tuple[pd.DataFrame, bool]:
    """Return the rates on lit keys, in `series` that tell the study's conditions apart.

    Also say whether a peck ends each stimulus, as in go/no-go, so that rates mean little.
    """
    if logs.by_stimulus is None:
        return pd.DataFrame(), False
    table, ends_at_a_peck = _telling(logs.by_stimulus[logs.by_stimulus["lit"]], logs.main == RATE)
    if table.empty:
        return table, False
    names = _stimulus_names(logs, table)
    if table["stimulus"].nunique() == 1 and logs.main == RATE and varied(logs):
        # One stimulus may hide several schedules, as in a mixed or a tandem schedule.
        name, rates = varied(logs)[0], rates_by(logs, varied(logs)[0])
        rates = rates[rates["key"].isin(table["key"])]
        if 1 < rates.groupby(SESSION)["level"].nunique().max() <= MOST_SERIES:
            table, names = rates, _levels(name, rates["level"])
    keys = table["key"].astype(str)
    if keys.nunique() > 1:
        is_plain = names.groupby(keys).nunique().max() == 1
        is_own = keys.groupby(names).transform("nunique") == 1
        names = keys if is_plain else names.where(is_own, keys + " in " + names)
    if names.nunique() > MOST_SERIES:
        names = keys
    return _pooled(table.assign(series=names)), ends_at_a_peck


def _telling(rates: pd.DataFrame, is_main: bool) -> tuple[pd.DataFrame, bool]:
    """Drop the brief stimuli and the start keys, and say whether one peck ends the rest."""
    rates = rates.dropna(subset="pecks")
    names = ["seconds", "pecks", "trials", "trials_with_peck"]
    sums = rates.groupby(["key", "stimulus"])[names].transform("sum")

    def on_its_key(rows: pd.Series[bool]) -> pd.Series[bool]:
        return rows.groupby(rates["key"]).transform("any")

    lasting = ~(sums["seconds"] < _LEAST_TIME * rates.groupby("key")["seconds"].transform("sum"))
    repeated = lasting & (sums["pecks"] > _STRAYS * sums["trials_with_peck"])
    if not is_main:
        return rates[repeated], False
    if repeated.any():  # a key that is on beside those, such as an inactive lever, stays too
        beside = rates["stimulus"].isin(rates["stimulus"][repeated])
        return rates[lasting & (on_its_key(repeated) | beside)], False
    omitted = on_its_key(sums["trials_with_peck"] < sums["trials"]) & on_its_key(sums["pecks"] > 0)
    return rates[lasting & omitted if omitted.any() else lasting], bool(omitted.any())


def _stimulus_names(logs: Logs, table: pd.DataFrame) -> pd.Series[str]:
    """Name each row's stimulus: by its lights, or by its schedule if colours are counterbalanced.

    That is so if a variable goes with the stimulus in each subject's first phase, but not with the
    same one in all subjects.
    """
    stimuli = table["stimulus"].astype(str)
    firsts = logs.sessions.groupby("subject")["session"].idxmin()
    conditions = frames.groups(logs.sessions, CONDITION)[1]
    first = logs.where(np.isin(conditions, conditions[firsts]))
    for name in varied(first) if len(firsts) > 1 and stimuli.nunique() > 1 else []:
        both = analysis.rates(first.run, by=["stimulus", VARIABLE + name]).query("lit")
        pairs = both.rename(columns={VARIABLE + name: "level"})[["subject", "stimulus", "level"]]
        pairs = pairs[pairs["stimulus"].isin(stimuli)].drop_duplicates()
        one_each = not (
            pairs.duplicated(["subject", "stimulus"]) | pairs.duplicated(["subject", "level"])
        ).any()
        if one_each and pairs.groupby("stimulus")["level"].nunique().max() > 1:
            levels = (
                table[["subject", "stimulus"]].merge(pairs, "left")["level"].set_axis(table.index)
            )
            return _levels(name, levels).where(levels.notna(), stimuli)
    return stimuli.map(short_names(stimuli.unique()))


def _levels(name: str, levels: pd.Series) -> pd.Series[str]:
    return pd.Series([f"{spoken(name)} {as_text(level)}" for level in levels], levels.index)


def as_text(level: object) -> str:
    """Return a variable's value as text."""
    return f"{level:g}" if isinstance(level, float) else str(level)


def _pooled(table: pd.DataFrame) -> pd.DataFrame:
    """Add up the rows of a session that are in one series, and sort the series by name."""
    names = ["seconds", "pecks", "rewards", "trials", "trials_with_peck"]
    sums = table.groupby(["series", *SESSION])[names].sum(skipna=False).reset_index()
    return sums.assign(
        pecks_per_min=frames.ratio(60 * sums["pecks"], sums["seconds"]),
        rewards_per_min=frames.ratio(60 * sums["rewards"], sums["seconds"]),
        share_with_peck=frames.ratio(sums["trials_with_peck"], sums["trials"]),
    )


@once
def prices(logs: Logs) -> pd.Series[float] | None:
    """Return each session's fixed ratio, if the study is one of demand.

    That takes several ratios over a wide range, in sessions that do not ration the food.
    """
    if logs.main != RATE or logs.events is None or logs.responses is None:
        return None
    events, sessions = logs.events, logs.sessions
    asked = events[(events["event"] == "variable") & (events["detail"] == "ratio")]
    if asked.empty:
        pecks = logs.responses[counts(logs.responses) & ~logs.responses["during_food"]]
        made = pecks.groupby([*SESSION, "key"]).cumcount() + 1
        asked = pecks.assign(value=made)[frames.rewarded(pecks) == 1]
        asked["value"] -= asked.groupby([*SESSION, "key"])["value"].shift(fill_value=0)
    each = asked["value"].groupby(frames.session_rows(asked, sessions))
    if not (asked["value"] == each.transform("median")).mean() >= 0.8:
        return None
    price = each.median().reindex(sessions.index)
    several = price.groupby(sessions["subject"]).nunique().max() >= _FEWEST_PRICES
    rationed = (sessions["end_reason"].isin(["rewards", "trials"])).mean() > 0.5
    return price if several and price.max() >= _LEAST_RANGE * price.min() and not rationed else None
