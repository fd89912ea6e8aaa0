"""The three panels of Horner & Staddon's (1987) Figure 4."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from chamber.analysis import frames
from chamber.analysis.choice import preference
from chamber.analysis.frames import Keys
from chamber.analysis.plots.axes import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    canvas,
    legend,
    one_curve,
    only_one,
)
from chamber.procedures.built_in.probabilistic_choice import ProbabilisticChoice

_BELOW, _ABOVE = [(0, 0), (1, -1)], [(0, 0), (-1, 1)]


def trajectory(trials: pd.DataFrame, ax: Axes | None = None, keys: Keys | None = None) -> Axes:
    """Plot one session's choices of one key against the other's. A reward is a blip to one side."""
    only_one(trials, *frames.SESSION)
    keys = frames.two_keys(trials, keys)
    choices = frames.free_choices(trials, keys)
    second = (choices["choice"] == keys[1]).to_numpy(bool)
    x, y = np.cumsum(~second), np.cumsum(second)
    ax = canvas(ax, f"Choices of {keys[0]}", f"Choices of {keys[1]}")
    ax.axline((0, 0), slope=1, color=PALE, linewidth=0.8)
    ax.plot(np.append(0, x), np.append(0, y), color=INK, linewidth=1)
    for side, blip, colour in (~second, _BELOW, BLUE), (second, _ABOVE, ORANGE):
        fed = side & (frames.rewarded(choices) == 1)
        ax.plot(x[fed], y[fed], linestyle="", marker=blip, markersize=8, color=colour, mew=0.8)
    end = 1.05 * max(1, int(second.sum()), int((~second).sum()))
    ax.set(xlim=(-0.02 * end, end), ylim=(-0.02 * end, end), aspect="equal")
    return ax


def moving_proportion(
    trials: pd.DataFrame, ax: Axes | None = None, window: int = 32, keys: Keys | None = None
) -> Axes:
    """Plot the moving proportion s, choice by choice through one session."""
    only_one(trials, *frames.SESSION)
    keys = frames.two_keys(trials, keys)
    moving = preference.moving_proportion(trials, window, keys)
    ax = canvas(ax, "Choice", f"s (share of {keys[1]})")
    ax.axhline(0.5, color=PALE, linewidth=0.8)
    ax.plot(moving["number"], moving["s"], color=INK, linewidth=0.9)
    ax.set(xlim=(0, max(1, len(moving))), ylim=(-0.02, 1.02))
    return ax


def curves_of(schedule: ProbabilisticChoice | None) -> dict[str, list[list[float]]]:
    """Return a schedule's chances of reward, by the names that a legend gives them."""
    if schedule is None:
        return {}
    if schedule.left == schedule.right:
        return {"either key": schedule.left}
    return {"left": schedule.left, "right": schedule.right}


def proportion_distribution(
    distribution: pd.DataFrame,
    ax: Axes | None = None,
    curves: Mapping[str, ArrayLike] | None = None,
    w: float | None = None,
) -> Axes:
    """Plot one group's `analysis.proportion_distribution`, under the schedule's reward `curves`.

    Each curve is `[s, probability]` points, as in a protocol. A broken line marks `w`.
    """
    frames.require(distribution, "s", "percent")
    one_curve(distribution, "s")
    ax = canvas(ax, "s", "Choices (%)")
    s = distribution["s"].to_numpy()
    if len(s) > 1:
        half = (s[1] - s[0]) / 2
        edges = np.append(s - half, s[-1] + half)
        ax.stairs(distribution["percent"].fillna(0), edges, fill=True, fc=PALE, ec=GREY, lw=0.8)
        ax.set(xlim=(edges[0], edges[-1]), ylim=(0, None))
    if not curves and w is None:
        return ax
    chance = ax.twinx()
    chance.spines["top"].set_visible(False)
    chance.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    chance.set_ylabel("Chance of reward")
    entries = []
    for (name, points), colour in zip((curves or {}).items(), (BLUE, ORANGE), strict=False):
        entries.append((chance.plot(*np.transpose(points), color=colour)[0], name))
    if w is not None:
        entries.append((chance.axhline(w, color=INK, linestyle="--", lw=0.9), f"w = {w:.3f}"))
    chance.set_ylim(0, 1.1 * chance.get_ylim()[1])
    legend(ax, entries)
    return ax
