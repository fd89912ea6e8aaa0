"""The protocol in plain words."""

from chamber.checking import phrases
from chamber.checking.evidence.settings import Setting, settings_in
from chamber.controllers.controller import Controller
from chamber.core.procedure import Procedure
from chamber.procedures.curve import Curve
from chamber.protocols.protocol import Phase, Protocol


def in_plain_words(protocol: Protocol) -> list[str]:
    """Paragraphs: what the procedure does, what all phases share, and each phase's own."""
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
        paragraphs.append(f"{runs}: {'; '.join(own)}." if own else f"{runs}.")
    return paragraphs


def _procedure(procedure: Procedure) -> list[str]:
    if isinstance(procedure, Controller):
        return procedure.in_plain_words()
    docstring = type(procedure).__doc__
    return [" ".join(docstring.split())] if docstring else []


def _settings(phase: Phase) -> list[str]:
    return [f"{s.name} {_value(s)}" for s in settings_in(phase.settings) if not s.left_off]


def _value(setting: Setting) -> str:
    value = setting.written
    if setting.is_a(Curve):
        if len({height for _, height in value}) == 1:
            return f"{value[0][1]:.4g}"
        return ", ".join(f"{height:.4g} at s = {s:g}" for s, height in value)
    if setting.is_time:
        return ", ".join(map(phrases.exact_time, setting.values))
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
    if end.program:
        rules.append("the program stops")
    said = f"after {phrases.listed(rules, 'or')}"
    return f"{said}, whichever comes first" if len(rules) > 1 else said


def _length(phase: Phase) -> str:
    until = phase.until
    if not until.stability:
        return f"for {phrases.counted(until.longest, 'session')}"
    followed = f"`{until.variable}`" if until.variable else "preference (with no choice, rate)"
    return (
        f"until {followed} is stable by the {until.stability} rule, for "
        f"{until.min_sessions} to {until.max_sessions} sessions"
    )
