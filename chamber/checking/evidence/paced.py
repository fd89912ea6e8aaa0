"""The birds whose logs a phase's contingencies are measured from."""

from dataclasses import replace

from chamber.checking.contingencies.contingency import UNCLEAR, Contingency
from chamber.checking.contingencies.measure import measure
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
ONE_SESSION = Budget(session=5_000, seconds=3 * 3600)
ROUNDS = 1, 3, 12
"""The sessions for each pace after which the logs are measured, until that is precise enough."""
STEPS = 40_000
"""No round starts once the earlier ones have cost this."""
PRECISE = 0.05
"""A standard error, as a share of its value."""
_FIRST_SEED = 100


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
                changes = {f"agent.{name}": value for name, value in pace.items()}
                recipe = evidence.recipe("paced", changes, _FIRST_SEED + len(evidence.paced))
                evidence.paced += run_bird(bird, recipe, budget, traced=True)
                if _has_no_key(evidence) and not _can_go_on(evidence, steps):
                    break  # the other paces would show nothing new
        if len(evidence.paced) == before or not evidence.measured:
            break
        evidence.contingencies = measure(evidence.timeline())
        if all(map(_is_precise, evidence.contingencies)):
            break
    if any(isinstance(each.value, Schedule) and each.value.partner for each in evidence.settings):
        evidence.contingencies = list(map(_yoked, evidence.contingencies))
    held = holdings(evidence.traced).items()
    evidence.contingencies += [
        Contingency("saved", "", name, "holds", "", text, 0) for name, text in held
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
