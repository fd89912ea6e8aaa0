"""A protocol, a bird whose settings are known, and how many such birds to run."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import pandas as pd

from chamber.core.bird.agent import Agent
from chamber.protocols.protocol import Protocol
from chamber.simulation.sweeps.sweep import sweep
from chamber.simulation.sweeps.task import Measure


@dataclass(frozen=True)
class Design:
    protocol: Protocol
    bird: Agent
    replicates: int
    seed: int
    engine: str
    executor: Executor | None

    def run(
        self,
        measure: Measure,
        record: str,
        cells: Sequence[Mapping[str, Any]] = ({},),
        replicates: int | None = None,
    ) -> pd.DataFrame:
        """Run the birds in each of the `cells`, and measure each bird."""
        return sweep(
            self.protocol,
            cells,
            agent=self.bird,
            replicates=replicates or self.replicates,
            seed=self.seed,
            engine=self.engine,
            record=record,
            measure=measure,
            executor=self.executor,
        )
