"""Runs one bird, no further than its budget, and keeps its logs phase by phase."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd

from chamber.checking.evidence.recipe import Recipe
from chamber.checking.evidence.session import ProbeSession
from chamber.config import plugins
from chamber.config.errors import PluginError
from chamber.controllers.med_pc import MedPc
from chamber.core.box.ending import Ending
from chamber.core.box.setup import EndRules
from chamber.core.clock import Clock
from chamber.core.events import BY_TIME
from chamber.core.tape import Cells, Floats
from chamber.io.run import Run
from chamber.protocols.agents import describe
from chamber.simulation import engine
from chamber.simulation.plan import Plan
from chamber.simulation.simulated_run import SimulatedRun
from chamber.simulation.subject import Subject
from chamber.simulation.yoking import yoke

LONGEST_SESSION = 250_000
"""In pecks and trials. That is 12 hours even of the fast bird."""
LONGEST_STUDY = 300_000
"""The most steps after which a bird still starts a session, unless the phases are very many."""

_TRAITS = {
    "agent.discounting": "{}",
    "agent.alpha": "alpha {:g}",
    "agent.peck_rate": "{} pecks/min",
}


@dataclass(frozen=True)
class Budget:
    """How far a bird may go. It counts work and never CPU time, so that a verdict repeats."""

    total: float = 1
    """No session starts once the earlier ones' `cost` comes to this."""
    session: int = LONGEST_SESSION
    """A session is cut after so many pecks and trials."""
    seconds: float = inf
    """It is also cut at this time."""


@dataclass
class Probe:
    """One bird's sessions in one phase."""

    bird: str
    """As a sentence names it: "an always-left bird"."""
    agent: str
    recipe: Recipe
    number: int
    plan: Plan
    phase: str
    before: int
    """Its sessions in earlier phases."""
    sessions: list[ProbeSession] = field(default_factory=list)
    error: str = ""
    """What the procedure raised, in the session after the last."""
    whole: bool = False
    """Whether the phase ran to its end."""

    @property
    def ended(self) -> bool:
        """Whether every session that it began came to a proper end."""
        return not self.error and self.sessions[-1].ended

    @property
    def stalled(self) -> bool:
        return not self.error and self.sessions[-1].end == "stalled"

    @property
    def trait(self) -> str:
        """Its name, without the words around it: "always-left"."""
        return re.sub(r"^an? (bird that )?| bird$", "", self.bird)

    @property
    def model(self) -> str:
        """Its agent, and what sets it apart from others of that kind."""
        given = self.recipe.changes
        notes = [form.format(given[name]) for name, form in _TRAITS.items() if name in given]
        if not self.recipe.agent:
            notes = ["the protocol's own"]
        if self.number > 1:
            notes.append(f"bird {self.number}")
        name = Path(self.agent).name
        return f"{name} ({', '.join(notes)})" if notes else name

    @property
    def later(self) -> list[ProbeSession]:
        """The later half of its sessions, by when it has had time to learn."""
        return self.sessions[len(self.sessions) // 2 :]

    @cached_property
    def run(self) -> Run:
        """Its logs, as a real bird's would be given. It must have a session."""
        batches = [session.batch for session in self.sessions]
        return SimulatedRun(self.plan, batches, len(batches))

    @cached_property
    def pecks(self) -> pd.DataFrame:
        """Its responses that had an effect."""
        return self.run.responses.query("effect == 1")

    def column(self, name: str) -> Floats:
        return np.concatenate([[], *(session.column(name) for session in self.sessions)])

    def command(self, session: ProbeSession | None = None) -> str:
        """Return the line that runs it again, up to `session` or else as far as it went."""
        last = session.number if session else self.before + len(self.sessions) + bool(self.error)
        listed = len(self.plan.protocol.agents()) > 1
        return self.recipe.command(last, 1 if listed else self.number)


def sessions_of(probes: list[Probe]) -> Iterator[tuple[Probe, ProbeSession]]:
    return ((probe, session) for probe in probes for session in probe.sessions)


def run_bird(
    bird: str, recipe: Recipe, budget: Budget, number: int = 1, traced: bool = False
) -> list[Probe]:
    """Run a bird, and give a probe for each phase that it reaches. A stalled session stops it.

    If it is `traced`, a Med-PC program keeps each write to its variables.
    """
    protocol = recipe.protocol()
    if traced and isinstance(protocol.phases[0].settings, MedPc):
        protocol = protocol.changed({"settings.traced": True})
    agents = protocol.agents()
    agent = agents[(number - 1) % len(agents)]
    subject = _BudgetedSubject(Plan(protocol, recipe.seed), agent, number)
    subject.budget, name = budget, describe(agent)["name"]
    probes: list[Probe] = []
    spent = 0
    while not subject.finished and spent < budget.total:
        phase = subject.phase
        if not subject.done_in_phase:
            probes.append(Probe(bird, name, recipe, number, subject.plan, phase.name, subject.done))
        probe = probes[-1]
        try:
            session = subject.run_session()
        except Exception as error:
            agent_file = plugins.split(name)[0]
            procedure_file = plugins.split(plugins.reference_to(type(phase.settings)))[0]
            if agent_file != procedure_file and str(error).startswith(f"{agent_file}, line"):
                raise  # the fault is the user's bird's, not the protocol's
            probe.error = str(error) if isinstance(error, PluginError) else repr(error)
            break
        probe.sessions.append(session)
        if not session.ended:
            break
        probe.whole = subject.finished or subject.phase is not phase
        spent += session.cost
    return probes


class _BudgetedEnding(Ending):
    """Also ends a session that has had its budget. The log so far is exact."""

    def __init__(self, rules: EndRules, clock: Clock, halt: Cells, budget: Budget) -> None:
        self._steps_left = budget.session
        self._hurried = budget.seconds < (rules.time or inf)
        super().__init__(rules.fresh(time=budget.seconds) if self._hurried else rules, clock, halt)

    @property
    def cut(self) -> bool:
        return self.reason == BY_TIME and (self._hurried or self._steps_left <= 0)

    def peck(self) -> None:
        super().peck()
        self._step()

    def trial(self, count: int, free_choice: bool) -> None:
        super().trial(count, free_choice)
        self._step()

    def _step(self) -> None:
        self._steps_left -= 1
        if self._steps_left <= 0 and not self.reason:
            self.reason = BY_TIME
            self.unwind()


def _one_session(subject: Subject) -> engine.Outcome:
    yoke(subject, _one_session)
    return engine.on_simpy(subject, budget=1)


class _BudgetedSubject(Subject):
    budget: Budget

    def new_ending(self, clock: Clock, halt: Cells) -> Ending:
        self._ending = _BudgetedEnding(self.phase.end, clock, halt, self.budget)
        return self._ending

    def run_session(self) -> ProbeSession:
        step = _one_session(self)
        if step.error:
            raise step.error
        return ProbeSession(step.batch, self._ending.cut)
