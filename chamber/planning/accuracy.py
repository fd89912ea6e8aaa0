"""How near estimates come to the truth."""

import numpy as np
import pandas as pd


def accuracy(estimates: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`coverage` is the share of the birds with an estimate whose interval holds the truth."""
    true, estimate, low = estimates["truth"], estimates["estimate"], estimates["low"]
    has_intervals = low.notna().groupby([estimates[name] for name in by]).transform("any")
    slack = 1e-9 * true.abs()
    covers = ((low <= true + slack) & (true - slack <= estimates["high"])).astype(float)
    rows = estimates.assign(
        error=estimate - true,
        squared=(estimate - true) ** 2,
        covers=covers.where(has_intervals & estimate.notna() & true.notna()),
        missing=estimate.isna(),
    )
    table = rows.groupby(by, sort=False, as_index=False).agg(
        truth=("truth", "first"),
        mean=("estimate", "mean"),
        bias=("error", "mean"),
        bias_se=("error", "sem"),
        spread=("estimate", "std"),
        rmse=("squared", "mean"),
        coverage=("covers", "mean"),
        missing=("missing", "sum"),
    )
    return table.assign(rmse=np.sqrt(table["rmse"]))
