"""`chamber convert`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chamber.cli import options
from chamber.errors import InputError


def command(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders or globs.")],
    to: Annotated[str, Option(metavar="csv|parquet|nwb|medpc")],
    rig: Annotated[
        Path | None, Option(help="The rig file, for a rig's files that are read or written.")
    ] = None,
    out: Annotated[Path | None, Option(help="Default: a new folder in converted/.")] = None,
) -> None:
    """Write logs, ours or a real rig's, as CSV, Parquet, NWB or Med-PC text."""
    from chamber.converting.convert import convert, known_format
    from chamber.reading.read import read

    to = known_format(to)
    run = read(paths, rig)
    if run.starting_rig:
        print(run.starting_rig)
        advice = "save the rig file above, complete it, and run this again with --rig FILE"
        if to not in ("csv", "parquet"):
            raise InputError(f"a Med-PC file does not say which of its arrays are events: {advice}")
        print(f"Only sessions and raw arrays are known. For events, {advice}.", file=sys.stderr)
    folder = out or options.new_folder("converted", to)
    try:
        files = convert(run, to, folder, rig)
    except BaseException:
        if out is None and not any(folder.iterdir()):
            folder.rmdir()
        raise
    synthetic = sum(bool(header["synthetic"]) for header in run.headers)
    print(
        f"{len(run.headers):,} session(s){f', {synthetic:,} synthetic,' if synthetic else ''} "
        f"as {len(files):,} file(s) in {folder}",
        file=sys.stderr if run.starting_rig else sys.stdout,
    )
