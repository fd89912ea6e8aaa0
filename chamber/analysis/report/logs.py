"""What the sections of a report ask about a run, worked out once."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chamber import analysis
from chamber.analysis import frames
from chamber.analysis.choice.pecks import MOST_PECKS, one_choice_a_trial
from chamber.analysis.frames import CONDITION, Keys, Mask
from chamber.analysis.logged_protocol import logged_protocol
from chamber.core.procedure import Procedure
from chamber.core.roles import Roles
from chamber.io.header import Header, program_of
from chamber.io.run import Run
from chamber.protocols.protocol import Phase, Protocol

P = TypeVar("P", bound=Procedure)
_CHOICE = [*frames.SESSION, "choice", "forced", "rewarded"]


class Logs:
    """A run's tables, or those of some of its sessions. A table that it lacks is None."""

    def __init__(self, run: Run, close_ups: Sequence[int] = (), last: int = 3) -> None:
        self.last = last
        self.run, self.sessions, self.close_ups = run, run.sessions, close_ups
        self.events = run.events if run.record == "events" else None
        self.responses = run.responses if run.record == "events" else None
        self.trials = run.trials if run.record != "sessions" and len(run.trials) else None
        # A real rig's files name no phase, so that only the program's name shows a new condition.
        programs = pd.Series(list(map(program_of, run.headers)))
        programs, phases = programs.where(run.sessions["phase"].isna()), run.sessions["phase"]
        self.phases_are_programs = programs.groupby(run.sessions["subject"]).nunique().max() > 1
        if self.phases_are_programs:
            self.sessions = run.sessions.assign(phase=phases.astype(object).fillna(programs))
        # Simulated birds of one protocol share a task. Of a real one, only its own logs can tell.
        studies = [str(header.get("protocol") or header["subject"]) for header in run.headers]
        self._tasks = frames.groups(self.sessions.assign(study=studies), ["study", "phase"])[1]

    @cached_property
    def summary(self) -> pd.DataFrame:
        return analysis.session_summary(self.sessions, self.trials, self.events)

    def has(self, *variables: str) -> bool:
        """Whether any trials have numbers for all these."""
        return bool(self._have(variables).any())

    # A folder may hold several tasks, so that each section takes the conditions that it suits.

    def having(self, *variables: str) -> "Logs":
        """The subjects and phases whose trials have numbers for all these."""
        return self._where(self._have(variables))

    @cached_property
    def untitrated(self) -> "Logs":
        return self._where(~self._have(["adjusting"]))

    @cached_property
    def discrete(self) -> "Logs":
        """Those in which a trial is one choice."""
        return self._where(self._is_discrete)

    @cached_property
    def free_operant(self) -> "Logs":
        return self._where(~self._is_discrete)

    def _have(self, variables: Sequence[str]) -> Mask:
        labels, conditions = frames.groups(self.sessions, CONDITION)
        have, trials = np.ones(len(labels), bool), self.trials
        for name in variables:
            if trials is None or name not in trials or not is_numeric_dtype(trials[name]):
                return np.zeros(len(conditions), bool)
            noted = conditions[frames.session_rows(trials, self.sessions)][trials[name].notna()]
            have &= np.bincount(noted, minlength=len(labels)) > 0
        return have[conditions]

    def _where(self, wanted: Mask) -> "Logs":
        if wanted.all():
            return self
        part = object.__new__(Logs)
        part.run, part.sessions = self.run, self.sessions[wanted].reset_index(drop=True)
        part.events, part.trials, part.responses = (
            _of(table, part.sessions) for table in (self.events, self.trials, self.responses)
        )
        part.last = self.last
        part._tasks = self._tasks[wanted]
        return part

    @cached_property
    def _is_discrete(self) -> Mask:
        found, responses = np.zeros(len(self.sessions), bool), self._by_task(self.responses)
        for task, trials in self._by_task(self.trials).items():
            own = self._tasks == task
            if self.events is not None:
                found[own] = task in responses and one_choice_a_trial(trials, responses[task])
            else:
                stretches = self.sessions["pecks"][own].sum() > MOST_PECKS * len(trials)
                found[own] = not (stretches or frames.counts_pecks(trials))
        return found

    def _by_task(self, table: pd.DataFrame | None) -> dict[int, pd.DataFrame]:
        if table is None:
            return {}
        tasks = self._tasks[frames.session_rows(table, self.sessions)]
        labels, rows = frames.split(pd.DataFrame({"task": tasks}), "task")
        return {task: table.iloc[own] for task, own in zip(labels["task"], rows, strict=True)}

    @cached_property
    def choices(self) -> pd.DataFrame | None:
        """Trials, or in a free operant, pecks. A titration has none: its options change sides."""
        trials, free = self.untitrated.discrete.trials, self.untitrated.free_operant
        if free.responses is None:
            return None if trials is None else trials[_CHOICE]
        pecks = analysis.pecks_as_choices(free.responses).drop(columns=["trial", "time"])
        if trials is None:
            return pecks
        return pd.concat([trials[_CHOICE].assign(during_food=False), pecks], ignore_index=True)

    @property
    def unit(self) -> str:
        return "pecks" if self.untitrated.discrete.trials is None else "choices"

    @cached_property
    def options(self) -> list[str]:
        """The keys that subjects chose freely."""
        if self.choices is None:
            return []
        return sorted(self.choices["choice"][frames.is_free(self.choices)].unique())

    @cached_property
    def keys(self) -> Keys | None:
        """The two options to compare, if there are two."""
        if self.choices is None or not self.options:
            return None
        one_key = self.unit == "pecks" and len(self.options) == 1
        return None if one_key else frames.sides_of(self.choices)

    def roles_of(self, subject: str) -> Roles:
        """Those that the subject's logs declare, if they all agree."""
        tables = [each.get("roles", {}) for each in self.run.headers if each["subject"] == subject]
        return Roles(**tables[0]) if all(each == tables[0] for each in tables) else Roles()

    def protocol_of(self, subject: str, phase: object) -> Protocol | None:
        return self._protocols.get((subject, phase))

    def phase_of(self, subject: str, phase: object) -> Phase | None:
        found = self.protocol_of(subject, phase)
        return next((each for each in found.phases if each.name == phase), None) if found else None

    def settings_of(self, subject: str, phase: object, kind: type[P]) -> P | None:
        """The phase's settings, if it ran this `kind` of procedure."""
        found = self.phase_of(subject, phase)
        return found.settings if found and isinstance(found.settings, kind) else None

    @cached_property
    def _protocols(self) -> dict[tuple[str, object], Protocol | None]:
        headers: dict[tuple[str, object], list[Header]] = {}
        for header in self.run.headers:
            headers.setdefault((header["subject"], header.get("phase")), []).append(header)
        return {condition: logged_protocol(own) for condition, own in headers.items()}


def _of(table: pd.DataFrame | None, sessions: pd.DataFrame) -> pd.DataFrame | None:
    if table is None or sessions.empty:
        return None
    own = frames.labelled(table, sessions, [])
    return own if len(own) else None
