"""Finds the tables of events or trials in a lab's CSV file or workbook, by their headings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from chamber.core.tally import TRIAL_COLUMNS
from chamber.io.formats import event_sheet, fed3, trial_sheet
from chamber.io.formats.book import Book, Headings, listed, names_of, renamed
from chamber.io.formats.format import Format, Found
from chamber.io.formats.sheet import Sheet, find_header
from chamber.io.formats.workbook import Unopened, is_workbook
from chamber.io.rig.file import Data
from chamber.io.rig.file_names import fields_in_name
from chamber.io.unread import NotALog, Unread, damaged

_OF_EVENTS = ("time", "code")
_OF_TRIALS = ("choice", "rewarded")


def _kinds(data: Data) -> Iterator[tuple[Headings, Sequence[str]]]:
    """Yield each kind of table that may be meant: its headings, and the columns that show it."""
    given = data.headings
    of_trials = [name for name in _OF_TRIALS if name in given]
    if "code" in given or not (of_trials or data.layout or not (given or data.codes)):
        unused = set(TRIAL_COLUMNS) - {"trial", "amount"}
        own = {name: heading for name, heading in given.items() if name not in unused}
        for code in [] if "code" in given else ["event"]:
            yield {"code": code, **own}, _OF_EVENTS
        yield own, _OF_EVENTS
    if of_trials or ((given or data.file_name) and "code" not in given):
        own = {name: heading for name, heading in given.items() if name not in _OF_EVENTS}
        start = {"start": given["time"]} if "time" in given and "code" not in given else {}
        yield start | own, of_trials or _OF_TRIALS
    yield {}, trial_sheet.NEEDED


def _needed(headings: Headings, names: Sequence[str]) -> list[str | int]:
    return [part for name in names for part in listed(headings.get(name, name))]


def _matches(file: Path, start: bytes, data: Data) -> bool:
    text = start.decode("utf-8", "replace")
    kinds = [fed3.NEEDED, *(_needed(*kind) for kind in _kinds(data))]
    return is_workbook(file) or any(find_header(text, needed) for needed in kinds)


def _read(file: Path, data: Data) -> list[Found | Unread]:
    try:
        book = Book(file)
    except Unopened as error:
        raise (ValueError if data.headings else NotALog)(str(error)) from None
    if logs := fed3.logs_in(book, file, data):
        return [*logs]
    for headings, names in _kinds(data):
        has_events, known = names == _OF_EVENTS, {*trial_sheet.KNOWN, *names_of(headings)}
        known |= set(event_sheet.KNOWN if names != trial_sheet.NEEDED else ())
        sheets = book.sheets(_needed(headings, names), known, ragged=has_events)
        if sheets := [renamed(sheet, headings) for sheet in sheets if sheet.lines or not sheet.tab]:
            return [each for sheet in sheets for each in _entries(sheet, file, data, has_events)]
    raise NotALog(why_no_table(data))


def _entries(sheet: Sheet, file: Path, data: Data, has_events: bool) -> Sequence[Found | Unread]:
    try:
        sheet = _with_its_name(sheet, file, data)
        if has_events:
            return event_sheet.read_events(sheet, file, data)
        return [trial_sheet.trials_in(sheet, file, data)]
    except ValueError as error:
        return [damaged(f"{file}: tab '{sheet.tab}'" if sheet.tab else str(file), error)]


def _with_its_name(sheet: Sheet, file: Path, data: Data) -> Sheet:
    """Add a column for each thing that the file's name says. With no subject, that is its name."""
    fields = fields_in_name(data.file_name, file, sheet.tab)
    if fields is None and "subject" not in sheet.columns:
        raise ValueError(f'its name does not fit the rig file\'s file_name, "{data.file_name}"')
    added = {name: [text] * len(sheet.lines) for name, text in (fields or {}).items()}
    unnamed = {"subject": [file.stem] * len(sheet.lines)}
    return replace(sheet, columns=unnamed | sheet.columns | added)


def why_no_table(data: Data) -> str:
    """Say why a file with no known headings is passed over."""
    headings, names = next(_kinds(data))
    if data.headings:
        columns = " and ".join(f"'{heading}'" for heading in _needed(headings, names))
        return f"has no table with the columns {columns}"
    return (
        "is not one of our logs or a rig's data file; if it is a table of events or trials, name "
        "its columns in a rig file's [data.headings]"
    )


LAB_TABLE = Format(_matches, _read)
