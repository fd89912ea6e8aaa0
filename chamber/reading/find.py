"""Finds the data files that paths, folders and globs name."""

import glob
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from chamber.errors import InputError
from chamber.logs import summary

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# Med-PC's files have any name, so that only these can be passed over without being opened.
_NO_DATA = {
    *(".toml", ".mpc", ".py", ".ipynb", ".r", ".m", ".md", ".html", ".pdf", ".docx"),
    *(".png", ".jpg", ".svg", ".avi", ".mp4", ".npy", ".pca", ".ppd", ".db", ".ini"),
}


def data_files(paths: Paths) -> list[Path]:
    """Each once. A JSON file stands for its log, and a set of tables is given by its index."""
    named = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not named:
        raise InputError("no file or folder was given to read")
    files: dict[str, Path] = {}
    for name in named:
        path = Path(name).expanduser()
        found = list(_standing_for(_under(path)))
        if not found:
            raise InputError(f"{path}: holds no logs")
        files |= {os.path.realpath(file): file for file in found}
    return list(files.values())


def _under(path: Path) -> list[Path]:
    if path.suffix == ".part" and path.is_file():
        raise InputError(f"{path}: is unfinished: a run is still writing it, or was killed")
    if path.is_file():
        return [path]
    if path.is_dir():
        return _in_folder(path)
    matches = _wanted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"{path}: no such file or folder")
    return [file for match in matches for file in _under(match)]


def _in_folder(folder: Path) -> list[Path]:
    """Its files, and those of its sub-folders, but for reports and tables made from them."""
    try:
        entries = _wanted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    inner = [entry for entry in entries if entry.is_dir()]
    files = sorted(set(entries) - set(inner))
    derived = [sub for sub in inner if _is_derived(sub)]
    for sub in inner:
        if sub in derived and len(derived) < len(entries):
            warnings.warn(
                f"{sub}: left out, as a report or a conversion; name it to read it", stacklevel=2
            )
        elif not folder.resolve().is_relative_to(sub.resolve()):
            files += _in_folder(sub)
    return files


def _is_derived(folder: Path) -> bool:
    return (folder / summary.INDEX).exists() or (folder / "report.html").exists()


def _wanted(paths: Iterable[Path]) -> list[Path]:
    wanted = []
    for path in sorted(paths):
        if path.suffix == ".part":
            warnings.warn(f"{path}: left out: a run is writing it, or was killed", stacklevel=2)
        elif not _is_no_data(path):
            wanted.append(path)
    return wanted


def _is_no_data(path: Path) -> bool:
    name = path.name.lower()
    if name.startswith((".", "~$", "readme", "__pycache__")):
        return True
    named_by_medpc = name.startswith("!") or "subject " in name  # such as "Subject 12.M"
    return path.suffix.lower() in _NO_DATA and not (
        path.is_dir() or (named_by_medpc and len(path.suffix) < 4)
    )


def _standing_for(files: list[Path]) -> Iterator[Path]:
    present = set(files)
    for file in files:
        if file.stem in summary.TABLES and (index := file.with_name(summary.INDEX)).exists():
            yield index
        elif file.suffix == ".medpc" and file.with_suffix(".csv") in present:
            continue  # a program's own data file, beside the log of the same session
        elif file.suffix != ".json" or file.name == summary.INDEX:
            yield file
        elif (log := file.with_suffix(".csv")) not in present:
            if not log.exists():
                raise InputError(f"{file}: has no {log.name} beside it: the log is missing")
            yield log
