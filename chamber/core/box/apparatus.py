"""The machinery behind the box: it switches outputs, lets time pass, and takes pecks."""

from math import nan

from chamber.core.bird.hidden_state import reveal
from chamber.core.bird.pecker import Pecker
from chamber.core.bird.senses import Senses
from chamber.core.bird.view import View, colour_in
from chamber.core.box.ending import Ending
from chamber.core.box.recorder import Recorder
from chamber.core.clock import FOREVER, Clock
from chamber.core.compile_hints import one_per_bird, python_only
from chamber.core.events import (
    BY_REWARDS,
    DURING_FOOD,
    FIRST_VARIABLE,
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
    STATE,
    TRIAL_START,
    VARIABLE,
    WORD,
)
from chamber.core.ports import HOPPER, WHITE, each
from chamber.core.tally import Tally

_UNDRAWN = -1


@one_per_bird
class Apparatus:
    """Carries out what `Chamber` has checked, in ticks, and writes every event."""

    clock: Clock
    view: View
    tally: Tally
    senses: Senses
    pecker: Pecker
    ending: Ending
    recorder: Recorder

    trials: int
    earner: int
    """The key of the last peck with an effect, since the trial began or food ended."""
    iti: int
    reached: float
    """The seconds that waits too short for a tick have added up to."""

    _in_trial: bool
    _next_peck: int
    _logs_hidden: bool
    _hidden: list[float]
    _hidden_sizes: list[int]

    def __init__(
        self,
        senses: Senses,
        pecker: Pecker,
        ending: Ending,
        recorder: Recorder,
        hidden_sizes: list[int],
    ) -> None:
        """Join the bird's senses and pecks to the end rules and the log.

        The last `sum(hidden_sizes)` variables are the agent's state, noted at each peck.
        """
        self.clock, self.view, self.tally = senses.clock, senses.view, senses.tally
        self.senses, self.pecker, self.ending, self.recorder = senses, pecker, ending, recorder
        self.trials = self.earner = self.iti = 0
        self.reached = 0.0
        self._in_trial, self._next_peck = False, _UNDRAWN
        self._hidden, self._hidden_sizes = [0.0] * sum(hidden_sizes), hidden_sizes
        self._logs_hidden = bool(self._hidden)

    def start_session(self, gap: float) -> None:
        self.clock.restart()
        self.ending.session_start()
        self.senses.session_start(gap)
        self.trials = self.recorder.trial = self.earner = 0
        self.reached = 0.0
        self._in_trial, self._next_peck = False, _UNDRAWN
        self.recorder.log(SESSION_START, 0, NO_DETAIL, nan)

    def start_trial(self) -> None:
        self.trials += 1
        self.earner, self.iti, self._in_trial = 0, 0, True
        if self.recorder.keeps_events:
            self.recorder.trial = self.trials
            self.recorder.log(TRIAL_START, 0, NO_DETAIL, nan)
        self.senses.trial_start()

    def end_trial(self) -> None:
        self._in_trial = False
        self.ending.trial(self.trials, self.tally.choice != 0 and not self.tally.forced)
        if self.iti:
            self.wait_until(self.clock.now + self.iti, 0)

    def end_session(self) -> None:
        reason = self.ending.reason
        cut_short = self._in_trial and reason != BY_REWARDS
        if self.view.feeding:
            self.lower_hopper()
        self.switch_off(self.view.lit)
        self.recorder.log(SESSION_END, 0, reason, 1.0 if cut_short else 0.0)
        self.senses.session_end(reason, cut_short)

    def switch_on(self, ports: int, colour: int, offered: int) -> None:
        """Light `ports`, and offer the keys `offered`. One lit in another way goes off first."""
        view = self.view
        if ports & view.lit:
            for port in each(ports & view.lit):
                if view.colour(port) != colour or port & view.available != port & offered:
                    self.switch_off(port)
            ports &= ~view.lit
        if self.recorder.keeps_events:
            for port in each(ports):
                self.recorder.log(LIGHT_ON, port, colour, 1.0 if port & offered else 0.0)
        self.senses.light_on(ports, colour, offered & ports)

    def switch_off(self, ports: int) -> None:
        ports &= self.view.lit
        if self.recorder.keeps_events:
            for port in each(ports):
                self.recorder.log(LIGHT_OFF, port, NO_DETAIL, nan)
        self.senses.light_off(ports)

    def ticks_left(self) -> int:
        """Return how many ticks the session can go on for while the keys are dark."""
        ending = self.ending
        return (
            ending.deadline if self.pecker.agent.pecks_dark_keys else ending.due
        ) - self.clock.now

    def feed(self, ticks: int, amount: float, earner: int) -> None:
        """Give food, for which the keys go dark and then come back as they were."""
        view, ending = self.view, self.ending
        if ending.reason:
            ending.unwind()
        lit, available, colours = view.lit & view.keys, view.available, view.colours
        if lit:
            self.switch_off(lit)
        self.raise_hopper(amount, earner)
        if ticks:
            self.wait_until(self.clock.now + ticks, 0)
        self.lower_hopper()
        ending.reward(self.tally.rewards)
        if lit and not ending.reason:
            for port in each(lit):
                self.switch_on(port, colour_in(colours, port), port & available)

    def raise_hopper(self, amount: float, earner: int) -> None:
        self.recorder.log(REWARD, earner, NO_DETAIL, amount)
        self.senses.reward(amount)
        self.switch_on(HOPPER, WHITE, 0)

    def lower_hopper(self) -> None:
        self.switch_off(HOPPER)
        self.recorder.log(REWARD_END, 0, NO_DETAIL, nan)
        self.senses.reward_end()
        self.earner = 0

    def note(self, slot: int, value: float) -> None:
        self.recorder.log(VARIABLE, 0, FIRST_VARIABLE + slot, value)
        self.tally.variable(slot, value)

    def note_word(self, slot: int, detail: int) -> None:
        self.recorder.log(VARIABLE, 0, detail, 1.0)
        self.tally.variable(slot, WORD + detail)

    def enter_state(self, detail: int, holds_choice: bool) -> None:
        self.recorder.log(STATE, 0, detail, nan)
        self.senses.enter_state(holds_choice)

    def wait_until(self, tick: int, keys: int) -> int:
        """Run to a later `tick` and return 0, or to a peck on one of `keys` and return that.

        On one tick the order is end rule, timer, peck.
        """
        clock, ending = self.clock, self.ending
        while True:
            peck = self.next_peck()
            while peck < tick and peck < ending.due:
                if clock.advance(peck):
                    key = self.peck(keys)
                    if key & keys & self.view.available:
                        return key
                peck = self.next_peck()
            if tick < FOREVER and tick < ending.due:
                if clock.advance(tick) or clock.now == tick:
                    return 0
            elif clock.advance(ending.due) or clock.now == ending.due:
                ending.run_out()

    def next_peck(self) -> int:
        """Return the tick of the next peck, should the outputs stay as they are.

        Call it when time is about to pass.
        """
        if self.ending.reason:
            self.ending.unwind()
        if (self.senses.unsettled and self.senses.settle()) or self._next_peck == _UNDRAWN:
            self._next_peck = self.pecker.next_peck()
        return self._next_peck

    @python_only
    def forget_next_peck(self) -> None:
        """Forget when the next peck was due, since a person has stepped in."""
        self._next_peck = _UNDRAWN

    def peck(self, heeded: int) -> int:
        """Return the key that is pecked. It has an effect if it is available and `heeded`."""
        senses, view = self.senses, self.view
        senses.about_to_peck()
        key = self.pecker.choose()
        has_effect = key & heeded & view.available != 0
        if has_effect:
            self.recorder.log(PECK, key, NO_DETAIL, 1.0)
            self.earner = key
            if self._logs_hidden:
                self._note_hidden()
        else:
            why = DURING_FOOD if view.feeding else IGNORED if key & view.lit else ON_DARK_KEY
            self.recorder.log(PECK, key, why, 0.0)
        senses.peck(key, has_effect)
        self.ending.peck()
        self._next_peck = _UNDRAWN
        return key

    def _note_hidden(self) -> None:
        hidden = self._hidden
        reveal(self.pecker.agent, self._hidden_sizes, hidden)
        for index in range(len(hidden)):
            self.note(len(self.tally.values) - len(hidden) + index, hidden[index])
