"""Points, and the laws fitted to them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber.analysis import frames
from chamber.analysis.choice.matching import RATIOS, matching_fit
from chamber.analysis.plots.axes import BLUE, GREY, INK, ORANGE, canvas, legend, only_one
from chamber.analysis.titration.discounting import MODELS, discount_fits


def matching(ratios: pd.DataFrame, ax: Axes | None = None, fitted: bool = True) -> Axes:
    """Plot one subject's `analysis.matching_ratios`, their `fitted` line, and strict matching."""
    _one_subject(ratios)
    x, y = ratios[list(RATIOS)].dropna().to_numpy(float).T
    ax = canvas(ax, "log reward ratio", "log response ratio")
    ax.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--")
    ax.plot(x, y, "o", color=BLUE, ms=4, mew=0, alpha=0.9 if len(x) < 30 else 0.5)
    fit = matching_fit(ratios if fitted else ratios[:0], by=[]).iloc[0]
    if not np.isnan(slope := fit["sensitivity"]):
        ends = np.array([x.min(), x.max()])
        line = ax.plot(ends, slope * ends + fit["log_bias"], color=ORANGE)[0]
        legend(ax, [(line, f"sensitivity {slope:z.2f}, log bias {fit['log_bias']:z.2f}")])
    reach = 1.1 * np.abs([*x, *y]).max(initial=0.5)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.locator_params(nbins=5)
    return ax


def indifference_function(points: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot one subject's `adjusting_delay` at each `standard_delay`, and the line that fits best.

    Hyperbolic discounting predicts a slope equal to the ratio of the amounts; exponential, 1.
    """
    _one_subject(points)
    x, y = (frames.numbers_in(points, f"{name}_delay") for name in ("standard", "adjusting"))
    x, y = x[~np.isnan(x + y)], y[~np.isnan(x + y)]
    ax = canvas(ax, "Standard delay (s)", "Adjusting delay (s)")
    if len(np.unique(x)) > 1:
        slope, intercept = np.polyfit(x, y, 1)
        line = ax.plot([0, x.max()], [intercept, intercept + slope * x.max()], color=BLUE)[0]
        legend(ax, [(line, f"slope {slope:z.2f}, intercept {intercept:z.1f} s")])
    ax.plot(x, y, "o", color=INK, ms=4.5)
    ax.set_ylim(min(0, ax.get_ylim()[0]), None)
    return ax


def discount_curve(points: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot one subject's `value` at each `delay`, with the best hyperbola and exponential."""
    _one_subject(points)
    fits = discount_fits(points, by=[])
    ax = canvas(ax, "Delay", "Relative value")
    entries = []
    for model, k, colour, style in zip(
        fits["model"], fits["k"], (BLUE, ORANGE), ("-", "--"), strict=True
    ):
        if not np.isnan(k):
            delays = np.linspace(0, 1, 200) ** 2 * points["delay"].max()
            line = ax.plot(delays, MODELS[model](k * delays), style, color=colour)[0]
            entries.append((line, f"{model}, k = {k:.3g}"))
    ax.plot(points["delay"], points["value"], "o", color=INK, ms=4.5)
    ax.set_ylim(min(0, ax.get_ylim()[0]), max(1.05, ax.get_ylim()[1]))
    legend(ax, entries, loc="upper right", bbox_to_anchor=(1, 1), ncols=1)
    return ax


def _one_subject(table: pd.DataFrame) -> None:
    """Refuse a table that has no `subject` column, or more than one subject.

    Labs make these tables themselves. Animals in a column of another name would be pooled.
    """
    frames.require(table, "subject")
    only_one(table, "subject")
