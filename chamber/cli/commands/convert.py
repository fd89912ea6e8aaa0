"""`chamber convert`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chamber.cli.output import output_folder
from chamber.config.errors import InputError


def command(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders or globs.")],
    to: Annotated[str, Option(metavar="csv|parquet|nwb|medpc")],
    rig: Annotated[
        Path | None, Option(help="The rig file, for a rig's files that are read or written.")
    ] = None,
    out: Annotated[Path | None, Option(help="Default: a new folder in conversions/.")] = None,
    skip_damaged: Annotated[
        bool, Option("--skip-damaged", help="Leave out damaged logs, and name them.")
    ] = False,
) -> None:
    """Write logs, ours or a real rig's, as CSV, Parquet, NWB or Med-PC text."""
    from chamber.io.convert import convert, known_format
    from chamber.io.read import read

    to = known_format(to)
    with output_folder(out, "conversions/conversion") as folder:
        run = read(paths, rig, skip_damaged)
        if run.starting_rig:
            print(run.starting_rig)
            _ask_for_a_rig_file(to)
        files = convert(run, to, folder, rig)
    synthetic = sum(bool(header["synthetic"]) for header in run.headers)
    print(
        f"{len(run.headers):,} session(s){f', {synthetic:,} synthetic,' if synthetic else ''} "
        f"as {len(files):,} file(s) in {folder}",
        file=sys.stderr if run.starting_rig else sys.stdout,
    )


def _ask_for_a_rig_file(to: str) -> None:
    advice = "save the rig file above, complete it, and run this again with --rig FILE"
    if to not in ("csv", "parquet"):
        raise InputError(f"a Med-PC file does not say which of its arrays are events: {advice}")
    print(f"Only sessions and raw arrays are known. For events, {advice}.", file=sys.stderr)
