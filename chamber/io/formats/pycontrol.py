"""Reads pyControl's data files: `.txt` of version 1, `.tsv` of 2, and `.pycontrol.zip` of 3."""

import io
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from math import inf, isfinite
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json

from chamber.core.events import CODE, FREE, PECK, REWARD, SESSION_END, STATE, TRIAL_START, VARIABLE
from chamber.io.files import NO_LINE_BREAK, content_of, member_of
from chamber.io.header import Header
from chamber.io.log import LATEST
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import COLUMNS, Meaning, Recording

COLUMNS_OF_TSV = ("time", "type", "subtype", "content"), ("time", "kind", "name", "value_json")
"""Of version 2, and of version 3."""

_VERSION_1 = re.compile(rb"\W*+I [\w ]+:")
_VERSION_2 = re.compile(rb"\W*+time\ttype\tsubtype\tcontent\s")
_VERSION_3 = re.compile(rb"\W*+time\tkind\tname\tvalue_json\tsource\s")
_BUNDLE, _EVENTS_IN_BUNDLE = ".pycontrol.zip", "data/events.tsv"
_PAIR = re.compile(r"([^\W\d][^\s:=,]*) ?[:=] ?([^\s:=,]+),?\s*")
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_BY_HAND = "by hand"
_AT_ONCE = 0.005
"""Seconds within which a task answers an event."""

_Word = tuple[int, str, Any]
"""A kind of event, its name, and its value or None."""


def is_pycontrol(file: Path, start: bytes) -> bool:
    versions = _VERSION_1, _VERSION_2, _VERSION_3
    return file.name.endswith(_BUNDLE) or any(each.match(start) for each in versions)


def read_session(file: Path) -> Session:
    """Read a file's one session. A fault is a ValueError that gives the line."""
    is_bundle = file.name.endswith(_BUNDLE)
    content = member_of(file, _EVENTS_IN_BUNDLE) if is_bundle else content_of(file)
    session: Session = _Version1()
    if not _VERSION_1.match(content):
        session = _Version2() if _VERSION_2.match(content) else _Version3()
    # Version 1 wrote in the computer's own code page.
    lines, line = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "backslashreplace"), ""
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                session.take(line.rstrip("\n"))
        except ValueError, OverflowError:
            shown = line.rstrip("\n")[:60]
            raise ValueError(f"line {number}: '{shown}' is damaged or cut off") from None
    session.check_whole(line)
    return session


class Session:
    """What a file of any version holds."""

    def __init__(self) -> None:
        self.info: dict[str, str] = {}
        self.settings: dict[str, dict[str, Any]] = {"run_start": {}, "run_end": {}}
        self.messages: list[str] = []
        self.start: datetime | None = None
        self.crashed = False
        self.in_message = False
        """Prints, warnings and errors may run over several lines."""
        self.times: list[float] = []
        self.codes: list[int] = []
        self.words: dict[_Word, int] = {}
        self.together: list[int] = []
        """For each row, the first row of those that were printed with it."""

    def take(self, line: str) -> None:
        raise NotImplementedError

    def check_whole(self, last_line: str) -> None:
        if "end_time" not in self.info and not (self.crashed and last_line.endswith("\n")):
            raise ValueError(
                "is cut off: it has no end_time line (if the run was killed and you want what "
                "there is, add the line: its last time, info, end_time, with tabs between)"
            )

    def add(
        self, time: float, kind: int, name: str, value: Any = None, joins: bool = False
    ) -> None:
        if not (abs(time) < LATEST and name):
            raise ValueError
        self.together.append(self.together[-1] if joins else len(self.times))
        self.times.append(time)
        self.codes.append(self.words.setdefault((kind, name, value), len(self.words)))

    def add_info(self, time: str, name: str, text: str) -> None:
        self.info[name] = text
        if name == "start_time":
            self.start = datetime.fromisoformat(text).replace(tzinfo=UTC)
        elif name == "end_time":
            self.add(float(time), CODE, name)

    def add_message(self, kind: str, text: str) -> None:
        self.messages.append(f"{kind}: {text}")
        self.crashed |= kind == "error"

    def add_settings(self, when: str, values: dict[str, Any]) -> None:
        # NaN and infinity become text, which a header's JSON can hold.
        self.settings[when] |= json.loads(json.dumps(values), parse_constant=str)

    def add_print(self, time: float, text: str) -> None:
        """Add a line that the task printed, as variables if it is JSON or `name:value` pairs."""
        text = text.strip()
        try:
            values = _table(text)
        except ValueError:
            values = _pairs(text)
        if values:
            self.add_variables(time, values)
        elif text:
            self.add(time, VARIABLE, text)

    def add_variables(self, time: float, values: dict[str, Any], joins: bool = False) -> None:
        for place, (name, value) in enumerate(values.items()):
            self.add(time, VARIABLE, name, _value(value), joins or place > 0)

    def add_by_hand(self, time: float, act: str, values: dict[str, Any]) -> None:
        """Add variables that the experimenter looked at or set, as plain codes and not as data."""
        if not abs(time) < LATEST:  # a wild time spoils nothing that the animal did
            self.add_message(f"{act} at {time} s", json.dumps(values))
            return
        for name, value in values.items():
            self.add(time, CODE, f"{act} {name}", _value(value))

    @property
    def header(self) -> Header:
        return {
            "synthetic": False,
            "subject": self.info.get("subject_id", ""),
            "start": self.start.isoformat() if self.start else None,
            "pycontrol": self.info | self.settings,
            "comments": self.messages,
        }

    def recording(self, data: Data) -> Recording:
        spellings = {code: _spelt(code) for code in data.codes}
        legend = {"end_time": (Meaning(SESSION_END),)} | {
            spellings[code]: meant for code, meant in data.legend.items()
        }
        plain = [_plain(*word) for word in self.words]
        meant = [
            _meant(row, legend.get((name, value)) or legend.get(name, ()))
            for row, (_, name, value) in zip(plain, self.words, strict=True)
        ]
        used = {word for _, name, value in self.words for word in (name, (name, value))}
        found = {code for code, word in spellings.items() if word in used}
        # Variables that are printed together have no order, so one that starts a trial goes first.
        follows = np.array([Meaning(TRIAL_START) not in rows for rows in meant], bool)
        codes = np.array(self.codes, int)
        order = np.lexsort((follows[codes], self.together))
        times, codes = np.array(self.times)[order], codes[order]
        codes = codes + len(plain) * self._follow_a_hand(times, codes)
        return Recording(self.header, times, codes, plain * 2, meant + _as_free(meant), found)

    def _follow_a_hand(self, times: Any, codes: Any) -> Any:
        """Whether each row comes at once after an event that the experimenter sent."""
        by_hand = np.array([value == _BY_HAND for *_, value in self.words], bool)[codes]
        return times - np.maximum.accumulate(np.where(by_hand, times, -inf)) <= _AT_ONCE


class _Version1(Session):
    """Times are milliseconds, and events and states go by their numbers."""

    def __init__(self) -> None:
        super().__init__()
        self.names: dict[int, tuple[int, str]] = {}

    def take(self, line: str) -> None:
        kind, _, rest = line.partition(" ")
        if kind == "D":
            time, number = map(int, rest.split())
            if number not in self.names:
                raise ValueError
            self.add(time / 1000, *self.names[number])
        elif kind == "I":
            self._take_information(rest)
        elif kind in ("S", "E"):
            for name, number in _table(rest.replace("'", '"')).items():
                self.names[int(str(number))] = STATE if kind == "S" else CODE, name
        elif kind == "P":
            milliseconds, _, text = rest.partition(" ")
            self.add_print(int(milliseconds) / 1000, text)
        elif kind == "V":
            self._take_variable(rest)
        elif line.startswith("!") or self.in_message:
            self.messages.append(line)
            self.crashed |= line.startswith("!")
        else:
            raise ValueError
        self.in_message = kind not in ("D", "I", "S", "E", "V")

    def _take_information(self, text: str) -> None:
        label, _, value = text.partition(":")
        name = "_".join(label.lower().split())
        self.info[name] = value.strip()
        if name == "start_date":
            self.start = datetime.fromisoformat(value.strip().replace("/", "-"))

    def _take_variable(self, text: str) -> None:
        """Read a variable's line, as a setting or as one that was looked at or set in mid-run.

        Its time is 0 before the run, and -1 after it.
        """
        milliseconds, name, value = text.split(" ", 2)
        if (time := int(milliseconds) / 1000) > 0:
            self.add_by_hand(time, "get or set", {name: value})
        else:
            self.settings["run_end" if time else "run_start"][name] = _value(value)

    def check_whole(self, last_line: str) -> None:
        """Refuse a file that is cut off in its last line, or before its first event.

        pyControl ends every line but errors, and those that it writes after the run.
        """
        if not (last_line.endswith("\n") or last_line.startswith("V -1") or self.crashed):
            raise ValueError(NO_LINE_BREAK)
        if not (self.times or self.crashed):
            raise ValueError("is cut off before its first event")


class _Version2(Session):
    def take(self, line: str) -> None:
        time, kind, subtype, content = [*line.split("\t", 3), "", "", ""][:4]
        if _QUOTED.fullmatch(content):  # as a spreadsheet saves it again
            content = content[1:-1].replace('""', '"')
        if kind in ("warning", "error"):
            self.add_message(kind, content)
        elif kind == "event" and subtype in ("user", "api"):
            self.add(float(time), CODE, content.strip(), _BY_HAND)
        elif kind in ("event", "state"):
            self.add(float(time), CODE if kind == "event" else STATE, content.strip())
        elif kind == "info":
            self.add_info(time, subtype, content.strip())
        elif kind == "variable" and subtype in self.settings:
            self.add_settings(subtype, _table(content))
        elif kind == "variable" and subtype in ("get", "set", "user_set", "api_set"):
            self.add_by_hand(float(time), subtype, _table(content))
        elif kind == "variable":
            self.add_variables(float(time), _table(content))
        elif kind == "print" and subtype == "user":
            self.add_message(f"note at {time} s", content)
        elif kind == "print":
            self.add_print(float(time), content)
        elif self.in_message and not re.match(r"[\d.]+\t", line):
            self.messages[-1] += f"\n{line}"
            return
        elif kind != "type":
            raise ValueError
        self.in_message = kind in ("warning", "error") or (kind, subtype) == ("print", "user")


class _Version3(Session):
    """Each variable has a row of its own, and each value is JSON."""

    last_variable: str | None = None
    """The time of the row before, if that was a variable's."""

    def take(self, line: str) -> None:
        time, kind, name, text, source = [*line.split("\t"), "", "", ""][:5]
        if kind == "kind":
            return
        is_bare = kind == "info" and not text.startswith('"')  # a spreadsheet drops the quotes
        value = text if is_bare else from_json(text or "null")
        by_hand = source.strip() in ("operator", "task_handler")
        if kind in ("event", "state"):
            self.add(
                float(time), STATE if kind == "state" else CODE, name, _BY_HAND if by_hand else None
            )
        elif kind == "info":
            self.add_info(time, name, str(value))
        elif kind == "variable" and name in self.settings:
            self.add_settings(name, _table(text))
        elif kind == "variable" and by_hand:
            self.add_by_hand(float(time), "set", {name: value})
        elif kind in ("variable", "log") and name:
            values = {name: value} | (value if kind == "log" and isinstance(value, dict) else {})
            self.add_variables(float(time), values, self.last_variable == time)
        elif kind == "print" and source == "operator":
            self.add_message(f"note at {time} s", str(value))
        elif kind in ("print", "log"):
            self.add_print(float(time), value if isinstance(value, str) else text)
        elif kind in ("warning", "error", "threshold"):
            self.add_message(kind, f"{name} {value}".strip())
        elif kind != "status":
            raise ValueError
        is_data = kind in ("variable", "log") and name not in ("", *self.settings) and not by_hand
        self.last_variable = time if is_data and self.times else None


def _spelt(code: str) -> Any:
    """Parse a rig file's code into a name, or a name and a value."""
    name, equals, value = code.partition("=")
    return (name.strip(), _value(value.strip())) if equals else code


def _table(text: str) -> dict[str, Any]:
    if not isinstance(table := from_json(text), dict):
        raise ValueError
    return table


def _pairs(text: str) -> dict[str, str]:
    """Parse a text of `name:value` pairs. A text with anything else in it gives none."""
    pairs, at = {}, 0
    while pair := _PAIR.match(text, at):
        pairs[pair[1]] = pair[2]
        at = pair.end()
    return pairs if at == len(text) else {}


def _value(value: Any) -> float | str:
    """Convert a value to a number, with true as 1 and false as 0, or else to text."""
    text = value if isinstance(value, str) else json.dumps(value)
    with suppress(ValueError):
        if isfinite(number := float({"true": "1", "false": "0"}.get(text.lower(), text))):
            return number
    return text


def _plain(kind: int, name: str, value: Any) -> Meaning:
    if isinstance(value, float):
        return Meaning(kind, None, f"task_{name}" if name in COLUMNS else name, value)
    return Meaning(kind, None, name if value is None else f"{name}={value}")


def _meant(plain: Meaning, meant: tuple[Meaning, ...]) -> tuple[Meaning, ...]:
    """Return the events to log for a code. A state or variable stays beside what it means."""
    meant = tuple(
        row._replace(value=plain.value) if row.event == VARIABLE and row.value is None else row
        for row in meant
    )
    if plain.event == CODE and str(plain.detail).endswith(f"={_BY_HAND}"):
        return tuple(row for row in meant if row.event != PECK)  # it was not the animal's
    return meant if plain.event == CODE else (*meant, plain)


def _as_free(meant: list[tuple[Meaning, ...]]) -> list[tuple[Meaning, ...]]:
    """Return the same meanings, with all food marked as free: earned by no response."""
    return [
        tuple(row._replace(key=None, detail=FREE) if row.event == REWARD else row for row in rows)
        for rows in meant
    ]
