"""Turns a log into the codes and the Med-PC text that a rig file describes."""

import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import groupby
from math import ceil, isnan
from operator import itemgetter

import numpy as np

from chamber.config.errors import InputError
from chamber.core.events import CODE, EVENTS, REWARD, SESSION_END, VARIABLE
from chamber.io.columns import EventColumns
from chamber.io.formats import medpc
from chamber.io.formats.medpc import layouts
from chamber.io.header import Header, start_of
from chamber.io.rig.file import Data
from chamber.io.rig.meaning import Meaning

Tick = tuple[Meaning, ...]
"""The events of one moment."""


class MedpcWriter:
    """Writes sessions, and keeps count of what the rig file has no way to say."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.left_out: Counter[str] = Counter()
        self.moved = 0.0
        self._coder = cache(lambda decimals, own: _Coder(replace(data, decimals=decimals), own))

    def content(self, name: str, header: Header, events: EventColumns) -> bytes:
        # A session that was read with these codes goes back as it came.
        own = header.get("rig", {}).get("codes") == self.data.codes
        try:
            coder = self._coder(max(self.data.decimals, header.get("decimals", 0) * own), own)
            data, times, codes = coder.data, [], []
            rows = zip((events.time + header.get("offset", 0)).tolist(), _rows(events), strict=True)
            for time, tick in groupby(rows, itemgetter(0)):
                found, left_out = coder.codes(tuple(row for _, row in tick))
                times += [time] * len(found)
                codes += found
                if left_out:
                    self.left_out.update(left_out)
            if len(events.time) and not codes:
                raise ValueError("the rig file has a code for none of its events")
            arrays = layouts.encode(np.array(times), codes, data)
        except ValueError as error:
            raise InputError(f"{name}: {error}") from None
        self.moved = max(self.moved, layouts.rounding(np.array(times), data))
        text = medpc.session_text(
            header.get("medpc")
            or _fields(header, ceil(events.time.max(initial=0) + header.get("offset", 0))),
            {k: value for k, value in header.get("scalars", {}).items() if k not in arrays},
            header.get("arrays", {}) | dict(arrays),
            columns=data.columns,
            width=data.width,
            decimals=data.decimals,
            comments=header["comments"] if "medpc" in header else (),
        )
        return medpc.file_content(name, [text])

    def warn_of_losses(self) -> None:
        if self.left_out:
            kinds = ", ".join(
                f"{kind} ({count:,})" for kind, count in self.left_out.most_common(12)
            )
            more = " and more" if len(self.left_out) > 12 else ""
            warnings.warn(f"left out, with no code in the rig file: {kinds}{more}", stacklevel=3)
        if self.moved > 1e-6:
            warnings.warn(
                f"times were rounded to the rig file's unit, by up to {self.moved:.3g} s",
                stacklevel=3,
            )


def _rows(events: EventColumns) -> list[Meaning]:
    """Turn each event into a `Meaning`, leaving out variables' values of over two decimals.

    No code names such a value, and with few kinds of row, ticks repeat.
    """
    ports, details = [*events.ports, None], [*events.details, None]
    value = events.value
    value = np.where((events.event == VARIABLE) & (value != np.round(value, 2)), np.nan, value)

    @cache
    def row(event: int, key: int, detail: int, value: float | None) -> Meaning:
        return Meaning(event, ports[key], details[detail], value)

    values = [None if isnan(number) else number for number in value.tolist()]
    codes = (column.tolist() for column in (events.event, events.key, events.detail))
    return list(map(row, *codes, values, strict=True))


class _Coder:
    def __init__(self, data: Data, own: bool) -> None:
        self.data, self.own = data, own
        self.legend = layouts.legend_of(data, data.decimals)
        self.codes = cache(self._codes)

    def _codes(self, tick: Tick) -> tuple[list[str], list[str]]:
        """Return the codes that say most of a tick's events, and the kinds that none says."""
        free, placed = dict(enumerate(tick)), {}
        details = {row.detail for row in tick}

        def rank(code: str) -> tuple[int, int, bool]:
            meant = self.legend[code]
            return (
                len(meant),
                sum(cell is not None for row in meant for cell in row),
                code in details,
            )

        for at, row in enumerate(tick):
            if row.event == CODE and (code := self._raw(row)):
                placed[at] = code
                del free[at]
        for code in sorted(self.legend, key=rank, reverse=True):
            while rows := self._matched(code, free):
                placed[max(rows)] = code
                for at in rows:
                    del free[at]
        return [placed[at] for at in sorted(placed)], [
            " ".join(filter(None, [EVENTS[row.event], row.key or row.detail]))
            for row in free.values()
            if not (row.event == SESSION_END and self.data.duration)
        ]

    def _raw(self, row: Meaning) -> str | None:
        """Return a code that was never translated, or None if this rig would misread it."""
        with suppress(ValueError):
            code = layouts.spelt(row.detail or "", self.data, self.data.decimals)
            listed = code in self.legend or self.data.layout != "array-per-event"
            if listed and (self.own or not self.legend.get(code)):
                return code
        return None

    def _matched(self, code: str, free: dict[int, Meaning]) -> list[int]:
        """Find a free row for each of the code's meanings, or return none if any is missing."""
        rows: list[int] = []
        for meaning in self.legend[code]:
            if meaning.event == REWARD and self.data.same_reward is not None:
                meaning = meaning._replace(value=None)  # the reward holds all its pellets' amounts
            fits = (
                at
                for at, row in free.items()
                if at not in rows
                and all(cell is None or cell == got for cell, got in zip(meaning, row, strict=True))
                and (row.detail == code or meaning.detail or row.detail not in self.legend)
            )
            if (at := next(fits, None)) is None:
                return []
            rows.append(at)
        return rows


def _fields(header: Header, seconds: float) -> dict[str, str]:
    fields = {"Subject": header["subject"], "Experiment": "0", "Group": "0", "Box": "1"}
    fields["MSN"] = header.get("pycontrol", {}).get("task_name", "operant-chamber")
    if header["synthetic"]:
        fields |= medpc.synthetic_fields(header["session"], header.get("phase"))
    if start := start_of(header):
        fields |= medpc.clock_fields(start, start + timedelta(seconds=seconds))
    return fields
