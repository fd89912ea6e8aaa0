"""Arguments that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from warnings import warn

from typer import Argument, Option

from chamber.config.errors import InputError
from chamber.config.toml import parse_toml

if TYPE_CHECKING:
    from chamber.protocols.protocol import Protocol

ProtocolName = Annotated[
    str, Argument(metavar="PROTOCOL", help="A built-in name, a TOML file or a Med-PC program.")
]
ProgramRig = Annotated[
    Path | None,
    Option("--rig", help="For a Med-PC program: the file that says what its ports are."),
]
AgentName = Annotated[
    str | None,
    Option(help="A built-in name, file.py:Class or bird.toml. Default: the protocol's own."),
]
Changes = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help="Change a setting: window=16, end.time=90min, agent.w=0.03, "
        "components[0].colour=blue.",
    ),
]
Sessions = Annotated[int | None, Option(help="For each bird, in all. Default: the protocol's.")]
Seed = Annotated[int | None, Option(help="Default: a new one, which is printed and logged.")]
Engine = Annotated[str, Option(metavar="auto|simpy|compiled")]


def assignments(texts: list[str] | None, option: str = "--set") -> dict[str, Any]:
    pairs = {}
    for text in texts or []:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise InputError(f"{option} {text}: write it as NAME=VALUE")
        if name in pairs:
            raise InputError(f"{option} {name}: is given twice")
        pairs[name] = value_of(value)
    return pairs


def value_of(text: str) -> Any:
    """Read a number, list or table as TOML writes it. Any other text stays text."""
    try:
        return parse_toml(f"value = {text}")["value"]
    except ValueError:
        return text


def load(
    name: str, agent: str | None, changes: list[str] | None, rig: Path | None = None
) -> Protocol:
    from chamber.protocols.protocol import protocol

    given = ({"agent.name": agent} if agent else {}) | assignments(changes)
    loaded = protocol(name, given, rig=rig)
    warn_if_flattened(loaded, given)
    return loaded


def warn_if_flattened(protocol: Protocol, changes: dict[str, Any]) -> None:
    of_phases, of_birds = protocol.flattened_by(changes)
    if len(protocol.phases) > 1 and (names := ", ".join(of_phases)):
        warn(f"{names} is now the same in every phase, whatever its name", stacklevel=1)
    if len(protocol.birds) > 1 and (names := ", ".join(of_birds)):
        warn(f"{names} is now the same for every bird, whatever [birds] says", stacklevel=1)
