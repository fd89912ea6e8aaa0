"""The course of an experiment."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber.analysis import frames
from chamber.analysis.plots.axes import GREY, INK, PALETTE, canvas, legend, whole_numbers

MOST_LINES = 100


def across_sessions(
    sessions: pd.DataFrame, ax: Axes | None = None, column: str = "rewards", label: str = ""
) -> Axes:
    """One `column` of a session table, with a line for each subject that breaks between phases.

    More than six subjects are grey (the first 100 are drawn), under the median of them all.
    """
    frames.require(sessions, *frames.SESSION, column)
    ax = canvas(ax, "Session", label or column)
    subjects, groups = frames.split(sessions, "subject")
    few, entries = len(subjects) <= len(PALETTE), []
    dots = "o" if sessions["session"].nunique() <= 40 else ""
    for index, rows in enumerate(groups[:MOST_LINES]):
        own = sessions.iloc[rows].sort_values("session")
        x, y = own["session"].to_numpy(float), own[column].to_numpy(float)
        if "phase" in own:
            changes = np.flatnonzero(np.diff(frames.groups(own, "phase")[1])) + 1
            if 2 * len(changes) < len(own):  # or else there would be little line left
                x, y = np.insert(x, changes, np.nan), np.insert(y, changes, np.nan)
        colour, alpha = (PALETTE[index], 0.9) if few else (GREY, 0.35)
        line = ax.plot(x, y, color=colour, alpha=alpha, lw=1, marker=dots, ms=3.5, mew=0)[0]
        entries.append((line, subjects["subject"][index]))
    if not few:
        median = sessions.groupby("session")[column].median()
        line = ax.plot(median, color=INK, lw=1.6, marker=dots, ms=4)[0]
        entries = [(line, f"median of {len(subjects):,} subjects")]
    whole_numbers(ax)
    if sessions[column].min() >= 0:
        ax.set_ylim(0, 1.08 * sessions[column].max() or 1)
    legend(ax, entries, ncols=6)
    return ax
