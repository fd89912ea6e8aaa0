"""What the plots share: colours, a place to draw, and text that stays text."""

from collections.abc import Iterable, Sequence
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from chamber.analysis import frames
from chamber.config.errors import InputError

INK, GREY, PALE = "#1f2933", "#7b8794", "#d5dbe1"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00"
BLUE, ORANGE, GREEN = PALETTE[:3]
_INKS = {"red": ORANGE, "green": GREEN, "blue": BLUE, "violet": PALETTE[3], "white": INK}
_INKS |= {"yellow": "#c9b400", "amber": PALETTE[5], "orange": "#f07f3c"}
_MARKERS, _DASHES = "os^vDP<X", ("-", "--", "-.", ":")
MOST_SERIES = len(_MARKERS)
LETTER = 0.058
"""The inches that a small letter takes."""
_MOST_PHASES, _LONGEST_NAME = 16, 24


def canvas(ax: Axes | None, x: str, y: str) -> Axes:
    """Return `ax`, or a new figure's, with its axes named."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.set(xlabel=plain(x), ylabel=plain(y))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def whole_numbers(ax: Axes) -> None:
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5], integer=True, min_n_ticks=1))


def look(series: int, name: str = "", **changes: Any) -> dict[str, Any]:
    """Return the style of a series, which differs from the others in black and white too.

    One whose name ends in a light's colour is drawn in that colour.
    """
    colour = _INKS.get(name.rpartition(" ")[2], (*PALETTE, INK, GREY)[series % MOST_SERIES])
    marks = {"marker": _MARKERS[series % MOST_SERIES], "mfc": "white" if series % 2 else colour}
    return (
        marks | {"color": colour, "ls": _DASHES[series % len(_DASHES)], "ms": 4, "lw": 1} | changes
    )


def mark_phases(ax: Axes, names: Sequence[object], edges: Sequence[float]) -> None:
    """Draw a line where each phase begins, and name it above. `edges` end with the last's end."""
    if not 1 < len(names) <= _MOST_PHASES:
        return
    top, inches = ax.get_xaxis_transform(), ax.bbox.width / ax.figure.dpi
    ax.vlines(edges[1:-1], 0, 1, transform=top, color=GREY, lw=0.7, ls=":")
    texts = [plain(shorten(str(name), _LONGEST_NAME)) if pd.notna(name) else "" for name in names]
    room = np.diff(edges) / np.ptp(ax.get_xlim()) * inches
    fits = np.all(room >= [LETTER * len(text) for text in texts])
    slant = {"ha": "center"} if fits else {"rotation": 35, "rotation_mode": "anchor"}
    for text, (start, end) in zip(texts, pairwise(edges), strict=True):
        ax.text((start + end) / 2, 1.02, text, slant, transform=top, size="small")


def shorten(text: str, letters: int) -> str:
    """Cut a long name's middle out, since programs' names often differ only at the end."""
    head, tail = letters // 3, max(1, letters - letters // 3 - 1)
    return text if len(text) <= letters else f"{text[:head]}\N{HORIZONTAL ELLIPSIS}{text[-tail:]}"


def colours(keys: Iterable[object]) -> dict[object, str]:
    """Give each key a colour. Left, right and top keep theirs from plot to plot."""
    keys = list(keys)
    fixed: dict[object, str] = {"left": BLUE, "right": ORANGE, "top": GREY}
    free = cycle([c for c in PALETTE if c not in map(fixed.get, keys)])
    return {key: fixed.get(key) or next(free) for key in keys}


def plain(text: object) -> str:
    """Escape text so that matplotlib draws it as it is, and does not read it as mathematics."""
    return str(text).replace("$", r"\$")


def legend(ax: Axes, entries: Sequence[tuple[Artist, object]], **options: Any) -> None:
    """Draw a legend above the plot, where it hides no data."""
    if entries:
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 4, "borderaxespad": 0.2}
        look = {"frameon": False, "fontsize": "small", "handlelength": 1.4, "columnspacing": 1}
        handles, names = [entry[0] for entry in entries], [plain(entry[1]) for entry in entries]
        chosen: dict[str, Any] = place | look | options
        ax.legend(handles, names, **chosen)


def only_one(table: pd.DataFrame, *columns: str) -> None:
    """Refuse to draw several subjects or sessions as if they were one."""
    frames.require(table)
    for name in columns:
        if name in table and (count := table[name].nunique()) > 1:
            raise InputError(
                f"this plot shows one {name}, and the table has {count}; "
                f'pick one, as in table[table["{name}"] == {table[name].tolist()[0]!r}]'
            )


def one_curve(table: pd.DataFrame, *along: str) -> None:
    """Refuse to join several groups' points into one curve."""
    frames.require(table, *along)
    if table.duplicated(along).any() or table.filter(frames.CONDITION).nunique().max() > 1:
        raise InputError("this plot shows one group; pick one subject and phase")
