"""Which plausible birds go through the study, and how far."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import Any

from chamber.checking.evidence.awkward import affordable_seconds, horizon
from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.probe import LONGEST_STUDY, Budget, Probe, run_bird
from chamber.checking.evidence.recipe import Recipe
from chamber.protocols.agents import describe
from chamber.protocols.protocol import Protocol

# Steps for each phase.
OWN_MODEL = 25_000
OTHER_MODELS = 4_000

Model = tuple[str, dict[str, Any]]
_SLOWER, _FASTER = {"peck_rate": 80}, {"peck_rate": 180}
_PIGEONS: list[Model] = [("pigeon", {"peck_rate": rate}) for rate in (50, 80, 130)]
_DISCOUNTER = {"m": 0.5, "choice": "matching", "gamma": 0.25}
_AWKWARD = {
    *("random", "always-left", "always-right", "one-colour", "alternating"),
    *("slow", "fast", "pecks-everything", "silent", "quitting", "paced"),
}


def run_plausible(protocol: Protocol, seed: int, phases: list[Evidence]) -> Iterator[list[Probe]]:
    """Run the protocol's own bird through the study, and others through each phase's start."""
    coins = [evidence.coin for evidence in phases]
    if len(phases) == 1 == phases[0].phase.until.longest and phases[0].ignores_the_bird:
        yield [phases[0].awkward["silent"]]
        return
    total = max(
        OWN_MODEL * len(phases),
        2 * sum(map(_dearest_session, coins)) if len(phases) > 1 else 0,  # to reach them all
        LONGEST_STUDY if _awaits_stability(phases) else 0,
    )
    costly = any(affordable_seconds(each) < inf or each.takes_no_response for each in phases)
    budget = Budget(total, seconds=min(map(horizon, phases)))
    shortened = _shortened(phases, coins, OTHER_MODELS)
    for recipe, number in _recipes(protocol, seed, phases):
        if recipe.agent:
            name = f"a plausible bird ({recipe.agent})"
            probes = run_bird(name, _with(recipe, shortened), budget)
            if shortened and any(map(Evidence.goes_hungry, phases, probes, strict=False)):
                longer = _shortened(phases, probes, OWN_MODEL)  # it may only be slow to learn
                probes = run_bird(name, _with(recipe, longer), replace(budget, total=2 * total))
        else:
            probes = run_bird("the protocol's own bird", recipe, budget, number)
        yield probes
        if not probes[-1].ended or (costly and len(probes) == len(phases)):
            return  # more of the same would take long


def _recipes(protocol: Protocol, seed: int, phases: list[Evidence]) -> Iterator[tuple[Recipe, int]]:
    """List the plausible birds, each with its number in the run."""
    agents = protocol.agents()
    own = describe(agents[0])
    if own["name"] not in _AWKWARD:
        for number in range(1, min(len(agents), 3) + 1):
            yield Recipe(protocol, seed), number
    for offset, (agent, given) in enumerate(_other_models(own, phases), 1):
        changes = {f"agent.{name}": value for name, value in given.items()}
        yield Recipe(protocol, seed + offset, agent, changes), 1


def _other_models(own: dict[str, Any], phases: list[Evidence]) -> list[Model]:
    if own["name"] == "discounter" or any(each.titrates for each in phases):
        alpha = own["alpha"] if own["name"] == "discounter" else 1.0
        return [
            ("discounter", {"alpha": alpha / 2} | _DISCOUNTER | _SLOWER),
            ("discounter", {"alpha": alpha * 2} | _DISCOUNTER | _FASTER),
            ("discounter", {"alpha": alpha / 4} | _DISCOUNTER | {"discounting": "exponential"}),
        ]
    return _PIGEONS[::2] if own["name"] == "pigeon" else _PIGEONS


def _shortened(phases: list[Evidence], like: list[Probe], steps: int) -> int | None:
    """Return the sessions a phase, if fewer than planned, that keep a bird to its `steps`."""
    costs = [_dearest_session(probe) for probe in like]
    lengths = [each.phase.until.longest for each in phases]
    allowed = steps * len(phases)
    planned = sum(cost * length for cost, length in zip(costs, lengths, strict=False))
    if planned <= 2 * allowed or max(lengths) == 1 or _awaits_stability(phases):
        return None
    return max(1, min(*lengths, allowed // sum(costs)))


def _with(recipe: Recipe, sessions: int | None) -> Recipe:
    return replace(recipe, changes={**recipe.changes, "sessions": sessions}) if sessions else recipe


def _dearest_session(probe: Probe) -> int:
    return max((session.cost for session in probe.sessions), default=1)


def _awaits_stability(phases: list[Evidence]) -> bool:
    return any(each.phase.until.stability for each in phases)
