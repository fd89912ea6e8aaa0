"""Turns pydantic's findings into one sentence about one field."""

import dataclasses
import re
import typing
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from chamber.config import plugins
from chamber.config.errors import FieldError, InputError, near_miss
from chamber.config.settings import Settings, hints

Place = tuple[str | int, ...]


def validated[S: Settings](
    cls: type[S], values: Mapping[str, Any], locate: Callable[[Place], str]
) -> S:
    """Build `cls` from `values`. `locate` names the file and field at fault, for the error."""
    try:
        return cls(**values)
    except ValidationError as invalid:
        # A misspelt name also makes the right one missing; the misspelling is the cause.
        error = min(invalid.errors(), key=lambda e: e["type"] != "unexpected_keyword_argument")
    except Exception as fault:
        raise plugins.blame(fault) from fault
    place = error["loc"]
    if error["type"] == "unexpected_keyword_argument":
        cause = f"unknown setting; {_meant(cls, place)}"
    elif isinstance(inner := error.get("ctx", {}).get("error"), FieldError):
        place, cause = (*place, *inner.place), str(inner)
    elif error["type"] == "missing":
        cause = "is missing"
    elif error["type"] == "too_long":
        cause = f"should have at most {error['ctx']['max_length']} items"
    elif error["type"] == "dataclass_type":
        cause = f"should be a table of {', '.join(_names_at(cls, place))}, not {error['input']!r}"
    else:
        cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if isinstance(error["input"], str | int | float):
            cause = f"{error['input']!r} {cause}"
        if isinstance(error["input"], str) and re.fullmatch(r"[\d.]+(, ?[\d.]+)+", error["input"]):
            cause += "; a decimal has a point, and a list has brackets: [0.1, 0.2]"
    raise InputError(f"{locate(place).removesuffix(': ')}: {cause}")  # no field, if it is the whole


def dotted(place: Place) -> str:
    """Write a field's place as `--set` takes it: `phases[0].name` is the first phase's."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".")


def _meant(cls: type[Settings], place: Place) -> str:
    name, names = str(place[-1]), _names_at(cls, place[:-1])
    for table in names:
        if name in _names_at(cls, (*place[:-1], table)):
            return f"did you mean '{table}.{name}'?"
    return near_miss(name, names)


def _names_at(cls: type[Settings], place: Place) -> list[str]:
    for step in place:
        if isinstance(step, str):
            cls = _settings_in(hints(cls).get(step)) or cls
    return cls.setting_names()


def _settings_in(hint: Any) -> Any:
    if dataclasses.is_dataclass(hint):
        return hint
    return next(filter(None, map(_settings_in, typing.get_args(hint))), None)
