"""What a lab would work out from one bird's run, and what the right answer is."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import nan
from typing import ClassVar

import numpy as np
import pandas as pd

from chamber import analysis, theory
from chamber.analysis.steady import numbered_phases
from chamber.config.errors import InputError, near_miss
from chamber.core.bird.agent import Agent
from chamber.fitting.fit import Fit, fit
from chamber.fitting.models import Agents, label_of, models_of
from chamber.fitting.parameters import TIMING, parameters, value_of
from chamber.fitting.recovery.design import Design
from chamber.io.run import Run
from chamber.procedures.built_in.concurrent import Concurrent
from chamber.procedures.built_in.probabilistic_choice import ProbabilisticChoice
from chamber.procedures.built_in.titration import Titration
from chamber.protocols.protocol import Protocol, settings_of

WHOLE = "all"
"""The `phase` of a measure that spans the protocol."""
KEYS = ["measure", "phase"]
LONG_RUN = 5
"""How many times longer each phase is made, to find a bird's steady sensitivity."""


@dataclass(frozen=True)
class Measure(ABC):
    """Gives rows of `measure`, `phase` and `estimate`, with `low` and `high` where it has them."""

    record: ClassVar[str] = "trials"
    why_no_truth: ClassVar[str] = "this bird's settings imply none"

    protocol: Protocol
    last: int
    """The sessions at the end of each phase that are analysed."""

    @abstractmethod
    def __call__(self, run: Run) -> pd.DataFrame: ...

    @abstractmethod
    def truth(self, design: Design) -> pd.DataFrame:
        """Return rows of `measure`, `phase` and `truth`."""

    @cached_property
    def _visits(self) -> pd.DataFrame:
        """A row for each visit to a phase: its `name`, and its `phase` as `analyze` calls it."""
        lengths = [each.until.sessions or each.until.min_sessions for each in self.protocol.phases]
        names = np.repeat([each.name for each in self.protocol.phases], lengths)
        plan = pd.DataFrame({"subject": "", "session": range(len(names)), "phase": names})
        visits = numbered_phases(plan).assign(name=names)
        return visits[visits["name"] != visits["name"].shift()]

    @cached_property
    def phases(self) -> dict[str, str]:
        """The protocol's name for each phase that is measured, such as "A" for "A (2)"."""
        return dict(zip(self._visits["phase"], self._visits["name"], strict=True))

    def steady(self, run: Run) -> pd.DataFrame:
        """Return the last sessions of each of the `phases`."""
        named = run.sessions["phase"]
        visit = (named != named.shift()).cumsum() - 1
        sessions = run.sessions.assign(phase=self._visits["phase"].to_numpy()[visit])
        return sessions.groupby("phase").tail(self.last)


@dataclass(frozen=True)
class IndifferencePoints(Measure):
    """The mean adjusting value, and the hyperbolic k that it implies."""

    with_k: bool = False

    def __call__(self, run: Run) -> pd.DataFrame:
        points = analysis.indifference_points(run.trials, self.steady(run), None, by="phase")
        means = points.set_index("phase")["mean"].reindex(list(self.phases))
        return self._rows(means.tolist(), "estimate")

    def truth(self, design: Design) -> pd.DataFrame:
        names = self.phases.values()
        points, biases = [nan] * len(names), [nan] * len(names)
        with suppress(InputError):  # the theory does not cover every bird, or every design
            points = [theory.equivalence_point(self.protocol, design.bird, name) for name in names]
            table = theory.titration_bias(self.protocol, design.bird).drop_duplicates("phase")
            biases = table.set_index("phase")["bias"][list(names)].tolist()
        return self._rows(points, "truth").assign(theory_bias=pd.Series(biases))

    def _rows(self, points: list[float], name: str) -> pd.DataFrame:
        measures = {"indifference_point": points}
        if self.with_k:
            options = pd.DataFrame(
                list(map(self._options, self.phases.values(), points, strict=True))
            )
            measures["k"] = analysis.implied_k(options)["k"].tolist()
        rows = [(m, *row) for m in measures for row in zip(self.phases, measures[m], strict=True)]
        return pd.DataFrame(rows, columns=[*KEYS, name])

    def _options(self, phase: str, point: float) -> dict[str, float]:
        settings = settings_of(self.protocol, Titration, phase)
        options = {"standard": settings.standard, "adjusting": settings.adjusting}
        given = {f"{o}_{n}": getattr(options[o], n) for o in options for n in ("amount", "delay")}
        return given | {f"adjusting_{settings.adjust}": point}


class EffectRatio(Measure):
    """Horner & Staddon's w, from the tallest mode of preference."""

    def __call__(self, run: Run) -> pd.DataFrame:
        spread = analysis.proportion_distribution(run.trials, self.steady(run))
        tallest = analysis.modes(spread).sort_values("percent").groupby("phase").tail(1)
        as_written = tallest.assign(phase=tallest["phase"].map(self.phases))
        w = dict(
            zip(tallest["phase"], analysis.implied_w(as_written, self.protocol)["w"], strict=True)
        )
        estimates = [w.get(phase, nan) for phase in self.phases]
        return pd.DataFrame({"measure": "w", "phase": list(self.phases), "estimate": estimates})

    def truth(self, design: Design) -> pd.DataFrame:
        true = getattr(design.bird, "w", nan)
        return pd.DataFrame({"measure": "w", "phase": list(self.phases), "truth": true})


class Sensitivity(Measure):
    """The slope of generalized matching, with a point for each session."""

    record = "events"
    why_no_truth = "in the long run it keeps to one key, or its reward ratios do not vary"

    def counts(self, run: Run) -> pd.DataFrame:
        events = analysis.labelled(run.events, self.steady(run), [])
        return analysis.choice_counts(analysis.pecks_as_choices(events))

    def __call__(self, run: Run) -> pd.DataFrame:
        line = analysis.matching_fit(analysis.matching_ratios(self.counts(run)), by=[])
        names = {"sensitivity": "estimate", "sensitivity_low": "low", "sensitivity_high": "high"}
        return line[list(names)].rename(columns=names).assign(measure="sensitivity", phase=WHOLE)

    def truth(self, design: Design) -> pd.DataFrame:
        """Measure the sensitivity that this bird comes to, given far longer."""
        untils = [phase.until for phase in self.protocol.phases]
        sessions = LONG_RUN * max(until.sessions or until.min_sessions for until in untils)
        late = _PooledSensitivity(self.protocol, sessions // 2)
        birds = max(design.replicates // 10, 4)
        slope = design.run(late, self.record, [{"sessions": sessions}], birds)["estimate"].mean()
        return pd.DataFrame({"measure": ["sensitivity"], "phase": WHOLE, "truth": slope})


class _PooledSensitivity(Sensitivity):
    def counts(self, run: Run) -> pd.DataFrame:
        counts = analysis.labelled(super().counts(run), run.sessions)
        return counts.groupby("phase").sum(numeric_only=True)


@dataclass(frozen=True)
class Fitted(Measure):
    """An agent's own settings, by `chamber.fit` over all sessions."""

    record = "events"

    bird: Agent
    names: Sequence[str]
    known: Collection[str]

    def __call__(self, run: Run) -> pd.DataFrame:
        found = blind_fit(run, self.bird, self.known)
        rows = found.estimates.set_index("parameter").loc[list(self.names)].reset_index()
        names = "agent." + rows["parameter"]
        return rows[["estimate", "low", "high"]].assign(measure=names, phase=WHOLE)

    def truth(self, design: Design) -> pd.DataFrame:
        rows = [(f"agent.{name}", WHOLE, value_of(design.bird, name)) for name in self.names]
        return pd.DataFrame(rows, columns=[*KEYS, "truth"])


def blind_fit(run: Run, bird: Agent, known: Collection[str]) -> Fit:
    """Fit `bird` with its `known` settings held, and the others started from their defaults."""
    given, unknown = bird.as_table(), {n.partition("[")[0] for n in parameters(bird)} - set(known)
    with suppress(ValueError):  # its defaults may be missing, or clash with what is known
        bird = type(bird)(**{name: given[name] for name in given.keys() - unknown})
    return fit(run, bird, fixed={name: given[name] for name in known if name in given})


def measure_for(
    name: str | None, protocol: Protocol, bird: Agent, last: int, known: Collection[str]
) -> Measure:
    """Make the measure of this `name`, or else the one that the protocol's procedure is for."""
    name, first = name or _usual_measure(protocol, bird), protocol.phases[0].name
    free = [each for each in parameters(bird) if each not in known]
    own = [f"agent.{each}" for each in free]
    if name in ("k", "indifference_point"):
        settings_of(protocol, Titration, first)  # refuses any other procedure
        return IndifferencePoints(protocol, last, with_k=name == "k")
    if name == "w":
        settings_of(protocol, ProbabilisticChoice, first)
        return EffectRatio(protocol, last)
    if name == "sensitivity":
        return Sensitivity(protocol, last)
    if name == "fit":
        return Fitted(protocol, last, bird, [each for each in free if each not in TIMING], known)
    if name in own:
        return Fitted(protocol, last, bird, [name.removeprefix("agent.")], known)
    names = ["k", "indifference_point", "w", "sensitivity", "fit", *own]
    raise InputError(f"unknown measure '{name}'; {near_miss(name, names)}")


def _usual_measure(protocol: Protocol, bird: Agent) -> str:
    settings = protocol.phases[0].settings
    if isinstance(settings, Titration):
        return "k"
    if isinstance(settings, ProbabilisticChoice) and hasattr(bird, "w"):
        return "w"
    if isinstance(settings, Concurrent) and len(protocol.phases) > 1:
        return "sensitivity"
    return "fit"


NONE = "none"
"""Stands for the best agent where no fit could be made."""


def confusion_table(design: Design, rivals: Agents, known: Collection[str]) -> pd.DataFrame:
    birds = {model.label: model.bird for model in models_of(rivals, {})}
    if (label := label_of(design.bird)) in birds:
        raise InputError(f"a rival is also named '{label}': give a dict, with a label for each")
    birds = {label: design.bird} | birds
    judge, rows = partial(_best, birds, known), []
    for name, bird in birds.items():
        best = replace(design, bird=bird).run(judge, "events")
        rows.append({"truth": name, **best["best"].value_counts(normalize=True)})
    table = pd.DataFrame(rows)
    return table.reindex(columns=["truth", *birds, *{NONE} & set(table)]).fillna(0.0)


def _best(birds: dict[str, Agent], known: Collection[str], run: Run) -> dict[str, str]:
    scores = {label: blind_fit(run, bird, known).scores["bic"] for label, bird in birds.items()}
    fitted = {label: bic.iloc[0] for label, bic in scores.items() if len(bic)}
    return {"best": min(fitted, key=fitted.__getitem__, default=NONE)}
