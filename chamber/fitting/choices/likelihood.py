"""The chance of a subject's pecks, from an agent's own code."""

from collections.abc import Sequence
from functools import partial
from math import log
from typing import Any

import numpy as np

from chamber.core.bird.agent import Agent
from chamber.core.bird.pecker import Pecker
from chamber.core.compile_hints import one_per_bird
from chamber.core.ports import as_port, each
from chamber.core.tape import Cells, Floats, shared
from chamber.fitting.history.history import History
from chamber.fitting.history.playback import Playback
from chamber.fitting.history.rows import (
    CALL,
    END,
    FOOD,
    KEY,
    LAST_PECK,
    NOTICE,
    NOW,
    PECKED,
    START,
    WIDTH,
    after_peck,
    give_up,
    heeded_by,
    recall,
    teach,
)
from chamber.fitting.parameters import Parameter, Values
from chamber.fitting.timing.waits import waits_in
from chamber.io.replay import RESOLUTION

IMPOSSIBLE = 1e-12
"""The least chance that a peck is given, so that a likelihood is finite even with no lapses."""


@one_per_bird
class _Scorer:
    """Tells an agent all that a subject met, and writes each session's log likelihood."""

    pecker: Pecker
    rows: Cells
    scores: Cells

    def __init__(self, rows: Cells, pecker: Pecker, scores: Cells) -> None:
        self.pecker, self.rows, self.scores = pecker, rows, scores

    def run(self) -> None:
        agent, view, rows = self.pecker.agent, self.pecker.view, self.rows
        session, score, product = 0, 0.0, 1.0
        for at in range(0, len(rows), WIDTH):
            call, key = rows[at + CALL], as_port(int(rows[at + KEY]))
            if call > END:
                teach(agent, view, rows, at)
            elif call == END:
                self.scores[session] = score + log(product)
                session, score, product = session + 1, 0.0, 1.0
            else:
                recall(view, rows, at)
                if call == NOTICE:
                    agent.notice(view)
                else:
                    give_up(agent, rows, at)
                    product *= self.chance_of_key(key)
                    agent.pecked(view, key)
                product *= self.chance_of_wait(at)
                if product < 1e-280:  # a logarithm for each choice would be slow
                    score, product = score + log(product), 1.0

    def chance_of_key(self, key: int) -> float:
        pecker, view = self.pecker, self.pecker.view
        if not view.available & ~key:
            return 1.0
        if pecker.agent.pecks_dark_keys:  # only its pecks on available keys are scored
            total = IMPOSSIBLE * pecker.weigh(view.keys)
            for available in each(view.available):
                total += pecker.weights[available]
        else:
            total = pecker.weigh(view.available)
        return max(pecker.weights[key] / total, IMPOSSIBLE)

    def chance_of_wait(self, at: int) -> float:
        return 1.0


class _JointScorer(_Scorer):
    """Scores each wait together with the key that ends it, by the agent's `pecks_after`."""

    tick: float

    def __init__(self, tick: float, rows: Cells, pecker: Pecker, scores: Cells) -> None:
        super().__init__(rows, pecker, scores)
        self.tick = tick

    def chance_of_key(self, key: int) -> float:
        return 1.0

    def chance_of_wait(self, at: int) -> float:
        """Return the chance of what ended the wait that begins with the row `at`."""
        agent, view, rows = self.pecker.agent, self.pecker.view, self.rows
        if rows[at + CALL] == PECKED:
            after_peck(view, int(rows[at + KEY]))
        end = at + WIDTH
        while rows[end + CALL] > END:
            end += WIDTH
        wait = (rows[end + NOW] - max(rows[at + NOW], rows[end + LAST_PECK])) * RESOLUTION
        pecked = int(rows[end + KEY]) if rows[end + CALL] == PECKED else 0
        if not view.available or not (pecked or wait > 0):
            return 1.0
        least = wait - self.tick / 2 if wait > 1.5 * self.tick else 0.0
        own, every, keys = 0.0, 0.0, 0
        for key in each(view.available):
            chance = agent.pecks_after(view, key, least)
            if pecked:
                chance -= agent.pecks_after(view, key, max(wait, self.tick) + self.tick / 2)
            own, every, keys = chance if key == pecked else own, every + chance, keys + 1
        return max(own + agent.lapse * (every / keys - own) if pecked else every, IMPOSSIBLE)


def scores_waits(bird: Agent) -> bool:
    """Whether the agent can give the chance of a wait and its key together."""
    return type(bird).pecks_after is not Agent.pecks_after


class Likelihood:
    """Called with values for the `free` settings, it gives each session's log likelihood.

    What a subject learnt in sessions that are missing is unknown. So the sessions after a gap are
    scored both as if it had learnt nothing there, and as if those had been like the next one. The
    two are equally likely beforehand, and the pecks decide between them.
    """

    def __init__(
        self, bird: Agent, history: History, free: Sequence[Parameter], joint: bool = False
    ) -> None:
        """Score the free choices or, if `joint` is set, every peck's wait and key."""
        self.counts = history.pecks if joint else history.choices
        """The pecks that are scored in each session."""
        self._known: dict[tuple[tuple[str, float], ...], Floats] = {}
        self._worst: Floats = np.asarray(self.counts * log(IMPOSSIBLE))

        def playback(rows: Floats, sessions: int) -> Playback:
            if joint:
                cells = shared(heeded_by(bird, rows, START, FOOD).ravel())
                player: partial[Any] = partial(_JointScorer, waits_in(history).tick, cells)
            else:
                player = partial(
                    _Scorer, shared(heeded_by(bird, rows, NOTICE, START, FOOD).ravel())
                )
            return Playback(player, sessions, bird, history.keys, free)

        self._plain, self._rehearsed = playback(history.rows, len(self.counts)), None
        if history.missing.any():
            rows, self._real = history.rehearsed()
            self._rehearsed = playback(rows, self._real[-1] + 1)
            firsts = (history.missing > 0) * np.arange(len(self.counts))
            self._firsts = np.maximum.accumulate(firsts)

    def __call__(self, values: Values) -> Floats:
        point = tuple(sorted(values.items()))
        if point not in self._known:  # searches over different sessions share their first steps
            self._known[point] = self._scores(values)
        return self._known[point]

    def _scores(self, values: Values) -> Floats:
        scores = self._plain(values)
        if scores is None or self._rehearsed is None:
            return self._worst if scores is None else scores
        if (other := self._rehearsed(values)) is None:
            return self._worst
        both = np.array([scores, other[self._real]])
        before = np.cumsum(both, axis=1) - both
        before -= before[:, self._firsts]  # since the last gap
        return np.asarray(np.logaddexp(*(before + both)) - np.logaddexp(*before))
