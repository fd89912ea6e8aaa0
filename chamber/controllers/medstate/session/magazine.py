"""Whether a program is waiting for a head entry, as one does whose trials start with that."""

from copy import copy, deepcopy

from numpy.random import default_rng

from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.session.responses import Responses
from chamber.core.bird.agent import NEVER
from chamber.core.bird.senses import Senses
from chamber.core.clock import FOREVER
from chamber.io.rig.wiring import FEEDERS, MAGAZINE, Wiring

FORESIGHT = 120.0
"""Seconds within which an entry must bring something."""


class Magazine:
    """With nothing on offer, a trained animal enters if that brings a key, its cue or food sooner.

    A copy of the machine tries it both ways. So entries that a program only counts, or punishes,
    are never made. Times are the machine's ticks.
    """

    def __init__(
        self, wiring: Wiring, machine: Machine, senses: Senses, responses: Responses
    ) -> None:
        self._machine, self._agent, self._view = machine, senses.agent, senses.view
        self._held, self._way = responses.magazines, responses.way_to_food
        self._far = senses.clock.ticks(FORESIGHT)
        names = tuple(
            f"{name} " for name in (*wiring.inputs.values(), *FEEDERS) if name != MAGAZINE
        )
        outputs = wiring.wired_outputs.items()
        self._offers = {port for port, each in outputs if f"{each.name} ".startswith(names)}
        self._in_vain: set[tuple[int, ...]] = set()
        """The program's states, at the times when the animal stayed out."""

    @property
    def next_look(self) -> int:
        """A program may begin to wait with no outward sign."""
        machine = self._machine
        idle = self._held and self._offers.isdisjoint(machine.outputs)
        return machine.memory.now + self._way if idle else FOREVER

    def beckons(self) -> bool:
        if self.next_look == FOREVER:
            return False
        states = tuple(self._machine.memory.states.values())
        if states in self._in_vain:
            return False
        if self._entry_pays() and self._still_responds():
            return True
        self._in_vain.add(states)
        return False

    def _entry_pays(self) -> bool:
        if self._held.keys().isdisjoint(self._machine.awaited_ports()):
            return False
        entered = self._machine.memory.now + self._way + max(self._held.values())
        soon, far = entered + self._way, entered + self._far
        if self._foresee(soon, enter=True) == self._foresee(soon, enter=False):
            return False  # it is only counted, and to look further would be slow
        offered, _ = self._foresee(far, enter=True)
        return offered < FOREVER and offered < self._foresee(offered, enter=False)[0]

    def _foresee(self, until: int, enter: bool) -> tuple[int, dict[int, int]]:
        """The tick of the next offer or the stop, if that is by `until`, and the states then."""
        ahead = self._machine.foresight()
        memory = ahead.memory
        for port, held in self._held.items() if enter else ():
            for tick in range(held):
                memory.send(("R", port), memory.now + self._way + tick)
        while memory.now < until:
            ahead.run(until)
            memory.take_effects()
            if ahead.stop or self._offers & ahead.outputs:
                return memory.now, memory.states
        return FOREVER, memory.states

    def _still_responds(self) -> bool:
        """An animal that has given up on the keys starts no trials. Asking must not change it."""
        view = copy(self._view)
        view.available, view.lit = view.keys, view.lit | view.keys
        return deepcopy(self._agent).pause(view, default_rng(0)) < NEVER
