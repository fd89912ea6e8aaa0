"""`chamber.check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from chamber.checking.detectors import detect
from chamber.checking.evidence.awkward import run_awkward
from chamber.checking.evidence.paced import run_paced
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.plausible import run_plausible
from chamber.checking.findings import ALL_NAMES, sorted_out
from chamber.checking.forecast import forecast
from chamber.checking.output.first_trials import first_trials
from chamber.checking.output.method import in_plain_words
from chamber.checking.output.result import Result
from chamber.checking.output.text import as_text
from chamber.config.errors import InputError, near_miss
from chamber.config.progress import progress
from chamber.protocols.program import PROPOSED
from chamber.protocols.protocol import Protocol, ProtocolLike, protocol as load_protocol
from chamber.simulation.study import chosen_seed


class Checked(Result):
    """What `check` found. Print it to read it."""

    def __repr__(self) -> str:
        return as_text(self)

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "ok": self.ok,
            "seed": self.run.seed,
            "name": self.name,
            "title": self.title,
            "source": self.source,
            "findings": [asdict(finding) for finding in self.findings],
            "forecast": asdict(self.forecast),
            "method": self.method,
            "assumed": self.assumed,
            "first_trials": self.first_trials,
        }

    def save(self, folder: str | Path) -> Path:
        """Write the HTML report in `folder`, and return its path."""
        from chamber.checking.output.page import write_page  # it is slow to import

        return write_page(self, Path(folder))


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
    run = dry_run(protocol, chosen_seed(seed))
    return Checked(
        name=protocol.name,
        title=protocol.title,
        source=protocol.file.source,
        findings=sorted_out(detect(run), protocol.file.accept),
        forecast=forecast(run),
        method=in_plain_words(protocol) if run.phases else [],
        assumed=protocol.file.assumed,
        first_trials=first_trials(run),
        run=run,
    )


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
                run_paced(evidence)
            evidence.awkward, evidence.paced = twin.awkward, twin.paced
            evidence.contingencies = twin.contingencies
            advance(1)
        birds = list(run_plausible(protocol, seed, phases))
    for bird in birds:
        for evidence, probe in zip(phases, bird, strict=False):
            evidence.plausible.append(probe)
    return DryRun(protocol, seed, phases, birds)
