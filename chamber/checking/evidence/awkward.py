"""Which awkward birds try a phase, and how far."""

from collections import Counter
from dataclasses import replace
from math import inf
from typing import Any

from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.probe import LONGEST_SESSION, LONGEST_STUDY, Budget, run_bird
from chamber.checking.logs.options import coloured_offers
from chamber.core.clock import DAY

GLANCE = 2_500
"""The steps that show how a bird fares."""
PROGRAM_STEPS = 10_000
"""As far as the fast bird goes in a program that ends by itself, to find the room in its arrays."""
MOST_TICKS = 1_100_000
"""On which a program is busy, in one session. That is three hours of 10 ms ticks."""
COSTLY = LONGEST_SESSION
"""Where one session takes so many steps, few birds run to its end."""


def run_awkward(evidence: Evidence) -> None:
    def run(bird: str, agent: str, budget: Budget, **given: Any) -> None:
        if (evidence.crashed and agent != "random") or evidence.takes_no_response:
            return
        if any(probe.stalled for probe in evidence.pecking):  # that is the finding already
            budget = replace(budget, session=GLANCE)
        recipe = evidence.bird(agent, len(evidence.awkward) - 1, **given)
        (evidence.awkward[given.get("colour", agent)],) = run_bird(bird, recipe, budget)

    run_silent(evidence)
    whole = Budget(seconds=horizon(evidence))
    if _is_brief_enough(evidence):
        whole = Budget(session=PROGRAM_STEPS, seconds=affordable_seconds(evidence))
        run("a coin-flipping bird", "random", replace(whole, total=GLANCE, session=GLANCE))
        usual = brief = replace(whole, session=GLANCE // 4)
    else:
        run("a coin-flipping bird", "random", replace(whole, total=GLANCE))
        usual = Budget(seconds=affordable_seconds(evidence))
        brief = usual if _length_matters(evidence) else replace(usual, session=GLANCE)
        whole = whole if whole.seconds == inf else usual
    # A fixed preference may take many sessions to drive a titration to its end.
    onward = replace(usual, total=min(evidence.phase.until.longest * GLANCE, LONGEST_STUDY))
    colours = _colours(evidence)
    if evidence.offers_choices:
        by_side = onward if evidence.titrates and len(colours) < 2 else usual
        run("an always-left bird", "always-left", by_side)
        run("an always-right bird", "always-right", by_side)
        run("an alternating bird", "alternating", brief)
    by_colour = onward if evidence.titrates else replace(usual, total=GLANCE)
    for colour in colours[:3]:
        run(f"an always-{colour} bird", "one-colour", by_colour, colour=colour)
    run("a very slow bird", "slow", usual)
    run("a very fast bird", "fast", whole if _length_matters(evidence) else brief)
    run("a bird that pecks everything", "pecks-everything", brief)
    midway = min([1200, *(session.duration for session in evidence.coin.sessions)]) / 2
    run("a bird that quits midway", "quitting", usual, after=round(midway))


def run_silent(evidence: Evidence) -> None:
    """Run the silent bird to its session's end or, in a busy program, as far as can be afforded."""
    recipe, budget = evidence.recipe("silent"), Budget()
    if evidence.phase.end.program:
        for start in run_bird("", recipe, Budget(seconds=60))[0].sessions:
            seconds = round(60 * MOST_TICKS / max(start.busy_ticks, 1))
            budget = Budget(seconds=seconds if seconds < DAY else inf)
    (evidence.awkward["silent"],) = run_bird("a silent bird", recipe, budget, traced=True)


def horizon(evidence: Evidence) -> float:
    """Return the seconds at which the silent bird was stopped, if it was. No bird goes further."""
    return next((s.duration for s in evidence.awkward["silent"].sessions if s.end == "cut"), inf)


def affordable_seconds(evidence: Evidence) -> float:
    """Return how much of a session most birds run: all of it, unless a first try was costly."""
    tries = [evidence.awkward[name] for name in ("silent", "random") if name in evidence.awkward]
    for session in (session for probe in tries for session in probe.sessions[:1]):
        if session.cost >= COSTLY:
            return max(1, round(session.duration * COSTLY / session.cost / 5))
    return inf


def _is_brief_enough(evidence: Evidence) -> bool:
    """Say whether this is a program that stops with no response, and has no `[limits]`."""
    limits, silent = evidence.protocol.file.limits, evidence.awkward["silent"]
    is_limited = limits.longest_session or limits.food != (0, inf)
    return evidence.phase.end.program and silent.ended and not is_limited


def _length_matters(evidence: Evidence) -> bool:
    """Whether a session's end could tell more than its start. A program's arrays fill late."""
    limits, end = evidence.protocol.file.limits, evidence.phase.end
    return bool(limits.longest_session or limits.food != (0, inf) or end.program or not end.time)


def _colours(evidence: Evidence) -> list[str]:
    """Return the colours that mark out an option, the commonest first."""
    if not evidence.offers_choices:
        return []
    counts = Counter(sorted(coloured_offers(evidence.coin.run)["detail"]))
    return [name for name, _ in counts.most_common() if name not in ("white", "unlit")]
