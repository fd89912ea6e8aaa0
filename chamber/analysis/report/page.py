"""A page of notes, figures and tables. It escapes all text, and needs no script and no network."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes

from chamber.analysis.report import pictures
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


@dataclass(frozen=True)
class Facts:
    """A row of headline figures, by name."""

    values: Mapping[str, object]


@dataclass(frozen=True)
class Figure:
    caption: str
    draw: Callable[[Axes], object]
    thirds: float = 1
    """Of the page's width: 1, 1.5, 2 or 3."""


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
    blocks: Sequence["Block"]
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
        figures = sum(isinstance(block, Figure) for block in _within(self.sections))
        with progress("Drawing", figures) as advance, pictures.page_style():

            def picture(figure: Figure) -> str:
                advance(1)
                return pictures.data_url(figure.draw, figure.thirds)

            jinja.filters["picture"], jinja.filters["laid_out"] = picture, _laid_out
            jinja.filters["kind"] = lambda block: type(block).__name__
            return jinja.get_template("page.html").render(page=self, version=__version__)

    def notes(self) -> list[str]:
        return [block.text for block in _within(self.sections) if isinstance(block, Note)]

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = [t for t in _within(self.sections) if isinstance(t, Table) and t.file]
        return {table.file.removesuffix(".csv"): table.frame for table in tables}

    def save(self, file: Path, mark: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame) -> None:
        """Write the page, and beside it each table that names a file, as `mark` returns it."""
        tables = [t for t in _within(self.sections) if isinstance(t, Table) and t.file]
        html = self.html().encode()  # first, so that a kill while it draws leaves nothing behind
        with new_files(*(file.with_name(table.file) for table in tables), file) as parts:
            parts[-1].write_bytes(html)
            for part, table in zip(parts, tables, strict=False):
                write_csv(mark(table.frame).infer_objects(), part)


def _laid_out(frame: pd.DataFrame) -> TextTable:
    return TextTable.of_frame(frame, MOST_ROWS)


def _within(parts: Sequence[Section | Block]) -> Iterator[Block]:
    for part in parts:
        if isinstance(part, Section | Fold):
            yield from _within(part.blocks)
        else:
            yield part
