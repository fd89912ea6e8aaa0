"""A section is a function that yields blocks. Where it does not suit the logs, it yields none."""

from collections.abc import Callable, Iterator
from itertools import chain

from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block
from chamber.analysis.report.sections import (
    choice,
    close_ups,
    curves,
    overview,
    responding,
    result,
    tasks,
    timing,
    titration,
)

Blocks = Callable[[Logs], Iterator[Block]]


def of_each_study(*parts: Blocks) -> Blocks:
    """Join the parts of a section, which is made for each of the studies in the logs."""
    return lambda logs: (block for study in logs.studies for part in parts for block in part(study))


SECTIONS: dict[str, Blocks] = {
    "Result": lambda logs: chain(of_each_study(result.main_measure)(logs), overview.doubts(logs)),
    "Against baseline": of_each_study(result.against_baseline),
    "Demand": of_each_study(responding.demand),
    "Successive rewards": of_each_study(choice.successive_rewards),
    "Curves": of_each_study(curves.against_variables, curves.through_the_session),
    "Rate and reward": of_each_study(responding.herrnstein),
    "Detection": of_each_study(curves.detection),
    "Distribution": of_each_study(curves.distribution),
    "Titration": of_each_study(titration.indifference),
    "Discounting": of_each_study(titration.discounting),
    "Progressive ratio": of_each_study(tasks.progressive_ratio),
    "Peak procedure": of_each_study(tasks.peak),
    "Fixed intervals": of_each_study(tasks.fixed_interval),
    "Reversals": of_each_study(tasks.reversals),
    "Matching": of_each_study(choice.matching),
    "Preference": of_each_study(choice.preference),
    "Steady state": of_each_study(result.steady_state),
    "Other measures": of_each_study(result.other_measures),
    "By stimulus": of_each_study(responding.by_stimulus),
    "Magazine": of_each_study(responding.magazine),
    "Stay and switch": of_each_study(choice.pulses, choice.sequences),
    "Timing": of_each_study(timing.intervals),
    "Around food": of_each_study(timing.around_food),
    "Overview": overview.totals,
    "Not read": overview.left_out,
    "Sessions in detail": of_each_study(close_ups.sessions),
    "All sessions": overview.every_session,
}
