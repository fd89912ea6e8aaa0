"""Field types that carry their units and bounds."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

_SECONDS = {
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], "0.001"),
    **dict.fromkeys(["", "s", "sec", "secs", "second", "seconds"], "1"),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], "60"),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], "3600"),
}
_QUANTITY = re.compile(r"\s*(-?(?:\d+\.?\d*|\.\d+))\s*([a-z]*)\s*")
_FRACTION = re.compile(r"\s*(\d+)\s*/\s*([1-9]\d*)\s*")

LONGEST = 100 * 24 * 3600.0
"""The longest duration that a protocol may state: 100 days."""


def seconds(value: Any) -> Any:
    """Read "2 s", "90 min" or a bare number as seconds."""
    if not isinstance(value, str | bool):
        return value
    match = _QUANTITY.fullmatch(str(value).lower())
    if not match or match[2] not in _SECONDS:
        raise ValueError('should be a duration such as "20 ms", "1.5 s", "90 min" or "2 h"')
    return float(Decimal(match[1]) * Decimal(_SECONDS[match[2]]))  # "70 ms" is exactly 0.07


def _no_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _fraction(value: Any) -> Any:
    match = _FRACTION.fullmatch(value) if isinstance(value, str) else None
    return int(match[1]) / int(match[2]) if match else _no_switch(value)


_NUMBER = BeforeValidator(_no_switch)
_NUMBER_OR_TEXT = WithJsonSchema({"type": ["number", "string"]})

Duration = Annotated[float, Field(ge=0, le=LONGEST), BeforeValidator(seconds), _NUMBER_OR_TEXT]
Probability = Annotated[float, Field(ge=0, le=1), BeforeValidator(_fraction), _NUMBER_OR_TEXT]
Amount = Annotated[float, Field(ge=0, le=LONGEST), BeforeValidator(seconds), _NUMBER_OR_TEXT]
"""A quantity that may be seconds, and so may be written "2 s", but need not be a time."""
Positive = Annotated[float, Field(gt=0), _NUMBER]
NonNegative = Annotated[float, Field(ge=0), _NUMBER]
Count = Annotated[int, Field(ge=0, le=10**9), _NUMBER]
PositiveCount = Annotated[int, Field(ge=1, le=10**9), _NUMBER]
TrialCount = Annotated[int, Field(ge=0, le=10**9), _NUMBER]
"""A number of trials within one session."""


Hopper = Annotated[Duration, Field(description="Access to food")]
