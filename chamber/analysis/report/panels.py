"""Small multiples."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, By
from chamber.analysis.report.page import Block, Figure, Note

MOST_PANELS = 12


def panels(
    table: pd.DataFrame,
    draw: Callable[[pd.DataFrame, Axes], object],
    by: By = CONDITION,
    thirds: float = 1,
) -> Iterator[Block]:
    """A figure for each group in a table. If they are too many, subjects come before phases."""
    labels, rows = frames.split(table, by)
    turns = labels.groupby("subject").cumcount().sort_values(kind="stable")
    if "phase" in labels and labels["phase"].nunique() < 2:
        labels = labels.drop(columns="phase")
    thirds = max(thirds, 1.5) if len(labels) in (1, 2, 4) else thirds
    for group in sorted(turns.index[:MOST_PANELS]):
        words = [
            str(value) if name in CONDITION else f"{str(name).replace('_', ' ')} {value}"
            for name, value in labels.iloc[group].dropna().items()
        ]
        own = table.iloc[rows[group]]
        yield Figure(" \N{MIDDLE DOT} ".join(words), partial(draw, own), thirds)
    if len(labels) > MOST_PANELS:
        yield Note(
            f"These are {MOST_PANELS} of {len(labels):,}. The tables have all; "
            "to draw the others, analyse their files alone."
        )
