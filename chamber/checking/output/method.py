"""The protocol in plain words."""

from collections.abc import Iterator

from chamber.checking import phrases
from chamber.checking.evidence.settings import Setting, settings_in
from chamber.checking.output import stage_words
from chamber.controllers.controller import Controller
from chamber.core.ports import COLOURS
from chamber.core.procedure import Procedure
from chamber.procedures.built_in.stages import Stages
from chamber.procedures.curve import Curve
from chamber.procedures.stages.design import Design
from chamber.protocols.layers import leaves
from chamber.protocols.protocol import Phase, Protocol


def in_plain_words(protocol: Protocol) -> list[str]:
    """Write paragraphs on the procedure, what all phases share, each phase, and each bird."""
    phases = protocol.phases
    said = [_settings(phase) for phase in phases]
    shared = [text for text in said[0] if all(text in each for each in said)]
    one_end = len({_end(phase) for phase in phases}) == 1
    paragraphs = _procedure(phases[0].settings)
    if shared:
        paragraphs.append(f"Settings: {'; '.join(shared)}.")
    tick = f"The clock ticks every {phrases.exact_time(protocol.chamber.resolution)}."
    paragraphs.append(f"A session ends {_end(phases[0])}. {tick}" if one_end else tick)
    for index, (phase, settings) in enumerate(zip(phases, said, strict=True)):
        own = [text for text in settings if text not in shared]
        if not one_end:
            own.append(f"a session ends {_end(phase)}")
        own += [f"{name} starts afresh" for name in phase.reset]
        same = index > 0 and phase.until.stability and phase.until == phases[index - 1].until
        name = f"'{phase.name}'" if len(phases) > 1 else "It"
        runs = f"{name} runs {'by the same rule' if same else _length(phase)}"
        runs = f"{runs}: {'; '.join(own)}." if own else f"{runs}."
        paragraphs.append(" ".join([runs, *_changed_stages(phases[0], phase)]))
    return [*paragraphs, *_birds(protocol)]


def _stages(procedure: Stages) -> list[str]:
    """Write a paragraph on the trial, one on each list, and one on each stage."""
    design = Design(procedure)
    paragraphs = [" ".join(stage_words.trial_words(design))]
    paragraphs += [stage_words.list_words(*each) for each in procedure.lists.items()]
    for stage in design.stages.values():
        rules = (sentence for _, sentence in stage_words.rule_words(design, stage))
        paragraphs.append(" ".join([stage_words.light_words(design, stage), *rules]))
    return paragraphs


def _changed_stages(first: Phase, phase: Phase) -> list[str]:
    """Give again, whole, each paragraph on the stages that differs from the first phase's."""
    if not (isinstance(first.settings, Stages) and isinstance(phase.settings, Stages)):
        return []
    before = _stages(first.settings)
    changed = [paragraph for paragraph in _stages(phase.settings) if paragraph not in before]
    return [f"It differs from '{first.name}' as follows.", *changed] if changed else []


def _birds(protocol: Protocol) -> Iterator[str]:
    """Say what each row of `[birds]` gives."""
    if not protocol.birds:
        return
    yield f"That is the design of {next(iter(protocol.birds))}. Each bird has its own."
    for name, row in protocol.file.birds.items():
        given = row.settings | {"end": row.end, "agent": row.agent}
        own = [f"{field} {_items(value)}" for field, value in leaves(given)]
        if row.phases:
            own.insert(0, "phases " + ", then ".join(f"'{phase}'" for phase in row.phases))
        if row.logs:
            own.append(f"a real bird, whose logs are in {row.logs}")
        yield f"{name}: {'; '.join(own) or 'the protocol as it stands'}."


def _procedure(procedure: Procedure) -> list[str]:
    if isinstance(procedure, Controller):
        return procedure.in_plain_words()
    if isinstance(procedure, Stages):
        return _stages(procedure)
    docstring = type(procedure).__doc__
    return [" ".join(docstring.split())] if docstring else []


def _settings(phase: Phase) -> list[str]:
    if isinstance(phase.settings, Stages):
        return []
    return [f"{s.name} {_value(s)}" for s in settings_in(phase.settings) if not s.left_off]


def _value(setting: Setting) -> str:
    value = setting.written
    if setting.is_a(Curve):
        if len({height for _, height in value}) == 1:
            return f"{value[0][1]:.4g}"
        return ", ".join(f"{height:.4g} at s = {s:g}" for s, height in value)
    if setting.is_time:
        return ", ".join(map(phrases.exact_time, setting.values))
    return _items(value)


def _items(value: object) -> str:
    return ", ".join(map(_item, value if isinstance(value, list) else [value]))


def _item(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _end(phase: Phase) -> str:
    end = phase.end
    counts = {"reward": end.rewards, "trial": end.trials, "free choice": end.choices}
    rules = [phrases.counted(count, noun) for noun, count in counts.items() if count]
    if end.time:
        rules.append(phrases.exact_time(end.time))
    if end.idle:
        rules.append(f"{phrases.exact_time(end.idle)} with no peck")
    rules[:1] = [f"after {first}" for first in rules[:1]]
    if end.program:
        rules.append("when the program stops")
    said = phrases.listed(rules, "or")
    return f"{said}, whichever comes first" if len(rules) > 1 else said


def _length(phase: Phase) -> str:
    until = phase.until
    if not until.stability:
        return f"for {phrases.counted(until.longest, 'session')}"
    followed = f"`{until.variable}`" if until.variable else "preference (with no choice, rate)"
    if until.colour is not None:
        followed += f" while {COLOURS[until.colour]} is on"
    return (
        f"until {followed} is stable by the {until.stability} rule, for "
        f"{until.min_sessions} to {until.max_sessions} sessions"
    )
