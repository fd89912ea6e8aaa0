"""Food that nobody could have meant, whatever the protocol's `[limits]`."""

import re
from collections.abc import Iterator
from statistics import median

import numpy as np

from chamber.checking import words
from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.stint import Stint, sessions_of
from chamber.checking.findings import Finding
from chamber.parts.units import Probability
from chamber.procedures.parts.curve import Curve
from chamber.procedures.parts.schedule import Schedule

BRIEFEST, LONGEST = 0.5, 30.0
"""Seconds for which a hopper may be up."""


def odd_hopper_time(evidence: Evidence) -> Iterator[Finding]:
    """A pellet dispenser's pulse is brief too, but its length is not the reward's amount."""
    long, brief, count = [], [], 0
    for stint, session in sessions_of([*evidence.plausible, evidence.coin]):
        _, seconds, amounts = session.feeds
        timed = (np.abs(seconds - amounts) <= evidence.tick) & (seconds > 0)
        timed[-1:] = False  # a program's stop may cut the last one short
        long += [(each, stint, session) for each in seconds[seconds > LONGEST]]
        brief += [(each, stint, session) for each in seconds[timed & (amounts < BRIEFEST)]]
        count += len(seconds)
    units = 'A bare number is seconds: write "3 s" or "3000 ms".'
    if evidence.phase.end.program:
        units = "3\" is seconds, and 3' is minutes."
    pellets = ' If it works a pellet dispenser, add accept=["odd-hopper-time"].'
    for found, effect, more in [
        (long, "long enough to sate a bird", ""),
        (brief, "too briefly for a bird to eat", pellets),
    ]:
        # A titration's amount may go anywhere, but then its standard does not.
        if found and not (evidence.titrates and len(found) < 0.9 * count):
            time, stint, session = max(found, key=lambda each: each[0])
            yield evidence.finding(
                "odd-hopper-time",
                "warning",
                f"The hopper stays up for {words.exact_time(round(time, 3))} at a time, {effect}.",
                f"Is the unit right? {units}{more}",
                stint.command(session),
            )


def too_few_rewards(evidence: Evidence) -> Iterator[Finding]:
    birds, end = evidence.plausible, evidence.phase.end
    if evidence.protocol.file.limits.food[0] or not birds:
        return  # the protocol says what is too little
    hungry = [each for each in birds if evidence.goes_hungry(each) and not _is_sated(each)]
    # A model may slip past a short `idle` by luck, and so there most birds are enough.
    cut_off = sum(stint.sessions[-1].end == "idle" for stint in hungry) > len(birds) / 2
    if not (len(hungry) == len(birds) or cut_off) or _is_extinction(evidence):
        return
    stint = max(hungry, key=lambda each: median(s.rewards for s in each.later))
    session = sorted(stint.later, key=lambda each: each.rewards)[len(stint.later) // 2]
    earned = words.counted(session.rewards, "reward")
    if end.rewards:
        earned += f" of {end.rewards}"
    change = "Check the units of the times, and what the procedure asks for before it feeds."
    if session.end == "idle" and end.idle:
        change += f" Is `end.idle` too short? A pause of {end.idle:g} s ends the session."
    elif not any(each.rewards for _, each in sessions_of(evidence.stints)):
        change += ' If no food is meant, put "extinction" in the name of the phase.'
    yield evidence.finding(
        "too-few-rewards",
        "warning",
        f"{len(hungry)} of {words.counted(len(birds), 'plausible bird')} go hungry: the best fed "
        f"of them typically gets {earned}, in a session of {words.time(session.duration)}.",
        change,
        stint.command(session),
    )


def _is_sated(stint: Stint) -> bool:
    """Its rewards are few because they are long, which `odd_hopper_time` reports."""
    seconds = np.concatenate([[], *(session.feeds.seconds for session in stint.later)])
    return bool(len(seconds) and np.median(seconds) > LONGEST)


def _is_extinction(evidence: Evidence) -> bool:
    """No bird is ever fed, and a name or a setting says that this is meant."""
    if any(session.rewards for _, session in sessions_of(evidence.stints)):
        return False
    names = f"{evidence.phase.name} {evidence.protocol.name} {evidence.protocol.file.title}"
    if re.search("extinction|habituation|(?<![a-z])ext(?![a-z])", names.lower()):
        return True
    for setting in evidence.settings:
        if any(isinstance(each, Schedule) and each.kind == "EXT" for each in setting.values):
            return True
        is_on = any(p for _, p in setting.value) if setting.is_a(Curve) else any(setting.values)
        if "extinction" in setting.words and is_on:
            return True
        feeds = setting.is_a(Probability) or re.search("food|feed|reward|reinforc", setting.name)
        if feeds and not (is_on or setting.left_off):
            return True
    return False
