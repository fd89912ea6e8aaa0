"""What a check can find."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, get_args

from chamber.controllers.medstate.remedies import REMEDIES

if TYPE_CHECKING:
    from chamber.io.run import Run

Severity = Literal["error", "warning", "note"]
"""A note is about what the check could not settle, and stays out of the verdict."""

NAMES = (
    "procedure-error",
    "not-repeatable",
    "setting-does-nothing",
    "errors-pay",
    "key-never-counts",
    "lit-between-trials",
    "never-ends",
    "runs-for-hours",
    "no-time-limit",
    "session-too-long",
    "session-too-short",
    "odd-hopper-time",
    "too-few-rewards",
    "too-much-food",
    "too-little-food",
    "study-too-long",
    "delay-overruns",
    "titration-wrong-way",
    "titration-too-coarse",
    "titration-stuck",
    "titration-runs-away",
    "stable-by-chance",
    "never-stable",
    "depends-on-start",
    "impulsive-pays",
    "dark-pecks-pay",
    "hopper-pecks-pay",
    "double-pecks-pay",
    "switching-pays",
    "wrong-probability",
    "wrong-rate",
    "answers-once",
    "uneven-output",
    "forced-unbalanced",
    "sides-unbalanced",
    "under-resolution",
    "longer-than-session",
    "trials-never-finished",
    "value-never-reached",
    "never-lit",
    "phase-never-reached",
)
"""Those that any protocol may get."""

RENAMED = {"setting-never-read": "setting-does-nothing", "component-never-pays": "wrong-rate"}
"""Names that a protocol may still `accept`."""

ALL_NAMES = (*REMEDIES, *NAMES)
"""A protocol may `accept` any of these. They are shown in this order."""


@dataclass(frozen=True)
class Finding:
    name: str
    severity: Severity
    problem: str
    """One sentence, in a lab's words."""
    change: str
    command: str = ""
    """The `chamber run` line that shows it. It is empty if a program's text shows it."""
    phases: tuple[str, ...] = ()
    """Where it was found, if the protocol has several. `problem` is about the first."""
    accepted: bool = False
    lines: tuple[int, ...] = ()
    """Of a Med-PC program."""
    session: int | None = None
    """Which of the sessions that `command` runs shows it."""
    time: float | None = None
    """The second of that session at which it first shows."""


LogDetector = Callable[["Run", str], Iterator[Finding]]
"""Judges any run's logs, simulated or real. It is also given the words that name their subject."""


def sorted_out(findings: Iterable[Finding], accept: list[str]) -> list[Finding]:
    """Sort findings by severity, with the accepted last, and merge those that are alike."""
    rank = get_args(Severity).index
    merged: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=lambda each: rank(each.severity)):
        first = merged.setdefault((finding.name, finding.change), finding)
        phases = tuple(dict.fromkeys(first.phases + finding.phases))
        merged[first.name, first.change] = replace(
            first, phases=phases, accepted=first.name in accept
        )
    return sorted(
        merged.values(), key=lambda f: (f.accepted, rank(f.severity), ALL_NAMES.index(f.name))
    )


SURE = 4.5
"""Standard errors. Chance goes this far about once in 150,000 tests."""
