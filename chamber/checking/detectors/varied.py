"""Settings that change nothing: with any other value, the same birds leave the same logs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.awkward import affordable_seconds
from chamber.checking.evidence.paced import PACES
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.probe import Budget, Probe, run_bird
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.evidence.settings import Setting
from chamber.checking.findings import Finding
from chamber.config.errors import InputError
from chamber.config.units import Probability
from chamber.controllers.med_pc import MedPc
from chamber.procedures.built_in.stages import Stages
from chamber.procedures.schedule import Schedule

TRIES = [
    ("a steady bird", Budget(session=150, seconds=120)),
    ("a steady bird", Budget(session=1000, seconds=900)),
    ("a silent bird", Budget(seconds=3 * 3600)),
    ("an erratic bird", Budget(total=2000, session=2000, seconds=3 * 3600)),
    ("a hasty bird", Budget(total=6000, session=6000, seconds=3 * 3600)),
]
"""Most settings show at once. Only those that have not yet shown go on to the longer tries."""
STEPS = 250_000
"""For all the tries in a phase. A setting that is undecided by then is taken to act."""


def setting_does_nothing(run: DryRun) -> Iterator[Finding]:
    """Find settings that change nothing. It is an error if the phases differ in one."""
    if any(each.crashed or affordable_seconds(each) < inf for each in run.phases):
        return  # no whole session could be tried
    values = [_values(evidence) for evidence in run.phases]
    idle = [name for name in values[0] if all(name in each for each in values)]
    differing = [name for name in idle if any(each[name] != values[0][name] for each in values)]
    if _may_lie_idle(run):
        idle = differing
    for evidence, own in zip(run.phases, values, strict=True):
        spent = 0
        for bird, budget in TRIES:
            trial = _Trial(evidence, own, bird, budget, spent)
            idle, spent = trial.idle(idle), trial.spent
    change = "Use it where it is meant to act, or take it out."
    for name in (name for name in idle if name in differing):
        problem = f"`{name}` changes nothing, so the phases that differ in it are alike."
        yield Finding(
            "setting-does-nothing", "error", problem, f"Use `{name}` where it should act."
        )
    if others := [f"`{name}`" for name in idle if name not in differing]:
        problem = f"Other values of {phrases.listed(others)} changed nothing that any bird met."
        yield Finding("setting-does-nothing", "warning", problem, change)


def _may_lie_idle(run: DryRun) -> bool:
    """Say whether idle settings are to be expected: in extinction, or among a built-in's many."""
    kind = type(run.phases[0].phase.settings)
    is_built_in = kind.__module__.startswith("chamber.procedures.") and kind is not Stages
    return is_built_in or all(evidence.phase.extinction for evidence in run.phases)


def _values(evidence: Evidence) -> dict[str, tuple[Any, ...]]:
    """Return the settings that are meant to act: each one's value, and then others to try."""
    procedure = evidence.phase.settings
    if isinstance(procedure, MedPc):  # an alias that starts at 0 is off, or is a count to watch
        aliases = procedure.alias_values().items()
        return {name: (value, *_other_numbers(value)) for name, value in aliases if value}
    return {s.name: (s.value, *others) for s in evidence.settings if (others := _others(s))}


def _others(setting: Setting) -> list[Any]:
    value = setting.value
    if isinstance(value, Schedule):
        return ["FT 1 s", "FT 1000 s"] if value.gives_freely else ["FI 1 s", "FI 1000 s"]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [0.0, 1.0] if setting.is_a(Probability) else _other_numbers(value)
    return []


def _other_numbers(value: float) -> list[float]:
    """Return a small, a large and a neighbouring value. Whole numbers stay whole."""
    small = int(value > 1) if value == int(value) else value / 10
    return [type(value)(each) for each in (small, 10 * value + 10, value + 1)]


@dataclass
class _Trial:
    """One bird's run, to be repeated with other values."""

    evidence: Evidence
    values: dict[str, tuple[Any, ...]]
    bird: str
    budget: Budget
    spent: int
    _usual: Probe | None = field(default=None, init=False)

    def idle(self, names: list[str]) -> list[str]:
        """Return the names whose other values change nothing. It tries many at once."""
        if not names:
            return []
        turns = range(1, max(len(self.values[name]) for name in names))
        tries = ({n: self.values[n][min(t, len(self.values[n]) - 1)] for n in names} for t in turns)
        if not any(map(self._changes, tries)):
            return names
        if len(names) == 1:
            return []
        parts = len(names) if self.budget is TRIES[0][1] else 2
        return [name for part in range(parts) for name in self.idle(names[part::parts])]

    def _changes(self, others: dict[str, Any]) -> bool:
        """Say whether these values change what happens. Being refused counts as a change."""
        if self.spent > STEPS:
            return True
        try:
            varied = self._run(others)
        except InputError:
            return True
        usual = self._usual = self._usual or self._run({})
        if varied.error or len(varied.sessions) != len(usual.sessions):
            return True
        mere = {(self.values[name][0], value) for name, value in others.items() if self._is_program}
        pairs = zip(usual.sessions, varied.sessions, strict=True)
        return any(not a.is_like(b) or _saved_changes(a, b) - mere for a, b in pairs)

    @property
    def _is_program(self) -> bool:
        return isinstance(self.evidence.phase.settings, MedPc)

    def _run(self, others: dict[str, Any]) -> Probe:
        changes: dict[str, Any] = {f"agent.{n}": v for n, v in PACES.get(self.bird, {}).items()}
        if self._is_program:
            changes["settings.operator.set"] = others
        else:
            changes |= {f"settings.{name}": value for name, value in others.items()}
        recipe = self.evidence.recipe("paced" if self.bird in PACES else "silent", changes)
        probe = run_bird(self.bird, recipe, self.budget)[0]
        self.spent += sum(session.cost for session in probe.sessions)
        return probe


def _saved_changes(usual: ProbeSession, varied: ProbeSession) -> set[tuple[float, float]]:
    """Return each value that a program saved otherwise, with what took its place."""
    changes: set[tuple[float, float]] = set()
    for first, second in zip(usual.batch.records, varied.batch.records, strict=True):
        for name in first.saved.keys() | second.saved.keys():
            old, new = (np.atleast_1d(each.saved.get(name, [])) for each in (first, second))
            if len(old) != len(new):
                old, new = np.array([len(old)]), np.array([len(new)])
            changes |= set(zip(old[old != new].tolist(), new[old != new].tolist(), strict=True))
    return changes
