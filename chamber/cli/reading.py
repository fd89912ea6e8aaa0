"""How every command reads logs: its options, and the rig file that it offers when one is needed."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from chamber.config.errors import InputError

if TYPE_CHECKING:
    from chamber.io.run import Run

LogPaths = Annotated[list[str], Argument(metavar="PATH...", help="Files, folders or globs.")]
DataRig = Annotated[
    Path | None, Option("--rig", help="A TOML file that says what a real rig's data mean.")
]
SkipDamaged = Annotated[
    bool, Option("--skip-damaged", help="Leave out damaged logs, and name them.")
]


def read_logs(paths: list[str], rig: Path | None, skip_damaged: bool) -> Run:
    """Read logs. For Med-PC files that no rig file explains, write one to confirm, and stop."""
    from chamber.reading import read

    run = read(paths, rig, skip_damaged)
    if run.starting_rig:
        file = save_rig_file(run.starting_rig)
        raise InputError(f"{paths[0]}: Med-PC files need a rig file. {_advice(file)}")
    return run


def offer_rig_file(run: Run) -> None:
    """Write and print a rig file if the run needs one. All of it is TOML, so `>` saves it too."""
    if text := run.starting_rig:
        print(f"# {_advice(save_rig_file(text))}.\n{text}")


def _advice(file: Path) -> str:
    return f"Check and complete {file}, which was written for you, and give it as --rig {file}"


def save_rig_file(text: str) -> Path:
    """Write rig.toml, or the next free name. A file that already has this text is used again."""
    from chamber.io.write import explained

    for number in count(1):
        file = Path("rig.toml" if number == 1 else f"rig-{number}.toml")
        with explained(file):
            if not file.exists():
                file.write_bytes(text.encode())
            if file.is_file() and file.read_bytes() == text.encode():
                break
    return file
