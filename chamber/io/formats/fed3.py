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
    names = _event_names(sheet)
    words = _words(sheet, names, np.maximum.accumulate(time - time[0]).tolist(), is_free)
    recording = replace(
        words.recording(header, set()), duration=data.duration or float(np.ptp(time))
    )
    log = log_of(file, recording, replace(data, codes=_CODES))
    log.understood, log.unnamed = None, {}
    counted = np.diff(sheet.numbers("pellet_count"))
    if counted[counted > 0].sum() > [name.lower() for name in names].count("pellet"):
        log.doubts.append("counts more pellets than it has rows for: were rows lost or removed?")
    if len(time) > 10 and not (time % 60).any():
        log.doubts.append("has its times in whole minutes: a spreadsheet has dropped the seconds")
    return log


def _device(file: Path, about: dict[str, str]) -> str:
    """Return the device's name. Labs that leave every number at 0 rename the files."""
    if named := re.match(r"FED\d{3}(?=_)", file.name):
        return named[0]
    return f"FED{folded(about['device_number']):0>3}" if "device_number" in about else ""


def _event_names(sheet: Sheet) -> list[str]:
    """Return each row's event. Early versions say only "Poke", or nothing, and the counts tell."""
    rises = {
        name: np.diff(sheet.numbers(column), prepend=0) > 0
        for name, column in zip(_CODES, NEEDED[1:], strict=True)
    }
    names = sheet.columns.get("event", [""] * len(sheet.lines))
    counted = {"poke": ("Left", "Right", "Pellet"), "": ("Pellet", "Left", "Right")}
    return [
        next((each for each in counted.get(name.lower(), ()) if rises[each][row]), name or "none")
        for row, name in enumerate(names)
    ]


def _words(sheet: Sheet, names: list[str], times: list[float], is_free: bool) -> Words:
    """Translate a FED3's rows into events.

    Each poke that the program heeded is a trial, and earns a pellet if that is the next.
    """
    words, earner = Words(), None
    for row, (name, time) in enumerate(zip(names, times, strict=True)):
        plain, event = Meaning(CODE, detail=name), name.lower()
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
