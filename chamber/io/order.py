"""Numbers and sorts sessions, and sees that none counts twice or under another's name."""

import json
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from chamber.config.errors import InputError, spelt_twice
from chamber.core.events import SESSION_END
from chamber.io.header import Header, box_of, start_of
from chamber.io.log import Log
from chamber.io.unread import Unread, Why

_Sessions = Sequence[tuple[Path, Header]]


def as_counted(name: object) -> list[Any]:
    """Return a key that sorts names as people count: bird-2 before bird-10."""
    parts = re.split(r"(\d{1,18})", str(name))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def in_order(sessions: _Sessions) -> list[int]:
    """Return the sessions' indexes in order of subject and session.

    A real rig's sessions are first numbered by their starts.
    """
    files = {header["subject"]: file for file, header in sessions}
    if twins := spelt_twice(files):
        raise InputError(
            f"{files[twins[1]]}: the subject '{twins[1]}' is spelt '{twins[0]}' in "
            f"{files[twins[0]]}: spell it one way, or read them apart"
        )
    number_by_start(sessions)
    seen: dict[tuple[str, int], Path] = {}
    for file, header in sessions:
        subject, session = key = header["subject"], header["session"]
        if key in seen:
            raise InputError(
                f"{file} and {seen[key]} both hold session {session} of '{subject}': "
                "read them apart"
            )
        seen[key] = file
    keys = [(as_counted(subject), subject, session) for subject, session in seen]
    return sorted(range(len(keys)), key=keys.__getitem__)


def join_protocols(headers: Sequence[Header]) -> None:
    """Make one history of a named, simulated bird's sessions under several protocols.

    Where their numbers overlap, each protocol's follow those of the one that was read before it.
    Phases that share a name are told apart by their protocol's place.
    """
    birds = defaultdict[str, dict[str, list[Header]]](dict)
    for header in headers:
        if header.get("protocol") and not re.fullmatch(r"bird-\d+", header["subject"]):
            birds[header["subject"]].setdefault(json.dumps(header["protocol"]), []).append(header)
    for studies in (list(own.values()) for own in birds.values() if len(own) > 1):
        numbers = [header["session"] for study in studies for header in study]
        if len(set(numbers)) == len(numbers):
            studies.sort(key=lambda study: study[0]["session"])
        else:
            for before, study in pairwise(studies):
                shift = max(h["session"] for h in before) + 1 - min(h["session"] for h in study)
                for header in study if shift > 0 else ():
                    header["session"] += shift
                    if start := start_of(header):
                        header["start"] = (start + timedelta(days=shift)).isoformat()
        names = Counter(name for study in studies for name in {h.get("phase") for h in study})
        for place, study in enumerate(studies, 1):
            for header in (header for header in study if names[header.get("phase")] > 1):
                header["phase"] = f"{header['phase']} (protocol {place})"


def number_by_start(sessions: _Sessions) -> None:
    """Number the sessions that have no number yet by their starts, or else their files' names."""
    sessions = [(file, header) for file, header in sessions if "session" not in header]
    counts: Counter[str] = Counter()
    seen: dict[object, Path] = {}
    for file, header in sorted(sessions, key=lambda s: (s[1]["start"] or "", as_counted(s[0]))):
        counts[header["subject"]] += 1
        header["session"] = counts[header["subject"]]
        if header["start"] and (other := seen.get(_sitting(header))):
            warnings.warn(
                f"{file}: '{header['subject']}' starts at {header['start']} here and in {other}; "
                "both are kept, so remove one if it is a copy",
                stacklevel=2,
            )
        seen[_sitting(header)] = file


def _sitting(header: Header) -> tuple[str, str, str | None]:
    """Return a session's subject, start and box."""
    return header["subject"], header["start"] or "", box_of(header)


def join_spellings(sessions: _Sessions) -> None:
    """Give one name to a subject that was typed into a rig in two ways, as P12 and p12."""
    typed = [(file, header) for file, header in sessions if "session" not in header]
    usual: dict[str, str] = {}
    for name, _ in Counter(header["subject"] for _, header in typed).most_common():
        usual.setdefault(_folded(name), name)
    odd = {h["subject"]: file for file, h in typed if h["subject"] != usual[_folded(h["subject"])]}
    if odd:
        lines = ", ".join(f'"{name}" = "{usual[_folded(name)]}"' for name in odd)
        warnings.warn(
            f"{next(iter(odd.values()))}: a subject with two spellings is taken to be one. To "
            f"confirm that, put subjects = {{{lines}}} in the rig file's [data]",
            stacklevel=2,
        )
    for _, header in typed:
        header["subject"] = usual[_folded(header["subject"])]


def _folded(name: str) -> str:
    return "".join(name.casefold().split())


def distinct(logs: list[Log]) -> list[Log | Unread]:
    """Return the logs without those that a rig saved twice. Any that clash are damaged."""
    _refuse_renamed_copies(logs)
    from_rigs = [log for log in logs if "session" not in log.header and log.header["start"]]
    copies = _earlier_saves(from_rigs)
    clashes = _in_two_boxes_at_once([log for log in from_rigs if id(log) not in copies])
    return [clashes.get(id(log), log) for log in logs if id(log) not in copies]


def _refuse_renamed_copies(logs: list[Log]) -> None:
    """Refuse a log saved again under a new name beside the original: it would count twice."""
    if not any(log.header.get("named_by_file") for log in logs):
        return
    seen: dict[int, Log] = {}
    for log in sorted(logs, key=lambda log: "named_by_file" in log.header):
        other = seen.setdefault(hash(log.events.time.tobytes()), log)
        if other is not log and log.header.get("named_by_file"):
            raise InputError(f"{log.file}: is a copy of {other.file}: read only one of them")


def _earlier_saves(logs: list[Log]) -> set[int]:
    """Return the ids of logs that are backups or mid-run saves of another, and warn of each."""
    fullest: dict[object, Log] = {}
    copies = set()
    for log in sorted(logs, key=lambda log: -log.header["events"]):
        full = fullest.setdefault(_sitting(log.header), log)
        times = _times(log)
        if full is not log and np.array_equal(times, _times(full)[: len(times)]):
            warnings.warn(
                f"{log.file}: the session of '{log.header['subject']}' at {log.header['start']} "
                f"is left out, as a copy or an earlier save of the one in {full.file}",
                stacklevel=2,
            )
            copies.add(id(log))
    return copies


def _times(log: Log) -> Any:
    """Return the events' times, but for the session's end.

    That may be the rig file's `duration`, and no event.
    """
    return log.events.time[log.events.event != SESSION_END]


def _in_two_boxes_at_once(logs: list[Log]) -> dict[int, Unread]:
    """Find, by their ids, the sessions of a mistyped Subject. Either of the two may be wrong."""
    clashes = {}
    for first, second in pairwise(sorted(logs, key=lambda log: _sitting(log.header)[:2])):
        subject, start, box = _sitting(first.header)
        other, later, other_box = _sitting(second.header)
        in_two = (box and other_box and box != other_box) or "fed3" in first.header
        gap = datetime.fromisoformat(later[:19]) - datetime.fromisoformat(start[:19])
        if subject == other and in_two and gap.total_seconds() <= _times(first).max(initial=0):
            here, there = (f"in box {each}" if each else "at a feeder" for each in (box, other_box))
            cure = (
                "correct the Subject line that is wrong" if box else "give the rig file a file_name"
            )
            causes = (
                f"'{subject}' is still here when it starts in {second.file}",
                f"'{subject}' starts {there} at {later}, while still {here} in {first.file}: "
                f"{cure}",
            )
            for log, cause in zip((first, second), causes, strict=True):
                clashes[id(log)] = Unread(str(log.file), cause, Why.DAMAGED)
    return clashes
