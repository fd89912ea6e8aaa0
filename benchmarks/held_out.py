"""How well a fitted pigeon predicts each key and wait, from the earlier pecks alone.

Its drift is hidden, and so is tracked by a Kalman filter on the likelihood's slopes.
"""

from dataclasses import replace

import numpy as np

from chamber.fitting.history.history import histories
from chamber.fitting.pigeon.cues import record_of
from chamber.fitting.pigeon.drift import Wandering, slopes_at, tracked
from chamber.fitting.pigeon.freedom import numbers_of
from chamber.fitting.pigeon.likelihood import choices_in, keys_in, waits_of
from chamber.pigeon.acts import DRIFTING

EDGES = np.log(np.r_[1e-9, np.round(0.16 * 2 ** (np.arange(24) / 3), 2) + 0.005, 1e9])
"""Of 25 bins of wait, from 0.16 s to 33 s."""


def bits_a_peck(bird, run, fitted):
    """Return the mean surprise of key and binned wait, after the first `fitted` sessions."""
    (history,) = histories(run, compiled=True)
    record, numbers = record_of(bird, history), numbers_of(bird)
    keys = keys_in(record, choices_in(record))
    parts, offsets = [(keys + waits_of(record), numbers)], np.zeros((len(record.kind), DRIFTING))
    for _ in range(3):
        offsets = tracked(Wandering.of(bird), record.session, parts, offsets)
    bins = np.searchsorted(EDGES, record.high - 1e-3).clip(1, len(EDGES) - 1)
    edges = EDGES.astype(np.float32)
    batches = keys + waits_of(replace(record, low=edges[bins - 1], high=edges[bins]))
    slopes_at([(batches, numbers)], offsets)
    chances = np.zeros(len(offsets))
    for batch in batches:
        chances[batch.rows] += batch.score(numbers)[0]
    return -chances[record.pecked & (record.session >= fitted)].mean() / np.log(2)
