"""One agent fitted to one subject: its choices, its timing, and what could not be told."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan
from typing import NamedTuple

import pandas as pd

from chamber.analysis.frames import SIDES
from chamber.config.errors import InputError
from chamber.config.validation import dotted, validated
from chamber.core.bird.agent import Agent
from chamber.core.bird.side_preference import SidePreference
from chamber.fitting.accuracy import accuracy, as_guessed, scored_trials
from chamber.fitting.as_met import as_met
from chamber.fitting.choices.alternatives import BestFit
from chamber.fitting.choices.fit import Scores, obstacle as choice_obstacle
from chamber.fitting.choices.likelihood import scores_waits
from chamber.fitting.estimates import NO_DATA, NOTES, Estimate
from chamber.fitting.history.history import History, histories
from chamber.fitting.models import Model
from chamber.fitting.parameters import TIMING, Values, as_settings
from chamber.fitting.pigeon.fit import PigeonFit
from chamber.fitting.statistics import by_session, predicted_waits, side_by_side, waits_table
from chamber.fitting.timing.exponential import FEWEST_AFTER_FOOD, exponential_timing
from chamber.fitting.timing.matched import matched_timing
from chamber.fitting.timing.waits import obstacle as timing_obstacle, waits_in
from chamber.pigeon.traits import Traits
from chamber.protocols.protocol import Protocol
from chamber.simulation.engine_choice import compiles
from chamber.simulation.simulate import simulate

MOST_TWINS = 10
MOST_SESSIONS = 200
MOST_PECKS = 100_000
"""Fewer birds are simulated for a long history, whose own sessions show the scatter."""


class Twins(NamedTuple):
    """Copies of a fitted bird that have been run for as many sessions as its subject."""

    histories: list[History]
    sessions: pd.DataFrame
    scored: pd.DataFrame | None


class FittedBird:
    """One agent's settings, as one subject's pecks give them."""

    def __init__(self, model: Model, history: History, z: float, starts: int) -> None:
        self.model, self.history, self.subject = model, history, history.subject
        self.leads: dict[str, float] = {}
        self._no_choices, self._no_timing = choice_obstacle(history), timing_obstacle(history)
        self._usual_pause = type(model.bird).pause is Agent.pause
        self.estimates = {n: Estimate(n) for n in sorted(model.free, key=TIMING.__contains__)}
        self.choices: Scores | None = None
        self.tables: dict[str, bool] = {}
        """The free settings that have no row among the estimates, and whether each was fitted."""
        if isinstance(model.bird, Traits):
            self._fit_pigeon(model.bird, z)
        else:
            self._search(z, starts)

    def _fit_pigeon(self, bird: Traits, z: float) -> None:
        if self._no_choices and self._no_timing:
            return
        free = set(bird.setting_names()) - self.model.fixed
        found = PigeonFit(bird, free, self.history, z, not self._no_choices, not self._no_timing)
        self.model, self.choices = replace(self.model, bird=found.bird), found.choices
        self.estimates, self.tables = self.estimates | found.estimates, found.tables

    def _search(self, z: float, starts: int) -> None:
        model, history = self.model, self.history
        if not self._no_choices:
            _refuse_other_keys(model, history)
            best = BestFit(model, history, z, starts)
            self.choices = best.fit
            self._take(best)
        if not self._no_timing and scores_waits(model.bird):
            self._take(BestFit(model, history, z, starts, joint=True))
        elif not self._no_timing:
            self.estimates |= {each.parameter: each for each in self._timing(z)}

    def _take(self, best: BestFit) -> None:
        self.model, self.leads = best.fit.model, best.leads
        self.estimates |= best.estimates

    @property
    def usable(self) -> bool:
        """Whether there is a bird to save. One that was never given a choice needs only timing."""
        return bool(self.choices) or not (self.history.choices.any() or self._no_timing)

    @property
    def bird(self) -> Agent:
        if isinstance(self.model.bird, Traits):
            return self.model.bird
        values = self._values()
        if self._usual_pause and "peck_rate" in values and "pause_after_food" in self.model.free:
            values.setdefault("pause_after_food", 0.0)  # the rate is then that of all pauses
        return validated(
            type(self.model.bird),
            self.model.bird.as_table() | as_settings(self.model.bird, values),
            lambda place: f"{self.subject}, {self.model.label}: {dotted(place) or 'estimates'}",
        )

    def twins(self, protocol: Protocol, phases: Sequence[str | None], seed: int) -> Twins:
        """Run copies of the fitted bird on a protocol, with the subject's `phases`, if known."""
        bird, days, pecks = self.bird, len(self.history.ends), int(self.history.pecks.sum())
        count = max(min(MOST_TWINS, MOST_SESSIONS // days, MOST_PECKS // pecks), 1)
        design = as_met(protocol, self.subject, phases)
        run = simulate(design, bird, birds=count, sessions=days, seed=seed)
        return Twins(histories(run, compiles(bird)), run.sessions, scored_trials(run))

    def statistics(self, twins: Twins | None, scored: pd.DataFrame | None) -> pd.DataFrame:
        """Return the subject's statistics beside its twins', or else beside the bird's guesses.

        They include accuracy if there are `scored` trials, which may be of several subjects.
        """
        own, key = self.history, self.history.shown
        if twins:
            made = [by_session(waits_table(each), each, key) for each in twins.histories]
        else:
            made = [by_session(guesses := predicted_waits(self.bird, own), own, key)]
        real = [by_session(waits_table(own), own, key)]
        if scored is not None:
            real.append(accuracy(scored := scored[scored["subject"].astype(str) == self.subject]))
            if (fitted := twins.scored if twins else as_guessed(scored, own, guesses)) is not None:
                made.append(accuracy(fitted))
        table = side_by_side(pd.concat(real), pd.concat(made))
        table.insert(0, "subject", self.subject)
        return table.assign(by="simulation" if twins else "prediction")

    def notes(self) -> Iterator[str]:
        if self._no_choices:
            yield f"how it chooses cannot be estimated: {self._no_choices}."
        if self._no_timing:
            yield f"its timing cannot be estimated: {self._no_timing}."
        elif (pause := self.estimates.get("pause_after_food")) and pause.status == NO_DATA:
            yield (
                f"pause_after_food cannot be estimated: that needs {FEWEST_AFTER_FOOD} pecks "
                "straight after food, and as many at other times."
            )
        if isinstance(self.model.bird, Traits) and not self.history.has_times:
            yield (
                "the table lacks some trials' `start` or `latency`, so the pigeon's memories were "
                "taken to fade as if trials were a second apart, and a missing latency a second."
            )
        for status, note in NOTES.items():
            if names := [name for name, each in self.estimates.items() if each.status == status]:
                yield f"{self.model.label}: {note.format(', '.join(names))}."

    def _values(self) -> Values:
        return {n: each.estimate for n, each in self.estimates.items() if not isnan(each.estimate)}

    def _timing(self, z: float) -> list[Estimate]:
        model, known = self.model, self._values()
        if self._usual_pause:
            free = {name: model.free[name] for name in TIMING if name in model.free}
            return exponential_timing(model.bird, waits_in(self.history), free, z)
        rest = {name: each for name, each in model.free.items() if name not in known}
        return matched_timing(
            Model(model.label, model.bird.fresh(**as_settings(model.bird, known)), rest),
            self.history,
        )


def _refuse_other_keys(model: Model, history: History) -> None:
    if isinstance(model.bird, SidePreference) and not (
        set(SIDES) & set(history.chosen) or len(history.chosen) == 2
    ):
        raise InputError(
            f"{model.label} chooses between two sides, and {history.subject} among "
            f"{' and '.join(history.chosen)}: name two of them left and right, as a rig file can"
        )
