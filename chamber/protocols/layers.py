"""Reads a protocol's TOML, the files that it extends, and overrides, and lays them together."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from chamber.config import plugins
from chamber.config.errors import InputError, near_miss
from chamber.config.toml import DEEPEST, read_toml
from chamber.config.validation import Place, dotted
from chamber.protocols.file import ProtocolFile, Table

LONGEST_CHAIN = 50
OVERRIDES = "override"


@dataclass(frozen=True)
class Layer:
    origin: str
    table: Table
    arguments: tuple[str, ...] = ()
    """What loads it on the command line, where that is more than its origin."""


def built_in_protocols() -> dict[str, Path]:
    return {file.stem: file for file in sorted((plugins.BUNDLED / "protocols").glob("*.toml"))}


def find(name: str | Path, folder: Path = Path()) -> Path:
    """A file, looked for from `folder`, or else a built-in protocol."""
    known = built_in_protocols()
    for file in (folder / name, known.get(str(name).lower()), folder / f"{name}.toml"):
        if file and file.is_file():
            return file
    if Path(name).suffix or len(Path(name).parts) > 1:
        raise InputError(f"{folder / name}: no such file")
    raise InputError(f"unknown protocol '{name}'; {near_miss(str(name), known)}")


def layers_of(table: Table, origin: str, folder: Path, above: tuple[Path, ...] = ()) -> list[Layer]:
    """The layers under `table`, and then itself. `above` are the files that led here."""
    table = dict(table)
    if "procedure" in table:
        table["procedure"] = _anchored(table["procedure"], folder)
    if isinstance(agent := table.get("agent"), str):
        agent = table["agent"] = {"name": agent}
    if isinstance(agent, dict) and "name" in agent:
        table["agent"] = agent | {"name": _anchored(agent["name"], folder)}
    if (parent := table.pop("extends", None)) is None:
        return [Layer(origin, table)]
    try:
        file = find(str(parent), folder)
    except InputError as error:
        raise InputError(f"{origin}: extends: {error}") from None
    if file.resolve() in above or len(above) > LONGEST_CHAIN:
        chain = " -> ".join(path.name for path in (*above, file))
        raise InputError(f"{origin}: extends: is a loop, or over {LONGEST_CHAIN} deep: {chain}")
    under = layers_of(read_toml(file), str(file), file.parent, (*above, file.resolve()))
    return [*under, Layer(origin, table)]


def _anchored(reference: Any, folder: Path) -> Any:
    """A plug-in or an agent file is found from the file that names it."""
    if isinstance(reference, str) and (
        plugins.names_a_file(reference) or reference.lower().endswith(".toml")
    ):
        return str(folder.resolve() / reference)
    return reference


def override(changes: Mapping[str, Any]) -> Table:
    """Dotted names as a table. `window` is short for `settings.window`."""
    table: Table = {}
    for name, value in changes.items():
        steps = ["agent", "name"] if name == "agent" and isinstance(value, str) else name.split(".")
        if len(steps) > DEEPEST:
            raise InputError(f"{name[:40]}...: has over the limit of {DEEPEST} dotted parts")
        if steps[0] not in ProtocolFile.setting_names():
            steps.insert(0, "settings")
        table = merged(table, reduce(lambda inner, step: {step: inner}, reversed(steps), value))
    return table


def merged(under: Table, over: Table) -> Table:
    """Tables are merged key by key. Anything else, lists included, is replaced."""
    both = {
        key for key in under if isinstance(under[key], dict) and isinstance(over.get(key), dict)
    }
    return under | {k: merged(under[k], v) if k in both else v for k, v in over.items()}


def overlaps(a: Any, b: Any) -> bool:
    """Whether two tables give a value for the same field."""
    if not (isinstance(a, dict) and isinstance(b, dict)):
        return True
    return any(overlaps(a[key], b[key]) for key in a.keys() & b.keys())


def flattened(layers: list[Layer]) -> Table:
    """The layers as one table, each laid over those before it."""
    table: Table = {}
    for index, layer in enumerate(layers):
        under, table = table, merged(table, layer.table)
        agent, assumed = layer.table.get("agent"), layer.table.get("assumed")
        if isinstance(agent, dict) and "name" in agent and isinstance(under.get("agent"), dict):
            same = str(agent["name"]).lower() == str(under["agent"].get("name")).lower()
            # A file's settings were for its own agent, but the user's changes are for any.
            table["agent"] = table["agent"] if same else agent_changes(layers[:index]) | agent
        if isinstance(assumed, list) and isinstance(under.get("assumed"), list):
            table["assumed"] = under["assumed"] + [a for a in assumed if a not in under["assumed"]]
        if layer.origin != OVERRIDES and "title" not in layer.table:
            table.pop("title", None)  # it described another protocol
    return table


def agent_changes(layers: list[Layer]) -> Table:
    """The agent's settings that were given as changes, and not in a file."""
    given = (layer.table.get("agent") for layer in layers if layer.origin == OVERRIDES)
    tables = (table for table in given if isinstance(table, dict))
    return {name: value for table in tables for name, value in table.items() if name != "name"}


def leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in a table and the tables within it, with its dotted name."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def locate(layers: list[Layer], *places: Place) -> str:
    """The file that last set one of `places`, and which. Failing that, the main file."""
    for layer in reversed(layers):
        for place in places:
            with suppress(LookupError, TypeError):
                reduce(getitem, place, layer.table)  # type: ignore[arg-type]
                return f"{layer.origin}: {dotted(place)}"
    main = [layer for layer in layers if layer.origin != OVERRIDES][-1]
    return f"{main.origin}: {dotted(places[-1])}"
