"""Options that are not fairly offered, as a bird with no preference of its own meets them."""

from collections.abc import Iterator
from math import sqrt

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import SESSION, SIDES
from chamber.analysis.titration.indifference import what_adjusts
from chamber.checking.findings import SURE, Finding
from chamber.io.run import Run


def forced_unbalanced(run: Run, who: str) -> Iterator[Finding]:
    """Find forced trials that are mostly on one side."""
    trials = run.trials
    if frames.is_free(trials).any() and (lean := _leaning(trials["choice"][trials["forced"]], run)):
        problem = f"Forced trials are {lean}, which can teach a side bias."
        yield Finding("forced-unbalanced", "warning", problem, "Force each side equally often.")


def sides_unbalanced(run: Run, who: str) -> Iterator[Finding]:
    """Find a colour that changes sides, but is mostly on one."""
    for colour, keys in coloured_offers(run).groupby("detail")["key"]:
        if keys.nunique() > 1 and (lean := _leaning(keys, run)):
            yield Finding(
                "sides-unbalanced",
                "warning",
                f"The {colour} key changes sides, but is {lean}, so that a side bias would pass "
                "for a preference.",
                "Put each colour on each side equally often.",
            )
            return


def coloured_offers(run: Run) -> pd.DataFrame:
    """Return the events that offer a key, on the same tick as another key of another colour."""
    offers = run.events[(run.events["event"] == "light_on") & (run.events["value"] != 0)]
    return offers[offers.groupby([*SESSION, "time"])["detail"].transform("nunique") > 1]


def _leaning(keys: pd.Series[str], run: Run) -> str:
    """Return words for how far these `keys` lean to one side, if that is beyond chance."""
    sides = frames.sides_of(run.trials) or SIDES
    left, right = (int((keys == side).sum()) for side in sides)
    total = left + right
    if abs(left - right) <= max(SURE * sqrt(total), 0.2 * total):
        return ""
    share = max(left, right) / total
    return f"on the {sides[right > left]} {share:.0%} of the time ({total:,} trials)"


def titration_wrong_way(run: Run, who: str) -> Iterator[Finding]:
    """Find a titration in which the option that was chosen gets better."""
    trials = run.trials
    adjusts = run.headers[0].get("roles", {}).get("adjusts") or what_adjusts(trials)
    if not adjusts or not {"adjusting", "chose_adjusting"} <= set(trials):
        return
    values, chose = trials["adjusting"].to_numpy(), trials["chose_adjusting"].to_numpy()
    steps = np.flatnonzero(np.abs(np.diff(values)) > 0)
    net = np.diff(np.nancumsum(2 * chose - 1)[steps], prepend=0)  # the choices since the last step
    better = np.sign(net * np.diff(values)[steps]) * (1 if adjusts == "amount" else -1)
    if np.sum(better > 0) >= max(5, 0.75 * np.count_nonzero(better)):
        yield Finding(
            "titration-wrong-way",
            "error",
            "Choosing the adjusting option makes it "
            f"{'larger' if adjusts == 'amount' else 'sooner'}, "
            "so the titration moves away from indifference.",
            "Reverse the step: the option that the bird prefers should get worse.",
        )
