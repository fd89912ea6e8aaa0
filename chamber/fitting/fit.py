"""`chamber.fit`."""

import operator
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple, fields
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
from scipy.special import ndtri

from chamber.birds.agent import Agent
from chamber.errors import InputError, near_miss
from chamber.fitting.choices import Estimate
from chamber.fitting.experience import experiences
from chamber.fitting.models import Agents, models_of
from chamber.fitting.subject import SubjectFit, agent_file
from chamber.logs.run import Run
from chamber.logs.write import log_name, new_files
from chamber.procedures.load import built_in_procedures
from chamber.progress import progress
from chamber.protocols.protocol import Protocol, ProtocolLike, protocol as load_protocol
from chamber.reading.find import Paths
from chamber.simulation.choose import opts_in
from chamber.simulation.cores import cores
from chamber.simulation.study import whole_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")

PLOT_SEED = 2**40
"""Not one that users pick: a bird that shared a synthetic subject's seed would mimic it."""


def fit(
    data: Run | pd.DataFrame | Paths,
    agents: Agents,
    *,
    fixed: Mapping[str, Any] = {},
    rig: str | Path | None = None,
    confidence: float = 0.95,
    starts: int = 5,
) -> "Fit":
    """Fit one or more agents to each subject, by maximum likelihood.

    `data` is a run, a table of trials, or files for `chamber.read` with their `rig` file.
    `agents` is a name or an agent, a list of them, or a dict that gives each a label.
    Every setting that is a `float` is estimated, but for those that are given in `fixed`.
    """
    if not 0.5 <= confidence < 1:
        raise InputError(f"confidence is from 0.5 to below 1, such as 0.95, not {confidence}")
    whole_number("starts", starts, 1, 1000)
    models = models_of(agents, fixed)
    if not isinstance(data, Run | pd.DataFrame):
        from chamber.reading.read import read

        data = read(data, rig)
    subjects = experiences(data, compiled=any(opts_in(model.bird) for model in models))
    z = float(ndtri((1 + confidence) / 2))
    jobs = [partial(SubjectFit, model, each, z, starts) for each in subjects for model in models]
    return Fit(data, _done("Fits", jobs, [model.bird for model in models]), confidence)


def _done(what: str, jobs: Sequence[Callable[[], T]], birds: list[Agent]) -> list[T]:
    """The jobs' results. Compiled birds let go of the GIL, so that threads can share the work."""
    threads, results = ThreadPoolExecutor(cores()), []
    each = threads.map if len(jobs) > 1 and all(map(opts_in, birds)) else map
    try:
        with progress(what, len(jobs)) as advance:
            for result in each(operator.call, jobs):
                results.append(result)
                advance(1)
    finally:
        threads.shutdown(cancel_futures=True)
    return results


class Fit:
    """Each agent fitted to each subject."""

    def __init__(self, data: Run | pd.DataFrame, fits: list[SubjectFit], confidence: float) -> None:
        self._data, self._fits, self.confidence = data, fits, confidence
        self.subjects = list(dict.fromkeys(each.subject for each in fits))
        self.notes = list(dict.fromkeys(note for each in fits for note in each.notes()))
        """Plain statements of what could not be estimated."""

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Each parameter's `estimate`, its interval from `low` to `high`, and its `status`."""
        rows = [(f.subject, f.model.label, *astuple(e)) for f in self._fits for e in f.estimates]
        return pd.DataFrame(rows, columns=["subject", "agent", *(f.name for f in fields(Estimate))])

    @cached_property
    def scores(self) -> pd.DataFrame:
        """How well each agent accounts for the choices. The `best` has the lowest `bic`."""
        rows = []
        for each in self._fits:
            if found := each.choices:
                lead = each.subject, each.model.label, int(each.experience.choices.sum())
                scores = found.size, found.log_likelihood, found.aic, found.bic
                rows.append((*lead, *scores, each is self._best(each.subject)))
        names = [
            "subject",
            "agent",
            "choices",
            "parameters",
            "log_likelihood",
            "aic",
            "bic",
            "best",
        ]
        return pd.DataFrame(rows, columns=names)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """`scores`, with the log likelihood of `held_out` sessions, beside that of `guessing`."""
        jobs = [each.choices.held_out for each in self._fits if each.choices]
        scores = _done("Held-out sessions", jobs, [each.model.bird for each in self._fits])
        guessing = [each.experience.guessing for each in self._fits if each.choices]
        held_out = pd.DataFrame({"held_out": scores, "guessing": guessing}, dtype=float)
        return self.scores.drop(columns="best").join([held_out, self.scores["best"]])

    def bird(self, subject: str | None = None, agent: str | None = None) -> Agent:
        """A subject's fitted pigeon, ready for `simulate`: of that `agent`, or else the best."""
        return self._usable(subject, agent).bird

    def plot(
        self,
        protocol: ProtocolLike | None = None,
        subject: str | None = None,
        agent: str | None = None,
        seed: int = PLOT_SEED,
    ) -> "Figure":
        """The subject's sessions beside the fitted bird's, simulated under `protocol`.

        A log simulated on a built-in procedure knows its own protocol.
        """
        from chamber.fitting.picture import side_by_side

        chosen = self._usable(subject, agent)
        if (protocol := protocol or self._protocol_of(chosen.subject)) is None:
            raise InputError("these data do not say what protocol they come from: name one")
        return side_by_side(chosen, self._data, protocol, seed)

    def save(self, folder: str | Path, protocol: ProtocolLike | None = None) -> list[Path]:
        """Write the tables, each subject's best bird, and its plot if the protocol is known."""
        from chamber.logs.summary import write_csv

        tables = {"estimates.csv": self.estimates, "comparison.csv": self.comparison}
        birds, pictures = {}, {}
        for best in filter(None, map(self._best, self.subjects)):
            stem = log_name(best.subject, 0).rpartition("_session")[0]
            birds[f"{stem}.toml"] = agent_file(best, self.confidence)
            if protocol or self._protocol_of(best.subject):
                pictures[f"{stem}.png"] = self.plot(protocol, best.subject)
        files = [Path(folder, name) for name in (*tables, *birds, *pictures)]
        with new_files(*files) as parts:
            for file, part in zip(files, parts, strict=True):
                if file.name in tables:
                    write_csv(tables[file.name], part)
                elif file.name in birds:
                    part.write_text(birds[file.name], encoding="utf-8")
                else:
                    pictures[file.name].savefig(part, format="png", dpi=100)
        return files

    def __repr__(self) -> str:
        table = self.estimates.to_string(index=False, float_format="{:.4g}".format, na_rep="")
        return "\n".join([table, *self.notes])

    @cached_property
    def _by_subject(self) -> dict[str, Sequence[SubjectFit]]:
        count = len(self._fits) // len(self.subjects)
        return {s: self._fits[i * count : (i + 1) * count] for i, s in enumerate(self.subjects)}

    def _best(self, subject: str) -> SubjectFit | None:
        usable = [each for each in self._by_subject[subject] if each.usable]
        return min(usable, key=lambda f: f.choices.bic if f.choices else 0.0, default=None)

    def _usable(self, subject: str | None, agent: str | None) -> SubjectFit:
        if subject is None and len(self.subjects) == 1:
            subject = self.subjects[0]
        if (name := str(subject)) not in self._by_subject:
            raise InputError(f"name one of the subjects; {near_miss(name, self.subjects)}")
        own = {each.model.label: each for each in self._by_subject[name]}
        if agent is not None and agent not in own:
            raise InputError(f"'{agent}' was not fitted; {near_miss(agent, own)}")
        chosen = own[agent] if agent else self._best(name) or next(iter(own.values()))
        if not chosen.usable:
            raise InputError(f"there is no fitted bird. {' '.join(chosen.notes())}")
        return chosen

    def _protocol_of(self, subject: str) -> Protocol | None:
        """The log's own, unless it needs other files: reading a log never runs a plug-in."""
        headers = self._data.headers if isinstance(self._data, Run) else []
        table = next((h.get("protocol") for h in headers if h["subject"] == subject), None)
        if isinstance(table, dict) and "extends" not in table:
            with suppress(InputError):
                if str(table.get("procedure")) in built_in_procedures():
                    return load_protocol(table)
        return None
