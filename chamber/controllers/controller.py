"""A base for procedures that stand in for another controller, with records of its own."""

from datetime import datetime

from chamber.core.box.panel import Record
from chamber.core.procedure import Procedure


class ProgramWarning(UserWarning):
    """A controller's program went wrong in a run, or did what we can only guess at."""


class Controller(Procedure):
    """It runs only on SimPy, and works the chamber through a `Panel`."""

    def words(self) -> list[str]:
        """Return the details of the `state` and `code` events that it may log."""
        return []

    def in_plain_words(self) -> list[str]:
        """Return paragraphs on what it is and how it is wired, in place of a list of settings."""
        raise NotImplementedError

    def book(self, subject: str, start: datetime, with_files: bool) -> None:
        """Give the next sessions to this subject, one a day from `start`."""

    def take_records(self) -> list[Record]:
        """Take the record of each session since `book`. The procedure can then be pickled."""
        raise NotImplementedError
