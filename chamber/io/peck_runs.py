"""Finds the few pecks that must be played one by one, which makes a log quick to tally."""

from typing import Any

import numpy as np
import pandas as pd

from chamber.core.events import PECK, SESSION_END
from chamber.io.columns import EventColumns
from chamber.io.late_pecks import late_pecks, moved


def playing_order(events: EventColumns, ends: Any) -> Any:
    """Return the rows of the events, with each cause before its effects."""
    late, places = late_pecks(events, ends)
    count = len(events.time)
    return moved(count, late, places) if len(late) else np.arange(count, dtype=np.int32)


class PeckRuns:
    """Pecks are alike if they have one key and effect, and no other event comes between them.

    Only the first of them can be a choice, and only the last can earn food or be followed by it.
    """

    def __init__(self, events: EventColumns, ends: Any) -> None:
        """Find each session's runs of like pecks. `ends` are the rows at which sessions end."""
        order = playing_order(events, ends)
        sessions = [_runs(events, rows) for rows in np.split(order, ends[:-1])]
        rows, pecks, is_played, like = zip(*sessions, strict=True)
        self.rows = np.concatenate(rows)
        """The events to play, in order."""
        self.pecks, self.counts = np.concatenate(pecks), [len(each) for each in pecks][: len(ends)]
        """The rows of all the pecks that are within their sessions, and each session's count."""
        self.is_played = np.concatenate(is_played)
        played_before = np.cumsum([0, *(int(own.sum()) for own in is_played)], dtype=np.int32)
        self.like = np.concatenate([own + n for own, n in zip(like, played_before, strict=False)])
        """For each peck, the first that is like it, counted among those that are played."""


def _runs(events: EventColumns, rows: Any) -> tuple[Any, Any, Any, Any]:
    """Return one session's part of `rows`, `pecks`, `is_played` and `like`."""
    event, time = events.event[rows], events.time[rows]
    end = time[(event == SESSION_END) & (time >= 0)].min(initial=np.inf)
    is_peck = event == PECK
    places = np.flatnonzero(is_peck & (time >= 0) & (time <= end))
    pecks = rows[places]
    effect = events.value[pecks]
    kind = 4 * events.key[pecks].astype(np.int64) + 2 * np.isnan(effect) + (effect == 0)
    alike, kinds = pd.factorize(256 * np.cumsum(~is_peck)[places] + kind)
    first, last = np.full(len(kinds), len(alike)), np.zeros(len(kinds), np.intp)
    np.minimum.at(first, alike, np.arange(len(alike)))
    np.maximum.at(last, alike, np.arange(len(alike)))
    is_played = np.zeros(len(alike), bool)
    is_played[first] = is_played[last] = True
    is_peck[places[is_played]] = False
    like = (np.cumsum(is_played, dtype=np.int32) - 1)[first[alike]]
    return rows[~is_peck], pecks, is_played, like
