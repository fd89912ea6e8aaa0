"""The box that a procedure controls. It alone writes events."""

from math import nan

from numpy.random import Generator

from chamber.apparatus.ending import Ending
from chamber.apparatus.recorder import Recorder
from chamber.birds.hidden import reveal
from chamber.birds.pecker import Pecker
from chamber.birds.senses import Senses
from chamber.birds.view import View
from chamber.errors import InputError, near_miss
from chamber.events.clock import FOREVER, HUGE, Clock
from chamber.events.words import (
    BY_REWARDS,
    DURING_FOOD,
    FIRST_VARIABLE,
    HOPPER,
    IGNORED,
    LIGHT_OFF,
    LIGHT_ON,
    NO_DETAIL,
    ON_DARK_KEY,
    PECK,
    REWARD,
    REWARD_END,
    SESSION_END,
    SESSION_START,
    TRIAL_START,
    UNLIT,
    VARIABLE,
    WHITE,
    each,
)
from chamber.marks import one_per_bird, python_only, seldom


@one_per_bird
class Chamber:
    """Durations are seconds, rounded to the nearest tick. Sets of ports are `LEFT | RIGHT`."""

    clock: Clock
    rng: Generator
    """The apparatus's own random numbers."""
    trials: int
    """The trials begun in this session, the present one included."""

    _ports: list[str]
    _variables: list[str]
    _view: View
    _senses: Senses
    _pecker: Pecker
    _ending: Ending
    _recorder: Recorder
    _hidden: list[float]
    _hidden_sizes: list[int]
    _next_peck: int  # -1 until the bird has drawn it
    _earner: int
    _iti: int
    _in_trial: bool

    def __init__(
        self,
        senses: Senses,
        pecker: Pecker,
        ending: Ending,
        recorder: Recorder,
        rng: Generator,
        ports: list[str],
        variables: list[str],
        hidden_sizes: list[int],
    ) -> None:
        """The last `sum(hidden_sizes)` of the `variables` are the agent's, noted at each peck."""
        self.clock, self.rng, self._ports, self._variables = senses.clock, rng, ports, variables
        self._view, self._senses, self._pecker = senses.view, senses, pecker
        self._ending, self._recorder = ending, recorder
        self._hidden, self._hidden_sizes = [0.0] * sum(hidden_sizes), hidden_sizes
        self.trials = self._next_peck = self._earner = self._iti = 0
        self._in_trial = False

    @property
    def now(self) -> float:
        """Seconds since the session began."""
        return self.clock.seconds(self.clock.now)

    @property
    def rewards(self) -> int:
        """The rewards so far in this session."""
        return self._senses.tally.rewards

    def port(self, name: str) -> int:
        """A port that the protocol's `[chamber]` table names."""
        for index in range(len(self._ports)):
            if self._ports[index] == name:
                return 1 << index
        self._refuse_name("port", name, self._ports)
        return 0

    def light(self, ports: int, colour: int = WHITE, available: bool = True) -> None:
        """Turn lights on. Keys become available, unless they are lit only as a signal."""
        view = self._view
        if ports >> len(self._ports) or not 0 <= colour <= UNLIT:
            self._refuse("no such port or colour: use LEFT, RED and the like, not", ports)
        offered = ports & view.keys if available else 0
        if ports & view.lit:
            ports = self._clear_for(ports, colour, offered)
        for port in each(ports if self._recorder.keeps_events else 0):
            self._recorder.log(LIGHT_ON, port, colour, 1.0 if port & offered else 0.0)
        self._senses.light_on(ports, colour, offered & ports)

    def dark(self, ports: int) -> None:
        """Turn lights off."""
        ports &= self._view.lit
        for port in each(ports if self._recorder.keeps_events else 0):
            self._recorder.log(LIGHT_OFF, port, NO_DETAIL, nan)
        self._senses.light_off(ports)

    def wait(self, seconds: float) -> None:
        """Let time pass. Pecks are logged, and have no effect."""
        self._pass_time(self.clock.now + self._ticks(seconds), 0)

    def wait_for_peck(self, keys: int) -> int:
        """Return the first of `keys` to be pecked. Dark ones are lit white for the wait."""
        return self._listen(keys, FOREVER)

    def peck_within(self, keys: int, seconds: float) -> int:
        """Like `wait_for_peck`, but give up and return 0 after `seconds`."""
        return self._listen(keys, self.clock.now + self._ticks(seconds))

    def feed(self, seconds: float, amount: float | None = None, key: int | None = None) -> None:
        """Raise the hopper, with the keys dark meanwhile.

        The `amount` is `seconds`, and the log credits the `key` last pecked, unless they are given.
        """
        ticks, view = self._ticks(seconds), self._view
        food = seconds if amount is None else amount
        earner = self._earner if key is None else key
        if not 0 <= food < HUGE:
            self._refuse("an amount is 0 or more, not", food)
        if earner & (earner - 1 | ~view.keys):
            self._refuse("food is credited to one key, or to 0, not", earner)
        if self._ending.reason:
            self._ending.unwind()
        lit, available, colours = view.lit & view.keys, view.available, view.colours
        if lit:
            self.dark(lit)
        self._recorder.log(REWARD, earner, NO_DETAIL, food)
        self._senses.reward(food)
        self.light(HOPPER)
        self._pass_time(self.clock.now + ticks, 0)
        self._lower_hopper()
        self._ending.reward(self.rewards)
        if not self._ending.reason:
            for port in each(lit):
                self.light(port, colours >> 4 * (port.bit_length() - 1) & 15, port & available > 0)

    def iti(self, seconds: float) -> None:
        """Set the interval that follows this trial. The trial counts however that goes."""
        self._iti = self._ticks(seconds)

    def chance(self, probability: float) -> bool:
        if not 0 <= probability <= 1:
            self._refuse("a probability is from 0 to 1, not", probability)
        return self.rng.random() < probability

    def note(self, name: str, value: float) -> None:
        """Log one of the procedure's `variables`. The trial table keeps a trial's last value."""
        for slot in range(len(self._variables)):
            if self._variables[slot] == name:
                if not -HUGE < value < HUGE:
                    self._refuse("a variable is a finite number, not", value)
                self._note(slot, value)
                return
        self._refuse_name("variable", name, self._variables)

    def _note(self, slot: int, value: float) -> None:
        self._recorder.log(VARIABLE, 0, FIRST_VARIABLE + slot, value)
        self._senses.tally.variable(slot, value + 0.0)

    @seldom
    def _clear_for(self, ports: int, colour: int, offered: int) -> int:
        """Turn off those of `ports` that are lit in another way. Return all that are dark."""
        view = self._view
        for port in each(ports & view.lit):
            if view.colour(port) != colour or port & view.available != port & offered:
                self.dark(port)
        return ports & ~view.lit

    def _lower_hopper(self) -> None:
        self.dark(HOPPER)
        self._recorder.log(REWARD_END, 0, NO_DETAIL, nan)
        self._senses.reward_end()
        self._earner = 0

    def _ticks(self, seconds: float) -> int:
        if not seconds > -1e-9:
            self._refuse("a duration is 0 seconds or more, not", seconds)
        return self.clock.ticks(seconds)

    def _listen(self, keys: int, until: int) -> int:
        if not keys or keys & ~self._view.keys:
            self._refuse("only keys can be pecked: use LEFT, RIGHT or TOP, not", keys)
        if self._ending.reason:
            self._ending.unwind()
        dark = keys & ~self._view.available
        if dark:
            self.light(dark)
        key = self._pass_time(until, keys)
        if dark:
            self.dark(dark)
        return key

    def _pass_time(self, until: int, keys: int) -> int:
        """Run to the tick `until`, or to a peck on `keys`. On one tick: end rule, timer, peck."""
        clock, senses, ending = self.clock, self._senses, self._ending
        while clock.now < until:
            if ending.reason:
                ending.unwind()
            if (senses.unsettled and senses.settle()) or self._next_peck < 0:
                self._next_peck = self._pecker.next_peck()
            if self._next_peck > clock.now:
                tick = until if until < self._next_peck else self._next_peck
                clock.advance(tick if tick < ending.due else ending.due)
                if clock.now >= ending.due:
                    ending.run_out()
            if self._next_peck == clock.now < until and not senses.unsettled:
                key = self._peck(keys) & keys & self._view.available
                if key:
                    return key
        return 0

    def _peck(self, keys: int) -> int:
        """Return the key that is pecked. It has an effect if it is available, and among `keys`."""
        senses, view = self._senses, self._view
        senses.about_to_peck()
        key = self._pecker.choose()
        effect = key & keys & view.available
        if effect:
            self._recorder.log(PECK, key, NO_DETAIL, 1.0)
            self._earner = key
            if len(self._hidden):
                self._note_hidden()
        else:
            why = DURING_FOOD if view.feeding else IGNORED if key & view.lit else ON_DARK_KEY
            self._recorder.log(PECK, key, why, 0.0)
        senses.peck(key, effect != 0)
        self._ending.peck()
        self._next_peck = -1
        return key

    @seldom
    def _note_hidden(self) -> None:
        hidden = self._hidden
        reveal(self._senses.agent, self._hidden_sizes, hidden)
        for index in range(len(hidden)):
            self._note(len(self._variables) - len(hidden) + index, hidden[index])

    def _start_session(self) -> None:
        self.clock.restart()
        self._recorder.session_start()
        self._ending.session_start()
        self._senses.session_start()
        self.trials, self._next_peck, self._in_trial = 0, -1, False
        self._recorder.log(SESSION_START, 0, NO_DETAIL, nan)

    def _start_trial(self) -> None:
        self.trials = self._recorder.trial = self.trials + 1
        self._earner, self._iti, self._in_trial = 0, 0, True
        self._recorder.log(TRIAL_START, 0, NO_DETAIL, nan)
        self._senses.tally.trial_start()

    def _end_trial(self) -> None:
        self._in_trial = False
        tally = self._senses.tally
        self._ending.trial(self.trials, tally.choice != 0 and not tally.forced)
        if self._iti:
            self._pass_time(self.clock.now + self._iti, 0)

    @seldom
    def _end_session(self) -> None:
        reason = self._ending.reason
        cut_short = self._in_trial and reason != BY_REWARDS
        if self._view.feeding:
            self._lower_hopper()
        self.dark(self._view.lit)
        self._recorder.log(SESSION_END, 0, reason, 1.0 if cut_short else 0.0)
        self._senses.session_end(reason, cut_short)

    @python_only
    def _refuse(self, cause: str, value: float) -> None:
        raise InputError(f"{cause} {value}")

    @python_only
    def _refuse_name(self, kind: str, name: str, known: list[str]) -> None:
        raise InputError(f"the {kind} '{name}' is not declared; {near_miss(name, known)}")
