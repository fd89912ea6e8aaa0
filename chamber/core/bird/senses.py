"""What a bird perceives, worked out from events alone: live, or over a log."""

from math import nan

from numpy.random import SFC64, Generator

from chamber.core.bird.agent import Agent
from chamber.core.bird.view import View, colour_in
from chamber.core.clock import FOREVER, Clock
from chamber.core.compile_hints import one_per_bird
from chamber.core.ports import BOTH_SIDES, HOPPER, each
from chamber.core.tally import Tally


@one_per_bird
class Senses:
    """Takes each event, keeps the view, teaches the agent, and passes choices to the tally.

    A peck on an available key opens an outcome. Food closes it as a reward. The next peck, or the
    session's end, closes it as a nonreward.

    A peck on a start key is neither an outcome nor a choice. That is a lone key, not known to be an
    option, whose peck brings on other keys: within the trial, or at any time if it is declared.
    """

    agent: Agent
    clock: Clock
    tally: Tally
    view: View
    unsettled: bool
    """Whether outputs have been switched since `settle`."""
    offered_at: int
    """The tick since which keys have been available, or since which a start key brought them."""
    outcome: int
    """The key whose peck awaits its outcome, or 0."""

    _declared_options: int
    _declared_start_keys: int
    _start_keys: int
    _seen: int
    _seen_available: int
    _seen_colours: int
    _opened: int
    _starter: int
    _choice_before: int
    _choice_from: int  # the tick since which a peck can be the trial's choice, or FOREVER

    def __init__(self, agent: Agent, tally: Tally, keys: int, rng: Generator | None = None) -> None:
        self.agent, self.clock, self.tally = agent, tally.clock, tally
        self.view = View(self.clock, keys, rng or Generator(SFC64(0)))
        self.declare(0, 0)
        self._clear()

    def declare(self, options: int, start_keys: int) -> None:
        """Give the keys their roles for the sessions to come."""
        self._declared_options, self._declared_start_keys = options, start_keys

    def session_start(self, gap: float) -> None:
        """Begin a session, `gap` seconds after the last one ended."""
        self._clear()
        self.agent.start_session(self.view, gap)

    def _clear(self) -> None:
        self.view.clear()
        self.tally.session_start()
        self.view.options, self._start_keys = self._declared_options, self._declared_start_keys
        self.unsettled, self._seen = True, -1
        self._seen_available = self._seen_colours = self.offered_at = 0
        self.outcome = self._opened = self._starter = self._choice_before = self._choice_from = 0

    def trial_start(self) -> None:
        self._starter &= self._start_keys
        self.tally.trial_start()

    def enter_state(self, holds_choice: bool) -> None:
        """Note whether a peck can now be the trial's choice. The bird is told nothing."""
        self._choice_from = min(self._choice_from, self.clock.now) if holds_choice else FOREVER

    def light_on(self, ports: int, colour: int, available: int) -> None:
        """Show the bird that `ports` are on, with the keys `available` among them on offer."""
        view = self.view
        view.lit |= ports
        if colour:
            for port in each(ports):
                view.colours |= colour << 4 * (port.bit_length() - 1)
        if available:
            if not view.available:
                self.offered_at = self.clock.now
            view.available |= available
            if view.sides != BOTH_SIDES:
                self._find_sides()
            if self._starter and available != self._starter:
                self.tally.started_by(self._starter)
                self._start_keys |= self._starter
                self._starter = self.outcome = 0
                self.offered_at, view.last_choice = self.clock.now, self._choice_before
        self.unsettled = True

    def _find_sides(self) -> None:
        view = self.view
        but_one = view.available & view.available - 1
        if view.available & BOTH_SIDES:
            view.sides = BOTH_SIDES
        elif but_one and not but_one & but_one - 1:
            view.sides = view.available

    def light_off(self, ports: int) -> None:
        view = self.view
        view.lit &= ~ports
        view.available &= ~ports
        if view.colours:
            for port in each(ports):
                view.colours &= ~(15 << 4 * (port.bit_length() - 1))
        self.unsettled = True

    def settle(self) -> bool:
        """Show the agent the outputs, once they are all switched. Say if anything changed."""
        view = self.view
        self.unsettled = False
        seen = 2 * view.lit + view.feeding
        if (
            seen == self._seen
            and view.available == self._seen_available
            and view.colours == self._seen_colours
        ):
            return False
        self._seen, self._seen_available, self._seen_colours = seen, view.available, view.colours
        view.changed_at = self.clock.now
        if self.tally.colour >= 0:
            self._look_for_colour()
        self.agent.notice(view)
        return True

    def _look_for_colour(self) -> None:
        is_on = False
        for port in each(self.view.lit & ~HOPPER):
            is_on |= colour_in(self.view.colours, port) == self.tally.colour
        self.tally.time_pecks(is_on)

    def about_to_peck(self) -> None:
        """Close the last peck's outcome, which a bird that turns to the keys has given up on."""
        if self.outcome and self.view.available:
            self._close(0.0)

    def peck(self, key: int, had_effect: bool) -> None:
        view, now = self.view, self.clock.now
        self.tally.pecks += 1
        if key & view.available:
            alone = not view.available & ~key
            if had_effect and self._choice_from != FOREVER:
                self.tally.choose(key, alone, max(self.offered_at, self._choice_from))
            if self.tally.keeps_pecks:
                sided = not alone and key & view.sides != 0
                self.tally.keep_peck(float(key & view.right != 0) if sided else nan)
            self._open(key, alone)
        view.pecked_at, view.just_fed = now, False

    def _open(self, key: int, alone: bool) -> None:
        view = self.view
        self.agent.pecked(view, key)
        if not alone:
            view.options |= view.available & ~self._start_keys
        if not self._starter:
            self._choice_before = view.last_choice
        self._starter = key if alone and not key & view.options else 0
        self.outcome, self._opened, view.last_choice = key, self.clock.now, key

    def reward(self, amount: float) -> None:
        self.tally.reward(amount)
        self.view.feeding = self.view.just_fed = self.unsettled = True
        self._seen = -1  # a pellet takes no time, and must be noticed all the same
        self._starter = 0
        if self.outcome:
            self._close(amount)
        self.agent.receive_food(self.view, amount)

    def reward_end(self) -> None:
        self.view.feeding, self.unsettled = False, True
        self.view.fed_at = self.clock.now

    def session_end(self, reason: int, cut_short: bool) -> None:
        if self.outcome and not cut_short:
            self._close(0.0)
        self.tally.session_end(reason, cut_short)

    def _close(self, amount: float) -> None:
        option, self.outcome = self.outcome, 0
        self.agent.learn(option, amount, self.clock.seconds(self.clock.now - self._opened))
