"""Procedures as a user might write them. Each is sound until its `fault` is set."""

import random

from chamber import (
    GREEN,
    LEFT,
    RED,
    RIGHT,
    TOP,
    UNLIT,
    Duration,
    Probability,
    Procedure,
    Schedule,
    state,
)
from chamber.core.ports import HOPPER


class Choice(Procedure):
    """Every third trial is forced. Red and green change sides."""

    fault: str = ""
    left: Probability = 0.4
    right: Probability = 0.4
    iti: Duration = 5.0

    sessions: int = state(0)

    def start_session(self, box):
        self.sessions += 1
        if self.fault == "crash" and self.sessions == 3:
            print(1 / 0)

    def trial(self, box):
        keys = LEFT | RIGHT
        if box.trials % 3 == 0:
            keys = LEFT if box.trials % (12 if self.fault == "forced" else 6) else RIGHT
        red = LEFT if box.chance(0.75 if self.fault == "sides" else 0.5) else RIGHT
        box.light(keys & red, RED)
        box.light(keys & ~red, GREEN)
        key = box.wait_for_peck(keys)
        box.dark(key if self.fault == "one left lit" else keys)
        chance = self.left if key == LEFT else self.right
        first, second = box.chance(chance), box.chance(chance)
        if {"gated twice": first and second, "two tries": first or second}.get(self.fault, first):
            box.feed(2)
        box.iti(self.iti)


class Cued(Procedure):
    """A peck on the lit key earns food."""

    fault: str = ""

    def trial(self, box):
        if self.fault == "dark":
            box.light(TOP, UNLIT)
        if self.fault != "dark" or not box.peck_within(TOP, 0.3):
            box.light(TOP)
            box.wait_for_peck(TOP)
        box.dark(TOP)
        box.feed(0 if self.fault == "hopper" else 2, amount=2)
        if self.fault == "hopper":  # it works the hopper by itself, and listens meanwhile
            box.light(HOPPER)
            if box.peck_within(TOP, 2):
                box.feed(2)
            box.dark(HOPPER)
        box.iti(5)


class Interval(Procedure):
    fault: str = ""
    schedule: Schedule

    def start_session(self, box):
        self.schedule.start(box)

    def trial(self, box):
        box.light(TOP)
        if self.fault == "rich":
            self.schedule.earn(box, TOP, within=3)
        else:
            self.schedule.earn(box, TOP)
        if self.fault == "lean":
            self.schedule.earn(box, TOP)
        box.feed(2)


class Switching(Procedure):
    """One peck in twenty pays, but not soon after a switch."""

    fault: str = ""
    lockout: Duration = 1.0

    def trial(self, box):
        box.light(LEFT | RIGHT)
        last, switched = 0, -1e6
        while True:
            key = box.wait_for_peck(LEFT | RIGHT)
            if key != last and not self.fault:
                last, switched = key, box.now
            pays = box.now >= switched + self.lockout and box.chance(0.05)
            if key != last and self.fault == "late":
                last, switched = key, box.now
            if pays:
                return box.feed(2)


class Adjusting(Procedure):
    """2 s of food after 2 s on the left, or 6 s after an adjusting delay on the right."""

    variables = ("adjusting", "chose_adjusting")

    fault: str = ""
    trial_length: Duration = 50.0
    longest: Duration = 40.0

    delay: float = state(8.0)

    def trial(self, box):
        forced = box.trials % 4 in (1, 2)
        box.note("adjusting", self.delay)
        right = (
            box.wait_for_peck((LEFT, RIGHT)[box.trials % 2] if forced else LEFT | RIGHT) == RIGHT
        )
        chosen = box.now
        box.wait(self.delay if right else 2)
        box.feed(6 if right else 2)
        if not forced:
            box.note("chose_adjusting", right)
            step = 0.5 if right != (self.fault == "reversed") else -0.5
            self.delay = min(max(self.delay + step, 0), self.longest)
        box.iti(max(0, chosen + self.trial_length - box.now))


class Bisection(Procedure):
    """Left is correct after a short signal, and right after a long one."""

    variables = ("correct",)

    fault: str = ""
    reinforce: bool = True

    def trial(self, box):
        long = random.random() < 0.5 if self.fault == "own dice" else box.chance(0.5)
        box.light(TOP, available=False)
        box.wait(8 if long else 2)
        box.dark(TOP)
        box.light(LEFT | RIGHT)
        key = box.wait_for_peck(LEFT if self.fault == "deaf" else LEFT | RIGHT)
        box.dark(LEFT | RIGHT)
        correct = key == (RIGHT if long else LEFT)
        box.note("correct", correct)
        if self.reinforce and {"reversed": not correct, "unfed": False}.get(self.fault, correct):
            box.feed(3)
        box.iti(10)


class Signalled(Procedure):
    """Food follows a signal, whatever the bird does."""

    signal: Duration = 8.0
    darkens: bool = True

    def trial(self, box):
        box.light(TOP)
        box.wait(self.signal)
        if self.darkens:
            box.dark(TOP)
        box.feed(3)
        box.iti(30)


class Forgetful(Signalled):
    trace: Duration = 2.0


class Discrimination(Procedure):
    """Sound, with names that might be taken for the chance of food on a side."""

    p_left: Probability = 0.5

    def trial(self, box):
        side = LEFT if box.chance(self.p_left) else RIGHT
        if box.wait_for_peck(LEFT | RIGHT) == side:
            box.feed(2)
        box.iti(5)


class Gamble(Procedure):
    """Sound: the chance is for one option only, and levers have no lights."""

    reward_probability: Probability = 0.2

    def trial(self, box):
        box.light(LEFT | RIGHT, UNLIT)
        safe = box.wait_for_peck(LEFT | RIGHT) == LEFT
        box.dark(LEFT | RIGHT)
        if safe or box.chance(self.reward_probability):
            box.feed(1 if safe else 5)
        box.iti(5)


class EachPeck(Procedure):
    """Sound: the chances are for each peck, and a trial runs to its reward."""

    left: Probability = 0.1
    right: Probability = 0.2

    def trial(self, box):
        box.light(LEFT | RIGHT)
        while not box.chance(self.left if box.wait_for_peck(LEFT | RIGHT) == LEFT else self.right):
            pass
        box.feed(2)


class Baited(Procedure):
    """Sound: food waits until it is collected. The chances are read by name."""

    p_left: Probability = 0.3
    p_right: Probability = 0.1

    waiting: int = state(0)

    def trial(self, box):
        for side, key in ("left", LEFT), ("right", RIGHT):
            if box.chance(getattr(self, f"p_{side}")):
                self.waiting |= key
        key = box.wait_for_peck(LEFT | RIGHT)
        if self.waiting & key:
            self.waiting ^= key
            box.feed(2)
        box.iti(2)


class GoNoGo(Procedure):
    """Sound: no name here means what it does in the built-in procedures."""

    period: Duration = 4.0
    time_left: Duration = 3.0
    criterion: int = 80
    """Per cent."""

    def trial(self, box):
        go = box.chance(0.5)
        box.light(TOP, GREEN if go else RED)
        pecked = box.peck_within(TOP, self.period)
        box.dark(TOP)
        if go and pecked:
            box.feed(3)
        box.iti(20 + self.time_left * (100 * box.rewards < self.criterion * box.trials))


class Components(Procedure):
    """Sound: food may run past a component's end, and green is extinction."""

    period: Duration = 30.0
    vi: Schedule = "VI 5 s"
    extinction: Duration = 30.0

    def start_session(self, box):
        self.vi.start(box)

    def trial(self, box):
        ends = box.now + self.period
        box.light(TOP, RED)
        while self.vi.earn(box, TOP, within=max(0, ends - box.now)):
            box.feed(3)
        box.light(TOP, GREEN)
        box.wait(self.extinction)


class Unsignalled(Procedure):
    """Sound: the key stays lit through a delay, and is dark in the ITI that opens a trial."""

    def trial(self, box):
        box.wait(5)
        box.light(TOP)
        box.wait_for_peck(TOP)
        box.wait(4)
        box.dark(TOP)
        if box.chance(0.5):
            box.feed(2)


def _wait_and_feed(self, box):
    box.wait(self.iti)
    box.feed(2)


class Borrowed(Procedure):
    """Sound: its setting is read outside the class."""

    iti: Duration = 20.0

    trial = _wait_and_feed
