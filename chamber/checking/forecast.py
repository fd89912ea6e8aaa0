"""What will happen: medians and ranges over the plausible birds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import mean, median

import numpy as np

from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.probe import Probe
from chamber.checking.evidence.session import ProbeSession


@dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float


@dataclass(frozen=True)
class Unfed:
    """Plausible birds that go hungry in a phase where another bird does not."""

    birds: list[str]
    fed: str
    rewards: float
    """What the `fed` bird typically earns in a later session."""


@dataclass(frozen=True)
class Forecast:
    birds: list[str]
    """The plausible birds' agents, with what was changed in each."""
    food_unit: str
    phases: dict[str, dict[str, Spread]]
    """The `sessions` in each phase, and each session's `minutes`, `trials`, `rewards`, `food` and
    `grams`. A phase in which no session ended is left out."""
    study: dict[str, Spread]
    """For one bird: `sessions`, `days` and `box_hours`. It is empty if none got through."""
    extrapolated: bool
    """Whether some sessions were not run, and are taken to be like those that were."""
    unlearnt: bool
    """Whether the procedure logs `correct`, and most birds did no better than the coin-flipper."""
    unfed: dict[str, Unfed]
    """The phases whose figures depend more on the model than on the protocol."""


def forecast(runs: list[DryRun]) -> Forecast:
    """Make the forecast of a protocol's designs. A phase that several have is told once."""
    named: dict[str, Evidence] = {}
    for evidence in (evidence for run in runs for evidence in run.phases):
        named.setdefault(evidence.label or evidence.phase.name, evidence)
    through = [
        (run, bird)
        for run in runs
        for bird in run.birds
        if len(bird) == len(run.phases) and all(map(_is_telling, run.phases, bird, strict=True))
    ]
    return Forecast(
        birds=[bird[0].model for bird in runs[0].birds],
        food_unit=runs[0].food_unit,
        phases={name: figures for name, each in named.items() if (figures := _phase(each))},
        study=_study(through) if through else {},
        extrapolated=any(
            sum(len(probe.sessions) for probe in bird) < sum(run.sessions_needed(bird))
            for run, bird in through
        ),
        unlearnt=any(map(_is_unlearnt, named.values())),
        unfed={name: unfed for name, each in named.items() if (unfed := _unfed(each))},
    )


def _is_telling(evidence: Evidence, probe: Probe) -> bool:
    return probe.ended and (probe.whole or not evidence.phase.until.stability)


def _phase(evidence: Evidence) -> dict[str, Spread]:
    probes = [probe for probe in evidence.plausible if _is_telling(evidence, probe)]
    if not probes:
        return {}

    def each_session(measure: Callable[[ProbeSession], float]) -> Spread:
        """Summarise a measure over sessions. Each bird counts once in the median."""
        birds = [[measure(session) for session in probe.sessions] for probe in probes]
        return Spread(median(map(median, birds)), min(map(min, birds)), max(map(max, birds)))

    figures = {
        "sessions": _spread([evidence.phase.until.sessions or len(s.sessions) for s in probes]),
        "minutes": each_session(lambda session: session.duration / 60),
        "trials": each_session(lambda session: session.trials),
        "rewards": each_session(lambda session: session.rewards),
        "food": each_session(lambda session: session.food),
    }
    if grams := evidence.protocol.file.limits.grams_per_unit:
        figures["grams"] = each_session(lambda session: session.food * grams)
    return figures


def _study(birds: list[tuple[DryRun, list[Probe]]]) -> dict[str, Spread]:
    week = birds[0][0].protocol.file.limits.days_per_week
    sessions, hours = [], []
    for run, bird in birds:
        needed = run.sessions_needed(bird)
        seconds = [mean(session.duration for session in probe.sessions) for probe in bird]
        sessions.append(sum(needed))
        hours.append(float(np.dot(needed, seconds)) / 3600)
    days = [count + (count - 1) // week * (7 - week) for count in sessions]
    return {"sessions": _spread(sessions), "days": _spread(days), "box_hours": _spread(hours)}


def _spread(values: Sequence[float]) -> Spread:
    return Spread(median(values), min(values), max(values))


def _unfed(evidence: Evidence) -> Unfed | None:
    hungry = [probe.model for probe in evidence.plausible if evidence.goes_hungry(probe)]
    fed = [probe for probe in evidence.plausible if evidence.feeds(probe)]
    fed += evidence.well_fed_by_waiting
    if not (hungry and fed):
        return None
    rewards, model = max((median(s.rewards for s in each.later), each.model) for each in fed)
    return Unfed(hungry, model, rewards)


def _is_unlearnt(evidence: Evidence) -> bool:
    scores = [probe.column("correct") for probe in [evidence.coin, *evidence.plausible]]
    if len(scores) < 2 or not all(np.any(each >= 0) for each in scores):
        return False
    chance, *others = (float(np.nanmean(each)) for each in scores)
    return median(others) < min(0.6, chance + 0.2)
