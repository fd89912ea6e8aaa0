"""The folder that a command writes its results to."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from chamber.cli.options import new_folder
from chamber.errors import InputError


@contextmanager
def output_folder(out: Path | None, name: str, *files: str) -> Iterator[Path]:
    """`out`, or else a new folder in `name`s/. It is tried first, so that no long work is lost.

    It must not hold these `files`. If it is new and the work fails, it goes again.
    """
    from chamber.logs.write import refuse_existing

    folder, is_new = out or new_folder(f"{name}s", name), False
    try:
        is_new = out is None or not out.exists()
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot be written to: {error.strerror}") from None
    refuse_existing(folder / file for file in files)
    try:
        yield folder
    finally:
        if is_new:
            with suppress(OSError):  # it has results
                folder.rmdir()
