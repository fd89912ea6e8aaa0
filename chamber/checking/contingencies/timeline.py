"""Sessions laid end to end on one clock, as lists of the times at which things happened."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chamber.controllers.medstate.session.session import UNWIRED
from chamber.core.events import (
    CODE,
    LIGHT_OFF,
    LIGHT_ON,
    PECK,
    REWARD,
    REWARD_END,
    SESSION_END,
    STATE,
    TRIAL_START,
)
from chamber.core.ports import COLOURS
from chamber.io.columns import EventColumns, rows_of, split
from chamber.io.rig.wiring import MAGAZINE
from chamber.io.run import Run
from chamber.io.tables import event_columns

Times = NDArray[np.int64]
"""Whole milliseconds. Session `n`, counted from 0, starts at `n * STRIDE`."""
Mask = NDArray[np.bool_]
Looks = dict[str, set[str]]
"""For each port that is switched, its colours."""
Shown = Mapping[str, bool]
"""The ports that count as stimuli, and whether each one's colour does."""

STRIDE = 10**11
FOOD, OVER = "food", "the end"
"""The stimuli while food is given, and after a session."""
PASSING = 60
"""Milliseconds. A stimulus that is gone so soon is only a program's step from one to the next."""
PULSE = 0.15
"""Seconds. An output that is never on for longer, such as a marker, is no stimulus."""
NO_TIMES: Times = np.zeros(0, np.int64)


class Log(NamedTuple):
    """One session's events, and why it ended, if that is known."""

    events: EventColumns
    end_reason: str = ""

    @property
    def ended(self) -> bool:
        """Whether it came to a proper end, and was neither stalled nor cut short by a check."""
        return self.end_reason not in ("cut", "stalled")


class _Switch(NamedTuple):
    time: int
    event: int
    port: str
    detail: str
    value: float


def logs_of(run: Run) -> list[Log]:
    sessions = zip(split(run.headers, event_columns(run.events)), run.headers, strict=True)
    return [Log(events, header.get("end_reason", "")) for events, header in sessions]


class Timeline:
    """Any number of sessions. Food whose end is not logged is taken to last `food_lasts` ms."""

    pecks: dict[str, Times]
    spells: dict[str, Times]
    """For each output, a row for each time that it was on: from when, and until when."""
    looks: Looks
    changes: Times
    stimuli: NDArray[np.str_]
    """What was on from each of the `changes`."""
    lengths: Times
    """Of each of the `stimuli`."""

    def __init__(
        self,
        logs: Sequence[Log],
        shown: Shown | None = None,
        food_lasts: int = 0,
        fixtures: set[str] | None = None,
    ) -> None:
        self.logs, self._shown, self._food_lasts = logs, shown, food_lasts
        self.ended: Mask = np.array([log.ended for log in logs])
        self.starts = STRIDE * np.arange(len(logs))
        self.ends = self.starts.copy()
        self.looks, self.amounts, self._lit_keys = looks_of(logs), np.zeros(0), set[str]()
        self._pulsed, self._pecks_on = _pulsed(logs), dict[str, Times]()
        self.fixtures = _fixtures(logs, self.looks) if fixtures is None else fixtures
        pecks, spells = defaultdict[str, list[Times]](list), defaultdict[str, list[list[int]]](list)
        entries, trials, steps = [NO_TIMES], [NO_TIMES], list[tuple[int, str]]()
        for number, log in enumerate(logs):
            events = _within_session(log.events)
            times = self.starts[number] + np.rint(events.time * 1000).astype(np.int64)
            self.ends[number] = times.max(initial=self.starts[number])
            is_peck = events.event == PECK
            times[is_peck & (events.time == 0)] += 1  # so that it comes after the start
            for key in np.flatnonzero(np.bincount(events.key[is_peck])):
                pecks[events.ports[key]].append(times[is_peck & (events.key == key)])
            if MAGAZINE in events.details:
                entries.append(times[events.detail == events.details.index(MAGAZINE)])
            trials.append(times[events.event == TRIAL_START])
            self.amounts = np.append(self.amounts, events.value[events.event == REWARD])
            steps += self._follow(self._switches(events, times), number, spells)
        self.pecks = {key: np.concatenate(pecks[key]) for key in sorted(pecks)}
        self.all_pecks = np.sort(np.concatenate([NO_TIMES, *self.pecks.values()]))
        self.spells = {name: np.array(spells[name]) for name in sorted(spells)}
        self.food = self.spells.get(FOOD, np.zeros((0, 2), np.int64))[:, 0]
        self.entries, self.trials = np.concatenate(entries), np.concatenate(trials)
        self.changes = np.array([time for time, _ in steps], np.int64)
        self.stimuli = np.array([name for _, name in steps])
        self.lengths = np.diff(self.changes, append=self.changes[-1]) * (self.stimuli != OVER)

    def _switches(self, events: EventColumns, times: Times) -> list[_Switch]:
        rows = np.isin(events.event, (LIGHT_ON, LIGHT_OFF, REWARD, REWARD_END, CODE))
        ports = np.array([*events.ports, ""])[events.key[rows]]
        details = np.array([*events.details, ""])[events.detail[rows]]
        columns = times[rows], events.event[rows], ports, details, events.value[rows]
        switches = list(map(_Switch, *(each.tolist() for each in columns), strict=True))
        if REWARD_END not in events.event:
            ends = np.minimum(
                times[events.event == REWARD] + self._food_lasts, times.max(initial=0)
            )
            switches += [_Switch(time, REWARD_END, "", "", 0) for time in ends.tolist()]
        return sorted(switches, key=lambda each: each.time)

    def _follow(
        self, switches: list[_Switch], session: int, spells: dict[str, list[list[int]]]
    ) -> list[tuple[int, str]]:
        """Add a session's switchings to the `spells`, and return its changes of stimulus."""
        start, end = int(self.starts[session]), int(self.ends[session])
        on, lit, steps = dict[str, str](), dict[str, str](), [(start, "dark")]

        def switch(output: str, name: str, time: int) -> None:
            if on.get(output) == name != FOOD:
                return
            if output in on:
                spells[on.pop(output)][-1][1] = time
            if name:
                on[output] = name
                goes_on = name != FOOD and spells[name] and spells[name][-1][1] == time
                spells[name].append([spells[name].pop()[0] if goes_on else time, end])

        for time, event, port, detail, value in switches:
            if event == CODE:
                if detail in UNWIRED.values():
                    name = f"output {value:.0f}"
                    switch(name, name if detail == UNWIRED["ON"] else "", time)
                continue
            if event in (REWARD, REWARD_END):
                switch(FOOD, FOOD if event == REWARD else "", time)
            elif port != "hopper":
                colour = detail if detail in COLOURS else "white"
                name = self._name(port, colour) if event == LIGHT_ON else ""
                switch(port, name, time)
                is_idle = port in self._pulsed or (colour == "unlit" and port in self.fixtures)
                lit[port] = "" if is_idle else name
                if name and colour != "unlit" and value:
                    self._lit_keys.add(name)
            if time < end or event == REWARD:
                names = sorted(filter(None, lit.values()))
                _step(steps, time, FOOD if FOOD in on else " + ".join(names) or "dark")
        return [*steps, (end, OVER)]

    def _name(self, port: str, colour: str) -> str:
        """Name a port as it looks. A white key and a lever, which are alike, go by their name."""
        if self._shown is not None and port not in self._shown:
            return ""
        in_colour = self._shown is None or self._shown[port]
        is_plain = colour == "white" or self.looks[port] == {"unlit"}
        return f"{port} {colour}" if in_colour and not is_plain else port

    def pecks_on(self, keys: str) -> Times:
        """Return the responses on a key, or on any of several, as in "left or right"."""
        if keys not in self._pecks_on:
            self._pecks_on[keys] = merged(
                *(self.pecks.get(e, NO_TIMES) for e in keys.split(" or "))
            )
        return self._pecks_on[keys]

    def pecks_within(self, steps: Mask, keys: str) -> Times:
        """Return the responses on `keys` that were made during these `steps`."""
        pecks = self.pecks_on(keys)
        first = np.append(0, np.searchsorted(pecks, self.changes[1:], "right"))
        return pecks[np.repeat(steps, np.append(first[1:], len(pecks)) - first)]

    def stages(self) -> dict[str, set[str]]:
        """Return, for each stimulus, the logged stages in which it is on."""
        found = defaultdict[str, set[str]](set)
        for (events, _), start, end in zip(self.logs, self.starts, self.ends, strict=True):
            rows = events.event == STATE
            entered = start + np.rint(events.time[rows] * 1000).astype(np.int64)
            edges = merged(entered, self.changes[(self.changes >= start) & (self.changes <= end)])
            began = edges[:-1][np.diff(edges) >= PASSING]
            names = np.array([*events.details, ""])[np.append(-1, events.detail[rows])]
            pairs = (
                self.stimuli[self.step_at(began + 1)],
                names[entered.searchsorted(began, "right")],
            )
            for stimulus, stage in set(zip(*(each.tolist() for each in pairs), strict=True)):
                found[stimulus].add(stage)
        return found

    def has_lit_key(self, stimulus: str) -> bool:
        return not self._lit_keys.isdisjoint(stimulus.split(" + "))

    def step_at(self, times: Times) -> Times:
        """Return the index of the stimulus that was on just before each of `times`."""
        return np.maximum(np.searchsorted(self.changes, times) - 1, 0)

    def clock(self, steps: Mask, times: Times) -> Times:
        """Return the time spent in these `steps`, up to each of `times`."""
        spent, at = self.lengths * steps, self.step_at(times)
        since = np.minimum(times - self.changes[at], spent[at])
        return np.asarray(np.cumsum(spent)[at] - spent[at] + since)

    def onsets(self, steps: Mask, after_food: bool = False) -> Times:
        """Return when these `steps` took over from another stimulus, or from food if asked."""
        kept = (self.stimuli != FOOD) | after_food
        within = steps[kept]
        return np.asarray(self.changes[kept][within & ~np.append(False, within[:-1])])


def in_common(first: Looks, second: Looks) -> Shown:
    """Return the ports that both switch. Colours count where each tells some apart."""
    return {
        port: all(each[port] - {"white", "unlit"} for each in (first, second))
        for port in first.keys() & second.keys()
    }


def looks_of(logs: Sequence[Log]) -> Looks:
    looks = defaultdict[str, set[str]](set)
    for events, _ in logs:
        lit = events.event == LIGHT_ON
        for port, detail in set(
            zip(events.key[lit].tolist(), events.detail[lit].tolist(), strict=True)
        ):
            colour = [*events.details, ""][detail]
            looks[events.ports[port]].add(colour if colour in COLOURS else "white")
    return {port: colours for port, colours in looks.items() if port != "hopper"}


def _pulsed(logs: Sequence[Log]) -> set[str]:
    """Return the ports that take no responses, and are only ever on for a moment."""
    longest = defaultdict[str, float](float)
    for events, _ in logs:
        switched = np.isin(events.event, (LIGHT_ON, LIGHT_OFF))
        for port in set(events.key[switched].tolist()):
            rows = switched & (events.key == port)
            spans = np.diff(events.time[rows], append=events.time.max())
            is_key = np.any((events.event == PECK) & (events.key == port))
            most = np.inf if is_key else spans[events.event[rows] == LIGHT_ON].max(initial=0)
            longest[events.ports[port]] = max(longest[events.ports[port]], most)
    return {port for port, seconds in longest.items() if seconds <= PULSE}


def _within_session(events: EventColumns) -> EventColumns:
    """Leave out a real log's rows from before its start, and after its end."""
    last = events.time[events.event == SESSION_END].min(initial=np.inf)
    inside = (events.time >= 0) & (events.time <= last)
    return events if inside.all() else rows_of(events, inside)


def _fixtures(logs: Sequence[Log], looks: Looks) -> set[str]:
    """Return the ports that are there all through every session, as a nose poke is.

    One that has a light in it may change colour, and go dark for food.
    """
    found = {port for port, colours in looks.items() if "unlit" in colours}
    for events in (_within_session(log.events) for log in logs):
        time, food = events.time, events.time[events.event == REWARD]
        for port in found & set(events.ports):
            own = events.key == events.ports.index(port)
            on, off = (time[own & (events.event == each)] for each in (LIGHT_ON, LIGHT_OFF))
            excused = {time.max(initial=0), *on, *food[: None if len(looks[port]) > 1 else 0]}
            if on[:1].any() or not excused.issuperset(off):
                found.remove(port)
    return found


def _step(steps: list[tuple[int, str]], time: int, stimulus: str) -> None:
    """Note a change of stimulus. It takes the place of one that has only just begun."""
    began, present = steps[-1]
    if stimulus == present:
        return
    if time - began < PASSING and present != FOOD:
        steps.pop()
        time = began
    if not steps or steps[-1][1] != stimulus or stimulus == FOOD:
        steps.append((time, stimulus))


def latest(marks: Times, times: Times, inclusive: bool = False) -> Times:
    """Return the last of the sorted `marks` before each of `times`, or a time long ago."""
    return np.append(-STRIDE, marks)[
        np.searchsorted(marks, times, "right" if inclusive else "left")
    ]


def among(times: Times, marks: Times) -> Mask:
    """Mark the `times` that are among the sorted `marks`. `np.isin` takes far longer."""
    return np.asarray(latest(marks, times, inclusive=True) == times)


def merged(*times: Times) -> Times:
    """Return all these times in order, each once. `np.unique` takes far longer."""
    together = np.sort(np.concatenate([NO_TIMES, *times]), kind="stable")
    return np.concatenate([together[:1], together[1:][together[1:] != together[:-1]]])
