"""Tests that need no schedule's name: what follows a response, how likely and how soon."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from chamber.checking import phrases
from chamber.checking.auditing.schedules import (
    FAR,
    REFUTED,
    WRONG_PROGRAM,
    Fault,
    Sign,
    tries_under,
)
from chamber.checking.contingencies.causes import steps_of
from chamber.checking.contingencies.compare import ENOUGH
from chamber.checking.contingencies.contingency import FEWEST, Contingency, spread
from chamber.checking.contingencies.rules import Rule, named
from chamber.checking.contingencies.schedules import SLACK
from chamber.checking.contingencies.timeline import FOOD, OVER, Timeline, Times
from chamber.core.events import REWARD_END
from chamber.core.tape import Floats

FEW_TIMES = 4
"""The most values of a time that is held to them. One with more may be adjusted."""
_DRIFT = 0.1
"""How far a chance of food may move with the way in which an animal responds."""


def few_times(seconds: Floats, least: int) -> Floats:
    """Return the values that a time takes, if they are few and each came `least` times."""
    values, counts = np.unique(seconds.round(1), return_counts=True)
    return values if len(values) <= FEW_TIMES and counts.min(initial=least) >= least else values[:0]


def unlike_times(seconds: Floats, meant: Floats, least: int) -> str:
    """Return words for these times, if they are mostly none of those `meant`."""
    off = np.all(np.abs(seconds[:, None] - meant) > SLACK + 0.1 * meant, axis=1)
    if not len(meant) or off.sum() < max(least, len(seconds) / 2):
        return ""
    return (
        f"{spread(seconds[off])[0]}, and not {phrases.listed(map(phrases.number, meant), 'or')} s"
    )


def _times_food(timeline: Timeline) -> bool:
    return any(REWARD_END in log.events.event for log in timeline.logs)


def food_lengths(timeline: Timeline) -> dict[str, Floats]:
    """Return the seconds of each whole reward, by the stimulus that it followed."""
    if not _times_food(timeline):
        return {}
    rows = np.flatnonzero((timeline.stimuli == FOOD) & (np.roll(timeline.stimuli, -1) != OVER))
    spells = timeline.spells.get(FOOD, np.zeros((0, 2)))
    at = np.minimum(np.searchsorted(timeline.food, timeline.changes[rows]), len(spells) - 1)
    before, seconds = timeline.stimuli[rows - 1], np.diff(spells[at]).ravel() / 1000
    return {name: seconds[before == name] for name in sorted(set(before.tolist()) - {FOOD})}


def wrong_food(timeline: Timeline, meant: dict[str, Floats]) -> Iterator[Fault]:
    """Yield each stimulus whose food mostly lasts none of the times that are `meant` after it."""
    for stimulus, seconds in food_lengths(timeline).items():
        times = meant.get(stimulus, seconds[:0])
        if times.max(initial=0) >= 1 and (said := unlike_times(seconds, times, 2)):
            yield WRONG_PROGRAM, f"food after '{stimulus}' lasted {said}"


class Sequels:
    """What each response leads to in a `model`, past any waits: food, or the next thing to work."""

    def __init__(self, model: Timeline) -> None:
        self._known = set(model.stimuli.tolist())
        working = model.stimuli[steps_of(model, apart=False).keys != ""]
        self._waits = list(self._known - {*working.tolist(), FOOD, OVER})
        self._meant: dict[tuple[str, str], tuple[list[str], Floats]] = {}
        for response, _, reached in self._followed(model):
            counts = Counter(model.stimuli[reached].tolist())
            if len(reached) >= 3 * ENOUGH and min(counts.values()) >= FEWEST:  # so none is unseen
                seconds = model.lengths[reached[model.stimuli[reached] == FOOD]] / 1000
                self._meant[response] = sorted(counts), few_times(seconds, FEWEST)

    def _followed(self, timeline: Timeline) -> Iterator[tuple[tuple[str, str], Times, Times]]:
        """Yield each stimulus and key, the steps that it ended, and the steps that those led to."""
        stimuli, keys = timeline.stimuli, steps_of(timeline, apart=False).keys
        stops, ended = np.flatnonzero(~np.isin(stimuli, self._waits)), np.flatnonzero(keys != "")
        reached = stops[np.searchsorted(stops, ended, "right")]
        is_whole = (stimuli[reached] != OVER) & (np.roll(stimuli, -1)[reached] != OVER)
        ended, reached = ended[is_whole], reached[is_whole]
        for stimulus, key in sorted(set(zip(stimuli[ended].tolist(), keys[ended], strict=True))):
            own = (stimuli[ended] == stimulus) & (keys[ended] == key)
            yield (stimulus, key), ended[own], reached[own]

    def wrong(self, timeline: Timeline) -> Iterator[Fault]:
        """Yield each response that mostly leads to what it never did in the model."""
        for (stimulus, key), ended, reached in self._followed(timeline):
            if (stimulus, key) not in self._meant:
                continue
            (names, times), came = self._meant[stimulus, key], timeline.stimuli[reached]
            said = f"while '{stimulus}', {key} led to"
            stray = came[np.isin(came, list(self._known.difference(names)))]
            if len(stray) >= max(2, len(came) / 2):
                said += f" {named(stray)} {len(stray)} times in {len(came)}"
                yield WRONG_PROGRAM, f"{said}, where the protocol leads to {named(np.array(names))}"
            elif _times_food(timeline) and times.max(initial=0) >= 1:
                delayed = reached[(came == FOOD) & (reached > ended + 1)]
                if lasted := unlike_times(timeline.lengths[delayed] / 1000, times, 2):
                    yield WRONG_PROGRAM, f"{said} food of {lasted}"


def wrong_chance(rule: Contingency, measured: list[Contingency], is_scored: bool) -> Iterator[Sign]:
    """Yield a share of outcomes with food that is beyond chance unlike a rule's steady one.

    With a choice of keys an animal may do better by a cue. It is meant to if trials are scored.
    """
    own = [each for each in measured if each.place[:3] == rule.place[:3] and each.brings]
    chance, count = rule.measures["chance"], sum(each.count for each in own)
    if count < ENOUGH:
        return
    share = sum(_share_fed(each) * each.count for each in own) / count
    leeway = _DRIFT + 2 * chance.error
    nearest = np.clip(share, chance.value - leeway, chance.value + leeway)
    pairs = (share, nearest), (1 - share, 1 - nearest)
    if count * sum(seen * np.log(seen / due) for seen, due in pairs if seen) >= REFUTED:
        said = f"while '{rule.stimulus}', food came {share * count:.0f} times in {count}"
        keys = {e.port for e in measured if e.place[:2] == rule.place[:2]}
        if share < chance.value or not (is_scored or len(keys) > 1):
            yield WRONG_PROGRAM, f"{said}, where the protocol's {rule.text}"
        elif not is_scored:
            yield f"{said}, more than by chance, as it may if a cue says which key pays"


def _share_fed(found: Contingency) -> float:
    if chance := found.measures.get("chance"):
        return chance.value
    return float(FOOD in found.brings or "amount" in found.measures)


def soonest(model: Timeline, rule: Rule) -> dict[str, float]:
    """Return the seconds, and the responses, in which a rule cannot well be met.

    The least that any bird took is a limit of the rule's own if birds of other paces come near it.
    Otherwise a faster or slower animal may beat it.
    """
    found: dict[str, float] = {}
    for tries in tries_under(model, rule)[:1]:
        for kind, other in (("FI", "FR"), ("FR", "FI")) * bool(tries.paid.sum() >= 3 * ENOUGH):
            took, beside = (tries.measured(each)[tries.paid] for each in (kind, other))
            near = beside[took <= 1.25 * took.min()]
            found[kind] = took.min() * (0.85 if near.max() > FAR * near.min() else 1 / FAR)
    return found


def too_soon(timeline: Timeline, rule: Rule, least: dict[str, float]) -> Iterator[Fault]:
    """Yield outcomes that mostly come far sooner than any did for the model's birds."""
    for tries in tries_under(timeline, rule)[:1] if least else ():
        for kind, unit in ("FI", " s"), ("FR", " responses"):
            took = tries.measured(kind)[tries.paid]
            if len(soon := took[took < least[kind] - SLACK]) >= max(3, len(took) / 2):
                said = f"while '{rule.stimulus}', {rule.port} paid after {spread(soon, unit)[0]}"
                yield WRONG_PROGRAM, f"{said}, sooner than the protocol ever does"
                return
