"""`chamber play`."""

import signal
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chamber.cli import options, reading
from chamber.cli.output import output_folder
from chamber.config.errors import InputError


def command(
    source: Annotated[
        str,
        Argument(metavar="PROTOCOL|LOG", help="A protocol or Med-PC program to play, or a log."),
    ],
    rig: Annotated[
        Path | None, Option(help="The rig file for a Med-PC program, or for a real rig's data.")
    ] = None,
    agent: Annotated[
        str | None, Option(help="A bird to watch, and take over from. Default: you are the bird.")
    ] = None,
    changes: options.Changes = None,
    phase: Annotated[str | None, Option(help="The phase to play. Default: the first.")] = None,
    seed: options.Seed = None,
    subject: Annotated[
        str | None, Option(help="Whose session to replay, or which of [birds] to be.")
    ] = None,
    session: Annotated[int | None, Option(help="Which session to replay.")] = None,
    out: Annotated[
        Path | None,
        Option(help="A folder for the new log (default: in logs/), or an HTML file for a replay."),
    ] = None,
    skip_damaged: reading.SkipDamaged = False,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """See the box in a browser: be the pigeon, watch a simulated one, or replay a log."""
    from chamber.playing.play import is_log, play

    show = partial(play, seed=seed, subject=subject, session=session, browser=not no_browser)
    if is_log(source):
        if changes or phase:
            raise InputError("--set and --phase go with a protocol; a log is replayed as it is")
        show(reading.read_logs([source], rig, skip_damaged), agent, out=out)
        return
    if hasattr(signal, "SIGHUP"):  # to close the terminal keeps the log, as Ctrl-C does
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    loaded = options.load(source, agent, changes, rig)
    with output_folder(out, f"logs/{loaded.name}") as folder:
        run = show(loaded.only(phase) if phase else loaded, agent, out=folder)
    if run is None:
        print("The session never began, so there is no log.")
        return
    row = run.sessions.iloc[0]
    print(
        f"{row['duration']:g} s, {row['pecks']:,} response(s), {row['rewards']:,} reward(s); "
        f"end reason: {row['end_reason']}. The log is in {folder}"
    )
