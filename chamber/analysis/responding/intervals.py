"""Times between events: one row for each."""

from functools import partial

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.stream import DIGITS, Stream, tabled


def inter_response_times(events: pd.DataFrame, every_peck: bool = False) -> pd.DataFrame:
    """Each peck's `irt` since the peck before it, which was on the key `previous`.

    A gap that holds food or a trial's start is no inter-response time, and has no row.
    """
    return tabled(partial(_irts, every_peck), events, "peck", "reward", "reward_end", "trial_start")


def _irts(every_peck: bool, stream: Stream) -> pd.DataFrame:
    pecks = stream.pecks(every_peck)
    rows = np.flatnonzero(pecks | ~stream.of("peck"))
    early, late = rows[:-1], rows[1:]
    paired = pecks[early] & pecks[late] & (stream.session[early] == stream.session[late])
    paired &= ~stream.feeding()[late]
    early, late = early[paired], late[paired]
    irt = (stream.time[late] - stream.time[early]).round(DIGITS)
    return stream.at(late).assign(previous=stream.named(stream.key[early]), irt=irt)


def post_reinforcement_pauses(events: pd.DataFrame, every_peck: bool = False) -> pd.DataFrame:
    """Each reward's `pause`, from the end of food to the next peck.

    Where the log has no `reward_end`, it runs from the reward itself, and `includes_food` is true.
    It is NaN if another reward, or the session's end, came before a peck.
    """
    return tabled(partial(_pauses, every_peck), events, "peck", "reward", "reward_end")


def _pauses(every_peck: bool, stream: Stream) -> pd.DataFrame:
    rewards, ends = stream.food()
    since, pecks = np.where(ends >= 0, ends, rewards), stream.pecks(every_peck)
    until = stream.following(pecks | stream.of("reward"), since)
    pause = np.where((until >= 0) & pecks[until], stream.time[until] - stream.time[since], np.nan)
    return stream.at(rewards).assign(pause=pause.round(DIGITS), includes_food=ends < 0)


def latencies(trials: pd.DataFrame) -> pd.DataFrame:
    """Each trial with a choice: its `latency` from when the keys were offered."""
    columns = [*frames.SESSION, "trial", "forced", "choice", "latency"]
    frames.require(trials, *columns)
    return trials.loc[trials["latency"].notna(), columns].reset_index(drop=True)
