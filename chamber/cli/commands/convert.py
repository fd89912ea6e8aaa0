"""`chamber convert`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from chamber.cli import reading
from chamber.cli.output import output_folder


def command(
    paths: reading.LogPaths,
    to: Annotated[str, Option(metavar="csv|parquet|nwb|medpc")],
    rig: reading.DataRig = None,
    out: Annotated[Path | None, Option(help="Default: a new folder in conversions/.")] = None,
    skip_damaged: reading.SkipDamaged = False,
) -> None:
    """Write logs, ours or a real rig's, as CSV, Parquet, NWB or Med-PC text."""
    from chamber.io.convert import convert, known_format
    from chamber.reading import read

    to = known_format(to)
    needs_events = to not in ("csv", "parquet")
    with output_folder(out, "conversions/conversion") as folder:
        run = (reading.read_logs if needs_events else read)(paths, rig, skip_damaged)
        reading.offer_rig_file(run)
        files = convert(run, to, folder, rig)
    synthetic = sum(bool(header["synthetic"]) for header in run.headers)
    print(
        f"{len(run.headers):,} session(s){f', {synthetic:,} synthetic,' if synthetic else ''} "
        f"as {len(files):,} file(s) in {folder}"
        + (", with raw arrays and no events" if run.starting_rig else ""),
        file=sys.stderr if run.starting_rig else sys.stdout,
    )
