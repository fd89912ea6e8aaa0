"""Which engine a run takes. The estimates here decide how it is run, never what comes out."""

import time
import timeit
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from chamber.config import plugins
from chamber.config.errors import InputError, PluginError, near_miss
from chamber.config.settings import Settings, same
from chamber.core.bird.agent import Agent
from chamber.core.procedure import Procedure
from chamber.core.tape import shared
from chamber.engines.compiled.shapes import Shape
from chamber.engines.compiler import can_compile, compiler_fault, is_compiled, is_loaded
from chamber.protocols.protocol import Phase
from chamber.simulation import engine
from chamber.simulation.chance import own_chance_only
from chamber.simulation.plan import Plan
from chamber.simulation.subject import Subject
from chamber.simulation.workers import cores

ENGINES = ("auto", "simpy", "compiled")

# The seconds that things take on one computer. `benchmarks/auto.py` shows how well they choose.
_A_PECK = 6e-6
_TO_START_PROCESSES = 0.7
_TO_LOAD_CODE = 0.6
_TO_COMPILE_A_BYTE = 2.7e-4
_TO_SUM_SQUARES = 1.8e-4
_BETWEEN_LOOKS = 1.5

_spent = defaultdict[tuple[type, type], float](float)
"""For each procedure and agent, the seconds on SimPy that `auto` has been asked for so far."""


def expected_sessions(plan: Plan) -> int:
    return plan.sessions or sum(
        phase.until.sessions or phase.until.min_sessions for phase in plan.protocol.phases
    )


def expected_pecks(plan: Plan) -> float:
    """Guess one bird's pecks from the end rules alone."""
    phases = plan.protocol.phases
    return expected_sessions(plan) * sum(map(_pecks_a_session, phases)) / len(phases)


def _pecks_a_session(phase: Phase) -> float:
    end = phase.end
    guesses = [40 * (end.rewards or 0), 4 * (end.trials or end.choices or 0), 2 * (end.time or 0)]
    return min(filter(None, guesses), default=100_000)


@dataclass
class Work:
    """A run of about so many `pecks`, by birds like this `agent`."""

    plan: Plan
    agent: Agent
    pecks: float

    @cached_property
    def simpy_seconds(self) -> float:
        """An estimate of SimPy's time on one core. One session is timed, if it is a small part.

        Only code that can be compiled is timed, since other code may do more than work the box.
        """
        first, has_partners = self.plan.protocol.phases[0], self.plan.protocol.partners
        share = _pecks_a_session(first) / self.pecks
        is_small = share <= 0.1 and _pecks_a_session(first) <= 20_000
        if not (is_small and opts_in(first.settings) and opts_in(self.agent)) or has_partners:
            return self.pecks * _A_PECK
        subject = Subject(replace(self.plan, sessions=1), self.agent, 1)
        started = time.thread_time()
        if isinstance(error := engine.on_simpy(subject).error, KeyboardInterrupt):
            raise error  # the run itself will meet any other
        return (time.thread_time() - started) / share / _slowness()


def _slowness() -> float:
    """Measure how many times slower this computer is than the one of the figures above."""
    times = timeit.repeat("sum(n * n for n in range(5000))", number=1, repeat=3)
    return min(times) / _TO_SUM_SQUARES


def batch_size(plan: Plan, writing: bool) -> int:
    """Return how many events to make room for. A phase is quickest if it fits one batch."""
    if plan.record == "sessions":
        return engine.COMPILED_BUDGET
    guess = 1 + 6 * expected_pecks(plan) / len(plan.protocol.phases)
    return int(min(guess, engine.COMPILED_BUDGET // (16 if writing else 1)))


def opts_in(part: Settings) -> bool:
    return bool(vars(type(part)).get("compiled"))


def compiles(part: Settings) -> bool:
    """Whether it asks to be compiled, and this computer can do that."""
    return opts_in(part) and can_compile()


def shape_for(work: Work, name: str) -> Shape | None:
    """Return the shape to compile for this work on the engine `name`, or None to use SimPy."""
    if name not in ENGINES:
        raise InputError(f"unknown engine '{name}'; {near_miss(name, ENGINES)}")
    parts = work.plan.protocol.phases[0].settings, work.agent
    refusers = [plugins.reference_to(type(part)) for part in parts if not opts_in(part)]
    if name == "compiled" and refusers:
        raise InputError(f"{refusers[0]} runs only on SimPy, until it says `compiled = True`")
    if name == "simpy" or refusers or (name == "auto" and not _pays(work)):
        return None
    if name == "compiled" and compiler_fault():
        raise InputError(
            f"{compiler_fault()}, so the compiled engine cannot run; use auto or simpy"
        )
    shape = engine.sessions_shape(type(parts[0]), type(work.agent))
    if shape not in _compared and not all(plugins.is_built_in(type(part)) for part in parts):
        compare_engines(work.plan, work.agent, shape)
        _compared.add(shape)
    return shape


def _pays(work: Work) -> bool:
    """Whether compiled code would be ready before SimPy had finished.

    Earlier runs in this process count too, since a loop of short runs is a long one.
    """
    classes = type(work.plan.protocol.phases[0].settings), type(work.agent)
    if is_loaded() and is_compiled(engine.sessions_shape(*classes)):
        return True
    seconds, workers = work.simpy_seconds, min(cores(), work.pecks / expected_pecks(work.plan))
    _spent[classes] += min(seconds, _TO_START_PROCESSES + seconds / workers)
    return _is_ready_within(_spent[classes], *classes)


def _is_ready_within(seconds: float, procedure: type[Procedure], agent: type[Agent]) -> bool:
    """Whether this pair's code can be loaded or compiled in so many seconds.

    If it could only be loaded, and is our own, it is compiled for the next run.
    """
    if seconds < _TO_LOAD_CODE or not can_compile():
        return False
    shape = engine.sessions_shape(procedure, agent)
    size = sum(len(method.__code__.co_code) for method in shape.methods)
    if is_compiled(shape) or seconds > size * _TO_COMPILE_A_BYTE:
        return True
    engine.compile_for_next_run(procedure, agent)
    return False


class Pace:
    """Follows a run that `auto` began on SimPy, in case it is far longer than it first seemed."""

    def __init__(self, plan: Plan, agents: Sequence[Agent]) -> None:
        self._procedure = type(plan.protocol.phases[0].settings)
        self._agents = set(map(type, agents))
        self._expected, self._done = expected_sessions(plan) * len(agents), 0
        self._began, self._next_look = time.monotonic(), _BETWEEN_LOOKS
        self.should_compile = False

    def note(self, sessions: int) -> None:
        """Count finished sessions, and judge whether the rest would be done sooner compiled."""
        self._done += sessions
        spent = time.monotonic() - self._began
        if spent > self._next_look and self._done:
            self._next_look = spent + _BETWEEN_LOOKS
            # Past the sessions that were expected, the best guess is as long again.
            left = spent * (self._expected / self._done - 1 if self._done < self._expected else 1)
            seconds = left / len(self._agents) / _slowness()
            self.should_compile |= all(
                _is_ready_within(seconds, self._procedure, agent) for agent in self._agents
            )


_compared: set[Shape] = set()


def compare_engines(plan: Plan, agent: Agent, shape: Shape) -> None:
    """Refuse a plug-in whose short run leaves another log or state on the two engines."""
    end = plan.protocol.phases[0].end
    short = {"end.trials": min(end.trials or 500, 500), "end.time": min(end.time or 1800, 1800)}
    trial = replace(plan, protocol=plan.protocol.changed(short), sessions=1, record="events")
    subject = Subject(trial, agent, 1)
    with own_chance_only(subject.agent, subject.procedure):
        slow = engine.on_simpy(subject)
    if slow.error:
        raise slow.error
    fast = engine.compiled(Subject(trial, agent, 1), shape, shared([0]), 2**16)
    a, b = ((s.batch.events, s.subject.agent, s.subject.procedure) for s in (slow, fast))
    if fast.error or not same(a, b):
        parts = slow.subject.agent, slow.subject.procedure
        users = [type(part) for part in parts if not plugins.is_built_in(type(part))]
        raise PluginError(
            f"{' with '.join(map(plugins.reference_to, users))} behaves differently when "
            "compiled. Take chance only from the `rng` given, or leave out `compiled = True`"
        )
