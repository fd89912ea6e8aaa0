"""Turns an agent's pauses and weights into pecks."""

from collections.abc import Callable
from numbers import Real

from chamber.config.plugins import at_line
from chamber.core.bird.agent import NEVER, Agent
from chamber.core.bird.senses import Senses
from chamber.core.bird.view import View
from chamber.core.clock import FOREVER, HUGE, Clock
from chamber.core.compile_hints import one_per_bird, python_only
from chamber.core.ports import BOTH_SIDES, as_port, each

_A_PAUSE = "a pause is 0 seconds or more, or chamber.NEVER"


def check_pause(agent: Agent, pause: object) -> None:
    """Refuse a pause that is no number, as when its `return` was left out."""
    if type(pause) is not float and not isinstance(pause, Real):
        _refuse(agent.pause, f"gave {pause!r}; {_A_PAUSE}")


@one_per_bird
class Pecker:
    """Decides when the next peck comes, and on which key."""

    agent: Agent
    clock: Clock
    view: View
    weights: list[float]

    def __init__(self, senses: Senses) -> None:
        self.agent, self.clock, self.view = senses.agent, senses.clock, senses.view
        self.weights = [0.0] * (max(each(self.view.keys)) + 1)

    def next_peck(self) -> int:
        """Return the tick of the next peck, should the view stay as it is."""
        if not (self.view.available or self.agent.pecks_dark_keys):
            return FOREVER
        pause = self.agent.pause(self.view, self.view.rng)
        check_pause(self.agent, pause)
        if 0 <= pause < NEVER:
            return self.clock.now + (self.clock.ticks(pause) or 1)
        if not NEVER <= pause < HUGE:
            self._refuse_pause(pause)
        return FOREVER

    def choose(self) -> int:
        """Choose the key that the peck lands on."""
        keys = self.view.keys if self.agent.pecks_dark_keys else self.view.available
        if not keys & keys - 1:
            return as_port(keys)
        # Spelt out, the usual pair is a constant, and the compiler unrolls the loops over it.
        return self._draw(BOTH_SIDES) if keys == BOTH_SIDES else self._draw(keys)

    def _draw(self, keys: int) -> int:
        draw = self.weigh(keys) * self.view.rng.random()
        chosen, below = keys & -keys, 0.0
        for key in each(keys):
            if below <= draw:
                chosen = key
            below += self.weights[key]
        return chosen

    def weigh(self, keys: int) -> float:
        """Ask the agent for its `weights` on `keys`, and return their sum."""
        weights, total = self.weights, 0.0
        for key in each(keys):
            weights[key] = 0.0
        self.agent.weights(self.view, weights)
        for key in each(keys):
            if weights[key] < 0:
                self._refuse_weights(keys)
            total += weights[key]
        if not 1e-300 < total < HUGE:
            self._refuse_weights(keys)
        if self.agent.lapse:
            self._blur(keys, total)
        return total

    def _blur(self, keys: int, total: float) -> None:
        count, lapse = 0, self.agent.lapse
        for _ in each(keys):
            count += 1
        for key in each(keys):
            self.weights[key] += lapse * (total / count - self.weights[key])

    @python_only
    def _refuse_pause(self, pause: float) -> None:
        _refuse(self.agent.pause, f"gave {pause}; {_A_PAUSE}")

    @python_only
    def _refuse_weights(self, keys: int) -> None:
        _refuse(
            self.agent.weights,
            f"gave {[self.weights[key] for key in each(keys)]} for the available keys; set "
            "out[LEFT], out[RIGHT] and so on to finite numbers, none negative and not all zero",
        )


def _refuse(method: Callable[..., object], cause: str) -> None:
    code = method.__code__
    raise at_line(code.co_filename, code.co_firstlineno, f"{method.__qualname__} {cause}")
