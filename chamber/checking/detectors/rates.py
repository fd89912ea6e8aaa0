"""Whether food comes as programmed. What a setting programs is found by trying other values."""

from collections.abc import Iterator
from math import log, nan, sqrt

import numpy as np
import pandas as pd

from chamber.analysis.frames import SESSION, Mask
from chamber.checking import phrases
from chamber.checking.evidence.phase import A_LONG_TRY, Evidence
from chamber.checking.evidence.probe import Budget, Probe
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.evidence.settings import Setting
from chamber.checking.findings import SURE, Finding
from chamber.checking.logs.lights import light_at, light_spells
from chamber.config.units import Duration, Probability
from chamber.core.events import PECK
from chamber.core.port_settings import Colour, Key
from chamber.core.tape import Floats
from chamber.io.run import Run
from chamber.procedures.curve import Curve
from chamber.procedures.schedule import Schedule

_A_TRY = Budget(session=600, seconds=3600)
_FIND_OUT = "Mend the procedure or, if it is meant, accept this finding."


def wrong_probability(evidence: Evidence) -> Iterator[Finding]:
    chosen = set(evidence.coin.column("choice")) - {-1}
    for setting, keys in _chances_of_food(evidence, chosen):
        tallies = [
            (probe, _tally(setting, keys, probe, len(keys) < len(chosen)))
            for probe in evidence.pecking
        ]
        trials, fed, expected, variance = np.sum([tally for _, tally in tallies], axis=0)
        # The 3 stands in for the Poisson tail, where few rewards are expected.
        if abs(fed - expected) > max(SURE * sqrt(variance) + 3, 0.1 * expected):
            yield evidence.finding(
                "wrong-probability",
                "warning",
                f"`{setting.name}` programs food for {expected / trials:.1%} of "
                f"the choices, but it came on {fed / trials:.1%} ({fed:,.0f} of {trials:,.0f}).",
                f"Find what else decides on food besides `{setting.name}`. {_FIND_OUT}",
                max(tallies, key=lambda pair: abs(pair[1][1] - pair[1][2]))[0].command(),
            )


def _chances_of_food(evidence: Evidence, keys: set[float]) -> Iterator[tuple[Setting, list[float]]]:
    """Each probability that decides on food, with those keys: they never pay at 0, and always at 1.

    One that takes food from another key as it rises places the food, and is no chance of it.
    """
    for setting in evidence.settings:
        if not setting.is_a(Probability) or (
            isinstance(setting.value, list) and not setting.is_a(Curve)
        ):
            continue
        none, every = (evidence.try_with(setting, chance, budget=_A_TRY) for chance in (0.0, 1.0))
        if none and every:
            fed = {key: (_share_fed(none, key), _share_fed(every, key)) for key in sorted(keys)}
            own = [key for key, shares in fed.items() if shares == (0, 1)]
            if own and not any(at_0 > 0.9 > 0.1 > at_1 for at_0, at_1 in fed.values()):
                yield setting, own


def _share_fed(probe: Probe, key: float) -> float:
    session = probe.sessions[0]
    own = _counted(session) & (session.column("choice") == key)
    return float(session.column("rewarded")[own].mean()) if own.sum() >= 10 else nan


def _counted(session: ProbeSession) -> Mask:
    """The trials that show a chance of food: none in a warm-up, an error or a correction."""
    fed, choice, events = session.column("rewarded"), session.column("choice"), session.events
    taken = events.key[(events.event == PECK) & (events.value == 1)]
    one_peck = (
        np.isin(taken, choice).sum() <= session.trials + 1
    )  # or the chance may be each peck's
    begun = np.cumsum(fed) > fed if fed.any() else np.ones(len(fed), bool)
    sound = (session.column("correct") != 0) & (session.column("correction") != 1)
    return np.asarray(one_peck & begun & sound)


def _tally(setting: Setting, keys: list[float], probe: Probe, repeats_only: bool) -> Floats:
    """Trials, rewards, the rewards expected, and their variance.

    Counting only the choices that repeat the last leaves out food that waited to be collected.
    """
    points = np.array(setting.value if setting.is_a(Curve) else [[0, setting.value]]).T
    total = np.zeros(4)
    for session in probe.sessions:
        fed, choice = session.column("rewarded"), session.column("choice")
        s = session.column("s") if np.ptp(points[1]) else np.zeros(len(fed))
        counts = _counted(session) & fed.any() & ~np.isnan(s) & np.isin(choice, keys)
        if repeats_only:
            counts &= choice == np.roll(choice, 1)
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
        if (rich or (lean and plain)) and _alone_brings_food(setting, probe, evidence):
            every = f"{phrases.number(most)} {'pecks' if schedule.counts else 's of key light'}"
            yield evidence.finding(
                "wrong-rate",
                "warning",
                f"`{setting.name}` schedules the food, and is {schedule}, but {probe.bird} "
                f"got food once in {every} ({phrases.counted(rewards, 'reward')}).",
                f"Find what else gives or withholds food besides `{setting.name}`. {_FIND_OUT}",
                probe.command(),
            )


def _schedules_of_food(evidence: Evidence) -> Iterator[tuple[Setting, Probe]]:
    """Each ratio and interval schedule, with each bird that stays on one key."""
    names = ("always-left", "always-right") if evidence.offers_choices else ("random",)
    for setting in _schedules(evidence):
        if setting.value.kind in ("FR", "VR", "RR", "FI", "VI", "RI"):
            yield from ((setting, evidence.awkward[n]) for n in names if n in evidence.awkward)


def _schedules(evidence: Evidence) -> list[Setting]:
    return [each for each in evidence.settings if isinstance(each.value, Schedule)]


def _alone_brings_food(setting: Setting, probe: Probe, evidence: Evidence) -> bool:
    """Whether this schedule, and no other, stops the bird's food when it is made EXT."""
    schedules = _schedules(evidence)
    if len(schedules) == 1 and not evidence.offers_choices:
        return True
    tries = {
        each.name: evidence.try_with(each, "EXT", probe.agent, A_LONG_TRY) for each in schedules
    }
    needed = [name for name, each in tries.items() if not (each and each.sessions[0].rewards)]
    return needed == [setting.name] and all(tries.values())


def _cost(probe: Probe, in_pecks: bool) -> tuple[int, float, float]:
    """Rewards, and bounds on what each took. An interval ran out between the last two pecks."""
    rewards, most, slack = 0, 0.0, 0.0
    for _, pecks in probe.pecks.groupby("session") if probe.sessions else ():
        earned = np.flatnonzero(pecks["rewarded"])
        if not len(earned) or pecks["key"].nunique() > 1:
            continue
        rewards += len(earned)
        if in_pecks:
            most += earned[-1] + 1
        else:
            seen = _seconds_offered(probe.run, pecks)
            most += seen[earned[-1]]
            slack += np.diff(seen, prepend=0)[earned].sum()
    return rewards, (most - slack) / (rewards or 1), most / (rewards or 1)


def _seconds_offered(run: Run, pecks: pd.DataFrame) -> Floats:
    """By each of these pecks, how long their key had been offered, in the colours that they saw."""
    spells = light_spells(run).merge(pecks[[*SESSION, "key"]].head(1))
    spells = spells[
        spells["colour"].isin(light_at(run, pecks)["colour"].unique()) & (spells["offered"] != 0)
    ]
    edges = np.minimum(spells[["on", "off"]].to_numpy(), pecks["time"].iloc[-1])
    lengths = np.diff(edges).ravel()
    so_far = np.stack([np.cumsum(lengths) - lengths, np.cumsum(lengths)], axis=1)
    return np.asarray(np.interp(pecks["time"], edges.ravel(), so_far.ravel()))
