"""Takes birds through a protocol, one batch of sessions at a time."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from chamber.core.bird.agent import Agent
from chamber.engines.compiled.shapes import Shape
from chamber.simulation import engine
from chamber.simulation.batch import Batch
from chamber.simulation.chance import own_chance_only
from chamber.simulation.engine import Outcome
from chamber.simulation.engine_choice import (
    Pace,
    Work,
    batch_size,
    expected_pecks,
    opts_in,
    shape_for,
)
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

    def batches(
        self, subjects: Iterable[Subject], place: Place, pace: Pace | None = None
    ) -> Generator[Batch, None, list[Subject]]:
        """Run the birds. Each one's batches come in order, but may be interleaved with others'.

        Once `pace` says to compile, no more is begun, and the birds under way are returned.
        """

        def goes_on() -> bool:
            return not (pace and pace.should_compile)

        more, under_way, rest = deque[Callable[[], Outcome]](), list[Subject](), iter(subjects)
        begun = iter(lambda: next(rest, None) if goes_on() else None, None)
        with closing(finished((partial(self, each) for each in begun), place, more)) as outcomes:
            for _, outcome in outcomes:
                if len(outcome.batch.sessions):
                    yield outcome.batch
                if outcome.error:
                    raise outcome.error
                if pace:
                    pace.note(len(outcome.batch.sessions))
                if outcome.subject.finished:
                    continue
                if goes_on():
                    more.append(partial(self, outcome.subject))
                else:
                    under_way.append(outcome.subject)
        return under_way


def batches(
    plan: Plan, agents: Sequence[Agent], engine_name: str, folder: Path | None = None
) -> Iterator[Batch]:
    """Run a bird for each agent, on the engine and the cores that suit them."""
    pecks = expected_pecks(plan) * len(agents)
    kinds = {type(agent): (number, agent) for number, agent in enumerate(agents, 1)}
    works = [Work(plan.for_bird(number), agent, pecks) for number, agent in kinds.values()]
    subjects: Iterable[Subject] = (
        Subject(plan.for_bird(number), agent, number) for number, agent in enumerate(agents, 1)
    )
    if not (shapes := _shapes(works, engine_name)):
        can_switch = all(map(opts_in, [plan.protocol.phases[0].settings, *agents]))
        pace = Pace(plan, agents) if engine_name == "auto" and can_switch else None
        place = _place_for_simpy(works[0], len(agents))
        under_way = yield from Runner({}, folder).batches(subjects, place, pace)
        if not (pace and pace.should_compile):
            return
        subjects = chain(under_way, subjects)
        shapes = _shapes(works, "compiled")
    # Even a lone bird gets a thread, so that the main one can take Ctrl-C and halt it.
    yield from Runner(shapes, folder).batches(subjects, "threads")


def _shapes(works: list[Work], engine_name: str) -> dict[type[Agent], Shape]:
    """Find the compiled shape of each kind of bird that is to have one."""
    return {type(work.agent): shape for work in works if (shape := shape_for(work, engine_name))}


def _place_for_simpy(work: Work, birds: int) -> Place:
    is_long = min(cores(), birds) > 1 and work.simpy_seconds > LONG_RUN
    return "processes" if is_long and can_be_sent(Subject(work.plan, work.agent, 1)) else "here"
