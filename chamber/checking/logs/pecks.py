"""Pecks that earn what they should not, or that come to nothing."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import SESSION
from chamber.analysis.responses import counts
from chamber.checking import phrases
from chamber.checking.findings import SURE, Finding
from chamber.core.ports import HOPPER
from chamber.io.run import Run

DOUBLE = 0.1
"""Seconds. A bird cannot have seen a change of lights and answered it in this time."""


def stray_pecks_pay(run: Run, who: str) -> Iterator[Finding]:
    """Find food that was earned by pecks on a dark key, or while the hopper was up."""
    pecks = run.responses
    dark = pecks["colour"].isna() | (pecks["colour"] == "unlit")
    hopper = run.periods["ports_on"].to_numpy()[pecks["period"]] & HOPPER != 0
    has_lamp = pecks["key"].isin(pecks["key"][~dark].unique())  # a lever never has one
    feeding, earned = pecks["during_food"] | hopper, pecks["rewarded"].fillna(False)
    share = f"of the {phrases.counted(run.sessions['rewards'].sum(), 'reward')}"
    faults = {
        "dark-pecks-pay": (dark & has_lamp & ~feeding, "on a dark key", "while their key is lit"),
        "hopper-pecks-pay": (feeding, "made while the hopper was up", "once the food has ended"),
    }
    for name, (stray, which, when) in faults.items():
        if len(paid := pecks[earned & stray]):
            problem = f"Pecks {which} earned {len(paid)} {share} of {who}."
            yield _at_first(paid, Finding(name, "error", problem, f"Take pecks only {when}."))


def _at_first(pecks: pd.DataFrame, finding: Finding) -> Finding:
    """Give a finding the moment of the first of these pecks."""
    return replace(
        finding, session=int(pecks["session"].iloc[0]), time=float(pecks["time"].iloc[0])
    )


def double_pecks_pay(run: Run, who: str) -> Iterator[Finding]:
    """Find double pecks that skip a stage. Counting twice towards a ratio is no fault."""
    pecks = run.responses
    before = pecks.groupby(SESSION)[["trial", "time", "key", "stimulus"]].shift()
    moved_on = (pecks["trial"] != before["trial"]) | (pecks["stimulus"] != before["stimulus"])
    is_double = (pecks["key"] == before["key"]) & (pecks["time"] - before["time"] < DOUBLE)
    seconds = pecks[is_double & moved_on & counts(pecks) & ~pecks["during_food"]]
    earned = seconds["rewarded"].sum()
    if earned >= 3 and (not seconds["forced"].all() or earned > len(seconds) / 2):
        found = Finding(
            "double-pecks-pay",
            "warning",
            "A double peck carries through to the next stage, before the bird can have seen it: "
            f"that earned {phrases.counted(earned, 'reward')} for {who}.",
            "Darken the keys for a moment between stages, or start each trial on another key.",
        )
        yield _at_first(seconds[seconds["rewarded"]], found)


def errors_pay(run: Run, who: str) -> Iterator[Finding]:
    """Find food that follows errors more often than trials that are logged as `correct`."""
    if "correct" not in run.trials:
        return
    correct, fed = run.trials["correct"].to_numpy(), frames.rewarded(run.trials)
    right, wrong = fed[correct == 1], fed[correct == 0]
    if not (len(right) and len(wrong)):
        return
    error = np.std(np.append(right, wrong)) * sqrt(1 / len(right) + 1 / len(wrong))
    if wrong.mean() - right.mean() > SURE * error:
        yield Finding(
            "errors-pay",
            "warning" if right.any() else "error",
            f"Food follows {wrong.mean():.0%} of the trials that are logged as errors, and "
            f"{right.mean():.0%} of those logged as `correct`.",
            "Feed the correct choice or, if that is the one fed, mend what is noted as `correct`.",
        )


def lit_between_trials(run: Run, who: str) -> Iterator[Finding]:
    """Find trials that end in a vain peck, on a key that stays lit into the next trial."""
    trial, pecks = [*SESSION, "trial"], run.responses
    periods = run.periods.assign(row=range(len(run.periods)))
    last = pecks.drop_duplicates(trial, keep="last").dropna(subset="colour")
    last = last[last["available"] & (last["effect"] == 0) & (last["colour"] != "unlit")]
    # A trial's work is done at its last peck that counts or, with none, just before its food.
    before_food = periods[periods["during_food"].astype(int).diff(-1) < 0]
    fed = before_food.groupby(trial)["row"].last()
    done = pecks[counts(pecks)].groupby(trial)["period"].last().combine_first(fed)
    following = periods.groupby(trial)["row"].first().groupby(SESSION).shift(-1)
    last = last.join(done.rename("done"), trial).join(following.rename("following"), trial)
    last = last.dropna(subset=["done", "following"])
    shown = [each.split(" + ") for each in periods["stimulus"]]

    def stays_lit(key: str, colour: str, period: int, done: float, following: float) -> bool:
        rows = int(done), *range(period, int(following))
        goes_on = any(each.startswith(f"{key} ") for each in shown[int(following)])
        return goes_on and all(f"{key} {colour}" in shown[row] for row in rows)

    columns = last[["key", "colour", "period", "done", "following"]].itertuples(index=False)
    stays = np.array([stays_lit(*each) for each in columns], bool)
    if stays.sum() >= 5:
        keys = list(last["key"][stays].sort_values().unique())
        which = f"{phrases.listed(keys)} keys stay" if len(keys) > 1 else f"{keys[0]} key stays"
        found = Finding(
            "lit-between-trials",
            "warning",
            f"The {which} lit from one trial into the next, so that the bird cannot tell when its "
            f"pecks count: it pecked in vain after {phrases.counted(int(stays.sum()), 'trial')}.",
            "Call box.dark when the trial is over: keys that box.light turns on stay on, and come "
            "back on after food.",
        )
        yield _at_first(last[stays], found)
