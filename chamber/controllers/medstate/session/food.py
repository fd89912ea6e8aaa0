"""Turns the switching of feeders into rewards."""

from collections import Counter
from copy import copy
from functools import cache, partial

from chamber.controllers.medstate.findings import ends_the_session
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.memory import Effect
from chamber.core.box.panel import Panel
from chamber.core.clock import FOREVER, Clock
from chamber.io.rig.wiring import FEEDERS, Output, Wiring

LONGEST_FOOD = 120.0
"""Seconds. A feeder that is on for longer has been left on."""
UNFORESEEN = 1.0
"""Seconds to expect of a hopper that only the animal can lower."""


class Reward:
    """What has come from the feeders that came on together, at the machine's tick `began`."""

    def __init__(self, feeders: dict[int, Output], began: int) -> None:
        self.feeders, self.began = feeders, began
        self.has_pellets = any(each.name == "pellet" for each in feeders.values())
        self.on = dict.fromkeys(feeders, began)
        """The feeders that are on, and since when."""
        self._pulses, self._ticks = Counter(self.on.keys()), Counter[int]()

    def copy(self) -> Reward:
        other = copy(self)
        other.on, other._pulses, other._ticks = {**self.on}, +self._pulses, +self._ticks
        return other

    def follow(self, effects: list[Effect], now: int, more_pulses: bool) -> None:
        for port in self.feeders:
            if port in self.on and Effect("OFF", port) in effects:
                self._ticks[port] += now - self.on.pop(port)
            elif more_pulses and Effect("ON", port) in effects:
                self.on[port] = now
                self._pulses[port] += 1

    def amount(self, now: int, clock: Clock) -> float:
        total = 0.0
        for port, feeder in self.feeders.items():
            if feeder.amount is None:
                total += clock.seconds(self._ticks[port] + now - self.on.get(port, now))
            else:
                total += self._pulses[port] * feeder.amount
        return total


class Food:
    """Follows a program's feeders, and logs each reward once.

    A program shows a reward's size only by its end. So a copy of the machine runs ahead, to see how
    long the hopper stays up or how many pellets follow. Should the animal or the session's end
    change that, the log is put right. The bird is taught the amount when the food ends.
    """

    def __init__(self, wiring: Wiring, machine: Machine, panel: Panel, clock: Clock) -> None:
        self._machine, self._memory = machine, machine.memory
        self._panel, self._clock = panel, clock
        outputs = wiring.wired_outputs.items()
        self._feeders = {port: each for port, each in outputs if each.name in FEEDERS}
        self._gap, self._longest = map(clock.ticks, (wiring.program.pellet_gap, LONGEST_FOOD))
        self._is_last_spell = cache(partial(ends_the_session, machine.memory.program))
        self._reward: Reward | None = None
        self._line, self._foreseen = 0, 0.0
        self.ends = FOREVER
        """The machine's tick at which the present reward is foreseen to end."""

    @property
    def is_on(self) -> bool:
        return self._reward is not None

    def switched_on(self, effects: list[Effect]) -> dict[int, Output]:
        """Return the feeders that `effects` turn on for a new reward."""
        busy = self._reward.feeders if self._reward else {}
        on = {each.what for each in effects if each.word == "ON"}
        feeders = {port: each for port, each in self._feeders.items() if port in on}
        return feeders if feeders.keys() - busy.keys() else {}

    def begin(self, feeders: dict[int, Output], key: int) -> None:
        """Start a reward, earned by `key`."""
        memory = self._memory
        self._reward, self._line = Reward(feeders, memory.now), memory.switched[min(feeders)]
        for port in feeders:
            memory.switched_again.pop(port, None)
        self._foreseen, self.ends = self._foresee(self._reward, more_pulses=True)
        self._panel.start_food(self._foreseen, key)

    def finish(self, effects: list[Effect]) -> bool:
        """End the reward if it is over, or another takes its place. Say if it has ended."""
        if not (reward := self._reward):
            return False
        now, replaced = self._memory.now, bool(self.switched_on(effects))
        self._look_for_faults(reward)
        reward.follow(effects, now, more_pulses=not (replaced or self._machine.stop))
        if not replaced and (reward.on or (reward.has_pellets and now < self.ends < FOREVER)):
            return False
        if reward.on:  # its hopper stays up, all the same
            amount, _ = self._foresee(reward, more_pulses=False)
        else:
            amount = reward.amount(now, self._clock)
        if amount != self._foreseen and now - reward.began <= self._longest:  # as far as we foresee
            text = f"this reward came to {amount:g}, not {self._foreseen:g}, by what the animal did"
            self._memory.remark("food-amount", self._line, text)
        self._panel.correct_food(amount)
        self._reward, self.ends = None, FOREVER
        self._panel.end_food()
        return True

    def cut_off(self, start: int) -> None:
        """End a reward, begun at the tick `start`, that the session's end cut short."""
        if self._reward:
            self._panel.correct_food(self._reward.amount(start + self._clock.now, self._clock))
            self._panel.teach_food()
            self._reward = None

    def _look_for_faults(self, reward: Reward) -> None:
        memory = self._memory
        for port, feeder in reward.feeders.items():
            ticks = memory.now - reward.on.get(port, FOREVER)
            if ticks > self._longest and not self._is_last_spell(self._line):
                span = f"over {LONGEST_FOOD:g} s"
                if port not in memory.switched and not self._machine.stop:
                    off = memory.switched_off[port]
                    span = f"{self._clock.seconds(ticks):g} s, until line {off} turns it off"
                    memory.remarks.pop(("output-left-on", self._line), None)  # this says more
                text = f"output {port}, the {feeder.name}, stays on for {span}"
                memory.remark("output-left-on", self._line, text)
            if line := memory.switched_again.get(port):
                text = (
                    f"this turns on the {feeder.name} while it is on already, and so gives no food"
                )
                memory.remark("overlapping-food", line, text)

    def _foresee(self, reward: Reward, more_pulses: bool) -> tuple[float, int]:
        """Return the amount of `reward` if the animal does no more, and the tick of its end."""
        ahead, reward, now = self._machine.foresight(), reward.copy(), self._memory.now
        memory, ends = ahead.memory, FOREVER
        until = last = now + self._longest
        while memory.now < until and not ahead.stop:
            ahead.run(until)
            effects = memory.take_effects()
            more_pulses &= not (self.switched_on(effects) or ahead.stop)
            reward.follow(effects, memory.now, more_pulses)
            if reward.on:
                ends, until = FOREVER, last
            elif ends == FOREVER:
                ends, until = memory.now, min(last, memory.now + self._gap * reward.has_pellets)
        if ends == FOREVER and ahead.stop:
            ends = memory.now
        guess = max(now, reward.began + self._clock.ticks(UNFORESEEN), *reward.on.values())
        return reward.amount(guess if ends == FOREVER else ends, self._clock), ends
