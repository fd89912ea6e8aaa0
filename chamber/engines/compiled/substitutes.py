"""The few functions that Numba needs spelt another way."""

from types import FunctionType
from typing import Any

from chamber.core.bird.hidden_state import reveal, revealer
from chamber.core.bird.pecker import check_pause
from chamber.core.box.chamber import Chamber
from chamber.core.compile_hints import python_only
from chamber.core.ports import as_colour, as_port, check_light, check_number
from chamber.core.session_loop import run_trials, run_until_over
from chamber.engines.compiled.native import TEXT


def substitute(function: FunctionType, kinds: Any) -> Any:
    """Choose what to compile for `function` with these argument types: nearly always itself."""
    if function is reveal:
        return revealer(kinds[0].shape.cls)
    if function is Chamber.note:
        return Chamber.note_word if kinds[2] == TEXT else Chamber.note_number
    return _SUBSTITUTES.get(function, function)


def _run_until_over(procedure: Any, box: Any, apparatus: Any) -> None:
    failed = False
    try:
        run_trials(procedure, box, apparatus)
    except Exception:  # Numba cannot tell exceptions apart, so the chamber says which it was
        failed = not apparatus.ending.unwinding
    if failed:
        log, trials = apparatus.recorder, apparatus.tally.trial_rows
        pecks = apparatus.tally.peck_rows
        if log.keeps_events and log.count == len(log.ticks):
            log.grow()
        if trials.used > len(trials.cells) or pecks.used > len(pecks.cells):
            trials.grow()
        _give_up()


@python_only
def _give_up() -> None:
    raise NotImplementedError


def _itself(value: Any) -> Any:
    return value


def _check_one(value: Any) -> None:
    pass


def _check_two(first: Any, second: Any) -> None:
    pass


# Compiled code has bare numbers. A user's class has already been run in Python, which checks types.
_SUBSTITUTES: dict[Any, Any] = {
    run_until_over: _run_until_over,
    as_port: _itself,
    as_colour: _itself,
    check_number: _check_one,
    check_light: _check_two,
    check_pause: _check_two,
}
