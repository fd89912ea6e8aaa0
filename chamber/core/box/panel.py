"""The chamber's wires, for a procedure that keeps its own time and switches each output itself."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from math import nan
from typing import Any, NamedTuple, cast

from chamber.core.bird.agent import Agent
from chamber.core.bird.senses import Senses
from chamber.core.bird.view import View
from chamber.core.box.apparatus import Apparatus
from chamber.core.events import BY_PROGRAM, FIRST_VARIABLE
from chamber.core.tally import TRIAL_COLUMNS


@dataclass(frozen=True)
class Record:
    """What a session leaves besides its log."""

    notes: dict[str, Any]
    """For the log's JSON file."""
    warnings: list[str]
    saved: dict[str, list[float] | float]
    """The variables that the controller saved, by name."""
    writers: dict[str, Callable[[], bytes]]
    """What makes each of the `files`. Most runs never write them, and they are slow to make."""
    busy_ticks: int = 0
    """The ticks on which the program had work to do, which is what it costs to run."""
    trace: Any = None
    """The controller's own account of what it wrote and why, if that was asked for."""

    @property
    def files(self) -> dict[str, bytes]:
        """What is to be written beside the log, by its suffix."""
        return {suffix: write() for suffix, write in self.writers.items()}


class _Before(NamedTuple):
    """The log and the tally, as they were just before a reward."""

    events: int
    food: float
    trial: int
    """0 before the first trial."""
    trial_food: float
    trial_row: int


class _Untold:
    """Stands in for the agent during food whose amount is not yet known, and keeps its calls."""

    def __init__(self) -> None:
        self._calls: list[tuple[str, list[Any]]] = []

    def __getattr__(self, method: str) -> Callable[..., None]:
        return lambda *arguments: self._calls.append((method, list(map(_as_now, arguments))))

    def tell(self, agent: Agent, amount: float) -> None:
        """Make the calls in order. Those up to `receive_food` get the food's `amount`."""
        is_food = True
        for method, arguments in self._calls:
            if is_food:
                arguments[1], is_food = amount, method != "receive_food"
            getattr(agent, method)(*arguments)


def _as_now(argument: Any) -> Any:
    if isinstance(argument, View):
        argument = copy(argument)
        argument.clock = copy(argument.clock)
    return argument


class Panel:
    """Switches outputs and takes pecks one tick at a time. Only `wait_until` lets time pass."""

    def __init__(self, apparatus: Apparatus, words: list[str]) -> None:
        """Wire the panel to the box. `words` follow the variables among the log's details."""
        self._apparatus = apparatus
        first = FIRST_VARIABLE + len(apparatus.tally.values)
        self._details = {word: index for index, word in enumerate(words, first)}
        self._before, self._amount = _Before(0, 0.0, 0, 0.0, 0), 0.0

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
        """Return the tick of the next peck or end rule, should the outputs stay as they are."""
        return min(self._apparatus.next_peck(), self._apparatus.ending.due)

    def wait_until(self, tick: int) -> None:
        if tick > self._apparatus.clock.now:
            self._apparatus.wait_until(tick, 0)

    def take_peck(self, heeded: int) -> int:
        """Make any peck that is due on this tick, and return its key, even a dark one, or 0.

        Only pecks on the keys `heeded` have an effect.
        """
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
        apparatus.senses.agent = cast(Agent, _Untold())
        self._amount = amount
        apparatus.raise_hopper(amount, key)

    def correct_food(self, amount: float) -> None:
        """Put the last reward's amount right in the log and the tables, now that it is known."""
        apparatus, tally, before = self._apparatus, self._apparatus.tally, self._before
        if apparatus.recorder.keeps_events:
            apparatus.recorder.values[before.events] = amount
        tally.food = before.food + amount
        self._amount = amount
        if before.trial == apparatus.trials:
            tally.amount = before.trial_food + amount
        elif before.trial and tally.keeps_trials:
            cell = before.trial_row + TRIAL_COLUMNS.index("amount")
            tally.trial_rows.cells[cell] = before.trial_food + amount

    def teach_food(self) -> None:
        """Tell the bird of the last reward, by its amount as it now stands, and of all since."""
        senses = self._apparatus.senses
        untold, senses.agent = senses.agent, self._apparatus.pecker.agent
        if isinstance(untold, _Untold):
            untold.tell(senses.agent, self._amount)

    def end_food(self) -> None:
        self.teach_food()
        self._apparatus.lower_hopper()
        self._apparatus.ending.reward(self._apparatus.tally.rewards)

    def log(self, event: int, word: str, value: float = nan) -> None:
        self._apparatus.recorder.log(event, 0, self._details[word], value)

    def end_session(self, cut_short: bool) -> None:
        """End the session once `trial` returns, or at once if that trial is `cut_short`."""
        self._apparatus.ending.reason = BY_PROGRAM
        if cut_short:
            self._apparatus.ending.unwind()
