"""Writes a session as an NWB file, and reads such a file back."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from chamber.errors import InputError
from chamber.events.words import EVENTS, TRIAL_START
from chamber.logs.columns import EventColumns
from chamber.logs.write import Header
from chamber.reading.own import check_events, checked_header, coded
from chamber.reading.session import Log

try:
    import h5py
    from hdmf.common import VectorData
    from pynwb import NWBHDF5IO, NWBFile
    from pynwb.epoch import TimeIntervals
    from pynwb.event import TimestampVectorData
    from pynwb.file import Subject
except ImportError:
    raise InputError('NWB files need an extra: in the checkout, pip install ".[nwb]"') from None

_ABOUT = {
    "row": "The event's place in the session's log, which orders events that share a time",
    "trial": "The trial's number, from 1; 0 is before the first",
    "key": "The key or light; empty if there is none",
    "detail": "A colour, a variable's or state's name, an end reason or a rig's own code",
    "value": "An amount, a variable's value, or 1 for an available key or an effective peck",
    "start_time": "When the trial began, in seconds",
    "stop_time": "When the next trial began, or else the session's last event, in seconds",
    "forced": "Whether only one key was on offer",
    "choice": "The key chosen; empty if there was none",
    "latency": "Seconds from the offer to the choice",
    "rewarded": "Whether the trial brought a reward",
    "amount": "The reward's amount",
    "delay": "Seconds from the choice to the reward",
}
_TAKEN = ("id", "name", "description", "columns", "colnames", "tags", "timeseries")


def write(file: Path, header: Header, events: EventColumns, trials: pd.DataFrame) -> None:
    """One events table for each kind of event. The header goes in `notes`, as JSON."""
    title = f"session {header['session']} of {header['subject']}"
    if not header.get("start"):
        raise InputError(f"NWB needs a start time, and the log of {title} has none")
    start, synthetic = datetime.fromisoformat(header["start"]), header["synthetic"]
    if start.tzinfo is None:
        start = start.replace(tzinfo=UTC) if synthetic else start.astimezone()
    about = "SYNTHETIC DATA, simulated by operant-chamber" if synthetic else "Operant behaviour"
    content = NWBFile(
        session_description=f"{about}: {title}",
        identifier=str(uuid4()),
        session_start_time=start,
        session_id=str(header["session"]),
        keywords=["operant conditioning", *["synthetic"] * bool(synthetic)],
        notes=json.dumps(header),
        subject=Subject(subject_id=header["subject"], description=about),
    )
    ports, details = (np.array([*words, ""], object) for words in (events.ports, events.details))
    for kind in np.unique(events.event):
        rows = np.flatnonzero(events.event == kind)
        columns = {
            "row": rows,
            "trial": events.trial[rows],
            "key": ports[events.key[rows]],
            "detail": details[events.detail[rows]],
            "value": events.value[rows],
        }
        times = TimestampVectorData(name="timestamp", description="Seconds", data=events.time[rows])
        content.create_events_table(
            name=EVENTS[kind],
            description=f"The log's {EVENTS[kind]} events",
            id=np.arange(len(rows)),
            columns=[times, *_columns(columns)],
        )
    if len(trials):
        content.trials = _trials(trials, events)
    with h5py.File(file, "w") as store, NWBHDF5IO(file=store, mode="w") as stream:
        stream.write(content)


def _trials(trials: pd.DataFrame, events: EventColumns) -> Any:
    stops = np.append(events.time[events.event == TRIAL_START], events.time[-1])[1:]
    columns = {"start_time": trials["start"].to_numpy(), "stop_time": stops[: len(trials)]}
    for name, column in trials.drop(columns=["subject", "session", "start"]).items():
        label = str(name).replace("/", "_").replace(":", "_")  # NWB's names hold neither
        while label in columns or label in _TAKEN:
            label += "_"
        if isinstance(column.dtype, pd.CategoricalDtype):
            columns[label] = column.to_numpy(object, na_value="")
        else:
            columns[label] = column.to_numpy(float if column.hasnans else None)
    return TimeIntervals(
        name="trials",
        description="Whole trials",
        id=np.arange(len(trials)),
        columns=_columns(columns),
    )


def _columns(columns: dict[str, Any]) -> list[Any]:
    return [
        VectorData(name=name, description=_ABOUT.get(name, "The task's variable"), data=values)
        for name, values in columns.items()
    ]


def read_log(file: Path) -> Log:
    with h5py.File(file, "r") as store:
        try:
            header = checked_header(json.loads(store["general/notes"][()]))
        except (KeyError, ValueError):
            raise ValueError("is not an NWB file that operant-chamber wrote") from None
        size = header["events"]
        event = np.full(size, -1, np.int8)
        kinds = {"timestamp": float, "trial": int, "key": object, "detail": object, "value": float}
        columns: dict[str, Any] = {name: np.empty(size, kind) for name, kind in kinds.items()}
        for number, name in enumerate(EVENTS):
            if (table := store.get(f"events/{name}")) and "row" in table:
                rows = table["row"][:]
                event[rows] = number
                for label, kind in kinds.items():
                    columns[label][rows] = (
                        table[label].asstr() if kind is object else table[label]
                    )[:]
    if (event < 0).any():
        raise ValueError(f"lacks {(event < 0).sum():,} of the events that it was written with")
    time, trial, keys, notes, value = columns.values()
    (key, ports), (detail, details) = coded(keys.tolist()), coded(notes.tolist())
    events = EventColumns(time, trial, event, key, detail, value, ports, details)
    check_events(events)
    return Log(file, header, events)
