"""What the sections of a report ask about a run, worked out once."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import pandas as pd
from pandas.api.types import is_numeric_dtype

from chamber import analysis
from chamber.analysis import frames
from chamber.analysis.choice.pecks import one_choice_a_trial
from chamber.analysis.frames import SIDES, Keys
from chamber.analysis.logged_protocol import logged_protocol
from chamber.logs.run import Run
from chamber.logs.write import Header
from chamber.procedures.procedure import Procedure
from chamber.protocols.protocol import Phase, Protocol

P = TypeVar("P", bound=Procedure)


class Logs:
    """A run. `trials` and `events` are None if it has none."""

    def __init__(self, run: Run, close_ups: Sequence[int] = ()) -> None:
        self.run, self.sessions, self.close_ups = run, run.sessions, close_ups
        self.events = run.events if run.record == "events" else None
        self.trials = run.trials if run.record != "sessions" and len(run.trials) else None
        self.synthetic = pd.Series([bool(header.get("synthetic")) for header in run.headers])
        # A real rig's files name no phase, so that only the program's name shows a new condition.
        programs = pd.Series([header.get("medpc", {}).get("MSN") for header in run.headers])
        programs, phases = programs.where(run.sessions["phase"].isna()), run.sessions["phase"]
        self.phases_are_programs = programs.groupby(run.sessions["subject"]).nunique().max() > 1
        if self.phases_are_programs:
            self.sessions = run.sessions.assign(phase=phases.astype(object).fillna(programs))

    @cached_property
    def summary(self) -> pd.DataFrame:
        return analysis.session_summary(self.sessions, self.trials, self.events)

    def has(self, *variables: str) -> bool:
        """Whether the trials have numbers for all these."""
        trials = self.trials
        return trials is not None and all(
            v in trials and is_numeric_dtype(trials[v]) and trials[v].notna().any()
            for v in variables
        )

    @cached_property
    def discrete(self) -> bool:
        """Whether a trial is one choice, and not a stretch of free pecking."""
        if self.trials is None or self.events is None:
            return self.trials is not None
        return one_choice_a_trial(self.trials, self.events)

    @cached_property
    def choices(self) -> pd.DataFrame | None:
        """Trials, or in a free operant, pecks."""
        if self.discrete or self.events is None:
            return self.trials
        pecks = analysis.pecks_as_choices(self.events).drop(columns=["trial", "time"])
        if (unrecorded := self.sessions["rewards"].isna().to_numpy()).any():
            unknown = unrecorded[frames.session_rows(pecks, self.sessions)]
            pecks["rewarded"] = pecks["rewarded"].astype("boolean").mask(unknown)
        return pecks

    @property
    def unit(self) -> str:
        return "choices" if self.discrete else "pecks"

    @cached_property
    def options(self) -> list[str]:
        """The keys that subjects chose freely. A titration has none: its options change sides."""
        if self.choices is None or self.has("adjusting"):
            return []
        return sorted(self.choices["choice"][frames.is_free(self.choices)].unique())

    @cached_property
    def keys(self) -> Keys | None:
        """The two options to compare, if there are two."""
        names = self.options
        one_side = self.discrete and len(names) == 1 and names[0] in SIDES
        if one_side or set(SIDES) <= set(names):
            return SIDES
        return (names[0], names[1]) if len(names) == 2 else None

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
