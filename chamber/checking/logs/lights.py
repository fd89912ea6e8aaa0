"""When each light was on."""

import numpy as np
import pandas as pd

from chamber.analysis.frames import SESSION
from chamber.io.run import Run


def light_spells(run: Run) -> pd.DataFrame:
    """Return a row for each time that a port was on: its `key`, `colour`, `on` and `off`."""
    events = run.events[run.events["event"].isin(["light_on", "light_off"])]
    off = events.groupby([*SESSION, "key"])["time"].shift(-1).fillna(np.inf)
    spells = events.assign(off=off)[(events["event"] == "light_on") & (off > events["time"])]
    return spells.rename(columns={"time": "on", "detail": "colour", "value": "offered"})


def light_at(run: Run, moments: pd.DataFrame) -> pd.DataFrame:
    """Return the `colour` of each `key` just before each `time`, and when that went `off`."""
    by = [*SESSION, "key"]
    spells = light_spells(run)[[*by, "on", "off", "colour"]].sort_values("on")
    asked = moments[[*by, "time"]].sort_values("time")
    found = pd.merge_asof(
        asked, spells, left_on="time", right_on="on", by=by, allow_exact_matches=False
    )
    found = found.set_axis(asked.index).reindex(moments.index)
    return found[["colour", "off"]].where(found["off"] >= found["time"])


def with_lights(run: Run) -> pd.DataFrame:
    """Add to each response its key's `colour`, when that went `off`, and the `hopper`."""
    pecks = run.responses
    at_hopper = pecks.assign(key=pd.Series("hopper", pecks.index, pecks["key"].dtype))
    return light_at(run, pecks).assign(hopper=light_at(run, at_hopper)["colour"].notna())


def coloured_offers(run: Run) -> pd.DataFrame:
    """Return the events that offer a key, on the same tick as another key of another colour."""
    offers = run.events[(run.events["event"] == "light_on") & (run.events["value"] != 0)]
    return offers[offers.groupby([*SESSION, "time"])["detail"].transform("nunique") > 1]
