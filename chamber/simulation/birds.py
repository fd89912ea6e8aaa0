"""Spreads birds over the cores: threads for compiled code, processes for SimPy."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from chamber.config.errors import number_in
from chamber.core.bird.agent import Agent
from chamber.core.tape import Cells, shared
from chamber.engines.compiled.shapes import Shape
from chamber.simulation import engine
from chamber.simulation.batch import Batch
from chamber.simulation.engine import Outcome
from chamber.simulation.engine_choice import LONG_RUN, batch_size, expected_pecks, shape_for
from chamber.simulation.subject import Plan, Subject


def cores() -> int:
    """Those that this process may use, unless CHAMBER_CORES says how many."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return int(number_in("CHAMBER_CORES", least=1) or len(allowed) or os.cpu_count() or 1)


@contextmanager
def halting_threads(count: int) -> Iterator[tuple[Executor, Cells]]:
    """Threads, and the cell that stops their birds on the way out, as after Ctrl-C."""
    halt = shared([0])
    with ThreadPoolExecutor(count) as threads:
        try:
            yield threads, halt
        finally:
            halt[0] = 1.0


@dataclass(frozen=True)
class Worker:
    """Takes a bird one batch further, and writes the logs if there is a `folder`."""

    shapes: dict[type[Agent], Shape]
    folder: Path | None
    halt: Cells | None = None

    def __call__(self, subject: Subject) -> Outcome:
        if (shape := self.shapes.get(type(subject.agent))) and self.halt:
            budget = batch_size(subject.plan, writing=self.folder is not None)
            step = engine.compiled(subject, shape, self.halt, budget)
        else:
            step = engine.on_simpy(subject, self.halt)
        if self.folder is not None and len(step.batch.sessions):
            from chamber.io.write import write_logs

            write_logs(self.folder, step.batch.headers(), step.batch.events, step.batch.files())
        return step

    def to_the_end(self, subject: Subject) -> Iterator[Batch]:
        while not subject.finished:
            yield from _outcome(self(subject))


def batches(
    plan: Plan, agents: Sequence[Agent], engine_name: str, folder: Path | None = None
) -> Iterator[Batch]:
    """Run a bird for each agent. A bird's batches come in order; the birds' are interleaved."""
    pecks = expected_pecks(plan) * len(agents)
    kinds = {type(agent): agent for agent in agents}
    found = {kind: shape_for(plan, agent, engine_name, pecks) for kind, agent in kinds.items()}
    shapes = {kind: shape for kind, shape in found.items() if shape}
    subjects = (Subject(plan, agent, number) for number, agent in enumerate(agents, 1))
    workers = min(cores(), len(agents))
    if shapes:
        # Even a lone bird gets a thread, so that the main one can take Ctrl-C and halt it.
        with halting_threads(workers) as (threads, halt):
            yield from _shared_out(subjects, Worker(shapes, folder, halt), threads, workers)
    elif workers > 1 and pecks > 2 * LONG_RUN and can_be_sent(Subject(plan, agents[0], 1)):
        from loky import get_reusable_executor

        processes = get_reusable_executor(workers)
        yield from _shared_out(subjects, Worker({}, folder), processes, workers)
    else:
        for subject in subjects:
            yield from Worker({}, folder).to_the_end(subject)


def can_be_sent(work: object) -> bool:
    from loky.backend.reduction import dumps

    try:
        dumps(work)
    except Exception:  # it holds an open file or the like, and so runs here
        return False
    return True


def _shared_out(
    subjects: Iterator[Subject], worker: Worker, executor: Executor, workers: int
) -> Iterator[Batch]:
    running: set[Future[Outcome]] = {
        executor.submit(worker, s) for s in islice(subjects, 2 * workers)
    }
    try:
        while running:
            finished, running = wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
            for future in finished:
                step = future.result()
                following = next(subjects, None) if step.subject.finished else step.subject
                if following and not step.error:
                    running.add(executor.submit(worker, following))
                yield from _outcome(step)
    finally:
        for future in running:
            future.cancel()


def _outcome(step: Outcome) -> Iterator[Batch]:
    if len(step.batch.sessions):
        yield step.batch
    if step.error:
        raise step.error
