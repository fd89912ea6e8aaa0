"""`chamber.check`."""

from pathlib import Path

from chamber.checking import detectors, method
from chamber.checking.detectors.programs import program_mistakes
from chamber.checking.evidence import DryRun, dry_run
from chamber.checking.findings import ALL_NAMES, sorted_out
from chamber.checking.forecast import Forecast, forecast
from chamber.checking.result import Checked
from chamber.errors import InputError, near_miss
from chamber.protocols.program import PROPOSED
from chamber.protocols.protocol import Protocol, ProtocolLike, protocol as load_protocol
from chamber.simulation.study import chosen_seed


def check(protocol: ProtocolLike, *, rig: str | Path | None = None, seed: int = 1) -> Checked:
    """Dry-run a protocol: what will happen, and what can go wrong. Print the result to read it.

    The `seed` is fixed, so that a protocol gets the same verdict each time. A Med-PC program with
    no `rig` file is not run, and gets only the findings that its text shows.
    """
    protocol = load_protocol(protocol, rig=rig)
    for name in protocol.file.accept:
        if name not in ALL_NAMES:
            place = protocol.locate(("accept",))
            raise InputError(f"{place}: no finding is named '{name}'; {near_miss(name, ALL_NAMES)}")
    if PROPOSED in protocol.file.assumed:
        return _unrun(protocol, seed)
    run = dry_run(protocol, chosen_seed(seed))
    found = [f for detect in detectors.OF_A_PHASE for phase in run.phases for f in detect(phase)]
    found += [f for detect in detectors.OF_THE_STUDY for f in detect(run)]
    sample = next((s for stint in run.phases[0].stints for s in stint.sessions), None)
    return Checked(
        name=protocol.name,
        title=protocol.file.title,
        source=protocol.file.source,
        findings=sorted_out(found, protocol.file.accept),
        forecast=forecast(run),
        method=method.in_plain_words(protocol),
        assumed=protocol.file.assumed,
        first_trials=method.first_trials(sample) if sample else [],
        run=run,
    )


def _unrun(protocol: Protocol, seed: int) -> Checked:
    run = DryRun(protocol, chosen_seed(seed), phases=[], birds=[])
    findings = sorted_out(program_mistakes(run), protocol.file.accept)
    nothing = Forecast(birds=[], food_unit="", phases={}, study={}, extrapolated=False)
    return Checked(protocol.name, protocol.file.title, "", findings, nothing, [], [], [], run)
