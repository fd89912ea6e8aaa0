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
    against: Annotated[
        str | None, Option(metavar="PROTOCOL", help="Also list how each differs from this one.")
    ] = None,
    rig: options.ProgramRig = None,
    agent: options.AgentName = None,
    changes: options.Changes = None,
    seed: Annotated[int, Option(help="Another gives other birds.")] = 1,
    as_json: Annotated[bool, Option("--json", help="Print a list, for scripts.")] = False,
    out: Annotated[Path | None, Option(help="A folder for each protocol's HTML report.")] = None,
) -> None:
    """Dry-run protocols: what each does, and what can go wrong. Exits with 1 on an error."""
    from chamber.checking.check import check
    from chamber.protocols.protocol import is_program

    def rig_for(name: str) -> Path | None:
        """A protocol may be held against a program, and the rig file is then the program's."""
        is_mixed = against and any(map(is_program, [against, *protocols]))
        return None if is_mixed and not is_program(name) else rig

    loaded = [options.load(name, agent, changes, rig_for(name)) for name in protocols]
    old = options.load(against, None, None, rig_for(against)) if against else None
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
            checked = check(protocol, against=old, seed=seed)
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
