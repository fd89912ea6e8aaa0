"""The ways in which a fit may change a pigeon, and how far each is likely to go.

Each is a column of changes to the likelihood's numbers. A fit finds how many times to apply each,
with a standard normal prior, so that what the data say little about stays as it was given.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import exp
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from chamber.core.tape import Floats
from chamber.fitting.pigeon.cues import Record
from chamber.fitting.pigeon.likelihood import EFFECTS, PULLS, SIZE, SWITCHING, TABLES, gains_of
from chamber.pigeon import cues as cue
from chamber.pigeon.acts import (
    ACTS,
    CUED,
    LEAVE,
    LENGTHS,
    ODDS,
    PAUSING,
    REST,
    RESTING,
    SLOWING,
    TEMPO,
    TIMED,
)
from chamber.pigeon.cues import FED, KEY_CUES, MOVE, ONSET, STAY, WAIT_CUES
from chamber.pigeon.traits import ACT_TABLES, Traits

_ODDS, _LENGTH, _SPREAD = range(3)
PACE_STEP = 1.5
_PACES = {"peck_rate": [STAY, MOVE], "pause_after_food": [FED], "latency": [ONSET]}
_SLOWER = [SLOWING, PAUSING, TEMPO]

# What it has learnt can go far beyond its range in any one experiment, as in extinction. So these
# cues may act only where they make sense, and leanness always makes it rest.
_ACTS_ON = {
    cue.JUST_FED: [LEAVE],
    cue.LEAN: [SLOWING, PAUSING],
    cue.OVERDUE: [SLOWING, PAUSING, RESTING],
    cue.FULL: [*_SLOWER, RESTING],
    cue.TIMEOUTS: [RESTING],
    cue.WAITING_PAYS: _SLOWER,
    cue.CHANGING_PAYS: [LEAVE],
}


@dataclass(frozen=True)
class Freedom:
    """One way to change a setting, by about as much as birds might differ in it."""

    setting: str
    step: float
    """What it adds to the setting or to its log, if that is one number, and else 0."""
    column: Floats

    def value(self, bird: Traits, times: float) -> float:
        """Return the value of a setting that is one number."""
        given: float = getattr(bird, self.setting)
        change = self.step * times
        return given + change if self.setting in KEY_CUES else given * exp(min(change, 50))


def numbers_of(bird: Traits) -> Floats:
    """Return the likelihood's numbers for this bird."""
    numbers, acts = np.empty(SIZE), bird.acts
    table = np.array([(act.odds, act.length, np.log(act.spread)) for act in acts.acts])
    numbers[TABLES] = table.reshape(-1, ACTS, 3).transpose(0, 2, 1)
    numbers[EFFECTS.ravel()], numbers[PULLS] = acts.effects, acts.pulls
    numbers[SWITCHING] = acts.switching
    return numbers


def of_keys(free: Collection[str]) -> list[Freedom]:
    """Return the freedoms in how it chooses, for the settings that are `free`."""
    found = [_freedom("switching", SWITCHING, 3.0, step=3.0)]
    for index, name in enumerate(KEY_CUES):
        size = 3.0 if name == "discrimination" else 1.0
        found.append(_freedom(name, PULLS[index], size, step=size))
    # A greater readiness to leave the right key would only be the `bias` again.
    found += [each for each in _effects([LEAVE]) if each.setting != WAIT_CUES[cue.ON_RIGHT]]
    return [each for each in found if each.setting in free]


def of_waits(bird: Traits, free: Collection[str], record: Record) -> list[Freedom]:
    """Return the freedoms in when it pecks. Those of timed waits need food that can be timed."""
    counts = np.bincount(record.kind + 1, minlength=1 + len(ACT_TABLES))[1:] + 1
    times = ((record.timed >= 2) & (record.due > 1.6)).sum() > 5 + counts[FED:].sum() / 5
    found = [_freedom("weber", TABLES[:, _SPREAD, TIMED] if times else [], 0.5, step=0.5)]
    acts = ACTS if times else TIMED
    numbers = numbers_of(bird)
    for name, kinds in _PACES.items():
        lengths = TABLES[kinds, _LENGTH, :REST].ravel()
        step = -PACE_STEP if name == "peck_rate" else PACE_STEP
        found.append(_freedom(name, lengths, PACE_STEP, step))
        # Each act's own length leaves their weighted mean alone, so that they move together freely.
        shares = (np.exp(numbers[TABLES[kinds, _ODDS, :REST]]) * counts[kinds, None]).ravel()
        if has_free_tables(name, free):
            changes = 0.7 * (np.eye(len(lengths)) - shares[:, None] / shares.sum())
            found += [_freedom(ACT_TABLES[kinds[0]], lengths, each) for each in changes]
    for kind, name in enumerate(ACT_TABLES):
        found += [_freedom(name, index, 1.5) for index in TABLES[kind, _ODDS, :acts]]
        found += [_freedom(name, index, 0.5) for index in TABLES[kind, _LENGTH, REST:acts]]
        found += [_freedom(name, index, 0.3) for index in TABLES[kind, _SPREAD, :TIMED]]
    others = [each for each in range(CUED) if each != LEAVE]
    return [each for each in (*found, *_effects(others)) if each.setting in free]


def has_free_tables(name: str, free: Collection[str]) -> bool:
    """Say whether a setting is a pace whose acts can each change their length."""
    return name in _PACES and all(ACT_TABLES[kind] in free for kind in _PACES[name])


def pace(name: str, numbers: Floats, record: Record) -> Floats:
    """Return the log median wait, in the steps of a pace's freedom, for each row of `numbers`.

    The first row is the given bird's. The median is taken at the subject's mean cues, and leaves
    out timed waits and rests. Acts can trade places and fit as well, which does not change it.
    """
    medians, counts = [], []
    for kind in np.intersect1d(_PACES[name], record.kind):
        own = record.kind == kind
        tendencies = record.cues.mean(axis=1, where=own, dtype=float) @ numbers[:, EFFECTS]
        odds, lengths, spreads = numbers[:, TABLES[kind, :, :TIMED]].swapaxes(0, 1)
        shares = softmax(odds + tendencies @ gains_of(ODDS[kind])[:TIMED, :CUED].T, axis=1)
        lengths = lengths + tendencies @ gains_of(LENGTHS[kind])[:TIMED, :CUED].T
        # Rests can stand in for other acts, so only as many as the given bird takes are left out.
        # A very slow subject's may even be its usual waits, and the other acts its long ones.
        rests = shares[:, REST]
        usual = (rests > 0.5) & (lengths[:, REST] < np.vecdot(shares, lengths))
        shares[:, REST] = np.where(usual, rests, np.maximum(rests - rests[0], 0))
        shares /= shares.sum(axis=1, keepdims=True)
        median = np.zeros((len(numbers), 1))
        for step in 0.5 ** np.arange(-5, 30):  # a bisection of every row at once
            shorter = shares * expit((median - lengths) / np.exp(spreads))
            median += step * np.sign(0.5 - shorter.sum(axis=1, keepdims=True))
        medians.append(median[:, 0])
        counts.append(own.sum())
    return np.asarray(np.average(medians, 0, counts) / PACE_STEP)


def _effects(tendencies: list[int]) -> Iterator[Freedom]:
    for index, name in enumerate(WAIT_CUES):
        for tendency in sorted({*tendencies} & {*_ACTS_ON.get(index, tendencies)}):
            size = (0.3 if index in _ACTS_ON else 1.0) * (1.0 if tendency <= RESTING else 0.2)
            yield _freedom(name, EFFECTS[index, tendency], size)


def _freedom(setting: str, where: Any, change: Any, step: float = 0.0) -> Freedom:
    column = np.zeros(SIZE)
    column[where] = change
    return Freedom(setting, step, column)


def fine_grain(bird: Traits, numbers: Floats) -> dict[str, Any]:
    """Return the tables that give the bird these numbers, with its other settings as they are."""
    settings = {name: numbers[EFFECTS[index]] for index, name in enumerate(WAIT_CUES)}
    for kind, name in enumerate(ACT_TABLES):
        units = [(1.0, *bird.units(kind, act)) for act in range(ACTS)]
        settings[name] = (np.exp(numbers[TABLES[kind]]).T / units).clip(1e-6, 1e6)
    return {name: rounded(values) for name, values in settings.items()}


def rounded(values: Floats) -> Any:
    """Return an array as lists, to four digits."""
    return np.vectorize(lambda value: float(f"{value:.4g}"))(values.round(12) + 0.0).tolist()
