"""When a phase ends: after so many sessions, or once a variable is stable."""

from collections.abc import Iterable
from math import inf, isnan
from typing import Annotated, Literal, Self

from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from chamber.config.settings import Settings
from chamber.config.units import NonNegative, PositiveCount
from chamber.core.compile_hints import seldom
from chamber.core.tape import Cells, shared

_Sessions = Annotated[int, Field(ge=1, le=10_000)]
_TIE = 1e-9


class Until(Settings):
    """A phase lasts so many `sessions`, or until a `stability` rule is met."""

    sessions: PositiveCount | None = None
    stability: Literal["mazur", "range-and-trend"] | None = None
    variable: Annotated[str, Field(description="Default: the procedure's first")] = ""
    min_sessions: _Sessions = 12
    max_sessions: _Sessions = 40
    tolerance: Annotated[NonNegative, Field(description="The change allowed, as a share")] = 0.1
    margin: Annotated[
        NonNegative | None,
        Field(description="Or this much, if it is more. Default: 1 for mazur, else 0"),
    ] = None
    last: Annotated[int, Field(ge=2, le=10_000, description="Sessions in the range")] = 6
    trend: Annotated[NonNegative, Field(description="Drift allowed, as a share of range's")] = 0.5

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        if self.sessions and self.stability:
            raise ValueError("give either sessions or stability, not both")
        if not self.stability and (self.min_sessions, self.max_sessions) != (12, 40):
            raise ValueError("min_sessions and max_sessions need a stability rule")
        if self.min_sessions > self.max_sessions:
            raise ValueError(f"min_sessions is over max_sessions ({self.max_sessions})")
        needed = 8 if self.stability == "mazur" else self.last
        if self.stability and self.max_sessions < needed:
            raise ValueError(f"this rule needs {needed} sessions, which is over max_sessions")
        return self

    @property
    def longest(self) -> int:
        return self.sessions or self.max_sessions


class _Range:
    low: float
    high: float

    def __init__(self) -> None:
        self.low, self.high = inf, -inf

    def add(self, value: float) -> None:
        self.low, self.high = min(self.low, value), max(self.high, value)

    def holds(self, value: float) -> bool:
        return self.low - _TIE <= value <= self.high + _TIE


class Stability:
    """Follows one variable through a phase. Sessions with under two values of it are left out."""

    met: bool
    _rule: str
    _least: int
    _last: int
    _tolerance: float
    _margin: float
    _trend: float
    _sessions: int
    _means: list[float]
    _halves: list[float]
    _singles: _Range
    _sixes: _Range
    _unseen: int  # the first half-session that those two leave out

    def __init__(self, until: Until, most_sessions: int) -> None:
        self._rule, self._least, self._last = until.stability or "", until.min_sessions, until.last
        self._tolerance, self._trend = until.tolerance, until.trend
        self._margin = float(self._rule == "mazur") if until.margin is None else until.margin
        self._means, self._halves = [0.0] * most_sessions, [0.0] * (2 * most_sessions)
        self._sessions, self.met = 0, False
        self._singles, self._sixes, self._unseen = _Range(), _Range(), 4

    @seldom
    def add_session(self, cells: Cells, start: int, stop: int, stride: int) -> None:
        """`cells[start:stop:stride]` is the variable on each trial."""
        count = 0
        for at in range(start, stop, stride):
            count += not isnan(cells[at])
        if count < 2:
            return
        half, seen, first, second = count // 2, 0, 0.0, 0.0
        for at in range(start, stop, stride):
            if not isnan(cells[at]):
                first += cells[at] if seen < half else 0.0
                second += cells[at] if seen >= half else 0.0
                seen += 1
        session = self._sessions
        self._means[session] = (first + second) / count
        self._halves[2 * session] = first / half
        self._halves[2 * session + 1] = second / (count - half)
        self._sessions += 1
        if self._sessions >= self._least:
            self.met = self._mazur() if self._rule == "mazur" else self._range_and_trend()

    def _allowed(self, level: float) -> float:
        return max(self._tolerance * abs(level), self._margin) + _TIE

    def _mazur(self) -> bool:
        """The last six half-sessions set no record, singly or together, and match the six before.

        The first two sessions are dropped. A tie is no record, so that a steady bird passes.
        """
        halves, last = self._halves, 2 * self._sessions - 6
        if last < 10:
            return False
        for at in range(self._unseen, last):
            self._singles.add(halves[at])
            self._sixes.add(_mean(halves, at, 6))
        self._unseen = last
        for at in range(last, last + 6):
            if not self._singles.holds(halves[at]):
                return False
        now, before = _mean(halves, last, 6), _mean(halves, last - 6, 6)
        return self._sixes.holds(now) and abs(now - before) <= self._allowed(before)

    def _range_and_trend(self) -> bool:
        """The last sessions' means lie close, and a line through them is nearly level."""
        means, n, first = self._means, self._last, self._sessions - self._last
        if first < 0:
            return False
        low = high = means[first]
        moment = 0.0
        for index in range(n):
            low, high = min(low, means[first + index]), max(high, means[first + index])
            moment += (index - (n - 1) / 2) * means[first + index]
        drift = 12 * moment / (n * (n + 1))  # the least-squares slope, times n - 1
        allowed = self._allowed(_mean(means, first, n))
        return high - low <= allowed and abs(drift) <= self._trend * allowed + _TIE


def _mean(values: list[float], start: int, count: int) -> float:
    total = 0.0
    for at in range(start, start + count):
        total += values[at]
    return total / count


def stable_after_each(until: Until, sessions: Iterable[ArrayLike]) -> list[bool]:
    """Whether the rule is met after each session of a phase, given each one's values by trial."""
    series = [shared(values) for values in sessions]
    stability, met = Stability(until, len(series)), []
    for values in series:
        stability.add_session(values, 0, len(values), 1)
        met.append(stability.met)
    return met
