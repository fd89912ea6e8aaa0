"""A measure across sessions, or against anything else."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber.analysis import frames
from chamber.analysis.plots.axes import (
    GREY,
    INK,
    PALETTE,
    canvas,
    legend,
    look,
    mark_phases,
    only_one,
    plain,
    whole_numbers,
)
from chamber.config.errors import InputError
from chamber.core.tape import Floats

_MOST_MARKS = 30
MOST_LINES = 100


def across_sessions(
    sessions: pd.DataFrame, ax: Axes | None = None, column: str = "rewards", label: str = ""
) -> Axes:
    """Plot a session table's `column`, with a line for each subject that breaks between phases.

    More than six subjects are grey (the first 100 are drawn), under their median. That is left
    out for a session which under half as many have as the commonest.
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
            x, y = _broken(x, y, frames.groups(own, "phase")[1])
        style = look(index) if few else {"color": GREY, "alpha": 0.35, "lw": 1}
        line = ax.plot(x, y, **style | {"ms": 3 if dots else 0})[0]
        entries.append((line, subjects["subject"][index]))
    if not few:
        each = sessions.groupby("session")[column].agg(["median", "count"])
        most = each["count"].max()
        median = each["median"].where(2 * each["count"] >= most)
        line = ax.plot(median, color=INK, lw=1.6, marker=dots, ms=4)[0]
        is_uneven = each["count"].min() < len(subjects)
        entries = [(line, f"median of {'up to ' if is_uneven else ''}{most:,} subjects")]
    whole_numbers(ax)
    if sessions[column].min() >= 0:
        ax.set_ylim(0, 1.08 * sessions[column].max() or 1)
    legend(ax, entries, ncols=3)
    return ax


def curves(
    table: pd.DataFrame,
    ax: Axes | None = None,
    y: str = "mean",
    x: str = "session",
    series: str | None = None,
    labels: tuple[str, str] | None = None,
    order: Sequence[object] | None = None,
) -> Axes:
    """Draw one subject's column `y` against `x`, with a symbol for each value of `series`.

    Columns `Y_low` and `Y_high` give error bars. Across sessions, a `phase` column gives labelled
    phase lines. `order` fixes which series has which symbol, for a legend that panels share;
    without it, the plot has its own.
    """
    frames.require(table, x, y, *filter(None, [series]))
    only_one(table, "subject")
    if table.duplicated([x, *filter(None, [series])]).any():
        raise InputError(f"the table has several rows at one {x}; say what differs, as `series`")
    ax = canvas(ax, *(labels or (x.replace("_", " ").capitalize(), y.replace("_", " "))))
    xs, ys = frames.numbers_in(table, x), frames.numbers_in(table, y)
    names = table[series].astype(str).to_numpy() if series else np.full(len(table), "")
    has_phases = x == "session" and "phase" in table
    phases = pd.factorize(table["phase"])[0] if has_phases else np.zeros(len(table), np.intp)
    rising, entries = np.argsort(xs, kind="stable"), []
    for index, name in enumerate(pd.unique(names) if order is None else map(str, order)):
        rows = rising[names[rising] == name]
        style = look(index, str(name), ms=4 if len(rows) <= _MOST_MARKS else 2.5, clip_on=False)
        line = ax.plot(*_broken(xs[rows], ys[rows], phases[rows]), label=plain(name), **style)[0]
        entries.append((line, name))
        if f"{y}_low" in table:
            low, high = (table[f"{y}_{end}"].to_numpy(float)[rows] for end in ("low", "high"))
            ax.vlines(xs[rows], low, high, color=style["color"], lw=0.7, alpha=0.6)
    if np.all(xs == np.round(xs)):
        whole_numbers(ax)
    if has_phases and len(table):
        starts = rising[np.diff(phases[rising], prepend=-2) != 0]
        ax.set_xlim(xs.min() - 0.5, xs.max() + 0.5)
        mark_phases(ax, list(table["phase"].iloc[starts]), [*xs[starts] - 0.5, xs.max() + 0.5])
    if series and order is None:
        legend(ax, entries, loc="best", bbox_to_anchor=None, ncols=1)
    return ax


def _broken(x: Floats, y: Floats, phases: frames.Rows) -> tuple[Floats, Floats]:
    """Break a line where the phase changes, unless that would leave little of it."""
    changes = np.flatnonzero(np.diff(phases)) + 1
    if 2 * len(changes) >= len(x):
        return x, y
    return np.insert(x, changes, np.nan), np.insert(y, changes, np.nan)
