"""The chamber's wires, for a procedure that keeps its own time and switches each output itself."""

from dataclasses import dataclass
from math import nan
from typing import Any, NamedTuple

from chamber.core.bird.senses import Senses
from chamber.core.box.apparatus import Apparatus
from chamber.core.events import BY_PROGRAM, FIRST_VARIABLE
from chamber.core.tally import TRIAL_COLUMNS


@dataclass(frozen=True)
class Record:
    """What a session leaves besides its log."""

    notes: dict[str, Any]
    """For the log's JSON file."""
    warnings: list[str]
    files: dict[str, bytes]
    """To be written beside the log, by their suffix."""
    busy_ticks: int = 0
    """The ticks on which the program had work to do, which is what it costs to run."""


class _Before(NamedTuple):
    """The log and the tally, as they were just before a reward."""

    events: int
    food: float
    trial: int
    """0 before the first trial."""
    trial_food: float
    trial_row: int


class Panel:
    """Switches outputs and takes pecks one tick at a time. Only `wait_until` lets time pass."""

    def __init__(self, apparatus: Apparatus, words: list[str]) -> None:
        """`words` follow the variables among the log's details."""
        self._apparatus = apparatus
        first = FIRST_VARIABLE + len(apparatus.tally.values)
        self._details = {word: index for index, word in enumerate(words, first)}
        self._before = _Before(0, 0.0, 0, 0.0, 0)

    @property
    def senses(self) -> Senses:
        return self._apparatus.senses

    @property
    def available(self) -> int:
        return self._apparatus.view.available

    @property
    def trial_has_outcome(self) -> tuple[bool, bool]:
        """Whether this trial has had a choice, and whether food."""
        tally = self._apparatus.tally
        return tally.choice != 0, tally.fed >= 0

    def quiet_until(self) -> int:
        """The tick of the next peck, or of an end rule, should the outputs stay as they are."""
        return min(self._apparatus.next_peck(), self._apparatus.ending.due)

    def wait_until(self, tick: int) -> None:
        if tick > self._apparatus.clock.now:
            self._apparatus.wait_until(tick, 0)

    def take_peck(self, heeded: int) -> int:
        """The key pecked on this tick, even a dark one, or 0. Those `heeded` have an effect."""
        return (
            self._apparatus.peck(heeded) if self.quiet_until() == self._apparatus.clock.now else 0
        )

    def start_food(self, amount: float, key: int) -> None:
        """Begin a reward whose amount may yet change. Unlike `Chamber.feed`, it leaves keys lit."""
        apparatus, tally = self._apparatus, self._apparatus.tally
        self._before = _Before(
            apparatus.recorder.count,
            tally.food,
            apparatus.trials,
            tally.amount,
            tally.trial_rows.used,
        )
        apparatus.raise_hopper(amount, key, is_final=False)

    def correct_food(self, amount: float) -> None:
        """Put the last reward's amount right in the log and the tables, now that it is known."""
        apparatus, tally, before = self._apparatus, self._apparatus.tally, self._before
        if apparatus.recorder.keeps_events:
            apparatus.recorder.values[before.events] = amount
        tally.food = before.food + amount
        apparatus.senses.revise_reward(amount)
        if before.trial == apparatus.trials:
            tally.amount = before.trial_food + amount
        elif before.trial and tally.keeps_trials:
            cell = before.trial_row + TRIAL_COLUMNS.index("amount")
            tally.trial_rows.cells[cell] = before.trial_food + amount

    def end_food(self) -> None:
        self._apparatus.lower_hopper()
        self._apparatus.ending.reward(self._apparatus.tally.rewards)

    def log(self, event: int, word: str, value: float = nan) -> None:
        self._apparatus.recorder.log(event, 0, self._details[word], value)

    def end_session(self, cut_short: bool) -> None:
        """End the session once `trial` returns, or at once if that trial is `cut_short`."""
        self._apparatus.ending.reason = BY_PROGRAM
        if cut_short:
            self._apparatus.ending.unwind()
