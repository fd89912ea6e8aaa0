"""One bird's way through a protocol's phases."""

import re
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from typing import Any

import numpy as np

from chamber.config import plugins
from chamber.config.errors import PluginError
from chamber.config.settings import Settings, per_class
from chamber.controllers.controller import Controller
from chamber.core.bird.agent import NEVER, Agent
from chamber.core.bird.hidden_state import hidden_names, hidden_sizes
from chamber.core.bird.pecker import Pecker
from chamber.core.bird.senses import Senses
from chamber.core.box.apparatus import Apparatus
from chamber.core.box.chamber import Chamber
from chamber.core.box.ending import Ending
from chamber.core.box.recorder import NotedWords, Recorder, States
from chamber.core.clock import Clock
from chamber.core.events import DETAILS
from chamber.core.ports import bits_of
from chamber.core.session_loop import SessionLoop
from chamber.core.stability import Stability
from chamber.core.tally import Tally
from chamber.core.tape import Cells
from chamber.io.columns import EventColumns
from chamber.io.header import Header
from chamber.protocols.agents import describe
from chamber.protocols.protocol import Phase
from chamber.simulation.batch import FIRST_DAY, Batch
from chamber.simulation.chance import fresh_copy
from chamber.simulation.plan import Plan

MOST_SESSIONS_AT_ONCE = 4096


@dataclass
class Partner:
    """A bird that another is yoked to: its sessions' intervals so far, and itself if simulated."""

    subject: Subject | None
    intervals: list[list[float]]


class Subject:
    """One bird, with all that carries over between its sessions. It can be pickled."""

    def __init__(self, plan: Plan, template: Agent, number: int) -> None:
        self.plan, self.number, name = plan, number, plan.name_of(number)
        self.apparatus_rng, self.agent_rng = _stream(plan, name, 0), _stream(plan, name, 1)
        varies = type(template).individual is not Agent.individual  # a stream is slow to make
        if varies and (drawn := template.individual(_stream(plan, name, 2))):
            template = template.fresh(**drawn)
        self.template, self.agent = template, fresh_copy(template)
        self.partners: dict[str, Partner] = {}
        self.done, self.finished, self.gap = 0, False, NEVER
        self.earlier = plan.earlier.get(name, 0)
        self._enter_phase(0)
        self.hidden_names, self.hidden_sizes = hidden_names(self.agent), hidden_sizes(self.agent)
        hidden = [f"agent.{name}" for name in self.hidden_names if plan.hidden]
        self.about: Header = {
            "subject": name,
            "bird": name if plan.names or plan.protocol.bird else number,
            "seed": plan.seed,
            "ports": plan.protocol.chamber.ports,
            "variables": [*plan.protocol.variables, *hidden],
            "agent": describe(template),
            "protocol": plan.protocol.resolved,
        }
        if (row := plan.protocol.file.birds.get(name)) and row.group:
            self.about["group"] = row.group
        self._name_details()

    def _name_details(self) -> None:
        """Give a number to each word that the bird's logs are known to need."""
        procedures = [phase.settings for phase in self.plan.protocol.phases]
        named = [*DETAILS, *self.about["variables"]]
        states = [name for each in procedures for name in each._states() if name not in named]
        if isinstance(self.procedure, Controller):
            self.about["words"] = self.procedure.words()
        elif states:
            self.about["words"] = list(dict.fromkeys(states))
        self._details = [*named, *self.about.get("words", [])]
        self.noted = NotedWords(len(self._details))
        for variable, word in (pair for each in procedures for pair in each._noted_words()):
            self.noted.detail(variable, word)

    @property
    def phase(self) -> Phase:
        return self.plan.protocol.phases[self.phase_index]

    def prepare(self, clock: Clock, budget: int, room: int, halt: Cells) -> SessionLoop:
        """Set up a chamber for the next sessions, with `room` for so many events."""
        plan, setup = self.plan, self.plan.protocol.chamber
        variables: list[str] = self.about["variables"]
        wanted = min(self._sessions_left(), 1 if self.partners else MOST_SESSIONS_AT_ONCE)
        keeps_trials = plan.record != "sessions"
        followed, awaits = self.phase.until.variable, self._awaits_stability()
        watched = variables.index(followed) if awaits and followed in variables else -1
        trials = room // 8 if keeps_trials else 1024 if watched >= 0 else 0
        tally = Tally(clock, len(variables), wanted, trials, 2**15 * (awaits and watched < 0))
        if awaits and self.phase.until.colour is not None:
            tally.colour = int(self.phase.until.colour)
        senses, roles = Senses(self.agent, tally, setup.key_set, self.agent_rng), self.phase.roles
        senses.declare(bits_of(roles.options, setup.ports), bits_of(roles.start_keys, setup.ports))
        apparatus = Apparatus(
            senses,
            Pecker(senses),
            self.new_ending(clock, halt),
            Recorder(clock, room if plan.record == "events" else 0),
            self.hidden_sizes if plan.hidden else [],
        )
        states = States(self.procedure._states(), self._details, roles.choice_states)
        box = Chamber(apparatus, self.apparatus_rng, setup.ports, variables, self.noted, states)
        if isinstance(self.procedure, Controller):
            start = FIRST_DAY + timedelta(days=self.earlier + self.done)
            self.procedure.book(self.about["subject"], start, plan.record == "events")
        rule = self.stability, watched, self.gap
        return SessionLoop(
            self.procedure, box, apparatus, wanted, budget, *rule, keeps_trials, self.hidden_sizes
        )

    def new_ending(self, clock: Clock, halt: Cells) -> Ending:
        return Ending(self.phase.end, clock, halt)

    def collect(self, ran: SessionLoop) -> Batch:
        """Collect the sessions that `ran` finished."""
        tally, log = ran.apparatus.tally, ran.apparatus.recorder
        endings, sessions = ran.endings.rows()[: ran.done], tally.session_rows.rows()[: ran.done]
        trials = _kept(tally.trial_rows.cells, sessions[:, 1].sum() * tally.trial_rows.width)
        columns = log.ticks, log.trials, log.events, log.keys, log.details, log.values
        count = endings[:, 0].sum()
        time, trial, event, key, detail, value = (_kept(cells, count) for cells in columns)
        time *= log.clock.microseconds
        time /= 1e6
        details, records = self._details + self.noted.details(), []
        if isinstance(self.procedure, Controller):
            records = self.procedure.take_records()[: ran.done]
        detail = detail.astype(np.min_scalar_type(-len(details)))
        return Batch(
            self.about,
            self.number,
            self.phase,
            self.earlier + self.done + 1,
            self.hidden_names,
            sessions,
            endings,
            trials.reshape(-1, tally.trial_rows.width) if ran.keeps_trials else np.empty((0, 0)),
            EventColumns(time, trial, event, key, detail, value, self.about["ports"], details),
            records,
            self.stability.met if self._awaits_stability() else None,
            self._awaits_stability() and self.done_in_phase + ran.done == self.phase.until.longest,
        )

    def move_on(self, ran: SessionLoop) -> None:
        _check_settings(self.agent, self.template)
        _check_settings(self.procedure, self.phase.settings)
        self.gap = ran.gap
        self.done += ran.done
        self.done_in_phase += ran.done
        if self._sessions_left():
            return
        if self.done == self.plan.sessions or self._in_last_phase():
            self.finished = True
            return
        old = self.procedure
        self._enter_phase(self.phase_index + 1)
        for name in set(old.state_names()) - set(self.phase.reset):
            setattr(self.procedure, name, getattr(old, name))

    def _enter_phase(self, index: int) -> None:
        self.phase_index, self.done_in_phase = index, 0
        self.procedure, until = fresh_copy(self.phase.settings), self.phase.until
        self.stability = Stability(until, until.longest if until.stability else 0)

    def _awaits_stability(self) -> bool:
        goes_on = self.plan.sessions is not None and self._in_last_phase()
        return self.phase.until.stability is not None and not goes_on

    def _in_last_phase(self) -> bool:
        return self.phase_index == len(self.plan.protocol.phases) - 1

    def _sessions_left(self) -> int:
        """Count the sessions that are left in this phase."""
        left = 0 if self.stability.met else self.phase.until.longest - self.done_in_phase
        if self.plan.sessions is None:
            return left
        in_all = self.plan.sessions - self.done
        return in_all if self._in_last_phase() else min(left, in_all)


def _stream(plan: Plan, name: str, use: int) -> np.random.Generator:
    """Make one of a bird's random streams, which is the same whichever birds run beside it."""
    numbered = re.fullmatch(r"bird-([1-9]\d*)", name)
    bird = int(numbered[1]) if numbered else int.from_bytes(sha256(name.encode()).digest()[:16])
    seeds = np.random.SeedSequence(plan.seed, spawn_key=(bird, use))
    return np.random.Generator(np.random.SFC64(seeds))


def _kept(cells: Any, count: float) -> np.ndarray:
    kept = np.asarray(cells)[: int(count)]
    return kept if 4 * len(kept) > len(cells) else kept.copy()  # lets a roomy buffer go


def _check_settings(part: Settings, template: Settings) -> None:
    """Refuse an agent or a procedure that has changed a setting, which a phase would put back."""
    # Not by `vars(part)`, which makes CPython slower to read the bird's fields from then on.
    constants = _constants(type(part)) - vars(template).keys()
    for name in *template.setting_names(), *constants:
        now, before = getattr(part, name), getattr(template, name)
        if now is not before and now != before:
            raise PluginError(
                f"{plugins.reference_to(type(part))} changes its setting `{name}`. "
                f"Settings are frozen: declare it as `{name}: ... = chamber.state(...)`"
            )


@per_class
def _constants(cls: type) -> set[str]:
    return {name for name in dir(cls) if isinstance(getattr(cls, name, None), int | float)}
