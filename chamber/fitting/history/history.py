"""What a subject's senses would have told any agent. It is worked out once, for all fits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from chamber.config.errors import InputError
from chamber.config.settings import per_class
from chamber.core.bird.agent import Agent
from chamber.core.bird.senses import Senses
from chamber.core.bird.view import STIMULI
from chamber.core.clock import Clock
from chamber.core.events import REWARD
from chamber.core.tally import Tally
from chamber.core.tape import Floats, Tape
from chamber.engines.compiled.shapes import Shape, shape_of
from chamber.fitting.history.playback import is_worth_compiling
from chamber.fitting.history.rows import (
    AMOUNT,
    AVAILABLE,
    CALL,
    DELAY,
    END,
    KEY,
    LEARN,
    NOW,
    PECKED,
    UNKNOWN_AMOUNT,
    WIDTH,
    Witness,
)
from chamber.fitting.history.trials import TrialPlayer, trial_table
from chamber.io.defaults import key_roles
from chamber.io.header import Header, start_of
from chamber.io.replay import RESOLUTION, Replay
from chamber.io.run import Run
from chamber.io.tables import event_columns

Rows = NDArray[np.intp]

MOST_PORTS = STIMULI // 2 - 1
MOST_REHEARSALS = 3
_TO_WRITE_A_ROW = 3e-6
"""The seconds that Python takes."""


@dataclass(frozen=True)
class History:
    """One subject's sessions, in order."""

    subject: str
    rows: Floats
    keys: int
    ports: list[str]
    # A table of trials may lack these, and any data may lack amounts. Each then has a stand-in.
    has_latencies: bool
    has_starts: bool
    unknown_amounts: Rows
    missing: Rows
    """For each session, how many may have been run since the one before it, by number or date."""

    @property
    def has_times(self) -> bool:
        return self.has_latencies and self.has_starts

    @cached_property
    def ends(self) -> Rows:
        """Each session's last row."""
        return np.flatnonzero(self.rows[:, CALL] == END)

    def per_session(self, rows: Rows) -> Rows:
        """Count how many of these `rows` each session has."""
        return np.diff(np.searchsorted(rows, self.ends), prepend=0)

    @cached_property
    def free(self) -> Rows:
        """The rows of pecks that were made while more than one key was available."""
        rows = self.rows
        return np.flatnonzero((rows[:, CALL] == PECKED) & (rows[:, KEY] != rows[:, AVAILABLE]))

    @cached_property
    def choices(self) -> Rows:
        """The number of free choices in each session."""
        return self.per_session(self.free)

    @cached_property
    def pecks(self) -> Rows:
        """The number of pecks on available keys in each session."""
        return self.per_session(np.flatnonzero(self.rows[:, CALL] == PECKED))

    @cached_property
    def guessing(self) -> float:
        """The log likelihood of picking among the available keys at random."""
        offered = np.bitwise_count(self.rows[self.free, AVAILABLE].astype(np.int64))
        return -float(np.log(offered, dtype=float).sum())

    @cached_property
    def chosen(self) -> list[str]:
        """The keys that were ever freely chosen."""
        keys = np.unique(self.rows[self.free, KEY])
        return [self.ports[int(key).bit_length() - 1] for key in keys]

    @property
    def shown(self) -> str:
        """The key whose share of the choices is shown."""
        return "right" if "right" in self.chosen or not self.chosen else self.chosen[-1]

    def bit_of(self, port: str) -> int:
        return 1 << self.ports.index(port) if port in self.ports else 0

    def first(self, sessions: int) -> History:
        """Return the history of only so many sessions."""
        end, unknown = self.ends[sessions - 1] + 1, self.unknown_amounts
        rows, missing = self.rows[:end], self.missing[:sessions]
        return replace(self, rows=rows, missing=missing, unknown_amounts=unknown[unknown < end])

    def rehearsed(self) -> tuple[Floats, Rows]:
        """Fill each missing session with a copy of the next, and say where real rows lie."""
        copies = 1 + np.minimum(self.missing, MOST_REHEARSALS)
        sessions = np.split(self.rows, self.ends[:-1] + 1)
        rows = [own for own, count in zip(sessions, copies, strict=True) for _ in range(count)]
        return np.concatenate(rows), np.cumsum(copies) - 1

    def other_stand_ins(self) -> Iterator[tuple[str, History]]:
        """Yield the name of each thing that the data lack, and a history with another stand-in."""
        if len(self.unknown_amounts):
            rows = self.rows.copy()
            rows[self.unknown_amounts, AMOUNT] *= 2
            lessons = self.unknown_amounts[rows[self.unknown_amounts, CALL] == LEARN]
            if len(lessons) and np.ptp(delays := rows[lessons, DELAY]) > 1:
                # Rewards may be taken to be alike, but not where some are delayed: labs set
                # delay against amount.
                rows[lessons, AMOUNT] += delays / delays.max()
            yield "amounts", replace(self, rows=rows)
        if not self.has_times:
            rows = self.rows.copy()
            rows[rows[:, CALL] != LEARN, NOW:] *= 2
            yield "times", replace(self, rows=rows)


def histories(data: Run | pd.DataFrame, compiled: bool) -> list[History]:
    """Return one for each subject of a run, or of a table of trials."""
    witness = Witness()
    player: _Replaying | TrialPlayer
    if isinstance(data, Run) and data.record == "events":
        _refuse_unrecorded_rewards(headers := data.headers)
        events = event_columns(data.events)
        if (unknown := (events.event == REWARD) & np.isnan(events.value)).any():
            events = replace(events, value=np.where(unknown, UNKNOWN_AMOUNT, events.value))
        roles, ports, has_times = key_roles(headers, events), events.ports, (True, True)
        # An event changes the view at most once, and food is also learnt from and received.
        room = len(events.time) + 2 * int((events.event == REWARD).sum()) + len(headers)
        senses = _senses(witness, roles.keys, ports, room, len(headers))
        player = _Replaying(Replay(senses, headers, events, roles), witness, len(headers))
    else:
        table = trial_table(data)
        headers, ports, has_times = (
            table.headers,
            table.ports,
            (table.has_latencies, table.has_starts),
        )
        senses = _senses(witness, table.keys, ports, 6 * len(table.rows), len(headers))
        player = TrialPlayer(table, senses, witness)
    seconds = _TO_WRITE_A_ROW * len(witness.tape.cells) / WIDTH
    if compiled and is_worth_compiling(_shape(type(player)), seconds):
        from chamber.engines.compiled import kernel

        kernel.run_in_place(player, _shape(type(player)))
    else:
        player.run()
    found = []
    for own, rows in _by_subject(witness.tape.rows(), headers):
        unknowns = np.flatnonzero(rows[:, AMOUNT] == UNKNOWN_AMOUNT)
        rows[unknowns, AMOUNT] = 1.0
        lacks = *has_times, unknowns, _missing(own)
        found.append(History(own[0]["subject"], rows, senses.view.keys, ports, *lacks))
    return found


def _senses(witness: Witness, keys: int, ports: list[str], rows: int, sessions: int) -> Senses:
    """Return senses that report to the witness, and give it room for so many `rows`."""
    if not keys:
        raise InputError('the logs have no pecks. A rig file names their codes, as "peck left"')
    if keys >> MOST_PORTS:
        raise InputError(
            f"a pigeon tells apart the first {MOST_PORTS} keys and lights, and "
            f"'{ports[keys.bit_length() - 1]}' is number {keys.bit_length()}"
        )
    witness.tape = Tape(WIDTH, rows + 3 * sessions)
    return Senses(witness, Tally(Clock(RESOLUTION), 0, sessions, 0), keys)


def _missing(headers: list[Header]) -> Rows:
    """Count the sessions that may be missing before each. A gap in dates may precede the first."""
    by_number = np.diff([header["session"] for header in headers], prepend=0) - 1
    by_date = [
        (b.date() - a.date()).days - 1 if a and b else 0
        for a, b in pairwise(map(start_of, headers))
    ]
    first = min((days for days in by_date if days > 0), default=0)
    return np.asarray(np.maximum(by_number, [first, *by_date]).clip(0))


def _refuse_unrecorded_rewards(headers: list[Header]) -> None:
    for header in headers:
        if "rewards" in header.get("unrecorded", []):
            raise InputError(
                f"subject '{header['subject']}': the rig file has no code for rewards, so "
                'every choice would count as unrewarded; add one, such as "540" = "reward left"'
            )


def _by_subject(rows: Floats, headers: list[Header]) -> Iterator[tuple[list[Header], Floats]]:
    """Yield each subject's headers and rows, in the order of its sessions."""
    edges = np.append(0, np.flatnonzero(rows[:, CALL] == END) + 1)
    subjects: dict[str, list[int]] = {}
    for index, header in enumerate(headers):
        subjects.setdefault(header["subject"], []).append(index)
    for own in subjects.values():
        own.sort(key=lambda index: headers[index]["session"])
        if (np.diff(own) == 1).all():  # as is usual, and then nothing need be copied
            yield [headers[i] for i in own], rows[edges[own[0]] : edges[own[-1] + 1]]
        else:
            yield (
                [headers[i] for i in own],
                np.concatenate([rows[edges[i] : edges[i + 1]] for i in own]),
            )


class _Replaying:
    replay: Replay
    witness: Witness
    sessions: int

    def __init__(self, replay: Replay, witness: Witness, sessions: int) -> None:
        self.replay, self.witness, self.sessions = replay, witness, sessions

    def run(self) -> None:
        for session in range(self.sessions):
            self.replay.play_session(session)
            self.witness.write(END, 0, self.replay.senses.view)


@per_class
def _shape(player: type) -> Shape:
    return shape_of(player, {Agent: Witness})


_CURES = {
    "amounts": "Give each reward's, in the units of your protocols (seconds of food, unless they "
    'set an amount): in a column `amount`, or in the rig file, as "540" = "reward left 2.5"',
    "times": "Give each trial's `start` and `latency` in seconds, or fit the event logs",
}


def refuse_reliance(
    agent: str, history: History, behaviour: Callable[[History], ArrayLike], *stand_ins: str
) -> None:
    """Refuse an agent whose `behaviour` would change with these `stand_ins`."""
    for lacking, other in history.other_stand_ins():
        if lacking in stand_ins and not np.allclose(behaviour(history), behaviour(other), 1e-9):
            raise InputError(
                f"{agent} depends on {lacking} that the data of '{history.subject}' do not give. "
                + _CURES[lacking]
            )
