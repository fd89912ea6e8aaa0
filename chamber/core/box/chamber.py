"""The box, as a procedure works it."""

from numpy.random import Generator

from chamber.config.errors import InputError, near_miss
from chamber.core.bird.view import colour_in
from chamber.core.box.apparatus import Apparatus
from chamber.core.box.panel import Panel
from chamber.core.box.recorder import NotedWords, States
from chamber.core.clock import FOREVER, HUGE, Clock
from chamber.core.compile_hints import one_per_bird, python_only
from chamber.core.ports import UNLIT, WHITE, as_port, check_light, check_number, each


@one_per_bird
class Chamber:
    """The keys, lights and hopper that a procedure works.

    Durations are seconds, rounded to the nearest tick. Sets of ports are `LEFT | RIGHT`.
    """

    clock: Clock
    rng: Generator
    """The apparatus's own random numbers."""

    _apparatus: Apparatus
    _ports: list[str]
    _variables: list[str]
    _words: NotedWords
    _states: States

    def __init__(
        self,
        apparatus: Apparatus,
        rng: Generator,
        ports: list[str],
        variables: list[str],
        words: NotedWords,
        states: States,
    ) -> None:
        self.clock, self.rng, self._apparatus = apparatus.clock, rng, apparatus
        self._ports, self._variables, self._words, self._states = ports, variables, words, states

    @property
    def trials(self) -> int:
        """The trials begun in this session, the present one included."""
        return self._apparatus.trials

    @property
    def now(self) -> float:
        """Seconds since the session began."""
        return max(self.clock.seconds(self.clock.now), self._apparatus.reached)

    @property
    def rewards(self) -> int:
        """The rewards so far in this session."""
        return self._apparatus.tally.rewards

    @property
    def keys(self) -> int:
        """Every port that can be pecked."""
        return self._apparatus.view.keys

    @property
    def is_over(self) -> bool:
        """Whether the session's last reward has been given, so that the next wait ends it."""
        return self._apparatus.ending.reason != 0

    def port(self, name: str) -> int:
        """Return the port that has this name in the protocol's `[chamber]` table."""
        for index in range(len(self._ports)):
            if self._ports[index] == name:
                return as_port(1 << index)
        self._refuse_name("port", name, self._ports)
        return 0

    def light(self, ports: int, colour: int = WHITE, available: bool = True) -> None:
        """Turn lights on. Keys become available, unless they are lit only as a signal."""
        check_light(ports, colour)
        if ports >> len(self._ports) or not 0 <= colour <= UNLIT:
            self._refuse("no such port or colour: use LEFT, RED and the like, not", ports)
        self._apparatus.switch_on(
            ports, colour, ports & self._apparatus.view.keys if available else 0
        )

    def dark(self, ports: int) -> None:
        """Turn lights off."""
        check_light(ports, WHITE)
        self._apparatus.switch_off(ports)

    def wait(self, seconds: float) -> None:
        """Let time pass. Pecks are logged, and have no effect."""
        until = self.tick_after(seconds)
        if until > self.clock.now:
            self._apparatus.wait_until(until, 0)

    def wait_for_peck(self, keys: int) -> int:
        """Return the first of `keys` to be pecked. Dark ones are lit white for the wait."""
        dark = self._offer(keys)
        key = self._apparatus.wait_until(FOREVER, keys)
        if dark:
            self._apparatus.switch_off(dark)
        return key

    def peck_within(self, keys: int, seconds: float) -> int:
        """Wait for a peck as `wait_for_peck` does, but give up and return 0 after `seconds`."""
        until, dark = self.tick_after(seconds), self._offer(keys)
        key = self._apparatus.wait_until(until, keys) if until > self.clock.now else 0
        if dark:
            self._apparatus.switch_off(dark)
        return key

    def feed(self, seconds: float, amount: float | None = None, key: int | None = None) -> None:
        """Raise the hopper, with the keys dark meanwhile.

        Unless they are given, the `amount` is the seconds for which the hopper is really up, and
        the `key` that earned the food is the one last pecked.
        """
        apparatus, ticks = self._apparatus, self._ticks(seconds)
        food = seconds if amount is None else amount
        check_number(food)
        if not 0 <= food < HUGE:
            self._refuse("an amount is 0 or more, not", food)
        if key is not None and key & (key - 1 | ~apparatus.view.keys):
            self._refuse("food is credited to one key, or to 0, not", key)
        if food == seconds and ticks > apparatus.ticks_left():
            food = self.clock.seconds(apparatus.ticks_left())
        apparatus.feed(ticks, food + 0.0, apparatus.earner if key is None else key)

    def iti(self, seconds: float) -> None:
        """Set the interval that follows this trial. The trial counts however that goes."""
        self._apparatus.iti = self._ticks(seconds)

    def chance(self, probability: float) -> bool:
        """Return True with this `probability`."""
        if not 0 <= probability <= 1:
            self._refuse("a probability is from 0 to 1, not", probability)
        return self.rng.random() < probability

    def note(self, name: str, value: float | str) -> None:
        """Log a number or a word for one of the `variables`. A trial keeps its last value."""
        if isinstance(value, str):
            self.note_word(name, value)
        else:
            self.note_number(name, value)

    def note_number(self, name: str, value: float) -> None:
        if not -HUGE < value < HUGE:
            self._refuse("a variable is a finite number or a word, not", value)
        self._apparatus.note(self._slot(name), value + 0.0)

    def note_word(self, name: str, value: str) -> None:
        slot = self._slot(name)
        self._apparatus.note_word(slot, self._words.detail(name, value))

    def enter_state(self, index: int) -> None:
        """Log that the procedure has entered one of its states."""
        self._apparatus.enter_state(self._states.details[index], self._states.hold_choice[index])

    def show(self, ports: int, colours: int, offered: int) -> None:
        """Light just these `ports`, and make the keys `offered` available.

        `colours` has four bits for each port.
        """
        apparatus, view = self._apparatus, self._apparatus.view
        if view.lit & ~ports:
            apparatus.switch_off(~ports)
        if view.lit != ports or view.colours != colours or view.available != offered:
            for port in each(ports):
                apparatus.switch_on(port, colour_in(colours, port), port & offered)

    def peck_before(self, keys: int, tick: int) -> int:
        """Wait for a peck as `peck_within` does, but up to a tick, and without lighting keys."""
        return self._apparatus.wait_until(tick, keys) if tick > self.clock.now else 0

    def _slot(self, variable: str) -> int:
        for slot in range(len(self._variables)):
            if self._variables[slot] == variable:
                return slot
        self._refuse_name("variable", variable, self._variables)
        return 0

    def tick_after(self, seconds: float) -> int:
        """Return the tick on which a wait of `seconds` ends.

        Waits too short for a tick add up in `now`. Otherwise a loop `while box.now < deadline`
        would never end, once under half a tick was left.
        """
        ticks, clock = self._ticks(seconds), self.clock
        if ticks or not seconds:
            return clock.now + ticks
        self._apparatus.reached = self.now + seconds
        return max(clock.now, int(self._apparatus.reached * clock.ticks_per_second))

    @python_only
    def panel(self, words: list[str]) -> Panel:
        """Return the box's bare wires, which a Med-PC program works in place of these methods."""
        return Panel(self._apparatus, words)

    def _ticks(self, seconds: float) -> int:
        check_number(seconds)
        if not seconds > -1e-9:
            self._refuse("a duration is 0 seconds or more, not", seconds)
        return self.clock.ticks(seconds)

    def _offer(self, keys: int) -> int:
        """Light those of `keys` that are not yet available, and return them."""
        apparatus = self._apparatus
        check_light(keys, WHITE)
        if not keys or keys & ~apparatus.view.keys:
            self._refuse("only keys can be pecked: use LEFT, RIGHT or TOP, not", keys)
        if apparatus.ending.reason:
            apparatus.ending.unwind()
        dark = keys & ~apparatus.view.available
        if dark:
            apparatus.switch_on(dark, WHITE, dark)
        return dark

    @python_only
    def _refuse(self, cause: str, value: float) -> None:
        raise InputError(f"{cause} {value}")

    @python_only
    def _refuse_name(self, kind: str, name: str, known: list[str]) -> None:
        raise InputError(f"the {kind} '{name}' is not declared; {near_miss(name, known)}")
