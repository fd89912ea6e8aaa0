"""One row for each session, or for each group of times."""

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, By
from chamber.analysis.responding.intervals import choice_latencies
from chamber.analysis.responding.rates import rates_as_logged
from chamber.core.tape import Floats


def session_summary(
    sessions: pd.DataFrame, trials: pd.DataFrame | None = None, events: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return the table of sessions, with the measures that its trials and events add.

    Rates span the whole session.

    Trials add free `choices_KEY`, `omissions` and `median_latency`. Events add `pecks_KEY` and
    `pecks_per_min`, which count pecks with an effect, and `pecks_without_effect`, which is NaN
    where a rig does not log effects. All its pecks then count.
    """
    frames.require(sessions, *frames.SESSION, "duration", "rewards")
    table = sessions.reset_index(drop=True)
    table["rewards_per_min"] = frames.ratio(60 * table["rewards"], table["duration"])

    def total(rows: pd.DataFrame, weights: pd.Series | None = None) -> np.ndarray:
        # Rows of other sessions are -1, and fall in a first cell that is dropped.
        cells = frames.session_rows(rows, sessions) + 1
        return np.bincount(cells, weights, len(table) + 1)[1:].astype(np.int64)

    if trials is not None and len(trials):
        free = trials.loc[frames.is_free(trials), [*frames.SESSION, "choice"]]
        for key, own in free.groupby("choice"):
            table[f"choices_{key}"] = total(own)
        table["omissions"] = total(trials, trials["choice"].isna())
        if "pecks" in table:  # with no choices in the log, none is known to be omitted
            unknown = table["pecks"].isna() & (table["omissions"] == total(trials))
            table["omissions"] = table["omissions"].mask(unknown)
        if "latency" in trials:
            rows = frames.session_rows(trials, sessions)
            table["median_latency"] = choice_latencies(trials).groupby(rows).median()
    if events is not None:
        counts = rates_as_logged(events, sessions).dropna(subset=["key", "pecks"])
        for key, own in counts.groupby("key"):
            table[f"pecks_{key}"] = total(own, own["pecks"])
        table["pecks_per_min"] = frames.ratio(
            60 * total(counts, counts["pecks"]), table["duration"]
        )
        is_peck, value = (events["event"] == "peck").to_numpy(), events["value"].to_numpy()
        idle, unsaid = (
            total(events.loc[is_peck & each, frames.SESSION])
            for each in (value == 0, np.isnan(value))
        )
        table["pecks_without_effect"] = pd.Series(idle).mask(unsaid > 0)
        added = [name for name in table.columns if name.startswith("pecks_")]
        table[added] = table[added].mask(table["pecks"].isna(), axis=0)
    return table


def quartiles(
    table: pd.DataFrame, sessions: pd.DataFrame, column: str, by: By = CONDITION
) -> pd.DataFrame:
    """Return the `count`, `mean` and quartiles of one `column`.

    That may be `irt`, `pause` or `length`, for example.
    """
    table = frames.labelled(table, sessions, by)
    values = frames.numbers_in(table, column)
    labels, groups = frames.split(table, by)
    names = ["count", "mean", "lower_quartile", "median", "upper_quartile"]
    spread = pd.DataFrame([_spread(values[rows]) for rows in groups], columns=names, dtype=float)
    # Sessions and stimuli keep their order. Keys are sorted, whichever was pecked first.
    outer = [name for name in frames.listed(by) if name in sessions or name == "stimulus"]
    order = np.argsort(frames.sorted_groups(labels, outer, by)[1])
    return labels.join(spread.astype({"count": np.int64})).iloc[order].reset_index(drop=True)


def _spread(values: Floats) -> list[float]:
    values = values[~np.isnan(values)]
    if not len(values):
        return [0, *[np.nan] * 4]
    return [len(values), values.mean(), *np.quantile(values, [0.25, 0.5, 0.75])]
