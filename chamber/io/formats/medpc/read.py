"""Reads a Med-PC data file in either of its two forms."""

import codecs

from chamber.io.formats.medpc import labelled, stripped
from chamber.io.formats.medpc.session import ENCODING, SavedSession

_END_OF_FILE = b"\x1a"


def is_medpc(start: bytes) -> bool:
    """Whether a file that begins so is Med-PC's."""
    text = _text(start)
    return bool(labelled.FIELD.search(text) or stripped.HEADER.match(text))


def read_sessions(content: bytes) -> list[SavedSession]:
    """Read a file's sessions. A fault is a ValueError that gives the line."""
    text = _text(content)
    return stripped.sessions(text) if stripped.HEADER.match(text) else labelled.sessions(text)


def _text(content: bytes) -> str:
    content = content.removeprefix(codecs.BOM_UTF8).rstrip(_END_OF_FILE)
    content = content.replace(b"\r", b"" if b"\n" in content else b"\n")
    return content.decode("ascii" if content.isascii() else ENCODING, "backslashreplace")
