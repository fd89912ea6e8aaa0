"""What a fit says of one setting."""

from dataclasses import dataclass
from math import inf, isclose, nan

from chamber.config.units import LONGEST
from chamber.fitting.parameters import Parameter

ESTIMATED = "estimated"
ONE_SIDED = "one-sided"
AT_BOUND = "at a bound"
UNIDENTIFIED = "not identifiable"
NO_EFFECT = "no effect"
NOT_NEEDED = "not needed"
MATCHED = "matched, no interval"
ROUGH = "rough, no interval"
NO_DATA = "no data"

NOTES = {
    MATCHED: "there is no interval for {}, as its pauses can be matched but have no likelihood; "
    "`chamber recover --measure fit` shows how far such estimates scatter",
    ROUGH: "there is no interval for {}, as its likelihood is jagged, and better values may exist",
    NO_EFFECT: "nothing in these data depends on {}, so the bird keeps what it was given",
    UNIDENTIFIED: "any value of {} fits about equally well; fix a setting, or vary the design",
    AT_BOUND: "the best value of {} lies at a bound",
}
"""For each status that a reader should not overlook."""


@dataclass(frozen=True)
class Estimate:
    parameter: str
    estimate: float = nan
    low: float = nan
    high: float = nan
    status: str = NO_DATA


def judged(parameter: Parameter, value: float, low: float, high: float) -> Estimate:
    """Return an estimate within its setting's bounds, with the status that its interval implies."""
    lower, upper = parameter.lower, parameter.upper
    value, low, high = (float(min(max(each, lower), upper)) for each in (value, low, high))
    ends = lower, upper, parameter.least, parameter.most
    if (low, high) == (lower, upper):
        status = UNIDENTIFIED
    elif any(isclose(value, end, rel_tol=1e-5, abs_tol=1e-5 * parameter.unit) for end in ends):
        status = AT_BOUND
    else:
        status = ONE_SIDED if low == lower or high == upper else ESTIMATED
    # The longest duration only guards against slips, and is no finding.
    return Estimate(parameter.name, value, low, inf if high == LONGEST else high, status)
