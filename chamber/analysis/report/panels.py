"""Figures with a panel for each subject."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from chamber import plots
from chamber.analysis import frames
from chamber.analysis.frames import By
from chamber.analysis.plots.axes import PALE, plain, shorten
from chamber.analysis.report.page import Block, Figure, Note

MOST_PANELS = 12
Panel = Callable[[pd.DataFrame, Axes], object]


def panels(
    name: str,
    caption: str,
    table: pd.DataFrame,
    draw: Panel,
    by: By = "subject",
    wide: bool = False,
    shared: bool = True,
) -> Iterator[Block]:
    """Yield the figure NAME.svg, with a panel for each group in a table.

    If the groups are too many, subjects come before phases, and are spread through the study.
    """
    if table.empty:
        return
    labels, rows = frames.split(table, [*frames.listed(by), *frames.present(table, "group")])
    turns = np.lexsort((_spread_out(labels["subject"]), labels.groupby("subject").cumcount()))
    if "phase" in labels and labels["phase"].nunique() < 2:
        labels = labels.drop(columns="phase")
    drawn = [
        (_title(labels.iloc[group]), partial(draw, table.iloc[rows[group]]))
        for group in sorted(turns[:MOST_PANELS])
    ]
    thirds = 3 if wide else 2 if len(drawn) == 1 else 1.5 if len(drawn) in (2, 4) else 1
    yield Figure(caption, drawn, thirds, name, shared)
    if len(labels) > MOST_PANELS:
        yield Note(
            f"These are {MOST_PANELS} of {len(labels):,}, evenly spaced. The tables have all; "
            "to draw the others, analyse their files alone."
        )


def _spread_out(subjects: pd.Series) -> frames.Mask:
    """Mark all but as many subjects as have panels, which are picked whatever they did."""
    numbers, names = pd.factorize(subjects)
    return ~np.isin(numbers, np.linspace(0, len(names) - 1, MOST_PANELS).round())


def _title(labels: pd.Series) -> str:
    words = [
        str(value) if name in ("subject", "group", "phase") else f"{spoken(name)} {value}"
        for name, value in labels.dropna().items()
    ]
    return shorten(" \N{MIDDLE DOT} ".join(words), 40)


def spoken(name: object) -> str:
    """Return a column's name as words."""
    return str(name).replace("_", " ")


def titled(name: str) -> str:
    """Return a variable's name as the start of a label. A single letter is a symbol."""
    return spoken(name[0].upper() + name[1:] if name[1:] else name)


def joined(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Name each row by its values in these columns."""
    return [", ".join(map(str, row)) for row in table[columns].to_numpy()]


def lines(
    table: pd.DataFrame,
    x: tuple[str, str],
    y: tuple[str, str],
    series: str | None = None,
    *,
    level: float | None = None,
    log: str = "",
    is_share: bool = False,
) -> Panel:
    """Return a panel of `plots.curves`, in which a series has one symbol throughout the table.

    `x` and `y` are each a column and its axis's label. `level` is a line to judge the points by,
    and `log` names the logarithmic axes. An axis of numbers from 0 up begins at 0.
    """
    order = list(table[series].astype(str).unique()) if series else []
    series, order = (series, order) if len(order) > 1 else (None, [""])
    from_zero = "y" not in log and not table[y[0]].min() < 0

    def draw(own: pd.DataFrame, ax: Axes) -> None:
        for axis, (column, _) in {"x": x, "y": y}.items():
            own = own[own[column] > 0] if axis in log else own
        if x[0] != "session":  # so that all panels span the same values
            ax.update_datalim([(table[x[0]].min(), 1), (table[x[0]].max(), 1)], updatey=False)
        if level is not None:
            ax.axhline(level, color=PALE, lw=0.8)
        plots.curves(own, ax, y[0], x[0], series, (x[1], y[1]), order)
        for axis in log:
            _logarithmic(ax, axis, table[x[0] if axis == "x" else y[0]])
        if from_zero:
            ax.set_ylim(0, 1 if is_share else 1.04 * max(ax.get_ylim()[1], 1e-3))

    return draw


def _logarithmic(ax: Axes, name: str, values: pd.Series) -> None:
    """Make an axis logarithmic, with plain numbers on it."""
    ax.set(**{f"{name}scale": "log"})
    axis = ax.xaxis if name == "x" else ax.yaxis
    is_short = values.max() < 100 * values[values > 0].min()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_short else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def with_fit(draw: Panel, fits: pd.DataFrame, line: Callable[[Any], tuple[Any, Any]]) -> Panel:
    """Return the panel with its points unjoined, and the `line` of each of its subject's fits.

    The `series` of a fit says which points it belongs to, if the panel has several.
    """

    def fitted(own: pd.DataFrame, ax: Axes) -> None:
        draw(own, ax)
        points = {str(each.get_label()): each for each in ax.lines if each.get_marker() != "None"}
        for fit in fits[fits["subject"] == own["subject"].iloc[0]].itertuples():
            dots = points.get(plain(getattr(fit, "series", "")), next(iter(points.values())))
            ax.plot(*line(fit), color=dots.get_color(), ls=dots.get_linestyle(), lw=1)
            dots.set_linestyle("")

    return fitted
