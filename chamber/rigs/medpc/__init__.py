"""The text of Med-PC data files. What the numbers mean is for `layouts`."""

from chamber.rigs.medpc.read import is_medpc, read_sessions
from chamber.rigs.medpc.session import ENCODING, SYNTHETIC, Session, clock_fields, synthetic_fields
from chamber.rigs.medpc.write import file_content, session_text

__all__ = [
    "ENCODING",
    "SYNTHETIC",
    "Session",
    "clock_fields",
    "file_content",
    "is_medpc",
    "read_sessions",
    "session_text",
    "synthetic_fields",
]
