"""A probability that depends on a proportion."""

from itertools import pairwise
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from chamber.config.settings import adapter
from chamber.config.units import Probability


def _or_constant(value: Any, as_points: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, list | tuple):
        return as_points(value)
    constant = adapter(Probability).validate_python(value)
    return [[0.0, constant], [1.0, constant]]


def _spans_all_s(points: list[list[float]]) -> list[list[float]]:
    s = [point[0] for point in points]
    if s[:1] != [0] or s[-1] != 1 or any(a >= b for a, b in pairwise(s)):
        raise ValueError("should be [s, probability] points, with s rising from 0 to 1")
    return points


Curve = Annotated[
    list[Annotated[list[Probability], Field(min_length=2, max_length=2)]],
    AfterValidator(_spans_all_s),
    WrapValidator(_or_constant),
    WithJsonSchema({"type": ["number", "string", "array"], "items": {"type": "array"}}),
]
"""One probability, or `[s, probability]` points joined by straight lines."""


class Lines:
    """A `Curve`, ready to be read off."""

    _pieces: list[float]  # for each line: the s where it ends, and its height there and its slope

    def __init__(self, points: list[list[float]]) -> None:
        lines = [(s, p, (p - p0) / (s - s0)) for (s0, p0), (s, p) in pairwise(points)]
        self._pieces = [number for line in lines for number in line]

    def at(self, s: float) -> float:
        pieces, line = self._pieces, 0
        while pieces[line] < s:
            line += 3
        height = pieces[line + 1] + pieces[line + 2] * (s - pieces[line])
        return 0.0 if height < 0 else 1.0 if height > 1 else height  # only rounding goes beyond
