"""Where a command's results go: a folder, and the terminal."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import datetime
from itertools import count
from os import getpid
from pathlib import Path
from typing import TYPE_CHECKING

from chamber.io.text_table import TextTable

if TYPE_CHECKING:
    import pandas as pd


def output_folder(out: Path | None, default: str, *files: str) -> AbstractContextManager[Path]:
    """Use `out`, or else make a folder whose name is `default` and the time."""
    return tried(out, *files) if out else _unless_empty(_new_folder(default))


@contextmanager
def tried(folder: Path, *files: str) -> Iterator[Path]:
    """Make sure that `folder` can take these `files` before any long work is spent on them."""
    from chamber.io.write import explained, refuse_existing

    with explained(folder):
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        probe = folder / f".probe-{getpid()}"  # `tempfile` tries for ever on Windows if refused
        probe.touch()
        probe.unlink()
    refuse_existing(folder / file for file in files)
    with _unless_empty(folder) if is_new else nullcontext():
        yield folder


@contextmanager
def _unless_empty(folder: Path) -> Iterator[Path]:
    """Remove a folder that we made, if nothing came of the work."""
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


def _new_folder(name: str) -> Path:
    """Make a folder that is named by the time, and that no other command has."""
    from chamber.io.write import explained

    stem = f"{name}_{datetime.now():%Y-%m-%d_%H%M%S}"
    for attempt in count(1):
        folder = Path(stem if attempt == 1 else f"{stem}_{attempt}")
        with explained(folder):
            folder.parent.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


def print_frame(table: pd.DataFrame, title: str = "") -> None:
    """Print a table's first rows, less any column that is empty."""
    if title:
        print(title, end="\n\n")
    print(TextTable.of_frame(table.dropna(axis=1, how="all")), end="\n\n")
