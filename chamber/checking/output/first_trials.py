"""A timeline of the first trials, in words."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.pecks import HOPPER, Scene, scenes_of
from chamber.checking.evidence.phase import DryRun
from chamber.checking.evidence.probe import sessions_of
from chamber.core.events import COLOURS, PECK, REWARD, TRIAL_START, UNLIT
from chamber.io.columns import EventColumns

FIRST_TRIALS = 3
MOST_STEPS = 10
"""In one trial's line."""

Moment = tuple[float, list[str]]
"""A time, and all that happened on its tick."""


def first_trials(run: DryRun) -> list[str]:
    """A line for each trial of the first bird, of what happened at which second."""
    for _, session in sessions_of(run.phases[0].probes if run.phases else []):
        log = session.events
        scenes = scenes_of(log, int(np.sum(log.trial <= FIRST_TRIALS + 1)))
        trials = range(1, min(FIRST_TRIALS, session.trials) + 1)
        return [_line(_moments(log, scenes, trial)) for trial in trials]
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


def _moments(log: EventColumns, scenes: list[Scene], trial: int) -> list[Moment]:
    said: dict[float, list[str]] = defaultdict(list)
    for row in np.flatnonzero(log.trial == trial):
        if log.event[row] == PECK:
            said[log.time[row]].append(f"peck {log.ports[log.key[row]]}")
        elif log.event[row] == REWARD:
            said[log.time[row]].append(f"FOOD {phrases.number(log.value[row])}")
    start, end = np.append(log.time[log.event == TRIAL_START], log.time[-1])[trial - 1 : trial + 1]
    for time, lights in _lights(scenes, start, end):
        names = (
            log.ports[port] if colour == UNLIT else f"{log.ports[port]} {COLOURS[colour]}"
            for port, colour in lights.items()
        )
        if lights or not any(what.startswith("FOOD") for what in said[time]):
            said[time].append(" + ".join(names) or "dark")
    return sorted(said.items())


def _lights(
    scenes: list[Scene], start: float, end: float
) -> Iterator[tuple[float, dict[int, int]]]:
    """The lights as they are at the `start`, and after each change before the `end`."""
    opening = [scene for scene in scenes if scene.began <= start][-1:]
    shown = None
    for scene in opening + [scene for scene in scenes if start < scene.began < end]:
        lights = {port: colour for port, colour in scene.lit.items() if port != HOPPER}
        if lights != shown:
            yield max(start, scene.began), lights
        shown = lights
