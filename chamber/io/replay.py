"""Plays a log's events to the same senses and tally that run live."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from chamber.core.bird.agent import NEVER, Agent
from chamber.core.bird.senses import Senses
from chamber.core.clock import DAY, Clock
from chamber.core.events import (
    CODE,
    FREE,
    LIGHT_OFF,
    LIGHT_ON,
    NO_DETAIL,
    PECK,
    REWARD,
    REWARD_END,
    SESSION_END,
    STATE,
    TRIAL_START,
    VARIABLE,
    WORD,
)
from chamber.core.ports import COLOURED_PORTS, COLOURS, WHITE
from chamber.core.tally import SESSION_COLUMNS, Tally
from chamber.core.tape import Bytes, Cells, Ints, shared
from chamber.engines.compiled.shapes import Shape, shape_of
from chamber.engines.compiler import compiler_fault, is_compiled, is_loaded
from chamber.io.columns import EventColumns
from chamber.io.defaults import KeyRoles, key_roles
from chamber.io.header import Header, start_of
from chamber.io.peck_runs import PeckRuns, playing_order
from chamber.io.periods import Scenes, period_table
from chamber.io.responses import Account, response_table
from chamber.io.rig.meaning import FORCED
from chamber.io.tables import words

RESOLUTION = 1e-6
"""A log's times are read to the microsecond."""
WORTH_COMPILING = 1_500_000
"""Events that take Python about as long to play as Numba takes to compile. Loading it from the
cache takes a fifth of that, or less once it is imported."""
_TICKS = round(1 / RESOLUTION)


class Replay:
    """Plays logs to a bird's senses, for tables and for agents alike.

    What a real log leaves out is filled in here, once. A peck of unknown effect counts if its key
    is available. Food with no logged end takes no time. An agent takes an unknown amount as 1, and
    the tally as NaN.
    """

    senses: Senses
    account: Account

    _accounts: bool
    _times: Cells
    _events: Bytes
    _keys: Bytes
    _details: Ints
    _values: Cells
    _slots: list[int]
    _is_word: list[bool]
    _ends: list[int]
    _always: list[int]
    _options: list[int]
    _start_keys: list[int]
    _inactive: list[int]
    _bystanders: list[int]
    _choice_states: list[list[int]]
    _starts: list[float]
    _food_ends: list[bool]
    _forced_detail: int
    _free_detail: int
    _forced: float
    _withdrawn: int
    """The tick at which a key of this trial last went dark, or -1."""

    def __init__(
        self,
        senses: Senses,
        headers: Sequence[Header],
        events: EventColumns,
        roles: KeyRoles,
        variables: Sequence[str] = (),
        rows: Any = None,
    ) -> None:
        """Lay out the sessions' events, ready to be played to `senses`.

        `senses` needs a clock of `RESOLUTION`, and a tally with room for the `variables`.

        If `rows` are given, only those are played, and an account is kept of them.
        """
        self.senses, self._accounts = senses, rows is not None
        ends = np.cumsum([header["events"] for header in headers], dtype=np.intp)
        order = playing_order(events, ends) if rows is None else rows
        kinds = events.event[order]
        pecks, others = (
            int(np.count_nonzero(each)) * self._accounts for each in (kinds == PECK, kinds != PECK)
        )
        scenes = Scenes(senses, others + len(headers) * self._accounts)
        self.account = Account(senses, scenes, pecks, pecks + others)
        self._times, self._values = shared(events.time[order]), shared(events.value[order])
        self._events = Bytes(np.ascontiguousarray(kinds, np.int8).data)
        self._keys = Bytes(np.ascontiguousarray(events.key[order], np.int8).data)
        self._details = Ints(np.ascontiguousarray(events.detail[order], np.int32).data)
        slots = {name: slot for slot, name in enumerate(variables)}
        self._slots = [slots.get(detail.partition("=")[0], -1) for detail in events.details]
        self._is_word = ["=" in detail for detail in events.details]
        self._ends = np.searchsorted(np.maximum.accumulate(order), ends).tolist()
        self._always, self._inactive = roles.always_available, roles.inactive
        self._bystanders = roles.bystanders
        self._options, self._start_keys = roles.options, roles.start_keys
        self._choice_states = [_choice_states(header, events) for header in headers]
        self._starts = since_the_last_start(headers)
        food_ends = np.searchsorted(np.flatnonzero(events.event == REWARD_END), ends)
        self._food_ends = (np.diff(food_ends, prepend=0) > 0).tolist()
        self._forced_detail, self._free_detail = (
            events.details.index(word) if word in events.details else -2 for word in (FORCED, FREE)
        )
        self._forced, self._withdrawn = nan, -1

    def run(self) -> None:
        for session in range(len(self._ends)):
            self.play_session(session)

    def play_session(self, session: int) -> None:
        senses, always, since = self.senses, self._always[session], self._starts[session]
        gap = max(0.0, since - senses.clock.seconds(senses.clock.now)) if since < NEVER else NEVER
        senses.clock.now = 0
        senses.declare(self._options[session], self._start_keys[session])
        senses.session_start(gap)
        self.account.session_start(self._inactive[session], self._bystanders[session])
        self.account.scenes.session_start(session)
        if always:
            senses.light_on(always, WHITE, always)
        self._forced = nan
        end = self._play(session)
        self._close_trial()
        self.account.trial_end()
        self.account.scenes.session_end(end >= 0)
        if end < 0:
            senses.session_end(NO_DETAIL, self._is_unfinished(always, -1))
        elif isnan(self._values[end]):
            senses.session_end(self._details[end], self._is_unfinished(always, senses.clock.now))
        else:
            senses.session_end(self._details[end], self._values[end] == 1)

    def _play(self, session: int) -> int:
        """Play the rows that are within the session. Give the row of its end, or else -1."""
        senses, clock, view = self.senses, self.senses.clock, self.senses.view
        times, events, keys, values = self._times, self._events, self._keys, self._values
        scenes = self.account.scenes
        now, end, food_ends = 0.0, -1, self._food_ends[session]
        for row in range(self._ends[session - 1] if session else 0, self._ends[session]):
            time, event = times[row], events[row]
            if time != now:
                if time < 0 or end >= 0:
                    continue
                if senses.unsettled:
                    senses.settle()
                if scenes.changed:
                    scenes.begin()
                now, clock.now = time, int(time * _TICKS + 0.5)
            if event == PECK:
                self._peck(keys[row], values[row], self._always[session])
                continue
            if event == LIGHT_ON:
                self._light_on(1 << keys[row], self._details[row], values[row] != 0)
            elif event == LIGHT_OFF:
                port = 1 << keys[row]
                if port & view.available:
                    self._withdrawn = clock.now
                senses.light_off(port)
            elif event == TRIAL_START:
                self._close_trial()
                self.account.trial_end()
                senses.trial_start()
                self._withdrawn, scenes.trial_row = -1, row
            elif event == VARIABLE:
                self._variable(self._details[row], values[row])
            elif event == REWARD:
                self._reward(row, values[row], food_ends)
            elif event == REWARD_END:
                senses.reward_end()
            elif event == STATE:
                self._state(self._details[row], self._choice_states[session])
                scenes.state = self._details[row]
            elif event == SESSION_END:
                end = row
            scenes.changed |= event != CODE and event != SESSION_END
        return end

    def _peck(self, port: int, effect: float, always: int) -> None:
        senses, key = self.senses, 1 << port
        if senses.unsettled:
            senses.settle()
        # With no light to go by, a peck that had no effect is the one sign of a time-out.
        in_time_out = effect == 0 and key & always != 0
        if not in_time_out and (key & senses.view.available or not isnan(effect)):
            senses.about_to_peck()
        if self._accounts:
            self.account.respond(port, effect)
        senses.peck(0 if in_time_out else key, effect != 0)

    def _light_on(self, port: int, detail: int, offered: bool) -> None:
        senses = self.senses
        if port & senses.view.lit:
            senses.light_off(port)
        colour = detail if 0 <= detail <= _LAST_COLOUR and port < 1 << COLOURED_PORTS else 0
        senses.light_on(port, colour, port & senses.view.keys if offered else 0)

    def _variable(self, detail: int, value: float) -> None:
        slot = self._slots[detail] if detail >= 0 else -1
        if detail == self._forced_detail:
            self._forced = value
        elif slot >= 0 and not self._is_word[detail]:
            self.senses.tally.variable(slot, value)
        elif slot >= 0 and value == 1:
            self.senses.tally.variable(slot, WORD + detail)

    def _state(self, detail: int, choice_states: list[int]) -> None:
        holds_choice = len(choice_states) == 0
        for state in choice_states:
            holds_choice |= state == detail
        self.senses.enter_state(holds_choice)

    def _reward(self, row: int, amount: float, food_ends: bool) -> None:
        senses = self.senses
        if self._accounts:
            self.account.reward(row, self._keys[row], self._details[row] == self._free_detail)
        senses.reward(1.0 if isnan(amount) else amount)
        if isnan(amount):
            senses.tally.food = senses.tally.amount = nan
        if not food_ends:
            senses.reward_end()

    def _is_unfinished(self, always: int, end: int) -> bool:
        """Whether the last trial was cut short, and no omission after which keys went dark."""
        tally, on_offer = self.senses.tally, self.senses.view.available & ~always
        omitted = self._withdrawn >= 0 and self._withdrawn != end and not on_offer
        return tally.in_trial and not tally.choice and tally.fed < 0 and not omitted

    def _close_trial(self) -> None:
        if not isnan(self._forced):
            self.senses.tally.forced, self._forced = self._forced != 0, nan


_LAST_COLOUR = len(COLOURS) - 1


def _choice_states(header: Header, events: EventColumns) -> list[int]:
    """Find the details of the states that hold a session's choices. One never logged is -2."""
    names = header.get("roles", {}).get("choice_states", [])
    return [events.details.index(name) if name in events.details else -2 for name in names]


def since_the_last_start(headers: Sequence[Header]) -> list[float]:
    """Return the seconds from the start of the subject's previous session to each one's start.

    It is a day if that is unknown, and `NEVER` for a subject's first session.
    """
    seconds = [NEVER]
    for before, header in pairwise(headers):
        then, now = start_of(before), start_of(header)
        if before.get("subject") != header.get("subject"):
            seconds.append(NEVER)
        else:
            seconds.append(now.timestamp() - then.timestamp() if then and now else DAY)
    return seconds


class Played:
    """Logs that have been played once. That one pass gives all the tables but the events."""

    def __init__(
        self, headers: Sequence[Header], events: EventColumns, variables: Sequence[str] = ()
    ) -> None:
        trials = int(np.count_nonzero(events.event == TRIAL_START))
        self.tally = Tally(Clock(RESOLUTION), len(variables), len(headers), trials + 1)
        self._roles, self._events = key_roles(headers, events), events
        senses = Senses(Agent(), self.tally, self._roles.keys)
        self._ends = np.cumsum([header["events"] for header in headers], dtype=np.intp)
        self._runs = runs = PeckRuns(events, self._ends)
        replay = Replay(senses, headers, events, self._roles, variables, runs.rows)
        if _is_worth_compiling(len(runs.rows)):
            from chamber.engines.compiled import kernel

            kernel.run_in_place(replay, _shape())
        else:
            replay.run()
        self._account = replay.account
        self.tally.session_rows.rows()[:, SESSION_COLUMNS.index("pecks")] = runs.counts

    def periods(self, sessions: pd.DataFrame) -> pd.DataFrame:
        """Make the table of periods. `sessions` has the subject and number of each header."""
        events, unlit = self._events, self._roles.always_available
        # Events that were picked from a log may begin within a trial.
        firsts = np.append(0, self._ends)[:-1].clip(max=len(events.time) - 1)
        begun = events.trial[firsts] - (events.event[firsts] == TRIAL_START)
        return period_table(self._account.scenes, sessions, events, self._runs.rows, unlit, begun)

    def responses(self, periods: pd.DataFrame) -> pd.DataFrame:
        """Make the table of responses."""
        return response_table(self._account, self._runs, self._events, periods)

    def credited(self, events: pd.DataFrame) -> pd.DataFrame:
        """Give each reward in the events that were played the key that earned it, or no key."""
        earners = np.full(len(events), -1, np.int8)
        earners[self._runs.rows] = self._account.credited
        keys = np.where(self._events.event == REWARD, earners, self._events.key)
        return events.assign(key=words(keys, self._events.ports))


def _is_worth_compiling(events: int) -> bool:
    if events < WORTH_COMPILING // (20 if is_loaded() else 5) or compiler_fault():
        return False
    return events >= WORTH_COMPILING or is_compiled(_shape())


@cache
def _shape() -> Shape:
    return shape_of(Replay, {})
