"""Which engine a run takes."""

import dataclasses

from chamber.config import plugins
from chamber.config.errors import InputError, PluginError, near_miss
from chamber.config.settings import Settings, same
from chamber.core.bird.agent import Agent
from chamber.core.tape import shared
from chamber.engines.compiled.shapes import Shape
from chamber.engines.compiler import can_compile, compiler_fault
from chamber.protocols.protocol import Phase
from chamber.simulation import engine
from chamber.simulation.chance import own_chance_only
from chamber.simulation.plan import Plan
from chamber.simulation.subject import Subject

ENGINES = ("auto", "simpy", "compiled")

LONG_RUN = 150_000
"""Pecks that take SimPy about as long as loading compiled code or starting other processes."""


def expected_sessions(plan: Plan) -> int:
    return plan.sessions or sum(
        phase.until.sessions or phase.until.min_sessions for phase in plan.protocol.phases
    )


def expected_pecks(plan: Plan) -> float:
    """A rough guess at one bird's pecks. It decides only how to run, never what comes out."""
    phases = plan.protocol.phases
    return expected_sessions(plan) * sum(map(_pecks_a_session, phases)) / len(phases)


def _pecks_a_session(phase: Phase) -> float:
    end = phase.end
    guesses = [40 * (end.rewards or 0), 4 * (end.trials or end.choices or 0), 2 * (end.time or 0)]
    return min(filter(None, guesses), default=100_000)


def batch_size(plan: Plan, writing: bool) -> int:
    """Events to make room for. A phase that fits one batch is quickest, as nothing is joined."""
    if plan.record == "sessions":
        return engine.COMPILED_BUDGET
    guess = 1 + 6 * expected_pecks(plan) / len(plan.protocol.phases)
    return int(min(guess, engine.COMPILED_BUDGET // (16 if writing else 1)))


def opts_in(part: Settings) -> bool:
    return bool(vars(type(part)).get("compiled"))


def compiles(part: Settings) -> bool:
    """Whether it asks to be compiled, and this computer can do that."""
    return opts_in(part) and can_compile()


def shape_for(plan: Plan, agent: Agent, name: str, pecks: float) -> Shape | None:
    """The compiled shape for this protocol and kind of bird, or None to run them on SimPy."""
    if name not in ENGINES:
        raise InputError(f"unknown engine '{name}'; {near_miss(name, ENGINES)}")
    parts = plan.protocol.phases[0].settings, agent
    refusers = [plugins.reference_to(type(part)) for part in parts if not opts_in(part)]
    if name == "compiled" and refusers:
        raise InputError(f"{refusers[0]} runs only on SimPy, until it says `compiled = True`")
    if name == "simpy" or refusers or (name == "auto" and pecks < LONG_RUN):
        return None
    if name == "compiled" and compiler_fault():
        raise InputError(
            f"{compiler_fault()}, so the compiled engine cannot run; use auto or simpy"
        )
    if not can_compile():
        return None
    shape = engine.sessions_shape(type(parts[0]), type(agent))
    if shape not in _compared and not all(plugins.is_built_in(type(part)) for part in parts):
        compare_engines(plan, agent, shape)
        _compared.add(shape)
    return shape


_compared: set[Shape] = set()


def compare_engines(plan: Plan, agent: Agent, shape: Shape) -> None:
    """Refuse a plug-in whose short run leaves another log or state on the two engines."""
    end = plan.protocol.phases[0].end
    short = {"end.trials": min(end.trials or 500, 500), "end.time": min(end.time or 1800, 1800)}
    trial = dataclasses.replace(
        plan, protocol=plan.protocol.changed(short), sessions=1, record="events"
    )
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
