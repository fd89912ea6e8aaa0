"""`chamber.recover`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.config.errors import InputError, near_miss
from chamber.fitting.fit import printed
from chamber.fitting.models import Agents
from chamber.fitting.recovery.correction import Calibration, mazur_corrected
from chamber.fitting.recovery.design import Design
from chamber.fitting.recovery.measures import KEYS, IndifferencePoints, confusion_table, measure_for
from chamber.fitting.recovery.power import GROUP_SIZES, power_table
from chamber.protocols.protocol import Protocol, ProtocolLike, protocol as load_protocol
from chamber.simulation.study import MOST_SESSIONS, AgentLike, chosen_seed, flock, whole_number

MOST_REPLICATES = 1_000_000


def recover(
    protocol: ProtocolLike,
    agent: AgentLike | None = None,
    *,
    measure: str | None = None,
    known: Collection[str] = (),
    last: int = 3,
    replicates: int = 100,
    seed: int | None = None,
    engine: str = "auto",
    executor: Executor | None = None,
) -> Recovery | RecoveryByBird:
    """Run birds of known settings through a whole protocol, and analyse each as a lab would.

    `measure` is "k", "indifference_point", "w" or "sensitivity", from the `last` sessions of each
    phase; or "fit" or "agent.NAME", by maximum likelihood, with the settings `known` held at their
    true values. The default is what the protocol's procedure is for.
    Each of a protocol's `[birds]` is replicated, and the tables then have the column `bird`.
    """
    loaded = load_protocol(protocol)
    replicates = whole_number("replicates", replicates, 2, MOST_REPLICATES)
    known = [name.removeprefix("agent.") for name in ([known] if isinstance(known, str) else known)]
    seed, last = chosen_seed(seed), whole_number("last", last, 1, MOST_SESSIONS)

    def recovery(own: Protocol) -> Recovery:
        bird = flock(own, agent, 1)[0]
        settings = bird.setting_names()
        for name in set(known) - set(settings):
            raise InputError(f"known: '{name}' is no setting; {near_miss(name, settings)}")
        if drawn := bird.individual(np.random.default_rng(0)):  # the truth must be known
            bird = bird.fresh(**{name: getattr(bird, name) for name in drawn})
        design = Design(own.for_any_agent(), bird, replicates, seed, engine, executor)
        return Recovery(design, measure, list(known), last)

    if loaded.birds:
        return RecoveryByBird({name: recovery(own) for name, own in loaded.birds.items()}, seed)
    return recovery(loaded)


class Recovery:
    """How well a design measures. Each method runs further birds, to answer a further question."""

    def __init__(self, design: Design, measure: str | None, known: list[str], last: int) -> None:
        self._design, self._known, self.seed = design, known, design.seed
        self._measure = measure_for(measure, design.protocol, design.bird, last, known)
        self._calibrations: dict[str, Calibration] = {}
        found, truth = design.run(self._measure, self._measure.record), self._measure.truth(design)
        found = found.drop(columns="seed").merge(truth, how="left", on=KEYS)
        self.estimates = found.reindex(
            columns=["replicate", *KEYS, "truth", "estimate", "low", "high"]
        )
        """A row for each bird, measure and phase."""
        self.accuracy = accuracy(self.estimates, KEYS).merge(truth.drop(columns="truth"), on=KEYS)
        """The `bias` and `spread` of each measure."""

    @property
    def notes(self) -> list[str]:
        """Plain statements of what could not be estimated."""
        notes, birds = [], self._design.replicates
        for row in self.accuracy.to_dict("records"):
            what = f"{row['measure']} ({row['phase']})"
            if row["missing"]:
                notes.append(
                    f"{what} could not be estimated for {row['missing']} of {birds} birds."
                )
            if np.isnan(row["truth"]) and row["missing"] < birds:
                why = self._measure.why_no_truth
                notes.append(f"{what} has no true value, and so no bias: {why}.")
        return notes

    def confusion(self, rivals: Agents) -> pd.DataFrame:
        """Find the share of each agent's birds that each agent fits best, by BIC."""
        return confusion_table(self._design, rivals, self._known)

    def power(
        self,
        effect: Mapping[str, Any],
        *,
        variation: float,
        birds: Sequence[int] = GROUP_SIZES,
        sessions: Sequence[int | None] = (None,),
    ) -> pd.DataFrame:
        """Find the power of Welch's t test at 5%, for an `effect` such as `{"agent.alpha": 1.5}`.

        `variation` is the standard deviation, between the birds of a group, of the natural log of
        each agent setting in the effect. It has no default, as 0 would promise too much.
        There are two groups of so many `birds`, with so many `sessions` in each phase (None: as
        the protocol has it).
        """
        return power_table(self._design, self._measure, effect, birds, sessions, variation)

    def corrected(
        self, observed: pd.DataFrame | Mapping[str, float], rate: str = "alpha"
    ) -> pd.DataFrame:
        """Take the titration's bias out of real indifference points, with 95% intervals.

        `observed` is a table from `analysis.indifference_points`, or a point for each phase.
        The bird is taken to be right in all but its discount `rate`.
        """
        if not isinstance(observed, pd.DataFrame):
            observed = pd.DataFrame(list(observed.items()), columns=["phase", "mean"])
        frames.require(observed, "phase")
        points = frames.numbers_in(observed, "mean", lowest=0)
        phases = self._measure.phases
        for phase in observed["phase"].astype(str):
            if phase not in phases:
                raise InputError(f"there is no phase '{phase}'; {near_miss(phase, phases)}")
        if rate not in self._calibrations:
            self._calibrations[rate] = Calibration(self._design, self._measure.last, rate)
        found = self._calibrations[rate].corrected(observed["phase"], points)
        return observed.assign(**{str(name): found[name].to_numpy() for name in found})

    def corrections(self, rate: str = "alpha") -> pd.DataFrame:
        """Compare the indifference point's accuracy as it is, by Mazur's ratio, and `corrected`."""
        if not isinstance(self._measure, IndifferencePoints):
            raise InputError('corrections are for a titration, with measure="k" or none')
        points = self.estimates[self.estimates["measure"] == "indifference_point"]
        inverted = self.corrected(points.assign(mean=points["estimate"]), rate)
        by_ratio = mazur_corrected(self._design, self._measure.last, points)
        methods = {
            "none": points,
            "mazur": points.assign(estimate=by_ratio),
            "inverted": inverted.assign(estimate=inverted["corrected"]),
        }
        rows = pd.concat([table.assign(correction=name) for name, table in methods.items()])
        order = np.argsort(rows["phase"].map(list(self._measure.phases).index), kind="stable")
        return accuracy(rows.iloc[order].reset_index(), ["phase", "correction"])

    def __repr__(self) -> str:
        return printed(self.accuracy, self.notes)


class RecoveryByBird:
    """The `Recovery` of each of a protocol's `birds`, with their tables one under another."""

    def __init__(self, birds: dict[str, Recovery], seed: int) -> None:
        self.birds, self.seed = birds, seed
        self.estimates = self._joined(lambda each: each.estimates)
        self.accuracy = self._joined(lambda each: each.accuracy)
        self.notes = [f"{name}: {note}" for name, each in birds.items() for note in each.notes]

    def confusion(self, rivals: Agents) -> pd.DataFrame:
        return self._joined(lambda each: each.confusion(rivals))

    def power(self, effect: Mapping[str, Any], **options: Any) -> pd.DataFrame:
        return self._joined(lambda each: each.power(effect, **options))

    def corrections(self, rate: str = "alpha") -> pd.DataFrame:
        return self._joined(lambda each: each.corrections(rate))

    def corrected(
        self, observed: pd.DataFrame | Mapping[str, float], rate: str = "alpha"
    ) -> pd.DataFrame:
        """Return the corrected points: each subject's by its design, or else by every design."""
        if not (isinstance(observed, pd.DataFrame) and "subject" in observed):
            return self._joined(lambda each: each.corrected(observed, rate))
        own = {str(name): rows for name, rows in observed.groupby("subject", sort=False)}
        for name in own.keys() - self.birds.keys():
            raise InputError(f"[birds] has no '{name}'; {near_miss(name, self.birds)}")
        return pd.concat([self.birds[name].corrected(own[name], rate) for name in own])

    def _joined(self, table: Callable[[Recovery], pd.DataFrame]) -> pd.DataFrame:
        tables = {name: table(each) for name, each in self.birds.items()}
        return pd.concat(tables, names=["bird"]).reset_index("bird").reset_index(drop=True)

    def __repr__(self) -> str:
        return printed(self.accuracy, self.notes)


def accuracy(estimates: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Summarise the estimates' errors. `coverage` leaves out the birds with no estimate."""
    true, estimate, low = estimates["truth"], estimates["estimate"], estimates["low"]
    has_intervals = low.notna().groupby([estimates[name] for name in by]).transform("any")
    slack = 1e-9 * true.abs()
    covers = ((low <= true + slack) & (true - slack <= estimates["high"])).astype(float)
    rows = estimates.assign(
        error=estimate - true,
        squared=(estimate - true) ** 2,
        covers=covers.where(has_intervals & estimate.notna() & true.notna()),
        missing=estimate.isna(),
    )
    table = rows.groupby(by, sort=False, as_index=False).agg(
        truth=("truth", "first"),
        mean=("estimate", "mean"),
        bias=("error", "mean"),
        bias_se=("error", "sem"),
        spread=("estimate", "std"),
        rmse=("squared", "mean"),
        coverage=("covers", "mean"),
        missing=("missing", "sum"),
    )
    return table.assign(rmse=np.sqrt(table["rmse"]))
