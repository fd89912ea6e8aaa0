"""Turns what the animal does into a program's inputs."""

from collections import deque
from collections.abc import Iterable

from chamber.controllers.medstate.machine.machine import Machine
from chamber.core.box.chamber import Chamber
from chamber.core.box.panel import Panel
from chamber.core.events import CODE
from chamber.io.rig.wiring import MAGAZINE, Wiring


class Responses:
    """Times are the machine's ticks."""

    def __init__(self, wiring: Wiring, machine: Machine, panel: Panel, box: Chamber) -> None:
        self._machine, self._panel = machine, panel
        ticks, running = box.clock.ticks, wiring.program
        inputs = {int(number): name for number, name in wiring.inputs.items()}
        self.keys = {port: int(box.port(name)) for port, name in wiring.keys.items()}
        level = {int(number): ticks(held) for number, held in running.level.items()}
        self._held = {port: level.get(port) or 1 for port in inputs}
        self.magazines = {
            port: self._held[port] for port in sorted(inputs) if inputs[port] == MAGAZINE
        }
        """Their inputs, and the ticks for which an entry holds each."""
        self._released = dict.fromkeys(inputs, 0)
        self._momentary = {
            key: tuple(("R", port) for port in self.keys if self.keys[port] == key)
            for key in set(self.keys.values()) - {self.keys.get(port) for port in level}
        }
        """The signals of each key that is not in level mode."""
        self._awaited: list[int] | None = None
        self._heeded = 0
        """The keys among those ports."""
        self.way_to_food = max(1, ticks(running.collect))
        self.entries: deque[int] = deque()
        """When the animal will put its head into the magazine."""
        self._heard = self._heard_at = self._earner = 0

    def peck(self) -> None:
        """Run the next tick with its peck, which closes a key's switch even if the key is dark."""
        machine = self._machine
        if (awaited := machine.awaited_ports()) is not self._awaited:
            self._awaited, self._heeded = awaited, 0
            for port in awaited:
                self._heeded |= self.keys.get(port, 0)
        key, tick = int(self._panel.take_peck(self._heeded)), machine.memory.now + 1
        if key & self._heeded:
            self._heard, self._heard_at = key, tick
            if key & self._panel.available:
                self._earner = key
        if signals := self._momentary.get(key):
            machine.run_tick(signals)
        else:
            self._close([port for port, each in self.keys.items() if each == key], tick)
            machine.run_tick()

    def start_trial(self) -> None:
        self._earner &= self._just_pecked()

    def take_earner(self) -> int:
        """Take the key heard on this tick or else the last available one heard in this trial."""
        earner, self._earner = self._just_pecked() or self._earner, 0
        return earner

    def go_to_magazine(self, at_once: bool = False) -> None:
        if self.magazines:
            self.entries.append(self._machine.memory.now + (1 if at_once else self.way_to_food))
            self._close(self.magazines, self.entries[-1])

    def log_entries(self) -> None:
        while self.entries and self.entries[0] <= self._machine.memory.now:
            self.entries.popleft()
            self._panel.log(CODE, MAGAZINE)

    def _just_pecked(self) -> int:
        return self._heard if self._heard_at == self._machine.memory.now else 0

    def _close(self, ports: Iterable[int], tick: int) -> None:
        """Send an input to the program: on every tick that it is held, if it is in level mode."""
        for port in ports:
            released = tick + self._held[port]
            for held in range(max(tick, self._released[port]), released):
                self._machine.memory.send(("R", port), held)
            self._released[port] = released
