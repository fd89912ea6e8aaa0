"""Whether food comes as programmed. Only a setting's name says what it programs."""

from collections.abc import Iterator
from math import log, sqrt

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.pecks import LEFT, RIGHT, Peck
from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.probe import Probe
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.evidence.settings import Setting
from chamber.checking.findings import SURE, Finding
from chamber.config.units import Colour, Duration, Key, Probability
from chamber.core.events import PECK
from chamber.core.tape import Floats
from chamber.procedures.curve import Curve
from chamber.procedures.schedule import Schedule

_SIDES = {"left": LEFT, "right": RIGHT}
_FOOD = {"food", "reward", "reinforcement", "payoff"}
_CHANCE = {"p", "prob", "probability", "chance", "of"}
_FIND_OUT = "Mend the procedure or, if it is meant, accept this finding."


def wrong_probability(evidence: Evidence) -> Iterator[Finding]:
    for setting, keys in _chances_of_food(evidence):
        tallies = [(probe, _tally(setting, keys, probe)) for probe in evidence.pecking]
        trials, fed, expected, variance = np.sum([tally for _, tally in tallies], axis=0)
        # The 3 stands in for the Poisson tail, where few rewards are expected.
        if abs(fed - expected) > max(SURE * sqrt(variance) + 3, 0.1 * expected):
            yield evidence.finding(
                "wrong-probability",
                "warning",
                f"Going by its name, `{setting.name}` programs food for {expected / trials:.1%} of "
                f"the choices, but it came on {fed / trials:.1%} ({fed:,.0f} of {trials:,.0f}).",
                f"Find what else decides on food besides `{setting.name}`. {_FIND_OUT}",
                max(tallies, key=lambda pair: abs(pair[1][1] - pair[1][2]))[0].command(),
            )


def _chances_of_food(evidence: Evidence) -> Iterator[tuple[Setting, list[int]]]:
    """The settings that seldom mean anything else, each with the keys that it is for."""
    named = [
        (setting, [key for side, key in _SIDES.items() if side in setting.words])
        for setting in evidence.settings
        if setting.is_a(Probability) and setting.words <= {*_SIDES, *_FOOD, *_CHANCE}
        if setting.is_a(Curve) or not isinstance(setting.value, list)
    ]
    if sorted(keys for _, keys in named) == [[LEFT], [RIGHT]]:  # a lone `p_left` may place a cue
        yield from named
    elif len(named) == 1 and named[0][0].words & _FOOD:
        scored = evidence.logs("correct")
        if named[0][1] or scored or not evidence.choices:  # or it may be for one option only
            yield from named


def _tally(setting: Setting, keys: list[int], probe: Probe) -> Floats:
    """Trials, rewards, the rewards expected, and their variance.

    It counts from each session's first reward, so that a warm-up is left out. For a side, it
    counts only choices that repeat the last, so that food which waits to be collected is too.
    """
    points = np.array(setting.value if setting.is_a(Curve) else [[0, setting.value]]).T
    total = np.zeros(4)
    for session in probe.sessions:
        fed, choice, events = session.column("rewarded"), session.column("choice"), session.events
        taken = events.key[(events.event == PECK) & (events.value == 1)]
        if np.isin(taken, choice).sum() > session.trials + 1:
            continue  # the chance may be for each peck
        s = session.column("s") if np.ptp(points[1]) else np.zeros(len(fed))
        counts = (np.cumsum(fed) > fed) & ~np.isnan(s) & (session.column("correct") != 0)
        counts &= np.isin(choice, keys) & (choice == np.roll(choice, 1)) if keys else choice >= 0
        chance = np.interp(s[counts], *points)
        total += [counts.sum(), fed[counts].sum(), chance.sum(), np.sum(chance * (1 - chance))]
    return total


def wrong_rate(evidence: Evidence) -> Iterator[Finding]:
    """Holds a schedule to its mean, with a bird that stays on its key."""
    plain = all(
        (isinstance(s.value, Schedule | str) and s.value != "dependent") or s.is_a(Duration)
        for s in evidence.settings
        if not (s.is_a(Colour) or s.is_a(Key))
    )  # any other setting may thin the food on purpose
    for setting, probe in _schedules_of_food(evidence):
        schedule = setting.value
        rewards, least, most = _cost(probe, schedule.counts)
        if rewards < 10:
            continue
        # Dealt without replacement, only a session's last hand of values is left to chance.
        hands = len(schedule.values) * len(probe.sessions) / 4
        error = sqrt({"F": 0, "V": min(hands, rewards), "R": rewards}[schedule.kind[0]]) / rewards
        allowed = 0.05 + SURE * error
        rich = log(most / schedule.mean) < -allowed
        lean = log(max(least, 1e-9) / schedule.mean) > allowed and "LH" not in str(schedule)
        if rich or (lean and plain):
            every = f"{phrases.number(most)} {'pecks' if schedule.counts else 's of key light'}"
            yield evidence.finding(
                "wrong-rate",
                "warning",
                f"If `{setting.name}` is the schedule of food, it is {schedule}, but {probe.bird} "
                f"got food once in {every} ({phrases.counted(rewards, 'reward')}).",
                f"Find what else gives or withholds food besides `{setting.name}`. {_FIND_OUT}",
                probe.command(),
            )


def _schedules_of_food(evidence: Evidence) -> Iterator[tuple[Setting, Probe]]:
    """Ratio and interval schedules, each with a bird that stays on the key that it is for."""
    schedules = [
        setting
        for setting in evidence.settings
        if isinstance(setting.value, Schedule) and not setting.value.gives_freely
    ]
    for setting in schedules:
        if setting.value.kind not in ("FR", "VR", "RR", "FI", "VI", "RI"):
            continue
        if not evidence.choices and (len(schedules) == 1 or setting.name == "schedule"):
            yield setting, evidence.coin
        for side in setting.words & _SIDES.keys():
            probe = evidence.awkward.get(f"always-{side}")
            if probe and setting.words <= {side, "schedule", "key", setting.value.kind.lower()}:
                yield setting, probe


def _cost(probe: Probe, in_pecks: bool) -> tuple[int, float, float]:
    """Rewards, and bounds on what each took. An interval ran out between the last two pecks."""
    rewards, most, slack = 0, 0.0, 0.0
    for session in probe.sessions:
        pecks = [peck for peck in session.pecks if peck.counted]
        earned = np.flatnonzero([peck.earned for peck in pecks])
        if not len(earned) or len({peck.key for peck in pecks}) > 1:
            continue
        rewards += len(earned)
        if in_pecks:
            most += earned[-1] + 1
        else:
            seen = _seconds_offered(session, pecks)
            most += seen[earned[-1]]
            slack += np.diff(seen, prepend=0)[earned].sum()
    return rewards, (most - slack) / (rewards or 1), most / (rewards or 1)


def _seconds_offered(session: ProbeSession, pecks: list[Peck]) -> Floats:
    """By each of these pecks, how long their key had been offered, in the colours that they saw."""
    key = pecks[0].key
    colours = {peck.offered[key] for peck in pecks}
    changes = [*(scene.began for scene in session.scenes), session.duration]
    spells = np.diff(changes) * [scene.offered.get(key) in colours for scene in session.scenes]
    times = [peck.time for peck in pecks]
    return np.asarray(np.interp(times, changes, np.append(0, np.cumsum(spells))))
