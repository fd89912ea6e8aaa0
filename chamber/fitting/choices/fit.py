"""Fits one agent to one subject's choices."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf, log, nan

import numpy as np

from chamber.core.tape import Floats
from chamber.fitting.choices.likelihood import Likelihood
from chamber.fitting.choices.profiles import Intervals, intervals, profile
from chamber.fitting.choices.search import LEVEL, Search
from chamber.fitting.estimates import NO_EFFECT, NOT_NEEDED, ROUGH, Estimate, judged
from chamber.fitting.history.history import History, Rows, refuse_reliance
from chamber.fitting.models import Model
from chamber.fitting.parameters import TIMING, Parameter, Values, scattered, value_of, values_at

FEWEST_CHOICES = 20
MANY = 8000
"""In a history with twice as many choices, the first so many show where the peak lies."""
ROUGHLY_LEVEL = 0.5
"""The slope at which a climb on those first choices stops."""
MOST_FOLDS = 5
NO_LAPSES = {"lapse": 0.0}


def obstacle(history: History) -> str:
    """Return why this subject's choices cannot be fitted, or "" if they can."""
    count = history.choices.sum()
    if count == 0:
        return "it never pecked while more than one key was available"
    if count < FEWEST_CHOICES:
        return f"it made {count} free choice(s), and a fit needs at least {FEWEST_CHOICES}"
    if len(history.chosen) == 1:
        return f"all its {count:,} free choices were of one key, {history.chosen[0]}"
    return ""


def folds_of(choices: Rows) -> Iterator[Floats]:
    """Yield up to five ways to hold sessions out, each with 1 for those that are kept."""
    sessions = np.flatnonzero(choices)
    folds = min(len(sessions), MOST_FOLDS)
    for fold in range(folds):
        scored = np.ones(len(choices))
        scored[sessions[fold::folds]] = 0
        yield scored


class Scores(ABC):
    """How well a fitted agent accounts for a subject's choices."""

    _counts: Rows
    """The pecks that are scored in each session."""

    @property
    @abstractmethod
    def log_likelihood(self) -> float: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of fitted parameters."""

    @abstractmethod
    def held_out(self) -> float:
        """Return the log likelihood of every session, each by a fit that did not score it."""

    @property
    def aic(self) -> float:
        return 2 * self.size - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return log(self._counts.sum()) * self.size - 2 * self.log_likelihood


class ChoiceFit(Scores):
    """The maximum likelihood over those of a model's settings that bear on these choices."""

    def __init__(self, model: Model, history: History, starts: int, joint: bool = False) -> None:
        """Fit the keys chosen and, if `joint` is set, each peck's wait along with its key."""
        self.model = model
        self._asked = asked = [
            each for name, each in model.free.items() if joint or name not in TIMING
        ]
        given = {each.name: value_of(model.bird, each.name) for each in asked}
        probes = [given, *(values_at(asked, point) for point in scattered(asked, 4))]

        def scores(history: History) -> Floats:
            return np.array(list(map(Likelihood(model.bird, history, asked, joint), probes)))

        refuse_reliance(model.label, history, scores, "amounts", "times")
        self._likelihood = Likelihood(model.bird, history, asked, joint)
        self._counts, self.extra = self._likelihood.counts, 0
        self._free = [each for each in asked if self._matters(each.name, probes)]
        sessions = self._counts.cumsum().searchsorted(MANY) + 1
        rough = None
        if self._counts[sessions:].sum() > MANY:
            first = Likelihood(model.bird, history.first(int(sessions)), self._free, joint)
            rough = self._maximise(first, [given], starts - 1, level=ROUGHLY_LEVEL)
        if rough and not rough.jagged:
            self._free, peaks = rough.full.evened(), rough.peaks
            rough = self._maximise(first, peaks, None)
            rough.measure_curvature()
            found = self._maximise(self._likelihood, [given, *peaks], None, rough)
            found.measure_curvature()
            self._maxima = self._maximise(self._likelihood, [found.full.best], None, found)
        else:
            self._maxima = self._maximise(self._likelihood, [given], starts - 1)

    def estimates(self, z: float) -> dict[str, Estimate]:
        """Return each setting, with an interval that reaches as far as `z` standard errors."""
        found = {each.name: Estimate(each.name, status=NO_EFFECT) for each in self._asked}
        return found | _estimates(self._maxima, z)

    @property
    def log_likelihood(self) -> float:
        return self._maxima.kept.best_score

    @property
    def size(self) -> int:
        """Count the fitted settings, with the `extra` ones chosen among a few values."""
        return len(self._maxima.kept.parameters) + self.extra

    def held_out(self) -> float:
        whole, total = self._maxima, 0.0
        held = {} if whole.kept is whole.full else NO_LAPSES
        for scored in folds_of(self._counts):
            if scored @ self._counts < FEWEST_CHOICES:
                return nan
            # It climbs further, as the score of the other sessions is not level at this peak.
            kept = whole.kept
            search = _search(self._likelihood, scored, kept.parameters, held, kept, LEVEL / 10)
            search.climb_from(kept.best, *whole.peaks)
            if whole.jagged:
                search.explore(2)
            total += float(self._likelihood(search.best | held) @ (1 - scored))
        return total

    def _matters(self, name: str, probes: list[Values]) -> bool:
        return any(
            np.abs(self._likelihood(a) - self._likelihood(a | {name: b[name]})).sum() > 1e-8
            for a, b in zip(probes, [*probes[1:], probes[0]], strict=True)
        )

    def _maximise(
        self,
        likelihood: Likelihood,
        first: list[Values],
        more: int | None,
        like: _Maxima | None = None,
        level: float = LEVEL,
    ) -> _Maxima:
        """Search with and without lapses, from the best of `first`, and any `more` places."""
        every = np.ones(len(likelihood.counts))
        full = _search(likelihood, every, self._free, {}, like.full if like else None, level)
        full.climb_from(*first)
        if more is not None:
            full.explore(more)
        others = [each for each in self._free if each.name != "lapse"]
        if others == self._free:
            return _Maxima(full, full)
        plain = _search(likelihood, every, others, NO_LAPSES, like.plain if like else None, level)
        plain.climb_from(full.best, *first)
        if more is not None:
            plain.explore((more + 1) // 2)
        if more is not None or plain.best_score > full.best_score + 0.01:
            full.climb_from(plain.best | NO_LAPSES)
        return _Maxima(full, plain)


def _search(
    likelihood: Likelihood,
    scored: Floats,
    free: list[Parameter],
    held: Values,
    like: Search | None,
    level: float,
) -> Search:
    """Return a search over the `scored` sessions, which borrows the curvature of one `like` it."""
    choices = int(scored @ likelihood.counts)
    search = Search(lambda values: float(likelihood(values | held) @ scored), free, choices)
    search.curvature, search.level = like.curvature if like else None, level
    return search


@dataclass(frozen=True)
class _Maxima:
    full: Search
    plain: Search
    """With no lapses. It is `full` if their rate is not being fitted."""

    @property
    def kept(self) -> Search:
        """The search with lapses, if they earn 1, and 1 more for each tenth of the choices.

        Where the options are worth about the same, as in a titration, a bird that lapses often and
        is otherwise never wrong can fit mere noise better than AIC allows for.
        """
        earned = self.full.best_score - self.plain.best_score
        return self.full if earned > 1 + 10 * self.full.best.get("lapse", 0) else self.plain

    @property
    def values(self) -> Values:
        return self.kept.best | ({} if self.kept is self.full else NO_LAPSES)

    @property
    def peaks(self) -> list[Values]:
        return [*self.full.peaks, self.full.best]

    def measure_curvature(self) -> None:
        for search in {self.full, self.plain}:
            search.measure_curvature()

    @property
    def jagged(self) -> bool:
        return self.full.jagged or self.plain.jagged


def _estimates(maxima: _Maxima, z: float) -> dict[str, Estimate]:
    if maxima.jagged:
        return {name: Estimate(name, value, status=ROUGH) for name, value in maxima.values.items()}
    full, plain, before = maxima.full, maxima.plain, maxima.full.best_score
    spans = _spans(maxima, z)
    if plain is not full and full.best_score > before + 0.01:
        # A profile came upon a higher peak, which may change whether lapses are kept.
        plain.climb_from(full.best)
        spans = _spans(maxima, z)
    values, found = maxima.values, {}
    for each in full.parameters:
        value, (low, high) = values[each.name], spans[each.name]
        if each in maxima.kept.parameters:
            found[each.name] = judged(
                each, value, *_opened(each, min(low, value), max(high, value))
            )
        else:
            found[each.name] = Estimate(each.name, 0.0, 0.0, high, NOT_NEEDED)
    return found


def _spans(maxima: _Maxima, z: float) -> Intervals:
    """Return the intervals. If lapses were left out, they hold both with and without them."""
    full, plain = maxima.full, maxima.plain
    names = [each.name for each in maxima.kept.parameters]
    if maxima.kept is full:
        return intervals(full, z, names)
    lapses = intervals(full, z, ["lapse"])
    best = full.best_score - 1e-3
    if plain.best_score > best and profile(full, "lapse", lapses["lapse"][1] / 2) > best:
        return lapses | intervals(plain, z, names)  # the others can do all that lapses do
    spans = intervals(full, z, names)
    if full.best_score > plain.best_score + 1e-3:
        for name, (low, high) in intervals(plain, z, names).items():
            spans[name] = min(low, spans[name][0]), max(high, spans[name][1])
    return lapses | spans


def _opened(parameter: Parameter, low: float, high: float) -> tuple[float, float]:
    """Return an interval with no end on a side where it goes as far as the search could."""
    # Along a ridge, another parameter may reach the end of its search before this one does.
    far = parameter.reach / 10 if high - low > parameter.reach / 10 else inf
    open_below = low <= max(parameter.least, parameter.origin - far)
    open_above = high >= min(parameter.most, parameter.origin + far)
    return -inf if open_below else low, inf if open_above else high
