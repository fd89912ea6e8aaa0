"""A log as the bird met it: each scene, and each peck with what came of it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from chamber.config.settings import state
from chamber.core.bird.agent import Agent
from chamber.core.bird.senses import Senses
from chamber.core.bird.view import View
from chamber.core.clock import Clock
from chamber.core.events import PECK, PORTS, REWARD, TRIAL_START, UNLIT, each
from chamber.core.tally import Tally
from chamber.io.columns import EventColumns
from chamber.io.replay import RESOLUTION, Replay, key_set

LEFT, RIGHT, HOPPER = map(PORTS.index, ("left", "right", "hopper"))
"""As a log's `key` column numbers them, which is how ports are known here."""


@dataclass(slots=True)
class Scene:
    """What the bird saw, from one change to the next."""

    began: float
    after_peck: bool
    """Whether it followed a peck on that same tick."""
    lit: dict[int, int]
    """The colour of each port that was on."""
    offered: dict[int, int]
    """The same, of the keys that were available."""


@dataclass(slots=True)
class Peck:
    time: float
    trial: int
    key: int
    counted: bool
    """Whether the procedure took it."""
    scene: Scene
    moved_on: bool
    """Whether a new trial, or other keys or colours, came at once."""
    earned: bool = False
    """Whether it brought a reward. That is the procedure's doing, whatever the bird credits."""

    @property
    def offered(self) -> dict[int, int]:
        return self.scene.offered

    @property
    def dark(self) -> bool:
        return self.scene.lit.get(self.key, UNLIT) == UNLIT

    @property
    def during_food(self) -> bool:
        return HOPPER in self.scene.lit


class _Onlooker(Agent):
    scenes: list[Scene] = state([])

    def notice(self, view: View) -> None:
        lit = {port.bit_length() - 1: view.colour(port) for port in each(view.lit)}
        offered = {key: colour for key, colour in lit.items() if view.available >> key & 1}
        self.scenes.append(Scene(view.now, view.since_peck == 0, lit, offered))


def scenes_of(log: EventColumns, rows: int) -> list[Scene]:
    """Those of one session's first `rows`, as an agent's own senses give them."""
    onlooker, headers = _Onlooker(), [{"events": rows}]
    senses = Senses(onlooker, Tally(Clock(RESOLUTION), 0, 1, 0), key_set(headers, log))
    Replay(senses, headers, log, []).run()
    return onlooker.scenes


def pecks_of(log: EventColumns, scenes: list[Scene]) -> list[Peck]:
    pecks: list[Peck] = []
    changes = [(scene.began, scene.after_peck) for scene in scenes]
    counted: Peck | None = None  # the latest that the procedure took, in this trial
    rows = (log.event == PECK) | (log.event == REWARD) | (log.event == TRIAL_START)
    columns = (each[rows].tolist() for each in (log.time, log.trial, log.event, log.key, log.value))
    for time, trial, event, key, value in zip(*columns, strict=True):
        # On one tick timers come before pecks, so what follows a peck there is its doing.
        cause = pecks[-1] if pecks and pecks[-1].time == time else None
        if event == PECK:
            before = scenes[bisect_left(changes, (time, True)) - 1]
            after = scenes[bisect_right(changes, (time, True)) - 1]
            pecks.append(
                Peck(time, trial, key, value == 1, before, before.offered != after.offered)
            )
            if value == 1:
                counted = pecks[-1]
        elif event == TRIAL_START:
            counted = None
            if cause:
                cause.moved_on = True
        elif cause:
            cause.earned = True
        elif counted and counted.key == key:
            counted.earned = True
    return pecks
