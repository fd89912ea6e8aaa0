"""What the pigeon has learnt of each key: how often it pays, and what its food is worth."""

from math import exp, log

from chamber.core.bird.view import STIMULI, View, colour_in
from chamber.core.ports import BOTH_SIDES, HOPPER, each
from chamber.pigeon.cues import (
    INCOME,
    KEY_COUNT,
    LASTING,
    OVERDUE,
    PORTS,
    PROMISE,
    PULSE,
    REPEAT,
    SIDE,
    WORTH,
    Cues,
)
from chamber.pigeon.signs import LAST_OUTCOME, Signs
from chamber.pigeon.slots import SLOTS, Slots

GOOD_NEWS = 15.0
"""What a rise in the value of the lights is worth, beside the food itself."""
PULSE_SECONDS = 12.0
RATE = 0.12
"""The weight of the latest outcome in an option's worth."""


class Option:
    """A key, known by its colour if that marks it out, and else by its place."""

    pulse: float
    income: float
    lasting: float
    """Its rewards, as three traces that fade at different speeds while it is on offer."""
    worth: float
    """The discounted food that a choice of it leads to."""
    outcomes: int

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.pulse = self.income = self.lasting = self.worth = 0.0
        self.outcomes = 0

    def fade(self, seconds: float, rewards: float) -> None:
        brief = seconds / PULSE_SECONDS
        self.pulse /= 1 + brief + brief * brief / 2 + rewards
        self.income /= 1 + seconds / 300 + rewards / 20
        self.lasting /= 1 + seconds / 3000 + rewards / 200


class Options:
    """All the options that it knows, and the choice whose outcome it awaits."""

    known: list[Option]
    slots: Slots
    signs: Signs
    discounting: float
    usual: float
    """The worth of a usual reward, by which it is indifferent to the units of amounts."""
    alternatives: int
    """The keys that it has had a choice among."""
    offered: int
    at_port: list[int]
    """The option on each key that is `offered`."""

    chosen: int
    """The option that awaits its outcome, or -1."""
    chosen_at: float
    was_free: bool
    decisive: bool
    """Whether that peck changed the lights, so that it is an outcome even if no food comes."""
    news: float
    last_key: int
    last_outcome: int

    def __init__(self, discounting: float) -> None:
        self.known, self.slots, self.signs = [Option() for _ in range(SLOTS)], Slots(), Signs()
        self.discounting, self.usual, self.alternatives = discounting, 0.0, BOTH_SIDES
        self.at_port, self.chosen_at, self.news, self.was_free = [0] * PORTS, 0.0, 0.0, False
        self.start_session()

    def start_session(self) -> None:
        self.offered = self.last_key = 0
        self.chosen, self.last_outcome, self.decisive = -1, -1, False
        for option in self.known:
            option.pulse = 0.0

    def offer(self, view: View, dark: float) -> None:
        """Find the option on each key, after `dark` seconds. Other signals make other options."""
        keys = view.available & (1 << PORTS - 1) - 1
        self.alternatives |= view.options | (keys if keys & keys - 1 else 0)
        self.offered, context = keys & self.alternatives, 0
        for port in each(view.lit & ~view.available & ~HOPPER & (1 << PORTS - 1) - 1):
            context |= 1 + colour_in(view.colours, port) << 4 * (port.bit_length() - 1)
        for key in each(self.offered):
            mark = view.stimulus(key)
            slot = self.slots.find(
                mark if mark < STIMULI // 2 else STIMULI + view.compound(key), context
            )
            if self.slots.is_new:
                self.known[slot].reset()
                self.signs.forget(slot)
            self.at_port[key.bit_length()] = slot
            self.known[slot].pulse *= exp(-dark / PULSE_SECONDS)

    def read_signs(self, situation: int, now: float) -> None:
        self.signs.begin(situation, now)
        if self.last_outcome >= 0:
            self.signs.add(LAST_OUTCOME + self.last_outcome, 0.2)

    def fade(self, seconds: float, rewards: float) -> None:
        for key in each(self.offered):
            self.known[self.at_port[key.bit_length()]].fade(seconds, rewards)

    def peck(self, key: int, now: float) -> None:
        """Note a choice. Pecks on a lone key leave the credit with the choice that led to it."""
        free = key != self.offered
        if key & self.offered and (free or not self.decisive):
            self.chosen, self.chosen_at = self.at_port[key.bit_length()], now
            self.was_free, self.decisive, self.news, self.last_key = free, False, 0.0, key

    def lights_changed(self, by_peck: bool) -> None:
        if self.chosen >= 0 and not self.decisive:
            self.decisive, self.chosen = by_peck, self.chosen if by_peck else -1

    def hear(self, before: float, after: float) -> None:
        """Credit the choice with a rise in the lights' value, the more the less it was expected."""
        if self.decisive and after > before:
            self.news += GOOD_NEWS * (after - before) * (1 - before / after)

    def feed(self, now: float, amount: float) -> None:
        if self.chosen < 0:
            return
        delay = now - self.chosen_at
        value = amount / (1 + self.discounting * delay) + self.news
        self.usual += (0.1 if self.usual else 1.0) * (value - self.usual)
        option, earned = self.known[self.chosen], 1.0 if self.decisive else 1 / (1 + delay)
        self.fade(0.0, earned)
        option.pulse += earned
        option.income += earned
        option.lasting += earned
        self._settle(value, False)

    def give_up(self) -> None:
        """Take it that no food will come of the last choice."""
        if self.decisive:
            self._settle(self.news, True)

    def _settle(self, value: float, failed: bool) -> None:
        option = self.known[self.chosen]
        option.outcomes += 1
        option.worth += max(RATE, 1 / option.outcomes) * (value - option.worth)
        if self.was_free:
            self.signs.learn(self.chosen, failed)
        self.last_outcome = 2 * self.chosen + int(failed)
        self.chosen, self.decisive = -1, False

    def appraise(self, cues: Cues, sides: int) -> None:
        """Write what draws the bird to each key.

        While it stands at one, a cue both holds it there and draws it back, and so counts half. A
        choice that it cannot take back goes more by worth, and less by how often keys have paid.
        Once food is overdue, past rates count for less, so that it tries other keys again.
        """
        share, by_rate, by_worth = (0.5, 0.5, 0.8) if cues.here else (1.0, 0.8, 3.0)
        by_rate, keys = by_rate / (1 + 6 * cues.wait[OVERDUE] * cues.wait[OVERDUE]), cues.keys
        for key in each(self.offered):
            slot, at = self.at_port[key.bit_length()], key.bit_length() * KEY_COUNT
            option = self.known[slot]
            worth = option.worth / self.usual if option.outcomes and self.usual else 1.0
            keys[at + SIDE] = share * float(key == sides & sides - 1)
            keys[at + PULSE] = (by_rate if cues.here else 0.1) * option.pulse / (1 + option.pulse)
            keys[at + INCOME] = by_rate * log(option.income + 0.15)
            keys[at + LASTING] = by_rate * log(option.lasting + 3)
            keys[at + WORTH] = by_worth * log(worth + 0.2)
            keys[at + PROMISE] = -share * self.signs.failure(slot)
            keys[at + REPEAT] = float(key == self.last_key and not cues.here)
