"""Which pecks are choices."""

from collections.abc import Collection
from functools import partial

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import Mask
from chamber.analysis.stream import Stream, streams, tabled

_KINDS = "peck", "reward", "reward_end", "light_on", "light_off", "trial_start"
MOST_PECKS = 5
"""In the mean trial, if it is one choice and some stray pecks."""
_FEW_TRIALS = 0.05


def pecks_as_choices(events: pd.DataFrame) -> pd.DataFrame:
    """A table like that of trials, with a row for each peck that had an effect.

    A peck is `forced` if the log's lights show its key as the only one available. A reward goes to
    the trial's latest free peck on the reward's key; failing that, to its latest free peck; failing
    that, to its latest peck. So a terminal link's food is credited to the initial link.

    Pecks on a dark key are left out, but for those that a real rig logs `during_food`: they end
    the burst that earned it, and labs count them. So does `choice_counts`, but no other analysis.
    """
    return tabled(partial(_choices, _never_switched(events)), events, *_KINDS)


def _choices(never_switched: Collection[str], stream: Stream) -> pd.DataFrame:
    (own, others), feeding = _offered(stream, never_switched), stream.feeding()
    lit, pecks = stream.pecks() & own, stream.pecks() & (own | feeding)
    free = pecks & stream.between(lit & others, lit)  # a burst stays as free as it began

    rewards = np.flatnonzero(stream.of("reward"))
    trial_start = stream.latest(stream.of("trial_start"), rewards)
    earner, keys = np.full(len(rewards), -1), stream.key[rewards]
    claims = [(lit, np.True_), (lit & free, np.True_)]
    claims += [(lit & free & (stream.key == key), keys == key) for key in np.unique(keys)]
    for claimants, suits in claims:  # from the weakest claim to the strongest
        claimant = stream.latest(claimants, rewards)
        earner = np.where(suits & (claimant > trial_start), claimant, earner)
    rewarded = np.zeros(len(pecks), bool)
    rewarded[earner[earner >= 0]] = True

    table = stream.at(np.flatnonzero(pecks)).rename(columns={"key": "choice"})
    return table.assign(forced=~free[pecks], rewarded=rewarded[pecks], during_food=feeding[pecks])


def one_choice_a_trial(trials: pd.DataFrame, events: pd.DataFrame) -> bool:
    """Whether a trial is one choice, and not a stretch of free pecking.

    It is not if the chosen keys are pecked again to some effect in many trials. A rig that logs no
    effects shows that by food that comes with a later peck, or by more pecks than strays explain.
    """
    chosen, never_switched = trials["choice"].dropna(), _never_switched(events)
    shares = chosen.value_counts(normalize=True)
    keys = shares.index[shares > _FEW_TRIALS]  # a start key is the "choice" of a cut trial
    pecks = repeats = 0
    for stream in streams(events, *_KINDS):
        own = _offered(stream, never_switched)[0]
        rows = np.flatnonzero(stream.pecks() & stream.on(*keys) & own)
        start = stream.latest(stream.of("trial_start"), rows)
        later = np.flatnonzero((np.diff(start) == 0) & (start[1:] >= 0)) + 1
        again = rows[later]
        food = stream.following(stream.of("peck", "reward"), again)
        paid = (food >= 0) & stream.of("reward")[food] & (stream.time[food] == stream.time[again])
        pecks += len(rows)
        repeats += len(np.unique(start[later][paid | ~stream.unknown[again]]))
        if pecks > MOST_PECKS * len(chosen) or repeats > _FEW_TRIALS * len(chosen):
            return False
    return len(chosen) > 0


def _never_switched(events: pd.DataFrame) -> set[str]:
    """The keys that are pecked to some effect, and whose lights no session logs."""
    frames.require(events, "event", "key", "value")
    event, key = events["event"].array, events["key"].array
    pecked = key[(event == "peck") & (events["value"].to_numpy() != 0)].unique()
    switched = key[(event == "light_on") | (event == "light_off")].unique()
    return set(pecked.dropna()) - set(switched)


def _offered(stream: Stream, never_switched: Collection[str]) -> tuple[Mask, Mask]:
    """Whether each row's own key is available, and whether any other is.

    A key always is if it is `never_switched`, or is pecked in a session that does not switch it.
    """
    switched, pecks = stream.of("light_on", "light_off"), stream.pecks()
    offers = stream.of("light_on") & stream.nonzero & ~stream.on("house", "hopper")
    own, others = np.zeros(len(switched), bool), np.zeros(len(switched), bool)
    for key, name in enumerate(stream.keys.categories):
        its = stream.key == key
        if name in never_switched:
            available = np.ones(len(its), bool)
        elif (its & (pecks | offers)).any():
            unlogged = stream.in_session(pecks & its) & ~stream.in_session(switched & its)
            available = unlogged | stream.between(offers & its, switched & its)
        else:
            continue
        own |= available & its
        others |= available & ~its
    return own, others
