"""Measured contingencies that are flawed, or that differ from those which the settings declare."""

from collections.abc import Iterator

from chamber.checking import phrases
from chamber.checking.contingencies.compare import ENOUGH
from chamber.checking.contingencies.contingency import UNCLEAR, Contingency, Measure, plain
from chamber.checking.contingencies.timeline import FOOD
from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.settings import Setting
from chamber.checking.findings import Finding, Severity
from chamber.config.units import Duration, Probability
from chamber.config.validation import dotted
from chamber.core.port_settings import Colour, Key
from chamber.procedures.built_in.stages import Stages
from chamber.procedures.pair import ChangeoverDelay
from chamber.procedures.schedule import Schedule
from chamber.procedures.stages.design import END, Design, Rule

FLAWS: dict[str, tuple[Severity, str]] = {
    "switching-pays": (
        "error",
        "Start the delay at every switch, and give no food until it has run out.",
    ),
    "answers-once": (
        "warning",
        "If it should answer each time, reset what counts or waits, and go back to waiting.",
    ),
    "uneven-output": ("warning", "Turn it off on every way out of the state that turns it on."),
}
"""What a measurement can show by itself: how grave each is, and what to change."""

AS_MEASURED = {"CRF": "FR", "RR": "VR", "RI": "VI", "RT": "VT"}
AS_MEASURED |= {kind: kind for kind in ("FR", "VR", "FI", "VI", "FT", "VT", "DRL", "DRO")}
"""The kinds of schedule that are held to their value, and the name that each is measured by."""
_LEEWAY = 0.1
Broken = tuple[str, str, Contingency | None]
"""A setting, its schedule, and the rule that was met in its place, if there was any."""
_FIND_OUT = "Mend the procedure or, if it is meant, accept this finding."


def flawed(evidence: Evidence) -> Iterator[Finding]:
    for found in evidence.contingencies:
        if found.flaw:
            severity, change = FLAWS[found.flaw]
            yield evidence.measured_finding(found.flaw, severity, str(found), change, found.moment)


def wrong_rate(evidence: Evidence) -> Iterator[Finding]:
    """Find each declared schedule that the birds did not meet."""
    rules = [each for each in evidence.contingencies if each.stimulus]
    if not any(rule.aspect == FOOD for rule in rules):
        return  # `too_few_rewards` says so
    if isinstance(procedure := evidence.phase.settings, Stages):
        found = _broken_in_stages(Design(procedure), rules, evidence.timeline().stages())
    else:
        found = _broken(rules, evidence)
    for name, schedule, rule in found:
        met = f"the birds met something else. {rule}"
        yield evidence.measured_finding(
            "wrong-rate",
            "warning",
            f"`{name}` is {schedule}, but {met if rule else 'no bird earned anything by it.'}",
            f"Check the units, and what else gives or withholds food. {_FIND_OUT}",
        )


def _broken_in_stages(
    design: Design, rules: list[Contingency], stages: dict[str, set[str]]
) -> Iterator[Broken]:
    """Hold each written rule to what its key brings, under stimuli that only its stages show."""
    for written in filter(_stands_alone, design.rules):
        schedules = written.schedule.given()
        own = [
            rule
            for rule in rules
            if set().union(*(stages[each] for each in plain(rule.stimulus))) == set(written.stages)
            and _is_on_its_keys(rule, written, design)
        ]
        if not own or not (written.food or _shows(written, stages)):
            continue
        met = [rule for rule in own if (rule.aspect == FOOD if written.food else rule.brings)]
        is_tried = any(rule.kind == "EXT" or rule.count >= ENOUGH for rule in own)
        if is_tried and all(_is_plain(rule) and not _keeps(rule, schedules) for rule in met):
            name = dotted(written.schedule.source(0)[: -1 if schedules[1:] else None])
            yield name, phrases.listed(map(str, schedules), "or"), next(iter(met), None)


def _stands_alone(written: Rule) -> bool:
    """Say whether only its schedule, as written, decides when a rule feeds or moves on."""
    return bool(
        written.schedule.place
        and all(map(_is_held, written.schedule.given()))
        and (written.food or written.to)
        and not (written.after or written.chance or written.dependent)
        and all(None not in column.values for column in written.columns)
    )


def _is_on_its_keys(rule: Contingency, written: Rule, design: Design) -> bool:
    if written.is_timed:
        return rule.about == "time" and rule.aspect.startswith(FOOD) and bool(written.food)
    if rule.about != "response" or len(written.events) != 1:
        return False
    keys = set(design.keys(on := written.events[0], written.stages[0]))
    if design.is_a_colour(on):
        lights = plain(rule.stimulus)[0].split(" + ")
        keys = {key for key in keys if f"{key} {on}".removesuffix(" white") in lights}
    return keys == set(rule.port.split(" or "))


def _is_plain(rule: Contingency) -> bool:
    """Say whether a rule was measured as one named schedule, with one kind of outcome."""
    is_mixed = len(rule.brings) > 1 or rule.measures.keys() & {"chance", "turns"}
    return rule.kind in AS_MEASURED and not is_mixed


def _shows(written: Rule, stages: dict[str, set[str]]) -> bool:
    """Say whether every move that a rule makes would change the stimulus."""
    alike = [each for name, each in stages.items() if name != FOOD and each & set(written.stages)]
    return END not in (to := written.targets()) and set().union(*alike).isdisjoint(to)


def _broken(rules: list[Contingency], evidence: Evidence) -> Iterator[Broken]:
    """Yield each schedule that no measured rule keeps, while as many rules keep no schedule."""
    declared = [each for each in evidence.settings if isinstance(each.value, Schedule)]
    if not all(_is_held(each.value) or each.value.kind == "EXT" for each in declared):
        return
    broken = [s for s in declared if _is_held(s.value) and not _kept(s, rules, evidence)]
    stray = [rule for rule in rules if not any(_kept(s, [rule], evidence) for s in declared)]
    paying = [rule for rule in stray if rule.aspect == FOOD]
    if len(declared) == 1:  # then nothing else can account for any food
        paying = [rule for rule in paying if rule.kind != UNCLEAR][:1] or paying
        broken = broken or declared * any(_is_extra(rule, rules, evidence) for rule in paying)
    if not any(rule.about == "response" and rule.brings for rule in stray) and not paying:
        if any(rule.kind == "EXT" for rule in rules):
            yield from ((s.name, str(s.value), None) for s in broken if not s.value.gives_freely)
    elif len(paying) != len(broken) or any(rule.kind == UNCLEAR for rule in paying):
        return  # schedules may be joined in ways that have no name
    elif not _may_be_thinned(evidence, broken, paying):
        for setting, rule in zip(broken, paying, strict=True):
            if rule.about == "time" or not setting.value.gives_freely:
                yield setting.name, str(setting.value), rule


def _is_extra(rule: Contingency, rules: list[Contingency], evidence: Evidence) -> bool:
    """Say whether this is free food beside a key that pays, at a time that no setting gives."""
    beside = any(
        each.about == "response" and each.place[1::2] == rule.place[1::2] for each in rules
    )
    times = [Measure(value) for each in evidence.settings if each.is_time for value in each.values]
    return beside and rule.kind == "FT" and all(map(rule.measures["value"].differs_from, times))


def _is_held(schedule: Schedule) -> bool:
    return schedule.kind in AS_MEASURED and not schedule.partner and "LH" not in str(schedule)


def _kept(setting: Setting, rules: list[Contingency], evidence: Evidence) -> bool:
    """Say whether any of the `rules` is this schedule. One named for a key must be on that key."""
    named = set(setting.name.split(".")) & set(evidence.protocol.chamber.named_keys)
    return any(
        _keeps(rule, [setting.value])
        for rule in rules
        if not (named and rule.port and named.isdisjoint(rule.port.split(" or ")))
    )


def _keeps(rule: Contingency, schedules: list[Schedule]) -> bool:
    """Say whether a measured rule is one of these schedules, or may be a mixture of them."""
    kinds, means = {AS_MEASURED.get(e.kind, e.kind) for e in schedules}, [e.mean for e in schedules]
    if len(kinds) > 1 or "EXT" in kinds:
        return len(kinds) > 1 or rule.kind == "EXT"
    kind, chance, value = kinds.pop(), rule.measures.get("chance"), rule.measures.get("value")
    if kind.endswith("R") and chance and not chance.differs_from(Measure(1 / means[0])):
        return True  # a second-order ratio counts the turns of another rule
    may_vary = len(schedules) > 1 or schedules[0].values or means == [1]
    if not value or rule.kind[1:] != kind[1:] or not (rule.kind == kind or may_vary):
        return False
    nearest = Measure(min(max(value.value, min(means)), max(means)))
    return not value.differs_from(nearest, _LEEWAY * (kind[0] == "V"))


def _may_be_thinned(evidence: Evidence, broken: list[Setting], rules: list[Contingency]) -> bool:
    """Say whether the rules are all leaner than declared, and another setting could be why."""
    is_plain = all(
        (isinstance(s.value, Schedule | str) and s.value != "dependent") or s.is_a(Duration)
        for s in evidence.settings
        if not (s.is_a(Colour) or s.is_a(Key) or s.left_off)
    )
    richest = min((each.value.mean for each in broken), default=0)
    return not is_plain and all(
        rule.measures.get("value", Measure(richest)).value >= richest for rule in rules
    )


def wrong_probability(evidence: Evidence) -> Iterator[Finding]:
    """Find each steady chance of food that is not that of the setting which decides it."""
    declared = [s for s in evidence.settings if s.is_a(Probability) and type(s.value) is float]
    for rule in evidence.contingencies:
        chance = rule.measures.get("chance")
        if not chance or rule.kind != "FR" or not rule.is_steady:
            continue
        if any(not chance.differs_from(Measure(each.value)) for each in declared):
            continue
        for setting in [each for each in declared if _decides(each, rule.port, evidence)][:1]:
            yield evidence.measured_finding(
                "wrong-probability",
                "warning",
                f"`{setting.name}` is {setting.value:g}, but that is not what was measured. {rule}",
                f"Find what else decides on food besides `{setting.name}`. {_FIND_OUT}",
            )


def _decides(setting: Setting, key: str, evidence: Evidence) -> bool:
    """Say whether choosing `key` never pays with this chance at 0, and always does at 1."""
    shares = []
    for chance in 0.0, 1.0:
        if probe := evidence.try_with(setting, chance):
            shares.append(probe.run.trials.query("choice == @key")["rewarded"].mean())
    return shares == [0, 1]


def no_changeover_delay(evidence: Evidence) -> Iterator[Finding]:
    """Find a declared changeover delay that keys which pay side by side do not keep."""
    rules = [e for e in evidence.contingencies if e.about == "response" and e.aspect == FOOD]
    if isinstance(evidence.phase.settings, Stages):  # where each rule has a delay of its own
        return
    for setting in evidence.settings:
        if not (setting.is_a(ChangeoverDelay) and setting.value):
            continue
        for rule in rules:
            soonest = rule.measures.get("soonest_after_changeover")
            if soonest and soonest.value < setting.value - evidence.tick and not rule.flaw:
                yield evidence.measured_finding(
                    "switching-pays",
                    "error",
                    f"`{setting.name}` is {phrases.exact_time(setting.value)}, but a response on "
                    f"{rule.port} paid {phrases.exact_time(soonest.value)} after a changeover.",
                    FLAWS["switching-pays"][1],
                )
                return
