"""What every analysis does with its DataFrames: check, group and label them."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from chamber.config import units
from chamber.config.errors import InputError, near_miss
from chamber.core.ports import PORTS
from chamber.core.tape import Floats

By = str | Sequence[str]
"""The columns that set groups apart. `[]` pools all rows."""
Keys = tuple[str, str]
"""Two options. Proportions and ratios are those of the second."""
Seconds = float | str
"""A number of them, or a duration such as "10 min"."""
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

SESSION = ["subject", "session"]
CONDITION = ("subject", "phase")
SIDES: Keys = ("left", "right")
MOST_BINS = 10_000
PIECE = 400_000
"""Rows that are worked on at a time. More would be slower, and take more memory."""
_TELLING = {
    "events": {"time", "event", "detail"},
    "trials": {"choice", "rewarded", "latency"},
    "sessions": {"duration", "end_reason"},
}
"""Columns that tell a run's tables apart."""


def listed(names: By) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def present(table: pd.DataFrame, *columns: str) -> list[str]:
    """List those of these columns that the table has, each once."""
    return [name for name in dict.fromkeys(columns) if name in table]


def require(table: pd.DataFrame, *columns: str) -> None:
    if not isinstance(table, pd.DataFrame):
        wanted = next((name for name, own in _TELLING.items() if own & set(columns)), "trials")
        raise InputError(f"give a DataFrame, such as run.{wanted}, not a {type(table).__name__}")
    for name in columns:
        if name not in table:
            raise InputError(f"the table has no column '{name}'; {_cure(table, name)}")


def _cure(table: pd.DataFrame, missing: str) -> str:
    if missing == "subject":
        return "give that name to the column of animals, or add one"
    if missing == "choice" and "event" in table:
        return "give run.trials, or analysis.pecks_as_choices(run.events)"
    wanted = next((name for name, own in _TELLING.items() if missing in own), None)
    given = next((name for name, own in _TELLING.items() if own <= set(table)), None)
    if wanted and given:
        return f"it is a table of {given}, where run.{wanted} belongs"
    return near_miss(missing, map(str, table.columns))


def seconds(name: str, value: Seconds) -> float:
    try:
        return float(units.seconds(value))
    except TypeError, ValueError:
        raise InputError(f'{name} should be seconds, or like "10 min", not {value!r}') from None


def counts_pecks(trials: pd.DataFrame) -> bool:
    return "right_pecks" in trials and bool(trials["right_pecks"].notna().any())


def check_choices(trials: pd.DataFrame) -> None:
    """Refuse a free operant's trials, which are not its choices."""
    require(trials)
    if counts_pecks(trials):
        raise InputError(
            "each of these trials is a stretch of free pecking, whose `choice` is only its first "
            "peck: give analysis.pecks_as_choices(run.events)"
        )
    if trials.empty and "latency" in trials:
        warnings.warn(
            "there are no trials; for free pecking, give analysis.pecks_as_choices(run.events)",
            stacklevel=3,
        )


def groups(table: pd.DataFrame, by: By) -> tuple[pd.DataFrame, Rows]:
    """Return a row of labels for each group, as they first appear, and each row's group number."""
    labels, numbers, lengths = _grouped_stretches(table, by)
    return labels, np.repeat(numbers, lengths)


def sorted_groups(table: pd.DataFrame, by: By, within: By) -> tuple[pd.DataFrame, Rows]:
    """Group as `groups` does, with the columns `within` in rising order inside each of `by`."""
    inner = [name for name in listed(within) if name not in listed(by)]
    labels, group = groups(table, [*listed(by), *inner])
    order = labels.assign(_by=groups(labels, by)[1]).sort_values(["_by", *inner]).index
    return labels.loc[order].reset_index(drop=True), np.argsort(order)[group]


def split(table: pd.DataFrame, by: By) -> tuple[pd.DataFrame, Sequence[slice | Rows]]:
    """Return the labels of `groups`, and each one's rows.

    The rows are slices where possible, since those copy nothing.
    """
    labels, numbers, lengths = _grouped_stretches(table, by)
    if len(labels) == len(lengths):
        return labels, [slice(*ends) for ends in pairwise([0, *np.cumsum(lengths).tolist()])]
    return labels, rows_of(np.repeat(numbers, lengths), len(labels))


def in_sessions(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, Rows]:
    """Return the table with each session's rows together, and the sessions' labels and sizes.

    The rows of a session stay in their order.
    """
    labels, numbers, lengths = _grouped_stretches(table, SESSION)
    if len(labels) == len(lengths):
        return table, labels, lengths
    numbers = np.repeat(numbers, lengths)
    return table.iloc[np.argsort(numbers, kind="stable")], labels, np.bincount(numbers)


def by_session(table: pd.DataFrame) -> tuple[pd.DataFrame, Rows]:
    """Return the table with each session's rows together, and the number of each row's session."""
    table, _, sizes = in_sessions(table)
    return table, np.repeat(np.arange(len(sizes)), sizes)


def check_order(time: Floats, session: Rows) -> None:
    """Refuse events whose time runs backwards within a session."""
    if np.any((time[1:] < time[:-1]) & (session[1:] == session[:-1])):
        raise InputError("a session's events are out of order, or two sessions share a number")


def pieces(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield whole sessions, about `PIECE` rows at a time. An empty table is one piece."""
    table, _, sizes = in_sessions(table)
    starts = np.cumsum(sizes) - sizes
    cuts = starts[1:][np.diff(starts // PIECE) > 0].tolist()
    for start, stop in pairwise([0, *cuts, len(table)]):
        yield table.iloc[start:stop]


def _grouped_stretches(table: pd.DataFrame, by: By) -> tuple[pd.DataFrame, Rows, Rows]:
    """Return the groups' labels, and each stretch's group number and length."""
    if not listed(by):
        require(table)
        return pd.DataFrame(index=range(1)), np.zeros(1, np.intp), np.array([len(table)])
    heads, lengths = _stretches(table, listed(by))
    numbers = np.zeros(len(heads), np.intp)
    for _, column in heads.items():
        codes, found = pd.factorize(column, use_na_sentinel=False)
        numbers = pd.factorize(numbers * len(found) + codes)[0]
    firsts = np.unique(numbers, return_index=True)[1]
    return heads.iloc[firsts].reset_index(drop=True), numbers, lengths


def _stretches(table: pd.DataFrame, by: list[str]) -> tuple[pd.DataFrame, Rows]:
    """Return the first row of each stretch of like rows, and its length.

    This turns millions of rows into thousands.
    """
    require(table, *by)
    changed = np.zeros(len(table), bool)
    changed[:1] = True
    for name in by:
        codes = _codes(table[name])
        changed[1:] |= codes[1:] != codes[:-1]
    starts = np.flatnonzero(changed)
    return table[by].iloc[starts], np.diff(starts, append=len(table))


def _codes(column: pd.Series) -> NDArray[np.generic]:
    if isinstance(column.array, pd.Categorical):
        return column.array.codes
    if column.dtype in (np.int32, np.int64, bool):
        return column.to_numpy()
    return pd.factorize(column)[0]


def rows_of(numbers: Rows, count: int) -> list[Rows]:
    """List the rows of each of `count` groups, in order."""
    ends = np.cumsum(np.bincount(numbers, minlength=count))
    return np.split(np.argsort(numbers, kind="stable"), ends)[:count]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Divide `top` by `bottom`, giving NaN wherever `bottom` is not above 0."""
    bottom = np.asarray(bottom, float)
    return np.asarray(np.asarray(top, float) / np.where(bottom > 0, bottom, np.nan))


def numbers_in(table: pd.DataFrame, name: str, lowest: float = -np.inf) -> Floats:
    """Read a column that the user made as numbers, from `lowest` up. Empty cells are NaN."""
    require(table, name)
    values = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
    bad = table[name].notna().to_numpy() & ~(np.isfinite(values) & (values >= lowest))
    if bad.any():
        row, wanted = bad.argmax(), f" from {lowest:g} up" if np.isfinite(lowest) else ""
        place = f"column '{name}', row {table.index[int(row)]}"
        raise InputError(f"{place}: should be a number{wanted}, not '{table[name].iloc[row]}'")
    return values


def repeated(labels: pd.DataFrame, times: int | Rows) -> pd.DataFrame:
    return labels.iloc[np.repeat(np.arange(len(labels)), times)].reset_index(drop=True)


def places(numbers: Rows) -> Rows:
    """Return each row's place in its group, from 0. The group `numbers` must never fall."""
    sizes = np.bincount(numbers)
    return np.arange(len(numbers)) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def session_rows(table: pd.DataFrame, sessions: pd.DataFrame) -> Rows:
    """Return the row in `sessions` that each row of `table` belongs to, or -1."""
    return np.repeat(*_session_stretches(table, sessions))


def labelled(table: pd.DataFrame, sessions: pd.DataFrame, by: By = "phase") -> pd.DataFrame:
    """Return the rows of `table` that belong to `sessions`, with those sessions' columns `by`."""
    rows, lengths = _session_stretches(table, sessions)
    wanted = [name for name in listed(by) if name not in table]
    require(sessions, *wanted)
    if not (known := rows >= 0).all():
        table, rows, lengths = table[np.repeat(known, lengths)], rows[known], lengths[known]
    return table.assign(
        **{name: sessions[name].array.take(rows).repeat(lengths) for name in wanted}
    )


def _session_stretches(table: pd.DataFrame, sessions: pd.DataFrame) -> tuple[Rows, Rows]:
    """Return each stretch's row in `sessions` (or -1), and its length in `table`."""
    require(sessions, *SESSION)
    index = pd.MultiIndex.from_frame(sessions[SESSION])
    if index.has_duplicates:
        if "trial" in sessions:
            raise InputError("events or trials were given as `sessions`: is the order right?")
        subject, session = index[index.duplicated()][0]
        raise InputError(f"subject '{subject}' has more than one session {session}")
    heads, lengths = _stretches(table, SESSION)
    return index.get_indexer(pd.MultiIndex.from_frame(heads)), lengths


def sides_of(trials: pd.DataFrame) -> Keys | None:
    """Find the two options to compare: left and right, or the only two that were freely chosen."""
    require(trials, "choice")
    choice = pd.Categorical(trials["choice"])
    names = [str(name) for name in choice.categories]
    left, right = names[1:3] if tuple(names[3:5]) == PORTS[3:] else SIDES
    used = [names[code] for code in np.flatnonzero(np.bincount(choice.codes[is_free(trials)]))]
    if set(used) <= {left, right} or set(used) >= {left, right}:
        return left, right
    return (used[0], used[1]) if len(used) == 2 else None


def two_keys(trials: pd.DataFrame, keys: Keys | None) -> Keys:
    """Check and return the `keys` that a user named, or else the two sides."""
    keys = keys or sides_of(trials) or SIDES
    check_keys(trials, keys)
    return keys


def free_choices(trials: pd.DataFrame, keys: Keys) -> pd.DataFrame:
    """Return the trials on which the subject freely chose one of the two `keys`."""
    return trials[np.logical_or(*freely_chose(trials, keys))]


def freely_chose(trials: pd.DataFrame, keys: Keys) -> tuple[Mask, Mask]:
    free = is_free(trials)
    first, second = ((trials["choice"] == key).to_numpy(bool, na_value=False) for key in keys)
    return free & first, free & second


def is_free(trials: pd.DataFrame) -> Mask:
    require(trials, *SESSION, "choice")
    chose = trials["choice"].notna().to_numpy()
    for name in "forced", "during_food":
        if name in trials:
            chose = chose & ~trials[name].to_numpy(bool)
    return chose


def rewarded(trials: pd.DataFrame) -> Floats:
    """Return each trial's `rewarded` as 1 or 0, or NaN where the rig does not record rewards."""
    require(trials, "rewarded")
    return trials["rewarded"].to_numpy(float, na_value=np.nan)


def check_keys(trials: pd.DataFrame, keys: Sequence[str]) -> None:
    """Refuse a misspelt key, which would pass for one that was never pecked."""
    require(trials, "choice")
    column = trials["choice"]
    used = [str(key) for key in column.unique() if pd.notna(key)]
    known = list(column.cat.categories) if column.dtype == "category" else used
    for key in keys:
        if key not in known and set(used) - set(keys):
            raise InputError(f"there is no key '{key}'; {near_miss(key, used)}")
    if used and not set(used) & set(keys):
        raise InputError(f"the keys are {', '.join(used)}, not {' and '.join(keys)}: name them")
