"""The JSON Schema that lets an editor complete protocols.

After changing a setting: python -m chamber.protocols.schema > protocols/protocol.schema.json
"""

import json
from typing import Any

from pydantic import TypeAdapter

from chamber.config.settings import Settings, adapter
from chamber.core.box.setup import EndRules
from chamber.procedures.load import built_in_procedures, procedure_class
from chamber.protocols.file import ProtocolFile


def schema() -> dict[str, Any]:
    procedures = {name: procedure_class(name) for name in built_in_procedures()}
    classes: list[type[Settings]] = [ProtocolFile, EndRules, *procedures.values()]
    _, whole = TypeAdapter.json_schemas(
        [(cls.__name__, "validation", adapter(cls)) for cls in classes]
    )
    tables = whole["$defs"]
    for table in tables.values():
        table.pop("required", None)  # a phase, or `extends`, may give it
    for cls in classes:
        fields = tables[cls.__name__]["properties"]
        tables[cls.__name__]["properties"] = {name: fields[name] for name in cls.setting_names()}
    root = tables.pop("ProtocolFile")
    for table in root, tables["PhaseTable"]:
        table["properties"]["end"] = {"$ref": "#/$defs/EndRules"}
    root["properties"]["extends"] = {"type": "string", "description": "A protocol to start from"}
    root["properties"]["procedure"] |= {"type": "string", "examples": list(procedures)}
    root["allOf"] = [_settings_of(name, cls) for name, cls in procedures.items()]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": tables}


def _settings_of(name: str, cls: type[Settings]) -> dict[str, Any]:
    settings = {"settings": {"$ref": f"#/$defs/{cls.__name__}"}}
    return {
        "if": {"properties": {"procedure": {"const": name}}, "required": ["procedure"]},
        "then": {"properties": {**settings, "phases": {"items": {"properties": settings}}}},
    }


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
