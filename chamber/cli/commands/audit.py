"""`chamber audit`."""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Exit, Option

from chamber.cli import options, reading


def command(
    paths: reading.LogPaths,
    against: Annotated[
        str, Option(metavar="PROTOCOL", help="The protocol or Med-PC program that was meant.")
    ],
    rig: reading.DataRig = None,
    changes: options.Changes = None,
    skip_damaged: reading.SkipDamaged = False,
    as_json: Annotated[bool, Option("--json", help="Print a list, for scripts.")] = False,
) -> None:
    """Say whether the rig did what a protocol says, session by session. Exits with 1 on a fault."""
    from chamber.checking.auditing.audit import audit
    from chamber.protocols.protocol import is_program

    protocol = options.load(against, None, changes, rig if is_program(against) else None)
    run = reading.read_logs(paths, rig, skip_damaged)
    with redirect_stdout(sys.stderr):  # a procedure's own prints would spoil the JSON
        audited = audit(run, protocol)
    sessions = [session.as_dict() for session in audited.sessions]
    print(json.dumps(sessions, indent=2) if as_json else audited)
    if not audited.ok:
        raise Exit(1)
