"""A lab's own sheets of subjects and dates: each session's phase and group, and what to discard."""

import re
import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, time
from pathlib import Path

from chamber.config.errors import InputError, near_miss
from chamber.io.files import blaming
from chamber.io.formats.book import Book, has_heading, listed, names_of, renamed
from chamber.io.formats.dates import dates_in
from chamber.io.formats.format import Found, headers_of
from chamber.io.formats.session_labels import numbers_in
from chamber.io.formats.sheet import MISSING, Sheet, folded
from chamber.io.header import Header, start_of
from chamber.io.order import number_by_start
from chamber.io.rig.file import Notes, Rig
from chamber.io.stored_runs import Sessions, Trials
from chamber.io.tables import of_sessions
from chamber.io.unread import Unread, Why

_WHICH = "subject", "date", "from", "to", "session"
_OF_ANIMALS = "species", "strain", "sex", "age", "born"
_FACTS = ("phase", "group", "discard", *_OF_ANIMALS)
_NO = ("0", "no", "n", "false", "f", "keep", *MISSING)
_YES = ("1", "yes", "y", "true", "t", "x")
_SEXES = {"m": "M", "male": "M", "f": "F", "female": "F", "u": "U", "unknown": "U", "?": "U"}
_SPECIES = {"pigeon": "Columba livia", "rat": "Rattus norvegicus", "mouse": "Mus musculus"}
_AGE = re.compile(r"p?(\d+(?:[.,]\d+)?) ?(?:(d|w|m|y)(?:ays?|eeks?|ks?|onths?|os?|ears?|rs?)?)?")
_MOST_NAMED = 10


@dataclass(frozen=True)
class _Row:
    """What one row of a sheet says, and of which sessions."""

    place: str
    subject: str
    """Empty if the row is about every subject."""
    facts: dict[str, str]
    session: int | None
    date: datetime | None
    first: datetime | None
    last: datetime | None

    def is_about(self, header: Header) -> bool:
        if self.session is not None and self.session != header["session"]:
            return False
        if not (self.date or self.first or self.last):
            return True
        if not (start := _local_start(header)):
            raise InputError(
                f"{self.place}: goes by dates, but the sessions of '{header['subject']}' have "
                "none: give the sheet a session column in their place"
            )
        if self.date and self.date.time() != time.min and start.time() != time.min:
            return f"{self.date:%F %H:%M}" == f"{start:%F %H:%M}"
        first, last = self.date or self.first or start, self.date or self.last or start
        return first.date() <= start.date() <= last.date()

    @property
    def rank(self) -> tuple[bool, datetime, bool]:
        """One session outranks many, a later `from` an earlier one, and one subject all."""
        since = self.date or self.first or datetime.min
        return bool(self.date or self.session is not None), since, bool(self.subject)


def _local_start(header: Header) -> datetime | None:
    """Return a session's start by the lab's clock. pyControl logs UTC, but names files by that."""
    start = start_of(header)
    if not (start and start.tzinfo):
        return start
    named = re.search(r"\d{4}-\d\d-\d\d-\d{6}", header.get("source", ""))
    return datetime.strptime(named[0], "%Y-%m-%d-%H%M%S") if named else start.astimezone()


def with_notes(found: list[Found], rig: Rig) -> tuple[list[Found], list[Unread]]:
    """Put the lab's notes into the headers. Return what is kept, and the sessions discarded."""
    notes = rig.notes
    if not (notes.file or notes.species):
        return found, []
    rows = _rows_by_subject(notes, rig)
    sessions = [(each.file, header) for each in found for header in headers_of(each)]
    if any(row.session is not None for own in rows.values() for row in own):
        number_by_start(sessions)
    discarded, idle = {}, {id(row): row for own in rows.values() for row in own}
    for file, header in sessions:
        own = [*rows.get("", []), *rows.get(_spelt(header["subject"]), [])]
        own = [row for row in own if row.is_about(header)]
        facts = _facts(own, header)
        for row in own:
            idle.pop(id(row), None)
        _give(header, {"species": _species(notes.species or "")} | facts)
        if reason := facts.get("discard"):
            place = f"{file}: the session of '{header['subject']}' {_when(header)}"
            discarded[id(header)] = Unread(place, reason, Why.LISTED)
    kept = [header for _, header in sessions if id(header) not in discarded]
    if not kept:
        raise InputError(f"{notes.file[0]}: discards every session")
    _warn_of_gaps(kept, rows, notes)
    _warn_of_idle_discards(set(idle), rows, [header for _, header in sessions])
    left_out = set(discarded)
    found = [part for each in found for part in _without(each, left_out)]
    return found, list(discarded.values())


def _facts(rows: list[_Row], header: Header) -> dict[str, str]:
    """Return what the rows say of one session. Two of equal rank must agree."""
    said: dict[str, _Row] = {}
    for row in sorted(rows, key=lambda row: row.rank):
        for name, text in row.facts.items():
            other = said.get(name)
            if other and other.rank == row.rank and other.facts[name] != text and name != "discard":
                raise InputError(
                    f"{row.place}: gives '{header['subject']}' the {name} '{text}' "
                    f"{_when(header)}, but {other.place} gives '{other.facts[name]}'"
                )
            said[name] = row
    return {name: row.facts[name] for name, row in said.items()}


def _give(header: Header, facts: dict[str, str]) -> None:
    if "phase" in facts:
        header["phase"] = facts["phase"]
    if "group" in facts:
        header["group"] = facts["group"]
    if animal := {name: facts[name] for name in _OF_ANIMALS if facts.get(name)}:
        header["animal"] = header.get("animal", {}) | animal


def _when(header: Header) -> str:
    start = header.get("start")
    return f"at {start}" if start else f"numbered {header.get('session', 1)}"


def _without(found: Found, discarded: set[int]) -> list[Found]:
    headers = [header for header in headers_of(found) if id(header) not in discarded]
    if not (headers and isinstance(found, Sessions)):
        return [found] * len(headers)
    sessions = found.sessions[of_sessions(found.sessions, headers)]
    found = replace(found, headers=headers, sessions=sessions)
    if isinstance(found, Trials):
        found = replace(found, trials=found.trials[of_sessions(found.trials, headers)])
    return [found]


def _warn_of_gaps(headers: list[Header], rows: dict[str, list[_Row]], notes: Notes) -> None:
    """Name the sessions that the notes leave with no phase or group, as a slip in a name does."""
    given = {name for own in rows.values() for row in own for name in row.facts}
    for name in sorted(given & {"phase", "group"}):
        if gaps := [header for header in headers if not header.get(name)]:
            named = ", ".join(f"'{h['subject']}' {_when(h)}" for h in gaps[:_MOST_NAMED])
            warnings.warn(
                f"{', '.join(notes.file)}: gives no {name} to {len(gaps):,} session(s): {named}"
                + " and more" * (len(gaps) > _MOST_NAMED),
                stacklevel=4,
            )


def _warn_of_idle_discards(idle: set[int], rows: dict[str, list[_Row]], read: list[Header]) -> None:
    """Name a discard that fits no session, though it falls among a subject's dates."""
    starts = defaultdict[str, list[str]](list)
    for header in read:
        starts[_spelt(header["subject"])] += filter(None, [header.get("start")])
    for subject, own in rows.items():
        for row in own if starts[subject] else ():
            day = row.date.date().isoformat() if row.date else ""
            among = min(starts[subject])[:10] <= day <= max(starts[subject])[:10]
            if id(row) in idle and "discard" in row.facts and among:
                warnings.warn(f"{row.place}: discards a session that was not found", stacklevel=4)


def _spelt(subject: str) -> str:
    return folded(subject).replace(" ", "")


def _rows_by_subject(notes: Notes, rig: Rig) -> dict[str, list[_Row]]:
    """Read the sheets. Rows that are about every subject are under the empty name."""
    if unknown := set(notes.headings) - {*_WHICH, *_FACTS}:
        hint = near_miss(min(unknown), [*_WHICH, *_FACTS])
        raise InputError(f"the rig file's notes.headings has '{min(unknown)}'; {hint}")
    rows = defaultdict[str, list[_Row]](list)
    notes = replace(notes, dates=notes.dates or rig.data.dates)
    unused = set(notes.headings)
    for file in map(Path, notes.file):
        with blaming(file):
            for sheet in _sheets(file, notes):
                unused -= sheet.columns.keys()
                for row in _rows(sheet, file, notes):
                    rows[row.subject].append(row)
    if unused and notes.file:
        raise InputError(f"{notes.file[0]}: has no column named {notes.headings[min(unused)]!r}")
    return dict(rows)


def _sheets(file: Path, notes: Notes) -> list[Sheet]:
    """Return the tables that name subjects or else dates, and say something about them."""
    book, tabs = Book(file), dict[str, Sheet]()
    for key in "subject", "date", "from":
        needed = listed(notes.headings.get(key, key))
        for sheet in book.sheets(
            needed, {*_WHICH, *_FACTS, *names_of(notes.headings)}, ragged=True
        ):
            own = {name: each for name, each in notes.headings.items() if has_heading(sheet, each)}
            tabs.setdefault(sheet.tab, renamed(sheet, own))
    if sheets := [sheet for sheet in tabs.values() if sheet.columns.keys() & set(_FACTS)]:
        return sheets
    raise ValueError(
        f"needs a subject column, and one of {', '.join(_FACTS)}: give its own names for them "
        "in the rig file's [notes.headings]"
    )


def _rows(sheet: Sheet, file: Path, notes: Notes) -> list[_Row]:
    columns = defaultdict[str, list[str]](lambda: [""] * len(sheet.lines), sheet.columns)
    subjects = sheet.columns.get("subject", ["all"] * len(sheet.lines))
    sheet.refuse("subject", [not name for name in subjects], 'is empty: fill it in, or put "all"')
    for name in "phase", "group":
        sheet.refuse_two_spellings(name)
    numbers = _session_numbers(sheet, columns["session"], columns["date"])
    days = {
        name: dates_in(sheet, name, notes.dates) if name in sheet.columns else {}
        for name in ("date", "from", "to", "born")
    }
    rows = []
    for at, line in enumerate(sheet.lines):
        date, first, last, born = (own.get(columns[name][at]) for name, own in days.items())
        facts = {name: _fact(sheet, name, at, notes) for name in _FACTS if columns[name][at]}
        facts |= {"born": born.date().isoformat()} if born else {}
        place = f"{file}{f', tab {sheet.tab!r}' * bool(sheet.tab)}, line {line}"
        said = {name: text for name, text in facts.items() if text}
        subject = "" if subjects[at].lower() == "all" else _spelt(subjects[at])
        session = None if date else numbers.get(columns["session"][at])
        rows.append(_Row(place, subject, said, session, date, first, last))
    return rows


def _session_numbers(sheet: Sheet, cells: list[str], dates: list[str]) -> dict[str, int]:
    """Return the number of each `session` cell that says which session a row is about."""
    pairs = zip(cells, dates, strict=True)
    used = [cell for cell, date in pairs if not date and cell.lower() not in (*MISSING, "all")]
    if used and not (numbers := numbers_in(used)):
        odd = next((cell for cell in used if not numbers_in([cell])), used[0])
        cause = "should be one session's number: give each a row, and dates a column named date"
        raise sheet.fault("session", cells.index(odd), cause)
    return numbers if used else {}


def _fact(sheet: Sheet, name: str, row: int, notes: Notes) -> str:
    """Return a cell as a header keeps it, which for an animal is as NWB spells it."""
    cell = sheet.columns[name][row]
    word = " ".join(cell.lower().split())
    if name == "discard":
        reason = "is discarded in the lab's notes" + f": {cell}" * (word not in _YES)
        return "" if word in _NO else reason
    if name in _OF_ANIMALS and word in MISSING:
        return ""
    if name == "sex" and word not in _SEXES:
        raise sheet.fault(name, row, "should be M, F or unknown")
    if name == "age":
        age = _AGE.fullmatch(word)
        if not (age and (unit := age[2] or notes.age_unit)):
            cause = 'should be like "90 days" or "2 years"; or put an age_unit in [notes]'
            raise sheet.fault(name, row, cause)
        return f"P{age[1].replace(',', '.')}{unit[0].upper()}"
    return _SEXES[word] if name == "sex" else _species(cell) if name == "species" else cell


def _species(name: str) -> str:
    return _SPECIES.get(name.lower().removesuffix("s"), name.capitalize())
