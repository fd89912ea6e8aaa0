"""A subject's pecks and its fitted bird's, summed up in the same few numbers."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from chamber.core.bird.agent import Agent
from chamber.core.bird.pecker import Pecker
from chamber.core.compile_hints import one_per_bird
from chamber.core.ports import as_port
from chamber.core.tape import Cells, shared
from chamber.fitting.history.history import History
from chamber.fitting.history.playback import Playback
from chamber.fitting.history.rows import (
    AVAILABLE,
    CALL,
    END,
    FED,
    KEY,
    LAST_CHOICE,
    NOW,
    PECKED,
    WIDTH,
    after_peck,
    give_up,
    recall,
    tell,
)
from chamber.fitting.timing.waits import waits_in
from chamber.io.replay import RESOLUTION

if TYPE_CHECKING:
    from pandas.api.typing import SeriesGroupBy

_TO_PLAY_A_ROW = 4e-5
"""The seconds that the pigeon takes in Python."""


def waits_table(history: History) -> pd.DataFrame:
    """Return a row for each wait, with the `key` that ended it if that was a choice."""
    waits, rows = waits_in(history), history.rows
    key, last, offered = (
        rows[waits.ends, column].astype(np.int64) for column in (KEY, LAST_CHOICE, AVAILABLE)
    )
    began, after_peck = rows[waits.rows, NOW], rows[waits.rows, CALL] == PECKED
    # A bird that pecked while the hopper was up is no longer `just_fed` when it drops.
    at_foods_end = (rows[waits.rows, FED] == began) & (began > 0) & ~after_peck
    columns = {
        "session": np.searchsorted(history.ends, waits.ends),
        "seconds": waits.seconds if history.has_latencies else np.nan,
        "pecked": waits.pecked,
        "after_peck": after_peck,
        "after_food": waits.after_food | at_foods_end,
        "key": np.where(waits.pecked & (key != offered), key, 0),
        "last": last & offered,
    }
    return pd.DataFrame(columns)


def predicted_waits(bird: Agent, history: History) -> pd.DataFrame:
    """Return the subject's waits as the bird would have ended each, given those before."""
    table, waits = waits_table(history), waits_in(history)
    player = partial(_Shadow, shared(history.rows.ravel()), shared(np.append(waits.rows, -1)))
    seconds = _TO_PLAY_A_ROW * len(history.rows)
    notes = Playback(player, 2 * len(table), bird, history.keys, []).once(seconds)
    ticks, key = notes.reshape(-1, 2).T
    drawn, limit = ticks * RESOLUTION, np.where(waits.pecked, np.inf, waits.seconds)
    return table.assign(
        seconds=np.minimum(drawn, limit) if history.has_latencies else np.nan,
        pecked=drawn < limit,
        key=np.where(table["key"] != 0, key.astype(np.int64), 0),
    )


@one_per_bird
class _Shadow:
    """Tells an agent all that a subject met, and has it draw a pause and a key for each wait."""

    pecker: Pecker
    rows: Cells
    starts: Cells
    notes: Cells

    def __init__(self, rows: Cells, starts: Cells, pecker: Pecker, notes: Cells) -> None:
        self.rows, self.starts, self.pecker, self.notes = rows, starts, pecker, notes

    def run(self) -> None:
        pecker, view, rows, wait, waiting = self.pecker, self.pecker.view, self.rows, 0, False
        for at in range(0, len(rows), WIDTH):
            call, key = rows[at + CALL], as_port(int(rows[at + KEY]))
            if call == PECKED:
                recall(view, rows, at)
                give_up(pecker.agent, rows, at)
                if waiting:
                    self.notes[2 * wait + 1] = pecker.choose()
                pecker.agent.pecked(view, key)
                after_peck(view, key)
            else:
                tell(pecker.agent, view, rows, at)
            if waiting and call <= END:
                wait, waiting = wait + 1, False
            if at == self.starts[wait] * WIDTH:
                self.notes[2 * wait], waiting = pecker.next_peck() - view.clock.now, True


def side_by_side(own: pd.DataFrame, made: pd.DataFrame) -> pd.DataFrame:
    """Return each statistic's mean over sessions, and its standard deviation between them."""
    own = own.dropna(axis=1, how="all")
    made = made.reindex(columns=own.columns)
    columns = {"real": own.mean(), "fitted": made.mean(), "real_sd": own.std()}
    return pd.DataFrame(columns | {"fitted_sd": made.std()}).rename_axis("statistic").reset_index()


def by_session(waits: pd.DataFrame, history: History, key: str) -> pd.DataFrame:
    """Return the statistics of a history's `waits`, with a row for each session."""
    return pd.DataFrame(dict(_statistics(waits, history.bit_of(key), key)))


def _statistics(waits: pd.DataFrame, bit: int, name: str) -> Iterator[tuple[str, pd.Series[float]]]:
    def among(which: pd.Series[bool], values: pd.Series[Any]) -> SeriesGroupBy[float, Any]:
        return values[which].astype(float).groupby(waits["session"][which])

    seconds, pecked, key = waits["seconds"], waits["pecked"], waits["key"]
    totals = waits.groupby("session")[["pecked", "seconds"]].sum(min_count=1)
    minutes = totals["seconds"].where(totals["seconds"] > 0) / 60
    yield "pecks a minute of key time", totals["pecked"] / minutes
    irts = among(pecked & waits["after_peck"] & ~waits["after_food"], seconds)
    for share in 10, 50, 90, 99:
        yield f"IRT, {share}th percentile (s)", irts.quantile(share / 100)
    yield "median wait after food (s)", among(pecked & waits["after_food"], seconds).median()
    onsets = pecked & ~waits["after_peck"] & ~waits["after_food"] & waits["session"].duplicated()
    yield "median latency otherwise (s)", among(onsets, seconds).median()
    yield f"share of {name}", among(key != 0, key == bit).mean()
    again, changed = (key != 0) & (waits["last"] != 0), key != waits["last"]
    yield "changeovers after food", among(again & waits["after_food"], changed).mean()
    yield "changeovers otherwise", among(again & ~waits["after_food"], changed).mean()
