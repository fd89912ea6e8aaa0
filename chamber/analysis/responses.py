"""`run.responses` for any table of events, such as a few sessions that were picked with pandas."""

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.config.errors import InputError
from chamber.core.events import CODE, DETAILS, EVENTS, LIGHT_OFF, LIGHT_ON, PECK
from chamber.core.ports import PORTS
from chamber.io.columns import EVENT_COLUMNS, EventColumns, numbered
from chamber.io.header import Header
from chamber.io.log import MOST_PORTS
from chamber.io.replay import Played
from chamber.io.tables import logs_earners


def responses_in(table: pd.DataFrame) -> pd.DataFrame:
    """Return the responses in a table of events. A table of responses is given back as it is."""
    if isinstance(table, pd.DataFrame) and "food_followed" in table:
        return table
    return accounts_of(table)[0]


def accounts_of(events: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the responses and the periods in a table of events."""
    events, played = _played(events)
    periods = played.periods(frames.split(events, frames.SESSION)[0])
    return played.responses(periods), periods


def with_earners(events: pd.DataFrame) -> pd.DataFrame:
    """Give each reward in the events the key of the response that earned it, or else no key.

    A simulated log has that already. A real rig's has whatever the rig file gives that code.
    """
    frames.require(events, *frames.SESSION, *EVENT_COLUMNS)
    if logs_earners(events):
        return events
    events, played = _played(events)
    return played.credited(events)


def counts(responses: pd.DataFrame) -> pd.Series[bool]:
    """Whether each response had an effect or, where the rig does not say, could have had one."""
    return responses["available"] & (responses["effect"] != 0)


def _played(events: pd.DataFrame) -> tuple[pd.DataFrame, Played]:
    """Replay the events, and return them session by session, with the replay."""
    frames.require(events, *frames.SESSION, *EVENT_COLUMNS)
    events, _, sizes = frames.in_sessions(events)
    time = events["time"].to_numpy(float)
    frames.check_order(time, np.repeat(np.arange(len(sizes)), sizes))
    event, key, detail = (pd.Categorical(events[name]) for name in ("event", "key", "detail"))
    first = () if tuple(key.categories[3:5]) == PORTS[3:] else PORTS
    ports, details = (
        [*numbered([*ours, *own.categories])] for ours, own in ((first, key), (DETAILS, detail))
    )
    if len(ports) > MOST_PORTS:
        raise InputError(f"the events are over the limit of {MOST_PORTS} keys and lights")
    kinds, keys = event.set_categories(EVENTS).codes, key.set_categories(ports).codes
    keyless = (keys < 0) & np.isin(kinds, (PECK, LIGHT_ON, LIGHT_OFF))
    columns = EventColumns(
        time,
        events["trial"].to_numpy(),
        np.where(keyless, CODE, kinds),
        keys,
        detail.set_categories(details).codes,
        events["value"].to_numpy(float),
        ports,
        details,
    )
    headers = [Header(events=size) for size in sizes.tolist()]
    return events, Played(headers, columns)
