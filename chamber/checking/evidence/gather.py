"""The dry run itself."""

from chamber.checking.evidence.awkward import run_awkward
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.plausible import run_plausible
from chamber.progress import progress
from chamber.protocols.program import PROPOSED
from chamber.protocols.protocol import Protocol


def dry_run(protocol: Protocol, seed: int) -> DryRun:
    if PROPOSED in protocol.file.assumed:  # birds in a box that is wired by guess prove nothing
        return DryRun(protocol, seed, phases=[], birds=[])
    phases = [Evidence(protocol, phase, seed) for phase in protocol.phases]
    tried: dict[str, Evidence] = {}
    with progress("Checking", len(phases) + 1) as advance:
        for evidence in phases:
            twin = tried.setdefault(repr(evidence.phase.as_table() | {"name": ""}), evidence)
            if twin is evidence:
                run_awkward(evidence)
            evidence.awkward = twin.awkward
            advance(1)
        birds = list(run_plausible(protocol, seed, phases))
    for bird in birds:
        for evidence, stint in zip(phases, bird, strict=False):
            evidence.plausible.append(stint)
    return DryRun(protocol, seed, phases, birds)
