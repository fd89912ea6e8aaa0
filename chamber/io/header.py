"""Checks the JSON that we store beside a log, before anything relies on it."""

from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from chamber.config.validation import dotted
from chamber.io.rig.file import MOST_DECIMALS
from chamber.io.write import FORMAT, Header

MOST_EVENTS = 200_000_000
"""In one file. Parquet and NWB can hold far more than their size suggests."""

Rows = Annotated[int, Field(ge=0, le=MOST_EVENTS)]
_Words = list[Annotated[str, Field(min_length=1)]]


class Stored(BaseModel):
    """The fields that are relied on. Any others are kept as they are."""

    model_config = ConfigDict(strict=True, defer_build=True, allow_inf_nan=False)

    format: int


class StoredHeader(Stored):
    subject: Annotated[str, Field(min_length=1)]
    session: Annotated[int, Field(ge=0, lt=2**63)]
    synthetic: bool | None
    phase: str | None = None
    start: Annotated[str, AfterValidator(datetime.fromisoformat)] | None = None
    protocol: dict[str, Any] | None = None


class _LogHeader(StoredHeader):
    events: Rows
    ports: _Words = []
    variables: _Words = []
    words: _Words = []

    # From a real rig
    keys: _Words = []
    always_available: _Words = []
    unrecorded: _Words = []
    offset: float = 0
    rig: dict[str, Any] = {}
    comments: list[str] = []
    pycontrol: dict[str, Any] = {}
    medpc: dict[str, str] = {}
    decimals: Annotated[int, Field(ge=0, le=2 * MOST_DECIMALS)] = 0
    scalars: dict[str, float] = {}
    arrays: dict[str, list[float]] = {}


S = TypeVar("S", bound=Stored)


def parsed(text: bytes | str) -> Any:
    try:
        return from_json(text.removeprefix(b"\xef\xbb\xbf") if isinstance(text, bytes) else text)
    except ValueError as error:
        raise ValueError(f"is cut off, or is not our JSON: {error}") from None


def checked(kind: type[S], stored: Any) -> S:
    if not isinstance(stored, dict):
        raise ValueError("is not our JSON: it has no fields")
    if isinstance(version := stored.get("format"), int) and version > FORMAT:
        raise ValueError(f"has format {version}, which is newer: upgrade operant-chamber")
    try:
        return kind.model_validate(stored)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise ValueError(f"is damaged at {dotted(error['loc'])}: {error['msg']}") from None


def log_header(stored: Any) -> Header:
    """The header of a session that has events."""
    checked(_LogHeader, stored)
    return dict(stored)
