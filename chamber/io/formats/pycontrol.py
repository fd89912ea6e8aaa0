"""Reads pyControl's data files: `.tsv` from version 2, and `.txt` before it."""

import io
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from math import isfinite
from typing import Any

import numpy as np
from pydantic_core import from_json

from chamber.core.events import CODE, PECK, SESSION_END, STATE, TRIAL_START, VARIABLE
from chamber.io.header import Header
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import COLUMNS, Meaning, Recording

COLUMNS_OF_TSV = ("time", "type", "subtype", "content")

_TSV = re.compile(rb"\W*+time\ttype\tsubtype\tcontent\s")
_TXT = re.compile(rb"\W*+I [\w ]+:")
_PAIR = re.compile(r"([^\W\d][^\s:=,]*) ?[:=] ?([^\s:=,]+),?\s*")
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_FROM_THE_COMPUTER = "user", "api"
_BY_HAND = "by hand"
_LOOKED_AT_OR_SET = "get", "set", "user_set", "api_set"
_LATEST = 1e9
"""Seconds."""


def is_pycontrol(start: bytes) -> bool:
    return bool(_TSV.match(start) or _TXT.match(start))


def read_recording(content: bytes, data: Data) -> Recording:
    """A file's one session. A fault is a ValueError that gives the line."""
    file = _Tsv(data) if _TSV.match(content) else _Txt(data)
    line = ""
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig"), 1):
        try:
            if line.strip():
                file.take(line.rstrip("\n"))
        except (ValueError, OverflowError):
            shown = line.rstrip("\n")[:60]
            raise ValueError(f"line {number}: '{shown}' is damaged or cut off") from None
    file.check_whole(line)
    return file.recording()


class _File:
    """What has been read so far, in either format."""

    def __init__(self, data: Data) -> None:
        self.legend: dict[Any, tuple[Meaning, ...]] = {"end_time": (Meaning(SESSION_END),)}
        self.spellings: dict[str, Any] = {}
        for code, meant in data.legend.items():
            name, equals, value = code.partition("=")
            self.spellings[code] = (name.strip(), _value(value.strip())) if equals else code
            self.legend[self.spellings[code]] = meant
        self.info: dict[str, str] = {}
        self.settings: dict[str, dict[str, Any]] = {"run_start": {}, "run_end": {}}
        self.messages: list[str] = []
        self.start: datetime | None = None
        self.times: list[float] = []
        self.codes: list[int] = []
        self.known: dict[tuple[int, str, Any], int] = {}

    def add(self, time: float, kind: int, name: str, value: Any = None) -> None:
        if not abs(time) < _LATEST:
            raise ValueError
        self.times.append(time)
        self.codes.append(self.known.setdefault((kind, name, value), len(self.known)))

    def add_print(self, time: float, text: str) -> None:
        """Tasks print their variables as JSON, or as `name:value` pairs."""
        text = text.strip()
        try:
            values = _table(text)
        except ValueError:
            values = _pairs(text)
        if values:
            self.add_variables(time, values)
        elif text:
            self.add(time, VARIABLE, text)

    def add_variables(self, time: float, values: dict[str, Any]) -> None:
        """A line's variables have no order, so that one which starts a trial goes first."""
        pairs = [(name, _value(value)) for name, value in values.items()]
        for name, value in sorted(pairs, key=lambda pair: not self._starts_trial(*pair)):
            self.add(time, VARIABLE, name, value)

    def add_by_hand(self, time: float, act: str, values: dict[str, Any]) -> None:
        """Variables that the experimenter looked at or set are plain codes, and no data."""
        for name, value in values.items():
            self.add(time, CODE, f"{act} {name}", _value(value))

    def _starts_trial(self, name: str, value: Any) -> bool:
        return Meaning(TRIAL_START) in self._looked_up(name, value)

    def _looked_up(self, name: str, value: Any) -> tuple[Meaning, ...]:
        return self.legend.get((name, value)) or self.legend.get(name, ())

    def recording(self) -> Recording:
        header: Header = {
            "synthetic": False,
            "subject": self.info.get("subject_id", ""),
            "start": self.start.isoformat() if self.start else None,
            "pycontrol": self.info | self.settings,
            "comments": self.messages,
        }
        plain = [_plain(*word) for word in self.known]
        meant = [
            _meant(row, self._looked_up(name, value))
            for row, (_, name, value) in zip(plain, self.known, strict=True)
        ]
        words = {word for _, name, value in self.known for word in (name, (name, value))}
        found = {code for code, word in self.spellings.items() if word in words}
        times, codes = np.array(self.times), np.array(self.codes, int)
        return Recording(header, times, codes, plain, meant, found)


class _Tsv(_File):
    """From version 2."""

    crashed = False

    def take(self, line: str) -> None:
        time, kind, subtype, content = [*line.split("\t", 3), "", ""][:4]
        if _QUOTED.fullmatch(content):  # as a spreadsheet saves it again
            content = content[1:-1].replace('""', '"')
        if kind in ("warning", "error"):
            self.messages.append(f"{kind}: {content}")
            self.crashed |= kind == "error"
        elif kind == "event" and subtype in _FROM_THE_COMPUTER and content.strip():
            self.add(float(time), CODE, content.strip(), _BY_HAND)
        elif kind in ("event", "state") and content.strip():
            self.add(float(time), CODE if kind == "event" else STATE, content.strip())
        elif kind == "info":
            self.info[subtype] = content = content.strip()
            if subtype == "start_time":
                self.start = datetime.fromisoformat(content).replace(tzinfo=UTC)
            elif subtype == "end_time":
                self.add(float(time), CODE, subtype)
        elif kind == "variable" and subtype in self.settings:
            # NaN and infinity become text, which a header's JSON can hold.
            self.settings[subtype] |= json.loads(json.dumps(_table(content)), parse_constant=str)
        elif kind == "variable" and subtype in _LOOKED_AT_OR_SET:
            self.add_by_hand(float(time), subtype, _table(content))
        elif kind == "variable":
            self.add_variables(float(time), _table(content))
        elif kind == "print":
            self.add_print(float(time), content)
        elif kind != "type":
            raise ValueError

    def check_whole(self, last_line: str) -> None:
        if "end_time" not in self.info and not (self.crashed and last_line.endswith("\n")):
            raise ValueError(
                "is cut off: it has no end_time line (if the run was killed and you want what "
                "there is, add the line: its last time, info, end_time, with tabs between)"
            )


class _Txt(_File):
    """Before version 2. Times are milliseconds, and events and states go by their numbers."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self.names: dict[int, tuple[int, str]] = {}
        self.in_message = False
        """Prints and errors may run over several lines."""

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
        """Its time is 0 before the run, and -1 after it."""
        milliseconds, name, value = text.split(" ", 2)
        if (time := int(milliseconds) / 1000) > 0:
            self.add_by_hand(time, "get or set", {name: value})
        else:
            self.settings["run_end" if time else "run_start"][name] = _value(value)

    def check_whole(self, last_line: str) -> None:
        """pyControl ends every line but those that it writes after the run."""
        if not (self.times and (last_line.endswith("\n") or last_line.startswith("V -1"))):
            raise ValueError(
                "is cut off in its last line (if it is whole, end that line with Enter)"
            )


def _table(text: str) -> dict[str, Any]:
    if not isinstance(table := from_json(text), dict):
        raise ValueError
    return table


def _pairs(text: str) -> dict[str, str]:
    """The pairs in a text that has nothing else."""
    pairs, at = {}, 0
    while pair := _PAIR.match(text, at):
        pairs[pair[1]] = pair[2]
        at = pair.end()
    return pairs if at == len(text) else {}


def _value(value: Any) -> float | str:
    """A number, with true as 1 and false as 0, or else text."""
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
    """States and variables stay in the log beside what they mean."""
    meant = tuple(
        row._replace(value=plain.value) if row.event == VARIABLE and row.value is None else row
        for row in meant
    )
    if plain.event == CODE and str(plain.detail).endswith(f"={_BY_HAND}"):
        return tuple(row for row in meant if row.event != PECK)  # it was not the animal's
    return meant if plain.event == CODE else (*meant, plain)
