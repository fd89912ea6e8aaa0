"""Refuses stages that a trial cannot reach, cannot leave, or goes round with no time passing."""

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter

from chamber.config.errors import FieldError
from chamber.procedures.stages.columns import ANY_ROWS, Rows
from chamber.procedures.stages.design import END, FOOD, Design, Rule, Stage

Moves = dict[str, list[str]]
"""For each stage, where the trial can go from it."""


def check_routes(design: Design) -> None:
    """Raise a `FieldError` unless each trial can take time and come to its end."""
    _check_reached(design)
    _check_way_out(design, ANY_ROWS)
    for each in _turns(design):
        for rows in each:
            _check_way_out(design, rows)
    _check_time_passes(design)


def _turns(design: Design) -> list[list[Rows]]:
    """Return, for each list that rules use, those of its rows that may differ in their moves."""
    fields = [column for rule in design.rules for column in rule.columns]
    turns: list[list[Rows]] = []
    for name, table in design.file.lists.items():
        if columns := [column for column in fields if column.list_name == name]:
            rows = {
                tuple(_bearing(column.values[row]) for column in columns): row
                for row in reversed(table.cards)
            }
            turns.append([{name: row} for row in sorted(rows.values())])
    return turns


def _bearing(value: object) -> object:
    """Keep a word or `false`, and of any other value only whether it is 0."""
    return value if isinstance(value, str | None) else value == 0


def _moves(design: Design, targets: Callable[[Rule], list[str]]) -> Moves:
    return {
        name: [to for rule in stage.rules for to in targets(rule)]
        for name, stage in design.stages.items()
    }


def _reached(moves: Moves, start: str) -> list[str]:
    reached = [start]
    for stage in reached:
        reached += [to for to in dict.fromkeys(moves.get(stage, [])) if to not in reached]
    return reached


def _check_reached(design: Design) -> None:
    """Refuse a stage that nothing leads to, whatever `values` another phase or bird may have."""

    def targets(rule: Rule) -> list[str]:
        if rule.to and rule.to.name and not rule.to.list_name:
            return list(design.stages)
        return rule.to.given() if rule.to else []

    reached = _reached(_moves(design, targets), design.first)
    for name in design.stages:
        if name not in reached:
            cause = f"nothing reaches it from the first stage, '{design.first}'"
            raise FieldError(f'{cause}; give a rule to = "{name}"', ("stages", name))


def _check_way_out(design: Design, rows: Rows) -> None:
    moves = _moves(design, lambda rule: rule.targets(rows))
    when = "".join(f" in row {row + 1} of the list '{name}'" for name, row in rows.items())
    trapped = [name for name in _reached(moves, design.first) if END not in _reached(moves, name)]
    for name in trapped:
        if set(moves[name]) <= {name}:
            cause = f'has no way out{when}; give a rule `to` another stage, or to = "end"'
            raise FieldError(cause, ("stages", name))
    if trapped:
        raise FieldError(
            f'has no way out to the trial\'s end{when}; give a rule to = "end", after which the '
            "next trial starts in the first stage",
            ("stages", trapped[-1]),
        )


def _check_time_passes(design: Design) -> None:
    """Refuse a loop of moves that take no time, and trials that never take any."""
    # Moves from different rows of one list may make a loop that no trial can take.
    can_be_dealt = all(any(_instant_loop(design, rows) for rows in each) for each in _turns(design))
    if loop := (can_be_dealt and _instant_loop(design, ANY_ROWS)) or _instant_trial(design):
        cause = f"no time passes in the loop {' -> '.join(loop)}; wait for a peck or a time"
        raise FieldError(cause, ("stages", loop[0]))


def _instant_loop(design: Design, rows: Rows) -> list[str]:
    """Find stages that a trial may go round with no time passing."""
    reached = _reached(_moves(design, lambda rule: rule.targets(rows)), design.first)
    moves = {name: _instant_moves(design.stages[name], rows) for name in reached if name != END}
    try:
        TopologicalSorter(moves).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _instant_moves(stage: Stage, rows: Rows) -> list[str]:
    """List where the trial may go on the tick on which it enters a stage."""
    moves = []
    for rule in stage.rules:
        if rule.after and 0 in rule.after.at(rows) and not rule.is_left_out(rows):
            if not rule.food or 0 in rule.food.at(rows):
                moves += rule.targets(rows)
            if rule.food and 0 in rule.food.at(rows):
                moves += [to for each in _on_food(stage, rows) for to in each.targets(rows)]
    return moves


def _on_food(stage: Stage, rows: Rows) -> list[Rule]:
    return [rule for rule in stage.rules if rule.on and FOOD in rule.on.at(rows)]


def _instant_trial(design: Design) -> list[str]:
    """Give the stages of a trial that is sure to take no time, and so would repeat for ever."""
    if any(design.iti.given()) or any(design.period.given()):
        return []
    moves = {name: _sure_moves(stage) for name, stage in design.stages.items()} | {END: [END]}
    reached = _reached(moves, design.first)
    return [*reached, design.first] if all(moves[name] for name in reached) else []


def _sure_moves(stage: Stage) -> list[str]:
    """List where the trial goes, if it is sure to leave a stage at once."""
    for rule in stage.rules:
        if rule.after and 0 in rule.after.values:
            is_sure = not (rule.chance or rule.schedule.place or any(rule.after.values))
            in_all_rows = all(None not in column.values for column in rule.columns)
            may_take_time = rule.food and (any(rule.food.values) or _on_food(stage, ANY_ROWS))
            if may_take_time or (rule.to and not (is_sure and in_all_rows)):
                return []
            if rule.to:
                return rule.to.given()
    return []
