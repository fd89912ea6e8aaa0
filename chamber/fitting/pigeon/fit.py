"""Fits the pigeon to one subject's keys and waits together."""

from collections.abc import Collection
from dataclasses import replace
from math import hypot, inf, log, nan

import numpy as np
from scipy.interpolate import PchipInterpolator

from chamber.core.tape import Floats
from chamber.fitting.choices.fit import FEWEST_CHOICES, Scores, folds_of
from chamber.fitting.estimates import NO_EFFECT, UNIDENTIFIED, Estimate, judged
from chamber.fitting.history.history import History, refuse_reliance
from chamber.fitting.history.rows import AMOUNT, CALL, DELAY, LEARN
from chamber.fitting.parameters import parameters
from chamber.fitting.pigeon import freedom
from chamber.fitting.pigeon.climb import Climb
from chamber.fitting.pigeon.cues import Record, record_of
from chamber.fitting.pigeon.doubt import Doubt
from chamber.fitting.pigeon.drift import Days, Parts, Wandering, tracked, triangle
from chamber.fitting.pigeon.likelihood import Batch, choices_in, keys_in, waits_of
from chamber.pigeon.cues import KEY_CUES, PROMISE
from chamber.pigeon.traits import Traits

SAMPLE = 6000
"""The waits of each kind that the first steps are taken on."""
WIDEST = 1000
"""A time, a rate or odds whose interval spans a greater ratio might as well be anything."""


class PigeonFit:
    """The most probable pigeon, given a subject's pecks."""

    def __init__(
        self,
        bird: Traits,
        free: Collection[str],
        history: History,
        z: float,
        keys: bool,
        waits: bool,
    ) -> None:
        """Fit the `free` settings to the subject's choice of `keys`, its `waits`, or both."""
        self._given, self._free, self._history, self._z = bird, free, history, z
        self.estimates: dict[str, Estimate] = {}
        self._parameters = parameters(bird)
        self._shown: set[str] = set()
        """The settings that the data bear on."""
        self._shifts: list[Floats] = []
        """For each fitted memory, how far the keys' freedoms move within its interval."""
        self._record = record = record_of(bird, history)
        if keys:
            self._refuse_unknown_amounts()
            record = self._fit_memories()
        chosen = choices_in(record)[: None if keys else 0]
        given = freedom.numbers_of(self._given)
        self._keys = Climb(given, freedom.of_keys(free) if keys else [])
        self._waits = Climb(given, freedom.of_waits(self._given, free, record) if waits else [])
        climbs = [(self._keys, keys_in(record, chosen), keys_in(record, chosen, 2 * SAMPLE))]
        if waits:
            climbs.append((self._waits, waits_of(record), waits_of(record, SAMPLE)))
        drift = self._climb(climbs)
        # A few days show less of their correlation than they have.
        doubted = replace(drift, day_to_day=max(drift.day_to_day, bird.day_to_day))
        for climb, batches, _ in climbs:
            if climb.freedoms:
                self._estimate(Doubt(climb, batches, record.session, doubted))
        self.bird = self._fitted(drift)
        self.choices = _ChoiceScores(self._keys, record, history) if keys else None

    def _refuse_unknown_amounts(self) -> None:
        if len(self._history.unknown_amounts) and self._has_delays():
            bird = self._given
            refuse_reliance(
                "pigeon", self._history, lambda h: record_of(bird, h).key_cues, "amounts"
            )

    def _has_delays(self) -> bool:
        """Say whether any food came a second or more after a choice."""
        rows = self._history.rows
        delays = rows[(rows[:, CALL] == LEARN) & (rows[:, AMOUNT] > 0), DELAY]
        return bool(len(delays) and np.quantile(delays, 0.95) >= 1)

    def _fit_memories(self) -> Record:
        """Fit the settings that change its cues, by playing the history again for each value."""
        matters = {
            "discounting": self._has_delays(),
            "sample_memory": self._record.key_cues[:, PROMISE].any(),
        }
        for name in filter(self._free.__contains__, matters):
            self.estimates[name] = found = (
                self._profile(name) if matters[name] else Estimate(name, status=NO_EFFECT)
            )
            if found.status not in (NO_EFFECT, UNIDENTIFIED):
                self._given = self._given.fresh(**{name: found.estimate})
                self._record = record_of(self._given, self._history)
        return self._record

    def _profile(self, name: str) -> Estimate:
        climb = Climb(freedom.numbers_of(self._given), freedom.of_keys(self._free))
        scores: dict[float, float] = {}
        times: dict[float, Floats] = {}

        def try_out(places: Floats) -> None:
            for place in places.tolist():
                record = record_of(self._given.fresh(**{name: np.exp(place)}), self._history)
                batches = keys_in(record, choices_in(record))
                climb.climb(batches, batches, 30)
                scores[place] = climb.height(batches)
                times[place] = climb.times

        ends = (log(0.01), log(30)) if name == "discounting" else (log(0.5), log(200))
        try_out(grid := np.linspace(*ends, 7))
        for parts in 2, 5:
            around = max(scores, key=scores.__getitem__) + np.ptp(grid[:2]) / parts * np.r_[-1, 1]
            try_out(around.clip(*ends))
        places, fine = sorted(scores), np.linspace(*ends, 1000)
        curve = PchipInterpolator(places, [scores[each] for each in places])(fine)
        likely = curve > curve.max() - self._z**2 / 2
        ridge = PchipInterpolator(places, [times[each] for each in places])(fine)
        self._shifts.append(np.abs(ridge[likely] - ridge[curve.argmax()]).max(axis=0))
        good = np.exp(fine[likely])
        open_ends = [good[0] == np.exp(fine[0]), good[-1] == np.exp(fine[-1])]
        best = getattr(self._given, name) if all(open_ends) else np.exp(fine[curve.argmax()])
        return judged(self._parameters[name], best, *np.where(open_ends, [0, inf], good[[0, -1]]))

    def _climb(self, climbs: list[tuple[Climb, list[Batch], list[Batch]]]) -> Wandering:
        """Fit the numbers with no drift, and then with the drift that earlier pecks foretell."""
        for climb, batches, sample in climbs:
            climb.explore(sample)
            climb.climb(batches, sample, 8)
        usual, session = Wandering.of(self._given), self._record.session
        if not self._given.drift:
            return usual

        def parts() -> Parts:
            return [(batches, climb.numbers) for climb, batches, _ in climbs]

        def shift(offsets: Floats) -> None:
            for _, batches, sample in climbs:
                for batch in batches + sample:
                    batch.offsets[:] = offsets[batch.rows].T

        days = Days(session)
        days.measure(parts(), 3)
        drift, offsets = days.wandering(usual), days.each_wait()
        for _ in range(2):
            offsets = tracked(drift, session, parts(), offsets)
            shift(offsets := offsets - days.mean(offsets))
            for climb, batches, sample in climbs:
                climb.climb(batches, sample, 20)
        days.measure(parts(), 3)
        shift(0 * offsets)
        return days.wandering(usual)

    def _estimate(self, doubt: Doubt) -> None:
        """Give each setting that is one number its estimate and its interval."""
        climb = doubt.climb
        for index, each in enumerate(climb.freedoms):
            if doubt.information[index, index] >= 1e-6:
                self._shown.add(each.setting)
            if each.step and each.setting not in self._shown:
                self.estimates[each.setting] = Estimate(each.setting, status=NO_EFFECT)
            elif each.step:
                place, slopes = self._place(climb, index)
                shifts = [shift[index] for shift in self._shifts if climb is self._keys]
                places = place + hypot(doubt.reach(slopes, self._z), *shifts) * np.r_[0, -1, 1]
                value, *ends = (each.value(self._given, place) for place in places.tolist())
                low, high = sorted(ends)
                if each.setting not in KEY_CUES and high > WIDEST * low:
                    low, high = 0, inf
                self.estimates[each.setting] = judged(
                    self._parameters[each.setting], value, low, high
                )

    def _place(self, climb: Climb, index: int) -> tuple[float, Floats]:
        """Return the steps that a setting has moved, and their slope by each freedom."""
        name = climb.freedoms[index].setting
        if not freedom.has_free_tables(name, self._free):
            return climb.times[index], np.eye(len(climb.times))[index]
        numbers = np.vstack([climb.given, climb.numbers, climb.numbers + 1e-3 * climb.columns.T])
        paces = freedom.pace(name, numbers, self._record)
        return paces[1] - paces[0], (paces[2:] - paces[1]) / 1e-3

    def _fitted(self, drift: Wandering) -> Traits:
        given, found = self._given, self.estimates.values()
        changes = {each.parameter: each.estimate for each in found if each.status != NO_EFFECT}
        bird = given.fresh(**changes, varies=[])
        tables = freedom.fine_grain(
            bird, self._keys.numbers + self._waits.numbers - self._keys.given
        )
        if given.drift:
            tables["between_days"] = freedom.rounded(triangle(drift.between_days) / given.drift)
            tables["within_days"] = freedom.rounded(triangle(drift.within_days) / given.drift)
            tables["day_to_day"] = round(drift.day_to_day, 3)
            usual = Wandering.of(given)  # which too few days or pecks leave as it was
            self._shown |= {n for n, v in vars(drift).items() if np.any(v != getattr(usual, n))}
        self.tables = {name: name in self._shown for name in tables if name in self._free}
        """The other free settings, which have no intervals, and whether the data bore on each."""
        return bird.fresh(**{name: tables[name] for name in self.tables})


class _ChoiceScores(Scores):
    """How well the fitted pigeon accounts for the choices alone, beside any other agent."""

    def __init__(self, climb: Climb, record: Record, history: History) -> None:
        self._climb, self._record, self._counts = climb, record, history.choices
        self._rows = rows = choices_in(record)
        batches, self._sample = keys_in(record, rows), keys_in(record, rows, 2 * SAMPLE)
        # It makes no pecks while it eats, and so can only guess at any that the subject made then.
        self._guessed = history.guessing + float(np.log(record.offered[:, rows].sum(axis=0)).sum())
        self._score = climb.score(batches) + self._guessed
        self._size = int((np.diag(climb.information(self._sample)) > 1e-6).sum())

    @property
    def log_likelihood(self) -> float:
        return self._score

    @property
    def size(self) -> int:
        return self._size

    def held_out(self) -> float:
        total, record = self._guessed, self._record
        for scored in folds_of(self._counts):
            if scored @ self._counts < FEWEST_CHOICES:
                return nan
            taught = scored[record.session[self._rows]] > 0
            climb = Climb(self._climb.given, self._climb.freedoms)
            climb.times = self._climb.times
            climb.climb(keys_in(record, self._rows[taught]), self._sample, 20)
            total += climb.score(keys_in(record, self._rows[~taught]))
        return total
