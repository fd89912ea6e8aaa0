"""What a run is to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from chamber.core.bird.agent import Agent
from chamber.protocols.protocol import Protocol


@dataclass(frozen=True)
class Plan:
    """What all the birds of a run have in common."""

    protocol: Protocol
    seed: int
    sessions: int | None = None
    """Exactly so many: the protocol is cut short, or its last phase goes on."""
    record: str = "events"
    hidden: bool = False
    names: tuple[str, ...] = ()
    """The birds', unless they are just numbered."""
    earlier: Mapping[str, int] = field(default_factory=dict)
    """For a named bird, its sessions under other protocols, which these follow."""
    agents: Mapping[str, Agent] = field(default_factory=dict)
    """Those of the protocol's `[birds]`, for any bird that is yoked to one of them."""

    def name_of(self, number: int) -> str:
        return self.protocol.bird or (self.names[number - 1] if self.names else f"bird-{number}")

    def for_bird(self, number: int) -> Plan:
        """Return the plan with this bird's own protocol, if there is a design for each bird."""
        birds = self.protocol.birds
        return replace(self, protocol=birds[self.name_of(number)]) if birds else self
