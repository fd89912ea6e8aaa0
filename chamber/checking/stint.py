"""Runs one bird, no further than its allowance, and keeps its logs phase by phase."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from chamber.apparatus.ending import Ending
from chamber.apparatus.setup import EndRules
from chamber.birds.load import describe
from chamber.checking.pecks import Peck, pecks_of
from chamber.checking.recipe import Recipe
from chamber.errors import PluginError
from chamber.events.clock import Clock
from chamber.events.tally import TRIAL_COLUMNS
from chamber.events.tape import Cells, Floats
from chamber.events.words import BY_TIME, DETAILS, REWARD, REWARD_END
from chamber.parts import plugins
from chamber.simulation import engine
from chamber.simulation.batch import Batch
from chamber.simulation.subject import Plan, Subject

LONGEST_SESSION = 250_000
"""In pecks and trials, which are what it costs to run. That is 12 hours even of the fast bird."""


class Session:
    """One session's log. `end` is its end reason, or "cut" if the check stopped it."""

    def __init__(self, batch: Batch, cut: bool) -> None:
        self.batch, self.number, self.events = batch, batch.first, batch.events
        self.duration, self.food = (float(batch.column(n)[0]) for n in ("duration", "food"))
        self.trials, self.rewards = (int(batch.column(n)[0]) for n in ("trials", "rewards"))
        self.peck_count = int(batch.column("pecks")[0])
        self.end = "cut" if cut else DETAILS[int(batch.column("end_reason")[0])]
        self.cost = self.peck_count + self.trials + 1

    @property
    def ended(self) -> bool:
        return self.end not in ("cut", "stalled")

    def column(self, name: str) -> Floats:
        """A column of the trial table. A variable that is not logged is all NaN."""
        names = [*TRIAL_COLUMNS, *self.batch.about["variables"]]
        if name not in names:
            return np.full(self.trials, np.nan)
        return self.batch.trials[:, names.index(name)]

    @cached_property
    def pecks(self) -> list[Peck]:
        return pecks_of(self.events)

    @property
    def feeds(self) -> Floats:
        """Three rows: each reward's trial, seconds and amount. The session's end may cut one."""
        log = self.events
        began, ended = log.event == REWARD, log.event == REWARD_END
        return np.array([log.trial[began], log.time[ended] - log.time[began], log.value[began]])


@dataclass
class Stint:
    """One bird's sessions in one phase."""

    bird: str
    """As a sentence names it: "an always-left bird"."""
    agent: str
    recipe: Recipe
    number: int
    phase: str
    sessions: list[Session] = field(default_factory=list)
    before: int = 0
    """Its sessions in earlier phases."""
    error: str = ""
    """What the procedure raised, in the session after the last."""
    whole: bool = False
    """Whether the phase ran to its end."""

    @property
    def trait(self) -> str:
        """Its name, without the words around it: "always-left"."""
        return re.sub(r"^an? (bird that )?| bird$", "", self.bird)

    @property
    def model(self) -> str:
        """Its agent, and what sets it apart from others of that kind."""
        given = self.recipe.changes
        forms = {"discounting": "{}", "alpha": "alpha {:g}", "memory": "memory {} s"}
        forms |= {"peck_rate": "{} pecks/min"}
        traits = [f.format(given[f"agent.{n}"]) for n, f in forms.items() if f"agent.{n}" in given]
        note = ", ".join(traits) if self.recipe.agent else "the protocol's own"
        note += f", bird {self.number}" * (self.number > 1)
        return Path(self.agent).name + f" ({note})" * bool(note)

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


def run_bird(
    bird: str, recipe: Recipe, allowance: float, longest: int = LONGEST_SESSION, number: int = 1
) -> list[Stint]:
    """It starts no session once `allowance` is spent, nor after one that did not end."""
    protocol = recipe.protocol()
    agents = protocol.agents()
    agent = agents[(number - 1) % len(agents)]
    subject = _Rationed(Plan(protocol, recipe.seed), agent, number)
    subject.longest, name = longest, describe(agent)["name"]
    stints: list[Stint] = []
    while not subject.finished and allowance > 0:
        phase = subject.phase
        if not subject.done_in_phase:
            stints.append(Stint(bird, name, recipe, number, phase.name, before=subject.done))
        stint = stints[-1]
        try:
            step = engine.on_simpy(subject, budget=1)
            if step.error:
                raise step.error
        except Exception as error:
            agent_file = plugins.split(name)[0]
            procedure_file = plugins.split(plugins.reference_to(type(phase.settings)))[0]
            if agent_file != procedure_file and str(error).startswith(f"{agent_file}, line"):
                raise  # the fault is the user's bird's, not the protocol's
            stint.error = str(error) if isinstance(error, PluginError) else repr(error)
            break
        stint.sessions.append(session := Session(step.batch, subject.ending.cut))
        if not session.ended:
            break
        stint.whole = subject.finished or subject.phase is not phase
        allowance -= session.cost
    return stints


class _RationedEnding(Ending):
    """Also ends a session that has had its share of pecks and trials. The log so far is exact."""

    def __init__(self, rules: EndRules, clock: Clock, halt: Cells, share: int) -> None:
        super().__init__(rules, clock, halt)
        self._left, self.cut = share, False

    def peck(self) -> None:
        super().peck()
        self._left -= 1
        if self._left <= 0:
            self._cut()

    def trial(self, count: int, free_choice: bool) -> None:
        super().trial(count, free_choice)
        self._left -= 1
        if self._left <= 0:
            self._cut()

    def _cut(self) -> None:
        if not self.reason:
            self.reason, self.cut = BY_TIME, True
            self.unwind()


class _Rationed(Subject):
    longest: int

    def new_ending(self, clock: Clock, halt: Cells) -> Ending:
        self.ending = _RationedEnding(self.phase.end, clock, halt, self.longest)
        return self.ending
