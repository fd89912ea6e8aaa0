"""Settings that the procedure's code never reads."""

import ast
import inspect
import textwrap
from collections.abc import Iterator

from chamber.checking.evidence.phase import DryRun
from chamber.checking.findings import Finding
from chamber.controllers.controller import Controller
from chamber.core.procedure import Procedure

_ALL_AT_ONCE = {"__dict__", "__getattribute__", "as_table", "fresh"}


def setting_never_read(run: DryRun) -> Iterator[Finding]:
    """It is an error if phases differ in it, for then the study's manipulation does nothing."""
    procedures = [phase.settings for phase in run.protocol.phases]
    if isinstance(procedures[0], Controller):
        return
    for name in _never_read(type(procedures[0])):
        values = [procedure.as_table()[name] for procedure in procedures]
        varies = any(value != values[0] for value in values)
        effect = "the phases that differ in it are alike" if varies else "its value does nothing"
        yield Finding(
            "setting-never-read",
            "error" if varies else "warning",
            f"The procedure never reads its setting `{name}`, so {effect}.",
            f"Use self.{name} where it is meant to act, or take it out of the class.",
            command="",
        )


def _never_read(procedure: type[Procedure]) -> list[str]:
    """Only those of which that is certain: code that hands `self` on might read any."""
    try:
        nodes = [node for source in _sources(procedure) for node in ast.walk(ast.parse(source))]
    except (OSError, TypeError, SyntaxError):  # it was typed at a prompt, or made by code
        return []
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    read = {attribute.attr for attribute in attributes}
    selves = {node for node in nodes if isinstance(node, ast.Name) and node.id == "self"}
    if selves - {attribute.value for attribute in attributes} or read & _ALL_AT_ONCE:
        return []
    return [name for name in procedure.setting_names() if name not in read]


def _sources(procedure: type[Procedure]) -> Iterator[str]:
    """Those of its classes, and of any methods that were written outside them."""
    for cls in procedure.__mro__:
        if cls not in Procedure.__mro__:
            yield textwrap.dedent(inspect.getsource(cls))
            for name, method in vars(cls).items():
                if inspect.isfunction(method) and not name.startswith("__"):
                    yield textwrap.dedent(inspect.getsource(method))
