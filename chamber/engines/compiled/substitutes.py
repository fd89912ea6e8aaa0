"""The two pieces of plumbing that Numba needs spelt another way."""

from types import FunctionType
from typing import Any

from chamber.core.bird.hidden_state import reveal, revealer
from chamber.core.compile_hints import python_only
from chamber.core.session_loop import run_trials, run_until_over


def substitute(function: FunctionType, kinds: Any) -> Any:
    """What to compile for `function` with arguments of these types: nearly always itself."""
    if function is reveal:
        return revealer(kinds[0].shape.cls)
    return _run_until_over if function is run_until_over else function


def _run_until_over(procedure: Any, box: Any, apparatus: Any) -> None:
    failed = False
    try:
        run_trials(procedure, box, apparatus)
    except Exception:  # Numba cannot tell exceptions apart, so the chamber says which it was
        failed = not apparatus.ending.unwinding
    if failed:
        log, trials = apparatus.recorder, apparatus.tally.trial_rows
        if log.keeps_events and log.count == len(log.ticks):
            log.grow()
        if trials.used > len(trials.cells):
            trials.grow()
        _give_up()


@python_only
def _give_up() -> None:
    raise NotImplementedError
