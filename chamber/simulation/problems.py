"""What did not go as planned in a run or a sweep, to warn of once it is over."""

import warnings
from dataclasses import dataclass, field

from chamber.controllers.controller import ProgramWarning
from chamber.core.box.ending import STALL_HOURS
from chamber.core.events import STALLED
from chamber.simulation.batch import Batch

MOST_WARNINGS = 20


class StalledWarning(UserWarning):
    """A session made no progress towards any of its end rules."""


class UnstableWarning(UserWarning):
    """A phase ran out of sessions before its stability rule was met."""


@dataclass
class Problems:
    stalled: int = 0
    first_stall: str = ""
    unstable: list[str] = field(default_factory=list)
    of_programs: list[str] = field(default_factory=list)

    def note(self, batch: Batch) -> None:
        if count := int((batch.column("end_reason") == STALLED).sum()):
            self.add(Problems(count, _why_stalled(batch)))
        if batch.at_most and not batch.stable:
            self.unstable.append(f"{batch.about['subject']} in '{batch.phase.name}'")
        for record in batch.records:
            self.add(Problems(of_programs=record.warnings))

    def add(self, more: Problems) -> None:
        self.stalled += more.stalled
        self.first_stall = self.first_stall or more.first_stall
        self.unstable += more.unstable
        self.of_programs = list(dict.fromkeys(self.of_programs + more.of_programs))[:MOST_WARNINGS]

    def warn(self, stacklevel: int) -> None:
        """Give the warnings. `stacklevel` counts from the caller."""
        said: list[Warning] = [ProgramWarning(text) for text in self.of_programs]
        if count := len(self.unstable):
            which = ", ".join(self.unstable[:3]) + ", ..." * (count > 3)
            cause = f"{count} phase(s) ended at max_sessions, and never met the stability rule"
            said.append(UnstableWarning(f"{cause}: {which}"))
        if self.stalled:
            said.append(StalledWarning(f"{self.stalled} session(s) stalled. {self.first_stall}"))
        for warning in said:
            warnings.warn(warning, stacklevel=stacklevel + 1)


def _why_stalled(batch: Batch) -> str:
    row = int((batch.column("end_reason") == STALLED).argmax())
    end = batch.phase.end
    rules = {"reward": end.rewards, "whole trial": end.trials, "free choice": end.choices}
    lacking = [what for what, rule in rules.items() if rule]
    cause = f"had no {' and no '.join(lacking)}" if lacking else "never stayed idle long enough"
    remedy = "A `time` under [end]"
    if end.program:
        cause, remedy = "was not stopped by its program", "A `stop` under [operator]"
    pecks, rewards = (int(batch.column(name)[row]) for name in ("pecks", "rewards"))
    return (
        f"In session {batch.first + row}, {batch.about['subject']} {cause} in {STALL_HOURS} hours "
        f"({pecks:,} pecks and {rewards:,} rewards in all). {remedy} would stop it."
    )
