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
    return moved(len(events.time), late, places) if len(late) else np.arange(len(events.time))


class PeckRuns:
    """Pecks are alike if they have one key and effect, and no other event comes between them.

    Only the first of them can be a choice, and only the last can earn food or be followed by it.
    """

    def __init__(self, events: EventColumns, ends: Any) -> None:
        """`ends` are the rows at which sessions end."""
        order = playing_order(events, ends)
        is_peck = events.event[order] == PECK
        session = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
        over, last_times = np.flatnonzero(events.event == SESSION_END), np.full(len(ends), np.inf)
        np.minimum.at(
            last_times, session[over], np.where(events.time[over] < 0, np.inf, events.time[over])
        )
        places = np.flatnonzero(is_peck & (events.time >= 0) & (events.time <= last_times[session]))
        self.pecks = order[places]
        """The rows of all the pecks that are within their sessions."""
        self.sessions = session[places]
        effect = events.value[self.pecks]
        stretch = np.cumsum(~is_peck)[places] + self.sessions
        kind = 4 * events.key[self.pecks].astype(np.int64) + 2 * np.isnan(effect) + (effect == 0)
        alike, kinds = pd.factorize(256 * stretch + kind)
        first, last = np.full(len(kinds), len(alike)), np.zeros(len(kinds), np.intp)
        np.minimum.at(first, alike, np.arange(len(alike)))
        np.maximum.at(last, alike, np.arange(len(alike)))
        self.is_played = np.zeros(len(alike), bool)
        self.is_played[first] = self.is_played[last] = True
        self.like = (np.cumsum(self.is_played) - 1)[first[alike]]
        """For each peck, the first that is like it, counted among those that are played."""
        is_peck[places[self.is_played]] = False
        self.rows = order[~is_peck]
        """The events to play, in order."""
