"""When a phase ends: after so many sessions, or once the bird's behaviour is stable."""

from math import inf, isnan
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chamber.config.settings import Settings
from chamber.config.units import NonNegative, PositiveCount
from chamber.core.compile_hints import seldom
from chamber.core.port_settings import Colour
from chamber.core.roles import PREFERENCE, RATE
from chamber.core.tape import Cells

_Sessions = Annotated[int, Field(ge=1, le=10_000)]
_TIE = 1e-9
_BY_PECKS = RATE, PREFERENCE


class Until(Settings):
    """A phase lasts so many `sessions`, or until a `stability` rule is met."""

    sessions: PositiveCount | None = None
    stability: Literal["mazur", "range-and-trend"] | None = None
    variable: Annotated[
        str, Field(description='A variable, "rate" or "preference". Default: to suit the procedure')
    ] = ""
    colour: Annotated[
        Colour | None, Field(description="Follow rate or preference only while this colour is on")
    ] = None
    min_sessions: _Sessions = 12
    max_sessions: _Sessions = 40
    tolerance: Annotated[NonNegative, Field(description="The change allowed, as a share")] = 0.1
    margin: Annotated[
        NonNegative | None,
        Field(description="Or this much, if it is more. Default: 0, or a step for a titration"),
    ] = None
    last: Annotated[int, Field(ge=2, le=10_000, description="Sessions in the range")] = 6
    trend: Annotated[NonNegative, Field(description="Drift allowed, as a share of range's")] = 0.5

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        if self.sessions and self.stability:
            raise ValueError("give either sessions or stability, not both")
        if not self.stability and (self.min_sessions, self.max_sessions) != (12, 40):
            raise ValueError("min_sessions and max_sessions need a stability rule")
        if self.colour is not None and not (self.stability and self.variable in ("", *_BY_PECKS)):
            raise ValueError('a colour goes with a stability rule on "rate" or "preference"')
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
    """Follows one measure through a phase. Sessions with under two values of it are left out."""

    met: bool
    _rule: str
    _least: int
    _last: int
    _tolerance: float
    _margin: float  # -1 stands for one step of a titration
    _trend: float
    _titrates: bool
    _follows_rate: bool
    _undecided: bool
    _values: _Range
    _step: float
    _sessions: int
    _means: list[float]
    _halves: list[float]
    _singles: _Range
    _sixes: _Range
    _unseen: int  # the first half-session that those two leave out

    def __init__(self, until: Until, most_sessions: int) -> None:
        self._rule, self._least, self._last = until.stability or "", until.min_sessions, until.last
        self._tolerance, self._trend = until.tolerance, until.trend
        self._titrates, self._step, self._values = until.variable == "adjusting", 0.0, _Range()
        self._follows_rate, self._undecided = until.variable == RATE, not until.variable
        by_step = self._titrates and self._rule == "mazur"
        self._margin = until.margin or (-1.0 if by_step and until.margin is None else 0.0)
        self._means, self._halves = [0.0] * most_sessions, [0.0] * (2 * most_sessions)
        self._sessions, self.met = 0, False
        self._singles, self._sixes, self._unseen = _Range(), _Range(), 4

    @seldom
    def add_pecks(self, cells: Cells, stop: int, duration: float) -> None:
        """Add a session by its pecks: `cells[:stop]` has each one's time and side.

        With no measure named, it follows preference if the first session has choices, or else rate.
        """
        if self._undecided:
            self._undecided, self._follows_rate = False, _count(cells, 1, stop, 2) < 2
        if not self._follows_rate:
            self.add_values(cells, 1, stop, 2)
        elif duration > 0:
            early = 0
            for at in range(0, stop, 2):
                early += cells[at] < duration / 2
            first, second = 120 * early / duration, 120 * (stop // 2 - early) / duration
            self._add(first, second, (first + second) / 2)

    @seldom
    def add_values(self, cells: Cells, start: int, stop: int, stride: int) -> None:
        """Add a session by a variable: `cells[start:stop:stride]` is its value on each trial."""
        count = _count(cells, start, stop, stride)
        if count < 2:
            return
        half, seen, first, second, before = count // 2, 0, 0.0, 0.0, 0.0
        for at in range(start, stop, stride):
            value = cells[at]
            if not isnan(value):
                first += value if seen < half else 0.0
                second += value if seen >= half else 0.0
                self._values.add(value)
                self._step = max(self._step, abs(value - before) if seen else 0.0)
                seen, before = seen + 1, value
        self._add(first / half, second / (count - half), (first + second) / count)

    def _add(self, first_half: float, second_half: float, mean: float) -> None:
        session = self._sessions
        self._means[session] = mean
        self._halves[2 * session], self._halves[2 * session + 1] = first_half, second_half
        self._sessions += 1
        if self._sessions >= self._least:
            self.met = self._mazur() if self._rule == "mazur" else self._range_and_trend()

    def _allowed(self, level: float) -> float:
        """Return the largest change that counts as small.

        A share's is measured against the whole, so that 0.2 is judged just as 0.8 is.
        """
        is_share = 0 <= self._values.low <= self._values.high <= 1 and not self._titrates
        margin = self._margin if self._margin >= 0 else min(self._step, 1.0) if self._step else 1.0
        return max(self._tolerance * (1.0 if is_share else abs(level)), margin) + _TIE

    def _mazur(self) -> bool:
        """Whether the last six half-sessions set no record, and match the six before.

        They must set none singly or together.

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
        """Whether the last sessions' means lie close, and a line through them is nearly level."""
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


def _count(cells: Cells, start: int, stop: int, stride: int) -> int:
    count = 0
    for at in range(start, stop, stride):
        count += not isnan(cells[at])
    return count


def _mean(values: list[float], start: int, count: int) -> float:
    total = 0.0
    for at in range(start, start + count):
        total += values[at]
    return total / count
