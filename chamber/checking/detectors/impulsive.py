"""A smaller, sooner reward that is also the better bargain."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.probe import Probe
from chamber.checking.findings import Finding
from chamber.core.tape import Floats
from chamber.procedures.built_in.concurrent_chains import ConcurrentChains
from chamber.procedures.built_in.titration import Titration


def impulsive_pays(evidence: Evidence) -> Iterator[Finding]:
    """Find a smaller, sooner reward that brings more food a minute than the larger one."""
    for probe in evidence.plausible if evidence.titrates else [*evidence.plausible, evidence.coin]:
        for fixed, other in permutations(_options(evidence, probe), 2):
            if np.ptp(fixed[:2], axis=1).max() > 1e-6:
                continue
            typical = np.median(fixed, axis=1)
            amount, delay, rate = other - typical[:, None]
            gap = np.abs(rate) > 0.1 * np.minimum(other[2], typical[2])
            beaten = (amount * delay > 1e-9) & (amount * rate < 0) & gap
            if beaten.sum() >= max(5, 0.15 * len(beaten)):
                example = other[:, beaten][:, np.argsort(other[1, beaten])[beaten.sum() // 2]]
                small, large = (
                    [phrases.number(value) for value in option]
                    for option in sorted([typical.tolist(), example.tolist()])
                )
                yield evidence.finding(
                    "impulsive-pays",
                    "warning",
                    f"The smaller, sooner reward ({small[0]} after {small[1]} s) brings {small[2]} "
                    f"of food a minute and the larger ({large[0]} after {large[1]} s) only "
                    f"{large[2]}, so choosing it is not impulsive.",
                    _less_haste(evidence),
                    probe.command(),
                )
                return


def _less_haste(evidence: Evidence) -> str:
    settings = evidence.phase.settings
    if isinstance(settings, ConcurrentChains):
        return "Lengthen `left.initial` and `right.initial`, so that a short delay saves less."
    if isinstance(settings, Titration):
        return "Start trials at a fixed `period`, or lengthen the `iti`."
    return "Add a wait after food, so that trials last as long whatever is chosen."


def _options(evidence: Evidence, probe: Probe) -> list[Floats]:
    """Return the amount, delay and food a minute of each option's rewarded free choices."""
    if not probe.sessions:
        return []
    option = probe.column("chose_adjusting" if evidence.titrates else "choice")
    after = np.concatenate([session.after_choice for session in probe.sessions])
    whole = np.concatenate([session.trial_lengths for session in probe.sessions])
    free = (probe.column("forced") == 0) & (option >= 0) & (after > 0)
    if evidence.titrates:
        free[: len(free) // 2] = False  # it has yet to settle
    amount, delay, found = probe.column("amount"), probe.column("delay"), []
    for each in np.unique(option[free]):
        chosen = free & (option == each)
        if (fed := chosen & (delay >= 0)).sum() >= 5:
            usual_wait = np.mean((whole - after)[free])
            fixed_pace = np.ptp(whole[chosen]) < np.ptp(after[chosen])
            length = whole[fed] if fixed_pace else after[fed] + usual_wait
            rate = 60 * amount[fed] * fed.sum() / chosen.sum() / length
            found.append(np.array([amount[fed], delay[fed], rate]))
    return found
