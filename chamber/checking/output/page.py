"""A check as an HTML page."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber.analysis.plots.axes import canvas, legend
from chamber.analysis.plots.titration import adjusting_label
from chamber.analysis.report.page import Block, Figure, Fold, Note, Page, Section, Table
from chamber.checking import phrases
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.probe import Probe, sessions_of
from chamber.checking.findings import Finding
from chamber.checking.output.diagram import diagrams
from chamber.checking.output.first_trials import FIRST_TRIALS
from chamber.checking.output.result import (
    Result,
    described,
    difference_lines,
    forecast_notes,
    forecast_table,
    heading,
    saved_lines,
    tried,
    verdict,
)
from chamber.io import tables
from chamber.io.write import refuse_existing
from chamber.playing.page import MOST_EVENTS, link_to, save_replay
from chamber.plots import timeline

MOST_PLOTS = 12

Replay = tuple[Path, Probe, int]
"""A file, and the session to write in it: a bird, and a row of its sessions."""


def page_name(protocol: str) -> str:
    return f"{protocol}-check.html"


def write_page(result: Result, folder: Path) -> Path:
    file, run = folder / page_name(result.name), result.run
    replays = dict(_replays(result, file))
    refuse_existing([file, *(replay for replay, _, _ in replays.values())])
    method = [*result.method, *(f"Assumed: {assumption}" for assumption in result.assumed)]
    awkward = Table("Each one's longest session, of those that it ran", _awkward(result))
    sections = [
        Section("What can go wrong", list(_findings(result, replays))),
        Section("What it does, as measured", list(_measured(result))),
        Section("What will happen", [*_forecast(result), *_titrations(run)]),
        Section("The protocol", [*map(Note, method), *diagrams(result.protocol), *_timeline(run)]),
        Section("The awkward birds", [Note(tried(run)), awkward]),
    ]
    if result.differences is not None:
        notes = [Note(line) for line in difference_lines(result)]
        sections.insert(1, Section(f"How it differs from {result.against}", notes))
    banner = f"{verdict(result)} All figures are from simulated birds."
    Page(f"Check of {result.title or result.name}", sections, result.source, banner).save(file)
    for replay, probe, row in replays.values():
        save_replay(probe.run, replay, row)
    return file


def _replays(result: Result, page: Path) -> Iterator[tuple[Finding, Replay]]:
    """Yield each finding that a session of the check shows, with that session and a file for it."""
    shown = {
        probe.command(session): (probe, row)
        for run in result.runs
        for probe in run.probes
        for row, session in enumerate(probe.sessions)
        if len(session.events.time) <= MOST_EVENTS
    }
    for number, finding in enumerate(result.findings, 1):
        if finding.command in shown and not finding.accepted:
            probe, row = shown[finding.command]
            row = finding.session - probe.before - 1 if finding.session else row
            yield finding, (page.with_stem(f"{page.stem}-{number}-{finding.name}"), probe, row)


def _findings(result: Result, replays: dict[Finding, Replay]) -> Iterator[Block]:
    if not result.findings:
        yield Note("Nothing was found.")
    for finding in result.findings:
        is_open = not finding.accepted and finding.severity != "note"
        notes = [Note(finding.problem, warning=is_open), Note(f"Change: {finding.change}")]
        if finding in replays:
            file, probe, row = replays[finding]
            time = probe.sessions[row].duration if finding.time is None else finding.time
            link = link_to(file, time, finding.problem)
            notes.append(Note(f"Watch it in a replay, at {phrases.time(time)}", link=link))
        if finding.command:
            notes.append(Note(f"See it: {finding.command}"))
        yield Fold(heading(finding), notes, open=is_open)


def _measured(result: Result) -> Iterator[Block]:
    for phase, lines in described(result).items():
        notes = [Note(line) for line in lines]
        yield from [Fold(f"In '{phase}'", notes, open=True)] if phase else notes
    if saved := saved_lines(result):
        yield Fold("What it saves", [Note(line) for line in saved], open=True)


def _forecast(result: Result) -> Iterator[Block]:
    if table := forecast_table(result):
        yield Table("In each session", pd.DataFrame(table[1:], columns=table[0]))
    yield from map(Note, forecast_notes(result.forecast))


def _titrations(run: DryRun) -> Iterator[Block]:
    for evidence in run.phases[:MOST_PLOTS]:
        if evidence.titrates and evidence.plausible:
            caption = f"The adjusting value in '{evidence.phase.name}'"
            yield Figure(caption, partial(_draw_titration, evidence, run.food_unit), 1.5)


def _draw_titration(evidence: Evidence, food_unit: str, ax: Axes) -> None:
    canvas(ax, "Trial of the phase", adjusting_label(evidence.adjusts, food_unit))
    birds = evidence.plausible
    lines = [(ax.plot(probe.column("adjusting"), lw=0.8)[0], probe.model) for probe in birds]
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + (high - low) / 4)  # the names need more rows than fit above the plot
    legend(ax, lines, ncols=2, loc="upper left", bbox_to_anchor=(0, 1.12))


def _timeline(run: DryRun) -> Iterator[Block]:
    for probe, session in list(sessions_of(run.phases[0].probes))[:1]:
        rows = len(session.events.time)
        lead = {"subject": tables.in_order(["bird"]).repeat(rows), "session": np.ones(rows, int)}
        events = tables.event_table(lead, session.events)
        starts = [*session.column("start")[FIRST_TRIALS:], session.duration]
        draw = partial(timeline, events, end=max(starts[0], 10))
        yield Figure(f"The first trials of {probe.bird}", draw, 3)


def _awkward(result: Result) -> pd.DataFrame:
    ends = {"cut": "(not run to its end)", "stalled": "never"}
    rows = [
        {
            "phase": evidence.label or None,
            "bird": probe.trait,
            "sessions run": len(probe.sessions),
            "longest was no.": session.number,
            "minutes": session.duration / 60,
            "trials": session.trials,
            "rewards": session.rewards,
            f"food ({result.run.food_unit})": session.food,
            "ended by": ends.get(session.end, session.end),
        }
        for evidence in {each.label: each for run in result.runs for each in run.phases}.values()
        for probe in evidence.awkward.values()
        for session in sorted(probe.sessions, key=lambda each: each.duration)[-1:]
    ]
    return pd.DataFrame(rows)
