"""All that can be measured of a protocol, from its logs alone."""

from chamber.checking.contingencies.contingency import Contingency
from chamber.checking.contingencies.ending import endings
from chamber.checking.contingencies.outputs import outputs
from chamber.checking.contingencies.rules import rules
from chamber.checking.contingencies.timeline import Timeline


def measure(timeline: Timeline) -> list[Contingency]:
    """Return the rules under each stimulus, what each output does, and what ends a session."""
    return [*rules(timeline), *outputs(timeline), *endings(timeline)]
