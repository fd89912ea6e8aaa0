"""Which response, if any, brought each change of stimulus."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chamber.checking.contingencies.contingency import FEWEST, JITTER, commonest
from chamber.checking.contingencies.timeline import FOOD, OVER, Mask, Timeline, Times, latest

ENTRY = "a head entry"
PROMPT = (0, 30, 120)
"""Milliseconds within which an apparatus answers: at once, after some ticks, or when it polls."""
_BACKGROUND = 500
"""Milliseconds beyond those, in which responses come before a change only by chance."""
_LONGEST_DELAY = 120_000


@dataclass
class Steps:
    """A row for each of a timeline's stimuli, with how it ended."""

    timeline: Timeline
    names: NDArray[np.object_]
    """The stimulus, and what came before it if that makes a difference: "dark, after food"."""
    ends: Times
    following: NDArray[np.str_]
    keys: NDArray[np.object_]
    """The key whose response ended it, or ""."""
    pecked: Times
    """When that response was made."""

    @property
    def is_exit(self) -> Mask:
        """Whether it gave way to something else within the session."""
        return np.asarray((self.timeline.stimuli != OVER) & (self.following != OVER))


def steps_of(timeline: Timeline, apart: bool = True) -> Steps:
    """Credit each change of stimulus. Unless `apart`, what came before one makes no difference."""
    stimuli, ends = timeline.stimuli, timeline.changes + timeline.lengths
    keys = np.full(len(ends), "", object)
    steps = Steps(timeline, stimuli.astype(object), ends, np.roll(stimuli, -1), keys, ends.copy())
    tick = max(1, int(np.gcd.reduce(timeline.all_pecks % 1000, initial=1000)))
    for stimulus in sorted(set(stimuli) - {FOOD, OVER}):
        exits = (stimuli == stimulus) & steps.is_exit
        fed = steps.following == FOOD
        for rows in exits & fed, exits & ~fed:
            _credit_prompt(steps, np.flatnonzero(rows), tick, timeline.pecks)
        rest = np.flatnonzero(exits & fed & (keys == ""))
        if len(timeline.entries) and len(rest) >= FEWEST:
            _credit_prompt(steps, rest, tick, {ENTRY: timeline.entries})
    if apart:
        _tell_apart(steps)
    return steps


def _credit_prompt(steps: Steps, rows: Times, tick: int, responses: dict[str, Times]) -> None:
    """Credit each key with the changes that follow it at once, if they do so beyond chance."""
    ends, best = steps.ends[rows], np.full(len(rows), PROMPT[-1] + 1)
    for key, pecks in responses.items():
        pecked = latest(pecks, ends, inclusive=True)
        lags = np.where(pecked > steps.timeline.changes[rows], ends - pecked, 10**9)
        near = (lags > PROMPT[-1]) & (lags <= PROMPT[-1] + _BACKGROUND)
        earlier = np.searchsorted(pecks, [ends - PROMPT[-1] - _BACKGROUND, ends - PROMPT[-1]])
        chance = max(1.5 * near.sum(), np.ptp(earlier, axis=0).sum()) / _BACKGROUND
        window = before = -tick
        for limit in PROMPT:
            hits, due = np.sum((lags > before) & (lags <= limit)), chance * (limit - before)
            if hits >= max(2 + limit / 60, due + 5 * np.sqrt(due), 0.2 * len(rows) * (limit > 30)):
                window = limit
            before = limit
        own = (lags <= window) & (lags < best)
        steps.keys[rows[own]], steps.pecked[rows[own]], best[own] = key, pecked[own], lags[own]


def credit_delayed(steps: Steps, within: Mask, rows: Times) -> None:
    """Credit each key with those changes that follow it by one exact, unsignalled delay."""
    timeline = steps.timeline
    for key in timeline.pecks:
        pecks, rows = timeline.pecks_within(within, key), rows[steps.keys[rows] == ""]
        ends = steps.ends[rows]
        if len(rows) < FEWEST or not len(pecks):
            continue
        sample = rows[:: 1 + len(rows) // 200]
        began = np.maximum(timeline.changes[sample], steps.ends[sample] - _LONGEST_DELAY)
        first, last = np.searchsorted(pecks, [began, steps.ends[sample]], "right")
        lags = [end - pecks[a:z] for end, a, z in zip(steps.ends[sample], first, last, strict=True)]
        values, counts = np.unique(np.concatenate(lags), return_counts=True)
        for lag, count in zip(values, counts, strict=True) if counts.max(initial=0) else ():
            if count >= max(FEWEST, 0.15 * len(sample)):
                due = (counts[np.abs(values - lag) <= _BACKGROUND].sum() - count) / 25
                if count >= due + 6 * np.sqrt(due):
                    own = np.isin(ends - lag, pecks)
                    steps.keys[rows[own]], steps.pecked[rows[own]] = key, ends[own] - lag


def _tell_apart(steps: Steps) -> None:
    """Name a stimulus by what came before it, where that decides what comes next.

    So a dark delay is told from a dark ITI, and a choice after red from the same one after green.
    """
    timeline, stimuli = steps.timeline, steps.timeline.stimuli
    pecks = np.zeros(len(stimuli), int)  # on the key that ended each
    for key, times in timeline.pecks.items():
        pecks += np.bincount(timeline.step_at(times), minlength=len(stimuli)) * (steps.keys == key)
    named = np.where(stimuli == OVER, "the start", stimuli).astype(object)
    last_seen = np.maximum.accumulate(np.arange(len(named)) * (named != "dark"))
    responses = np.where(steps.keys == "", named, "a response on " + steps.keys)
    histories = [np.roll(each, 1) for each in (named, named[last_seen], responses)]
    for stimulus in sorted(set(stimuli) - {FOOD, OVER}):
        rows = np.flatnonzero(stimuli == stimulus)
        exits = rows[steps.is_exit[rows]]
        answered = exits[steps.keys[exits] != ""]
        resumes = np.any((stimuli[rows - 1] == FOOD) & (stimuli[rows - 2] == stimulus))
        if np.sum(pecks[answered] > 1) > 0.1 * len(answered) or (
            resumes and timeline.has_lit_key(stimulus)
        ):
            continue  # a schedule may run on from one turn to the next
        sequels, best = _sequels(steps, exits), 0.0
        for history in histories:
            if (gain := _decided(history[exits], steps.keys[exits], sequels)) > 1.1 * best:
                steps.names[rows], best = f"{stimulus}, after " + history[rows], gain


def _sequels(steps: Steps, rows: Times) -> NDArray[np.object_]:
    """Return what followed each step, with its time if that keeps coming up."""
    lengths = np.where(steps.keys[rows] == "", steps.timeline.lengths[rows] / 1000, np.nan)
    sequels = steps.following[rows].astype(object)
    while True:
        length, count = commonest(lengths[~np.isnan(lengths)])
        if count < max(FEWEST, 0.05 * len(rows)):
            return sequels
        alike = np.abs(lengths - length) <= JITTER + 1e-9
        sequels[alike], lengths[alike] = sequels[alike] + f" at {length}", np.nan


def _decided(*columns: NDArray[np.object_]) -> float:
    """Score how much histories tell of sequels, for one key. It is 0 unless they rule one out."""
    codes = [np.unique(each.astype(str), return_inverse=True)[1] for each in columns]
    counts = np.zeros([each.max(initial=0) + 1 for each in codes])
    np.add.at(counts, tuple(codes), 1)
    totals = counts.sum(axis=2, keepdims=True)
    shares = counts / np.maximum(totals, 1)
    usual = np.where(counts >= FEWEST, shares, 0).max(axis=0)
    if not np.any((counts == 0) & (usual >= 0.4) & ((1 - 0.8 * usual) ** totals < 1e-3)):
        return 0.0
    overall = counts.sum(axis=0) / np.maximum(totals.sum(axis=0), 1)
    return float(np.sum(counts * np.log((shares + 1e-9) / (overall + 1e-9))))
