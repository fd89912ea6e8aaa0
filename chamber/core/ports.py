"""Ports and colours. Both are small numbers, whose types keep one from passing for the other."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from chamber.config.errors import InputError


class _Named(int):
    """A number that refuses to be compared with text, or with a number of the other kind."""

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self) and isinstance(other, (str, _Named)):
            kind, example = ("port", "LEFT") if isinstance(self, Port) else ("colour", "RED")
            wrong = f'the text "{other}"' if isinstance(other, str) else "the other kind"
            raise InputError(f"compare a {kind} with a constant such as {example}, not {wrong}")
        return int.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__


class Port(_Named):
    """A key, lever or light, as one bit. `LEFT | RIGHT` is a set of them."""

    name = ""
    """Its name, where a setting gave it by one."""

    def __or__(self, other: int) -> int:
        return as_port(int(self) | other)


class Hue(_Named):
    """A colour, as an index to `COLOURS`."""


PORTS = ("top", "left", "right", "house", "hopper")
"""Every chamber has these. A protocol may name more, which take the bits that follow."""
TOP: int = Port(1)
LEFT: int = Port(2)
RIGHT: int = Port(4)
HOUSE: int = Port(8)
HOPPER: int = Port(16)
BOTH_SIDES = LEFT + RIGHT

COLOURS = ("white", "red", "green", "blue", "yellow", "amber", "orange", "violet", "unlit")
_HUES: tuple[int, ...] = tuple(map(Hue, range(16)))
WHITE, RED, GREEN, BLUE, YELLOW, AMBER, ORANGE, VIOLET, UNLIT = _HUES[: len(COLOURS)]
COLOURED_PORTS = 15
"""Compiled code packs the colours of so many ports into one 64-bit number."""

_port = lru_cache(maxsize=4096)(Port)


def as_port(bits: int) -> int:
    """Give a port its type, on its way to a user's code."""
    return _port(int(bits))


def as_colour(index: int) -> int:
    """Give a colour its type, on its way to a user's code."""
    return _HUES[index]


def check_light(ports: int, colour: int) -> None:
    """Refuse a colour in place of ports, or ports in place of a colour."""
    if type(ports) is Hue:
        raise InputError(f"{COLOURS[ports].upper()} is a colour, where a port such as LEFT belongs")
    if type(colour) is Port:
        raise InputError("a port is given as the colour; for two ports, write LEFT | RIGHT")


def check_number(value: float) -> None:
    """Refuse a port or a colour in place of seconds or an amount."""
    if isinstance(value, _Named):
        raise InputError(
            "a port or colour is given in place of a number; keys come first, as in "
            "peck_within(LEFT | RIGHT, 5), but last in feed(3, key=LEFT)"
        )


@lru_cache(maxsize=4096)
def each(ports: int) -> tuple[int, ...]:
    """Yield the ports in a set: `each(LEFT | RIGHT)` gives LEFT, then RIGHT."""
    return tuple(as_port(1 << bit) for bit in range(ports.bit_length()) if ports >> bit & 1)


def bits_of(names: Iterable[str], ports: Sequence[str]) -> int:
    """Make the set of those `names` that are among the `ports`."""
    wanted = set(names)
    return sum(1 << index for index, name in enumerate(ports) if name in wanted)
