"""Runs a program with no chamber and no bird."""

import numpy as np

from chamber.controllers.medstate.language.parse import parse
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.memory import Memory


class Ran:
    """`inputs` gives each signal's ticks, as in `R1=[5, 9]`."""

    def __init__(self, text, ticks=1000, resolution=0.01, seed=1, **inputs):
        self.memory = Memory(parse(text, "task.MPC"), resolution, np.random.default_rng(seed))
        self.machine, self.effects = Machine(self.memory), []
        for name, times in inputs.items():
            for tick in times:
                self.memory.send((name, 0) if name == "START" else (name[0], int(name[1:])), tick)
        while self.memory.now < ticks and not self.machine.stop:
            self.machine.run(ticks)
            self.effects += [(self.memory.now, *effect[:2]) for effect in self.memory.effects]
            self.memory.effects.clear()

    def __getitem__(self, letter):
        return self.memory.saved()[letter]

    @property
    def remarks(self):
        return sorted(self.memory.remarks)


def once(commands, declarations="", **options):
    """Run `commands` on the first tick."""
    return Ran(f'{declarations}\nS.S.1, S1, 0": {commands} ---> STOPSAVE', **options)


def stamps(states, **options):
    """The ticks at which `states` reach the command STAMP."""
    stamped = states.replace("STAMP", "SET W(V) = BTIME; ADD V; SET W(V) = -987.987")
    return Ran(
        f'DIM W = 999\nS.S.30, S1, 0": SET W(V) = -987.987 ---> S2\nS2,\n{stamped}', **options
    )["W"]
