"""Titrations that fail.

A procedure titrates if it logs `adjusting`, and `chose_adjusting` (1 or 0) on free choices.
"""

from collections.abc import Callable, Iterator
from math import sqrt

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.probe import Probe
from chamber.checking.findings import SURE, Finding
from chamber.checking.logs.options import titration_wrong_way
from chamber.core.tape import Floats


def fails_to_settle(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.titrates:
        return
    yield from _too_coarse(evidence)
    if wrong := list(evidence.judge(evidence.coin, titration_wrong_way)):
        yield from wrong  # it explains all that follows from it
        return
    faults: list[tuple[str, Callable[[Floats, Floats], str], str]] = [
        ("titration-stuck", _stuck, "Widen the floor and ceiling, or make the options more alike."),
        (
            "titration-runs-away",
            _running,
            "Start nearer to indifference, take larger steps, or make the options more alike.",
        ),
    ]
    birds = [s for s in evidence.plausible if np.sum(s.column("chose_adjusting") >= 0) >= 20]
    for name, fault, change in faults:
        found = [(probe, text) for probe in birds if (text := fault(*_later_half(probe)))]
        if found and (len(found) > 1 or not found[0][0].recipe.agent):
            probe, text = found[0]
            if fault is _stuck and np.median(_later_half(probe)[0]) == 0:
                change = (
                    "It can go no lower, so make the options more alike. Are their amounts, or "
                    "their delays, the wrong way round?"
                )
            yield evidence.finding(
                name,
                "error" if len(found) == len(birds) > 1 and fault is _stuck else "warning",
                f"For {len(found)} of {phrases.counted(len(birds), 'plausible bird')} the "
                f"titration finds no indifference point: with {probe.bird}, {text}.",
                change,
                probe.command(),
            )


def _later_half(probe: Probe) -> tuple[Floats, Floats]:
    values, chose = probe.column("adjusting"), probe.column("chose_adjusting")
    free = np.flatnonzero(~np.isnan(values + chose))
    return values[free[len(free) // 2 :]], chose[free[len(free) // 2 :]]


def _preference(chose: Floats) -> str:
    share = float(chose.mean())
    option = "adjusting" if share > 0.5 else "standard"
    return f"the {option} option still gets {max(share, 1 - share):.0%} of the choices"


def _stuck(values: Floats, chose: Floats) -> str:
    for bound in values.min(), values.max():
        there = values == bound
        lopsided = abs(chose[there].mean() - 0.5)
        if there.mean() > 0.6 and lopsided > max(0.2, 1.5 / sqrt(there.sum())):
            return (
                f"the adjusting value sits at {phrases.number(bound)} on {there.mean():.0%} of the "
                f"later trials, where {_preference(chose[there])}"
            )
    return ""


def _running(values: Floats, chose: Floats) -> str:
    """Whether the value keeps moving one way, while choice has not come to a half."""
    moves = np.diff([part.mean() for part in np.array_split(values, 4)])
    lopsided = abs(chose.mean() - 0.5) > SURE * 0.5 / sqrt(len(chose))
    if not (lopsided and (np.all(moves > 0) or np.all(moves < 0))) or _stuck(values, chose):
        return ""
    return (
        f"the adjusting value is at {phrases.number(values[-1])} and still "
        f"{'rising' if moves[0] > 0 else 'falling'} when the phase ends, and {_preference(chose)}"
    )


def _too_coarse(evidence: Evidence) -> Iterator[Finding]:
    """Find steps that cover the range over which birds with a fixed preference move the value."""
    steps = np.abs(np.diff(evidence.coin.column("adjusting")))
    if len(steps := steps[steps > 0]) < 10:
        return
    values = np.concatenate([probe.column("adjusting") for probe in evidence.probes])
    step, low, high = float(np.median(steps)), np.nanmin(values), np.nanmax(values)
    if step >= (high - low) / 2:
        yield evidence.finding(
            "titration-too-coarse",
            "error" if step >= high - low else "warning",
            f"The adjusting value stays between {phrases.number(low)} and "
            f"{phrases.number(high)}, and a typical step moves it by {phrases.number(step)}, "
            "so it cannot close in on an indifference point.",
            "Take smaller steps, or widen the floor and ceiling. Is the step's unit right?",
            evidence.coin.command(),
        )
