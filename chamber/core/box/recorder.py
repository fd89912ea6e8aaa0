"""Writes the event log."""

import numpy as np

from chamber.config.errors import InputError
from chamber.core.box.ending import refuse_frozen
from chamber.core.clock import Clock
from chamber.core.compile_hints import one_per_bird, python_only
from chamber.core.events import SESSION_START
from chamber.core.tape import Bytes, Cells, Ints, longer, shared

MOST_WORDS, LONGEST_WORD = 1000, 100
_MOST_ON_ONE_TICK = 2**16
_COLUMNS = "ticks", "trials", "events", "keys", "details", "values"


@one_per_bird
class Recorder:
    """The log's columns, as `io.columns.EventColumns` has them but for time in ticks."""

    clock: Clock
    count: int
    trial: int
    keeps_events: bool
    ticks: Cells
    trials: Ints
    events: Bytes
    keys: Bytes
    details: Ints
    values: Cells

    def __init__(self, clock: Clock, room: int) -> None:
        """Make `room` for so many events. With none, they are not kept."""
        self.clock, self.keeps_events = clock, room > 0
        self.ticks, self.values = (shared(np.empty(room)) for _ in range(2))
        self.trials, self.details = (Ints(np.empty(room, np.int32).data) for _ in range(2))
        self.events, self.keys = (Bytes(np.empty(room, np.int8).data) for _ in range(2))
        self.count = self.trial = 0

    def log(self, event: int, port: int, detail: int, value: float) -> None:
        if self.keeps_events:
            at = self.count
            if at == len(self.ticks):
                self.grow()
            self.count = at + 1
            self.ticks[at] = self.clock.now
            self.trials[at] = self.trial
            self.events[at] = event
            self.keys[at] = port.bit_length() - 1
            self.details[at] = detail
            self.values[at] = value

    def is_frozen(self) -> bool:
        """Whether the log, which must be full, has filled up with no time passing."""
        ticks, events = self.ticks[-_MOST_ON_ONE_TICK:], self.events[-_MOST_ON_ONE_TICK:]
        return (
            len(ticks) == _MOST_ON_ONE_TICK
            and ticks[0] == ticks[-1]
            and SESSION_START not in events
        )

    @python_only
    def grow(self) -> None:
        if self.is_frozen():
            refuse_frozen(self.clock)
        for name in _COLUMNS:
            setattr(self, name, longer(getattr(self, name)))


class States:
    """The states that a procedure logs: each one's detail, and whether it holds the choice."""

    names: list[str]
    details: list[int]
    hold_choice: list[bool]

    def __init__(self, names: list[str], details: list[str], choice_states: list[str]) -> None:
        self.names, self.details = names, [details.index(name) for name in names]
        self.hold_choice = [name in (choice_states or names) for name in names]


class NotedWords:
    """The words that a bird's variables have held. Each is one detail of its log: "side=left"."""

    _first: int
    _variables: list[str]
    _words: list[str]

    def __init__(self, first: int) -> None:
        """Start with no words. `first` is the index that the first word's detail will have."""
        self._first, self._variables, self._words = first, [], []

    def detail(self, variable: str, word: str) -> int:
        """Return the index of this word's detail, adding it if it is new."""
        for index in range(len(self._words)):
            if self._words[index] == word and self._variables[index] == variable:
                return self._first + index
        self._add(variable, word)
        return self._first + len(self._words) - 1

    @python_only
    def details(self) -> list[str]:
        return [f"{name}={word}" for name, word in zip(self._variables, self._words, strict=True)]

    @python_only
    def _add(self, variable: str, word: str) -> None:
        check_word(word)
        if len(self._words) == MOST_WORDS:
            raise InputError(f"the variables are over the limit of {MOST_WORDS:,} different words")
        self._variables.append(variable)
        self._words.append(word)


def check_word(word: str) -> None:
    """Refuse text that a log could not hold as a variable's word."""
    if not (0 < len(word) <= LONGEST_WORD and word.isprintable() and word == word.strip()):
        raise InputError(f"a word has 1 to {LONGEST_WORD} characters, and no outer spaces")
