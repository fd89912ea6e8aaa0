"""Events as arrays, for questions about what came before and after."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chamber.analysis import frames
from chamber.analysis.frames import Mask, Rows
from chamber.config.errors import InputError, near_miss
from chamber.core.events import EVENTS
from chamber.core.tape import Floats
from chamber.io.columns import EVENT_COLUMNS, EventColumns
from chamber.io.late_pecks import late_pecks, moved

DIGITS = 6
"""Differences of times are rounded to the microsecond, so that 0.3 - 0.1 is 0.2."""


class Stream:
    """The events of some `kinds`, each cause before its effects. `session` is a row of `labels`.

    What a rig logs before a session's start or after its end is left out, as it is from trials.
    """

    def __init__(self, events: pd.DataFrame, *kinds: str) -> None:
        frames.require(events, *frames.SESSION, *EVENT_COLUMNS)
        for kind in set(kinds) - set(EVENTS):
            raise InputError(f"there is no event '{kind}'; {near_miss(kind, EVENTS)}")
        events, self.labels, sizes = frames.in_sessions(events)
        session = np.repeat(np.arange(len(sizes)), sizes)
        event = events["event"].astype("category").cat.set_categories(EVENTS).array.codes
        keys = pd.Categorical(events["key"])
        time, value = (events[name].to_numpy(float) for name in ("time", "value"))
        frames.check_order(time, session)

        ends, last_times = _among(event, ("session_end",)), np.full(len(sizes), np.inf)
        np.minimum.at(last_times, session[ends], time[ends])
        wanted = _among(event, kinds) & ~((time < 0) | (time > np.repeat(last_times, sizes)))
        rows, none = np.flatnonzero(wanted), np.empty(0, int)
        columns = EventColumns(time, none, event, keys.codes, none, value, [], [])
        late, causes = late_pecks(columns, np.cumsum(sizes))
        if len(late):
            order = moved(len(time), late, causes)
            rows = order[wanted[order]]

        self._events, self._sources, self._event = events, rows, event[rows]
        self.session, self.key, self.keys = session[rows], keys.codes[rows], keys.dtype
        self.time: Floats = time[rows]
        self.nonzero: Mask = (value != 0)[rows]

    def of(self, *kinds: str) -> Mask:
        return _among(self._event, kinds)

    def on(self, *keys: str) -> Mask:
        return np.asarray(np.append(self.keys.categories.isin(keys), False)[self.key])

    def marks(self, event: str, key: str | None) -> Mask:
        """Mark the events of one kind, and on one key if that is given."""
        if key is not None and key not in self.keys.categories:
            raise InputError(f"there is no key '{key}'; {near_miss(key, self.keys.categories)}")
        return self.of(event) if key is None else self.of(event) & self.on(key)

    def pecks(self, every_peck: bool = False) -> Mask:
        """Mark the pecks, leaving out those known to have had no effect unless `every_peck`."""
        return self.of("peck") if every_peck else self.of("peck") & self.nonzero

    def named(self, keys: NDArray[np.integer]) -> pd.Categorical[Any]:
        return pd.Categorical.from_codes(keys, dtype=self.keys)

    def latest(self, mask: Mask, rows: Rows) -> Rows:
        """Return the session's last row in `mask` at or before each of `rows`, or -1."""
        candidates = np.append(-1, np.flatnonzero(mask))
        return self._within_session(
            candidates[np.searchsorted(candidates, rows, "right") - 1], rows
        )

    def following(self, mask: Mask, rows: Rows) -> Rows:
        """Return the session's first row in `mask` after each of `rows`, or -1."""
        candidates = np.append(np.flatnonzero(mask), -1)
        found = candidates[np.searchsorted(candidates[:-1], rows, "right")]
        return self._within_session(found, rows)

    def wait(self, rows: Rows, until: Mask, unless: Mask) -> Floats:
        """Return the seconds from each row to the next in `until`: NaN if `unless` comes first."""
        ends = self.following(until | unless, rows)
        seconds = (self.time[ends] - self.time[rows]).round(DIGITS)
        return np.where((ends >= 0) & until[ends], seconds, np.nan)

    def at(self, rows: Rows, *more: str) -> pd.DataFrame:
        """Return these rows' subject, session, trial, time and key, and any `more` columns."""
        columns = [*frames.SESSION, "trial", "time", "key", *more]
        return self._events[columns].iloc[self._sources[rows]].reset_index(drop=True)

    def food(self) -> tuple[Rows, Rows]:
        """Return each reward's row, and that of its `reward_end`: -1 where the log gives none."""
        rewards = np.flatnonzero(self.of("reward"))
        ends = self.following(self.of("reward", "reward_end"), rewards)
        return rewards, np.where(self.of("reward_end")[ends], ends, -1)

    def feeding(self) -> Mask:
        """Mark the rows from each reward up to its logged end."""
        began, ended = self.food()
        steps = np.zeros(len(self.time), np.int8)
        steps[began[ended >= 0]], steps[ended[ended >= 0]] = 1, -1
        return np.asarray(steps.cumsum() > 0)

    def _within_session(self, found: Rows, rows: Rows) -> Rows:
        return np.where(self.session[found] == self.session[rows], found, -1)


def streams(events: pd.DataFrame, *kinds: str) -> Iterator[Stream]:
    """Yield the events as streams of some sessions each, which all number the keys alike."""
    frames.require(events, *frames.SESSION, *EVENT_COLUMNS)
    for piece in frames.pieces(events.astype({"key": "category"})):
        yield Stream(piece, *kinds)


def tabled(
    table_of: Callable[[Stream], pd.DataFrame], events: pd.DataFrame, *kinds: str
) -> pd.DataFrame:
    """Make a table from each of the `streams` with `table_of`, and join them into one."""
    return pd.concat(map(table_of, streams(events, *kinds)), ignore_index=True)


def _among(event: NDArray[np.integer], kinds: tuple[str, ...]) -> Mask:
    wanted = np.zeros(len(event), bool)
    for kind in kinds:
        wanted |= event == EVENTS.index(kind)
    return wanted
