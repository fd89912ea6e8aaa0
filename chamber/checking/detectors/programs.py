"""A Med-PC program's own mistakes, by line: in its text, in its runs, and in what it saves."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from chamber.checking import phrases
from chamber.checking.evidence.phase import DryRun
from chamber.checking.evidence.probe import Probe, sessions_of
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.findings import Finding
from chamber.checking.saved.faults import faults
from chamber.checking.saved.probes import account_of
from chamber.controllers.med_pc import MedPc
from chamber.controllers.medstate.findings import mistakes, unreachable, unwired
from chamber.controllers.medstate.language.tree import Remark
from chamber.controllers.medstate.remedies import REMEDIES
from chamber.core.events import PECK
from chamber.protocols.program import PROPOSED

MOST_LINES = 6
"""Told in one finding. Its `lines` has them all."""
ANY_ANIMAL, A_KEEN_ONE = 10, 40
"""Responses a minute, over a whole session."""


class Sighting(NamedTuple):
    remark: Remark
    command: str = ""
    """The line that shows it, if it takes a run."""
    session: int | None = None


class Met(NamedTuple):
    """A remark that came up in one bird's session."""

    remark: Remark
    probe: Probe
    session: ProbeSession

    def told(self, name: str = "", text: str = "") -> Sighting:
        text = text or f"for {self.probe.bird}, {self.remark.text}"
        remark = self.remark._replace(name=name or self.remark.name, text=text)
        return Sighting(remark, self.probe.command(self.session), self.session.number)


def program_mistakes(run: DryRun) -> Iterator[Finding]:
    found: dict[str, dict[int | str, Sighting]] = defaultdict(dict)
    for each in _in_the_text(run):
        found[each.remark.name][f"{each.remark.line} {each.remark.text}"] = each
    known = {(name, each.remark.line) for name, group in found.items() for each in group.values()}
    for each in (*_in_the_runs(run, known), *_in_what_it_saves(run)):
        found[each.remark.name].setdefault(each.remark.line, each)
    for name, group in sorted(found.items()):
        sightings = sorted(group.values(), key=lambda each: each.remark[:3])
        told = [f"Line {each.line}: {each.text}." for each, *_ in sightings]
        if len(told) > MOST_LINES:
            told[MOST_LINES - 1 :] = [f"There are {len(told) - MOST_LINES + 1} more."]
        remark, command, session = next((e for e in sightings if e.command), sightings[0])
        severity, change = REMEDIES[name]
        lines = tuple(sorted({each.line for each, *_ in sightings}))
        yield Finding(
            name,
            severity,
            "\n".join(told),
            change,
            command,
            lines=lines,
            session=session,
            time=remark.time,
        )


def _in_the_text(run: DryRun) -> Iterator[Sighting]:
    for phase in run.protocol.phases:
        if isinstance(settings := phase.settings, MedPc):
            program = settings.parsed
            for remark in mistakes(program, run.protocol.chamber.resolution, settings):
                if not (remark.name == "never-stops" and phase.end.time):
                    yield Sighting(remark)
                elif PROPOSED in run.protocol.file.assumed:  # that time is only our guess
                    yield Sighting(remark._replace(name="stops-by-hand"))
            worked = {*map(int, settings.inputs), *settings.operator.test}
            yield from map(Sighting, unwired(program, worked))


def _in_the_runs(run: DryRun, known: set[tuple[str, int]]) -> Iterator[Sighting]:
    settings = run.protocol.phases[0].settings
    if not isinstance(settings, MedPc):
        return
    unvisited: list[set[int]] = []
    met: dict[tuple[str, int], list[Met]] = defaultdict(list)
    for probe, session in sessions_of(run.probes):  # plausible birds come first
        notes = session.batch.records[0].notes["med_pc"]
        unvisited.append(set(notes["unvisited"]))
        for remark in (Remark(**each) for each in notes["remarks"]):
            met[remark.name, remark.line].append(Met(remark, probe, session))
    overflows = [met.pop(at) for at in sorted(met) if at[0] == "array-overflow" and at not in known]
    yield from _rooms(run, overflows)
    yield from (meetings[0].told() for at, meetings in met.items() if at not in known)
    if unvisited:
        program = settings.parsed
        lines = set.intersection(*unvisited) - unreachable(program, run.protocol.chamber.resolution)
        command = run.command(1)
        for each in program.state_sets:
            for state in (state for state in each.states if state.line in lines):
                text = f"no bird reached S.S.{each.number} S{state.number}"
                yield Sighting(Remark("unvisited-state", state.line, text), command)


def _rooms(run: DryRun, overflows: list[list[Met]]) -> Iterator[Sighting]:
    """Grade each array that overflowed by the least that an animal must do to fill it."""
    extreme = {id(probe) for each in run.phases for probe in each.follow_ups}
    ended = [s for probe, s in sessions_of(run.probes) if s.ended and id(probe) not in extreme]
    plausible = {id(probe) for bird in run.birds for probe in bird}
    arrays = set()
    for meetings in sorted(overflows, key=lambda each: min(map(_responses, each))):
        first = min(meetings, key=_responses)
        seconds = max(each.duration for each in [*ended, first.session])
        count, letter = _responses(first), first.remark.text[0]
        rate = 60 * count / max(seconds, 1)
        spared = [s for s in ended if s.peck_count and all(s is not e.session for e in meetings)]
        is_plausible = any(id(each.probe) in plausible for each in meetings)
        if not spared or (rate < ANY_ANIMAL and is_plausible):
            yield first.told()
        elif rate < ANY_ANIMAL:  # it fills with time, in the long session of an idle animal
            yield first.told(name="array-tight")
        elif letter not in arrays:
            is_tight = rate < A_KEEN_ONE and is_plausible
            text = (
                f"{letter} is full after {count:,} responses: {phrases.number(rate)} a minute "
                f"for {phrases.time(seconds)}"
            )
            yield first.told(name="array-tight" if is_tight else "array-room", text=text)
        arrays.add(letter)


def _responses(met: Met) -> int:
    """Return how many the bird had made when the remark came up."""
    log = met.session.events
    return int(((log.event == PECK) & (log.time <= (met.remark.time or 0))).sum())


def _in_what_it_saves(run: DryRun) -> Iterator[Sighting]:
    if account := account_of(probe for each in run.phases for probe in each.traced):
        yield from (Sighting(remark, run.command(1)) for remark in faults(account))
