"""Plain functions from a run's DataFrames to a DataFrame, alike for simulated and real birds."""

from chamber.analysis.choice.concurrent import (
    preference_pulses,
    sensitivity_by_reward,
    time_allocation,
)
from chamber.analysis.choice.curves import curve, detection, psychometric_fit
from chamber.analysis.choice.matching import matching_fit, matching_ratios
from chamber.analysis.choice.pecks import choices, pecks_as_choices
from chamber.analysis.choice.preference import (
    implied_w,
    modes,
    moving_proportion,
    proportion_distribution,
)
from chamber.analysis.choice.sequences import choice_counts, run_lengths, stay_switch
from chamber.analysis.frames import labelled
from chamber.analysis.responding.bouts import bout_fit, irt_distribution
from chamber.analysis.responding.intervals import (
    inter_response_times,
    latencies,
    post_reinforcement_pauses,
)
from chamber.analysis.responding.laws import demand_fit, herrnstein_fit
from chamber.analysis.responding.rates import aligned_rates, rates
from chamber.analysis.responding.stimuli import magazine_latencies
from chamber.analysis.responding.timing import peak_curve, peak_times, quarter_lives
from chamber.analysis.steady import (
    across_subjects,
    last_sessions,
    of_baseline,
    select,
    steady_state,
)
from chamber.analysis.summaries import quartiles, session_summary
from chamber.analysis.tasks import accuracy_by_delay, breakpoints, trials_to_reversal
from chamber.analysis.titration.discounting import area_under_curve, discount_fits, implied_k
from chamber.analysis.titration.indifference import indifference_points, ratio_correction
from chamber.analysis.titration.stability import stability

__all__ = [
    "accuracy_by_delay",
    "across_subjects",
    "aligned_rates",
    "area_under_curve",
    "bout_fit",
    "breakpoints",
    "choice_counts",
    "choices",
    "curve",
    "demand_fit",
    "detection",
    "discount_fits",
    "herrnstein_fit",
    "implied_k",
    "implied_w",
    "indifference_points",
    "inter_response_times",
    "irt_distribution",
    "labelled",
    "last_sessions",
    "latencies",
    "magazine_latencies",
    "matching_fit",
    "matching_ratios",
    "modes",
    "moving_proportion",
    "of_baseline",
    "peak_curve",
    "peak_times",
    "pecks_as_choices",
    "post_reinforcement_pauses",
    "preference_pulses",
    "proportion_distribution",
    "psychometric_fit",
    "quarter_lives",
    "quartiles",
    "rates",
    "ratio_correction",
    "run_lengths",
    "select",
    "sensitivity_by_reward",
    "session_summary",
    "stability",
    "stay_switch",
    "steady_state",
    "time_allocation",
    "trials_to_reversal",
]
