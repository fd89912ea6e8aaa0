"""The chance of a subject's choices, from an agent's own code."""

from collections.abc import Sequence
from functools import partial
from math import log

import numpy as np

from chamber.core.bird.agent import Agent
from chamber.core.bird.pecker import Pecker
from chamber.core.compile_hints import one_per_bird
from chamber.core.events import each
from chamber.core.tape import Cells, Floats, shared
from chamber.fitting.history.history import History
from chamber.fitting.history.playback import Playback
from chamber.fitting.history.rows import AMOUNT, CALL, DELAY, END, KEY, LEARN, NOTICE, WIDTH, recall
from chamber.fitting.parameters import Parameter, Values

IMPOSSIBLE = 1e-12
"""The least chance that a choice is given, so that a likelihood is finite even with no lapses."""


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
            call, key = rows[at + CALL], int(rows[at + KEY])
            if call == LEARN:
                agent.learn(key, rows[at + AMOUNT], rows[at + DELAY])
            elif call == END:
                self.scores[session] = score + log(product)
                session, score, product = session + 1, 0.0, 1.0
            elif call == NOTICE:
                recall(view, rows, at)
                agent.notice(view)
            else:
                recall(view, rows, at)
                if key != view.available:
                    product *= self._chance_of(key)
                    if product < 1e-280:  # a logarithm for each choice would be slow
                        score, product = score + log(product), 1.0
                agent.pecked(view, key)

    def _chance_of(self, key: int) -> float:
        pecker, view = self.pecker, self.pecker.view
        if pecker.agent.pecks_dark_keys:  # only its pecks on available keys are scored
            total = IMPOSSIBLE * pecker.weigh(view.keys)
            for available in each(view.available):
                total += pecker.weights[available]
        else:
            total = pecker.weigh(view.available)
        return max(pecker.weights[key] / total, IMPOSSIBLE)


class Likelihood:
    """Called with values for the `free` settings, it gives each session's log likelihood."""

    def __init__(self, bird: Agent, history: History, free: Sequence[Parameter]) -> None:
        self._worst: Floats = np.asarray(history.choices * log(IMPOSSIBLE))
        rows = history.rows
        if type(bird).notice is Agent.notice:
            rows = rows[rows[:, CALL] != NOTICE]
        player = partial(_Scorer, shared(rows.ravel()))
        self._playback = Playback(player, len(self._worst), bird, history.keys, free)

    def __call__(self, values: Values) -> Floats:
        scores = self._playback(values)
        return self._worst if scores is None else scores
