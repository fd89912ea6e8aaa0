"""Reads a protocol's TOML, the files that it extends, and overrides, and lays them together."""

import re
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
_BIRD = "bird"
_ALSO_SETTINGS = "order", "extinction"
"""Fields of a protocol that are also settings of procedures. In a change they are the latter."""


@dataclass(frozen=True)
class Layer:
    origin: str
    table: Table
    arguments: tuple[str, ...] = ()
    """What loads it on the command line, where that is more than its origin."""


def built_in_protocols() -> dict[str, Path]:
    return {file.stem: file for file in sorted((plugins.BUNDLED / "protocols").glob("*.toml"))}


def find(name: str | Path, folder: Path = Path()) -> Path:
    """Find a file from `folder`, or else a built-in protocol."""
    known = built_in_protocols()
    for file in (folder / name, known.get(str(name).lower()), folder / f"{name}.toml"):
        if file and file.is_file():
            return file
    if Path(name).suffix or len(Path(name).parts) > 1:
        raise InputError(f"{folder / name}: no such file")
    raise InputError(f"unknown protocol '{name}'; {near_miss(str(name), known)}")


def layers_of(table: Table, origin: str, folder: Path, above: tuple[Path, ...] = ()) -> list[Layer]:
    """List the layers under `table`, and then itself. `above` are the files that led here."""
    table = _from_folder(table, folder)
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


def _from_folder(table: Table, folder: Path) -> Table:
    """Make each file that a protocol or one of its birds names a path from `folder`."""
    table = dict(table)
    if "procedure" in table:
        table["procedure"] = _anchored(table["procedure"], folder)
    if isinstance(agent := table.get("agent"), str):
        agent = table["agent"] = {"name": agent}
    if isinstance(agent, dict) and "name" in agent:
        table["agent"] = agent | {"name": _anchored(agent["name"], folder)}
    for name in "logs", "rig":
        if table.get(name) and isinstance(table[name], str):
            table[name] = str(folder / table[name])
    if isinstance(birds := table.get("birds"), dict):
        table["birds"] = {
            name: _from_folder(row, folder) if isinstance(row, dict) else row
            for name, row in birds.items()
        }
    return table


def _anchored(reference: Any, folder: Path) -> Any:
    """Make the name of a plug-in or an agent file a path from `folder`."""
    if isinstance(reference, str) and (
        plugins.names_a_file(reference) or reference.lower().endswith(".toml")
    ):
        return str(folder.resolve() / reference)
    return reference


def override(changes: Mapping[str, Any]) -> Table:
    """Turn dotted names into a table. `window` is short for `settings.window`.

    An index, as in `components[0].colour`, becomes a key that is a number.
    """
    table: Table = {}
    for name, value in changes.items():
        steps: list[Any] = [
            int(step[1:-1]) if re.fullmatch(r"\[\d+]", step) else step
            for step in re.split(r"\.|(?=\[\d{1,9}])", name)
        ]
        if isinstance(value, str) and _is_an_agent(steps):
            steps.append("name")
        if len(steps) > DEEPEST:
            raise InputError(f"{name[:40]}...: has over the limit of {DEEPEST} dotted parts")
        if steps[0] not in ProtocolFile.setting_names() or steps[0] in _ALSO_SETTINGS:
            steps.insert(0, "settings")
        table = merged(table, reduce(lambda inner, step: {step: inner}, reversed(steps), value))
    return table


def _is_an_agent(steps: list[Any]) -> bool:
    return steps == ["agent"] or (steps[0] == "birds" and steps[2:] == ["agent"])


def merged(under: Any, over: Any, place: Place = ()) -> Any:
    """Lay one value over another. Tables are merged key by key, and a list is replaced whole.

    A table whose keys are numbers changes those items of a list.
    """
    if isinstance(under, list) and is_indexed(over):
        if max(over) >= len(under):
            cause = f"there are only {len(under)} in the list, and they count from 0"
            raise InputError(f"{OVERRIDES}: {dotted((*place, max(over)))}: {cause}")
        return list(merged(dict(enumerate(under)), over, place).values())
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: merged(under.get(key), over[key], (*place, key)) for key in over}


def is_indexed(value: object) -> bool:
    """Whether `value` stands for changes to some items of a list."""
    return isinstance(value, dict) and {*map(type, value)} == {int}


def without_indexed(table: Table) -> Table:
    """Leave out the changes to items of lists that the table itself does not hold."""
    kept = {name: value for name, value in table.items() if not is_indexed(value)}
    return {k: without_indexed(v) if isinstance(v, dict) else v for k, v in kept.items()}


def with_bird(layers: list[Layer], bird: str) -> list[Layer]:
    """Put a bird's row of `[birds]` over the files, and under the overrides."""
    row = dict(flattened(layers)["birds"][bird])
    if order := row.pop("phases", None):
        row["order"] = order
    own = Layer(_BIRD, {name: row[name] for name in row.keys() - {"logs", "rig", "group"}})
    return sorted([own, *layers], key=lambda layer: (layer.origin == OVERRIDES, layer is own))


def overlaps(a: Any, b: Any) -> bool:
    """Whether two tables give a value for the same field."""
    if not (isinstance(a, dict) and isinstance(b, dict)):
        return True
    return any(overlaps(a[key], b[key]) for key in a.keys() & b.keys())


def flattened(layers: list[Layer]) -> Table:
    """Join the layers into one table, each laid over those before it."""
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
        if layer.origin not in (OVERRIDES, _BIRD) and "title" not in layer.table:
            table.pop("title", None)  # it described another protocol
    return table


def agent_changes(layers: list[Layer]) -> Table:
    """Collect the agent's settings that were given as changes, and not in a file."""
    given = (layer.table.get("agent") for layer in layers if layer.origin == OVERRIDES)
    tables = (table for table in given if isinstance(table, dict))
    return {name: value for table in tables for name, value in table.items() if name != "name"}


def leaves(table: Mapping[Any, Any], place: Place = ()) -> Iterator[tuple[str, Any]]:
    """List each value in a table and the tables within it, with its dotted name."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from leaves(value, (*place, name))
        else:
            yield dotted((*place, name)), value


def locate(layers: list[Layer], *places: Place) -> str:
    """Name the file that last set one of `places`, and which. Failing that, the main file."""
    for layer in reversed(layers):
        for place in places:
            with suppress(LookupError, TypeError):
                reduce(getitem, place, layer.table)  # type: ignore[arg-type]
                return f"{layer.origin}: {dotted(place)}"
    main = [layer for layer in layers if layer.origin != OVERRIDES][-1]
    return f"{main.origin}: {dotted(places[-1])}"
