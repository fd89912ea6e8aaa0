"""Reads a log as someone who watched the box would: lights, pecks and food, trial by trial."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np


@dataclass(frozen=True)
class Peck:
    time: float
    key: str
    lit: dict
    """The colour of each port that was on."""
    fed: bool

    @property
    def colour(self):
        return self.lit[self.key]


@dataclass
class Spell:
    """A light's time on, or the hopper's time up."""

    port: str
    colour: str
    on: float
    off: float = np.nan

    @property
    def seconds(self):
        return since(self.on, self.off)


@dataclass
class Trial:
    start: float
    end: float = np.nan
    pecks: list = field(default_factory=list)
    spells: list = field(default_factory=list)
    noted: dict = field(default_factory=dict)
    """What the log says of it, which the tests hold against what happened."""

    def lit(self, port):
        return [spell for spell in self.spells if spell.port == port]

    @property
    def food(self):
        return self.lit("hopper")

    @property
    def free_food(self):
        return [meal for meal in self.food if all(peck.time != meal.on for peck in self.pecks)]

    def open_until(self, time):
        """The seconds from its start to `time`, without those of food."""
        return since(self.start + sum(meal.seconds for meal in self.food if meal.on < time), time)


def since(start, end):
    return round(end - start, 6)


def sessions(run):
    """List each session's trials, without a last one that was cut short."""
    found = []
    for session, events in run.events.groupby("session"):
        trials = _trials(events)
        rows = run.trials[run.trials["session"] == session].to_dict("records")
        for trial, row in zip(trials, rows, strict=False):
            trial.noted = row
        found.append(trials[: len(rows)])
    return found


def _trials(events):
    trials, on, fed = [], {}, set(events["time"][events["event"] == "reward"])
    for time, event, key, detail in np.array(events[["time", "event", "key", "detail"]]):
        if event in ("trial_start", "session_end") and trials:
            trials[-1].end = time
        if event == "trial_start":
            trials.append(Trial(time))
        elif event == "light_on":
            on[key] = Spell(key, detail, time)
            trials[-1].spells.append(on[key])
        elif event == "light_off":
            on.pop(key).off = time
        elif event == "peck":
            lit = {port: spell.colour for port, spell in on.items()}
            trials[-1].pecks.append(Peck(time, key, lit, time in fed))
    return trials


def in_rounds(values, one_round):
    """Say whether the values come in whole rounds of these, and not always in one order."""
    size = len(one_round)
    rounds = [tuple(values[at : at + size]) for at in range(0, len(values) - size + 1, size)]
    return all(Counter(each) == Counter(one_round) for each in rounds) and len(set(rounds)) > 1


def into_visit(pecks):
    """Pair each peck after the first changeover with the seconds since its visit's first peck."""
    visits = [list(visit) for _, visit in groupby(pecks, lambda peck: peck.key)][1:]
    return [(peck, since(visit[0].time, peck.time)) for visit in visits for peck in visit]
