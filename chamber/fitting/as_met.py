"""A protocol as one subject met it, on which copies of its fitted bird can be run."""

from collections.abc import Sequence
from itertools import groupby

from chamber.config.errors import InputError, near_miss
from chamber.protocols.protocol import Protocol, protocol as load_protocol


def as_met(protocol: Protocol, subject: str, phases: Sequence[str | None]) -> Protocol:
    """Return the subject's own protocol, for any number of birds of any agent.

    If the protocol has each session's phase among its own, they last just as long as they did.
    """
    if protocol.birds:
        if subject not in (rows := protocol.file.birds):
            raise InputError(f"[birds] has no '{subject}'; {near_miss(subject, rows)}")
        protocol = protocol.for_bird(subject)
    if protocol.partners:
        raise InputError(f"its food was yoked to that of {', '.join(protocol.partners)}")
    table = protocol.resolved | {"procedure": protocol.file.procedure}
    known = {each["name"]: each for each in table["phases"]}
    if phases and known.keys() >= set(phases):
        table["order"], table["phases"] = (
            [],
            [
                known[name] | {"name": f"{number}. {name}", "until": {"sessions": len(list(days))}}
                for number, (name, days) in enumerate(groupby(phases), 1)
            ],
        )
    return load_protocol(table)
