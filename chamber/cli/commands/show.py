"""`chamber show`."""

import dataclasses
import inspect
import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin

from typer import Argument

from chamber.config.errors import InputError, near_miss
from chamber.io.text_table import TextTable

if TYPE_CHECKING:
    from chamber.config.settings import Settings
    from chamber.protocols.protocol import Protocol


def command(name: Annotated[str, Argument(help="A name from `chamber list`, or a file.")]) -> None:
    """Show a protocol's text, or an agent's or a procedure's settings."""
    from chamber.config import plugins
    from chamber.config.settings import Settings
    from chamber.procedures.load import built_in_procedures, procedure_class
    from chamber.protocols import layers
    from chamber.protocols.agents import agent_class, built_in_agents
    from chamber.protocols.protocol import protocol

    protocols, agents, known = layers.built_in_protocols(), built_in_agents(), name.lower()
    procedures = built_in_procedures()
    if plugins.names_a_file(name):
        _show_settings(plugins.load_class(name, Settings))
    elif known in agents or known in procedures:
        _show_settings(agent_class(known) if known in agents else procedure_class(known))
    elif known in protocols or Path(name).suffix:
        loaded = protocol(name)
        print(layers.find(name).read_text(encoding="utf-8-sig"), end="")
        _show_method(loaded)
    else:
        raise InputError(
            f"unknown name '{name}'; {near_miss(name, [*protocols, *agents, *procedures])}"
        )


def _show_method(protocol: Protocol) -> None:
    """Put stages into words. They are comments, so that what is printed is still a protocol."""
    from chamber.checking.output.method import in_plain_words
    from chamber.procedures.built_in.stages import Stages

    if isinstance(protocol.phases[0].settings, Stages):
        paragraphs = (
            textwrap.fill(each, 100, initial_indent="# ", subsequent_indent="# ")
            for each in ["METHOD", *in_plain_words(protocol)]
        )
        print("\n" + "\n#\n".join(paragraphs))


def _show_settings(cls: type[Settings]) -> None:
    print(inspect.getdoc(cls), end="\n\n")
    print(TextTable.of(["setting", "default", ""], _setting_rows(cls, "")))


def _setting_rows(cls: Any, prefix: str) -> list[tuple[str, str, str]]:
    from pydantic import TypeAdapter

    from chamber.config.settings import adapter

    schema, rows = adapter(cls).json_schema()["properties"], []
    for name in cls.setting_names():
        field, about = cls.__pydantic_fields__[name], schema[name]
        if dataclasses.is_dataclass(field.annotation):
            rows += _setting_rows(field.annotation, f"{prefix}{name}.")
            continue
        default = field.get_default(call_default_factory=True)
        if not field.is_required():  # as a file would give it
            default = TypeAdapter(field.rebuild_annotation()).dump_python(
                default, mode="json", warnings=False
            )
        notes = [about.get("description", ""), " | ".join(map(str, about.get("enum", [])))]
        shown = "(required)" if field.is_required() else json.dumps(default, default=str)
        rows.append((prefix + name, shown, ": ".join(filter(None, notes))))
        if get_origin(field.annotation) is dict:
            table = get_args(field.annotation)[1]
            if dataclasses.is_dataclass(table):
                rows += _setting_rows(table, f"{prefix}{name}.NAME.")
    return rows
