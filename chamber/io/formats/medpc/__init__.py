"""The text of Med-PC data files. What the numbers mean is for `layouts`."""

from chamber.io.formats.medpc.read import is_medpc, read_sessions
from chamber.io.formats.medpc.session import (
    ENCODING,
    SYNTHETIC,
    SavedSession,
    clock_fields,
    synthetic_fields,
)
from chamber.io.formats.medpc.write import file_content, session_text

__all__ = [
    "ENCODING",
    "SYNTHETIC",
    "SavedSession",
    "clock_fields",
    "file_content",
    "is_medpc",
    "read_sessions",
    "session_text",
    "synthetic_fields",
]
