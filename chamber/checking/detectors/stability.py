"""Stability rules that prove too little, or ask too much."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import mean, median

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.probe import LONGEST_STUDY, Budget, Probe, run_bird
from chamber.checking.evidence.recipe import Recipe
from chamber.checking.findings import Finding
from chamber.core.roles import RATE
from chamber.core.stability import Until

FLIPPERS = 5
PAIRS = 3


def _passed(probe: Probe) -> bool:
    return probe.whole and bool(probe.sessions[-1].batch.stable)


def _flock(recipe: Recipe, birds: int) -> list[Probe]:
    budget = Budget(LONGEST_STUDY / birds)
    return [run_bird("", recipe, budget, number)[0] for number in range(1, birds + 1)]


def _with_a_rule(run: DryRun) -> Iterator[Evidence]:
    """Return the first phase under each stability rule, of those in which sessions end."""
    rules = []
    for evidence in run.phases:
        until = evidence.phase.until
        if until.stability and until not in rules and evidence.coin.ended:
            rules.append(until)
            yield evidence


def never_stable(evidence: Evidence) -> Iterator[Finding]:
    until, birds = evidence.phase.until, [probe for probe in evidence.plausible if probe.whole]
    failed = [probe for probe in birds if until.stability and not _passed(probe)]
    if 2 * len(failed) > len(birds):
        yield evidence.finding(
            "never-stable",
            "warning",
            f"The stability rule is never met by {len(failed)} of "
            f"{phrases.counted(len(birds), 'plausible bird')}: the phase ends only at its "
            f"limit of {phrases.counted(until.max_sessions, 'session')}.",
            "Under `until`, raise the tolerance, the margin or max_sessions.",
            failed[0].recipe.command(birds=failed[0].number),
        )


def stable_by_chance(run: DryRun) -> Iterator[Finding]:
    for evidence in _with_a_rule(run):
        if not evidence.offers_choices or evidence.phase.until.variable == RATE:
            continue
        until, recipe = evidence.phase.until, evidence.recipe("random")
        passed = [probe for probe in _flock(recipe, FLIPPERS) if _passed(probe)]
        if 2 * len(passed) > FLIPPERS:
            sessions = median(len(probe.sessions) for probe in passed)
            finding = evidence.finding(
                "stable-by-chance",
                "warning",
                f"{len(passed)} of {FLIPPERS} birds that choose by flipping a coin pass the "
                f"stability rule, typically in {sessions:.0f} sessions, so passing does not show "
                "that the options control choice.",
                "A tighter rule seldom cures this. Show control in another way: compare conditions "
                "that should differ, or repeat one from a start on the other side of its result. "
                'Then put accept=["stable-by-chance"] at the top of the protocol.',
                recipe.command(birds=FLIPPERS),
            )
            alike = tuple(each.label for each in run.phases if each.phase.until == until)
            yield replace(finding, phases=finding.phases and alike)


def depends_on_start(run: DryRun) -> Iterator[Finding]:
    """Find a stable result that changes when a titration starts from its far side."""
    for evidence in _with_a_rule(run):
        until = evidence.phase.until
        if not (evidence.titrates and until.variable == "adjusting" and evidence.plausible):
            continue
        model = evidence.plausible[0].recipe
        usual = evidence.recipe(model.agent, model.changes)
        near = _results(until, _flock(usual, PAIRS))
        start = evidence.coin.column("adjusting")[:1].sum()
        moved = _moved_start(evidence, start, mean(near)) if len(near) > 1 else None
        if not moved:
            continue
        name, other = moved
        recipe = evidence.recipe(usual.agent, {**usual.changes, f"settings.{name}": other})
        far = _results(until, _flock(recipe, PAIRS))
        if len(far) < 2:
            continue
        (_, low), (_, high) = sorted([(start, near), (other, far)])
        shift = mean(high) - mean(low)
        spread = max(np.ptp(low), np.ptp(high))
        if shift > max(0.25 * abs(other - start), 0.2 * mean(near + far), 2 * spread):
            yield evidence.finding(
                "depends-on-start",
                "warning",
                f"The rule passes before the titration has settled: the same birds are stable at "
                f"{phrases.number(mean(near))} from a start of {phrases.number(start)}, and at "
                f"{phrases.number(mean(far))} from a start of {phrases.number(other)}.",
                "Raise min_sessions, lower the tolerance and margin, or take larger steps.",
                recipe.command(birds=PAIRS),
            )


def _results(until: Until, probes: list[Probe]) -> list[float]:
    """Return the mean of the last three sessions, for each bird that passed."""
    passed = [probe.sessions[-3:] for probe in probes if _passed(probe)]
    series = (np.concatenate([s.column(until.variable) for s in last]) for last in passed)
    return [float(np.nanmean(values)) for values in series]


def _moved_start(evidence: Evidence, start: float, result: float) -> tuple[str, float] | None:
    """Return the setting that moves the first trial's value, and another start that it allows."""
    settings = [s for s in evidence.settings if type(s.value) is float and s.value == start]
    above, below = [2 * result, 1.5 * result], [result / 2]
    for other in (float(f"{v:.3g}") for v in (above + below if result > start else below + above)):
        for setting in settings if other != start else []:
            probe = evidence.try_with(setting, other)
            if probe and probe.column("adjusting")[:1].tolist() == [other]:
                return setting.name, other
    return None
