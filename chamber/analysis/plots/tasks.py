"""The curves of the peak procedure, and of tasks with several delays."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber.analysis import frames
from chamber.analysis.plots.axes import BLUE, GREY, INK, PALE, canvas, legend, one_curve
from chamber.analysis.responding.timing import peak_times


def peak_curve(curve: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot one group's `analysis.peak_curve`. A broken line marks its peak time."""
    one_curve(curve, "start")
    peaks = peak_times(curve)["peak_time"].dropna()
    ax = canvas(ax, "Seconds into the probe", "Pecks per minute")
    if len(curve):
        edges = np.append(curve["start"], curve["end"].iloc[-1])
        ax.stairs(curve["pecks_per_min"], edges, fill=True, fc=PALE, ec=GREY, lw=0.8)
        ax.set(xlim=(0, edges[-1]), ylim=(0, None))
    marks = [(ax.axvline(at, color=INK, ls="--", lw=0.9), f"peak at {at:.1f} s") for at in peaks]
    legend(ax, marks)
    return ax


def accuracy_by_delay(
    table: pd.DataFrame, ax: Axes | None = None, label: str = "Share correct"
) -> Axes:
    """Plot one group's `analysis.accuracy_by_delay`."""
    one_curve(table, "delay")
    frames.require(table, "accuracy")
    ax = canvas(ax, "Delay (s)", label)
    ax.axhline(0.5, color=PALE, linewidth=0.8)
    ax.plot(table["delay"], table["accuracy"], color=BLUE, marker="o", ms=4, lw=1.1)
    ax.set_ylim(-0.03, 1.03)
    return ax
