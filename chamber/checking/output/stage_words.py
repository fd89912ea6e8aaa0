"""A `stages` protocol in the words of a Method section."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from chamber.checking import phrases
from chamber.procedures.schedule import Schedule
from chamber.procedures.stages.columns import Column
from chamber.procedures.stages.design import ANY, END, FOOD, Design, Lamp, Rule, Stage, Time
from chamber.procedures.stages.file import ListTable, Value

MOST_VALUES, MOST_ROWS = 4, 12
"""Of a column within a sentence, and of a list. Longer ones are not spelt out."""

_ORDERS = {
    "listed": "in this order",
    "shuffled": "at random, without replacement",
    "random": "at random, with replacement",
    "crossed": "at random, in every combination with the other crossed lists before any repeats",
}


def trial_words(design: Design) -> Iterator[str]:
    """Say what holds for a trial as a whole, a sentence at a time."""
    yield f"A trial starts in the stage '{design.first}'."
    if lights := _lights(design.lamps):
        yield f"Throughout, even between trials, {lights}."
    if design.iti.given():
        yield f"The interval between trials is {_said(design.iti, _time)}."
    if design.period.given():
        yield f"Trials start at least {_said(design.period, _time)} apart."
    if design.changeover_key.given():
        yield f"A peck on the {_said(design.changeover_key)} key starts the changeover delay."


def list_words(name: str, table: ListTable) -> str:
    """Say what rows a list has, and how they are dealt."""
    rows = [", ".join(map(_plain, row)) for row in zip(*table.columns.values(), strict=True)]
    if table.copies:
        times = ({1: "once", 2: "twice"}.get(n, f"{n} times") for n in table.copies)
        rows = [f"{row} ({often})" for row, often in zip(rows, times, strict=True)]
    if len(rows) > MOST_ROWS:
        rows[MOST_ROWS - 1 :] = [f"and {len(rows) - MOST_ROWS + 1} more"]
    who = "Each trial" if table.each == 1 else f"Each block of {table.each} trials"
    columns = phrases.listed(f"`{column}`" for column in table.columns)
    return f"{who} takes its {columns} from '{name}', {_ORDERS[table.order]}: {'; '.join(rows)}."


def light_words(design: Design, stage: Stage) -> str:
    """Say what is on in a stage, and whether it holds the choice."""
    said = _lights(stage.lamps) or ("nothing more is on" if design.lamps else "all is dark")
    return f"In '{stage.name}', {said}." + " The trial's choice is made here." * stage.choice


def rule_words(design: Design, stage: Stage) -> Iterator[tuple[Rule, str]]:
    """Give each rule that can be in force in a stage, with its sentence."""
    rules = [rule for rule in stage.rules if not rule.is_left_out()]
    for index, rule in enumerate(rules):
        if all(schedule.kind == "EXT" for schedule in rule.schedule.given()):
            subject = _event(design, rule) if rule.on else "its timer"
            yield rule, phrases.sentence(f"{subject} is on extinction.")
            continue
        preempted = any(each.to and _share_an_event(design, each, rule) for each in rules[:index])
        needed = [f"`{each.name}`" for each in rule.columns if None in each.values]
        clauses = [
            "otherwise" * preempted,
            f"on trials that have {phrases.listed(needed)}" if needed else "",
            _cause(design, rule) + _terms(rule, stage),
            f"with probability {_said(rule.chance)}" if rule.chance else "",
            phrases.listed(list(_effects(rule)) or ["nothing follows"]),
        ]
        yield rule, phrases.sentence(", ".join(filter(None, clauses)) + ".")


def _share_an_event(design: Design, first: Rule, second: Rule) -> bool:
    """Say whether one peck, reward or moment may meet both rules."""
    if first.after and second.after:
        return first.after.values == second.after.values
    if not (first.on and second.on):
        return False
    for a, b in product(first.on.given(), second.on.given()):
        may_overlap = ANY in (a, b) or design.is_a_colour(a) != design.is_a_colour(b)
        if a == b or (may_overlap and FOOD not in (a, b)):
            return True
    return False


def _lights(lamps: list[Lamp]) -> str:
    """Say how each port is lit. Those that are lit alike share a clause."""
    alike: dict[str, list[str]] = {}
    for lamp in lamps:
        if lamp.port.given() and lamp.colour.given():
            look = f"lit {_said(lamp.colour)}".replace("lit unlit", "available but unlit")
            look += " as a signal only" * (not lamp.available)
            if None in lamp.colour.values:
                look += f" on trials that have `{lamp.colour.name}`"
            alike.setdefault(look, []).append(_said(lamp.port))
    return "; ".join(
        f"{phrases.listed(ports)} {'are' if len(ports) > 1 else 'is'} {look}"
        for look, ports in alike.items()
    )


def _cause(design: Design, rule: Rule) -> str:
    schedules, schedule = rule.schedule.given(), _said(rule.schedule)
    counted = any(each.kind != "CRF" for each in schedules)
    if rule.after:
        at_once = rule.after.values == (0,)
        wait = "at once" if at_once else f"after {_said(rule.after, _time)}"
        return f"{wait}, if that completes {schedule}" if counted else wait
    if all(each.kind == "DRO" for each in schedules):
        return f"on {schedule}, which {_event(design, rule)} resets"
    if not rule.on or all(each.gives_freely for each in schedules):
        return f"with no peck needed, on {schedule}"
    event = _event(design, rule)
    return f"when {event} completes {schedule}" if counted else f"after {event}"


def _event(design: Design, rule: Rule) -> str:
    if not rule.on or rule.on.values == (ANY,):
        return "a peck on any key"
    if rule.on.list_name:
        return f"a peck on the key given by {_said(rule.on)}"
    (on,) = rule.on.given()
    article = "any" if design.is_a_colour(on) else "the"
    return "a reward" if on == FOOD else f"a peck on {article} {on} key"


def _terms(rule: Rule, stage: Stage) -> str:
    others = [f"'{name}'" for name in rule.stages if name != stage.name]
    terms = [
        f"with a changeover delay of {_said(rule.cod, _time)}" if rule.cod else "",
        "scheduled dependently" * rule.dependent,
        "begun afresh each time"
        if rule.afresh
        else "carried over between visits" * _may_carry_over(rule, stage),
        f"a rule shared with {phrases.listed(others)}" if others else "",
    ]
    return f" ({'; '.join(filter(None, terms))})" if any(terms) else ""


def _may_carry_over(rule: Rule, stage: Stage) -> bool:
    """Say whether a ratio or an interval may be left part done, because another rule moves on."""
    kinds = {each.kind for each in rule.schedule.given()} - {"CRF", "EXT", "DRL", "DRH", "DRO"}
    targets = {to for each in stage.rules if each is not rule for to in each.targets()}
    return bool(kinds and targets - set(rule.stages))


def _effects(rule: Rule) -> Iterator[str]:
    for name, value in rule.notes.items():
        if value.given():
            yield f"`{name}` is logged as {_said(value)}"
    if rule.count:
        yield f"`{rule.count}` goes up by 1"
    if rule.food:
        amount = f" (an amount of {_said(rule.amount)})" if rule.amount else ""
        yield f"food comes for {_said(rule.food, _time)}{amount}"
    if rule.repeat:
        yield "the next trial is to be a correction"
    if rule.to and rule.to.given() == [END]:
        yield "the trial ends"
    elif rule.to:
        yield f"the trial moves to {_said(rule.to, repr)}"


def _plain(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "none"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _time(time: Time) -> str:
    return str(time) if isinstance(time, Schedule) else phrases.exact_time(time)


def _said(column: Column[Any], word: Callable[[Any], str] = _plain) -> str:
    """Give a field's one value, or else the name of its column, with the values if they are few."""
    values = [word(value) for value in column.given()]
    if len(values) == 1:
        return values[0]
    few = f" ({phrases.listed(values, 'or')})" if len(values) <= MOST_VALUES else ""
    return f"`{column.name}`{few}"
