"""Runs one bird, no further than its ration, and keeps its logs phase by phase."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

import numpy as np

from chamber.apparatus.ending import Ending
from chamber.apparatus.setup import EndRules
from chamber.birds.load import describe
from chamber.checking.evidence.recipe import Recipe
from chamber.checking.evidence.session import Session
from chamber.errors import PluginError
from chamber.events.clock import Clock
from chamber.events.tape import Cells, Floats
from chamber.events.words import BY_TIME
from chamber.parts import plugins
from chamber.simulation import engine
from chamber.simulation.subject import Plan, Subject

LONGEST_SESSION = 250_000
"""In pecks and trials. That is 12 hours even of the fast bird."""
LONGEST_STUDY = 300_000
"""The most steps after which a bird still starts a session, unless the phases are very many."""

_TRAITS = {
    "agent.discounting": "{}",
    "agent.alpha": "alpha {:g}",
    "agent.memory": "memory {} s",
    "agent.switching": "switching {}",
    "agent.peck_rate": "{} pecks/min",
}


@dataclass(frozen=True)
class Ration:
    """How far a bird may go. It counts work and never CPU time, so that a verdict repeats."""

    total: float = 1
    """No session starts once the earlier ones' `cost` comes to this."""
    session: int = LONGEST_SESSION
    """A session is cut after so many pecks and trials."""
    seconds: float = inf
    """It is also cut at this time."""


@dataclass
class Stint:
    """One bird's sessions in one phase."""

    bird: str
    """As a sentence names it: "an always-left bird"."""
    agent: str
    recipe: Recipe
    number: int
    phase: str
    before: int
    """Its sessions in earlier phases."""
    sessions: list[Session] = field(default_factory=list)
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
    def later(self) -> list[Session]:
        """The later half of its sessions, by when it has had time to learn."""
        return self.sessions[len(self.sessions) // 2 :]

    def column(self, name: str) -> Floats:
        return np.concatenate([[], *(session.column(name) for session in self.sessions)])

    def command(self, session: Session | None = None) -> str:
        """The line that runs it again, up to `session` or else as far as it went."""
        last = session.number if session else self.before + len(self.sessions) + bool(self.error)
        listed = len(self.recipe.protocol().agents()) > 1
        return self.recipe.command(last, 1 if listed else self.number)


def sessions_of(stints: list[Stint]) -> Iterator[tuple[Stint, Session]]:
    return ((stint, session) for stint in stints for session in stint.sessions)


def run_bird(bird: str, recipe: Recipe, ration: Ration, number: int = 1) -> list[Stint]:
    """A stint for each phase that it reaches. It stops after a session that does not end."""
    protocol = recipe.protocol()
    agents = protocol.agents()
    agent = agents[(number - 1) % len(agents)]
    subject = _RationedSubject(Plan(protocol, recipe.seed), agent, number)
    subject.ration, name = ration, describe(agent)["name"]
    stints: list[Stint] = []
    spent = 0
    while not subject.finished and spent < ration.total:
        phase = subject.phase
        if not subject.done_in_phase:
            stints.append(Stint(bird, name, recipe, number, phase.name, subject.done))
        stint = stints[-1]
        try:
            session = subject.run_session()
        except Exception as error:
            agent_file = plugins.split(name)[0]
            procedure_file = plugins.split(plugins.reference_to(type(phase.settings)))[0]
            if agent_file != procedure_file and str(error).startswith(f"{agent_file}, line"):
                raise  # the fault is the user's bird's, not the protocol's
            stint.error = str(error) if isinstance(error, PluginError) else repr(error)
            break
        stint.sessions.append(session)
        if not session.ended:
            break
        stint.whole = subject.finished or subject.phase is not phase
        spent += session.cost
    return stints


class _RationedEnding(Ending):
    """Also ends a session that has had its ration. The log so far is exact."""

    def __init__(self, rules: EndRules, clock: Clock, halt: Cells, ration: Ration) -> None:
        self._steps_left = ration.session
        self._hurried = ration.seconds < (rules.time or inf)
        super().__init__(rules.fresh(time=ration.seconds) if self._hurried else rules, clock, halt)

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


class _RationedSubject(Subject):
    ration: Ration

    def new_ending(self, clock: Clock, halt: Cells) -> Ending:
        self._ending = _RationedEnding(self.phase.end, clock, halt, self.ration)
        return self._ending

    def run_session(self) -> Session:
        step = engine.on_simpy(self, budget=1)
        if step.error:
            raise step.error
        return Session(step.batch, self._ending.cut)
