"""Refuses a design that cannot do what it says, before any bird runs."""

import re
from collections.abc import Iterable, Iterator

from chamber.config.errors import FieldError, near_miss
from chamber.core.box.setup import ChamberSetup
from chamber.core.ports import COLOURS
from chamber.core.roles import PREFERENCE, RATE
from chamber.procedures.stages.columns import Column
from chamber.procedures.stages.design import ANY, FOOD, Design, Rule, Stage
from chamber.procedures.stages.routes import check_routes


def refuse_mistakes(design: Design, chamber: ChamberSetup) -> None:
    """Raise a `FieldError` for the first mistake that is found."""
    _check_names(design)
    _check_ports(design, chamber)
    for rule in design.rules:
        _check_fields(rule)
        _check_key(design, rule, chamber)
    _check_changeovers(design, chamber)
    check_routes(design)


def _check_names(design: Design) -> None:
    for name in design.stages:
        if not re.fullmatch(r"\w([\w -]{0,38}\w)?", name):
            raise FieldError("a stage's name has up to 40 letters and digits", ("stages", name))
    measure, known = design.file.measure, [*design.scored, RATE, PREFERENCE]
    if measure and measure not in known:
        cause = f"no rule notes or counts '{measure}'; {near_miss(measure, known)}"
        raise FieldError(cause, ("measure",))


def _each(column: Column[str] | None) -> Iterator[tuple[int, str]]:
    values = enumerate(column.values if column else ())
    return ((row, value) for row, value in values if value is not None)


def _check_ports(design: Design, chamber: ChamberSetup) -> None:
    ports = [port for port in chamber.ports if port != "hopper"]
    for lamp in design.all_lamps:
        for row, port in _each(lamp.port):
            if port not in ports:
                cause = f"'{port}' is not a key or light; {near_miss(port, ports)}"
                raise lamp.port.refusal(f"{cause} ([chamber] keys and lights add more)", row)


def _check_fields(rule: Rule) -> None:
    """Refuse a rule whose fields do not go together."""
    free = [each.gives_freely for each in rule.schedule.given() if each.kind != "EXT"]
    events = rule.on.given() if rule.on else []
    faults = {
        "give `on` or `after`, not both: two events need two rules": rule.on and rule.after,
        'needs `on` or `after`, or a schedule such as "VT 30 s"': (
            not (all(free) or rule.on or rule.after)
        ),
        "has `after` and a schedule that needs no event; give just one": rule.after and any(free),
        "food cannot bring food; move `to` a stage that gives it": FOOD in events and rule.food,
        'has an `amount`, and so needs the time of its `food`, such as "2 s"': (
            rule.amount and not rule.food
        ),
        "has a `cod`, and so needs to be `on` a key": rule.cod and (FOOD in events or not rule.on),
        "is `dependent`, and so needs an interval schedule": (
            rule.dependent and not rule.schedule.place
        ),
    }
    for cause, is_fault in faults.items():
        if is_fault:
            raise FieldError(cause, rule.place)


def _check_key(design: Design, rule: Rule, chamber: ChamberSetup) -> None:
    """Refuse a rule on a key that its own stage never offers."""
    stage, keys = design.stages[rule.stages[0]], chamber.named_keys
    for row, on in _each(rule.on):
        assert rule.on
        if on not in (*keys, *COLOURS, ANY, FOOD):
            cause = (
                f"'{on}' is not a key or a colour; {near_miss(on, [*keys, *COLOURS, ANY, FOOD])}"
            )
            raise rule.on.refusal(cause, row)
        if on != FOOD and not _may_offer(design, stage, on, keys):
            what = "key" if on == ANY else f"{on} key" if design.is_a_colour(on) else f"key '{on}'"
            cause = f"no {what} is lit in the stage '{stage.name}'; add it to that stage's `lit`"
            raise rule.on.refusal(cause, row)


def _may_offer(design: Design, stage: Stage, on: str, keys: Iterable[str]) -> bool:
    """Say whether a stage offers such a key, or would if `false` did not leave the light out."""
    signals = {port for lamp in stage.lamps if not lamp.available for port in _fixed(lamp.port)}
    offered = set(keys) - signals
    for lamp in design.lamps + stage.lamps:
        ports, colours = set(lamp.port.given() or keys) & offered, lamp.colour.given() or COLOURS
        if lamp.available and ports and on in (ANY, *ports, *colours):
            return True
    return False


def _fixed(column: Column[str]) -> list[str]:
    return [] if column.list_name else column.given()


def _check_changeovers(design: Design, chamber: ChamberSetup) -> None:
    keys = chamber.named_keys
    for row, key in _each(design.changeover_key):
        if key not in keys:
            raise design.changeover_key.refusal(f"'{key}' is no key; {near_miss(key, keys)}", row)
        if not any(design.keys(key, stage) for stage in design.stages):
            raise design.changeover_key.refusal(f"the key '{key}' is never lit", row)
    delayed = [rule for rule in design.rules if rule.cod]
    if design.changeover_key.name or design.changeover_key.given() or not delayed:
        return
    events = {on for rule in delayed if rule.on for on in rule.on.values}
    if len(events) == 1 and events <= keys.keys():
        raise FieldError(
            "would do nothing, as a changeover is a switch between keys that have a `cod`; give "
            "the other key's rule one too, if only 0, or name a `changeover_key`",
            (*delayed[0].place, "cod"),
        )
