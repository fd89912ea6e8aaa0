"""When pecks come."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from chamber.analysis import frames
from chamber.analysis.frames import Seconds
from chamber.analysis.plots.axes import GREY, INK, ORANGE, PALE, canvas, colours, legend, one_curve
from chamber.analysis.responding.bouts import binned
from chamber.analysis.stream import DIGITS


def irt_histogram(
    irts: pd.DataFrame,
    ax: Axes | None = None,
    width: Seconds | None = None,
    longest: Seconds | None = None,
) -> Axes:
    """Plot the share of `analysis.inter_response_times` in each bin.

    A last bar holds all longer ones.

    By default the bins have a round width, and reach past 98% of the times.
    """
    times = frames.numbers_in(irts, "irt", lowest=0)
    times = times[~np.isnan(times)]
    ax = canvas(ax, "Inter-response time (s)", "IRTs (%)")
    if not len(times):
        return ax
    usual, longest = irt_bins(
        times, None if longest is None else frames.seconds("longest", longest)
    )
    place, edges = binned(times, usual if width is None else width, longest)
    percent = 100 * np.bincount(place, minlength=len(edges)) / len(times)
    edges = np.append(edges, edges[-1] + edges[1])
    ax.stairs(percent[:-1], edges[:-1], fill=True, fc=PALE, ec=GREY, lw=0.8)
    if percent[-1]:
        longer = ax.stairs(percent[-1:], edges[-2:], fill=True, color=ORANGE)
        legend(ax, [(longer, f"{edges[-2]:g} s or more")])
    ax.set(xlim=(0, edges[-1]), ylim=(0, None))
    return ax


def irt_bins(times: np.ndarray, longest: float | None = None) -> tuple[float, float]:
    """Return a round width for the bins, and the `longest`: by default, past 98% of the times.

    The width is a whole number of the clock's ticks, as others make a comb of a smooth curve.
    """
    if longest is None:
        longest = 1.001 * float(np.quantile(times, 0.98)) or 1.0
    width = float(np.diff(MaxNLocator(40, steps=[1, 2, 5, 10]).tick_values(0, longest))[0])
    tick = np.gcd.reduce(np.rint(times * 10**DIGITS).astype(np.int64)) / 10**DIGITS
    if 0 < tick < longest / 5:
        width = float(np.ceil(round(width / tick, DIGITS)) * tick)
    return width, longest


def aligned_rates(rates: pd.DataFrame, ax: Axes | None = None, event: str = "the event") -> Axes:
    """Plot one group's `analysis.aligned_rates`, with a line for each key."""
    frames.require(rates, "key", "start", "end", "pecks_per_min")
    one_curve(rates, "key", "start")
    ax = canvas(ax, f"Seconds from {event}", "Pecks per minute")
    ax.axvline(0, color=INK, linewidth=0.6, linestyle=":")
    entries, palette = [], colours(rates["key"].dropna().unique())
    for key, own in rates.groupby("key"):
        edges = np.append(own["start"], own["end"].iloc[-1])
        steps = ax.stairs(own["pecks_per_min"], edges, baseline=None, color=palette[key], lw=1.1)
        entries.append((steps, key))
    ax.margins(x=0)
    ax.set_ylim(0, None)
    legend(ax, entries)
    return ax
