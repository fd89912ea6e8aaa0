"""The types of settings that are a key or a colour: a name in a file, and a number in code."""

from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from chamber.config.errors import near_miss
from chamber.config.settings import known_keys
from chamber.core.ports import COLOURS, LEFT, RIGHT, TOP, Hue, Port, as_colour

_KEYS = {"top": TOP, "left": LEFT, "right": RIGHT}


def _key(value: Any) -> int:
    keys = _KEYS | known_keys()
    if isinstance(value, Port) and value.name:
        return value
    if type(value) in (int, Port):
        value = next((name for name, key in keys.items() if key == value), value)
    for name in str(value), str(value).lower():
        if name in keys:
            key = Port(keys[name])
            key.name = name
            return key
    raise ValueError(f"is unknown; {near_miss(str(value), keys)}")


def _key_name(key: int) -> str:
    named = _key(key)
    assert isinstance(named, Port)
    known_keys()[named.name] = int(key)
    return named.name


def _colour(value: Any) -> int:
    if type(value) in (int, Hue) and 0 <= value < len(COLOURS):
        return as_colour(value)
    if (name := str(value).lower()) not in COLOURS:
        raise ValueError(f"is unknown; {near_miss(name, COLOURS)}")
    return as_colour(COLOURS.index(name))


Key = Annotated[
    int,
    PlainValidator(_key),
    PlainSerializer(_key_name),
    WithJsonSchema({"type": "string", "examples": list(_KEYS)}),
]
"""Top, left, right, or any key that the protocol's `[chamber]` table names."""

Colour = Annotated[
    int,
    PlainValidator(_colour),
    PlainSerializer(COLOURS.__getitem__),
    WithJsonSchema({"enum": list(COLOURS)}),
]
