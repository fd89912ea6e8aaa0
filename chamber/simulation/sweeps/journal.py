"""Keeps a sweep's finished tasks in its folder, so that it can go on after an interruption."""

import io
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd

from chamber.config.errors import InputError
from chamber.version import __version__

FILE = "progress.sqlite"


class Journal:
    """A sweep's seed, and the rows of each finished task. Each release keeps its own rows."""

    def __init__(self, database: sqlite3.Connection, folder: Path | None) -> None:
        self._database, self._folder, self._tasks = database, folder, f'"tasks {__version__}"'
        database.execute("PRAGMA synchronous = OFF")  # still whole after a kill
        database.execute("CREATE TABLE IF NOT EXISTS sweep (seed TEXT, digest TEXT)")
        self._begun = database.execute("SELECT seed, digest FROM sweep").fetchall()

    @property
    def seed(self) -> int | None:
        return int(self._begun[0][0]) if self._begun else None

    @property
    def is_from_another_release(self) -> bool:
        return any(not digest.startswith(f"{__version__} ") for _, digest in self._begun)

    def resume(self, seed: int, digest: str) -> dict[int, pd.DataFrame]:
        """Return the tasks that are already done, by number."""
        digest = f"{__version__} {digest}"
        own = [each for _, each in self._begun if each.startswith(f"{__version__} ")]
        if self.seed not in (None, seed) or own not in ([], [digest]):
            raise another_sweep(self._folder)
        run = self._database.execute
        run(f"CREATE TABLE IF NOT EXISTS {self._tasks} (number INT PRIMARY KEY, rows BLOB)")
        if not own:
            run("INSERT INTO sweep VALUES (?, ?)", (str(seed), digest))
        done = run(f"SELECT number, rows FROM {self._tasks}")
        return {number: pd.read_parquet(io.BytesIO(rows)) for number, rows in done}

    def keep(self, number: int, rows: pd.DataFrame) -> None:
        if self._folder is not None:
            task = number, rows.to_parquet(index=False)
            self._database.execute(f"INSERT OR IGNORE INTO {self._tasks} VALUES (?, ?)", task)

    def forget(self) -> None:
        """Drop what this release has kept."""
        self._database.execute(f"DROP TABLE {self._tasks}")
        self._database.execute("DELETE FROM sweep WHERE digest LIKE ?", (f"{__version__} %",))


def another_sweep(folder: Path | None) -> InputError:
    return InputError(
        f"{folder}: holds a sweep with other settings, code or seed; use a new folder"
    )


@contextmanager
def journal_in(folder: Path | None) -> Iterator[Journal]:
    """Open the journal in `folder`. With no folder, nothing is kept."""
    try:
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(folder / FILE if folder else ":memory:", isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{folder}: cannot be written: {error}") from None
    try:
        with closing(database):
            yield Journal(database, folder)
    except sqlite3.Error as error:
        raise InputError(f"{Path(folder or '', FILE)}: {error}") from None


def seed_in(folder: Path | None) -> int | None:
    """Return the seed of the sweep that was begun in `folder`, if any."""
    if folder is None or not (folder / FILE).exists():
        return None
    with journal_in(folder) as journal:
        return journal.seed
