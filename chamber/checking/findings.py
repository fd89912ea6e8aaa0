"""What a check can find."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from chamber.io.run import Run

Severity = Literal["error", "warning", "note"]
"""A note is about what the check could not settle, and stays out of the verdict."""

NAMES = (
    "procedure-error",
    "not-repeatable",
    "setting-never-read",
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
    "component-never-pays",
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

REMEDIES: dict[str, tuple[Severity, str]] = {
    "never-stops": (
        "error",
        "Lead to STOPSAVE or, if you stop it by hand, give a `stop` in the rig file's [operator].",
    ),
    "discards-data": ("error", "End with STOPSAVE (STOPABORTFLUSH in older versions)."),
    "array-overflow": ("error", "Make the DIM larger, or mend the subscript: these data are lost."),
    "output-left-on": (
        "error",
        "Turn it off on every way out of the state that it leads to. If it only goes off late, "
        "mend the wait: 3\" is seconds, and 3' is minutes.",
    ),
    "pulse-loop": ("error", "Break the loop with a wait of one tick."),
    "dead-end-state": ("warning", "Give it a way out. Did you mean another target than SX?"),
    "missing-state": ("warning", "Mend the target, or write the state."),
    "unreachable-state": ("warning", "Mend the target that should lead there, or take it out."),
    "unvisited-state": (
        "warning",
        "Mend the way there or, if it is for other settings, try those under [operator].",
    ),
    "shadowed-input": ("warning", "Join the two statements, or move one to another state set."),
    "pulse-never-sent": ("warning", "Send the pulse, or mend its number."),
    "pulse-never-awaited": ("warning", "Await the pulse, or mend its number."),
    "no-such-pulse": ("warning", "Mend the pulse's number."),
    "no-such-port": ("warning", "Mend the output's number, or set its variable sooner."),
    "unwired-input": ("warning", "Name it under [inputs] in the rig file, so that birds try it."),
    "division-by-zero": ("warning", "Test the divisor with IF first."),
    "negative-subscript": ("warning", "Treat the first element apart, with IF."),
    "rounded-time": (
        "warning",
        "Use a whole number of ticks, or give your `resolution` under [program] in the rig file.",
    ),
    "stops-unsaved": ("warning", "End with STOPSAVE (STOPABORTFLUSH in older versions)."),
    "overlapping-food": ("warning", "Ignore responses while any feeder is on."),
    "food-amount": ("warning", "Mend the rig file, or the program if this is not meant."),
    "open-rule": (
        "warning",
        "What Med-PC does here is not known to us: avoid it, or try it there.",
    ),
}
"""Those about a Med-PC program's lines: how grave each is, and what to change."""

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
