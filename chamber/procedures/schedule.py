"""Schedules of reinforcement."""

from collections.abc import Sequence
from math import exp, inf, log1p
from statistics import fmean
from types import ModuleType
from typing import Annotated, Any

from numpy.random import Generator
from pydantic import BeforeValidator, WithJsonSchema
from pydantic_core import CoreSchema, core_schema

from chamber.config.errors import InputError
from chamber.core.box.chamber import Chamber
from chamber.core.clock import FOREVER
from chamber.core.compile_hints import python_only, seldom
from chamber.procedures.deck import Deck
from chamber.procedures.notation import even_ratios, fleshler_hoffman, read_terms
from chamber.procedures.recent import Recent

STEPS = 12


class Schedule:
    """A setting such as "VI 60 s". Call `start` in each session, and then `earn` for each reward.

    Its timer runs only while the schedule is in force, and so stops during food.
    """

    kind: str
    mean: float
    """The pecks or seconds in its name, or the mean of its list. Otherwise it is 0."""
    partner: str
    """The bird that it is yoked to, if any."""
    counts: bool
    """Whether it is a ratio schedule."""
    gives_freely: bool
    """Whether its food comes with no peck: FT, VT, RT and DRO."""
    values: list[float]
    """The pecks or seconds that it deals out, where there is a list of them."""
    required: int
    """The pecks, or the ticks, for the next reward."""

    _text: str
    _deck: Deck
    _in_order: bool
    _first: float
    _hold: float
    _differential: bool
    _is_fixed: bool
    _collected: int  # -1 until it is started
    _progress: int
    _lapses: int
    _left_at: int
    _dealt: int
    _recent: Recent  # the times of DRH's pecks, a percentile's waits, or a lag's sequences
    _percentile: float
    _shorter: bool
    _length: int  # of a lag's sequence
    _sequence: int  # 1, and then six bits for each of its pecks so far

    def __init__(self, text: str) -> None:
        terms = read_terms(text)
        self._text, self.kind, self.partner = str(terms), terms.kind, terms.partner
        self.counts = self.kind in ("CRF", "FR", "VR", "RR", "PR")
        self.gives_freely = self.kind in ("FT", "VT", "RT", "DRO")
        self._differential = self.kind in ("DRL", "DRH", "DRO", "Percentile", "Lag")
        self._is_fixed = self.kind in ("CRF", "FR", "FI", "FT")
        self.values = list(terms.values)
        if self.values:
            self.mean = fmean(self.values)
        else:
            self.mean = float(self.kind == "CRF" or terms.time or terms.pecks * self.counts)
        if self.kind in ("VR", "VI", "VT") and not (self.values or self.partner):
            spread = even_ratios if self.counts else fleshler_hoffman
            self.values = spread(self.mean, int(terms.steps or STEPS))
        self._deck, self._in_order = Deck(len(self.values)), terms.in_order
        self._first, self._hold = float(terms.first or terms.pecks), float(terms.hold)
        self._recent = Recent(int((terms.pecks or 2) - 1 if self.kind == "DRH" else terms.last))
        self._percentile, self._shorter = terms.percentile / 100, terms.shorter
        self._length, self._sequence = int(terms.pecks or 1), 1
        self._collected = -1
        self.required = self._progress = self._lapses = self._left_at = self._dealt = 0

    def yoke(self, intervals: Sequence[float]) -> None:
        """Take the partner's intervals for the next session. After the last, it is EXT."""
        self.values, self._collected = list(intervals), -1

    def start(self, box: Chamber) -> None:
        """Begin afresh: a full list of values, the first ratio, and no reward waiting."""
        self._deck.shuffle()
        self._recent.clear()
        # A yoked list lasts its session, however often the schedule is started in it.
        self._collected = max(self._collected, 0) if self.partner != "" else 0
        self._dealt, self._sequence = 0, 1
        self._set_up(box)

    def earn(self, box: Chamber, keys: int, within: float = inf) -> bool:
        """Take pecks on `keys` until a reward is earned, or give up after `within` seconds.

        The procedure then gives the reward. After giving up, the next call carries on from there.
        """
        clock = box.clock
        self._check_started()
        self.resume(box)
        until = box.tick_after(within)
        while not (self.gives_freely and self.armed):
            began = clock.now
            if began >= until:
                return False
            ticks = min(until - began, self.until_change())
            key = box.peck_within(keys, ticks / clock.ticks_per_second)
            self.run(box, clock.now - began)
            if key and self.peck(box, key):
                break
        self.collect(box)
        return True

    def earner(self, key: int) -> int:
        """Return the key for `box.feed` to credit, or 0 where no peck brought the food."""
        return 0 if self.gives_freely else key

    def draw(self, box: Chamber) -> float:
        """Draw the seconds of the next interval, for a procedure that waits them out by itself."""
        self._check_started()
        ticks = self.required
        self.collect(box)
        return box.clock.seconds(ticks)

    def note(self, box: Chamber) -> None:
        """Log what the next reward takes, as the variable `ratio` or `interval`."""
        if self.counts:
            box.note("ratio", self.required)
        elif self.required < FOREVER:
            box.note("interval", box.clock.seconds(self.required))

    def progressive_ratio(self, reward: int) -> float:
        """Return the pecks that PR asks for a session's `reward`, counted from 1."""
        if len(self.values):
            return self.values[min(reward, len(self.values)) - 1]
        if self.mean:
            return self._first + self.mean * (reward - 1)
        return float(round(5 * exp(0.2 * min(reward, 200)) - 5))  # the cap keeps it in 64 bits

    # The steps of `earn`, for procedures that run several schedules at once.

    @property
    def armed(self) -> bool:
        """Whether a reward waits to be collected."""
        return self.required <= self._progress < self._lapses

    @property
    def heeds_pecks(self) -> bool:
        """Whether a peck could make any difference before `until_change`."""
        return self.counts or self._differential or self.armed

    def resume(self, box: Chamber) -> None:
        """Put the schedule in force. One that times pecks restarts if it may have missed some."""
        if self._differential and box.clock.now != self._left_at:
            self._time_afresh()
        self._left_at = box.clock.now

    def restart(self, box: Chamber) -> None:
        """Give up the ratio, interval or sequence that is under way, if one is."""
        self._sequence = 1
        if self._progress:
            self._set_up(box)

    def until_change(self) -> int:
        """Return the ticks until the timer arms a reward or takes one away."""
        if self.counts or (self._differential and not self.gives_freely):
            return FOREVER
        return (self._lapses if self.armed else self.required) - self._progress

    def run(self, box: Chamber, ticks: int) -> None:
        """Let the timer run, for no longer than `until_change`."""
        if not self.counts:
            self._progress += ticks
            self._left_at = box.clock.now
            if self._progress >= self._lapses and not self._differential:
                self._set_up(box)

    def peck(self, box: Chamber, key: int) -> bool:
        """Count a peck on `key`, and say whether it may collect a reward."""
        if self._differential:
            return self._meets_criterion(box.rng, key)
        self._progress += self.counts
        return self.armed and not self.gives_freely

    def collect(self, box: Chamber) -> None:
        """Count the reward as taken, and set up the next."""
        self._collected += 1
        if self._is_fixed:
            self._progress = 0
        else:
            self._set_up(box)

    @seldom
    def _meets_criterion(self, rng: Generator, key: int) -> bool:
        recent, waited = self._recent, self._progress
        if self.kind == "Lag":
            return self._ends_new_sequence(key)
        if self.kind == "DRH":
            pays = recent.is_full and waited - recent.oldest < self.required
            recent.add(waited)
            return pays
        if self.kind == "Percentile":
            pays = (recent.rank(waited, rng) < self._percentile) == self._shorter
            recent.add(waited)
        else:
            pays = self.armed and not self.gives_freely
        self._progress = 0
        return pays

    def _ends_new_sequence(self, key: int) -> bool:
        sequence = self._sequence = self._sequence << 6 | key.bit_length()
        if not sequence >> 6 * self._length:
            return False
        is_new, self._sequence = not self._recent.holds(sequence), 1
        self._recent.add(sequence)
        return is_new

    def _time_afresh(self) -> None:
        self._progress = 0
        if self.kind == "DRH":
            self._recent.clear()

    def _set_up(self, box: Chamber) -> None:
        value = self._next_value(box.rng)
        self._progress = 0
        if self._differential:
            self._time_afresh()
        self.required = round(value) if self.counts else max(1, box.clock.ticks(value))
        self._lapses = self.required + max(1, box.clock.ticks(self._hold or inf))

    @seldom
    def _next_value(self, rng: Generator) -> float:
        kind, values = self.kind, self.values
        if kind == "PR":
            return self.progressive_ratio(self._collected + 1)
        if self.partner != "":
            return values[self._collected] if self._collected < len(values) else inf
        if self._in_order:
            self._dealt += 1
            return values[(self._dealt - 1) % len(values)]
        if len(values):
            return values[self._deck.deal(rng)]
        if kind == "RI" or kind == "RT":
            return self.mean * rng.standard_exponential()
        if kind == "RR" and self.mean > 1:  # the pecks up to the first that wins, at 1 in `mean`
            return 1.0 + int(rng.standard_exponential() / -log1p(-1 / self.mean))
        return self.mean or inf

    def _check_started(self) -> None:
        if self._collected < 0:
            self._refuse_unstarted()

    @python_only
    def _refuse_unstarted(self) -> None:
        raise InputError(f"{self} was never started: call its `start(box)` in `start_session`")

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Schedule({self._text!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schedule) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        """Tell Pydantic to read a schedule setting from text, always as a copy of its own."""
        return core_schema.no_info_plain_validator_function(
            lambda value: cls(str(value)),
            json_schema_input_schema=core_schema.str_schema(),
            serialization=core_schema.to_string_ser_schema(when_used="always"),
        )


def schedules_in(part: object) -> list[Schedule]:
    """Find every schedule that a procedure holds, however deep in its parts."""
    seen, waiting, found = set[int](), [part], []
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        if isinstance(each, Schedule):
            found.append(each)
        elif isinstance(each, list | tuple | dict):
            waiting += each.values() if isinstance(each, dict) else each
        elif not (callable(each) or isinstance(each, ModuleType)):
            waiting += getattr(each, "__dict__", {}).values()
    return found


def _time_schedule(value: Any) -> str:
    text = str(value).strip()
    text = text if text[:1].isalpha() else f"FT {text}"
    if read_terms(text).kind not in ("FT", "VT", "RT"):
        raise InputError('should be a time, fixed or varying: "10 s", "VT 60 s" or "RT 60 s"')
    return text


Wait = Annotated[
    Schedule, BeforeValidator(_time_schedule), WithJsonSchema({"type": ["number", "string"]})
]
"""A time that may vary, such as an ITI. Call `start` in each session, and `draw` for each use."""
