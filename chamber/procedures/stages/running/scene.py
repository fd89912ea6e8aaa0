"""The lights of one stage."""

from math import isnan

from chamber.core.bird.view import colour_in
from chamber.core.box.chamber import Chamber
from chamber.core.ports import each
from chamber.procedures.stages.running.lists import Cell


class Light:
    port: Cell
    colour: Cell
    available: bool

    def __init__(self, port: Cell, colour: Cell, available: bool) -> None:
        self.port, self.colour, self.available = port, colour, available


class Scene:
    """Says what is on. Of two lights on one port, the later holds."""

    offered: int
    """The keys that are available."""

    _lights: list[Light]
    _lit: int
    _colours: int
    _varies: bool
    _is_read: bool

    def __init__(self, lights: list[Light]) -> None:
        self._lights = lights
        self.offered = self._lit = self._colours = 0
        self._varies = any(len(each.port.numbers + each.colour.numbers) > 2 for each in lights)
        self._is_read = False

    def read_rows(self, box: Chamber) -> None:
        """Work out the lights for the lists' present rows."""
        if self._is_read:
            return
        self._is_read = not self._varies
        lit = offered = colours = 0
        for light in self._lights:
            if not isnan(light.port.value + light.colour.value):
                port = int(light.port.value)
                shift = 4 * (port.bit_length() - 1)
                lit |= port
                offered = offered | port if light.available else offered & ~port
                colours = colours & ~(15 << shift) | int(light.colour.value) << shift
        self._lit, self.offered, self._colours = lit, offered & box.keys, colours

    def show(self, box: Chamber, dark: int) -> None:
        """Switch the lights that differ, but leave the ports `dark` off."""
        box.show(self._lit & ~dark, self._colours, self.offered)

    def keys_of(self, colour: int) -> int:
        """Give the available keys that have this colour."""
        keys = 0
        for key in each(self.offered):
            if colour_in(self._colours, key) == colour:
                keys |= key
        return keys
