"""A log's header: its fields and their types, and the check of one that was stored."""

from datetime import datetime
from typing import Annotated, Any, TypedDict

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, with_config
from pydantic_core import from_json

from chamber.config.settings import adapter
from chamber.config.validation import dotted
from chamber.core.roles import Roles

FORMAT = 1
MOST_EVENTS = 200_000_000
"""In one file. Parquet and NWB can hold far more than their size suggests."""
MOST_DECIMALS = 8

Rows = Annotated[int, Field(ge=0, le=MOST_EVENTS)]
_Words = list[Annotated[str, Field(min_length=1)]]
STRICT = ConfigDict(strict=True, allow_inf_nan=False)


def _roles(table: dict[str, Any]) -> dict[str, Any]:
    Roles(**table)
    return table


@with_config(STRICT)
class Header(TypedDict, total=False):
    """What a session's JSON file holds. docs/log-format.md says what each field means."""

    format: int
    version: str
    synthetic: bool | None
    subject: Annotated[str, Field(min_length=1)]
    session: Annotated[int, Field(ge=0, lt=2**63)]
    phase: str | None
    group: str
    start: Annotated[str, AfterValidator(datetime.fromisoformat)] | None
    end_reason: str
    events: Rows
    ports: _Words
    variables: _Words
    words: _Words
    roles: Annotated[dict[str, Any], AfterValidator(_roles)]
    # Of a simulated bird
    stable: bool
    state: dict[str, Any]
    protocol: dict[str, Any] | None
    agent: dict[str, Any]
    seed: int
    bird: int | str
    med_pc: dict[str, Any]
    played_by_hand: bool
    sent_by_hand: list[dict[str, Any]]
    # Of a real rig, or a table of trials
    source: str
    label: str
    named_by_file: bool
    keys: _Words
    always_available: _Words
    unrecorded: _Words
    offset: float
    rig: dict[str, Any]
    comments: list[str]
    animal: dict[str, str]
    fed3: dict[str, str]
    pycontrol: dict[str, Any]
    medpc: dict[str, str]
    decimals: Annotated[int, Field(ge=0, le=2 * MOST_DECIMALS)]
    scalars: dict[str, float]
    arrays: dict[str, list[float]]


def program_of(header: Header) -> str | None:
    """Return the name of the program that a real rig ran."""
    name = (
        header.get("medpc", {}).get("MSN")
        or header.get("pycontrol", {}).get("task_name")
        or header.get("fed3", {}).get("session_type")
    )
    return None if name is None else str(name)


def box_of(header: Header) -> str | None:
    """Return the box that a real session was run in, if its file says."""
    return header.get("medpc", {}).get("Box")


def start_of(header: Header) -> datetime | None:
    start = header.get("start")
    return datetime.fromisoformat(start) if start else None


def parsed(text: bytes | str) -> Any:
    try:
        return from_json(text.removeprefix(b"\xef\xbb\xbf") if isinstance(text, bytes) else text)
    except ValueError as error:
        raise ValueError(f"is cut off, or is not our JSON: {error}") from None


def checked[T](kind: type[T], stored: Any) -> T:
    """Return `stored` as a `kind`, or raise a ValueError that says where it is damaged."""
    if not isinstance(stored, dict):
        raise ValueError("is not our JSON: it has no fields")
    if isinstance(version := stored.get("format"), int) and version > FORMAT:
        raise ValueError(f"has format {version}, which is newer: upgrade operant-chamber")
    try:
        found: T = adapter(kind).validate_python(stored)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise ValueError(f"is damaged at {dotted(error['loc'])}: {error['msg']}") from None
    return found


def stored_header(stored: Any, *needed: str) -> Header:
    """Check a header that was read, and return it with any unknown fields kept as they are."""
    checked(Header, stored)
    for name in "format", "subject", "session", "synthetic", *needed:
        if name not in stored:
            raise ValueError(f"is damaged at {name}: Field required")
    header: Header = stored
    return header


def log_header(stored: Any) -> Header:
    """Check and return the stored header of a session that has events."""
    return stored_header(stored, "events")
