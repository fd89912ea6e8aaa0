"""Counts the waits of an agent that is played a subject's history."""

from chamber.core.bird.pecker import Pecker
from chamber.core.clock import FOREVER
from chamber.core.compile_hints import one_per_bird
from chamber.core.ports import as_port
from chamber.core.tape import Cells
from chamber.fitting.history.rows import (
    CALL,
    END,
    KEY,
    NOTICE,
    NOW,
    PECKED,
    WIDTH,
    after_peck,
    give_up,
    recall,
    teach,
)


@one_per_bird
class WaitCounter:
    """The agent sees the subject's lights, learns from its outcomes, and draws pauses.

    It draws one whenever the subject began to wait, unless it `runs_free`: then it pecks by its own
    clock. Waits are counted by stratum and stretch: those that end in a peck, and then the others.
    """

    pecker: Pecker
    rows: Cells
    since_edges: Cells
    edges: Cells
    runs_free: bool
    counts: Cells
    pecks_left: int
    began: int
    due: int
    stratum: int

    def __init__(
        self,
        rows: Cells,
        since_edges: Cells,
        edges: Cells,
        runs_free: bool,
        pecker: Pecker,
        counts: Cells,
    ) -> None:
        self.rows, self.since_edges, self.edges = rows, since_edges, edges
        self.runs_free, self.pecker, self.counts = runs_free, pecker, counts
        self.pecks_left = 10 * len(rows) // WIDTH  # so that a frantic bird is soon done with
        self.began, self.due, self.stratum = 0, FOREVER, 0

    def run(self) -> None:
        agent, view, rows = self.pecker.agent, self.pecker.view, self.rows
        for cell in range(len(self.counts)):
            self.counts[cell] = 0.0
        for at in range(0, len(rows), WIDTH):
            call, key = rows[at + CALL], as_port(int(rows[at + KEY]))
            if call > END:
                teach(agent, view, rows, at)
                continue
            while self.due < rows[at + NOW] and self.pecks_left:
                self._count(self.due, pecked=True)
                self.pecks_left -= 1
                self._peck(self.due, view.last_choice)
            recall(view, rows, at)
            if call == PECKED:
                give_up(agent, rows, at)
                agent.pecked(view, key)
                if not self.runs_free:
                    self._peck(view.clock.now, key)
                continue
            if self.due < FOREVER:
                self._count(view.clock.now, pecked=False)
            self.due = FOREVER
            if call == NOTICE:
                agent.notice(view)
                self._wait()

    def _peck(self, tick: int, key: int) -> None:
        self.pecker.clock.now = tick
        after_peck(self.pecker.view, key)
        self._wait()

    def _wait(self) -> None:
        view = self.pecker.view
        if view.available:
            self.began, self.due = view.clock.now, self.pecker.next_peck()
            since = self.began - view.changed_at
            self.stratum = 0 if view.just_fed else 1 + _below(self.since_edges, since)
            if not self.runs_free:
                self._count(self.due, pecked=True)
                self.due = FOREVER

    def _count(self, end: int, pecked: bool) -> None:
        offset = 0 if pecked else len(self.counts) // 2
        stretch = _below(self.edges, end - self.began)
        self.counts[offset + self.stratum * (len(self.edges) + 1) + stretch] += 1


def _below(edges: Cells, ticks: int) -> int:
    count = 0
    for edge in range(len(edges)):
        count += edges[edge] < ticks
    return count
