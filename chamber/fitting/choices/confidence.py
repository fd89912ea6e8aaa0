"""How many standard errors a subject's intervals reach."""

from collections import defaultdict

import pandas as pd
from scipy.special import ndtri, stdtrit

from chamber.io.run import Run


def standard_errors(data: Run | pd.DataFrame, confidence: float) -> dict[str, float]:
    """Give each subject its quantile: the normal's, or Student's for a titration.

    A titration offers what the bird's own earlier choices led to, and that moves slowly. Hundreds
    of choices may so hold only a few independent looks at the bird, and the likelihood ratio then
    spreads as Student's t does. Two of the looks go to the choice curve's place and slope.
    """
    share = (1 + confidence) / 2
    found = defaultdict[str, float](lambda: float(ndtri(share)))
    if isinstance(data, Run):
        if not is_titration(data):
            return found
        data = data.trials.merge(data.sessions[["subject", "session", "phase"]], how="left")
    if "adjusting" in data and "subject" in data:
        for subject, trials in data.groupby("subject"):
            phases = trials.groupby(trials.get("phase", trials["subject"]), dropna=False)
            if looks := sum(_looks(values) for _, values in phases["adjusting"]):
                found[str(subject)] = float(stdtrit(max(looks - 2, 2), share))
    return found


def is_titration(run: Run) -> bool:
    """Whether its trials have an `adjusting` value. Event logs say so without being replayed."""
    if run.record != "events":
        return "adjusting" in run.trials
    return any("adjusting" in header.get("variables", []) for header in run.headers)


def _looks(values: pd.Series[float]) -> float:
    """Count the independent values in a series, as if it were autoregressive of order 1."""
    values = pd.to_numeric(values, errors="coerce").dropna()
    if not values.var() > 0:
        return 0.0
    change = min((values.diff() ** 2).mean() / (2 * values.var()), 1.0)  # 1 - autocorrelation
    return float(len(values) * change / (2 - change))
