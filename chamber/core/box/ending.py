"""When a session ends, and why."""

from chamber.config.errors import InputError
from chamber.core.box.setup import EndRules
from chamber.core.clock import FOREVER, Clock
from chamber.core.compile_hints import one_per_bird, python_only
from chamber.core.events import BY_CHOICES, BY_IDLE, BY_REWARDS, BY_TIME, BY_TRIALS, STALLED
from chamber.core.tape import Cells

STALL_HOURS = 12


class SessionOver(BaseException):
    """Unwinds the procedure. It is no `Exception`, so that `except Exception` lets it pass."""


@one_per_bird
class Ending:
    """Keeps the tick at which the session is `due` to end, unless something puts that off."""

    due: int
    reason: int
    """Why the session ended, or 0 while it runs."""
    unwinding: bool

    _clock: Clock
    _halt: Cells
    _checked_at: int
    _rewards: int
    _trials: int
    _choices: int
    _chosen: int
    _time: int
    _idle: int
    _stall: int
    deadline: int
    _idle_at: int

    def __init__(self, rules: EndRules, clock: Clock, halt: Cells) -> None:
        """Set up the end rules. `halt` is one cell, which another thread sets to stop the run."""
        self._clock, self._halt = clock, halt
        self._rewards, self._trials = rules.rewards or 0, rules.trials or 0
        self._choices = rules.choices or 0
        self._time = max(1, clock.ticks(rules.time)) if rules.time else 0
        self._idle = max(1, clock.ticks(rules.idle)) if rules.idle else FOREVER
        self._stall = clock.ticks(STALL_HOURS * 3600.0)
        self.session_start()

    def session_start(self) -> None:
        self.reason, self.unwinding, self._chosen = 0, False, 0
        self._checked_at = -1
        self.deadline, self._idle_at = self._time or self._stall, self._idle
        self._set_due()

    def peck(self) -> None:
        if self._idle != FOREVER:
            self._idle_at = self._clock.now + self._idle
            self._set_due()

    def reward(self, count: int) -> None:
        if self._rewards:
            self._progress(BY_REWARDS if count == self._rewards else 0)

    def trial(self, count: int, free_choice: bool) -> None:
        if not count & 1023:
            self._check()
        if self._trials and not self.reason:
            self._progress(BY_TRIALS if count == self._trials else 0)
        if self._choices and free_choice and not self.reason:
            self._chosen += 1
            self._progress(BY_CHOICES if self._chosen == self._choices else 0)

    def _check(self) -> None:
        if self._checked_at == self._clock.now:
            refuse_frozen(self._clock)
        self._checked_at = self._clock.now
        if self._halt[0]:
            _interrupt()

    def _progress(self, reason: int) -> None:
        self.reason = reason
        if not self._time:  # under a time limit, the passing of time is progress
            self.deadline = self._clock.now + self._stall
            self._set_due()

    def _set_due(self) -> None:
        self.due = self.deadline if self.deadline < self._idle_at else self._idle_at

    def run_out(self) -> None:
        """End the session and note why, now that the clock has reached `due`."""
        if self._clock.now == self._time:
            self.reason = BY_TIME
        else:
            self.reason = BY_IDLE if self._clock.now == self._idle_at else STALLED
        self.unwind()

    def unwind(self) -> None:
        self.unwinding = True
        self._raise()

    @python_only
    def _raise(self) -> None:
        raise SessionOver  # compiled code leaves here too, and `unwinding` says that all is well


@python_only
def refuse_frozen(clock: Clock) -> None:
    raise InputError(
        f"the procedure loops without letting time pass, at {clock.seconds(clock.now):g} s; "
        "each trial must wait for a peck or a time"
    )


@python_only
def _interrupt() -> None:
    raise KeyboardInterrupt
