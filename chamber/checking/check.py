"""`chamber.check`."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from chamber.checking import phrases
from chamber.checking.detectors import detect
from chamber.checking.differences import differences
from chamber.checking.evidence.awkward import run_awkward
from chamber.checking.evidence.paced import run_paced
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.plausible import run_plausible
from chamber.checking.findings import ALL_NAMES, RENAMED, sorted_out
from chamber.checking.forecast import forecast
from chamber.checking.output.first_trials import first_trials
from chamber.checking.output.method import in_plain_words
from chamber.checking.output.result import Result
from chamber.checking.output.text import as_text
from chamber.config.errors import InputError, near_miss
from chamber.config.progress import progress
from chamber.protocols.protocol import (
    Phase,
    Protocol,
    ProtocolLike,
    is_program,
    protocol as load_protocol,
)
from chamber.simulation.study import chosen_seed


class Checked(Result):
    """What `check` found. Print it to read it."""

    def __repr__(self) -> str:
        return as_text(self)

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        compared = [each._asdict() | {"text": str(each)} for each in self.differences or []]
        return {
            "ok": self.ok,
            "seed": self.run.seed,
            "name": self.name,
            "title": self.title,
            "source": self.source,
            "findings": [asdict(finding) for finding in self.findings],
            "contingencies": [each.as_dict() for each in self.contingencies],
            **({} if self.differences is None else {"differences": compared}),
            "forecast": asdict(self.forecast),
            "method": self.method,
            "assumed": self.assumed,
            "first_trials": self.first_trials,
        }

    def save(self, folder: str | Path) -> Path:
        """Write the HTML report in `folder`, and return its path."""
        from chamber.checking.output.page import write_page  # it is slow to import

        return write_page(self, Path(folder))


def check(
    protocol: ProtocolLike,
    *,
    against: ProtocolLike | None = None,
    rig: str | Path | None = None,
    seed: int = 1,
) -> Checked:
    """Dry-run a protocol: what it does, and what can go wrong. Print the result to read it.

    With another protocol or program to hold it `against`, also list how the two differ. The `rig`
    file serves whichever is a Med-PC program; with none, a program runs on a proposed one.
    The `seed` is fixed, so that a protocol gets the same verdict each time.
    """
    is_for_old = is_program(against)
    protocol = load_protocol(protocol, rig=rig if is_program(protocol) or not is_for_old else None)
    old = None if against is None else load_protocol(against, rig=rig if is_for_old else None)
    accepted = [RENAMED.get(name, name) for name in protocol.file.accept]
    for name in (name for name in accepted if name not in ALL_NAMES):
        place = protocol.locate(("accept",))
        raise InputError(f"{place}: no finding is named '{name}'; {near_miss(name, ALL_NAMES)}")
    runs = dry_runs(protocol, chosen_seed(seed))
    phases = {evidence.label: evidence for run in runs for evidence in run.phases}
    return Checked(
        name=protocol.name,
        title=protocol.title,
        source=protocol.file.source,
        findings=sorted_out((finding for run in runs for finding in detect(run)), accepted),
        contingencies=[
            replace(found, phase=label)
            for label, evidence in phases.items()
            for found in evidence.contingencies
        ],
        against=old.name if old else "",
        differences=None if old is None else differences(old, runs),
        forecast=forecast(runs),
        method=in_plain_words(protocol),
        assumed=protocol.file.assumed,
        first_trials=first_trials(runs[0]),
        protocol=protocol,
        runs=runs,
    )


def dry_runs(protocol: Protocol, seed: int) -> list[DryRun]:
    """Run the birds through each design. Those that differ only in their order count as one."""
    designs: dict[tuple[str, ...], Protocol] = {}
    for each in protocol.birds.values() or [protocol]:
        designs.setdefault(tuple(sorted(map(_content, each.phases))), each)
    runs, tried = [], dict[str, Evidence]()
    with progress("Checking", sum(len(each.phases) + 1 for each in designs.values())) as advance:
        for design in designs.values():
            phases = list(_phases(protocol, design, seed))
            for evidence in phases:
                twin = tried.setdefault(_content(evidence.phase), evidence)
                if twin is evidence:
                    run_awkward(evidence)
                    run_paced(evidence)
                evidence.awkward, evidence.paced = twin.awkward, twin.paced
                evidence.follow_ups, evidence.contingencies = twin.follow_ups, twin.contingencies
                advance(1)
            birds = list(run_plausible(design, seed, phases))
            for bird in birds:
                for evidence, probe in zip(phases, bird, strict=False):
                    evidence.plausible.append(probe)
            runs.append(DryRun(design, seed, phases, birds))
            advance(1)
    return runs


def _content(phase: Phase) -> str:
    return repr(phase.as_table() | {"name": ""})


def _phases(protocol: Protocol, design: Protocol, seed: int) -> Iterator[Evidence]:
    """Yield a design's phases, each labelled with its name and, if they differ in it, its birds."""
    for phase in design.phases:
        versions = {
            bird: _content(each)
            for bird, own in protocol.birds.items()
            for each in own.phases
            if each.name == phase.name
        }
        alike = [bird for bird, content in versions.items() if content == _content(phase)]
        others = [each.phases for each in protocol.birds.values()] or [design.phases]
        label = [phase.name] * (len({each.name for own in others for each in own}) > 1)
        if len(alike) < len(versions):
            label.append(phrases.listed(alike))
        yield Evidence(design, phase, seed, " for ".join(label))
