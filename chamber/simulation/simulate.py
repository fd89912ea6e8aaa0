"""`chamber.simulate`."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from chamber.config.errors import InputError
from chamber.protocols.protocol import ProtocolLike, protocol as load_protocol
from chamber.simulation.engine_choice import expected_sessions
from chamber.simulation.simulated_run import SimulatedRun, bird_by_bird
from chamber.simulation.study import AgentLike, Birds, flock, plan_of, run_study


def simulate(
    protocol: ProtocolLike,
    agent: AgentLike | Sequence[AgentLike] | None = None,
    *,
    birds: Birds = None,
    sessions: int | None = None,
    seed: int | None = None,
    engine: str = "auto",
    record: str = "events",
    hidden: bool = False,
    out: str | Path | None = None,
) -> SimulatedRun:
    """Run simulated birds through a protocol.

    `agent` is the protocol's own unless given; a list gives each bird its own.
    `birds` is how many, or a list of their names.
    `sessions` is how many each bird runs: the protocol is cut short, or its last phase goes on.
    `record` says how much is kept: "events", "trials" or "sessions".
    `hidden` also logs the agent's state at each choice, as variables.
    `out` is a folder for each log as its session ends, so that an interrupted run keeps them.
    """
    if out is not None and record != "events":
        raise InputError('`out` writes event logs, and so needs record="events"')
    plan = plan_of(load_protocol(protocol), seed, sessions, record, hidden, birds)
    agents = flock(plan.protocol, agent, plan.names or birds)
    with closing(run_study(plan, agents, engine, None if out is None else Path(out))) as batches:
        return SimulatedRun(plan, bird_by_bird(batches), expected_sessions(plan) * len(agents))
