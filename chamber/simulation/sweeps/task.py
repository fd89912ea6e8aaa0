"""A share of a sweep that one worker runs, wherever it is."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from chamber.config import plugins
from chamber.config.errors import InputError
from chamber.engines.compiled.shapes import Shape
from chamber.io.run import Run
from chamber.simulation import engine
from chamber.simulation.batch import Batch
from chamber.simulation.birds import Runner
from chamber.simulation.engine_choice import expected_pecks
from chamber.simulation.plan import Plan
from chamber.simulation.problems import Problems
from chamber.simulation.simulated_run import SimulatedRun
from chamber.simulation.subject import Subject
from chamber.simulation.sweeps.cells import Cell

Measure = Callable[[Run], pd.DataFrame | Mapping[str, Any] | float]

# Rough costs in seconds. They decide how work is shared out, never what comes of it.
TASK_SECONDS = 0.1
BIRD_SECONDS = 5e-4
MEASURE_SECONDS = 0.01
PECK_SECONDS = {True: 2e-8, False: 8e-6}
FEWEST_TASKS = 64


@dataclass(frozen=True)
class Bird:
    index: int
    """The place of its cell among the sweep's."""
    cell: Cell
    replicate: int
    compiled: bool

    def seconds(self) -> float:
        return expected_pecks(self.cell.plan) * PECK_SECONDS[self.compiled]


@dataclass(frozen=True)
class Task:
    birds: list[Bird]
    measure: Measure | None
    sweep: str
    """Tells this sweep from an earlier one, since which a user's code may have changed."""

    def __call__(self) -> pd.DataFrame:
        """Run the birds, and return their rows. Any problems travel in the table's `attrs`."""
        problems = Problems()
        runs = (self._batches(bird, problems) for bird in self.birds)
        plan = self.birds[0].cell.plan
        if self.measure:
            parts = [_measured(self.measure, _as_run(plan, batches)) for batches in runs]
            table = pd.concat(parts, ignore_index=True)
            owners = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        else:  # as one run, because making a table costs more than simulating a small bird
            together = [
                replace(batch, about={**batch.about, "subject": str(number)})
                for number, batches in enumerate(runs)
                for batch in batches
            ]
            table = getattr(_as_run(plan, together), plan.record)
            owners = table["subject"].cat.codes.to_numpy()
        lead = np.array([(bird.index, bird.replicate) for bird in self.birds])[owners]
        table = table.drop(columns="subject", errors="ignore")
        table = pd.concat([pd.DataFrame(lead, columns=["cell", "replicate"]), table], axis=1)
        table.attrs = {"problems": asdict(problems)}
        return table

    def _batches(self, bird: Bird, problems: Problems) -> list[Batch]:
        plan = bird.cell.plan
        if plan.protocol.bird:  # its chances go by its name, so each replicate needs its own seed
            plan = replace(plan, seed=plan.seed + bird.replicate - 1)
        agent = bird.cell.agents[(bird.replicate - 1) % len(bird.cell.agents)]
        subject, classes = Subject(plan, agent, bird.replicate), bird.cell.classes
        shapes = {type(subject.agent): _shape(self.sweep, classes)} if bird.compiled else {}
        batches = list(Runner(shapes, None).batches([subject], "here"))
        for batch in batches:
            problems.note(batch)
        return batches


def _as_run(plan: Plan, batches: list[Batch]) -> Run:
    return SimulatedRun(plan, batches, sum(len(batch.sessions) for batch in batches))


@lru_cache(maxsize=64)
def _shape(sweep: str, classes: tuple[Any, Any]) -> Shape:
    return engine.sessions_shape(*classes)


def _measured(measure: Measure, run: Run) -> pd.DataFrame:
    try:
        result = measure(run)
    except Exception as error:
        raise plugins.blame(error) from error
    if isinstance(result, pd.DataFrame):
        result = result.reset_index(drop=not any(result.index.names))
    elif isinstance(result, Mapping | pd.Series):
        result = pd.DataFrame([dict(result)])
    elif np.isscalar(result):
        result = pd.DataFrame({"value": [result]})
    else:
        raise InputError(f"measure: should give a DataFrame, a dict or a number, not {result!r}")
    return result


def tasks_of(birds: list[Bird], measure: Measure | None, sweep: str) -> Iterator[Task]:
    """Group the birds into tasks that are worth sending.

    Neither the workers nor the engine matter, since both may differ when a sweep is resumed.
    """
    pecks = sum(expected_pecks(bird.cell.plan) for bird in birds)
    a_peck = np.clip(FEWEST_TASKS * TASK_SECONDS / pecks, PECK_SECONDS[True], PECK_SECONDS[False])
    share: list[Bird] = []
    seconds = 0.0
    for bird in birds:
        if share and (seconds >= TASK_SECONDS or not _same_columns(share[0], bird)):
            yield Task(share, measure, sweep)
            share, seconds = [], 0.0
        share.append(bird)
        seconds += expected_pecks(bird.cell.plan) * a_peck
        seconds += MEASURE_SECONDS if measure else BIRD_SECONDS
    yield Task(share, measure, sweep)


def _same_columns(*birds: Bird) -> bool:
    a, b = (bird.cell.plan.protocol for bird in birds)
    return a is b or (a.chamber.ports == b.chamber.ports and a.variables == b.variables)
