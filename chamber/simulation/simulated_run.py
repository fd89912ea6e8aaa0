"""What a simulation keeps: its batches, joined as they come so that none is held twice."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chamber.core.events import DETAILS, WORD
from chamber.io import tables
from chamber.io.columns import EVENT_COLUMNS, numbered, recoded
from chamber.io.header import Header
from chamber.io.run import Run
from chamber.io.write import Files
from chamber.simulation.batch import Batch
from chamber.simulation.plan import Plan


def bird_by_bird(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Put batches that came interleaved in the order of their birds."""
    waiting: dict[int, deque[Batch]] = defaultdict(deque)
    bird = 1
    for batch in batches:
        waiting[batch.bird].append(batch)
        while waiting[bird]:
            yield (ready := waiting[bird].popleft())
            if ready.is_last:
                del waiting[bird]
                bird += 1


class SimulatedRun(Run):
    def __init__(self, plan: Plan, batches: Iterable[Batch], expected_sessions: int) -> None:
        self.record, self.seed = plan.record, plan.seed
        self._batches: list[Batch] = []
        self._words: dict[str, int] = {}
        self._event_columns, self._trial_columns = _Columns(), _Columns()
        sessions = 0
        for batch in batches:
            if batch.noted:
                batch = self._in_shared_words(batch)
            sessions += len(batch.sessions)
            growth = max(expected_sessions / sessions, 1)
            if self.record == "events":
                events = [getattr(batch.events, name) for name in EVENT_COLUMNS]
                self._event_columns.extend(events, growth)
            if self.record != "sessions":
                self._trial_columns.extend(list(batch.trials.T), growth)
                batch = replace(batch, events=batch.events.emptied(), trials=np.empty((0, 0)))
            self._batches.append(batch)
        self._about = self._batches[0].about

    def _in_shared_words(self, batch: Batch) -> Batch:
        """Number a batch's words as the whole run's are, since each bird has its own numbers."""
        first = min(batch.noted)
        for detail in batch.noted.values():
            self._words.setdefault(detail, first + len(self._words))
        index = np.array([*range(first), *map(self._words.get, batch.noted.values()), -1], np.int32)
        trials, is_word = batch.trials.copy(), batch.trials >= WORD
        trials[is_word] = WORD + index[(trials[is_word] - WORD).astype(np.intp)]
        events = replace(batch.events, detail=index[batch.events.detail])
        return replace(batch, events=events, trials=trials)

    @property
    def _noted(self) -> dict[int, str]:
        return {index: detail for detail, index in self._words.items()}

    def _headers(self) -> list[Header]:
        return [header for batch in self._batches for header in batch.headers()]

    def _files(self) -> Files:
        return {name: each for batch in self._batches for name, each in batch.files().items()}

    def _events(self) -> pd.DataFrame:
        counts = np.concatenate([batch.endings[:, 0] for batch in self._batches])
        columns: dict[str, Any] = dict(zip(EVENT_COLUMNS, self._event_columns.whole(), strict=True))
        events = replace(self._batches[0].events, **columns)
        if self._words:  # in the order that reading the logs gives them
            fixed = events.details[: min(self._noted)]
            events.details = [*fixed, *sorted(self._words)]
            events.detail = recoded(events.detail, [*fixed, *self._words], numbered(events.details))
        return tables.event_table(tables.labels(self._lead(), counts), events)

    def _trials(self) -> pd.DataFrame:
        counts = np.concatenate([batch.column("trials") for batch in self._batches])
        lead, about = tables.labels(self._lead(), counts), self._about
        columns = self._trial_columns.whole()
        return tables.trial_table(lead, columns, about["ports"], about["variables"], self._noted)

    def _sessions(self) -> pd.DataFrame:
        rows = np.concatenate([batch.sessions for batch in self._batches])
        return tables.session_table(
            self._lead(), rows, DETAILS, self._about["variables"], self._noted
        )

    def _lead(self) -> dict[str, Any]:
        batches = self._batches
        counts = [len(batch.sessions) for batch in batches]
        groups = [batch.about.get("group") for batch in batches]
        return {
            "subject": tables.in_order([b.about["subject"] for b in batches]).repeat(counts),
            "session": np.concatenate([b.first + np.arange(len(b.sessions)) for b in batches]),
            "phase": tables.in_order([batch.phase.name for batch in batches]).repeat(counts),
            **({"group": tables.in_order(groups).repeat(counts)} if any(groups) else {}),
        }


class _Columns:
    """Columns that grow at their ends. Room that is never written takes no memory."""

    def __init__(self) -> None:
        self._columns: Sequence[NDArray[Any]] = []
        self._used = 0

    def extend(self, pieces: Sequence[NDArray[Any]], growth: float) -> None:
        """Add rows. `growth` is how many times longer the columns will probably get."""
        start, self._used = self._used, self._used + len(pieces[0])
        if not start:
            self._columns = pieces
            return
        kinds = list(map(np.result_type, self._columns, pieces, strict=True))
        if self._used > len(self._columns[0]) or kinds != [each.dtype for each in self._columns]:
            filled, room = self._columns, int(1.5 * min(growth, 64) * self._used)
            self._columns = [np.empty(room, kind) for kind in kinds]
            for column, old in zip(self._columns, filled, strict=True):
                column[:start] = old[:start]
        for column, piece in zip(self._columns, pieces, strict=True):
            column[start : self._used] = piece

    def whole(self) -> list[NDArray[Any]]:
        return [np.ascontiguousarray(column[: self._used]) for column in self._columns]
