"""One session's log, and the measures that several detectors take from it."""

from typing import NamedTuple

import numpy as np

from chamber.checking.contingencies.timeline import Log
from chamber.core.events import DETAILS, PECK, REWARD, REWARD_END
from chamber.core.tally import TRIAL_COLUMNS
from chamber.core.tape import Floats
from chamber.simulation.batch import Batch

SETTING_UP, LOADING = 50, 3000
"""The steps that a session costs before its first peck, and that a program adds to those."""


class Feeds(NamedTuple):
    """For each reward. The session's end may cut the last one short."""

    trials: Floats
    seconds: Floats
    amounts: Floats


class ProbeSession:
    """One session of a simulated bird, which the check may have cut short."""

    def __init__(self, batch: Batch, cut: bool) -> None:
        """Take the one session in `batch`. `cut` says whether the check stopped it."""
        self.batch, self.number, self.events = batch, batch.first, batch.events
        self.duration = float(batch.column("duration")[0])
        self.food = float(batch.column("food")[0])
        self.trials = int(batch.column("trials")[0])
        self.rewards = int(batch.column("rewards")[0])
        self.peck_count = int(batch.column("pecks")[0])
        self.end = "cut" if cut else DETAILS[int(batch.column("end_reason")[0])]

    @property
    def ended(self) -> bool:
        return self.log.ended

    @property
    def log(self) -> Log:
        return Log(self.events, self.end)

    @property
    def cost(self) -> int:
        """The work of running it, in steps: pecks, trials, and a program's busy ticks."""
        start = SETTING_UP + LOADING * len(self.batch.records)
        return start + self.peck_count + self.trials + self.busy_ticks

    @property
    def busy_ticks(self) -> int:
        return sum(record.busy_ticks for record in self.batch.records)

    def begins_like(self, other: ProbeSession) -> bool:
        """Say whether two logs are the same, up to the end of the shorter."""
        end = min(self.duration, other.duration)
        first, second = (
            np.array([log.time, log.event, log.key, log.detail, log.value])[:, log.time < end]
            for log in (self.events, other.events)
        )
        for _, event, _, _, value in first, second:
            value[np.flatnonzero(event == REWARD)[-1:]] = 0  # a cut may have shortened the last
        return np.array_equal(first, second, equal_nan=True)

    def is_like(self, other: ProbeSession) -> bool:
        return (self.duration, self.food) == (other.duration, other.food) and self.begins_like(
            other
        )

    def column(self, name: str) -> Floats:
        """Return a column of the trial table. A variable that is not logged is all NaN."""
        names = [*TRIAL_COLUMNS, *self.batch.about["variables"]]
        if name not in names:
            return np.full(self.trials, np.nan)
        return self.batch.trials[:, names.index(name)]

    @property
    def feeds(self) -> Feeds:
        log = self.events
        began, ended = log.event == REWARD, log.event == REWARD_END
        seconds = log.time[ended] - log.time[began]
        return Feeds(log.trial[began].astype(float), seconds, log.value[began])

    @property
    def trial_lengths(self) -> Floats:
        """For each trial, the seconds from its start to the next one's. The last has NaN."""
        return np.diff(self.column("start"), append=np.nan)

    @property
    def after_choice(self) -> Floats:
        """For each trial, the seconds from its choice to the next trial's start."""
        log, spans = self.events, np.full(self.trials, np.nan)
        choice = np.append(self.column("choice"), -1)
        pecks = np.flatnonzero((log.event == PECK) & (log.value == 1) & (log.trial > 0))
        pecks = pecks[log.key[pecks] == choice[log.trial[pecks] - 1]]
        trials, first = np.unique(log.trial[pecks] - 1, return_index=True)
        next_start = np.append(self.column("start")[1:], np.nan)
        spans[trials] = next_start[trials] - log.time[pecks[first]]
        return spans
