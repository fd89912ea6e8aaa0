"""The course of an adjusting procedure."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber.analysis import frames
from chamber.analysis.plots.axes import (
    INK,
    ORANGE,
    canvas,
    legend,
    mark_phases,
    only_one,
    whole_numbers,
)
from chamber.analysis.titration.indifference import what_adjusts


def titration_track(
    trials: pd.DataFrame,
    ax: Axes | None = None,
    sessions: pd.DataFrame | None = None,
    points: pd.DataFrame | None = None,
) -> Axes:
    """Plot one subject's adjusting value, trial by trial.

    With `sessions`, phases are marked, and each of the `analysis.indifference_points` in `points`
    is a line over the sessions that it came from.
    """
    only_one(trials, "subject")
    frames.require(trials, *frames.SESSION, "adjusting")
    if sessions is not None:
        trials = frames.labelled(trials, sessions)
    trials, numbers = frames.by_session(trials)
    several = trials["session"].nunique() > 1
    x = frames.places(numbers) + 1.0
    if several:  # session n runs from n - 0.5 to n + 0.5
        x = trials["session"].to_numpy() - 0.5 + (x - 1) / np.bincount(numbers)[numbers]
    ax = canvas(ax, "Session" if several else "Trial", adjusting_label(what_adjusts(trials)))
    ax.plot(x, trials["adjusting"], drawstyle="steps-post", color=INK, linewidth=0.8)
    whole_numbers(ax)
    ax.set_ylim(0, 1.12 * ax.get_ylim()[1])
    ax.margins(x=0.01)
    if sessions is None or trials.empty:
        return ax

    phases, numbers = frames.groups(trials, "phase")
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    mark_phases(ax, list(trials["phase"].iloc[starts]), [*x[starts], x[-1]])
    if points is not None:
        frames.require(points, "subject", "phase", "sessions", "mean")
        own = points[points["subject"] == trials["subject"].iloc[0]]
        days = trials["session"].to_numpy()
        spans = []
        for point in phases.assign(group=phases.index).merge(own, on="phase").to_dict("records"):
            if point["sessions"]:
                inside = numbers == point["group"]
                used = x[inside & (days >= np.unique(days[inside])[-point["sessions"] :][0])]
                spans.append((point["mean"], used.min(), used.max()))
        lines = ax.hlines(*np.reshape(spans, (-1, 3)).T, color=ORANGE, linewidth=1.6, zorder=3)
        legend(ax, [(lines, "indifference point")], loc="lower right", bbox_to_anchor=(1, 0))
    return ax


def adjusting_label(adjusts: str | None, food_unit: str = "") -> str:
    """Return the label for the adjusting value's axis."""
    unit = {"delay": "s", "amount": food_unit}.get(adjusts or "")
    return f"Adjusting {adjusts or 'value'}" + (f" ({unit})" if unit else "")
