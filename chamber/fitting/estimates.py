"""What a fit says of one setting."""

from dataclasses import dataclass
from math import nan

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
