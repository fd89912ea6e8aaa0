"""The plainest events that a table of trials could have come from."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chamber.analysis import frames
from chamber.config.errors import InputError
from chamber.core.events import DETAILS, LIGHT_OFF, LIGHT_ON, PECK, REWARD, SESSION_END
from chamber.core.ports import PORTS, WHITE
from chamber.core.tape import Floats
from chamber.fitting.history.trial_table import checked_trials
from chamber.io.columns import EventColumns
from chamber.io.header import Header
from chamber.io.run import Run

Numbers = NDArray[np.intp]

LATEST = 4e9
"""Seconds beyond which a float no longer holds every microsecond."""


def events_of_trials(data: Run | pd.DataFrame) -> tuple[list[Header], EventColumns, bool, bool]:
    """Headers, events, and whether their latencies, and their trials' starts, are the table's.

    A forced trial offers only the key chosen. An omission is a wait that no peck ended.
    """
    trials, subject, session = _in_order(checked_trials(data))
    codes, names = pd.factorize(trials["choice"])
    ports = list(dict.fromkeys([*PORTS, *sorted(names)]))
    chosen, chose = np.array([*map(ports.index, names), -1])[codes], codes >= 0
    own, forced = _keys_of(subject, chosen, ports), chose & ~frames.is_free(trials)
    keys = np.flatnonzero(own.any(axis=0)).tolist()
    offered = {key: np.where(forced, chosen == key, own[subject, key]) for key in keys}
    rewarded = chose & (frames.rewarded(trials) > 0)

    start, latency, delay = _column(trials, "start"), _column(trials, "latency"), _delays(trials)
    has_latencies, wait = not np.isnan(latency[chose]).any(), np.nan_to_num(latency, nan=1.0)
    if (unsaid := ~chose & np.isnan(latency)).any():
        wait[unsaid] = _time_allowed(wait * chose, start, subject, session)[unsaid]
    if not (has_starts := _leave_room(start, wait + delay, session)):
        start = _a_second_apart(wait + delay, session)
    pecked, fed = start + wait, start + wait + delay
    if (late := fed > LATEST).any():
        raise _fault(trials, int(late.argmax()), "has too long a start, latency or delay")

    # The events of a trial, in order: whether each happens, and its time, kind, key and value.
    steps = [
        *((on, start, LIGHT_ON, key, 1.0) for key, on in offered.items()),
        (chose, pecked, PECK, chosen, 1.0),
        *((on, pecked, LIGHT_OFF, key, np.nan) for key, on in offered.items()),
        (rewarded, fed, REWARD, chosen, _column(trials, "amount")),
        (np.diff(session, append=-1) != 0, fed, SESSION_END, -1, 0.0),
    ]
    happens, *columns = (
        np.stack([np.broadcast_to(cell, len(trials)) for cell in column], axis=1)
        for column in zip(*steps, strict=True)
    )
    time, event, key, value = (column[happens] for column in columns)
    trial, detail = np.zeros(len(time), int), np.full(len(time), WHITE)
    events = EventColumns(time, trial, event, key, detail, value, ports, list(DETAILS))
    headers = _headers(trials, session, happens.sum(axis=1))
    if isinstance(data, Run):
        starts = {(each["subject"], each["session"]): each.get("start") for each in data.headers}
        for header in headers:
            header["start"] = starts[header["subject"], header["session"]]
    return headers, events, has_latencies, has_starts


def _in_order(trials: pd.DataFrame) -> tuple[pd.DataFrame, Numbers, Numbers]:
    """The trials, session by session, with a number for each one's subject and session."""
    subject, day = (pd.factorize(trials[name])[0] for name in frames.SESSION)
    session = pd.factorize(subject * len(trials) + day)[0]
    order = np.lexsort((trials["trial"], session))
    trials, subject, session = trials.iloc[order], subject[order], session[order]
    _refuse_disorder(trials, session)
    return trials, subject, session


def _headers(trials: pd.DataFrame, session: Numbers, events: Numbers) -> list[Header]:
    firsts = np.flatnonzero(np.diff(session, prepend=-1))
    subjects, numbers = (trials[name].array[firsts] for name in frames.SESSION)
    roles = {"options": list(trials["choice"].dropna().unique())}
    return [
        {"subject": str(subject), "session": number, "events": count, "roles": roles}
        for subject, number, count in zip(
            subjects, numbers, np.add.reduceat(events, firsts), strict=True
        )
    ]


def _refuse_disorder(trials: pd.DataFrame, session: Numbers) -> None:
    faults = {
        "comes twice": np.diff(trials["trial"]) == 0,
        "starts before the trial that it follows": np.diff(_column(trials, "start")) < 0,
    }
    for cause, wrong in faults.items():
        if len(rows := np.flatnonzero(wrong & (np.diff(session) == 0))):
            raise _fault(trials, rows[0] + 1, cause)


def _fault(trials: pd.DataFrame, row: int, cause: str) -> InputError:
    subject, session, trial = trials[[*frames.SESSION, "trial"]].iloc[row]
    return InputError(f"subject '{subject}', session {session}: trial {trial} {cause}")


def _keys_of(subject: Numbers, chosen: Numbers, ports: list[str]) -> NDArray[np.bool_]:
    """For each subject, which ports were its keys: those that it chose, if it chose several."""
    own = np.zeros((subject.max() + 1, len(ports)), bool)
    own[subject[chosen >= 0], chosen[chosen >= 0]] = True
    sides, every = np.isin(ports, frames.SIDES), own.any(axis=0)
    own[own.sum(axis=1) < 2] = every
    own[~own[:, ~sides].any(axis=1)] = sides
    return own


def _time_allowed(latency: Floats, start: Floats, subject: Numbers, session: Numbers) -> Floats:
    """The least that each trial is known to have allowed: its subject's longest latency."""
    longest = pd.Series(latency).groupby(subject).transform("max")
    to_next = -pd.Series(start).groupby(session).diff(-1)
    return np.asarray(np.fmin(longest, to_next))


def _column(trials: pd.DataFrame, name: str) -> Floats:
    if name not in trials:
        return np.full(len(trials), np.nan)
    return frames.numbers_in(trials, name, lowest=0)


def _delays(trials: pd.DataFrame) -> Floats:
    """A table that has none gave its food at once."""
    delay = _column(trials, "delay")
    unsaid = np.isnan(delay) & (frames.rewarded(trials) > 0)
    if unsaid.any() and (delay > 0).any():
        raise _fault(trials, int(unsaid.argmax()), "has a reward and no delay: write 0 for none")
    return np.nan_to_num(delay)


def _leave_room(starts: Floats, lengths: Floats, session: Numbers) -> bool:
    """Whether every trial has a start, and is over by the next one's."""
    gaps = (np.diff(starts) - lengths[:-1])[np.diff(session) == 0]
    return bool(not np.isnan(starts).any() and (gaps > -1e-7).all())


def _a_second_apart(lengths: Floats, session: Numbers) -> Floats:
    starts = np.cumsum(lengths + 1) - lengths
    return np.asarray(starts - starts[np.searchsorted(session, session)])
