"""Pecks that should earn nothing, and do."""

from collections.abc import Iterator
from itertools import pairwise

from chamber.checking import phrases
from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.probe import sessions_of
from chamber.checking.findings import Finding
from chamber.config.units import Duration

DOUBLE = 0.1
"""Seconds. A bird cannot have seen a change of lights and answered it in this time."""


def stray_pecks_pay(evidence: Evidence) -> Iterator[Finding]:
    if not (probe := evidence.awkward.get("pecks-everything")):
        return
    pecks = [peck for session in probe.sessions for peck in session.pecks]
    with_lamps = {peck.key for peck in pecks if not peck.dark}  # a lever never has one
    earners = [peck for peck in pecks if peck.earned]
    silent = evidence.awkward.get("silent")
    if silent and any(session.rewards for session in silent.sessions):
        earners = [peck for peck in earners if not peck.counted or peck.during_food]  # it is free
    share = f"of the {phrases.counted(sum(s.rewards for s in probe.sessions), 'reward')}"
    if count := sum(p.dark and not p.during_food and p.key in with_lamps for p in earners):
        yield evidence.finding(
            "dark-pecks-pay",
            "error",
            f"Pecks on a dark key earned {count} {share} of {probe.bird}.",
            "Take pecks only while their key is lit.",
            probe.command(),
        )
    if count := sum(peck.during_food for peck in earners):
        yield evidence.finding(
            "hopper-pecks-pay",
            "error",
            f"Pecks made while the hopper was up earned {count} {share} of {probe.bird}.",
            "Ignore pecks until the food has ended.",
            probe.command(),
        )


def double_pecks_pay(evidence: Evidence) -> Iterator[Finding]:
    """A double that only counts twice towards a ratio is no fault: one that skips a stage is."""
    if not (probe := evidence.awkward.get("pecks-everything")):
        return
    seconds = [
        second
        for session in probe.sessions
        for first, second in pairwise(session.pecks)
        if first.moved_on and second.counted and first.key == second.key
        if second.time - first.time < DOUBLE and not second.during_food
    ]
    chose = any(len(peck.offered) > 1 for peck in seconds)
    earned = sum(peck.earned for peck in seconds)
    if earned >= 3 and (chose or earned > len(seconds) / 2):
        yield evidence.finding(
            "double-pecks-pay",
            "warning",
            "A double peck carries through to the next stage, before the bird can have seen it: "
            f"that earned {phrases.counted(earned, 'reward')} for {probe.bird}.",
            "Darken the keys for a moment between stages, or start each trial on another key.",
            probe.command(),
        )


def switching_pays(evidence: Evidence) -> Iterator[Finding]:
    named = [s for s in evidence.settings if s.words & {"changeover", "cod"} and s.is_a(Duration)]
    delay = min((value for setting in named for value in setting.values), default=0)
    birds = [evidence.awkward[n] for n in ("alternating", "random") if n in evidence.awkward]
    for probe, session in sessions_of(birds if delay else []):
        pecks = [peck for peck in session.pecks if peck.counted]
        early = sum(
            second.earned and first.key != second.key and not first.moved_on
            for first, second in pairwise(pecks)
            if second.time - first.time < delay - evidence.tick
        )
        if early:
            yield evidence.finding(
                "switching-pays",
                "error",
                f"Despite the changeover delay of {phrases.exact_time(delay)}, {probe.bird} earned "
                f"{phrases.counted(early, 'reward')} with its first peck after a quick switch.",
                "Start the delay at every switch, and give no food until it has run out.",
                probe.command(session),
            )
            return
