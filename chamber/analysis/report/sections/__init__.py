"""A section is a function that yields blocks. Where it does not suit the logs, it yields none."""

from collections.abc import Callable, Iterator

from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block
from chamber.analysis.report.sections import choice, close_ups, overview, tasks, timing, titration

SECTIONS: dict[str, Callable[[Logs], Iterator[Block]]] = {
    "Overview": overview.totals,
    "Across sessions": overview.course,
    "Titration": titration.indifference,
    "Discounting": titration.discounting,
    "Progressive ratio": tasks.progressive_ratio,
    "Peak procedure": tasks.peak,
    "Fixed intervals": tasks.fixed_interval,
    "Delays": tasks.delays,
    "Reversals": tasks.reversals,
    "Preference": choice.preference,
    "Matching": choice.matching,
    "Stay and switch": choice.sequences,
    "Timing": timing.intervals,
    "Around food": timing.around_food,
    "Sessions in detail": close_ups.sessions,
    "All sessions": overview.every_session,
}
