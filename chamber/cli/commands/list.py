"""`chamber list`."""

import inspect

from chamber.cli.table import print_table


def command() -> None:
    """List the built-in protocols, agents and procedures."""
    from chamber.config.toml import read_toml
    from chamber.procedures.load import built_in_procedures, procedure_class
    from chamber.protocols.agents import agent_class, built_in_agents
    from chamber.protocols.layers import built_in_protocols

    titles = [(name, read_toml(file)["title"]) for name, file in built_in_protocols().items()]
    print_table(["PROTOCOLS", ""], titles)
    print()
    print_table(["AGENTS", ""], [(name, _gist(agent_class(name))) for name in built_in_agents()])
    print()
    procedures = [(name, _gist(procedure_class(name))) for name in built_in_procedures()]
    print_table(["PROCEDURES", ""], procedures)


def _gist(cls: type) -> str:
    return (inspect.getdoc(cls) or "").partition("\n")[0]
