"""Schedules of reinforcement."""

from math import exp, inf, log1p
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

STEPS = 12


class Schedule:
    """A setting such as "VI 60 s". Call `start` in each session, and then `earn` for each reward.

    Its timer runs only while the schedule is in force, and so stops during food.
    """

    kind: str
    mean: float
    """The pecks or seconds in its name."""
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
    _first: float
    _hold: float
    _differential: bool
    _collected: int  # -1 until it is started
    _progress: int
    _lapses: int
    _left_at: int
    _burst: list[int]  # for DRH, a ring of the latest pecks' times
    _pecks: int

    def __init__(self, text: str) -> None:
        terms = read_terms(text)
        self._text, self.kind = str(terms), terms.kind
        self.mean = float(1 if self.kind == "CRF" else terms.time or terms.pecks)
        self.counts = self.kind in ("CRF", "FR", "VR", "RR", "PR")
        self.gives_freely = self.kind in ("FT", "VT", "RT", "DRO")
        self._differential = self.kind in ("DRL", "DRH", "DRO")
        spread = even_ratios if self.counts else fleshler_hoffman
        varies = self.kind in ("VR", "VI", "VT")
        self.values = spread(self.mean, int(terms.steps or STEPS)) if varies else []
        self._deck = Deck(len(self.values))
        self._first, self._hold = float(terms.first or terms.pecks), float(terms.hold)
        self._burst = [0] * int((terms.pecks or 2) - 1 if self.kind == "DRH" else 0)
        self._collected = -1
        self.required = self._progress = self._lapses = self._left_at = self._pecks = 0

    def start(self, box: Chamber) -> None:
        """Begin afresh: a full list of values, the first ratio, and no reward waiting."""
        self._deck.shuffle()
        self._collected = 0
        self._set_up(box)

    def earn(self, box: Chamber, keys: int, within: float = inf) -> bool:
        """Take pecks on `keys` until a reward is earned, or give up after `within` seconds.

        The procedure then gives the reward. After giving up, the next call carries on from there.
        """
        clock = box.clock
        self._check_started()
        if self._differential and clock.now != self._left_at:
            self._progress = self._pecks = 0  # it cannot know of the pecks made meanwhile
        until = box.tick_after(within)
        while not (self.gives_freely and self.armed):
            began = self._left_at = clock.now
            if began >= until:
                return False
            ticks = min(until - began, self.until_change())
            key = box.peck_within(keys, ticks / clock.ticks_per_second)
            self.run(box, clock.now - began)
            if key and self.peck():
                break
        self.collect(box)
        return True

    def earner(self, key: int) -> int:
        """The key for `box.feed` to credit: none, where no peck brought the food."""
        return 0 if self.gives_freely else key

    def draw(self, box: Chamber) -> float:
        """The seconds of the next interval, for a procedure that waits them out by itself."""
        self._check_started()
        ticks = self.required
        self.collect(box)
        return box.clock.seconds(ticks)

    def note(self, box: Chamber) -> None:
        """Log what the next reward takes, as the variable `ratio` or `interval`."""
        if self.counts:
            box.note("ratio", self.required)
        elif self.kind != "EXT":
            box.note("interval", box.clock.seconds(self.required))

    def progressive_ratio(self, reward: int) -> float:
        """The pecks that PR asks for a session's `reward`, counted from 1."""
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

    def until_change(self) -> int:
        """The ticks until the timer arms a reward or takes one away."""
        if self.counts or (self._differential and not self.gives_freely):
            return FOREVER
        return (self._lapses if self.armed else self.required) - self._progress

    def run(self, box: Chamber, ticks: int) -> None:
        """Let the timer run, for no longer than `until_change`."""
        if not self.counts:
            self._progress += ticks
            if self._progress >= self._lapses and not self._differential:
                self._set_up(box)

    def peck(self) -> bool:
        """Count a peck, and say whether it may collect a reward."""
        if self.kind == "DRH":
            return self._completes_burst()
        self._progress += self.counts
        pays = self.armed and not self.gives_freely
        if self._differential:
            self._progress = 0
        return pays

    def collect(self, box: Chamber) -> None:
        """The reward has been taken: set up the next."""
        self._collected += 1
        self._set_up(box)

    def _completes_burst(self) -> bool:
        slot = self._pecks % len(self._burst)
        span, self._burst[slot] = self._progress - self._burst[slot], self._progress
        self._pecks += 1
        return self._pecks > len(self._burst) and span < self.required

    def _set_up(self, box: Chamber) -> None:
        value = self._next_value(box.rng)
        self._progress = self._pecks = 0
        self.required = round(value) if self.counts else max(1, box.clock.ticks(value))
        self._lapses = self.required + max(1, box.clock.ticks(self._hold or inf))

    @seldom
    def _next_value(self, rng: Generator) -> float:
        kind = self.kind
        if len(self.values):
            return self.values[self._deck.deal(rng)]
        if kind == "RI" or kind == "RT":
            return self.mean * rng.standard_exponential()
        if kind == "RR" and self.mean > 1:  # the pecks up to the first that wins, at 1 in `mean`
            return 1.0 + int(rng.standard_exponential() / -log1p(-1 / self.mean))
        if kind == "PR":
            return self.progressive_ratio(self._collected + 1)
        return inf if kind == "EXT" else self.mean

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
        """As a setting it is read from text, and is always a copy of its own."""
        return core_schema.no_info_plain_validator_function(
            lambda value: cls(str(value)),
            json_schema_input_schema=core_schema.str_schema(),
            serialization=core_schema.to_string_ser_schema(when_used="always"),
        )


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
