"""Plays a table of trials to a bird's senses."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chamber.analysis import frames
from chamber.config.errors import InputError
from chamber.core.bird.agent import NEVER
from chamber.core.bird.senses import Senses
from chamber.core.events import NO_DETAIL
from chamber.core.ports import PORTS, WHITE
from chamber.core.tape import Cells, Floats, shared
from chamber.fitting.history.rows import END, UNKNOWN_AMOUNT, Witness
from chamber.fitting.history.trial_table import checked_trials
from chamber.io.header import Header
from chamber.io.replay import RESOLUTION, since_the_last_start
from chamber.io.run import Run

Numbers = NDArray[np.intp]

LATEST = 4e9
"""Seconds beyond which a float no longer holds every microsecond."""

_OFFERED, _CHOSEN, _START, _PECKED, _FED, _REWARDED, _AMOUNT, _WIDTH = range(8)


@dataclass(frozen=True)
class TrialTable:
    """A row for each trial, session by session. Keys are bits, and times are ticks."""

    rows: Floats
    ends: list[int]
    headers: list[Header]
    keys: int
    ports: list[str]
    has_latencies: bool
    has_starts: bool


class TrialPlayer:
    """Shows a witness each trial: its keys come on, one is pecked, they go off, and food comes."""

    senses: Senses
    witness: Witness
    rows: Cells
    ends: list[int]
    since: list[float]

    def __init__(self, table: TrialTable, senses: Senses, witness: Witness) -> None:
        self.senses, self.witness, self.rows = senses, witness, shared(table.rows.ravel())
        self.ends, self.since = table.ends, since_the_last_start(table.headers)
        senses.declare(table.keys, 0)

    def run(self) -> None:
        senses, first = self.senses, 0
        for session in range(len(self.ends)):
            gap = max(0.0, self.since[session] - senses.clock.seconds(senses.clock.now))
            senses.clock.now = 0
            senses.session_start(gap if self.since[session] < NEVER else NEVER)
            for trial in range(first, self.ends[session]):
                self._play(trial * _WIDTH)
            senses.session_end(NO_DETAIL, False)
            self.witness.write(END, 0, senses.view)
            first = self.ends[session]

    def _play(self, at: int) -> None:
        senses, rows = self.senses, self.rows
        offered, chosen = int(rows[at + _OFFERED]), int(rows[at + _CHOSEN])
        self._go_to(rows[at + _START])
        senses.light_on(offered, WHITE, offered)
        self._go_to(rows[at + _PECKED])
        if chosen:
            senses.settle()
            senses.about_to_peck()
            senses.peck(chosen, True)
        senses.light_off(offered)
        self._go_to(rows[at + _FED])
        if rows[at + _REWARDED]:
            senses.reward(rows[at + _AMOUNT])
            senses.reward_end()

    def _go_to(self, tick: float) -> None:
        if tick > self.senses.clock.now:
            self.senses.settle()
            self.senses.clock.now = int(tick)


def trial_table(data: Run | pd.DataFrame) -> TrialTable:
    """Return the trials in order, with stand-ins for the times that they lack.

    A forced trial offers only the key chosen. An omission is a wait that no peck ended.
    """
    trials, subject, session = _in_order(checked_trials(data))
    codes, names = pd.factorize(trials["choice"])
    ports = list(dict.fromkeys([*PORTS, *sorted(names)]))
    chosen, chose = np.array([*map(ports.index, names), -1])[codes], codes >= 0
    own, bits = _keys_of(subject, chosen, ports), 2.0 ** np.arange(len(ports))
    key = bits[chosen] * chose
    offered = np.where(chose & ~frames.is_free(trials), key, (own @ bits)[subject])

    start, latency, delay = _column(trials, "start"), _column(trials, "latency"), _delays(trials)
    has_latencies, wait = not np.isnan(latency[chose]).any(), np.nan_to_num(latency, nan=1.0)
    if (unsaid := ~chose & np.isnan(latency)).any():
        wait[unsaid] = _time_allowed(wait * chose, start, subject, session)[unsaid]
    if not (has_starts := _leave_room(start, wait + delay, session)):
        start = _a_second_apart(wait + delay, session)
    times = np.array([start, start + wait, start + wait + delay])
    if (late := times[-1] > LATEST).any():
        raise _fault(trials, int(late.argmax()), "has too long a start, latency or delay")

    rewarded = chose & (frames.rewarded(trials) > 0)
    amount = np.nan_to_num(_column(trials, "amount"), nan=UNKNOWN_AMOUNT)
    rows = np.column_stack([offered, key, *np.rint(times / RESOLUTION), rewarded, amount])
    ends = np.flatnonzero(np.diff(session, append=-1)) + 1
    keys = sum(1 << port for port in np.flatnonzero(own.any(axis=0)).tolist())
    headers = _headers(trials.iloc[ends - 1], data)
    return TrialTable(rows, ends.tolist(), headers, keys, ports, has_latencies, has_starts)


def _in_order(trials: pd.DataFrame) -> tuple[pd.DataFrame, Numbers, Numbers]:
    """Return the trials session by session, with a number for each one's subject and session."""
    subject, day = (pd.factorize(trials[name])[0] for name in frames.SESSION)
    session = pd.factorize(subject * len(trials) + day)[0]
    order = np.lexsort((trials["trial"], session))
    trials, subject, session = trials.iloc[order], subject[order], session[order]
    _refuse_disorder(trials, session)
    return trials, subject, session


def _headers(lasts: pd.DataFrame, data: Run | pd.DataFrame) -> list[Header]:
    known = data.headers if isinstance(data, Run) else []
    starts = {(each["subject"], each["session"]): each.get("start") for each in known}
    return [
        {"subject": subject, "session": number, "start": starts.get((subject, number))}
        for subject, number in zip(map(str, lasts["subject"]), lasts["session"], strict=True)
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
    """Return which ports were each subject's keys: those that it chose, if it chose several."""
    own = np.zeros((subject.max() + 1, len(ports)), bool)
    own[subject[chosen >= 0], chosen[chosen >= 0]] = True
    sides, every = np.isin(ports, frames.SIDES), own.any(axis=0)
    own[own.sum(axis=1) < 2] = every
    own[~own[:, ~sides].any(axis=1)] = sides
    return own


def _time_allowed(latency: Floats, start: Floats, subject: Numbers, session: Numbers) -> Floats:
    """Return the least time that each trial allowed, which is its subject's longest latency."""
    longest = pd.Series(latency).groupby(subject).transform("max")
    to_next = -pd.Series(start).groupby(session).diff(-1)
    return np.asarray(np.fmin(longest, to_next))


def _column(trials: pd.DataFrame, name: str) -> Floats:
    if name not in trials:
        return np.full(len(trials), np.nan)
    return frames.numbers_in(trials, name, lowest=0)


def _delays(trials: pd.DataFrame) -> Floats:
    """Return each trial's delay to food. A table that has none gave its food at once."""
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
