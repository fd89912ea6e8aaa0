"""`chamber.fit`."""

import gc
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import astuple, fields
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from chamber.analysis.logged_protocol import logged_protocol
from chamber.config.errors import InputError, near_miss
from chamber.config.progress import progress
from chamber.core.bird.agent import Agent
from chamber.fitting.accuracy import scored_trials
from chamber.fitting.agent_file import agent_file
from chamber.fitting.choices.confidence import is_titration, standard_errors
from chamber.fitting.estimates import Estimate
from chamber.fitting.fitted_bird import FittedBird, Twins
from chamber.fitting.history.history import histories
from chamber.fitting.models import Agents, models_of
from chamber.io.find import Paths
from chamber.io.read import read
from chamber.io.run import Run
from chamber.io.text_table import TextTable
from chamber.io.write import log_name, new_files, refuse_existing
from chamber.io.write_tables import write_csv
from chamber.protocols.protocol import Protocol, ProtocolLike, protocol as load_protocol
from chamber.simulation.engine_choice import compiles
from chamber.simulation.study import whole_number
from chamber.simulation.workers import finished

if TYPE_CHECKING:
    from matplotlib.figure import Figure


MOST_STARTS = 1000
MOST_NAMED = 6
"""Subjects that one note names."""
PLOT_SEED = 2**40
"""Not one that users pick: a bird that shared a synthetic subject's seed would mimic it."""
_SCORES = ["subject", "agent", "choices", "parameters", "log_likelihood", "aic", "bic", "best"]


def fit(
    data: Run | pd.DataFrame | Paths,
    agents: Agents = "pigeon",
    *,
    fixed: Mapping[str, Any] = {},
    rig: str | Path | None = None,
    confidence: float = 0.95,
    starts: int = 5,
    skip_damaged: bool = False,
) -> Fit:
    """Fit one or more agents to each subject, by maximum likelihood.

    `data` is a run, a table of trials, or files for `chamber.read` with their `rig` file.
    `agents` is a name or an agent, a list of them, or a dict that gives each a label.
    Settings that are floats, or lists of them, or that have only a few values, are estimated, but
    for those that are given in `fixed`.
    """
    if not 0.5 <= confidence < 1:
        raise InputError(f"confidence is from 0.5 to below 1, such as 0.95, not {confidence}")
    whole_number("starts", starts, 1, MOST_STARTS)
    models = models_of(agents, fixed)
    if not isinstance(data, Run | pd.DataFrame):
        data = read(data, rig, skip_damaged)
    birds, z = [model.bird for model in models], standard_errors(data, confidence)
    jobs = [
        partial(FittedBird, model, history, z[history.subject], starts)
        for history in histories(data, compiled=any(map(compiles, birds)))
        for model in models
    ]
    return Fit(data, _results("Fits", jobs, birds), confidence)


class Fit:
    """Each agent fitted to each subject."""

    def __init__(self, data: Run | pd.DataFrame, fits: list[FittedBird], confidence: float) -> None:
        self._headers = data.headers if isinstance(data, Run) else []
        # Other runs are not kept, as their events are large and the plots need only the histories.
        self._titration = data.sessions if isinstance(data, Run) and is_titration(data) else None
        self._scored = scored_trials(data)
        self._fits, self.confidence = fits, confidence
        self._by_subject: dict[str, dict[str, FittedBird]] = {}
        for each in fits:
            self._by_subject.setdefault(each.subject, {})[each.model.label] = each
        self.subjects = list(self._by_subject)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Each parameter's `estimate`, its interval from `low` to `high`, and its `status`."""
        rows = [
            (each.subject, each.model.label, *astuple(estimate))
            for each in self._fits
            for estimate in each.estimates.values()
        ]
        return pd.DataFrame(rows, columns=["subject", "agent", *(f.name for f in fields(Estimate))])

    @cached_property
    def alternatives(self) -> pd.DataFrame:
        """Each setting with a few values: the best `value`, and its log likelihood's `lead`."""
        rows = [
            (each.subject, each.model.label, name, str(getattr(each.model.bird, name)), lead)
            for each in self._fits
            for name, lead in each.leads.items()
        ]
        return pd.DataFrame(rows, columns=["subject", "agent", "setting", "value", "lead"])

    @cached_property
    def notes(self) -> list[str]:
        """Plain statements of what could not be estimated, each with the subjects it concerns."""
        concerned: dict[str, dict[str, None]] = {}
        for each in self._fits:
            for note in each.notes():
                concerned.setdefault(note, {})[each.subject] = None
        return [f"{_named(list(subjects))}: {note}" for note, subjects in concerned.items()]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """How well each agent accounts for the choices. The `best` has the lowest `bic`."""
        rows = []
        for each in self._fits:
            if found := each.choices:
                lead = each.subject, each.model.label, int(each.history.choices.sum())
                scores = found.size, found.log_likelihood, found.aic, found.bic
                rows.append((*lead, *scores, each is self._best(each.subject)))
        return pd.DataFrame(rows, columns=_SCORES)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """`scores`, with the log likelihood of `held_out` sessions, beside that of `guessing`."""
        jobs = [each.choices.held_out for each in self._fits if each.choices]
        scores = _results("Held-out sessions", jobs, [each.model.bird for each in self._fits])
        guessing = [each.history.guessing for each in self._fits if each.choices]
        held_out = pd.DataFrame({"held_out": scores, "guessing": guessing}, dtype=float)
        return self.scores.drop(columns="best").join([held_out, self.scores["best"]])

    def bird(self, subject: str | None = None, agent: str | None = None) -> Agent:
        """Return a subject's fitted bird for `simulate`: that of `agent`, or else the best."""
        return self._usable(subject, agent).bird

    def plot(
        self,
        protocol: ProtocolLike | None = None,
        subject: str | None = None,
        agent: str | None = None,
        seed: int = PLOT_SEED,
    ) -> Figure:
        """Plot the subject's sessions beside the fitted bird's, simulated under `protocol`.

        A log simulated on a built-in procedure knows its own protocol.
        """
        from chamber.fitting.picture import picture

        chosen = self._usable(subject, agent)
        if not (twins := self._twins(chosen, load_protocol(protocol) if protocol else None, seed)):
            raise InputError("these data do not say what protocol they come from: name one")
        return picture(chosen, self._titration, twins)

    def statistics(self, protocol: ProtocolLike | None = None) -> pd.DataFrame:
        """Return each subject's rates, pauses, choices and accuracy, beside its best bird's.

        The bird is simulated under `protocol`, or under the one that a log knows. Failing both, it
        predicts each of the subject's pecks from those before, which is an easier test.
        """
        return _stacked(
            [best.statistics(twins, self._scored) for best, twins in self._simulated(protocol)]
        )

    def save(self, folder: str | Path, protocol: ProtocolLike | None = None) -> list[Path]:
        """Write the tables, each subject's best bird, and its plot if the protocol is known."""
        from chamber.fitting.picture import picture

        folder = Path(folder)
        tables = {folder / "estimates.csv": self.estimates}
        refuse_existing(tables)
        tables[folder / "comparison.csv"] = self.comparison
        if len(self.alternatives):
            tables[folder / "alternatives.csv"] = self.alternatives
        others, statistics = {}, []
        for best, twins in self._simulated(protocol):
            stem = log_name(best.subject, 0).rpartition("_session")[0]
            others[folder / f"{stem}.toml"] = agent_file(best, self.confidence, folder).encode()
            statistics.append(best.statistics(twins, self._scored))
            if twins:
                picture(best, self._titration, twins).savefig(
                    png := BytesIO(), format="png", dpi=100
                )
                others[folder / f"{stem}.png"] = png.getvalue()
                del twins
        if statistics:
            tables[folder / "statistics.csv"] = _stacked(statistics)
        with new_files(*tables, *others) as parts:
            for part, table in zip(parts, tables.values(), strict=False):
                write_csv(table, part)
            for part, content in zip(parts[len(tables) :], others.values(), strict=True):
                part.write_bytes(content)
        return [*tables, *others]

    def __repr__(self) -> str:
        chosen = [printed(self.alternatives, [])] * bool(len(self.alternatives))
        return printed(self.estimates, [*chosen, *self.notes])

    def _simulated(
        self, protocol: ProtocolLike | None
    ) -> Iterator[tuple[FittedBird, Twins | None]]:
        """Yield each subject's best bird, with its twins if they can be run."""
        given = load_protocol(protocol) if protocol else None
        for best in filter(None, map(self._best, self.subjects)):
            try:
                twins = self._twins(best, given, PLOT_SEED)
            except InputError as error:  # the fit itself stands
                warnings.warn(f"{best.subject} is not simulated: {error}", stacklevel=3)
                twins = None
            yield best, twins
            del twins
            gc.collect()  # a figure is full of cycles, and would keep its data to the end

    def _twins(self, fitted: FittedBird, protocol: Protocol | None, seed: int) -> Twins | None:
        """Run copies of a fitted bird on the protocol, or else on any that its logs know."""
        own = [each for each in self._headers if each["subject"] == fitted.subject]
        own.sort(key=lambda each: each["session"])
        if protocol := protocol or logged_protocol(own):
            return fitted.twins(protocol, [each.get("phase") for each in own], seed)
        return None

    def _best(self, subject: str) -> FittedBird | None:
        usable = [each for each in self._by_subject[subject].values() if each.usable]
        return min(usable, key=lambda each: each.choices.bic if each.choices else 0, default=None)

    def _usable(self, subject: str | None, agent: str | None) -> FittedBird:
        if subject is None and len(self.subjects) == 1:
            subject = self.subjects[0]
        if (name := str(subject)) not in self._by_subject:
            raise InputError(f"name one of the subjects; {near_miss(name, self.subjects)}")
        own = self._by_subject[name]
        if agent is not None and agent not in own:
            raise InputError(f"'{agent}' was not fitted; {near_miss(agent, own)}")
        chosen = own[agent] if agent else self._best(name) or next(iter(own.values()))
        if not chosen.usable:
            raise InputError(f"{name} has no fitted bird: {' '.join(chosen.notes())}")
        return chosen


def printed(table: pd.DataFrame, notes: list[str]) -> str:
    return "\n".join([str(TextTable.of_frame(table, len(table))), *notes])


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _named(subjects: list[str]) -> str:
    more = len(subjects) - MOST_NAMED
    return ", ".join(subjects[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _results[T](what: str, jobs: Sequence[Callable[[], T]], birds: list[Agent]) -> list[T]:
    """Return each job's result, in order. Compiled birds release the GIL, and so use threads."""
    results, shared_out = {}, len(jobs) > 1 and all(map(compiles, birds))
    with (
        progress(what, len(jobs)) as advance,
        closing(finished(jobs, "threads" if shared_out else "here")) as done,
    ):
        for job, result in done:
            results[id(job)] = result
            advance(1)
    return [results[id(job)] for job in jobs]
