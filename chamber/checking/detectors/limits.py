"""The protocol's own `[limits]`. A plausible bird beyond one is an error; any other, a warning."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import inf

from chamber.checking import phrases
from chamber.checking.detectors.endings import length_of
from chamber.checking.evidence.phase import A_MEAL, DryRun, Evidence
from chamber.checking.evidence.probe import Probe, sessions_of
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.findings import Finding, Severity

_ROUNDING = 1e-6
MOST_SECONDS, MOST_REWARDS = 900, 1000
"""Far more food than a bird can eat in a session. The figures are assumed."""


def session_limits(run: DryRun) -> Iterator[Finding]:
    for evidence in run.phases:
        yield from _session_too_long(evidence)
        yield from _food(evidence, run.food_unit)


def _worst(
    evidence: Evidence, probes: list[Probe], excess: Callable[[ProbeSession], float]
) -> Iterator[tuple[Severity, Probe, ProbeSession]]:
    groups: dict[Severity, list[Probe]] = {"error": evidence.plausible, "warning": probes}
    for severity, group in groups.items():
        if over := [pair for pair in sessions_of(group) if excess(pair[1]) > _ROUNDING]:
            yield severity, *max(over, key=lambda pair: excess(pair[1]))
            return


def _session_too_long(evidence: Evidence) -> Iterator[Finding]:
    limit = evidence.protocol.file.limits.longest_session
    if limit is None:
        return

    def excess(session: ProbeSession) -> float:
        return 0 if session.end == "stalled" else session.duration - limit

    for severity, probe, session in _worst(evidence, evidence.probes, excess):
        yield evidence.finding(
            "session-too-long",
            severity,
            f"A session lasts {length_of(session)} for {probe.bird}, and your limit is "
            f"{phrases.exact_time(limit)}.",
            f'Under [end], set time = "{phrases.exact_time(limit)}", or ask for less in a session.',
            probe.command(session),
        )


def _food(evidence: Evidence, unit: str) -> Iterator[Finding]:
    limits = evidence.protocol.file.limits
    least, most = limits.food

    def said(food: float) -> str:
        grams = f" ({phrases.number(food * g)} g)" if (g := limits.grams_per_unit) else ""
        return f"{phrases.number(food)} {unit}{grams}"

    def shortfall(session: ProbeSession) -> float:
        return least - session.food if session.ended else 0

    for severity, probe, session in _worst(evidence, evidence.probes, lambda s: s.food - most):
        yield evidence.finding(
            "too-much-food",
            severity,
            f"{phrases.sentence(probe.bird)} gets {said(session.food)} of food in a session, and "
            f"your limit is {said(most)}.",
            "Give fewer or smaller rewards: `rewards` under [end] caps them.",
            probe.command(session),
        )
    if most == inf and (birds := list(sessions_of([*evidence.plausible, evidence.coin]))):
        probe, session = max(birds, key=lambda pair: pair[1].food)
        is_long = unit == "s" and session.food > MOST_SECONDS and session.rewards > A_MEAL
        if is_long or session.rewards > MOST_REWARDS:
            yield evidence.finding(
                "too-much-food",
                "warning",
                f"{phrases.sentence(probe.bird)} gets {said(session.food)} of food in a session, "
                f"in {phrases.counted(session.rewards, 'reward')}: far more than it could eat.",
                "Cap the rewards in a session, or allow this with most_food under [limits].",
                probe.command(session),
            )
    for severity, probe, session in _worst(evidence, evidence.pecking, shortfall):
        yield evidence.finding(
            "too-little-food",
            severity,
            f"{phrases.sentence(probe.bird)} gets {said(session.food)} of food in a session, and "
            f"you ask for at least {said(least)}.",
            "Give more or larger rewards, or plan to feed after the session.",
            probe.command(session),
        )


def study_too_long(run: DryRun) -> Iterator[Finding]:
    limit = run.protocol.file.limits.most_sessions
    needs = [(sum(run.sessions_needed(bird)), bird[-1]) for bird in run.birds]
    needed, probe = max(needs, key=lambda pair: pair[0])
    if limit and needed > limit:
        yield Finding(
            "study-too-long",
            "error" if all(count > limit for count, _ in needs) else "warning",
            f"The study takes {needed:,} sessions for {probe.bird}, and your limit is {limit:,}.",
            "Shorten the phases, or drop one.",
            run.command()
            if "sessions" in probe.recipe.changes
            else probe.recipe.command(birds=probe.number),
        )


def phase_never_reached(run: DryRun) -> Iterator[Finding]:
    limit = run.protocol.file.limits.most_sessions
    needs = [run.sessions_needed(bird) for bird in run.birds]
    for index, (before, evidence) in enumerate(pairwise(run.phases), 1):
        if before.plausible and all(probe.stalled for probe in [before.coin, *before.plausible]):
            cause = f"a session of '{before.phase.name}' never ends"
            command = before.plausible[0].command()
        elif limit and min(sum(sessions[:index]) for sessions in needs) >= limit:
            cause = f"the phases before it use up your limit of {phrases.counted(limit, 'session')}"
            command = run.command()
        else:
            continue
        yield Finding(
            "phase-never-reached",
            "error",
            f"The phase '{evidence.phase.name}' is never reached: {cause}.",
            "Shorten or mend the phases before it.",
            command,
        )
        return
