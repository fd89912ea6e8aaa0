"""`chamber check`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from chamber.cli import options
from chamber.cli.output import tried
from chamber.config.errors import InputError


def command(
    protocols: Annotated[
        list[str], Argument(metavar="PROTOCOL...", help="Built-in names, TOML or .MPC files.")
    ],
    rig: options.ProgramRig = None,
    agent: options.AgentName = None,
    changes: options.Changes = None,
    seed: Annotated[int, Option(help="Another gives other birds.")] = 1,
    as_json: Annotated[bool, Option("--json", help="Print a list, for scripts.")] = False,
    out: Annotated[Path | None, Option(help="A folder for each protocol's HTML report.")] = None,
) -> None:
    """Dry-run protocols: what will happen, and what can go wrong. Exits with 1 on an error."""
    from chamber.checking.check import check

    loaded = [options.load(name, agent, changes, rig) for name in protocols]
    if out:
        from chamber.checking.output.page import page_name

        pages = [page_name(protocol.name) for protocol in loaded]
        if len(set(pages)) < len(pages):
            raise InputError(f"{out}: two of these protocols have one name, and so one report")
        with tried(out, *pages):
            pass
    results: list[dict[str, Any]] = []
    for protocol in loaded:
        with redirect_stdout(sys.stderr):  # a procedure's own prints would spoil the JSON
            checked = check(protocol, seed=seed)
        report = checked.save(out) if out else None
        if not as_json:
            print(f"\n\n{checked}" if results else checked)
            if report:
                print(f"\nReport: {report}")
        results.append(checked.as_dict())
    if as_json:
        print(json.dumps(results, indent=2))
    if not all(result["ok"] for result in results):
        raise Exit(1)
