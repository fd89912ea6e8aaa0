"""How well a fitted pigeon predicts each key and wait, from the earlier pecks alone.

Its drift is hidden, and so is tracked by a Kalman filter on the likelihood's slopes.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from chamber.fitting.history.history import histories
from chamber.fitting.pigeon.cues import record_of
from chamber.fitting.pigeon.drift import covariance, slopes_at
from chamber.fitting.pigeon.freedom import numbers_of
from chamber.fitting.pigeon.likelihood import choices_in, keys_in, waits_of
from chamber.pigeon.acts import DRIFTING
from chamber.pigeon.drift import MOOD

EDGES = np.log(np.r_[1e-9, np.round(0.16 * 2 ** (np.arange(24) / 3), 2) + 0.005, 1e9])
"""Of 25 bins of wait, from 0.16 s to 33 s."""
BLOCK = 4
"""The waits between two steps of the filter."""


def gains(bird, information, steps):
    """Return what a block's slopes add to the day's offsets and to the mood's, at each step."""
    day, mood = covariance(bird.between_days), covariance(bird.within_days)
    kept, both = np.repeat([1, np.exp(-BLOCK / MOOD)], DRIFTING), np.tile(np.eye(DRIFTING), 2)
    doubt, found = block_diag((1 - bird.day_to_day**2) * day, mood), []
    for _ in range(steps):
        gain = (
            doubt @ both.T @ np.linalg.inv(information @ both @ doubt @ both.T + np.eye(DRIFTING))
        )
        doubt = (doubt - gain @ information @ both @ doubt) * np.outer(kept, kept)
        doubt[DRIFTING:, DRIFTING:] += (1 - kept[-1] ** 2) * mood
        found.append(gain)
    return found, kept


def tracked(bird, session, slopes, offsets, information):
    """Return each wait's offsets as predicted before it, given its `slopes` at these `offsets`."""
    steps, kept = gains(bird, BLOCK * information, 400)
    working, predicted = slopes + offsets @ information, np.zeros_like(offsets)
    state = np.zeros(2 * DRIFTING)
    for rows in np.split(np.arange(len(session)), np.flatnonzero(np.diff(session)) + 1):
        state *= np.repeat([bird.day_to_day, 0], DRIFTING)
        sums, each = np.add.reduceat(working[rows], np.arange(0, len(rows), BLOCK)), []
        for step, total in enumerate(sums):
            each.append(state[:DRIFTING] + state[DRIFTING:])
            state = kept * (
                state + steps[min(step, 399)] @ (total - BLOCK * information @ each[-1])
            )
        predicted[rows] = np.repeat(each, BLOCK, axis=0)[: len(rows)]
    return predicted


def bits_a_peck(bird, run, fitted):
    """Return the mean surprise of the pecks after the first `fitted` sessions, waits being binned."""
    (history,) = histories(run, compiled=True)
    record, numbers = record_of(bird, history), numbers_of(bird)
    keys = keys_in(record, choices_in(record))
    parts, offsets = [(keys + waits_of(record), numbers)], np.zeros((len(record.kind), DRIFTING))
    for _ in range(3):
        slopes = slopes_at(parts, offsets)
        known = slopes[record.session < fitted]
        offsets = tracked(bird, record.session, slopes, offsets, known.T @ known / len(known))
    bins = np.searchsorted(EDGES, record.high - 1e-3).clip(1, len(EDGES) - 1)
    edges = EDGES.astype(np.float32)
    batches = keys + waits_of(replace(record, low=edges[bins - 1], high=edges[bins]))
    slopes_at([(batches, numbers)], offsets)
    chances = np.zeros(len(offsets))
    for batch in batches:
        chances[batch.rows] += batch.score(numbers)[0]
    return -chances[record.pecked & (record.session >= fitted)].mean() / np.log(2)
