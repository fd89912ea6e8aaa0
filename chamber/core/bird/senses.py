"""What a bird perceives, worked out from events alone: live, or over a log."""

from chamber.core.bird.agent import Agent
from chamber.core.bird.view import View
from chamber.core.clock import Clock
from chamber.core.compile_hints import one_per_bird
from chamber.core.events import LEFT, RIGHT, each
from chamber.core.tally import Tally


@one_per_bird
class Senses:
    """Takes each event, keeps the view, teaches the agent, and passes choices to the tally.

    A peck on an available key opens an outcome. Food closes it as a reward. The next peck, or the
    session's end, closes it as a nonreward. A lone key other than left or right that brings on
    other keys is a start key: its peck is dropped, and is neither an outcome nor a choice.
    """

    agent: Agent
    clock: Clock
    tally: Tally
    view: View

    unsettled: bool
    """Whether outputs have been switched since `settle`."""
    _seen: int
    _seen_available: int
    _seen_colours: int
    _offered: int
    _outcome: int
    _opened: int
    _starter: int
    _choice_before: int

    def __init__(self, agent: Agent, tally: Tally, keys: int) -> None:
        self.agent, self.clock, self.tally = agent, tally.clock, tally
        self.view = View(self.clock, keys)
        self.session_start()

    def session_start(self) -> None:
        self.view.clear()
        self.tally.session_start()
        self.unsettled, self._seen = True, -1
        self._seen_available = self._seen_colours = self._offered = 0
        self._outcome = self._opened = self._starter = self._choice_before = 0

    def light_on(self, ports: int, colour: int, available: int) -> None:
        """`ports` come on, and of them the keys `available` are offered."""
        view = self.view
        view.lit |= ports
        if colour:
            for port in each(ports):
                view.colours |= colour << 4 * (port.bit_length() - 1)
        if available:
            if not view.available:
                self._offered = self.clock.now
            view.available |= available
            if self._starter and available != self._starter:
                self.tally.started_by(self._starter)
                self._starter = self._outcome = 0
                self._offered, view.last_choice = self.clock.now, self._choice_before
        self.unsettled = True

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
        self.agent.notice(view)
        return True

    def about_to_peck(self) -> None:
        """A bird that turns to the keys again has given up on its last peck, before it chooses."""
        if self._outcome and self.view.available:
            self._close(0.0)

    def peck(self, key: int, had_effect: bool) -> None:
        view, now = self.view, self.clock.now
        self.tally.pecks += 1
        if key & view.available:
            self.agent.pecked(view, key)
            alone = key == view.available
            if had_effect:
                self.tally.choose(key, alone, self._offered)
            if not self._starter:
                self._choice_before = view.last_choice
            self._starter = key if alone and not key & (LEFT | RIGHT) else 0
            self._outcome, self._opened, view.last_choice = key, now, key
        view.pecked_at, view.just_fed = now, False

    def reward(self, amount: float) -> None:
        self.tally.reward(amount)
        self.view.feeding = self.view.just_fed = self.unsettled = True
        self._starter = 0
        if self._outcome:
            self._close(amount)

    def reward_end(self) -> None:
        self.view.feeding, self.unsettled = False, True
        self.view.fed_at = self.clock.now

    def session_end(self, reason: int, cut_short: bool) -> None:
        if self._outcome and not cut_short:
            self._close(0.0)
        self.tally.session_end(reason, cut_short)

    def _close(self, amount: float) -> None:
        option, self._outcome = self._outcome, 0
        self.agent.learn(option, amount, self.clock.seconds(self.clock.now - self._opened))
