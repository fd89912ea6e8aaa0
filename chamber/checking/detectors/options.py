"""Whether the options are fairly offered."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from math import sqrt

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.pecks import LEFT, RIGHT
from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.probe import Probe, sessions_of
from chamber.checking.findings import SURE, Finding
from chamber.core.events import COLOURS
from chamber.core.tape import Floats
from chamber.procedures.built_in.concurrent_chains import ConcurrentChains


def impulsive_pays(evidence: Evidence) -> Iterator[Finding]:
    """Compares an option whose amount and delay are fixed with each trial on another."""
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
    cures = {"period": "start trials at a fixed `period`", "iti": "lengthen the `iti`"}
    own = [cure for name, cure in cures.items() if name in settings.setting_names()]
    general = "add a wait after food, so that trials last as long whatever is chosen"
    return phrases.sentence(", or ".join(own) or general) + "."


def _options(evidence: Evidence, probe: Probe) -> list[Floats]:
    """For each option, the amount, delay and food a minute of its rewarded free choices."""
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


def forced_unbalanced(evidence: Evidence) -> Iterator[Finding]:
    """For the coin-flipper, whose own choices favour no side."""
    coin = evidence.coin
    if not evidence.choices:
        return
    forced = coin.column("choice")[coin.column("forced") == 1]
    if lean := _leaning(int(np.sum(forced == LEFT)), int(np.sum(forced == RIGHT))):
        yield evidence.finding(
            "forced-unbalanced",
            "warning",
            f"Forced trials are {lean}, which can teach a side bias.",
            "Force each side equally often.",
            coin.command(),
        )


def sides_unbalanced(evidence: Evidence) -> Iterator[Finding]:
    """It counts each display once, though a free-operant bird pecks at one many times."""
    coin = evidence.coin
    shown = Counter(
        place
        for _, session in sessions_of([coin])
        for before, peck in zip([None, *session.pecks], session.pecks, strict=False)
        if len(set(peck.offered.values())) > 1 and (before is None or before.moved_on)
        for place in peck.offered.items()
    )
    for colour, name in enumerate(COLOURS):
        left, right = shown[LEFT, colour], shown[RIGHT, colour]
        if left and right and (lean := _leaning(left, right)):
            yield evidence.finding(
                "sides-unbalanced",
                "warning",
                f"The {name} key changes sides, but is {lean}, so that a side bias would pass "
                "for a preference.",
                "Put each colour on each side equally often.",
                coin.command(),
            )
            return


def _leaning(left: int, right: int) -> str:
    total = left + right
    if abs(left - right) <= max(SURE * sqrt(total), 0.2 * total):
        return ""
    side = "left" if left > right else "right"
    return f"on the {side} {max(left, right) / total:.0%} of the time ({total:,} trials)"
