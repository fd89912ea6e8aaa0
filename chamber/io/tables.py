"""The three DataFrames, from columns of events and from a tally's rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chamber.core.events import EVENTS, WORD
from chamber.core.tally import SESSION_COLUMNS, TRIAL_COLUMNS
from chamber.core.tape import Floats
from chamber.io.columns import EventColumns
from chamber.io.header import Header


def words(codes: ArrayLike, names: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.asarray(codes), dtype=_kind(tuple(names)), validate=False)


@lru_cache(64)
def _kind(names: tuple[str, ...]) -> pd.CategoricalDtype:
    """Return the categorical type with these names.

    It is cached, because making these anew would take half the time of reading a small file.
    """
    return pd.CategoricalDtype(pd.Index(names, dtype="str"))


def in_order(names: Sequence[str | None]) -> pd.Categorical:
    """Make a categorical whose categories keep the order in which they first appear."""
    codes, found = pd.factorize(np.array(names, dtype=object))
    return words(codes, list(found))


def labels(sessions: pd.DataFrame | dict[str, Any], rows: ArrayLike) -> dict[str, Any]:
    """Return the `subject` and `session` columns, for so many `rows` of each session."""
    subjects, counts = pd.array(sessions["subject"], copy=False), np.asarray(rows, np.int64)
    return {
        "subject": subjects.repeat(counts),
        "session": np.repeat(np.asarray(sessions["session"], np.int32), counts),
    }


def of_sessions(table: pd.DataFrame, headers: Iterable[Header]) -> Any:
    """Mark a table's rows that belong to the sessions of these headers."""
    wanted = {(header["subject"], header["session"]) for header in headers}
    return pd.MultiIndex.from_frame(table[["subject", "session"]]).isin(wanted)


def event_table(lead: dict[str, Any], events: EventColumns) -> pd.DataFrame:
    columns = {
        "time": events.time,
        "trial": events.trial.astype(np.int32, copy=False),
        "event": words(events.event, EVENTS),
        "key": words(events.key, events.ports),
        "detail": words(events.detail, events.details),
        "value": events.value,
    }
    return pd.DataFrame(lead | columns, copy=False)


def event_columns(table: pd.DataFrame) -> EventColumns:
    """Turn an event table back into its columns, as the reverse of `event_table`."""
    return EventColumns(
        table["time"].to_numpy(),
        table["trial"].to_numpy(),
        table["event"].cat.codes.to_numpy(),
        table["key"].cat.codes.to_numpy(),
        table["detail"].cat.codes.to_numpy(),
        table["value"].to_numpy(),
        list(table["key"].cat.categories),
        list(table["detail"].cat.categories),
    )


def logs_earners(events: pd.DataFrame) -> bool:
    """Whether each reward has the key that earned it, as in a simulated log and no real one."""
    return not ((events["event"] == "peck") & events["value"].isna()).any()


def trial_table(
    lead: dict[str, Any],
    numbers: Iterable[Floats],
    ports: Sequence[str],
    variables: Sequence[str],
    noted: Mapping[int, str],
) -> pd.DataFrame:
    """Build the trial table from the tally's columns.

    `noted` has the details that are variables' words.
    """
    columns: dict[str, Any] = dict(zip([*TRIAL_COLUMNS, *variables], numbers, strict=True))
    for name, kind in {"trial": np.int32, "forced": bool, "rewarded": bool}.items():
        columns[name] = columns[name].astype(kind)
    columns["choice"] = words(columns["choice"].astype(np.int8), ports)
    for name in _with_words(variables, noted):
        codes, values = pd.factorize(columns[name])
        texts = [
            noted[int(v - WORD)].partition("=")[2] if v >= WORD else f"{v:.15g}" for v in values
        ]
        columns[name] = pd.Categorical(pd.Index(texts, dtype="str")).take(codes, allow_fill=True)
    return pd.DataFrame(lead | columns, copy=False)


def session_table(
    lead: dict[str, Any],
    rows: Floats,
    details: Sequence[str],
    variables: Sequence[str],
    noted: Mapping[int, str],
) -> pd.DataFrame:
    """Build the session table from the tally's rows. A variable that holds words has no mean."""
    names = [*SESSION_COLUMNS, *(f"mean_{name}" for name in variables)]
    columns: dict[str, Any] = dict(zip(names, rows.T, strict=True))
    for name in _with_words(variables, noted):
        del columns[f"mean_{name}"]
    for name in "trials", "rewards", "pecks":
        columns[name] = columns[name].astype(np.int64)
    reasons = words(columns["end_reason"].astype(np.int64), details)
    columns["end_reason"] = reasons.remove_unused_categories()
    return pd.DataFrame(lead | columns, copy=False)


def _with_words(variables: Sequence[str], noted: Mapping[int, str]) -> set[str]:
    return {detail.partition("=")[0] for detail in noted.values()} & set(variables)
