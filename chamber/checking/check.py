"""`chamber.check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from chamber.checking.detectors import detect
from chamber.checking.evidence.gather import dry_run
from chamber.checking.findings import ALL_NAMES, sorted_out
from chamber.checking.forecast import forecast
from chamber.checking.telling.first_trials import first_trials
from chamber.checking.telling.method import in_plain_words
from chamber.checking.telling.result import Result
from chamber.checking.telling.text import as_text
from chamber.errors import InputError, near_miss
from chamber.protocols.protocol import ProtocolLike, protocol as load_protocol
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
        from chamber.checking.telling.page import write_page  # it is slow to import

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
        title=protocol.file.title,
        source=protocol.file.source,
        findings=sorted_out(detect(run), protocol.file.accept),
        forecast=forecast(run),
        method=in_plain_words(protocol) if run.phases else [],
        assumed=protocol.file.assumed,
        first_trials=first_trials(run),
        run=run,
    )
