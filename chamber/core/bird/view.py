"""All that an agent may know."""

from chamber.core.clock import Clock
from chamber.core.compile_hints import one_per_bird
from chamber.core.events import UNLIT, WHITE, each

STIMULI = 32
"""`View.stimulus` is below this."""


def colour_in(colours: int, port: int) -> int:
    """One port's colour, from a number that has four bits for each port."""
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

    # What the senses keep for the properties below. Times are ticks.
    clock: Clock
    colours: int
    changed_at: int
    pecked_at: int
    fed_at: int

    def __init__(self, clock: Clock, keys: int) -> None:
        self.clock, self.keys = clock, keys
        self.clear()

    def clear(self) -> None:
        self.available = self.lit = self.last_choice = 0
        self.feeding = self.just_fed = False
        self.colours = self.changed_at = self.pecked_at = self.fed_at = 0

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
        """The colour of one port. A dark one is UNLIT."""
        if not self.lit & port:
            return UNLIT
        return colour_in(self.colours, port) if self.colours else WHITE

    def stimulus(self, key: int) -> int:
        """What marks out an option, as an index: its colour if it has its own, else its place."""
        place = STIMULI // 2 + key.bit_length()
        colour = self.colour(key) if self.colours else WHITE
        if colour in (WHITE, UNLIT):
            return place
        for other in each(self.available & ~key):
            if self.colour(other) == colour:
                return place
        return colour
