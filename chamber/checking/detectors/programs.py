"""A Med-PC program's own mistakes, by line: those in its text, and those that birds run into."""

from collections.abc import Iterator
from itertools import groupby

from chamber.checking.evidence.phase import DryRun
from chamber.checking.evidence.probe import sessions_of
from chamber.checking.findings import Finding
from chamber.controllers.med_pc import MedPc
from chamber.controllers.medstate.findings import mistakes, unreachable, unwired
from chamber.controllers.medstate.language.tree import Remark
from chamber.controllers.medstate.remedies import REMEDIES

MOST_LINES = 6
"""Told in one finding. Its `lines` has them all."""

Sighting = tuple[Remark, str]
"""A remark, and the command that shows it, if it takes a run."""


def program_mistakes(run: DryRun) -> Iterator[Finding]:
    found = set(_in_the_text(run))
    known = {(remark.name, remark.line) for remark, _ in found}
    for remark, command in _in_the_runs(run):  # plausible birds come first
        if (remark.name, remark.line) not in known:
            known.add((remark.name, remark.line))
            found.add((remark, command))
    for name, group in groupby(sorted(found), key=lambda sighting: sighting[0].name):
        sightings = list(group)
        told = [f"Line {each.line}: {each.text}." for each, _ in sightings]
        if len(told) > MOST_LINES:
            told[MOST_LINES - 1 :] = [f"There are {len(told) - MOST_LINES + 1} more."]
        command = next((command for _, command in sightings if command), "")
        severity, change = REMEDIES[name]
        lines = tuple(sorted({each.line for each, _ in sightings}))
        yield Finding(name, severity, "\n".join(told), change, command, lines=lines)


def _in_the_text(run: DryRun) -> Iterator[Sighting]:
    for phase in run.protocol.phases:
        if isinstance(settings := phase.settings, MedPc):
            program = settings.parsed
            for remark in mistakes(program, run.protocol.chamber.resolution, settings):
                if not (remark.name == "never-stops" and phase.end.time):
                    yield remark, ""
            if run.phases:
                worked = {*map(int, settings.inputs), *settings.operator.test}
                yield from ((remark, "") for remark in unwired(program, worked))


def _in_the_runs(run: DryRun) -> Iterator[Sighting]:
    settings = run.protocol.phases[0].settings
    if not isinstance(settings, MedPc):
        return
    unvisited: list[set[int]] = []
    for probe, session in sessions_of(run.probes):
        notes = session.batch.records[0].notes["med_pc"]
        unvisited.append(set(notes["unvisited"]))
        for remark in (Remark(**each) for each in notes["remarks"]):
            yield remark._replace(text=f"for {probe.bird}, {remark.text}"), probe.command(session)
    if unvisited:
        program = settings.parsed
        lines = set.intersection(*unvisited) - unreachable(program, run.protocol.chamber.resolution)
        command = run.command(1)
        for each in program.state_sets:
            for state in (state for state in each.states if state.line in lines):
                text = f"no bird reached S.S.{each.number} S{state.number}"
                yield Remark("unvisited-state", state.line, text), command
