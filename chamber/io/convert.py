"""`chamber.convert`: a run in another format."""

from collections.abc import Iterator
from pathlib import Path

from chamber.config.errors import InputError, near_miss
from chamber.config.progress import progress
from chamber.io import tables, write_tables
from chamber.io.columns import EventColumns, split
from chamber.io.find import Paths
from chamber.io.formats.medpc.export import MedpcWriter
from chamber.io.read import read
from chamber.io.rig.file import Rig, load_rig
from chamber.io.run import Run
from chamber.io.write import log_name, new_files

FORMATS = ("csv", "parquet", "nwb", "medpc")


def convert(
    source: Run | Paths,
    to: str,
    out: str | Path,
    rig: str | Path | Rig | None = None,
    skip_damaged: bool = False,
) -> list[Path]:
    """Write a run, or whatever `read` takes, into the folder `out`. Return the new files.

    "csv" and "parquet" give the three tables; "nwb" and "medpc" give a file for each session.
    `rig` says how Med-PC files are laid out, both those that are read and those that are written.
    """
    to, folder = known_format(to), Path(out)
    run = source if isinstance(source, Run) else read(source, rig, skip_damaged)
    run.refuse_renaming()
    if to == "nwb":
        return _to_nwb(run, folder)
    if to == "medpc":
        return _to_medpc(run, folder, rig)
    trials = None if run.record == "sessions" else run.trials
    events = run.events if run.record == "events" else None
    return write_tables.write(folder, run.headers, run.sessions, trials, events, to)


def known_format(name: str) -> str:
    if (kind := name.lower().replace("-", "")) not in FORMATS:
        raise InputError(f"unknown format '{name}'; {near_miss(name, FORMATS)}")
    return kind


def _to_nwb(run: Run, folder: Path) -> list[Path]:
    from chamber.io.formats.nwb_export import nwb_content

    sessions, ends = _sessions(run), run.sessions["trials"].cumsum().tolist()
    trials = (run.trials.iloc[a:b] for a, b in zip([0, *ends], ends, strict=False))
    return _write_all(
        _files(run, folder, "nwb"), map(nwb_content, run.headers, sessions, trials, strict=True)
    )


def _to_medpc(run: Run, folder: Path, rig: str | Path | Rig | None) -> list[Path]:
    sessions = _sessions(run)
    if rig is None or (data := load_rig(rig).data).layout is None:
        raise InputError(
            "Med-PC text needs a rig file with a layout and codes: give one as the rig"
        )
    writer, files = MedpcWriter(data), _files(run, folder, "txt")
    _write_all(
        files,
        map(writer.content, (file.name for file in files), run.headers, sessions, strict=True),
    )
    writer.warn_of_losses()
    return files


def _sessions(run: Run) -> list[EventColumns]:
    return split(run.headers, tables.event_columns(run.events))


def _files(run: Run, folder: Path, suffix: str) -> list[Path]:
    return [folder / f"{log_name(h['subject'], h['session'])}.{suffix}" for h in run.headers]


def _write_all(files: list[Path], contents: Iterator[bytes]) -> list[Path]:
    """Write all the files or none, so that a folder never holds part of a conversion."""
    with new_files(*files) as parts, progress("Writing", len(files)) as advance:
        for part, content in zip(parts, contents, strict=True):
            part.write_bytes(content)
            advance(1)
    return files
