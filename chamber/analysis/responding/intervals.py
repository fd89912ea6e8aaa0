"""Times between events: one row for each."""

from functools import partial

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import Mask, Rows
from chamber.analysis.responses import counts, responses_in
from chamber.analysis.stream import DIGITS, Stream, tabled

_FEWEST_ORDERS = 1e6
"""Paid waits can all be the longest by luck. They must be one order among so many."""
_FEWEST_HELD = 5
"""Rewards that can show a limited hold."""


def inter_response_times(events: pd.DataFrame, every_peck: bool = False) -> pd.DataFrame:
    """Return each peck's `irt` since the peck before it, which was on the key `previous`.

    It takes `run.responses` or events. A gap that holds food or a trial's start has no row, unless
    the food goes by the length of waits, as on DRL. The schedule then also times the wait from the
    end of food or the keys' offer, and so that has a row, with no `previous`.
    """
    responses = responses_in(events)
    if not every_peck:
        responses = responses[counts(responses)]
    responses, session = frames.by_session(responses)
    follows = np.diff(session, prepend=-1) == 0
    for name in "trial", "rewards_before":
        follows &= np.diff(responses[name].to_numpy(), prepend=-1) == 0
    feeding = responses["during_food"].to_numpy()
    follows &= ~(feeding | np.roll(feeding, 1))
    gaps = np.diff(responses["time"].to_numpy(), prepend=0).round(DIGITS)
    table = responses[[*frames.SESSION, "trial", "time", "key", "stimulus"]].assign(
        previous=responses["key"].shift().where(follows),
        irt=np.where(follows, gaps, responses["wait"]),
    )
    kept: Mask = follows | _is_timed(responses, session)
    return table[kept].reset_index(drop=True)


def _is_timed(responses: pd.DataFrame, session: Rows) -> Mask:
    """Whether each response was made where the wait before it decided on food.

    That is so under a stimulus in a session, if many short waits never paid and nearly all the
    others did. With a limited hold the longest did not, which takes a few rewards to tell.
    """
    from scipy.special import binom

    usable = (counts(responses) & ~responses["during_food"]).to_numpy()
    wait, fed = responses["wait"].to_numpy(), frames.rewarded(responses) == 1
    stimuli, names = pd.factorize(responses["stimulus"])
    group = pd.factorize(session * len(names) + stimuli)[0]
    paid = pd.Series(wait[fed]).groupby(group[fed]).agg(["min", "max", "size"])
    shortest, longest, rewards = paid.reindex(range(group.max(initial=-1) + 1)).to_numpy().T
    longest = np.where(rewards >= _FEWEST_HELD, longest, np.inf)
    as_long = usable & (wait >= shortest[group]) & (wait <= longest[group])
    alike, sooner = (
        np.bincount(group[each], minlength=len(rewards))
        for each in (as_long, usable & (wait < shortest[group]))
    )
    timed = (rewards >= 0.9 * alike) & (binom(sooner + rewards, sooner) >= _FEWEST_ORDERS)
    return np.asarray(usable & timed[group])


def post_reinforcement_pauses(events: pd.DataFrame, every_peck: bool = False) -> pd.DataFrame:
    """Return each reward's `pause`, from the end of food to the next peck.

    Where the log has no `reward_end`, it runs from the reward itself, and `includes_food` is true.
    It is NaN if another reward, or the session's end, came before a peck.
    """
    return tabled(partial(_pauses, every_peck), events, "peck", "reward", "reward_end")


def _pauses(every_peck: bool, stream: Stream) -> pd.DataFrame:
    rewards, ends = stream.food()
    since = np.where(ends >= 0, ends, rewards)
    pause = stream.wait(since, stream.pecks(every_peck), stream.of("reward"))
    return stream.at(rewards).assign(pause=pause, includes_food=ends < 0)


def latencies(trials: pd.DataFrame) -> pd.DataFrame:
    """Return each trial with a choice, and its `latency` from when the keys were offered."""
    columns = [*frames.SESSION, "trial", "forced", "choice", "latency"]
    frames.require(trials, *columns)
    return trials.loc[choice_latencies(trials).notna(), columns].reset_index(drop=True)


def choice_latencies(trials: pd.DataFrame) -> pd.Series[float]:
    """Return the trials' latencies, less the timeouts that a lab's table may give to omissions."""
    omitted = trials["choice"].isna()
    return trials["latency"].mask(omitted & (not omitted.all()))  # some tables have no choices
