"""Works out from a design's rules what its keys and variables are for."""

from collections.abc import Collection

from chamber.core.roles import PREFERENCE, RATE, Roles
from chamber.procedures.stages.design import CORRECTION, Design, Rule, Stage


def roles_of(design: Design, keys: Collection[str]) -> Roles:
    """Give the roles that the rules imply, in a chamber with these `keys`."""
    stages = design.stages.values()
    heeded = {stage.name: _heeded(design, stage, keys) for stage in stages}
    choice_states = [stage.name for stage in stages if stage.choice]
    choosing = choice_states or [name for name, rules in heeded.items() if len(rules) > 1]
    options = {key for name in choosing for key in heeded[name]}
    for stage in stages:
        lamps = [named for port in stage.choices if (named := {*port.given()} & {*keys})]
        if stage.choice or len(lamps) > 1:
            options = options.union(*lamps)
    changeover_keys = design.changeover_key.given()
    options -= set(changeover_keys)
    rules = {key: [rule for each in heeded.values() for rule in each.get(key, [])] for key in keys}
    active = {key for key in keys if any(map(_has_consequence, rules[key]))}
    offered = {key for name in design.stages for key in design.keys("any", name)}
    starters = {key for key in active - options if not any(rule.food for rule in rules[key])}
    starters -= set(changeover_keys)
    inactive = offered - active - {*changeover_keys} if active else set()
    return Roles(
        options=[key for key in keys if key in options],
        start_keys=[key for key in keys if key in starters and options],
        inactive=[key for key in keys if key in inactive],
        changeover_keys=changeover_keys,
        choice_states=choice_states,
        behaviour=_behaviour(
            design,
            sum(bool(rules[key]) for key in options) > 1,
            [heeded[name] for name in choosing],
        ),
    )


def _heeded(design: Design, stage: Stage, keys: Collection[str]) -> dict[str, list[Rule]]:
    """Map each key that a stage's rules listen to, to those rules."""
    heeded: dict[str, list[Rule]] = {}
    for rule in stage.rules:
        for on in [] if rule.is_left_out() else rule.events:
            for key in design.keys(on, stage.name):
                if key in keys:
                    heeded.setdefault(key, []).append(rule)
    return heeded


def _has_consequence(rule: Rule) -> bool:
    can_be_met = any(schedule.kind != "EXT" for schedule in rule.schedule.given())
    return can_be_met and bool(rule.food or rule.to or rule.repeat)


def _is_concurrent(heeded: dict[str, list[Rule]]) -> bool:
    """Say whether a stage's keys have schedules of their own."""
    schedules = {tuple(r.place for r in rules if r.schedule.place) for rules in heeded.values()}
    return len(schedules - {()}) > 1


def _behaviour(
    design: Design, has_options: bool, choices: list[dict[str, list[Rule]]]
) -> list[str]:
    """List the measures of the bird, with the main one first."""
    noted = [name for name in design.scored if name not in (*design.counters, CORRECTION)]
    if "correct" in noted:
        main = "correct"
    elif has_options and any(map(_is_concurrent, choices)):
        main = PREFERENCE
    else:
        main = next(iter(noted), PREFERENCE if has_options else RATE)
    return list(dict.fromkeys([design.file.measure or main, *design.scored]))
