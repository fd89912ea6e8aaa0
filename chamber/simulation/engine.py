"""Runs a bird's next sessions, on either engine."""

import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from chamber.config import plugins
from chamber.config.errors import InputError
from chamber.core.bird.agent import Agent
from chamber.core.bird.senses import Senses
from chamber.core.box.apparatus import Apparatus
from chamber.core.box.chamber import Chamber
from chamber.core.box.recorder import Recorder
from chamber.core.clock import Clock
from chamber.core.procedure import Procedure
from chamber.core.session_loop import SessionLoop
from chamber.core.tape import Cells, Tape, shared
from chamber.engines.compile_later import compile_later
from chamber.engines.compiled.shapes import Shape, shape_of
from chamber.engines.simpy_clock import SimpyClock, watchdog
from chamber.simulation.batch import Batch
from chamber.simulation.subject import Subject

# The events in one batch: few enough for Ctrl-C and progress to respond, and to bound memory.
SIMPY_BUDGET = 50_000
COMPILED_BUDGET = 2**23


@dataclass(frozen=True)
class Outcome:
    """The bird, the sessions that it finished, and the error if one then stopped it."""

    subject: Subject
    batch: Batch
    error: BaseException | None = None


def sessions_shape(procedure: type[Procedure], agent: type[Agent]) -> Shape:
    """Return the layout of the session loop with this procedure and agent."""
    return (_kept_shape if _are_ours(procedure, agent) else _shape)(procedure, agent)


def compile_for_next_run(procedure: type[Procedure], agent: type[Agent]) -> None:
    """Compile this pair in the background once the process ends, unless one is a user's."""
    if _are_ours(procedure, agent):
        compile_later(SessionLoop, {Procedure: procedure, Agent: agent})


def _are_ours(*classes: type) -> bool:
    return all(map(plugins.is_built_in, classes))


def _shape(procedure: type[Procedure], agent: type[Agent]) -> Shape:
    return shape_of(SessionLoop, {Procedure: procedure, Agent: agent})


_kept_shape: Callable[..., Shape] = cache(_shape)


def on_simpy(
    subject: Subject,
    halt: Cells | None = None,
    budget: int = SIMPY_BUDGET,
    clock: SimpyClock | None = None,
) -> Outcome:
    """Run the next sessions in Python, up to about `budget` events."""
    clock = clock or SimpyClock(subject.plan.protocol.chamber.resolution)
    sessions = subject.prepare(clock, budget, 1024, halt or shared([0]))
    try:
        with watchdog(clock):
            sessions.run()
    except Exception as error:
        blamed = plugins.blame(_explained(error))
        blamed.__cause__ = blamed.__cause__ if blamed is error else error
        return Outcome(subject, subject.collect(sessions), blamed)
    except KeyboardInterrupt as interrupt:
        return Outcome(subject, subject.collect(sessions), interrupt)
    return _finish(subject, sessions)


def _explained(error: Exception) -> Exception:
    """Restate the obscure error that text gives, where the box takes a number."""
    file = traceback.extract_tb(error.__traceback__)[-1].filename
    if not (
        isinstance(error, TypeError) and file in map(inspect.getfile, (Chamber, Apparatus, Senses))
    ):
        return error
    cause = (
        'the box takes numbers: 3 and not "3 s", RED and not "red", LEFT | RIGHT and not a list, '
        "and a number or a word for a variable"
    )
    return InputError(cause).with_traceback(error.__traceback__)


def compiled(subject: Subject, shape: Shape, halt: Cells, budget: int) -> Outcome:
    """Run the next sessions compiled. If that gives up, nothing has changed, and Python goes on."""
    from chamber.engines.compiled import kernel

    streams = subject.apparatus_rng.bit_generator, subject.agent_rng.bit_generator
    states = [stream.state for stream in streams]
    clock = Clock(subject.plan.protocol.chamber.resolution)
    sessions = subject.prepare(clock, budget, budget + budget // 2 + 2**16, halt)
    recorder = sessions.apparatus.recorder
    while True:
        try:
            kernel.run_in_place(sessions, shape)
        except OverflowError:  # an integer has outgrown 64 bits
            return on_simpy(subject, halt)
        except kernel.GaveUp as gave_up:
            for stream, state in zip(streams, states, strict=True):
                stream.state = state
            if sessions.reached[0]:
                sessions.wanted, sessions.reached[0] = int(sessions.reached[0]), 0
            elif gave_up.at(Recorder.grow) and not recorder.is_frozen():
                recorder.grow()
            elif gave_up.at(Tape.grow):
                sessions.apparatus.tally.make_room()
            else:
                return on_simpy(subject, halt, budget=1)
        else:
            return _finish(subject, sessions)


def _finish(subject: Subject, sessions: SessionLoop) -> Outcome:
    batch = subject.collect(sessions)
    subject.move_on(sessions)
    batch.is_last = subject.finished
    return Outcome(subject, batch)
