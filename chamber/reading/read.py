"""`chamber.read`: tells each file's format from its content, and makes one run of them all."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chamber.errors import InputError
from chamber.events.words import SESSION_END
from chamber.logs import summary, tables
from chamber.logs.columns import EVENT_COLUMNS
from chamber.logs.run import Run
from chamber.logs.spreadsheet import find_header
from chamber.logs.write import FORMAT, Header
from chamber.progress import progress
from chamber.reading import own, trial_sheet
from chamber.reading.find import Paths, data_files
from chamber.reading.logged import LoggedRun, RawRun, TableRun, lead_columns
from chamber.reading.session import Log, merged, split
from chamber.reading.translate import translate
from chamber.rigs import layouts, medpc, pycontrol
from chamber.rigs.meaning import Meaning
from chamber.rigs.recording import Recording
from chamber.rigs.rig import Data, Rig, load_rig

LARGEST_FILE = 4 * 2**30
_START = 2**13
"""The bytes from which a format is told."""


def read(path: Paths, rig: str | Path | Rig | None = None) -> Run:
    """Read a file, a folder, a glob, or a list of them.

    They may be our own logs and conversions, Med-PC or pyControl files, or tables of trials.
    `rig` is the rig file that says what a real rig's codes mean.
    """
    found = _Found(Data() if rig is None else load_rig(rig).data)
    files = data_files(path)
    with progress("Reading", len(files)) as advance:
        for file in files:
            with _blaming(file):
                found.add(file)
            advance(1)
    return found.run()


@contextmanager
def _blaming(place: object) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeError:
        raise InputError(f'{place}: is not UTF-8 text; save it as "CSV UTF-8"') from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from None
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None


@dataclass
class _Found:
    """Sessions with events, sessions with only tables, and Med-PC sessions with no layout."""

    data: Data
    logs: list[Log] = field(default_factory=list)
    tabled: list[tuple[Path, TableRun]] = field(default_factory=list)
    raw: list[tuple[Path, Header, medpc.Session]] = field(default_factory=list)
    understood: bool | None = None
    """Whether any of the rig file's codes has been seen. None until a rig's file is read."""

    def add(self, file: Path) -> None:
        if file.name == summary.INDEX:
            return self._add_tables(file)
        if file.suffix == ".nwb":
            from chamber.reading import nwb

            return self.logs.append(nwb.read_log(file))
        if file.stat().st_size > LARGEST_FILE:
            raise ValueError(f"is over the limit of {LARGEST_FILE // 2**30} GB for one file")
        content = file.read_bytes()
        start = content[:_START]
        text = start.decode("utf-8", "replace")
        if start.startswith(own.FIRST_LINE):
            self.logs.append(own.read_log(file, content))
        elif pycontrol.is_pycontrol(start):
            self._add_recording(file, pycontrol.read_recording(content, self.data))
        elif medpc.is_medpc(start) and not (
            file.suffix.lower() == ".csv" and find_header(text, trial_sheet.NEEDED)
        ):
            self._add_medpc(file, medpc.read_sessions(content))
        elif find_header(text, EVENT_COLUMNS):
            self.logs.append(own.read_log(file, content))
        elif find_header(text, trial_sheet.NEEDED):
            self.tabled.append((file, trial_sheet.read_trials(content, file.name, self.data)))
        else:
            raise ValueError(_why_foreign(file, start))

    def _add_tables(self, index: Path) -> None:
        headers, found = summary.read(index)
        if "events" not in found:
            return self.tabled.append((index, TableRun(headers, **found)))
        for header, events in zip(
            headers, split(headers, tables.event_columns(found["events"])), strict=True
        ):
            own.check_events(events)
            self.logs.append(Log(index, own.checked_header(header), events))

    def _add_medpc(self, file: Path, sessions: list[medpc.Session]) -> None:
        for number, session in enumerate(sessions, 1):
            with _blaming(f"{file}: session {number}" if len(sessions) > 1 else file):
                if session.may_go_on:
                    warnings.warn(
                        f"{file}: its last line has no line break: an editor dropped it, or the "
                        f"end of array {list(session.arrays)[-1]} is cut off",
                        stacklevel=2,
                    )
                if self.data.layout:
                    recording = layouts.decode(session, self.data)
                    layouts.check_unit(session, recording.time)
                    self._add_recording(file, recording)
                elif self.data.codes:
                    raise ValueError("is a Med-PC file, so the rig file's [data] needs a layout")
                else:
                    header = {"format": FORMAT, **layouts.header_of(session)}
                    self.raw.append((file, _sourced(header, file), session))

    def _add_recording(self, file: Path, recording: Recording) -> None:
        header, events = translate(recording, self.data)
        self.logs.append(Log(file, _sourced(header, file), events))
        ends = any(row.event == SESSION_END for rows in self.data.legend.values() for row in rows)
        if ends and SESSION_END not in events.event:
            warnings.warn(
                f"{file}: the session of '{header['subject']}' at {header['start']} has no "
                "session_end code: it was stopped early, or the file is cut off",
                stacklevel=2,
            )
        if len(recording.time):
            pairs = zip(recording.meant, recording.plain, strict=True)
            said = (set(meant) - {plain, Meaning(SESSION_END)} for meant, plain in pairs)
            self.understood = self.understood or any(said)

    def run(self) -> Run:
        kinds = {
            "has events": [log.file for log in self.logs],
            "has only tables": [file for file, _ in self.tabled],
            "is a Med-PC file with no rig file": [file for file, *_ in self.raw],
        }
        if len(present := [f"{files[0]} {kind}" for kind, files in kinds.items() if files]) > 1:
            raise InputError(f"{present[0]}, but {present[1]}: read them apart")
        if self.tabled:
            return _stacked(self.tabled)
        if self.raw:
            order = _in_order([(file, header) for file, header, _ in self.raw])
            return RawRun([self.raw[index][1] for index in order], [raw[2] for raw in self.raw])
        if self.understood is False and any(self.data.codes.values()):
            raise InputError(f"{self.logs[-1].file}: has none of the rig file's codes")
        _refuse_copies(self.logs)
        logs = [self.logs[i] for i in _in_order([(log.file, log.header) for log in self.logs])]
        return LoggedRun([log.header for log in logs], merged(logs))


def _why_foreign(file: Path, start: bytes) -> str:
    if not start.strip():
        return "is empty"
    if file.suffix == ".parquet":
        return f"cannot be read without the {summary.INDEX} that `convert` writes beside it"
    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        return 'is a workbook: save its sheet as "CSV UTF-8"'
    if b"\0" in start:
        return "is not UTF-8 text: if it is a log or a table, save it as UTF-8"
    for needed in trial_sheet.NEEDED, EVENT_COLUMNS:
        for name in needed:
            if find_header(start.decode("utf-8", "replace"), set(needed) - {name}):
                return f"has no column named '{name}'"
    return (
        "is not one of our logs, a Med-PC or pyControl file, or a table with the columns "
        f"{', '.join(trial_sheet.NEEDED)}; move it, or name the others with a glob"
    )


def _sourced(header: Header, file: Path) -> Header:
    return header | {"subject": header["subject"] or file.name, "source": file.name}


def _in_order(sessions: list[tuple[Path, Header]]) -> list[int]:
    """Number a real rig's sessions by their starts, and sort all by subject and number."""
    counts: Counter[str] = Counter()
    starts: dict[tuple[Any, ...], Path] = {}
    new = [(file, header) for file, header in sessions if "session" not in header]
    for file, header in sorted(new, key=lambda pair: (pair[1]["start"] or "", _counted(pair[0]))):
        counts[header["subject"]] += 1
        header["session"] = counts[header["subject"]]
        start = header["subject"], header["start"], header.get("medpc", {}).get("Box")
        if header["start"] and start in starts:
            warnings.warn(
                f"{file}: '{start[0]}' starts at {start[1]} here and in {starts[start]}; "
                "both are kept, so remove one if it is a copy",
                stacklevel=2,
            )
        starts[start] = file
    seen: dict[tuple[str, int], Path] = {}
    for file, header in sessions:
        if (key := (header["subject"], header["session"])) in seen:
            raise InputError(
                f"{file} and {seen[key]} both hold session {key[1]} of '{key[0]}': read them apart"
            )
        seen[key] = file
    keys = [(_counted(subject), subject, session) for subject, session in seen]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _counted(name: object) -> list[Any]:
    """Sorts as people count: bird-2 before bird-10."""
    return [int(p) if i % 2 else p for i, p in enumerate(re.split(r"(\d{1,18})", str(name)))]


def _refuse_copies(logs: list[Log]) -> None:
    """A log saved again under a new name, beside the original, would count twice."""
    by_size: dict[int, list[Log]] = {}
    for log in logs:
        by_size.setdefault(log.header["events"], []).append(log)
    for log in logs:
        for other in by_size[log.header["events"]] if log.header.get("named_by_file") else []:
            if other is not log and np.array_equal(other.events.time, log.events.time):
                raise InputError(f"{log.file}: is a copy of {other.file}: read only one of them")


def _stacked(runs: list[tuple[Path, TableRun]]) -> TableRun:
    sessions = [(file, header) for file, run in runs for header in run.headers]
    order = _in_order(sessions)
    if len(runs) == 1:
        return runs[0][1]
    if len({run.record for _, run in runs}) > 1:
        raise InputError(f"{runs[0][0]}: only some of these files have trials: read them apart")
    headers = [sessions[index][1] for index in order]
    subjects = lead_columns(headers)["subject"].categories

    def stack(parts: list[pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat(parts, ignore_index=True)
        for name in parts[0].select_dtypes("category"):
            if all(
                isinstance(getattr(p.get(name), "dtype", 0), pd.CategoricalDtype) for p in parts
            ):
                table[name] = pd.api.types.union_categoricals([part[name] for part in parts])
        table["subject"] = table["subject"].cat.set_categories(subjects)
        return table.sort_values(["subject", "session"], kind="stable", ignore_index=True)

    trials = stack([run.trials for _, run in runs]) if runs[0][1].record == "trials" else None
    return TableRun(headers, stack([run.sessions for _, run in runs]), trials)
