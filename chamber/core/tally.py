"""Turns events into trials and sessions, live or over a log that is read."""

from math import isnan, nan

from chamber.core.clock import Clock
from chamber.core.compile_hints import one_per_bird, python_only
from chamber.core.tape import Tape

# The rows that a tally writes. The variables follow: a trial's values, or a session's means.
TRIAL_COLUMNS = ("trial", "start", "forced", "choice", "latency", "rewarded", "amount", "delay")
SESSION_COLUMNS = ("duration", "trials", "rewards", "food", "end_reason", "pecks")


@one_per_bird
class Tally:
    """Scores each trial and session.

    A trial's choice is its first peck with an effect, and its delay runs to its first food.
    """

    clock: Clock
    keeps_trials: bool
    trial_rows: Tape
    session_rows: Tape
    peck_rows: Tape
    """This session's pecks, for a stability rule: seconds, then 1 for right and 0 for left."""
    keeps_pecks: bool
    colour: int
    """If it is 0 or more, pecks are kept and timed only while a light of this colour is on."""
    _timed: int
    _timing_since: int  # -1 while the colour is off

    trials: int
    rewards: int
    pecks: int
    food: float
    sums: list[float]
    counts: list[int]

    in_trial: bool
    started: int
    choice: int
    forced: bool
    offered: int
    chosen: int
    fed: int
    amount: float
    values: list[float]

    def __init__(
        self, clock: Clock, variables: int, sessions: int, trials: int, pecks: int = 0
    ) -> None:
        """Make room for so many `sessions`, `trials` and `pecks`. With none, they are not kept."""
        self.peck_rows, self.keeps_pecks = Tape(2, pecks), pecks > 0
        self.clock, self.keeps_trials, self.colour = clock, trials > 0, -1
        self.trial_rows = Tape(len(TRIAL_COLUMNS) + variables, trials)
        self.session_rows = Tape(len(SESSION_COLUMNS) + variables, sessions)
        self.sums, self.counts, self.values = [0.0] * variables, [0] * variables, [nan] * variables
        self.started = self.choice = self.offered = self.chosen = self.fed = 0
        self.forced, self.amount = False, 0.0
        self.session_start()

    @python_only
    def make_room(self) -> None:
        """Lengthen the tapes that a session can fill."""
        self.trial_rows.grow()
        self.peck_rows.grow()

    def session_start(self) -> None:
        self.trials = self.rewards = self.pecks = self.peck_rows.used = 0
        self.food, self._timed, self._timing_since = 0.0, 0, 0
        self.in_trial = False
        for slot in range(len(self.sums)):
            self.sums[slot], self.counts[slot], self.values[slot] = 0.0, 0, nan

    def trial_start(self) -> None:
        if self.in_trial:
            self._score()
        self.in_trial = True
        self.started = self.clock.now
        self.choice, self.fed, self.amount = 0, -1, 0.0

    def choose(self, key: int, forced: bool, offered: int) -> None:
        """Note a peck with an effect as the trial's choice, unless the trial has one.

        The key has been available since the tick `offered`.
        """
        if not self.choice:
            self.choice = int(key)  # Python is slow to compare a `Port`
            self.forced, self.chosen = forced, self.clock.now
            self.offered = offered if offered > self.started else self.started

    def keep_peck(self, side: float) -> None:
        """Add a row to `peck_rows`. The `side` is NaN for a peck that was no choice of one."""
        if self._timing_since >= 0:
            at = self.peck_rows.row()
            self.peck_rows.cells[at], self.peck_rows.cells[at + 1] = self.seconds_timed(), side

    def time_pecks(self, is_on: bool) -> None:
        """Start or stop the clock of `peck_rows`, as the `colour` comes on or goes off."""
        if self._timing_since >= 0:
            self._timed += self.clock.now - self._timing_since
        self._timing_since = self.clock.now if is_on else -1

    def seconds_timed(self) -> float:
        running = self.clock.now - self._timing_since if self._timing_since >= 0 else 0
        return self.clock.seconds(self._timed + running)

    def started_by(self, key: int) -> None:
        """Take back the trial's choice of `key`, which has turned out to be a start key."""
        if self.choice == key and self.fed < 0:
            self.choice = 0

    def reward(self, amount: float) -> None:
        self.rewards += 1
        self.food += amount
        self.amount += amount
        if self.fed < 0:
            self.fed = self.clock.now

    def variable(self, slot: int, value: float) -> None:
        if self.in_trial:
            self.values[slot] = value

    def session_end(self, reason: int, cut_short: bool) -> None:
        if self.in_trial and not cut_short:
            self._score()
        at = self.session_rows.row()
        cells = self.session_rows.cells
        cells[at] = self.clock.seconds(self.clock.now)
        cells[at + 1] = self.trials
        cells[at + 2] = self.rewards
        cells[at + 3] = self.food
        cells[at + 4] = reason
        cells[at + 5] = self.pecks
        for slot in range(len(self.sums)):
            count = self.counts[slot]
            cells[at + 6 + slot] = self.sums[slot] / count if count else nan

    def _score(self) -> None:
        self.trials += 1
        if self.keeps_trials:
            self._write_trial()
        values = self.values
        for slot in range(len(values)):
            if not isnan(values[slot]):
                self.sums[slot] += values[slot]
                self.counts[slot] += 1
                values[slot] = nan

    def _write_trial(self) -> None:
        at = self.trial_rows.row()
        cells, clock, chose = self.trial_rows.cells, self.clock, self.choice != 0
        cells[at] = self.trials
        cells[at + 1] = clock.seconds(self.started)
        cells[at + 2] = chose and self.forced
        cells[at + 3] = self.choice.bit_length() - 1
        cells[at + 4] = clock.seconds(self.chosen - self.offered) if chose else nan
        cells[at + 5] = self.fed >= 0
        cells[at + 6] = self.amount
        earned = chose and self.fed >= self.chosen
        cells[at + 7] = clock.seconds(self.fed - self.chosen) if earned else nan
        for slot in range(len(self.values)):
            cells[at + 8 + slot] = self.values[slot]
