"""All that an agent may know."""

from numpy.random import Generator

from chamber.core.clock import Clock
from chamber.core.compile_hints import one_per_bird
from chamber.core.ports import BOTH_SIDES, COLOURS, HOPPER, UNLIT, WHITE, as_colour, as_port, each

STIMULI = 32
"""`View.stimulus` is below this."""
COMPOUNDS = len(COLOURS) * STIMULI // 2
"""`View.compound` is below this."""


def colour_in(colours: int, port: int) -> int:
    """Return one port's colour, from a number that has four bits for each port."""
    return colours >> 4 * (port.bit_length() - 1) & 15


@one_per_bird
class View:
    """The chamber as the bird sees it. Sets of ports are bits: `view.available & LEFT`."""

    keys: int
    """Every key in the chamber."""
    available: int
    """The keys that are offered: lit keys, or extended levers."""
    lit: int
    """Everything that is on, keys or not."""
    feeding: bool
    just_fed: bool
    """Whether food has come since the last peck."""
    last_choice: int
    """The option last pecked in this session, or 0."""
    options: int
    """The keys that are known to be alternatives, as against keys that start a trial."""
    sides: int
    """Left and right or, in a chamber that offers two other keys instead, those two."""
    rng: Generator
    """The bird's own random numbers. `weights` must take none."""

    # What the senses keep for the properties below. Times are ticks.
    clock: Clock
    colours: int
    changed_at: int
    pecked_at: int
    fed_at: int

    def __init__(self, clock: Clock, keys: int, rng: Generator) -> None:
        self.clock, self.keys, self.rng = clock, keys, rng
        self.clear()

    def clear(self) -> None:
        self.available = self.lit = self.last_choice = self.options = 0
        others = self.keys & -2 * HOPPER
        first = others & -others
        second = (others - first) & (first - others)
        self.sides = first | second if second else BOTH_SIDES
        self.feeding = self.just_fed = False
        self.colours = self.changed_at = self.pecked_at = self.fed_at = 0

    @property
    def left(self) -> int:
        """The first of the `sides`."""
        return as_port(self.sides & -self.sides)

    @property
    def right(self) -> int:
        """The second of the `sides`."""
        return as_port(self.sides & self.sides - 1)

    @property
    def now(self) -> float:
        """Seconds since the session began. The other times count from there until they restart."""
        return self.clock.seconds(self.clock.now)

    @property
    def since_change(self) -> float:
        """Seconds since a light or the hopper last changed."""
        return self.clock.seconds(self.clock.now - self.changed_at)

    @property
    def since_peck(self) -> float:
        return self.clock.seconds(self.clock.now - self.pecked_at)

    @property
    def since_food(self) -> float:
        """Seconds since food last ended."""
        return self.clock.seconds(self.clock.now - self.fed_at)

    def colour(self, port: int) -> int:
        """Return the colour of one port. A dark one is UNLIT."""
        if not self.lit & port:
            return UNLIT
        return as_colour(colour_in(self.colours, port)) if self.colours else WHITE

    def stimulus(self, key: int) -> int:
        """Return an index for the key's colour if it has its own, or else for its place."""
        place = STIMULI // 2 + key.bit_length()
        colour = self.colour(key) if self.colours else WHITE
        if colour in (WHITE, UNLIT):
            return place
        for other in each(self.available & ~key):
            if self.colour(other) == colour:
                return place
        return colour

    def compound(self, key: int) -> int:
        """Return an index for a key's colour and place together."""
        return self.colour(key) * STIMULI // 2 + key.bit_length()
