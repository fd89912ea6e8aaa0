"""The one account of each response: what was on, the wait before it, and the food it earned."""

from itertools import pairwise
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from chamber.core.bird.senses import Senses
from chamber.core.tape import Bytes, Cells, Ints, shared
from chamber.io import tables
from chamber.io.columns import EventColumns
from chamber.io.defaults import LONGEST_DELAY
from chamber.io.peck_runs import PeckRuns
from chamber.io.periods import Scenes

_FLAGS = "available", "forced", "during_food", "is_choice", "food_followed", "rewarded"
_AVAILABLE, _FORCED, _DURING_FOOD, _IS_CHOICE, _FOOD_FOLLOWED, _REWARDED = (1, 2, 4, 8, 16, 32)


class Account:
    """Notes each response and reward of a log, as `Replay` plays it to the senses."""

    senses: Senses
    scenes: Scenes
    count: int
    periods: Ints
    offers: Cells
    """For each response, when keys were last offered or food last ended."""
    delays: Cells
    rewards_before: Ints
    rewards: Ints
    flags: Bytes
    credited: Bytes
    """For each event that is a reward, the key that earned it, or -1."""

    _latest: list[int]  # for each port, its last response that may have had an effect, or -1
    _latest_at: list[int]
    _counted: list[int]  # the same, of those that could earn food
    _counted_at: list[int]
    _last_port: int  # of the last response, whatever its effect
    _last_at: int
    _unsaid: int  # the port of the last of those since food, if the log gives no effects, or -1
    _inactive: int  # keys that earn no food unless the log says so
    _bystanders: int
    _open: int
    _choice: int

    def __init__(self, senses: Senses, scenes: Scenes, responses: int, events: int) -> None:
        self.senses, self.scenes, self.count = senses, scenes, 0
        self.periods, self.rewards_before, self.rewards = (
            Ints(np.zeros(responses, np.int32).data) for _ in range(3)
        )
        self.offers, self.delays = shared(np.empty(responses)), shared(np.full(responses, np.nan))
        self.flags = Bytes(np.empty(responses, np.int8).data)
        self.credited = Bytes(np.full(events, -1, np.int8).data)
        self._latest, self._latest_at, self._counted, self._counted_at = (
            [0] * 64 for _ in range(4)
        )
        self.session_start(0, 0)

    def session_start(self, inactive: int, bystanders: int) -> None:
        self._inactive, self._bystanders = inactive, bystanders
        for port in range(len(self._latest)):
            self._latest[port] = self._counted[port] = -1
        self._unsaid = self._open = self._choice = self._last_port = self._last_at = -1

    def trial_end(self) -> None:
        if self._choice >= 0 and self.senses.tally.in_trial and self.senses.tally.choice:
            self.flags[self._choice] |= _IS_CHOICE
        self._choice = -1

    def respond(self, port: int, effect: float) -> None:
        """Note a response that the senses are about to be given."""
        senses, at = self.senses, self.count
        view, now, key = senses.view, senses.clock.now, 1 << port
        self.count, self._last_port, self._last_at = at + 1, port, now
        if self.scenes.changed:
            self.scenes.begin()
        self.periods[at] = self.scenes.count - 1
        self.rewards_before[at] = senses.tally.rewards
        self.offers[at] = senses.clock.seconds(max(senses.offered_at, view.fed_at))
        flags = _DURING_FOOD if view.feeding else 0
        if effect != 0:
            self._latest[port], self._latest_at[port] = at, now
        if key & view.available:
            aside = self._bystanders
            has_rival = (view.available & ~(key | aside)) != 0 and (key & aside) == 0
            flags |= _AVAILABLE | (0 if has_rival else _FORCED)
            self._open = at
            if effect != 0:
                self._counted[port], self._counted_at[port] = at, now
                if not key & self._inactive:
                    self._unsaid = port if isnan(effect) else -1
                if not senses.tally.choice:
                    self._choice = at
        self.flags[at] = flags

    def reward(self, row: int, port: int, is_free: bool) -> None:
        """Note food that the senses are about to be given. `port` is its logged key, or -1."""
        if self.senses.outcome:
            self.flags[self._open] |= _FOOD_FOLLOWED
        if port < 0:  # a simulated log then means that it was free, but a real one says nothing
            port = self._unsaid
        is_at_once = self.senses.clock.now == self._last_at
        earner = -1 if is_free or port < 0 else self._earner(port)
        if earner < 0 and not is_free and port == self._last_port >= 0 and is_at_once:
            earner = self._latest[port] = self.count - 1  # a program heard a peck on a dark key
            self._latest_at[port] = self._last_at
        if earner >= 0:
            if not self.flags[earner] & _REWARDED:
                is_latest = earner == self._latest[port]
                at = self._latest_at[port] if is_latest else self._counted_at[port]
                self.delays[earner] = self.senses.clock.seconds(self.senses.clock.now - at)
            self.flags[earner] |= _REWARDED
            self.rewards[earner] += 1
            self.credited[row] = port
        else:
            self.scenes.free_reward()
        self._unsaid = -1

    def _earner(self, port: int) -> int:
        """Return the response on this port that can have earned food now, or -1."""
        tally, now = self.senses.tally, self.senses.clock.now
        if self._latest_at[port] == now and self._latest[port] >= 0:
            return self._latest[port]
        if tally.in_trial:
            recent = self._counted_at[port] >= tally.started
        else:
            recent = self.senses.clock.seconds(now - self._counted_at[port]) <= LONGEST_DELAY
        return self._counted[port] if recent else -1


def response_table(
    account: Account, runs: PeckRuns, events: EventColumns, periods: pd.DataFrame
) -> pd.DataFrame:
    """Make `run.responses`, from the `account` of those pecks that were played."""

    def shared_by_run(cells: Any) -> Any:
        return np.asarray(cells)[runs.like]

    def own(cells: Any, otherwise: float) -> Any:
        values = np.full(len(runs.pecks), otherwise, np.asarray(cells).dtype)
        values[runs.is_played] = cells
        return values

    time, key, effect = (column[runs.pecks] for column in (events.time, events.key, events.value))
    period = shared_by_run(account.periods)
    flags = own(account.flags, 0) | shared_by_run(account.flags) & (_IS_CHOICE - 1)
    counted = (flags & _AVAILABLE != 0) & (effect != 0)
    since = shared_by_run(account.offers)
    for start, stop in pairwise(np.cumsum([0, *runs.counts])):
        last_counted = np.maximum.accumulate(time[start:stop] * counted[start:stop])[:-1]
        since[start + 1 : stop] = np.maximum(since[start + 1 : stop], last_counted)

    def of_period(*names: str) -> dict[str, Any]:
        return {name: periods[name].array.take(period) for name in names}

    columns = {
        **of_period("subject", "session", "trial"),
        "time": time,
        "key": tables.words(key, events.ports),
        "colour": account.scenes.colours_of(period, key),
        **of_period("stimulus", "stage"),
        "period": period,
        "effect": effect,
        "wait": np.round(time - since, 6, out=since),
        "rewards_before": shared_by_run(account.rewards_before),
        **{name: flags >> bit & 1 != 0 for bit, name in enumerate(_FLAGS)},
        "rewards": own(account.rewards, 0),
        "delay": own(account.delays, np.nan),
    }
    return pd.DataFrame(columns, copy=False)
