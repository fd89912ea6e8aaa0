"""A plot as a picture that a page can hold."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chamber.analysis.plots.axes import GREY, INK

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
THIRD, HEIGHT = 3.8, 2.8
"""In inches."""


@contextmanager
def page_style() -> Iterator[None]:
    """For a page's pictures, whatever the user's own settings for matplotlib."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, and has letters that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def data_url(draw: Callable[[Axes], object], thirds: float) -> str:
    width, svg = THIRD * thirds, BytesIO()
    figure = Figure((width, HEIGHT))
    ax = figure.subplots()
    # Ticks are most of what a picture costs.
    ax.locator_params("x", nbins=4 + 2 * int(thirds), steps=_STEPS)
    ax.locator_params("y", nbins=6, steps=_STEPS)
    draw(ax)
    # Margins are reckoned, not measured: a layout engine would draw everything twice.
    left, right = _margin(ax), _margin(figure.axes[-1]) if len(figure.axes) > 1 else 0.15
    figure.subplots_adjust(left / width, 0.5 / HEIGHT, 1 - right / width, 1 - 0.3 / HEIGHT)
    _place_labels(figure, width - left - right, left, right)
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type"]))
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"


def _place_labels(figure: Figure, inner: float, left: float, right: float) -> None:
    """At the margins' edges. An Axes that keeps its own shape is left to measure itself."""
    ax, *twins = figure.axes
    if ax.get_aspect() == "auto":
        ax.xaxis.set_label_coords(0.5, -0.29 / (HEIGHT - 0.8))
        ax.yaxis.set_label_coords((0.24 - left) / inner, 0.5)
    for twin in twins:
        twin.xaxis.set_label_coords(0.5, 0)
        twin.yaxis.set_label_coords(1 + (right - 0.16) / inner, 0.5)


def _margin(ax: Axes) -> float:
    labels = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
    return min(1.5, 0.38 + 0.075 * max([4, *map(len, labels)]))
