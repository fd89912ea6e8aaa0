"""Reads the CSV file of a FED3, a feeder with two nose pokes. It needs no rig file."""

import re
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np

from chamber.core.events import CODE, FREE, PECK, REWARD, TRIAL_START, VARIABLE
from chamber.io.formats import dates
from chamber.io.formats.book import Book
from chamber.io.formats.recordings import log_of
from chamber.io.formats.sheet import MISSING, Sheet, folded
from chamber.io.header import Header
from chamber.io.log import Log
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import Meaning, Words
from chamber.io.unread import NotALog

_TIME = "mm:dd:yyyy_hh:mm:ss"
_SIDES = "left", "right"
NEEDED = (_TIME, "left_poke_count", "right_poke_count", "pellet_count")
_ABOUT = "library_version", "session_type", "device_number"
_SETTINGS = "fr", "prob_left", "prob_right", "active_poke", "high_prob_poke"
"""Columns that become variables of each trial."""
_FREE_FEEDING = "free", "timed"
"""How the names of the device's own programs begin, in which no poke earns a pellet."""
_CODES = {"Left": "peck left", "Right": "peck right", "Pellet": "reward"}


def logs_in(book: Book, file: Path, data: Data) -> list[Log]:
    """Return a FED3 file's one session, or nothing if the file is no FED3's."""
    sheets = book.sheets(NEEDED, {"event", "retrieval_time", *_ABOUT, *_SETTINGS})
    return [_log(sheet, file, data) for sheet in sheets]


def _log(sheet: Sheet, file: Path, data: Data) -> Log:
    if not sheet.lines:
        raise NotALog("is a FED3 file with no events")
    time = dates.clock_seconds(sheet, _TIME, "month first")
    sheet.refuse(_TIME, np.isnan(time), "is empty")
    cause = "is earlier than the row above: were the rows sorted, or the clock set again?"
    sheet.refuse(_TIME, np.diff(time, prepend=time[0]) < -1, cause)
    about = {name: sheet.columns[name][0] for name in _ABOUT if name in sheet.columns}
    header: Header = {
        "synthetic": False,
        "subject": _device(file, about),
        "start": (dates.EPOCH + timedelta(seconds=time[0])).isoformat(),
        "fed3": about,
    }
    is_free = about.get("session_type", "").lower().startswith(_FREE_FEEDING)
    rows = _events(sheet)
    words = _words(sheet, rows, np.maximum.accumulate(time - time[0]).tolist(), is_free)
    recording = replace(
        words.recording(header, set()), duration=data.duration or float(np.ptp(time))
    )
    log = log_of(file, recording, replace(data, codes=_CODES))
    log.understood, log.unnamed = None, {}
    counted = np.diff(sheet.numbers("pellet_count"))
    if counted[counted > 0].sum() > [name.lower() for _, name in rows].count("pellet"):
        log.doubts.append("counts more pellets than it has rows for: were rows lost or removed?")
    if len(time) > 10 and not (time % 60).any():
        log.doubts.append("has its times in whole minutes: a spreadsheet has dropped the seconds")
    return log


def _device(file: Path, about: dict[str, str]) -> str:
    """Return the device's name. Labs that leave every number at 0 rename the files."""
    if named := re.match(r"FED\d{3}(?=_)", file.name):
        return named[0]
    return f"FED{folded(about['device_number']):0>3}" if "device_number" in about else ""


def _events(sheet: Sheet) -> list[tuple[int, str]]:
    """List each event's row and name. Early versions say only "Poke", or nothing: the counts tell.

    They also log a poke during the motor's turn as any other. It is named here as later ones do.
    """
    rises = {
        name: np.diff(sheet.numbers(column), prepend=0) > 0
        for name, column in zip(_CODES, NEEDED[1:], strict=True)
    }
    blank = [""] * len(sheet.lines)
    active = [cell.title() for cell in sheet.columns.get("active_poke", blank)]
    events: list[tuple[int, str]] = []
    early, earner = set[int](), -1  # places among the events
    for row, name in enumerate(sheet.columns.get("event", blank)):
        risen = [each for each in rises if rises[each][row]]
        pokes = sorted(set(risen) - {"Pellet"}, key=lambda side: (side == active[row], side))
        if name.lower() not in ("poke", "") or not risen:
            events.append((row, name or "none"))
        elif pokes and (name or "Pellet" not in risen):
            early.update(range(len(events), len(events) + len(pokes)))
            events += [(row, side) for side in pokes]
        else:
            events.append((row, "Pellet"))
        if events[-1][1] == active[row]:
            earner = len(events) - 1
        elif events[-1][1].lower() == "pellet":
            for late in early.intersection(range(earner + 1, len(events)) if earner >= 0 else ()):
                events[late] = events[late][0], f"{events[late][1]}DuringDispense"
            earner = -1
    return events


def _words(sheet: Sheet, events: list[tuple[int, str]], times: list[float], is_free: bool) -> Words:
    """Translate a FED3's rows into events.

    Each poke that the program heeded is a trial, and earns a pellet if that is the next.
    """
    words, earner = Words(), None
    for row, name in events:
        plain, event, time = Meaning(CODE, detail=name), name.lower(), times[row]
        # Some versions print "LefinTimeOut".
        side = next((side for side in _SIDES if event.startswith(side[:3])), None)
        if event == side:
            words.add(time, plain, (Meaning(TRIAL_START), Meaning(PECK, side, name, 1.0)))
            _note(words, time, sheet, row, _SETTINGS)
            earner = None if is_free else side
        elif side:
            words.add(time, plain, (Meaning(PECK, side, name, 0.0),))
        elif event == "pellet":
            words.add(time, plain, (Meaning(REWARD, earner, name if earner else FREE, 1.0),))
            _note(words, time, sheet, row, ("retrieval_time",))
            earner = None
        else:
            words.add(time, plain, ())
    return words


def _note(words: Words, time: float, sheet: Sheet, row: int, names: tuple[str, ...]) -> None:
    for name in names:
        cell = sheet.columns[name][row].lower() if name in sheet.columns else ""
        if cell in _SIDES:
            note = Meaning(VARIABLE, None, f"{name}={cell}", 1.0)
        elif cell not in MISSING and cell.replace(",", ".").replace(".", "", 1).isdecimal():
            note = Meaning(VARIABLE, None, name, float(cell.replace(",", ".")))
        else:
            continue
        words.add(time, note, (note,))
