"""Keeps a sweep's finished tasks in its folder, so that it can go on after an interruption."""

import io
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd

from chamber.config.errors import InputError

FILE = "progress.sqlite"


class Journal:
    def __init__(self, database: sqlite3.Connection, folder: Path | None) -> None:
        self._database, self._folder = database, folder
        database.execute("PRAGMA synchronous = OFF")  # still whole after a kill
        database.execute("CREATE TABLE IF NOT EXISTS sweep (seed TEXT, digest TEXT)")
        database.execute("CREATE TABLE IF NOT EXISTS tasks (number INT PRIMARY KEY, rows BLOB)")

    def seed(self) -> int | None:
        begun = self._database.execute("SELECT seed FROM sweep").fetchone()
        return int(begun[0]) if begun else None

    def resume(self, seed: int, digest: str) -> dict[int, pd.DataFrame]:
        """The tasks that are already done, by number."""
        begun = self._database.execute("SELECT digest FROM sweep").fetchone()
        if begun is None:
            self._database.execute("INSERT INTO sweep VALUES (?, ?)", (str(seed), digest))
        elif begun[0] != digest:
            raise InputError(
                f"{self._folder}: holds a sweep with other settings, code or seed; use a new folder"
            )
        done = self._database.execute("SELECT number, rows FROM tasks")
        return {number: pd.read_parquet(io.BytesIO(rows)) for number, rows in done}

    def keep(self, number: int, rows: pd.DataFrame) -> None:
        if self._folder is not None:
            task = number, rows.to_parquet(index=False)
            self._database.execute("INSERT OR IGNORE INTO tasks VALUES (?, ?)", task)


@contextmanager
def journal_in(folder: Path | None) -> Iterator[Journal]:
    """With no folder, nothing is kept."""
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
    """That of the sweep that was begun in `folder`, if any."""
    if folder is None or not (folder / FILE).exists():
        return None
    with journal_in(folder) as journal:
        return journal.seed()
