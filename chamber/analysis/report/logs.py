"""What the sections of a report ask about a run, worked out once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chamber import analysis
from chamber.analysis import frames
from chamber.analysis.choice.pecks import MOST_PECKS, chosen_pecks, noted_in, one_choice_a_trial
from chamber.analysis.frames import CONDITION, SESSION, Keys, Mask
from chamber.analysis.logged_protocol import logged_protocol
from chamber.analysis.steady import numbered_phases
from chamber.core.ports import PORTS
from chamber.core.procedure import Procedure
from chamber.core.roles import PREFERENCE, RATE, Roles
from chamber.io.header import Header, program_of
from chamber.io.run import Run
from chamber.protocols.protocol import Phase, Protocol

_CHOICE = [*SESSION, "trial", "choice", "forced", "rewarded"]


@dataclass(frozen=True)
class Options:
    """What the user asked of a report."""

    close_ups: Sequence[int] = ()
    last: int = 3
    baseline: str | None = None


class Logs:
    """A run's tables, or those of some of its sessions. A table that it lacks is None."""

    def __init__(self, run: Run, options: Options | None = None) -> None:
        self.options = options or Options()
        # Where no phase is named, only the program's name shows a new condition.
        programs = pd.Series(list(map(program_of, run.headers)))
        programs, sessions = programs.where(run.sessions["phase"].isna()), run.sessions
        self.phases_are_programs = programs.groupby(sessions["subject"]).nunique().max() > 1
        if self.phases_are_programs:
            sessions = sessions.assign(phase=sessions["phase"].astype(object).fillna(programs))
        self.run = analysis.select(run, numbered_phases(sessions))
        self.sessions = self.run.sessions

    @cached_property
    def events(self) -> pd.DataFrame | None:
        return self.run.events if self.run.record == "events" and len(self.sessions) else None

    @cached_property
    def responses(self) -> pd.DataFrame | None:
        return None if self.events is None or self.run.responses.empty else self.run.responses

    @cached_property
    def trials(self) -> pd.DataFrame | None:
        return self.run.trials if self.run.record != "sessions" and len(self.run.trials) else None

    @cached_property
    def by_stimulus(self) -> pd.DataFrame | None:
        return None if self.events is None else analysis.rates(self.run, by="stimulus")

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table of sessions' rows, with their phase and group after the session."""
        names = frames.present(self.sessions, "group", "phase")
        table = frames.labelled(table, self.sessions, names)
        return table[list(dict.fromkeys([*SESSION, *names, *table]))]

    # A folder may hold several tasks, so that each section takes the sessions that it suits.

    def where(self, wanted: Mask) -> Logs:
        if wanted.all():
            return self
        part = object.__new__(Logs)
        part.options, part.run = self.options, analysis.select(self.run, self.sessions[wanted])
        part.sessions, part._is_discrete = part.run.sessions, self._is_discrete[wanted]
        return part

    @cached_property
    def steady(self) -> Logs:
        """The last sessions of each phase."""
        last = analysis.last_sessions(self.sessions, self.options.last)
        return self.where(self.sessions.index.isin(last.index))

    def having(self, *variables: str) -> Logs:
        """Return the subjects and phases whose trials have numbers for all these."""
        return self.where(self._have(variables))

    def has(self, *variables: str) -> bool:
        """Say whether any trials have numbers for all these."""
        return bool(self._have(variables).any())

    @cached_property
    def untitrated(self) -> Logs:
        return self.where(~self._have(["adjusting"]))

    @cached_property
    def discrete(self) -> Logs:
        """The sessions in which a trial is one choice."""
        return self.where(self._is_discrete)

    @cached_property
    def free_operant(self) -> Logs:
        return self.where(~self._is_discrete)

    @cached_property
    def studies(self) -> list[Logs]:
        """The sessions of each kind of experiment: one procedure, with one main measure."""
        kinds = [
            (procedure_of(header), *header.get("roles", {}).get("behaviour", [])[:1])
            for header in self.run.headers
        ]
        numbers = pd.factorize(pd.Series(kinds))[0]
        return [self.where(numbers == number) for number in np.unique(numbers)]

    def _have(self, variables: Sequence[str]) -> Mask:
        labels, conditions = frames.groups(self.sessions, CONDITION)
        have, trials = np.ones(len(labels), bool), self.trials
        for name in variables:
            if trials is None or name not in trials or not is_numeric_dtype(trials[name]):
                return np.zeros(len(conditions), bool)
            noted = conditions[frames.session_rows(trials, self.sessions)][trials[name].notna()]
            have &= np.bincount(noted, minlength=len(labels)) > 0
        return have[conditions]

    @cached_property
    def _is_discrete(self) -> Mask:
        # Simulated birds of one protocol share a task. Of a real one, only its own logs can tell.
        studies = [str(header.get("protocol") or header["subject"]) for header in self.run.headers]
        tasks = frames.groups(self.sessions.assign(study=studies), ["study", "phase"])[1]

        def by_task(table: pd.DataFrame | None) -> dict[int, pd.DataFrame]:
            if table is None:
                return {}
            named = frames.labelled(table[SESSION], self.sessions.assign(task=tasks), "task")
            labels, rows = frames.split(named, "task")
            return {each: table.iloc[own] for each, own in zip(labels["task"], rows, strict=True)}

        found, responses = np.zeros(len(self.sessions), bool), by_task(self.responses)
        for task, trials in by_task(self.trials).items():
            own = tasks == task
            if self.events is not None:
                found[own] = task in responses and one_choice_a_trial(trials, responses[task])
            else:
                stretches = self.sessions["pecks"][own].sum() > MOST_PECKS * len(trials)
                found[own] = not (stretches or frames.counts_pecks(trials))
        return found

    @cached_property
    def choices(self) -> pd.DataFrame | None:
        """Trials, or in a free operant, pecks. A titration has none: its options change sides."""
        trials, free = self.untitrated.discrete.trials, self.untitrated.free_operant
        if free.responses is None:
            return None if trials is None else trials[_CHOICE]
        parts = [] if trials is None else [trials[_CHOICE].assign(during_food=False)]
        parts += (pecks[[*_CHOICE, "during_food"]] for pecks in chosen_pecks(free.run))
        return pd.concat(parts, ignore_index=True)

    @property
    def unit(self) -> str:
        return "pecks" if self.untitrated.discrete.trials is None else "choices"

    @cached_property
    def chosen(self) -> list[str]:
        """The options that subjects chose freely."""
        if self.choices is None:
            return []
        return sorted(self.choices["choice"][frames.is_free(self.choices)].unique())

    @cached_property
    def keys(self) -> Keys | None:
        """The two options to compare, if there are two."""
        if self.choices is None or not self.chosen:
            return None
        one_key = self.unit == "pecks" and len(self.chosen) == 1 and self.declared != PREFERENCE
        return None if one_key else frames.sides_of(self.choices)

    @cached_property
    def variables(self) -> list[str]:
        if self.trials is not None:
            return noted_in(self.run)
        means = self.sessions.filter(regex="^mean_").dropna(axis=1, how="all")
        return [str(name).removeprefix("mean_") for name in means]

    @cached_property
    def behaviour(self) -> list[str]:
        """The measures that are known to describe the subjects, and not the apparatus."""
        lists = [header.get("roles", {}).get("behaviour", []) for header in self.run.headers]
        if not any("roles" in header for header in self.run.headers):  # older logs have none
            phases = (self.phase_of(*condition) for condition in self._headers)
            lists = [phase.roles.behaviour for phase in phases if phase]
        declared = Roles(behaviour=list(dict.fromkeys(name for own in lists for name in own)))
        names = declared.with_defaults(PORTS, self.variables).behaviour
        return [name for name in names if name in (*self.variables, RATE, PREFERENCE)]

    @property
    def declared(self) -> str | None:
        return next(iter(self.behaviour), None)

    @cached_property
    def main(self) -> str:
        """What the study measures: "preference", "rate" or a variable.

        Where no role says, it is preference if trials are choices or two keys paid at once, and
        at least half the sessions have a free choice.
        """
        if any(header.get("roles", {}).get("changeover_keys") for header in self.run.headers):
            return PREFERENCE if self.declared in (RATE, None) else self.declared or RATE
        if self.declared:
            return self.declared
        is_choice = self.two_keys_pay or (self.unit == "choices" and len(self.chosen) > 0)
        if not is_choice or self.choices is None:
            return RATE
        chose = frames.split(self.choices.loc[frames.is_free(self.choices), SESSION], SESSION)[0]
        return PREFERENCE if 2 * len(chose) >= len(self.sessions) else RATE

    @cached_property
    def two_keys_pay(self) -> bool:
        """Whether free choices of two keys earned food in one session, or may have."""
        if self.choices is None:
            return False
        paid = self.choices[frames.is_free(self.choices) & (frames.rewarded(self.choices) != 0)]
        return bool((paid.groupby(SESSION)["choice"].nunique() > 1).any())

    def roles_of(self, subject: str) -> Roles:
        """Return those that the subject's logs declare, if they all agree."""
        tables = [each.get("roles", {}) for each in self.run.headers if each["subject"] == subject]
        return Roles(**tables[0]) if all(each == tables[0] for each in tables) else Roles()

    def protocol_of(self, subject: str, phase: object) -> Protocol | None:
        return logged_protocol(self._headers.get((subject, phase), []))

    def phase_of(self, subject: str, phase: object) -> Phase | None:
        if (found := self.protocol_of(subject, phase)) is None:
            return None
        name = self._headers[subject, phase][0].get("phase")
        return next((each for each in found.phases if each.name == name), None)

    def settings_of[P: Procedure](self, subject: str, phase: object, kind: type[P]) -> P | None:
        """Return the phase's settings, if it ran this `kind` of procedure."""
        found = self.phase_of(subject, phase)
        return found.settings if found and isinstance(found.settings, kind) else None

    @cached_property
    def _headers(self) -> dict[tuple[str, object], list[Header]]:
        headers: dict[tuple[str, object], list[Header]] = {}
        for header, phase in zip(self.run.headers, self.sessions["phase"], strict=True):
            headers.setdefault((header["subject"], phase), []).append(header)
        return headers


def once[T](question: Callable[[Logs], T]) -> Callable[[Logs], T]:
    """Keep a function's answer with the logs that it was asked of."""

    @wraps(question)
    def answer(logs: Logs) -> T:
        if question.__name__ not in vars(logs):
            vars(logs)[question.__name__] = question(logs)
        found: T = vars(logs)[question.__name__]
        return found

    return answer


def procedure_of(header: Header) -> str:
    """Return the name of a simulated session's procedure. For a real one it is empty."""
    return str((header.get("protocol") or {}).get("procedure", ""))
