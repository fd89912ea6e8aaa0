"""Plain functions from a run's DataFrames to a DataFrame, alike for simulated and real birds."""

from chamber.analysis.choice.matching import matching_fit, matching_ratios
from chamber.analysis.choice.pecks import pecks_as_choices
from chamber.analysis.choice.preference import (
    implied_w,
    modes,
    moving_proportion,
    proportion_distribution,
)
from chamber.analysis.choice.sequences import choice_counts, run_lengths, stay_switch
from chamber.analysis.frames import labelled
from chamber.analysis.responding.intervals import (
    inter_response_times,
    latencies,
    post_reinforcement_pauses,
)
from chamber.analysis.responding.rates import aligned_rates, rates
from chamber.analysis.responding.timing import peak_curve, peak_times, quarter_lives
from chamber.analysis.summaries import quartiles, session_summary
from chamber.analysis.tasks import accuracy_by_delay, breakpoints, trials_to_reversal
from chamber.analysis.titration.discounting import area_under_curve, discount_fits, implied_k
from chamber.analysis.titration.indifference import indifference_points, ratio_correction
from chamber.analysis.titration.stability import stability

__all__ = [
    "accuracy_by_delay",
    "aligned_rates",
    "area_under_curve",
    "breakpoints",
    "choice_counts",
    "discount_fits",
    "implied_k",
    "implied_w",
    "indifference_points",
    "inter_response_times",
    "labelled",
    "latencies",
    "matching_fit",
    "matching_ratios",
    "modes",
    "moving_proportion",
    "peak_curve",
    "peak_times",
    "pecks_as_choices",
    "post_reinforcement_pauses",
    "proportion_distribution",
    "quarter_lives",
    "quartiles",
    "rates",
    "ratio_correction",
    "run_lengths",
    "session_summary",
    "stability",
    "stay_switch",
    "trials_to_reversal",
]
