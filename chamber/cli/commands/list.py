"""`chamber list`."""

import inspect

from chamber.io.text_table import TextTable


def command() -> None:
    """List the built-in protocols, agents and procedures."""
    from chamber.config.toml import read_toml
    from chamber.procedures.load import built_in_procedures, procedure_class
    from chamber.protocols.agents import agent_class, built_in_agents
    from chamber.protocols.layers import built_in_protocols

    titles = [(name, read_toml(file)["title"]) for name, file in built_in_protocols().items()]
    print(TextTable.of(["PROTOCOLS", ""], titles))
    print()
    print(
        TextTable.of(
            ["AGENTS", ""], [(name, _gist(agent_class(name))) for name in built_in_agents()]
        )
    )
    print()
    procedures = [(name, _gist(procedure_class(name))) for name in built_in_procedures()]
    print(TextTable.of(["PROCEDURES", ""], procedures))


def _gist(cls: type) -> str:
    return (inspect.getdoc(cls) or "").partition("\n")[0]
