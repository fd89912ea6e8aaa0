"""The two pieces of plumbing that Numba needs spelt another way."""

from types import FunctionType
from typing import Any

from chamber.birds.hidden import reveal, revealer
from chamber.marks import python_only
from chamber.procedures.session import run_trials, run_until_over


def twin(function: FunctionType, kinds: Any) -> Any:
    """What to compile for `function` with arguments of these types: nearly always itself."""
    if function is reveal:
        return revealer(kinds[0].shape.cls)
    return _run_until_over if function is run_until_over else function


def _run_until_over(procedure: Any, box: Any, rack: Any) -> None:
    failed = False
    try:
        run_trials(procedure, box, rack)
    except Exception:  # Numba cannot tell exceptions apart, so the chamber says which it was
        failed = not rack.ending.unwinding
    if failed:
        log, trials = rack.recorder, rack.tally.trial_rows
        if log.keeps_events and log.count == len(log.ticks):
            log.grow()
        if trials.used > len(trials.cells):
            trials.grow()
        _give_up()


@python_only
def _give_up() -> None:
    raise NotImplementedError
