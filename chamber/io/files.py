"""Opens data files, within limits, and names the file in any fault that a reader finds."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from chamber.config.errors import InputError

LARGEST_OF_OURS = 4 * 10**9
"""Bytes of a log or a table as we wrote it, which Arrow reads."""
LARGEST_TEXT = 100 * 10**6
"""Bytes of any other text, which Python reads in fifteen times the memory."""
NO_LINE_BREAK = "is cut off in its last line (if it is whole, end that line with Enter)"


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Turn a reader's error into an `InputError` that names the file.

    A reader raises a ValueError that gives only the line and the cause.
    """
    try:
        yield
    except InputError:
        raise
    except UnicodeError:
        raise InputError(f'{place}: is not UTF-8 text; save it as "CSV UTF-8"') from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from None
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None


def check_size(file: Path, limit: int) -> None:
    if file.stat().st_size > limit:
        raise ValueError(f"is over the limit of {limit // 10**6:,} MB for a file of its kind")


def content_of(file: Path, limit: int = LARGEST_TEXT) -> bytes:
    """Read a text file's bytes, refusing one that is too large or has empty bytes."""
    check_size(file, limit)
    content = file.read_bytes()
    if (zero := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, zero) + 1
        raise ValueError(f"line {line}: has empty bytes, as a crash in mid-write leaves them")
    return content


@contextmanager
def opened_archive(file: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(file) as archive:
            yield archive
    except (BadZipFile, EOFError, RuntimeError, zlib.error) as error:
        raise ValueError(f"is cut off or damaged: {error}") from None


def member_of(file: Path, name: str) -> bytes:
    """Return the bytes of one file in a ZIP archive."""
    with opened_archive(file) as archive:
        if name not in archive.namelist():
            raise ValueError(f"has no {name} in it")
        if archive.getinfo(name).file_size > LARGEST_TEXT:
            raise ValueError(f"its {name} is over the limit of {LARGEST_TEXT // 10**6:,} MB")
        with archive.open(name) as stream:
            return stream.read(LARGEST_TEXT)
