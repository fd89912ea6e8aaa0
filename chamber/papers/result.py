"""One figure or table of a paper, and how much work goes into them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from chamber.io.write import new_files


@dataclass(frozen=True)
class Size:
    pooled_birds: int
    """Behind each of Horner & Staddon's distributions."""
    table_3_birds: int
    titration_birds: int
    blocks: int
    figure_3_blocks: int


USUAL = Size(500, 1000, 20, 50_000, 50_000)
FULL = Size(4000, 1000, 100, 200_000, 300_000)


@dataclass(frozen=True)
class Result:
    numbers: pd.DataFrame
    picture: Figure | None = None

    def save(self, stem: Path) -> None:
        kinds = [".csv", ".png"] if self.picture else [".csv"]
        with new_files(*map(stem.with_suffix, kinds)) as parts:
            self.numbers.to_csv(parts[0], index=False, lineterminator="\n", float_format="%.7g")
            if self.picture:
                self.picture.savefig(parts[1], format="png", dpi=100)


def panels(title: str, rows: int, columns: int, **sharing: Any) -> tuple[Figure, Any]:
    size = max(6.5, 3.6 * columns), 0.4 + 2.7 * rows
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)
