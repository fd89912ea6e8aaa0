"""Draws a `stages` protocol: a box for each stage, and an arrow from each rule that moves on.

The boxes stand in one column, in the order written. Arrows to one stage share a lane: on the right
if they lead down the page, and on the left if they lead back. So no text is ever crossed.
"""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from chamber.analysis.plots.axes import GREY, INK, PALE, PALETTE, plain
from chamber.analysis.report.page import Figure
from chamber.checking.output import stage_words
from chamber.procedures.built_in.stages import Stages
from chamber.procedures.stages.design import END, Design
from chamber.protocols.protocol import Protocol

MOST_DIAGRAMS, LETTERS_A_LINE = 6, 112
LINE, PAD, GAP, BOX_WIDTH, LANE = 0.18, 0.08, 0.2, 8.2, 0.2
"""In inches, as are all places here. They count down from the top."""


@dataclass
class _Box:
    title: str
    top: float
    lines: list[tuple[str, float, str]] = field(default_factory=list)
    """Each one's text, depth and weight."""
    exits: list[tuple[float, str]] = field(default_factory=list)
    """The depth at which each arrow leaves, and the stage that it leads to."""
    bottom: float = 0

    def __post_init__(self) -> None:
        self.bottom = self.top + 2 * PAD
        self.write(self.title, [], "bold")

    def write(self, text: str, targets: list[str], weight: str = "normal") -> None:
        self.exits += [(self.bottom - PAD + LINE / 2, target) for target in targets]
        for line in textwrap.wrap(text, LETTERS_A_LINE, subsequent_indent="\N{EM SPACE}"):
            self.lines.append((line, self.bottom - PAD + LINE / 2, weight))
            self.bottom += LINE


def diagrams(protocol: Protocol) -> Iterator[Figure]:
    """Give a figure for each phase whose stages differ from those of the phases before it."""
    drawn: list[dict[str, _Box]] = []
    for phase in protocol.phases:
        if isinstance(phase.settings, Stages) and len(drawn) < MOST_DIAGRAMS:
            boxes = _boxes(Design(phase.settings))
            if boxes not in drawn:
                drawn.append(boxes)
                where = f" in '{phase.name}'" * (len(protocol.phases) > 1)
                whose = f", for {next(iter(protocol.birds))}" if protocol.birds else ""
                yield Figure(f"The stages of a trial{where}{whose}", partial(_draw, boxes), 3)


def _boxes(design: Design) -> dict[str, _Box]:
    boxes, top = {}, GAP
    for name, stage in design.stages.items():
        box = boxes[name] = _Box(name + " (the start)" * (name == design.first), top)
        box.write(stage_words.light_words(design, stage), [], "light")
        for rule, sentence in stage_words.rule_words(design, stage):
            box.write(f"\N{BULLET} {sentence}", rule.targets())
        top = box.bottom + GAP
    boxes[END] = _Box("end of the trial", top)
    boxes[END].write(" ".join(stage_words.trial_words(design)), [design.first], "light")
    return boxes


def _draw(boxes: dict[str, _Box], ax: Axes) -> None:
    figure: Any = ax.figure
    width, height = figure.get_figwidth(), boxes[END].bottom + GAP
    figure.set_figheight(height)
    ax.set_axis_off()
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    page.set_axis_off()
    left = (width - BOX_WIDTH) / 2
    for box in boxes.values():
        size, look = (BOX_WIDTH, box.bottom - box.top), "round,pad=0,rounding_size=0.08"
        page.add_patch(FancyBboxPatch((left, box.top), *size, look, fc=f"{PALE}55", ec=GREY))
        for text, depth, weight in box.lines:
            colour = GREY if weight == "light" else INK
            style = {"color": colour, "weight": "bold" if weight == "bold" else "normal"}
            page.text(left + PAD, depth, plain(text), va="center", **style)
    _draw_arrows(page, boxes, left, back=True)
    _draw_arrows(page, boxes, left + BOX_WIDTH, back=False)


def _draw_arrows(page: Axes, boxes: dict[str, _Box], edge: float, back: bool) -> None:
    """Draw the arrows that lead back, or those that lead on, beside this edge of the boxes."""
    starts: dict[str, list[float]] = {}
    for box in boxes.values():
        for depth, target in box.exits:
            if (boxes[target].top < depth) == back:
                starts.setdefault(target, []).append(depth)
    ends = {name: boxes[name].top + PAD + LINE / 2 for name in starts}
    lanes = _lanes({name: sorted([ends[name], *starts[name]]) for name in starts})
    room = (page.get_xlim()[1] - BOX_WIDTH) / 2
    step = min(LANE, room / (max(lanes.values(), default=0) + 2)) * (-1 if back else 1)
    for name, lane in lanes.items():
        x, colour = edge + step * (lane + 1.5), PALETTE[list(boxes).index(name) % len(PALETTE)]
        for depth in starts[name]:
            look: dict[str, Any] = {"color": colour, "lw": 1.2, "ms": 4, "markevery": [0]}
            page.plot([edge, x, x], [depth, depth, ends[name]], marker="o", **look)
        head: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 12, "shrinkA": 0}
        page.add_patch(FancyArrowPatch((x, ends[name]), (edge, ends[name]), color=colour, **head))


def _lanes(depths: dict[str, list[float]]) -> dict[str, int]:
    """Give each stage's arrows the nearest lane that is free, starting with the shortest."""
    lanes: dict[str, int] = {}
    for name in sorted(depths, key=lambda each: depths[each][-1] - depths[each][0]):
        top, bottom = depths[name][0], depths[name][-1]
        taken = {
            n for each, n in lanes.items() if top <= depths[each][-1] and depths[each][0] <= bottom
        }
        lanes[name] = min(set(range(len(taken) + 1)) - taken)
    return lanes
