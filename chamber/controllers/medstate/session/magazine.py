"""Whether a program is waiting for a head entry, as one does whose trials start with that."""

from copy import copy, deepcopy

from numpy.random import default_rng

from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.session.responses import Responses
from chamber.core.bird.agent import NEVER
from chamber.core.bird.senses import Senses
from chamber.core.clock import FOREVER
from chamber.io.rig.wiring import FEEDERS, Wiring

FORESIGHT = 120.0
"""Seconds within which an entry must bring something."""
PECKING = 600.0
"""The same, where the animal must also peck. It is tried with a peck every `PECK_GAP`."""
PECK_GAP = 0.5


class Magazine:
    """Decides when a trained animal enters the magazine without fresh food to fetch.

    With nothing on offer, it enters if that brings a key, its cue or food sooner. With a key on
    offer, it enters if pecking would otherwise bring no food. A copy of the machine tries it both
    ways, so that entries which a program only counts or punishes are never made. Times are the
    machine's ticks.
    """

    def __init__(
        self, wiring: Wiring, machine: Machine, senses: Senses, responses: Responses
    ) -> None:
        self._machine, self._agent, self._view = machine, senses.agent, senses.view
        self._held, self._way = responses.magazines, responses.way_to_food
        self._far, self._pecking, self._gap = map(
            senses.clock.ticks, (FORESIGHT, PECKING, PECK_GAP)
        )
        self._keys = responses.keys
        names = tuple(f"{name} " for name in (*wiring.keys.values(), *FEEDERS))
        outputs = wiring.wired_outputs.items()
        self._offers = {port for port, each in outputs if f"{each.name} ".startswith(names)}
        self._feeders = {port for port, each in outputs if each.name in FEEDERS}
        self._in_vain: set[tuple[int, ...]] = set()
        """The program's states, at the times when the animal stayed out."""

    @property
    def next_look(self) -> int:
        """A program may begin to wait with no outward sign."""
        machine = self._machine
        idle = self._held and self._offers.isdisjoint(machine.outputs)
        return machine.memory.now + self._way if idle else FOREVER

    def beckons(self) -> bool:
        if not self._held or self._view.feeding:
            return False
        idle = self.next_look < FOREVER
        if not (idle or self._view.available):
            return False
        states = idle, *self._machine.memory.states.values()
        if states in self._in_vain:
            return False
        if (self._entry_pays() if idle else self._pecks_need_entry()) and self._still_responds():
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

    def _pecks_need_entry(self) -> bool:
        """Whether the program is stuck until an entry, though a key is on offer."""
        stuck = (each.state for each in self._machine.sets if not each.state.timer)
        awaited = {
            one.signal(self._machine.memory.now)[1] for state in stuck for one in state.responses
        }
        if self._held.keys().isdisjoint(awaited):
            return False
        soon = self._machine.memory.now + 2 * self._way + max(self._held.values())
        return (
            self._states_at(soon, enter=True) != self._states_at(soon, enter=False)
            and not self._pecking_pays(enter=False)
            and self._pecking_pays(enter=True)
        )

    def _states_at(self, tick: int, enter: bool) -> dict[int, int]:
        ahead = self._ahead(enter)
        ahead.run_unseen(tick)
        return ahead.memory.states

    def _pecking_pays(self, enter: bool) -> bool:
        """Whether food comes to an animal that pecks the available keys in turn."""
        ahead, now = self._ahead(enter), self._machine.memory.now
        ports = [port for port, key in self._keys.items() if key & self._view.available]
        first = now + self._way + max(self._held.values()) + 1
        for turn, tick in enumerate(range(first, now + self._pecking, self._gap)):
            ahead.memory.send(("R", ports[turn // 20 % len(ports)]), tick)
            if any(e.word == "ON" and e.what in self._feeders for e in ahead.run_unseen(tick)):
                return True
            if ahead.stop:
                break
        return False

    def _ahead(self, enter: bool) -> Machine:
        """Return a copy of the machine, with or without an entry on its way."""
        ahead = self._machine.foresight()
        for port, held in self._held.items() if enter else ():
            for tick in range(held):
                ahead.memory.send(("R", port), ahead.memory.now + self._way + tick)
        return ahead

    def _foresee(self, until: int, enter: bool) -> tuple[int, dict[int, int]]:
        """Return the tick of the next offer or the stop, if by `until`, and the states then."""
        ahead = self._ahead(enter)
        memory = ahead.memory
        while memory.now < until:
            ahead.run(until)
            memory.take_effects()
            if ahead.stop or self._offers & ahead.outputs:
                return memory.now, memory.states
        return FOREVER, memory.states

    def _still_responds(self) -> bool:
        """Whether the animal still works the keys, and so starts trials. Asking changes nothing."""
        view = copy(self._view)
        view.available, view.lit = view.keys, view.lit | view.keys
        view.rng = default_rng(0)
        return deepcopy(self._agent).pause(view, view.rng) < NEVER
