"""The settings that can be fitted, read from an agent's annotations."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import asinh, inf, sinh
from typing import Any

import numpy as np

from chamber.core.bird.agent import Agent

Values = dict[str, float]
"""Settings, by name."""
Point = list[float]
"""A place for each parameter of a search."""

TIMING = ("peck_rate", "shortest_pause", "pause_after_food")
FARTHEST = 1000
"""A search goes no further than so many times a setting's default."""


@dataclass(frozen=True)
class Parameter:
    """A search moves over places: they are even steps near `origin`, and ratios far from it."""

    name: str
    lower: float
    upper: float
    """The bounds that the agent declares. They may be infinite, or just out of reach."""
    least: float
    most: float
    """The bounds of the search."""
    origin: float
    unit: float
    reach: float
    """How far the search may go from `origin`."""

    def place(self, value: float) -> float:
        return asinh((min(max(value, self.least), self.most) - self.origin) / self.unit)

    def value(self, place: float) -> float:
        value = self.origin + self.unit * sinh(place)
        hair = 1e-12 * (self.unit + abs(value))  # so that rounding never misses a bound
        if value < self.least + hair:
            return self.least
        return self.most if value > self.most - hair else value

    @property
    def ends(self) -> tuple[float, float]:
        return self.place(self.least), self.place(self.most)


def parameters(bird: Agent) -> dict[str, Parameter]:
    """One for each setting that is a `float`."""
    fields = type(bird).__pydantic_fields__  # type: ignore[attr-defined]
    return {
        name: _parameter(name, fields[name], getattr(bird, name))
        for name in sorted(bird.setting_names(), key=lambda name: name == "lapse")
        if fields[name].annotation is float
    }


def values_at(free: Sequence[Parameter], point: Point) -> Values:
    return {each.name: each.value(place) for each, place in zip(free, point, strict=True)}


def point_of(free: Sequence[Parameter], values: Values) -> Point:
    return [each.place(values[each.name]) for each in free]


def moved(point: Point, index: int, place: float) -> Point:
    return [*point[:index], place, *point[index + 1 :]]


def scattered(free: Sequence[Parameter], count: int) -> list[Point]:
    """Points that cover each parameter's range evenly, and are the same each time."""
    rng = np.random.default_rng(0)
    shares = (np.arange(count) + 0.5) / count
    columns = [np.interp(rng.permutation(shares), [0, 1], each.ends) for each in free]
    return list(np.array(columns).reshape(-1, count).T.tolist())


def _parameter(name: str, field: Any, given: float) -> Parameter:
    def bounds(kind: str) -> list[float]:
        return [getattr(m, kind) for m in field.metadata if getattr(m, kind, None) is not None]

    lower = float(max([-inf, *bounds("ge"), *bounds("gt")]))
    upper = float(min([inf, *bounds("le"), *bounds("lt")]))
    usual = field.default if isinstance(field.default, int | float) else given
    origin = min(max(0.0, lower), upper)
    size = abs(usual - origin) or 0.3 * min(upper - lower, 1.0) or 1.0
    unit = size if lower < origin < upper else size / 30
    reach = max(FARTHEST * size, abs(given - origin), 1.0)
    least = max(lower + unit / 1000 * (lower in bounds("gt")), origin - reach)
    most = min(upper - unit / 1000 * (upper in bounds("lt")), origin + reach)
    return Parameter(name, lower, upper, least, most, origin, unit, reach)
