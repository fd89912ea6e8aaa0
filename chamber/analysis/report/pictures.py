"""Lays plots out as one SVG picture, whose text stays text."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation, Transform

from chamber.analysis.plots.axes import GREY, INK, LETTER, plain

Draw = Callable[[Axes], object]

_STYLE = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["xtick.labelcolor", "ytick.labelcolor", "text.color"], INK),
    "axes.titley": 1.0,  # or else every tick is measured, to place a title that is not there
    "path.simplify_threshold": 0.3,
    "svg.fonttype": "none",
    "svg.hashsalt": "chamber",  # so that the same logs give the same page
}
_STEPS = 1, 2, 5, 10
THIRD, HEIGHT = 3.4, 1.75
"""The inches of a third of the page, and of a panel's plot."""


@contextmanager
def page_style() -> Iterator[None]:
    """Use the report's style for pictures, whatever the user's own settings for matplotlib."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, and has letters that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def svg(panels: Sequence[tuple[str, Draw]], columns: int, thirds: float, shared: bool) -> bytes:
    """Draw titled panels in a grid. Series that they have in common get one legend, above them."""
    width = THIRD * thirds * columns
    figure, axes = Figure((width, HEIGHT)), []
    for _, draw in panels:
        ax = figure.add_axes((0, 0, (THIRD * thirds - 0.5) / width, 1))
        # Ticks are most of what a picture costs.
        ax.locator_params("x", nbins=4 + 2 * int(thirds), steps=_STEPS)
        ax.locator_params("y", nbins=5, steps=_STEPS)
        draw(ax)
        axes.append(ax)
    if axes[0].axison:  # or else it is a diagram, which lays itself out
        _lay_out(figure, axes, [title for title, _ in panels], columns, shared)
    file = BytesIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type"]))
    return file.getvalue()


def _lay_out(
    figure: Figure, axes: list[Axes], titles: list[str], columns: int, shared: bool
) -> None:
    width, rows = figure.get_figwidth(), -(-len(axes) // columns)
    twins = [ax for ax in figure.axes if ax not in axes]
    if shared:
        lows, highs = zip(*(ax.get_ylim() for ax in axes), strict=True)
        for ax in axes:
            ax.set_ylim(min(lows), max(highs))

    # Margins are reckoned, not measured: a layout engine would draw everything twice.
    left = max(map(_margin, axes[: 1 if shared else None]))
    right = max([0.15, *map(_margin, twins)])
    right = max(right, 0.45 * any(text.get_rotation() for ax in axes for text in ax.texts))
    between = right + (0.1 if shared else left)
    tall = HEIGHT if axes[0].get_aspect() == "auto" else 1.35 * HEIGHT
    above, title = max(map(_headroom, axes)), 0.2 * any(titles)
    inner, row = (width - left - right - between * (columns - 1)) / columns, tall + above + title
    height = rows * (row + 0.3) + 0.2 + _add_legend(figure, axes)
    figure.set_figheight(height)
    for index, (ax, name) in enumerate(zip(axes, titles, strict=True)):
        down, across = divmod(index, columns)
        x, y = left + across * (inner + between), 0.5 + (rows - 1 - down) * (row + 0.3)
        ax.set_position((x / width, y / height, inner / width, tall / height))
        ax.text(0, 1, plain(name), weight="bold", transform=_moved(ax, 0, above + 0.03))
        ax.xaxis.set_label_coords(0.5, 0, _moved(ax, 0, -0.28))
        ax.yaxis.set_label_coords(0, 0.5, _moved(ax, 0.22 - left, 0))
        ax.xaxis.label.set_visible(index + columns >= len(axes))
        if shared and across:
            ax.yaxis.label.set_visible(False)
            ax.tick_params("y", which="both", labelleft=False)
    for twin in twins:
        twin.yaxis.set_label_coords(1, 0.5, _moved(twin, right - 0.16, 0))


def _moved(ax: Axes, right: float, up: float) -> Transform:
    """Return the panel's coordinates, moved by these inches."""
    return ax.transAxes + ScaledTranslation(right, up, ax.figure.dpi_scale_trans)


def _margin(ax: Axes) -> float:
    if ax.get_yscale() == "log":
        return 0.72
    labels = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
    return min(1.5, 0.38 + 0.075 * max([3, *map(len, labels)]))


def _headroom(ax: Axes) -> float:
    """Return the inches that a panel's own legend, or the names of its phases, need above it."""
    slanted = [0.6 * LETTER * len(text.get_text()) for text in ax.texts if text.get_rotation()]
    legend = ax.get_legend()
    lines = 0 if legend is None else 1 + (len(legend.texts) > 3)
    return max(0.06 + 0.17 * lines, 0.2 * bool(ax.texts), 0.15 + max(slanted, default=-1))


def _add_legend(figure: Figure, axes: Sequence[Axes]) -> float:
    """Name the labelled lines above the panels, and return the inches that this takes."""
    labelled = {str(line.get_label()): line for ax in axes for line in ax.lines}
    lines = {name: line for name, line in labelled.items() if name and "_child" not in name}
    if not lines:
        return 0.0
    fitting = int(figure.get_figwidth() / (0.55 + LETTER * 1.15 * max(map(len, lines))))
    columns = max(1, min(len(lines), fitting))
    figure.legend(
        lines.values(), lines, loc="upper center", ncols=columns, frameon=False, borderaxespad=0
    )
    return 0.05 + 0.2 * -(-len(lines) // columns)
