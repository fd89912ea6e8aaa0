"""One measured statement about a protocol, and the wording of its numbers."""

from dataclasses import dataclass, field
from math import ceil, hypot
from typing import Any, Literal, NamedTuple

import numpy as np

from chamber.checking import phrases
from chamber.checking.findings import SURE
from chamber.core.tape import Floats

UNCLEAR = "unclear"
JITTER = 0.03
"""Seconds. A program's times that are meant to be equal may differ by a few ticks."""
FEWEST = 5
"""Outcomes. No rule is named from fewer."""
AGREE = 0.9
"""The share of outcomes that a fixed rule must explain."""


class Measure(NamedTuple):
    value: float
    error: float = 0.0
    """Its standard error."""

    def differs_from(self, other: Measure, leeway: float = 0.0) -> bool:
        """Say whether the two are further apart than chance or a few ticks could put them."""
        slack = JITTER + max(0.02, leeway) * max(self.value, other.value)
        return abs(self.value - other.value) > SURE * hypot(self.error, other.error) + slack


@dataclass(frozen=True)
class Contingency:
    about: Literal["response", "time", "output", "session", "saved"]
    stimulus: str
    """What is on meanwhile. It is empty for an output and for the session."""
    port: str
    """The key that is worked, or the output."""
    aspect: str
    """What it brings ("food" or "change"), or what is said of an output or of the session."""
    kind: str
    """A schedule's letters, such as "VI", or `UNCLEAR`, or a word for another kind of statement."""
    text: str
    count: int
    """The events that it rests on."""
    measures: dict[str, Measure] = field(default_factory=dict)
    flaw: str = ""
    """The name of a finding, if this looks like a slip."""
    moment: int | None = None
    """When the flaw first shows, on the timeline."""
    brings: frozenset[str] = frozenset()
    """The stimuli that follow."""
    is_steady: bool = True
    """Whether its chance of food is the same from one stretch to the next."""
    phase: str = ""

    def __str__(self) -> str:
        return f"{self.heading}: {self.text}."

    @property
    def place(self) -> tuple[str, str, str, str]:
        """What it is about. Two protocols' contingencies are compared if this is the same."""
        return self.about, self.stimulus, self.port, self.aspect

    @property
    def heading(self) -> str:
        return heading_of(self.stimulus, self.port)

    def as_dict(self) -> dict[str, Any]:
        names = "phase", "about", "stimulus", "port", "aspect", "kind", "count"
        values = {name: float(f"{each.value:.6g}") for name, each in self.measures.items()}
        return {name: getattr(self, name) for name in names} | values | {"text": str(self)}


def heading_of(stimulus: str, port: str) -> str:
    return f"While {stimulus}" if stimulus else port or "The session"


def plain(stimulus: str) -> list[str]:
    """Return the stimuli that a rule holds under, whatever came before them."""
    return [each.partition(", after ")[0] for each in stimulus.split(" or ")]


def roundest(above: float, most: float) -> float:
    """Return the number with the fewest figures that is over `above`, and at most `most`."""
    for step in 60, 10, 5, 1, 0.5, 0.1, 0.05, 0.01:
        if (value := round(ceil(above / step + 1e-9) * step, 2)) <= most + 1e-9:
            return value
    return most


def commonest(values: Floats, width: float = JITTER) -> tuple[float, int]:
    """Return the value that most others are within `width` above, and how many those are."""
    if not len(values):
        return 0.0, 0
    values = np.sort(values)
    near = np.searchsorted(values, values + width + 1e-9, "right") - np.arange(len(values))
    best = int(near.argmax())
    return float(values[best + near[best] // 2]), int(near[best])


def spread(values: Floats, unit: str = " s") -> tuple[str, Measure]:
    """Return words for measured values ("3 s", "2, 4 or 8 s", "2 to 90 s"), and their mean."""
    left, levels = values, list[float]()
    while len(levels) < 6 and len(left) > 0.03 * len(values):
        level, count = commonest(left)
        if count < min(3, len(values)):
            break
        levels.append(level)
        left = left[np.abs(left - level) > JITTER + 1e-9]
    if len(left) <= 0.03 * len(values) and len(levels) == 1:
        return phrases.number(levels[0]) + unit, Measure(levels[0])
    mean = Measure(float(values.mean()), float(values.std() / np.sqrt(len(values))))
    if len(left) <= 0.03 * len(values):
        return phrases.listed(map(phrases.number, sorted(levels)), "or") + unit, mean
    low, high, average = map(phrases.number, (values.min(), values.max(), mean.value))
    return f"{low} to {high}{unit} (mean {average})", mean
