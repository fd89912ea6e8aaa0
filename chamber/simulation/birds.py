"""Takes birds through a protocol, one batch of sessions at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from chamber.core.bird.agent import Agent
from chamber.engines.compiled.shapes import Shape
from chamber.simulation import engine
from chamber.simulation.batch import Batch
from chamber.simulation.chance import own_chance_only
from chamber.simulation.engine import Outcome
from chamber.simulation.engine_choice import batch_size, expected_pecks, shape_for, simpy_seconds
from chamber.simulation.plan import Plan
from chamber.simulation.subject import Subject
from chamber.simulation.workers import Place, can_be_sent, cores, finished, halt_cell
from chamber.simulation.yoking import yoke

LONG_RUN = 1.5
"""The seconds on SimPy that repay starting other processes."""


@dataclass(frozen=True)
class Runner:
    """Takes a bird one batch further, and writes the logs if there is a `folder`."""

    shapes: dict[type[Agent], Shape]
    """For the kinds of bird that are compiled."""
    folder: Path | None

    def __call__(self, subject: Subject) -> Outcome:
        outcome = self._step(subject)
        if self.folder is not None and len((batch := outcome.batch).sessions):
            from chamber.io.write import write_logs

            write_logs(self.folder, batch.headers(), batch.events, batch.files())
        return outcome

    def _step(self, subject: Subject) -> Outcome:
        if subject.plan.protocol.partners:
            yoke(subject, self._step)
        if shape := self.shapes.get(type(subject.agent)):
            budget = batch_size(subject.plan, writing=self.folder is not None)
            return engine.compiled(subject, shape, halt_cell(), budget)
        with own_chance_only(subject.agent, subject.procedure):
            return engine.on_simpy(subject, halt_cell())

    def batches(self, subjects: Iterable[Subject], place: Place) -> Iterator[Batch]:
        """Run the birds. Each one's batches come in order, but may be interleaved with others'."""
        more = deque[Callable[[], Outcome]]()
        jobs = (partial(self, subject) for subject in subjects)
        with closing(finished(jobs, place, more)) as outcomes:
            for _, outcome in outcomes:
                if len(outcome.batch.sessions):
                    yield outcome.batch
                if outcome.error:
                    raise outcome.error
                if not outcome.subject.finished:
                    more.append(partial(self, outcome.subject))


def batches(
    plan: Plan, agents: Sequence[Agent], engine_name: str, folder: Path | None = None
) -> Iterator[Batch]:
    """Run a bird for each agent, on the engine and the cores that suit them."""
    pecks = expected_pecks(plan) * len(agents)
    kinds = {type(agent): number for number, agent in enumerate(agents, 1)}
    found = {
        kind: shape_for(plan.for_bird(number), agents[number - 1], engine_name, pecks)
        for kind, number in kinds.items()
    }
    shapes = {kind: shape for kind, shape in found.items() if shape}
    subjects = (Subject(plan.for_bird(n), agent, n) for n, agent in enumerate(agents, 1))
    place: Place = "here"
    if shapes:  # even a lone bird gets a thread, so that the main one can take Ctrl-C and halt it
        place = "threads"
    elif min(cores(), len(agents)) > 1:
        first = plan.for_bird(1), agents[0]
        if simpy_seconds(*first, pecks) > LONG_RUN and can_be_sent(Subject(*first, 1)):
            place = "processes"
    return Runner(shapes, folder).batches(subjects, place)
