"""Gives the detectors of logs the birds that would show each fault."""

from collections.abc import Iterator
from math import nan

from chamber.checking import phrases
from chamber.checking.evidence.phase import A_LONG_TRY, Evidence
from chamber.checking.evidence.settings import Setting
from chamber.checking.findings import Finding
from chamber.checking.logs import options, pecks
from chamber.procedures.pair import ChangeoverDelay

LONG_DELAY = 10.0
"""Seconds. A bird that flips a coin for each peck hardly ever stays on one key for so long."""


def faults_in_logs(evidence: Evidence) -> Iterator[Finding]:
    for detector in pecks.errors_pay, options.forced_unbalanced, options.sides_unbalanced:
        yield from evidence.judge(evidence.coin, detector)
    if not evidence.phase.end.program:  # where a program's trials start is only the rig file's word
        yield from evidence.judge(evidence.coin, pecks.lit_between_trials)
    for detector in pecks.stray_pecks_pay, pecks.double_pecks_pay:
        yield from evidence.judge(evidence.awkward.get("pecks-everything"), detector)


def switching_pays(evidence: Evidence) -> Iterator[Finding]:
    """Food for the first peck after a switch, within a changeover delay."""
    birds = (evidence.awkward.get(name) for name in ("alternating", "random"))
    for probe in (each for each in birds if each and each.sessions and evidence.offers_choices):
        gaps = pecks.switches_that_pay(probe.run)
        for setting in (s for s in evidence.settings if s.is_time and type(s.value) is float):
            early = int((gaps < setting.value - evidence.tick).sum())
            if early and _delays_changeovers(setting, evidence):
                yield evidence.finding(
                    "switching-pays",
                    "error",
                    f"Despite the changeover delay of {phrases.exact_time(setting.value)}, "
                    f"{probe.bird} earned {phrases.counted(early, 'reward')} with its first peck "
                    "after a quick switch.",
                    "Start the delay at every switch, and give no food until it has run out.",
                    probe.command(),
                )
                return


def _delays_changeovers(setting: Setting, evidence: Evidence) -> bool:
    """Whether it is typed as a changeover delay, or acts as one.

    Made long, such a delay starves a bird that keeps switching, and not one that stays.
    """
    if setting.is_a(ChangeoverDelay):
        return True

    def food_kept(agent: str) -> float:
        before, after = (
            evidence.try_with(setting, value, agent, A_LONG_TRY)
            for value in (setting.value, max(LONG_DELAY, 2 * setting.value))
        )
        if not (before and after and before.sessions[0].rewards >= 5):
            return nan
        first, second = before.sessions[0], after.sessions[0]
        return second.rewards / max(second.peck_count, 1) * first.peck_count / first.rewards

    return food_kept("random") < 0.2 and food_kept("always-left") > 0.6
