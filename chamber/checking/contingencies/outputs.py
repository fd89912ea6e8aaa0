"""For each output: what brings it on, how often, and for how long."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chamber.checking import phrases
from chamber.checking.contingencies.causes import ENTRY, PROMPT
from chamber.checking.contingencies.contingency import (
    AGREE,
    JITTER,
    Contingency,
    Measure,
    commonest,
    spread,
)
from chamber.checking.contingencies.timeline import (
    FOOD,
    PASSING,
    STRIDE,
    Mask,
    Timeline,
    Times,
    latest,
)
from chamber.core.tape import Floats

START = "the start"
MANY = 10
"""Like events in a session, of which an output may answer only the first."""
_FLASH = 2.0
"""The most seconds between two flashes."""
_AT_ONCE = PROMPT[-1] / 1000


class Trigger(NamedTuple):
    cause: str
    lag: float
    explains: Mask

    def __str__(self) -> str:
        if self.lag <= _AT_ONCE:
            return f"at {self.cause}"
        return f"{phrases.time(self.lag)} after {self.cause}"


def outputs(timeline: Timeline) -> Iterator[Contingency]:
    events = _events(timeline)
    for name, spells in timeline.spells.items():
        whole, breaks = (
            (spells, spells[:, 0] * 0) if name == FOOD else _across_food(timeline, spells)
        )
        yield _how_often(timeline, name, whole[:, 0], events)
        if name != FOOD:  # the rules say what brings that
            yield from _brought_on(name, whole[:, 0], events)
        yield _how_long(timeline, name, whole, breaks, events)
        if count := len(spells) - len(whole):
            yield Contingency("output", "", name, "break", "food", "off during food", count)


def _across_food(timeline: Timeline, spells: Times) -> tuple[Times, Times]:
    """Join the spells that only food comes between. Also return each one's time off for food."""
    if FOOD not in timeline.spells:
        return spells, spells[:, 0] * 0
    (ons, offs), food = spells.T, timeline.spells[FOOD]
    meals = food[np.minimum(np.searchsorted(food[:, 0], offs - PASSING), len(food) - 1)]
    is_fed, end = np.abs(meals[:, 0] - offs) < PASSING, timeline.ends[ons // STRIDE]
    resumes = is_fed & (np.abs(meals[:, 1] - np.roll(ons, -1)) < PASSING)
    firsts = np.flatnonzero(~np.roll(resumes, 1))
    lasts = np.where(is_fed & (meals[:, 1] + PASSING > end) & resumes.any(), end, offs)[~resumes]
    whole = np.stack([ons[firsts], lasts], axis=1)
    return whole, lasts - ons[firsts] - np.add.reduceat(offs - ons, firsts)


def _events(timeline: Timeline) -> dict[str, Times]:
    """Return all that an output might answer. Of causes that fit alike, the first is named."""
    events = {START: timeline.starts}
    events |= {f"a response on {key}": times for key, times in timeline.pecks.items()}
    if FOOD in timeline.spells:
        events |= {FOOD: timeline.food, "the end of food": timeline.spells[FOOD][:, 1]}
    events[ENTRY] = timeline.entries
    for edge, column in ("onset", 0), ("end", 1):
        for name, spells in timeline.spells.items():
            if name != FOOD:
                events[f"the {edge} of {name}"] = spells[:, column]
    return {name: times for name, times in events.items() if len(times)}


def _triggers(effects: Times, events: dict[str, Times]) -> list[Trigger]:
    """Find the few events that the `effects` follow by a fixed time, the commonest first."""
    lags = {
        cause: (effects - latest(times, effects, True)) / 1000 for cause, times in events.items()
    }
    left, found = np.ones(len(effects), bool), list[Trigger]()
    while len(found) < 3 and left.sum() > 0.02 * len(effects):
        best, most = None, 0.0
        for place, (cause, lag) in enumerate(lags.items()):
            is_output = cause.startswith(("the onset", "the end")) and cause != "the end of food"
            valid = left & (lag < STRIDE / 2000) & (lag > _AT_ONCE if is_output else True)
            usual, count = commonest(lag[valid])
            if cause.startswith("a response") and usual <= _AT_ONCE:
                usual, count = commonest(
                    lag[valid], _AT_ONCE if count < 0.5 * left.sum() else JITTER
                )
                count *= count >= 0.6 * left.sum() or usual <= JITTER
            score = count * (1 - 0.1 * is_output) * (1 - 0.1 * (usual > _AT_ONCE)) - 1e-6 * place
            if count >= max(2, 0.25 * left.sum()) and score > most:
                slack = _AT_ONCE if usual <= _AT_ONCE else JITTER + 1e-9
                best, most = Trigger(cause, usual, valid & (np.abs(lag - usual) <= slack)), score
        if not best:
            break
        found.append(best)
        left &= ~best.explains
    return found


def _in_words(triggers: list[Trigger]) -> str:
    """Name the triggers, if they explain nearly all. Several delays may be so by coincidence."""
    delayed = sum(each.lag > _AT_ONCE for each in triggers)
    if sum(each.explains.mean() for each in triggers) < AGREE or delayed > 1:
        return ""
    return phrases.listed(map(str, triggers), "or").replace(" or at a response on", " or on")


def _brought_on(name: str, onsets: Times, events: dict[str, Times]) -> Iterator[Contingency]:
    triggers = _triggers(onsets, events)
    if words := _in_words(triggers):
        cause, lag, explains = triggers[0]
        kind, measures = cause, {"delay": Measure(lag * (lag > _AT_ONCE))}
        if explains.mean() < 0.75:
            kind, measures = "varies", {}
        yield Contingency("output", "", name, "onset", kind, f"on {words}", len(onsets), measures)


def _how_often(
    timeline: Timeline, name: str, onsets: Times, events: dict[str, Times]
) -> Contingency:
    counts = np.bincount(onsets // STRIDE, minlength=len(timeline.logs))
    low, high = int(min(counts[timeline.ended], default=counts.min())), int(counts.max())
    text = f"{low:,} to {high:,} times" if low < high else {1: "once"}.get(low, f"{low:,} times")
    kind, measures = ("fixed", {"value": Measure(high)}) if low == high else ("varies", {})
    flaw, moment = "", None
    if high == 1 and (cause := _first_of_many(onsets, events)):
        text, kind = f"only for the first of many, at {cause}, and so once", "first"
        flaw, moment = "answers-once", int(onsets[0])
    text += " a session"
    return Contingency("output", "", name, "count", kind, text, len(onsets), measures, flaw, moment)


def _first_of_many(onsets: Times, events: dict[str, Times]) -> str:
    """Name the event whose first occurrence in each session, and no later one, brings `onsets`."""
    if len(onsets) < 3 or np.ptp(onsets % STRIDE) <= 1000:
        return ""  # it comes at a fixed time
    for cause, times in events.items():
        first, last = (np.searchsorted(times, (onsets // STRIDE + n) * STRIDE) for n in (0, 1))
        if np.all(last > first) and np.median(last - first) >= MANY:
            lags = (onsets - times[first]) / 1000
            if np.all((lags >= 0) & (lags <= _AT_ONCE)):
                return cause
    return ""


def _how_long(
    timeline: Timeline, name: str, spells: Times, breaks: Times, events: dict[str, Times]
) -> Contingency:
    cut = spells[:, 1] >= timeline.ends[spells[:, 0] // STRIDE]
    if cut.all():
        return Contingency("output", "", name, "length", "stays on", "until the end", len(spells))
    ended = spells[~cut]
    all_seconds = (np.diff(spells).ravel() - breaks) / 1000
    seconds = all_seconds[~cut]
    words, value = spread(seconds)
    text, kind = f"for {words}", "varies" if value.error else "fixed"
    others = {cause: times for cause, times in events.items() if not cause.endswith(f" of {name}")}
    enders = _triggers(ended[:, 1], others) if "mean" in words and name != FOOD else []
    if until := _in_words(enders):
        text += f", and off {until}"
    flaw, moment = "", None
    usual, count = commonest(seconds)
    stuck = all_seconds > max(5 * usual, usual + 2)
    is_usual = count >= max(MANY, 0.3 * len(seconds)) and not _flashes(spells)
    if is_usual and _are_uneven(all_seconds[stuck], usual):
        longest = phrases.time(all_seconds.max())
        text = f"for {phrases.number(usual)} s, but {phrases.counted(int(stuck.sum()), 'time')} in "
        text += f"{len(spells):,} for far longer, up to {longest}"
        flaw, moment = "uneven-output", int(spells[all_seconds.argmax(), 0])
    measures = {"value": value}
    return Contingency("output", "", name, "length", kind, text, len(ended), measures, flaw, moment)


def _flashes(spells: Times) -> bool:
    """Whether an output mostly goes off for one brief time, as a light does that flashes."""
    gap, count = commonest((spells[1:, 0] - spells[:-1, 1]) / 1000)
    return gap <= _FLASH and count > len(spells) / 2


def _are_uneven(seconds: Floats, usual: float) -> bool:
    """Say whether some long times follow no plan: they are many or vast, and none keeps coming."""
    is_telling = len(seconds) >= 5 or seconds.max(initial=0) > 50 * usual
    return bool(is_telling and commonest(seconds)[1] < max(2, 0.2 * len(seconds)))
