"""Turns a log into an NWB file."""

import io
import json
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from chamber.config.errors import InputError
from chamber.core.events import EVENTS, TRIAL_START
from chamber.io.columns import EventColumns
from chamber.io.formats.nwb import NEEDS_EXTRA
from chamber.io.header import Header, start_of

try:
    import h5py
    from hdmf.common import VectorData
    from pynwb import NWBHDF5IO, NWBFile
    from pynwb.epoch import TimeIntervals
    from pynwb.event import TimestampVectorData
    from pynwb.file import Subject
except ImportError:
    raise InputError(NEEDS_EXTRA) from None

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


def nwb_content(header: Header, events: EventColumns, trials: pd.DataFrame) -> bytes:
    """Return a session as the bytes of an NWB file, with a table for each kind of event.

    The header goes in `notes`, as JSON.
    """
    content = _described(header)
    _add_events(content, events)
    if len(trials):
        content.trials = _trials(trials, events)
    # In memory, because HDF5 does not survive a full disk.
    with h5py.File(memory := io.BytesIO(), "w") as store, NWBHDF5IO(file=store, mode="w") as stream:
        stream.write(content)
    return memory.getvalue()


def _described(header: Header) -> Any:
    title = f"session {header['session']} of {header['subject']}"
    if not (start := start_of(header)):
        raise InputError(f"NWB needs a start time, and the log of {title} has none")
    synthetic = header["synthetic"]
    if start.tzinfo is None:
        start = start.replace(tzinfo=UTC) if synthetic else start.astimezone()
    about = "SYNTHETIC DATA, simulated by operant-chamber" if synthetic else "Operant behaviour"
    return NWBFile(
        session_description=f"{about}: {title}",
        identifier=str(uuid4()),
        session_start_time=start,
        session_id=str(header["session"]),
        keywords=["operant conditioning", *["synthetic"] * bool(synthetic)],
        notes=json.dumps(header),
        subject=_subject(header, about, start),
    )


def _subject(header: Header, about: str, start: datetime) -> Any:
    """Describe the animal, as far as the lab's notes do."""
    animal = header.get("animal", {})
    born = animal.get("born")
    return Subject(
        subject_id=header["subject"].replace("/", "_"),  # an archive makes a folder of it
        description=about,
        species=animal.get("species"),
        strain=animal.get("strain"),
        sex=animal.get("sex", "U"),
        age=animal.get("age"),
        date_of_birth=datetime.fromisoformat(born).replace(tzinfo=start.tzinfo) if born else None,
    )


def _add_events(content: Any, events: EventColumns) -> None:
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
