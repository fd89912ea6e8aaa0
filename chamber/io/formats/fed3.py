"""Reads the CSV file of a FED3, a feeder with two nose pokes. It needs no rig file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from math import isnan, nan
from operator import eq
from pathlib import Path
from statistics import median

import numpy as np

from chamber.core.events import CODE, FREE, PECK, REWARD, TRIAL_START, VARIABLE
from chamber.core.tape import Floats
from chamber.io.formats import dates
from chamber.io.formats.book import Book
from chamber.io.formats.recordings import log_of
from chamber.io.formats.sheet import Sheet, folded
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
_LONGEST_TIMED = 60.0
"""Seconds for which the device times a pellet that lies in the well."""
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
    times = np.maximum.accumulate(time - time[0])
    rows = _events(sheet, times)
    words = _words(sheet, rows, times, is_free)
    recording = replace(
        words.recording(header, set()), duration=data.duration or float(np.ptp(time))
    )
    log = log_of(file, recording, replace(data, codes=_CODES))
    log.understood, log.unnamed = None, {}
    counted = np.diff(sheet.numbers("pellet_count"))
    if counted[counted > 0].sum() > [name.lower() for _, name in rows].count("pellet"):
        line = sheet.lines[int(np.nanargmax(counted)) + 1]
        cause = f"has a jump in its pellet count, at line {line}: were rows or cells lost?"
        log.doubts.append(cause)
    if len(time) > 10 and not (time % 60).any():
        log.doubts.append("has its times in whole minutes: a spreadsheet has dropped the seconds")
    return log


def _device(file: Path, about: dict[str, str]) -> str:
    """Return the device's name. Labs that leave every number at 0 rename the files."""
    if named := re.match(r"FED\d{3}(?=_)", file.name):
        return named[0]
    return f"FED{folded(about['device_number']):0>3}" if "device_number" in about else ""


def _events(sheet: Sheet, times: Floats) -> list[tuple[int, str]]:
    """List each event's row and name. Early versions say only "Poke", or nothing: the counts tell.

    They also log a poke as any other while a pellet is due or waiting. It is named here as later
    versions name it.
    """
    rises = {
        name: np.diff(sheet.numbers(column), prepend=0) > 0
        for name, column in zip(_CODES, NEEDED[1:], strict=True)
    }
    blank = [""] * len(sheet.lines)
    active = [cell.title() for cell in sheet.columns.get("active_poke", blank)]
    events: list[tuple[int, str]] = []
    early = set[int]()  # places among the events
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
    for earner, pellet in _earners(sheet, events, active, times) if early else ():
        for late in early.intersection(range(earner + 1, pellet)):
            events[late] = events[late][0], f"{events[late][1]}DuringDispense"
    return events


def _earners(
    sheet: Sheet, events: list[tuple[int, str]], active: list[str], times: Floats
) -> Iterator[tuple[int, int]]:
    """Yield the places among `events` of each poke that earned a pellet, and of that pellet.

    It is the poke that completed the ratio, if most pellets show that the file's ratio was in
    force. Otherwise it is the last active poke before the pellet began to wait.
    """
    pellets = [at for at, (_, name) in enumerate(events) if name.lower() == "pellet"]
    runs = [
        [at for at in range(before + 1, pellet) if events[at][1] == active[events[at][0]]]
        for before, pellet in pairwise([-1, *pellets])
    ]
    ratios = [_number(sheet, "fr", events[run[0]][0]) if run else nan for run in runs]
    is_ratio = 4 * sum(map(eq, map(len, runs), ratios, strict=True)) >= 3 * len(runs)
    for pellet, run, ratio in zip(pellets, runs, ratios, strict=True):
        row = events[pellet][0]
        dropped = times[row] - _number(sheet, "retrieval_time", row) + 1  # times are whole seconds
        if is_ratio and ratio >= 1:
            run = run[: int(ratio)]
        if run := [at for at in run if not times[events[at][0]] > dropped] or run:
            yield run[-1], pellet


def _retrieval_times(
    sheet: Sheet, events: list[tuple[int, str]], times: Floats
) -> dict[int, float]:
    """Return, by its row, how long each pellet lay.

    The device times only a minute, and then prints "Timed_out". Such a pellet lay from the poke
    that earned it until it was taken, less the time that the others took to drop.
    """
    waits, last = {}, nan
    for row, name in events:
        if name.lower() == "pellet":
            waits[row], last = times[row] - last, nan
        elif name.lower() in _SIDES:
            last = times[row]
    lay = {row: _number(sheet, "retrieval_time", row) for row in waits}
    drops = [drop for row in waits if (drop := waits[row] - lay[row]) >= 0]
    usual = median(drops or [0])
    for row, wait in waits.items():
        if isnan(lay[row]) and wait > _LONGEST_TIMED and "retrieval_time" in sheet.columns:
            lay[row] = round(max(_LONGEST_TIMED, wait - usual), 2)
    return lay


def _words(sheet: Sheet, events: list[tuple[int, str]], times: Floats, is_free: bool) -> Words:
    """Translate a FED3's rows into events.

    Each poke that the program heeded is a trial, and earns a pellet if that is the next.
    """
    words, earner = Words(), None
    causes = [each for each in events if not is_free or each[1].lower() == "pellet"]
    lay = _retrieval_times(sheet, causes, times)
    for row, name in events:
        plain, event, time = Meaning(CODE, detail=name), name.lower(), float(times[row])
        # Some versions print "LefinTimeOut".
        side = next((side for side in _SIDES if event.startswith(side[:3])), None)
        if event == side:
            words.add(time, plain, (Meaning(TRIAL_START), Meaning(PECK, side, name, 1.0)))
            for setting in (each for each in _SETTINGS if each in sheet.columns):
                if (cell := sheet.columns[setting][row].lower()) in _SIDES:
                    _note(words, time, f"{setting}={cell}", 1.0)
                else:
                    _note(words, time, setting, _number(sheet, setting, row))
            earner = None if is_free else side
        elif side:
            words.add(time, plain, (Meaning(PECK, side, name, 0.0),))
        elif event == "pellet":
            words.add(time, plain, (Meaning(REWARD, earner, name if earner else FREE, 1.0),))
            _note(words, time, "retrieval_time", lay[row])
            earner = None
        else:
            words.add(time, plain, ())
    return words


def _note(words: Words, time: float, name: str, value: float) -> None:
    if not isnan(value):
        note = Meaning(VARIABLE, None, name, float(value))
        words.add(time, note, (note,))


def _number(sheet: Sheet, name: str, row: int) -> float:
    """Return a cell's number, or NaN if it has a word or the column is missing."""
    cell = sheet.columns[name][row].replace(",", ".") if name in sheet.columns else ""
    return float(cell) if cell.replace(".", "", 1).isdecimal() else nan
