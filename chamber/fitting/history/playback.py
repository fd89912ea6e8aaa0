"""Puts an agent through a subject's history again and again, with other settings each time."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, cast

import numpy as np

from chamber.config import plugins
from chamber.config.errors import PluginError
from chamber.config.settings import same
from chamber.core.bird.agent import Agent
from chamber.core.bird.pecker import Pecker
from chamber.core.bird.senses import Senses
from chamber.core.clock import Clock
from chamber.core.tally import Tally
from chamber.core.tape import Floats, shared
from chamber.engines.compiled.memory import Rewindable
from chamber.engines.compiled.shapes import Shape, shape_of
from chamber.engines.compiler import is_compiled
from chamber.fitting.parameters import Parameter, Values, as_settings
from chamber.io.replay import RESOLUTION
from chamber.simulation.engine_choice import compiles
from chamber.simulation.workers import halt_cell


def is_worth_compiling(shape: Shape, seconds: float) -> bool:
    """Whether to compile what takes Python so many `seconds`. That takes 3 s, but only once."""
    return seconds > 1 or (seconds > 0.05 and is_compiled(shape))


class Playback:
    """Runs a player: a plain class whose `run` plays a history to an agent, and takes notes.

    The player is compiled if the agent opts in.
    """

    def __init__(
        self, player: partial[Any], size: int, bird: Agent, keys: int, free: Sequence[Parameter]
    ) -> None:
        """Give `player` a pecker and `size` cells for notes. The `free` settings will vary."""
        self._player, self._bird, self._keys, self._notes = player, bird, keys, np.zeros(size)
        self._rng = np.random.Generator(np.random.SFC64(0))
        self._shape: Shape | None = None
        # Most settings can be written straight into a compiled bird. These need a new one.
        self._founding = [each.name for each in free if _founds(bird, each)]
        self._founded_on: Values | None = None
        try:  # with the settings that it was given, any fault is the user's to see
            expected = None if plugins.is_built_in(type(bird)) else self._in_python({}, 0)
            if compiles(bird):
                self._shape = shape_of(cast(type, player.func), {Agent: type(bird)})
                if expected is not None and not same(self._compiled(self._shape, {}, 0), expected):
                    raise PluginError(
                        f"{plugins.reference_to(type(bird))} behaves differently when compiled; "
                        "leave out `compiled = True`"
                    )
        except Exception as error:
            raise plugins.blame(error) from error

    def __call__(self, values: Values, seed: int = 0) -> Floats | None:
        """Return the player's notes, or None if the agent refuses or fails with these values."""
        if halt_cell()[0]:
            raise KeyboardInterrupt
        try:
            if self._shape:
                return self._compiled(self._shape, values, seed)
            return self._in_python(values, seed)
        except ArithmeticError, ValueError:
            return None
        except Exception as error:
            raise plugins.blame(error) from error

    def once(self, seconds: float) -> Floats:
        """Return the notes with the agent's own settings, which take Python about `seconds`."""
        if self._shape and is_worth_compiling(self._shape, seconds):
            return self._compiled(self._shape, {}, 0)
        return self._in_python({}, 0)

    def _in_python(self, values: Values, seed: int) -> Floats:
        self._reseed(seed)
        self._player_for(self._bird.fresh(**as_settings(self._bird, values))).run()
        return self._notes.copy()

    def _compiled(self, shape: Shape, values: Values, seed: int) -> Floats:
        from chamber.engines.compiled import kernel

        founding = {name: values[name] for name in self._founding if name in values}
        if founding != self._founded_on:
            bird = self._bird.fresh(**as_settings(self._bird, founding))
            self._memory, self._founded_on = Rewindable(self._player_for(bird), shape), founding
            self._native_bird = self._memory.struct_of(bird)
        self._memory.rewind()
        self._reseed(seed)
        for name, value in values.items():
            if name not in founding:
                setattr(self._native_bird, name, value)
        try:
            kernel.run(shape, self._memory.address)
        except kernel.GaveUp:
            return self._in_python(values, seed)
        return self._notes.copy()

    def _player_for(self, bird: Agent) -> Any:
        senses = Senses(bird, Tally(Clock(RESOLUTION), 0, 0, 0), self._keys, self._rng)
        return self._player(Pecker(senses), shared(self._notes))

    def _reseed(self, seed: int) -> None:
        self._rng.bit_generator.state = _first_state(seed)


@cache
def _first_state(seed: int) -> Any:
    return np.random.SFC64(seed).state


def _founds(bird: Agent, parameter: Parameter) -> bool:
    """Whether a new bird's state, or its being valid at all, may depend on this setting."""
    name = parameter.name
    if "[" in name or _validators(type(bird)) != _validators(Agent):
        return True
    if not hasattr(bird, "__post_init__"):
        return name in ("peck_rate", "shortest_pause")  # these two must agree
    try:
        start, others = vars(bird.fresh()), (parameter.least, parameter.most)
        return not all(same(vars(bird.fresh(**{name: v})), start | {name: v}) for v in others)
    except ArithmeticError, ValueError:
        return True


def _validators(cls: Any) -> set[str]:
    found = cls.__pydantic_decorators__
    return {*found.model_validators, *found.field_validators}
