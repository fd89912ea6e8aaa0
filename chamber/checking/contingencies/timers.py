"""What time alone brings under a stimulus: FT, DRO, a delay, an ITI, or a wait that varies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chamber.checking import phrases
from chamber.checking.contingencies.contingency import (
    AGREE,
    FEWEST,
    JITTER,
    UNCLEAR,
    Measure,
    commonest,
    roundest,
    spread,
)
from chamber.checking.contingencies.timeline import (
    FOOD,
    STRIDE,
    Mask,
    Timeline,
    Times,
    latest,
    merged,
)
from chamber.checking.contingencies.varying import is_uneven

RUNS_ON = "runs on"
"""The kind of a time that began before the stimulus did, such as a trial's period."""


@dataclass(frozen=True)
class Timer:
    kind: str
    text: str
    value: Measure
    explains: Mask
    """Which of the events that it was fitted to."""
    key: str = ""
    """The key whose responses put it off."""
    chance: Measure | None = None


def fixed_timer(timeline: Timeline, within: Mask, events: Times) -> Timer | None:
    """Find the fixed time that best explains some `events`, which came `within` those steps."""
    fits = _fixed_timers(timeline, within, events) if len(events) > 1 else ()
    best = max(
        fits,
        key=lambda fit: (not fit.chance, "first" not in fit.text, fit.explains.sum()),
        default=None,
    )
    if best and not best.chance and best.explains.mean() >= AGREE:
        return best
    return _running_on(timeline, events) or best


def _running_on(timeline: Timeline, events: Times) -> Timer | None:
    """Find an earlier onset that all the `events` follow by one time, whatever came between."""
    if len(events) < 2 * FEWEST:
        return None
    began = timeline.changes[timeline.step_at(events)]
    origins = {
        f"the onset of {name}": e[:, 0] for name, e in timeline.spells.items() if name != FOOD
    }
    for origin, marks in (origins | {"the trial's start": timeline.trials}).items():
        since = latest(marks, events)
        waited = (events - since) / 1000
        if np.ptp(waited) <= JITTER and np.any(since < began):
            value = Measure(roundest(waited.min() - JITTER, waited.min()))
            text = f"{phrases.number(value.value)} s after {origin}"
            return Timer(RUNS_ON, text, value, np.ones(len(events), bool))
    return None


def _fixed_timers(timeline: Timeline, within: Mask, events: Times) -> Iterator[Timer]:
    for words, marks, running, key in _origins(timeline, within, events):
        began = timeline.clock(running, latest(marks, events))
        waited = (timeline.clock(running, events) - began) / 1000
        edges = merged(marks, timeline.ends)
        spans = np.diff(timeline.clock(running, edges)) / 1000
        # A time that runs out just as the session ends shows no event.
        spans = np.maximum(spans - 3 * JITTER * np.isin(edges[1:], timeline.ends), 0)
        if running is not within:
            spans *= (within | (timeline.stimuli == FOOD))[timeline.step_at(edges[:-1] + 1)]
        usual, count = commonest(waited)
        # A list of times that is dealt out in full also takes a fixed time, once in a while.
        least = (AGREE if "food" in words else 0 if key else 0.2) * len(events)
        for wait in {usual, *np.sort(waited)[:12] * (count < AGREE * len(events))}:
            if wait < 2 * JITTER:
                continue
            hits = np.abs(waited - np.rint(waited / wait).clip(1) * wait) <= 1.5 * JITTER
            due, count = np.sum((spans + JITTER / 2) // wait), int(hits.sum())
            value = Measure(roundest(wait - JITTER, wait))
            text = f"after {phrases.number(value.value)} s{words}"
            if count >= max(min(FEWEST, len(events)), AGREE * due, least, 2):
                yield Timer("DRO" if key else "FT", text, value, hits, key)
            elif np.sum(np.abs(waited - wait) <= JITTER) >= max(2 * FEWEST, AGREE * len(events)):
                if not key and np.all(
                    events - latest(timeline.all_pecks, events) >= 1000 * (wait - JITTER)
                ):
                    yield Timer("DRO", f"{text} if no response comes first", value, hits)
                elif not key:
                    reached = max(count, int(np.sum(spans + JITTER / 2 >= wait)))
                    chance = Measure(count / reached, 0.5 / np.sqrt(reached))
                    if running is within or chance.value >= AGREE:  # it may run out elsewhere
                        yield Timer("FT", text, value, hits, chance=chance)


def _origins(
    timeline: Timeline, within: Mask, events: Times
) -> Iterator[tuple[str, Times, Mask, str]]:
    """Yield each way to time: its words, its restarts, when it runs, and a key that resets it."""
    starts, always = timeline.starts, np.ones_like(within)
    onsets, resumed = timeline.onsets(within), timeline.onsets(within, after_food=True)
    for marks in (events, resumed), (events, onsets), (events,), ():
        yield "", merged(starts, *marks), within, ""
    yield ", food included", merged(starts, events, onsets), always, ""
    yield " with no food", merged(starts, timeline.food), always, ""
    yield " with no food", merged(starts, resumed, timeline.food), within, ""
    for key in timeline.pecks:
        if len(pecks := timeline.pecks_within(within, key)):
            for marks in (events, resumed), (onsets,), ():
                yield f" with no response on {key}", merged(starts, pecks, *marks), within, key


def varying_timer(timeline: Timeline, within: Mask, events: Times, ends_it: bool) -> Timer:
    """Measure a time that varies: from the stimulus's beginning, if an event `ends_it`."""
    every = np.ones(len(events), bool)
    marks = merged(timeline.starts, events, timeline.onsets(within) if ends_it else events)
    waits = (timeline.clock(within, events) - timeline.clock(within, latest(marks, events))) / 1000
    words, value = spread(waits)
    if ends_it or "mean" not in words:
        return Timer("VT" if value.error else "FT", f"after {words}", value, every)
    spent = (timeline.clock(within, timeline.ends) - timeline.clock(within, timeline.starts)) / 1000
    mean = spent.sum() / len(events)
    seen, due = np.bincount(events // STRIDE, minlength=len(spent)), spent / mean
    if mean > waits.max() or is_uneven(seen, due):
        return Timer(UNCLEAR, f"after {words}, by a rule that is unclear", value, every)
    value = Measure(mean, mean / np.sqrt(len(events)) * min(1, waits.std() / waits.mean()))
    low, high = map(phrases.number, (waits.min(), waits.max()))
    return Timer("VT", f"after {low} to {high} s", value, every)
