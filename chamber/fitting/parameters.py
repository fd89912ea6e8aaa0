"""The settings that can be fitted, read from an agent's annotations."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import asinh, inf, sinh
from typing import Any, Literal, get_args, get_origin

import numpy as np
from pydantic.fields import FieldInfo

from chamber.config.settings import hints
from chamber.core.bird.agent import Agent
from chamber.pigeon.cues import KEY_CUES
from chamber.pigeon.traits import Traits

Values = dict[str, float]
"""Settings, by name."""
Point = list[float]
"""A place for each parameter of a search."""

TIMING = ("peck_rate", "shortest_pause", "pause_after_food")
PIGEONS_OWN = (
    *("peck_rate", "pause_after_food", "latency", "weber", "discounting", "sample_memory"),
    *("switching", *KEY_CUES),
)
"""The pigeon's settings that get intervals. Its tables are fitted too, and the rest are kept."""
FEW_VALUES = 20
"""A whole number is fitted if its bounds allow no more than so many."""

FARTHEST = 1000
"""A search goes no further than so many times a setting's default."""


@dataclass(frozen=True)
class Parameter:
    """A number to be fitted. Its places are even steps near `origin`, and then ratios."""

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
    """Return a parameter for each setting that is a `float`, and each item of a list of them."""
    fields = _fields(type(bird))
    found = {}
    for name in sorted(bird.setting_names(), key=lambda name: name == "lapse"):
        if isinstance(bird, Traits) and name not in PIGEONS_OWN:
            continue
        field, given = fields[name], getattr(bird, name)
        if field.annotation is float:
            found[name] = _parameter(name, field, given)
        elif hints(type(bird))[name] == list[float]:
            item = FieldInfo.from_annotation(get_args(field.annotation)[0])
            for index, value in enumerate(given):
                found[f"{name}[{index}]"] = _parameter(f"{name}[{index}]", item, value)
    return found


def alternatives(bird: Agent) -> dict[str, list[Any]]:
    """Return the values of each setting that has only a few, with the bird's own first."""
    fields = _fields(type(bird))
    found = {}
    for name in bird.setting_names():
        kind, values = fields[name].annotation, list[Any]()
        if get_origin(kind) is Literal:
            values = list(get_args(kind))
        elif kind is bool:
            values = [False, True]
        elif kind is int:
            lower, upper = _bounds(fields[name], 1)
            values = [*range(int(lower), int(upper) + 1)] if upper - lower < FEW_VALUES else []
        if len(values) > 1:
            found[name] = sorted(values, key=lambda value: value != getattr(bird, name))
    return found


def value_of(bird: Agent, name: str) -> float:
    """Return a parameter's value in `bird`. Its name may be an item's, such as "bias[1]"."""
    setting, _, index = name.rstrip("]").partition("[")
    return float(getattr(bird, setting)[int(index)] if index else getattr(bird, setting))


def as_settings(bird: Agent, values: Values) -> dict[str, Any]:
    """Return the changes to `bird` that give its parameters these `values`."""
    changes: dict[str, Any] = {}
    for name, value in values.items():
        setting, _, index = name.rstrip("]").partition("[")
        if index:
            changes.setdefault(setting, list(getattr(bird, setting)))[int(index)] = value
        else:
            changes[setting] = value
    return changes


def values_at(free: Sequence[Parameter], point: Point) -> Values:
    return {each.name: each.value(place) for each, place in zip(free, point, strict=True)}


def point_of(free: Sequence[Parameter], values: Values) -> Point:
    return [each.place(values[each.name]) for each in free]


def moved(point: Point, index: int, place: float) -> Point:
    return [*point[:index], place, *point[index + 1 :]]


def scattered(free: Sequence[Parameter], count: int) -> list[Point]:
    """Return points that cover each parameter's range evenly, and are the same each time."""
    rng = np.random.default_rng(0)
    shares = (np.arange(count) + 0.5) / count
    columns = [np.interp(rng.permutation(shares), [0, 1], each.ends) for each in free]
    return list(np.array(columns).reshape(-1, count).T.tolist())


def _fields(cls: Any) -> dict[str, FieldInfo]:
    return dict(cls.__pydantic_fields__)


def _limits(field: Any, kind: str) -> list[float]:
    return [getattr(m, kind) for m in field.metadata if getattr(m, kind, None) is not None]


def _bounds(field: Any, inset: float = 0) -> tuple[float, float]:
    """Return a field's bounds. One that it may not reach is moved in by `inset`."""
    lower = max([-inf, *_limits(field, "ge"), *(each + inset for each in _limits(field, "gt"))])
    upper = min([inf, *_limits(field, "le"), *(each - inset for each in _limits(field, "lt"))])
    return float(lower), float(upper)


def _parameter(name: str, field: Any, given: float) -> Parameter:
    lower, upper = _bounds(field)
    usual = field.default if isinstance(field.default, int | float) else given
    origin = min(max(0.0, lower), upper)
    size = abs(usual - origin) or 0.3 * min(upper - lower, 1.0) or 1.0
    unit = size if lower < origin < upper else size / 30
    reach = max(FARTHEST * size, abs(given - origin), 1.0)
    least = max(lower + unit / 1000 * (lower in _limits(field, "gt")), origin - reach)
    most = min(upper - unit / 1000 * (upper in _limits(field, "lt")), origin + reach)
    return Parameter(name, lower, upper, least, most, origin, unit, reach)
