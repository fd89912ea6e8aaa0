"""`chamber.convert`: a run in another format."""

from collections.abc import Callable
from pathlib import Path

from chamber.converting.to_medpc import MedpcWriter
from chamber.errors import InputError, near_miss
from chamber.logs import summary, tables
from chamber.logs.columns import EventColumns
from chamber.logs.run import Run
from chamber.logs.write import log_name, new_files, refuse_existing
from chamber.progress import progress
from chamber.reading.find import Paths
from chamber.reading.read import read
from chamber.reading.session import split
from chamber.rigs.rig import Rig, load_rig

FORMATS = ("csv", "parquet", "nwb", "medpc")


def convert(
    source: Run | Paths, to: str, out: str | Path, rig: str | Path | Rig | None = None
) -> list[Path]:
    """Write a run, or whatever `read` takes, into the folder `out`. Return the new files.

    "csv" and "parquet" give the three tables; "nwb" and "medpc" give a file for each session.
    `rig` says how Med-PC files are laid out, both those that are read and those that are written.
    """
    to, folder = known_format(to), Path(out)
    run = source if isinstance(source, Run) else read(source, rig)
    if to in ("csv", "parquet"):
        trials = None if run.record == "sessions" else run.trials
        events = run.events if run.record == "events" else None
        return summary.write(folder, run.headers, run.sessions, trials, events, to)
    sessions = split(run.headers, tables.event_columns(run.events))
    if to == "nwb":
        return _to_nwb(run, sessions, folder)
    if rig is None or (data := load_rig(rig).data).layout is None:
        raise InputError(
            "Med-PC text needs a rig file with a layout and codes: give one as the rig"
        )
    writer, files = MedpcWriter(data), _names(run, folder, "txt")

    def write(index: int, part: Path) -> None:
        part.write_bytes(writer.content(files[index].name, run.headers[index], sessions[index]))

    _write_each(files, write)
    writer.warn_of_losses()
    return files


def known_format(name: str) -> str:
    if (kind := name.lower().replace("-", "")) not in FORMATS:
        raise InputError(f"unknown format '{name}'; {near_miss(name, FORMATS)}")
    return kind


def _to_nwb(run: Run, sessions: list[EventColumns], folder: Path) -> list[Path]:
    from chamber.reading import nwb

    ends = run.sessions["trials"].cumsum().tolist()
    trials = [run.trials.iloc[a:b] for a, b in zip([0, *ends], ends, strict=False)]
    files = _names(run, folder, "nwb")
    _write_each(files, lambda i, part: nwb.write(part, run.headers[i], sessions[i], trials[i]))
    return files


def _names(run: Run, folder: Path, suffix: str) -> list[Path]:
    return [folder / f"{log_name(h['subject'], h['session'])}.{suffix}" for h in run.headers]


def _write_each(files: list[Path], write: Callable[[int, Path], None]) -> None:
    """All the files or none, so that a folder never holds part of a conversion."""
    refuse_existing(files)
    with new_files(*files) as parts, progress("Writing", len(files)) as advance:
        for index, part in enumerate(parts):
            write(index, part)
            advance(1)
