"""A run from its arguments to its batches: what the command and `simulate` share."""

import json
import secrets
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from pathlib import Path

from chamber.config.errors import InputError, near_miss
from chamber.config.progress import progress
from chamber.core.bird.agent import Agent
from chamber.core.bird.hidden_state import hidden_names
from chamber.core.events import RECORDS
from chamber.io.files import blaming, content_of
from chamber.io.header import Header, log_header, parsed
from chamber.io.write import claimed, log_name, refuse_existing
from chamber.protocols.file import check_names
from chamber.protocols.protocol import Protocol
from chamber.simulation.batch import Batch
from chamber.simulation.birds import batches
from chamber.simulation.engine_choice import expected_sessions
from chamber.simulation.plan import Plan
from chamber.simulation.problems import Problems

MOST_BIRDS = 1_000_000
MOST_SESSIONS = 1_000_000


AgentLike = Agent | type[Agent] | str
Birds = int | Sequence[str] | None
"""How many, or their names."""


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} should be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)


def plan_of(
    protocol: Protocol,
    seed: int | None,
    sessions: int | None,
    record: str = "events",
    hidden: bool = False,
    birds: Birds = None,
) -> Plan:
    """Check a run's arguments, and pick a seed if there is none."""
    if record not in RECORDS:
        raise InputError(f"unknown record '{record}'; {near_miss(record, RECORDS)}")
    if sessions is not None:
        sessions = whole_number("sessions", sessions, 1, MOST_SESSIONS)
    return Plan(protocol, chosen_seed(seed), sessions, record, hidden, _names(birds, protocol))


def _names(birds: Birds, protocol: Protocol) -> tuple[str, ...]:
    """Name the birds to run. With `[birds]`, a number stands for the first so many."""
    designs = tuple(protocol.birds or filter(None, [protocol.bird]))
    if birds is None or not isinstance(birds, Iterable):
        if (
            designs
            and birds is not None
            and whole_number("birds", birds, 1, MOST_BIRDS) > len(designs)
        ):
            raise InputError(
                f"birds: [birds] has {len(designs)} to run, not {birds}; add rows to it"
            )
        return designs[:birds] if designs else ()
    names = tuple(str(name).strip() for name in ([birds] if isinstance(birds, str) else birds))
    try:
        check_names(names or [""])
    except InputError as error:
        raise InputError(f"birds: {error}") from None
    for name in (name for name in names if designs and name not in designs):
        raise InputError(f"birds: [birds] has no '{name}' to run; {near_miss(name, designs)}")
    return names


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(10**9)
    if not isinstance(seed, Integral) or not 0 <= seed < 2**128:
        raise InputError(f"seed should be a whole number, 0 or more, such as 1; not {seed!r:.40}")
    return int(seed)


def flock(
    protocol: Protocol, agent: AgentLike | Sequence[AgentLike] | None, birds: Birds
) -> list[Agent]:
    """Make one agent for each bird. `birds` is how many, or their names."""
    if protocol.birds:
        names = _names(birds, protocol)
        return [flock(protocol.birds[n], agent, len(names))[at] for at, n in enumerate(names)]
    if isinstance(birds, Sequence):
        birds = len(birds)
    given = agent if isinstance(agent, list | tuple) else [agent]
    agents = [each for one in given for each in _agents(protocol, one)]
    birds = whole_number("birds", len(agents) if birds is None else birds, 1, MOST_BIRDS)
    if len(agents) not in (1, birds):
        raise InputError(f"there are settings for {len(agents)} birds, but {birds} to run")
    return agents * (birds // len(agents))


def _agents(protocol: Protocol, agent: object) -> list[Agent]:
    if agent is None or isinstance(agent, str):
        return (protocol.changed({"agent.name": agent}) if agent else protocol).agents()
    agent = agent() if isinstance(agent, type) else agent
    if not isinstance(agent, Agent):
        raise InputError(f"an agent is a name or a chamber.Agent, not {agent!r}")
    return protocol.changed_agents(agent)


def run_study(
    plan: Plan, agents: list[Agent], engine: str, folder: Path | None
) -> Generator[Batch]:
    """Run the birds, with progress, and warn at the end of what did not go as planned."""
    if plan.hidden and len({tuple(hidden_names(agent)) for agent in agents}) > 1:
        raise InputError("hidden state can be logged only for birds whose state has the same parts")
    if plan.protocol.birds:
        plan = replace(plan, agents=dict(zip(plan.names, agents, strict=True)))
    problems = Problems()
    with (
        _in_folder(plan, len(agents), folder) as plan,
        progress("Sessions", expected_sessions(plan) * len(agents)) as advance,
    ):
        for batch in batches(plan, agents, engine, folder):
            problems.note(batch)
            advance(len(batch.sessions))
            yield batch
    problems.warn(stacklevel=5)


@contextmanager
def _in_folder(plan: Plan, birds: int, folder: Path | None) -> Iterator[Plan]:
    """Claim the folder, and yield the plan with each bird's earlier sessions there.

    A named bird that ran other protocols there goes on from their sessions.
    """
    if folder is None:
        yield plan
        return
    with claimed(folder):
        logs = defaultdict[str, list[Path]](list)
        for file in sorted(folder.glob("*_session-*")):
            logs[file.name.rpartition("_session-")[0].casefold()].append(file)
        names = map(plan.name_of, range(1, birds + 1) if logs else ())
        own = {
            name: logs[log_name(name, 0).rpartition("_session-")[0].casefold()] for name in names
        }
        earlier = {name: _earlier(plan, name, files) for name, files in own.items() if files}
        yield replace(plan, earlier=earlier)


def _earlier(plan: Plan, name: str, files: list[Path]) -> int:
    """Find the last session in these files. Refuse if the bird would only repeat them."""
    headers = []
    for file in (file for file in files if file.suffix == ".json"):
        with blaming(file):
            headers.append(log_header(parsed(content_of(file))))
    last = max(headers, key=lambda header: header["session"], default=Header())
    ran = json.loads(json.dumps(plan.protocol.birds.get(name, plan.protocol).resolved))
    if not plan.names or last.get("subject") != name or last.get("protocol") in (None, ran):
        refuse_existing(files)
    return last["session"]
