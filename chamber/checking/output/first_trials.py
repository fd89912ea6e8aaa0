"""A timeline of the first trials, in words."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.phase import DryRun
from chamber.checking.evidence.probe import sessions_of
from chamber.core.events import LIGHT_OFF, LIGHT_ON, PECK, REWARD, TRIAL_START
from chamber.core.ports import COLOURS, PORTS, UNLIT
from chamber.io.columns import EventColumns

FIRST_TRIALS = 3
MOST_STEPS = 10
"""In one trial's line."""

Moment = tuple[float, list[str]]
"""A time, and all that happened on its tick."""


def first_trials(run: DryRun) -> list[str]:
    """Return a line for each trial of the first bird, of what happened at which second."""
    for _, session in sessions_of(run.phases[0].probes):
        log = session.events
        trials = range(1, min(FIRST_TRIALS, session.trials) + 1)
        return [_line(_moments(log, trial)) for trial in trials]
    return []


def _line(moments: list[Moment]) -> str:
    steps = []
    for only_pecks, group in groupby(moments, key=_is_a_mere_peck):
        run = list(group)
        if only_pecks and len(run) > 1:
            counts = Counter(what[0].removeprefix("peck ") for _, what in run)
            keys = ", ".join(f"{key} x{count}" for key, count in counts.items())
            steps.append(f"{run[0][0]:.1f}-{run[-1][0]:.1f} peck {keys}")
        else:
            steps += [f"{time:.1f} {', '.join(what)}" for time, what in run]
    if len(steps) > MOST_STEPS:
        half = MOST_STEPS // 2
        steps = [*steps[:half], "...", *steps[1 - half :]]
    return " > ".join(steps)


def _is_a_mere_peck(moment: Moment) -> bool:
    return len(moment[1]) == 1 and moment[1][0].startswith("peck ")


def _moments(log: EventColumns, trial: int) -> list[Moment]:
    said: dict[float, list[str]] = defaultdict(list)
    for row in np.flatnonzero(log.trial == trial):
        if log.event[row] == PECK:
            said[log.time[row]].append(f"peck {log.ports[log.key[row]]}")
        elif log.event[row] == REWARD:
            said[log.time[row]].append(f"FOOD {phrases.number(log.value[row])}")
    start, end = np.append(log.time[log.event == TRIAL_START], log.time[-1])[trial - 1 : trial + 1]
    for time, lights in _lights(log, start, end):
        names = (
            log.ports[port] if colour == UNLIT else f"{log.ports[port]} {COLOURS[colour]}"
            for port, colour in sorted(lights.items())
        )
        if lights or not any(what.startswith("FOOD") for what in said[time]):
            said[time].append(" + ".join(names) or "dark")
    return sorted(said.items())


def _lights(log: EventColumns, start: float, end: float) -> Iterator[tuple[float, dict[int, int]]]:
    """List the lights' colours at the `start`, and after each change before the `end`."""
    switches = np.isin(log.event, (LIGHT_ON, LIGHT_OFF)) & (log.key != PORTS.index("hopper"))
    scenes: dict[float, dict[int, int]] = {start: {}}
    lights: dict[int, int] = {}
    for row in np.flatnonzero(switches & ((log.time < end) | (log.time <= start))):
        lights = {port: colour for port, colour in lights.items() if port != log.key[row]}
        if log.event[row] == LIGHT_ON:
            lights[log.key[row]] = log.detail[row]
        scenes[max(start, log.time[row])] = lights
    return (next(alike) for _, alike in groupby(scenes.items(), key=lambda scene: scene[1]))
