"""The field's plots. Each takes a table and a matplotlib Axes (or makes one), and returns it."""

from chamber.analysis.plots.course import across_sessions, curves
from chamber.analysis.plots.fits import discount_curve, indifference_function, matching
from chamber.analysis.plots.preference import moving_proportion, proportion_distribution, trajectory
from chamber.analysis.plots.responding import aligned_rates, irt_histogram
from chamber.analysis.plots.session import cumulative_record, timeline
from chamber.analysis.plots.tasks import accuracy_by_delay, peak_curve
from chamber.analysis.plots.titration import titration_track

__all__ = [
    "accuracy_by_delay",
    "across_sessions",
    "aligned_rates",
    "cumulative_record",
    "curves",
    "discount_curve",
    "indifference_function",
    "irt_histogram",
    "matching",
    "moving_proportion",
    "peak_curve",
    "proportion_distribution",
    "timeline",
    "titration_track",
    "trajectory",
]
