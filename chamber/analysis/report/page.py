"""A page of notes, figures and tables. It escapes all text, and needs no script and no network."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from chamber.analysis.report import pictures
from chamber.analysis.report.pictures import Draw
from chamber.config.progress import progress
from chamber.io.text_table import TextTable
from chamber.io.write import new_files
from chamber.io.write_tables import write_csv
from chamber.version import __version__

MOST_ROWS = 2000


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool = False
    link: str = ""
    """The address that the text leads to, if any."""


@dataclass(frozen=True)
class Facts:
    """A row of headline figures, by name."""

    values: Mapping[str, object]


@dataclass(frozen=True)
class Figure:
    caption: str
    draw: Draw | Sequence[tuple[str, Draw]]
    """One plot, or panels with their titles."""
    thirds: float = 1
    """Of the page's width, for each panel: 1, 1.5, 2 or 3."""
    name: str = ""
    """If it is given, the figure is also saved beside the page, as NAME.svg."""
    shared: bool = False
    """Whether its panels have one vertical axis."""

    @property
    def panels(self) -> Sequence[tuple[str, Draw]]:
        return [("", self.draw)] if callable(self.draw) else self.draw

    @property
    def columns(self) -> int:
        return min(len(self.panels), int(3 // self.thirds))


@dataclass(frozen=True)
class Table:
    caption: str
    frame: pd.DataFrame
    file: str = ""
    """If it is given, the whole table is saved beside the page under this name."""
    shown: bool = True


@dataclass(frozen=True)
class Fold:
    """Blocks under a heading that opens and closes."""

    title: str
    blocks: Sequence[Block]
    open: bool = False


Block = Note | Facts | Figure | Table | Fold


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    sections: Sequence[Section]
    subtitle: str = ""
    banner: str = ""
    """What every reader must know. It stays in view."""

    def html(self) -> str:
        jinja = Environment(
            loader=PackageLoader(__package__, "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        jinja.filters["picture"] = lambda figure: b64encode(self._pictures[id(figure)]).decode()
        jinja.filters["file"] = lambda figure: self._figure_files.get(id(figure))
        jinja.filters["kind"] = lambda block: type(block).__name__
        jinja.filters["laid_out"] = _laid_out
        return jinja.get_template("page.html").render(page=self, version=__version__)

    def notes(self) -> list[str]:
        return [note.text for note in self._all(Note)]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables that name a file. Those that name the same one are stacked."""
        parts = defaultdict(list)
        for table in self._all(Table):
            parts[table.file.removesuffix(".csv")].append(table.frame)
        return {name: pd.concat(own, ignore_index=True) for name, own in parts.items() if name}

    def figures(self) -> dict[str, bytes]:
        """Return the SVG of each figure that has a name, by the name of its file."""
        return {file: self._pictures[figure] for figure, file in self._figure_files.items()}

    def save(self, file: Path, mark: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame) -> None:
        """Write the page, and beside it the figures and tables, as `mark` returns them."""
        tables = {f"{name}.csv": table for name, table in self.tables().items()}
        # All is drawn first, so that a kill while it draws leaves nothing behind.
        drawn = self.figures() | {file.name: self.html().encode()}
        with new_files(*map(file.with_name, [*tables, *drawn])) as parts:
            for part, table in zip(parts, tables.values(), strict=False):
                write_csv(mark(table).infer_objects(), part)
            for part, contents in zip(parts[len(tables) :], drawn.values(), strict=True):
                part.write_bytes(contents)

    @cached_property
    def _pictures(self) -> dict[int, bytes]:
        """Each figure's SVG, by the figure's id."""
        figures, drawn = self._all(Figure), {}
        with progress("Drawing", len(figures)) as advance, pictures.page_style():
            for each in figures:
                drawn[id(each)] = pictures.svg(each.panels, each.columns, each.thirds, each.shared)
                advance(1)
        return drawn

    @cached_property
    def _figure_files(self) -> dict[int, str]:
        files, seen = {}, Counter[str]()
        for figure in (each for each in self._all(Figure) if each.name):
            seen[figure.name] += 1
            again = f"_{seen[figure.name]}" if seen[figure.name] > 1 else ""
            files[id(figure)] = f"{figure.name}{again}.svg"
        return files

    def _all[B](self, kind: type[B]) -> list[B]:
        return [block for block in _within(self.sections) if isinstance(block, kind)]


def _laid_out(frame: pd.DataFrame) -> TextTable:
    return TextTable.of_frame(frame, MOST_ROWS)


def _within(parts: Sequence[Section | Block]) -> Iterator[Block]:
    for part in parts:
        if isinstance(part, Section | Fold):
            yield from _within(part.blocks)
        else:
            yield part
