"""Finds the data files that paths, folders and globs name."""

import glob
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from chamber.config.errors import InputError
from chamber.io import write_tables
from chamber.io.files import blaming

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

DEEPEST = 50
"""Folders within folders."""

# Med-PC's files have any name, so that only these can be passed over without being opened.
_NO_DATA = {
    *(".toml", ".mpc", ".py", ".ipynb", ".r", ".m", ".md", ".html", ".pdf", ".docx"),
    *(".png", ".jpg", ".svg", ".avi", ".mp4", ".npy", ".pca", ".ppd", ".db", ".ini"),
    *(".jpeg", ".tif", ".tiff", ".mkv", ".mov", ".wav", ".pptx", ".ino", ".rmd"),
}
_RESULTS = "report.html", "estimates.csv"
_PAPERS = "horner-staddon-", "steele-feldman-"
_SWEEP = "sweep.json", "progress.sqlite"


def data_files(paths: Paths) -> list[Path]:
    """List the data files that `paths` name, each once.

    A JSON file stands for its log, and a set of tables is given by its index.
    """
    if not (named := as_list(paths)):
        raise InputError("no file or folder was given to read")
    files: dict[str, Path] = {}
    for name in named:
        with blaming(name):
            found = _named_by(Path(os.path.expanduser(name)))  # noqa: PTH111
        files |= {os.path.realpath(file): file for file in found}
    return [file for file in files.values() if file.suffix.lower() != ".mpc" or len(files) == 1]


def as_list(paths: Paths) -> list[str | os.PathLike[str]]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def programs_beside(paths: Paths, files: Iterable[Path]) -> list[Path]:
    """Return what may be Med-PC programs: within `paths`, beside the `files`, or a folder up."""
    named = [Path(name).expanduser() for name in as_list(paths)]
    folders = {folder for file in files for folder in file.absolute().parents[:2]}
    found = [*named, *(file for path in named for file in sorted(path.rglob("*")))]
    found += [file for folder in sorted(folders, reverse=True) for file in sorted(folder.glob("*"))]
    return list({f.resolve(): f for f in found if f.suffix.lower() in (".mpc", ".txt")}.values())


def _named_by(path: Path) -> list[Path]:
    if path.exists():
        entries = [path]
    elif not (entries := _wanted(_matching(path))):
        raise ValueError("no such file or folder")
    found = [file for entry in entries for file in _under(entry, set(), 0)]
    parts = [file for file in found if file.suffix == ".part"]
    swept = set(filter(_is_of_a_sweep, found))
    results = set() if path.is_file() else set(filter(_is_a_result, found))
    files = list(_standing_for([f for f in found if f not in swept and f not in results]))
    if swept and not files:
        raise ValueError(
            "is a sweep, which holds no logs: its results are in sweep.csv, and `chamber run` "
            "writes logs"
        )
    if not files:
        cause = "is unfinished: it is still being written, or was killed"
        raise ValueError(cause if parts else "holds no logs")
    if parts:
        more = f" and {len(parts) - 1:,} more" if parts[1:] else ""
        warnings.warn(
            f"{parts[0]}{more}: left out: it is still being written, or was killed", stacklevel=2
        )
    return files


def _matching(pattern: Path) -> Iterator[Path]:
    """Find the paths that a glob matches.

    The folders above it are taken as they are, even with [ in their names.
    """
    root = next((folder for folder in pattern.parents if folder.is_dir()), Path())
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return (root / name for name in names)


def _under(path: Path, visited: set[Path], depth: int) -> Iterator[Path]:
    """Yield the file itself, or all files under the folder but conversions made from them."""
    if not path.is_dir():
        yield path
    elif depth > DEEPEST:
        raise InputError(f"{path}: is over the limit of {DEEPEST} folders within folders")
    elif (real := path.resolve()) not in visited:
        visited.update([real, *real.parents] if depth == 0 else [real])  # a link may lead back up
        with blaming(path):
            entries = _wanted(path.iterdir())
        derived = [entry for entry in entries if _is_derived(entry)]
        for entry in entries:
            if entry in derived and derived != entries:
                warnings.warn(
                    f"{entry}: left out, as a conversion; name it to read it",
                    stacklevel=2,
                )
            else:
                yield from _under(entry, visited, depth + 1)


def _is_derived(path: Path) -> bool:
    """Whether it is a folder that `convert` wrote, or the one in which it makes those."""
    return path.is_dir() and (
        (path / write_tables.INDEX).exists() or any(path.glob("conversion_????-??-??_*"))
    )


def _is_a_result(file: Path) -> bool:
    """Whether it is a table that `analyze`, `fit`, `recover` or `reproduce` wrote."""
    if file.suffix != ".csv" or file.with_suffix(".json").exists():
        return False
    if file.name.startswith(_PAPERS):
        return file.with_suffix(".png").exists()
    if not any(file.with_name(name).exists() for name in _RESULTS):
        return False
    with file.open(encoding="utf-8", errors="replace") as stream:
        names = stream.readline(2**16)
    # We quote every name, which a spreadsheet does not. No result is a table of trials.
    has_trials = '"choice"' in names.lower() and '"rewarded"' in names.lower()
    return bool(re.fullmatch(r'("[^"]+",?)+\n', names)) and not has_trials


def _is_of_a_sweep(file: Path) -> bool:
    return file.name.startswith(("sweep.csv", *_SWEEP)) and any(
        file.with_name(name).exists() for name in _SWEEP
    )


def _wanted(paths: Iterable[Path]) -> list[Path]:
    return sorted((path for path in paths if not _is_no_data(path)), key=str)


def _is_no_data(path: Path) -> bool:
    name, suffix = path.name.lower(), path.suffix.lower()
    if name.startswith((".", "~$", "readme", "__pycache__")):
        return True
    named_by_medpc = name.startswith("!") or "subject " in name  # such as "Subject 12.M"
    return suffix in _NO_DATA and not ((named_by_medpc and len(suffix) < 4) or path.is_dir())


def _standing_for(files: list[Path]) -> Iterator[Path]:
    present = set(files)
    for file in files:
        if file.suffix == ".part":
            continue
        if (
            file.stem in write_tables.TABLES
            and (index := file.with_name(write_tables.INDEX)).exists()
        ):
            yield index
        elif file.suffix == ".medpc" and file.with_suffix(".csv") in present:
            continue  # a program's own data file, beside the log of the same session
        elif file.suffix in (".json", ".medpc") and file.with_suffix(".csv.part") in present:
            continue  # these are renamed a moment before their log
        elif file.suffix == ".json" and (log := file.with_suffix(".csv")).exists():
            yield log
        else:
            yield file
