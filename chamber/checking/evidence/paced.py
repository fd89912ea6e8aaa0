"""The birds whose logs a phase's contingencies are measured from."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from chamber.checking import phrases
from chamber.checking.contingencies.compare import ENOUGH
from chamber.checking.contingencies.contingency import UNCLEAR, Contingency, Measure, plain
from chamber.checking.contingencies.measure import measure
from chamber.checking.contingencies.timeline import FOOD
from chamber.checking.evidence.awkward import affordable_seconds, run_silent
from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.probe import Budget, run_bird
from chamber.checking.saved.probes import holdings
from chamber.controllers.med_pc import MedPc
from chamber.procedures.schedule import Schedule
from chamber.protocols.protocol import Phase, Protocol

PACES = {
    "a hasty bird": {"least": 0.13, "most": 0.7, "stay": 0.95},
    "a steady bird": {"least": 0.3, "most": 2.0, "stay": 0.85},
    "a leisurely bird": {"least": 1.5, "most": 8.0, "stay": 0.7},
    "an erratic bird": {"least": 0.2, "most": 40.0, "stay": 0.6},
}
"""Ratios and intervals come apart because these differ in nothing but pace."""
FOLLOW_UPS = {
    "a patient bird": {"least": 20.0, "most": 600.0, "stay": 0.5},
    "a frantic bird": {"least": 0.07, "most": 0.2, "stay": 0.98},
    "a lopsided bird": {"least": 0.3, "most": 2.0, "stay": 0.7, "lean": 9.0},
}
"""A key that brings little may ask for an extreme pace, and two keys may follow a preference."""
PATIENT, FRANTIC, LOPSIDED = FOLLOW_UPS
MOST_FOLLOW_UPS, A_FOLLOW_UP = 6, 2_000
"""Such birds in a phase, and the steps of each."""
ONE_SESSION = Budget(session=5_000, seconds=3 * 3600)
ROUNDS = 1, 3, 12
"""The sessions for each pace after which the logs are measured, until that is precise enough."""
STEPS = 40_000
"""No round starts once the earlier ones have cost this."""
PRECISE, EXACT = 0.05, 0.002
"""Standard errors, as shares of their values: of what varies, and of a fixed pause."""
_FIRST_SEED, _FOLLOW_UP_SEED = 100, 200


def run_paced(evidence: Evidence, steps: int = STEPS) -> None:
    """Run rounds of the paced birds, and measure the phase's contingencies from their logs."""
    budget = ONE_SESSION
    if evidence.phase.end.program:  # the same birds try it whatever other birds have run
        silent = replace(evidence, awkward={"silent": evidence.awkward["silent"]})
        budget = replace(budget, seconds=min(budget.seconds, 3 * affordable_seconds(silent)))
    for rounds in ROUNDS:
        before = len(evidence.paced)
        while len(evidence.paced) < rounds * len(PACES) and _can_go_on(evidence, steps):
            for bird, pace in PACES.items():
                recipe = evidence.bird("paced", _FIRST_SEED + len(evidence.paced), **pace)
                evidence.paced += run_bird(bird, recipe, budget, traced=True)
                if _has_no_key(evidence) and not _can_go_on(evidence, steps):
                    break  # the other paces would show nothing new
        if len(evidence.paced) == before or not evidence.measured:
            break
        evidence.contingencies = measure(evidence.timeline())
        if all(map(_is_precise, evidence.contingencies)):
            break
    _follow_up(evidence, replace(budget, session=A_FOLLOW_UP))
    if any(isinstance(each.value, Schedule) and each.value.partner for each in evidence.settings):
        evidence.contingencies = list(map(_yoked, evidence.contingencies))
    evidence.contingencies += _limits_not_met(evidence)
    held = holdings(evidence.traced).items()
    evidence.contingencies += [
        Contingency("saved", "", name, "holds", "", text, 0) for name, text in held
    ]


def _follow_up(evidence: Evidence, budget: Budget) -> None:
    """Send other birds after the rules that are still open, and keep each one that shows more."""
    in_vain = set[str]()
    for turn in range(MOST_FOLLOW_UPS):
        before = evidence.contingencies
        wanted = (
            each for each in _wanted(before, evidence.phase.end.program) if each[0] not in in_vain
        )
        bird, pace = next(wanted, ("", {}))
        if not bird or evidence.crashed:
            return
        recipe = evidence.bird("paced", _FOLLOW_UP_SEED + turn, **pace)
        evidence.follow_ups += run_bird(bird, recipe, budget, traced=True)
        after = measure(evidence.timeline())
        if _gist(before, bird) != _gist(after, bird) or evidence.crashed:
            evidence.contingencies = after
        else:
            evidence.follow_ups.pop()
            in_vain.add(bird)


def _wanted(found: list[Contingency], is_program: bool) -> Iterator[tuple[str, dict[str, float]]]:
    """Yield each bird that could show a rule to be other than it seems, with its pace."""
    rules = [each for each in found if each.about == "response"]
    for value, error in (each.measures["value"] for each in rules if each.kind == "DRL"):
        if error > EXACT * value:
            least, most = round(max(value - 3 * error, value / 4), 2), round(value + 3 * error, 2)
            yield f"a bird that pauses about {phrases.time(value)}", {"least": least, "most": most}
    varying = Counter(each.stimulus for each in rules if each.kind in ("VR", "VI"))
    is_idle = any(each.aspect == "nothing" for each in rules)
    is_rare = any(each.kind == UNCLEAR and each.count < 3 * ENOUGH for each in rules)
    needs = {
        PATIENT: is_idle or is_rare or (is_program and bool(rules)),  # a pause may end a program
        FRANTIC: is_idle,
        LOPSIDED: max(varying.values(), default=0) > 1,
    }
    yield from ((bird, FOLLOW_UPS[bird]) for bird in needs if needs[bird])


def _gist(found: list[Contingency], bird: str) -> set[object]:
    """Return just what a bird is sent to settle, so that it is not kept for mere noise."""
    rules = [each for each in found if each.about == "response"]
    if bird == LOPSIDED:
        return {each.place for each in rules if each.kind in ("VR", "VI")}
    pauses = {(each.place, each.measures["value"]) for each in rules if each.kind[:2] == "DR"}
    paying = {(e.port, name) for e in rules if e.aspect == FOOD for name in plain(e.stimulus)}
    ends = {(e.kind, e.kind == UNCLEAR and e.text) for e in found if e.about == "session"}
    return {*pauses, *paying, *(ends if bird == PATIENT else ())}


def _limits_not_met(evidence: Evidence) -> list[Contingency]:
    """Return the counts under `[end]` that these birds' logs do not show, since those hold too."""
    end, met = evidence.phase.end, {each.kind for each in evidence.contingencies}
    counts = {"rewards": end.rewards, "trials": end.trials, "choices": end.choices}
    return [
        Contingency(
            "session",
            "",
            "",
            name,
            name,
            f"ends after {count:,} {name}",
            2,
            {"value": Measure(count)},
        )
        for name, count in counts.items()
        if count and name not in met and evidence.measured
    ]


def _yoked(found: Contingency) -> Contingency:
    """Withdraw the name of a variable schedule, which may only reflect the partner's pace."""
    if found.kind not in ("VR", "VI", "VT"):
        return found
    what = f"{found.port} brings {found.aspect}" if found.port else f"{found.aspect} comes"
    text = f"{what} on a schedule that is unclear, since it may follow the yoked partner"
    return replace(found, kind=UNCLEAR, text=text, measures={})


def _has_no_key(evidence: Evidence) -> bool:
    return isinstance(settings := evidence.phase.settings, MedPc) and not settings.keys


def _can_go_on(evidence: Evidence, steps: int) -> bool:
    spent = sum(session.cost for probe in evidence.paced for session in probe.sessions)
    return spent < steps and not any(probe.error for probe in evidence.paced)


def _is_precise(found: Contingency) -> bool:
    if found.about not in ("response", "time"):
        return True
    is_close = all(each.error <= PRECISE * each.value for each in found.measures.values())
    return found.kind != UNCLEAR and is_close


def measured_phase(protocol: Protocol, phase: Phase, seed: int, steps: int = STEPS) -> Evidence:
    """Measure a phase's contingencies, with no other birds than those that it takes."""
    evidence = Evidence(protocol, phase, seed)
    run_silent(evidence)
    run_paced(evidence, steps)
    return evidence
