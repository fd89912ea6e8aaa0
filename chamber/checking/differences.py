"""How two protocols or programs differ, when the same birds try both."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chamber.checking import phrases
from chamber.checking.contingencies.compare import Difference, compare, compare_rates
from chamber.checking.contingencies.measure import measure
from chamber.checking.contingencies.timeline import in_common
from chamber.checking.detectors.programs import program_mistakes
from chamber.checking.evidence.paced import PACES, measured_phase
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.settings import changed_settings
from chamber.checking.saved import probes as saved
from chamber.core.stability import Until
from chamber.protocols.protocol import Phase, Protocol

ANOTHER_SEED = 1000


def differences(old: Protocol, runs: list[DryRun]) -> list[Difference]:
    """Return the differences that two sets of birds both show, for each of the new designs."""
    first = next(iter(old.birds.values()), old)
    found = (_of_a_design(old.birds.get(run.protocol.bird, first), run) for run in runs)
    return list({str(each): each for design in found for each in design}.values())


def _of_a_design(old: Protocol, run: DryRun) -> Iterator[Difference]:
    """Pair the phases by their names or, if they share none, by their places."""
    new = run.protocol
    names, new_names = ([phase.name for phase in each.phases] for each in (old, new))
    if len(names) != len(new_names) or (set(names) == set(new_names) and names != new_names):
        yield Difference("study", "", "The phases", "order", ", ".join(names), ", ".join(new_names))
    named = dict(zip(names, old.phases, strict=True))
    is_by_name = not named.keys().isdisjoint(new_names)
    for place, evidence in enumerate(run.phases):
        phase = (
            named.get(evidence.phase.name) if is_by_name else dict(enumerate(old.phases)).get(place)
        )
        if phase and evidence.phase.name not in new_names[:place]:
            for each in _of_a_phase(old, phase, evidence):
                yield each._replace(phase=evidence.label)


def _of_a_phase(old: Protocol, phase: Phase, now: Evidence) -> Iterator[Difference]:
    if phase.until != now.phase.until and not (phase.end.program or now.phase.end.program):
        lengths = map(_length, (phase.until, now.phase.until))
        yield Difference("study", "", "Its length", "sessions", *lengths)
    before = measured_phase(old, phase, now.seed)
    if found := _behaviour(before, now):
        seed = now.seed + ANOTHER_SEED
        others = measured_phase(old, phase, seed), measured_phase(now.protocol, now.phase, seed)
        again = {each[:4] for each in _behaviour(*others)}
        yield from (each for each in found if each[:4] in again)
    for name, was, is_now in changed_settings(phase, now.phase):  # too small to measure, perhaps
        yield Difference("setting", "", f"`{name}`", "value", was, is_now)
    if phase.end.program and now.phase.end.program:
        for variable, was, is_now in saved.differences(before.traced, now.traced):
            yield Difference("saved", "", variable, "holds", was, is_now)
        olds, news = _mistakes(before), _mistakes(now)
        for name in olds | news:
            if len(olds.get(name, [])) != len(news.get(name, [])):
                lines = (_on_lines(each.get(name, [])) for each in (olds, news))
                yield Difference("finding", "", name, "lines", *lines)


def _mistakes(evidence: Evidence) -> dict[str, tuple[int, ...]]:
    """Return the lines of each mistake that a program's text, or the measured birds, show."""
    silent = {"silent": evidence.awkward["silent"]}
    alone = replace(evidence, awkward=silent, plausible=[])
    found = program_mistakes(DryRun(evidence.protocol, evidence.seed, [alone], []))
    return {each.name: each.lines for each in found if each.severity != "note"}


def _on_lines(lines: Sequence[int]) -> str:
    if not lines:
        return "not found"
    return f"on line{'s' * (len(lines) > 1)} {phrases.listed(map(str, lines))}"


def _length(until: Until) -> str:
    rules = until.as_table() if until.stability else {"sessions": until.sessions}
    return ", ".join(f"{name} = {value}" for name, value in rules.items() if value is not None)


def _behaviour(before: Evidence, now: Evidence) -> list[Difference]:
    if not (before.measured and now.measured):
        return []
    old, new = before.timeline(), now.timeline()
    found = list(compare(before.contingencies, now.contingencies))
    if old.looks != new.looks:  # one more light would give every stimulus another name
        shown = in_common(old.looks, new.looks)
        found = [each for each in found if "never on" in (each.old, each.new)]
        old, new = before.timeline(shown), now.timeline(shown)
        found += [e for e in compare(measure(old), measure(new)) if e not in found]
    rounds = min(sum(not probe.stalled for probe in each.paced) for each in (before, now))
    return [*found, *compare_rates(old, new, len(PACES), rounds // len(PACES))]
