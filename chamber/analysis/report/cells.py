"""A table's cells, as a page shows them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

MOST_ROWS = 2000
EMPTY = "\N{EN DASH}"


@dataclass(frozen=True)
class LaidOut:
    names: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]


def laid_out(frame: pd.DataFrame) -> LaidOut:
    """The first rows as text. A `phase` that no row has is left out."""
    if "phase" in frame and frame["phase"].isna().all():
        frame = frame.drop(columns="phase")
    columns = [column for _, column in frame.head(MOST_ROWS).items()]
    numeric = [is_numeric_dtype(column) and not is_bool_dtype(column) for column in columns]
    texts = [(_numbers if n else _words)(c) for c, n in zip(columns, numeric, strict=True)]
    names = [str(name).replace("_", " ") for name in frame.columns]
    return LaidOut(names, numeric, list(zip(*texts, strict=True)))


def _words(column: pd.Series) -> list[str]:
    shown = column.map({True: "yes", False: "no"}) if is_bool_dtype(column) else column
    return [EMPTY if pd.isna(value) else str(value) for value in shown]


def _numbers(column: pd.Series) -> list[str]:
    """Decimal points line up, with three figures for a typical value. No small one reads as 0."""
    values = column.to_numpy(float, na_value=np.nan)
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    whole = np.all(sizes == np.rint(sizes))
    places = 0 if whole else int(np.clip(2 - np.floor(np.log10(np.median(sizes))), 0, 6))
    return [
        EMPTY
        if np.isnan(v)
        else f"{v:.1g}"
        if 0 < abs(v) < 0.5 / 10**places
        else f"{v:,.{places}f}"
        for v in values + 0.0
    ]
