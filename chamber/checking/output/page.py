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
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.probe import sessions_of
from chamber.checking.output.diagram import diagrams
from chamber.checking.output.first_trials import FIRST_TRIALS
from chamber.checking.output.result import (
    Result,
    forecast_notes,
    forecast_table,
    heading,
    tried,
    verdict,
)
from chamber.io import tables
from chamber.io.write import refuse_existing
from chamber.plots import timeline

MOST_PLOTS = 12


def page_name(protocol: str) -> str:
    return f"{protocol}-check.html"


def write_page(result: Result, folder: Path) -> Path:
    file, run = folder / page_name(result.name), result.run
    refuse_existing([file])
    sections = [Section("What can go wrong", list(_findings(result)))]
    banner = f"{verdict(result)} {tried(run)}"
    if run.phases:
        assumed = [f"Assumed: {assumption}" for assumption in result.assumed]
        method = map(Note, result.method + assumed)
        awkward = Table("Each one's longest session, of those that it ran", _awkward(run))
        sections += [
            Section("What will happen", [*_forecast(result), *_titrations(run)]),
            Section("The protocol", [*method, *diagrams(run.protocol), *_timeline(run)]),
            Section("The awkward birds", [Note(tried(run)), awkward]),
        ]
        banner = f"{verdict(result)} All figures are from simulated birds."
    Page(f"Check of {result.title or result.name}", sections, result.source, banner).save(file)
    return file


def _findings(result: Result) -> Iterator[Block]:
    if not result.findings:
        yield Note("Nothing was found.")
    for finding in result.findings:
        notes = [
            Note(finding.problem, warning=not finding.accepted),
            Note(f"Change: {finding.change}"),
        ]
        if finding.command:
            notes.append(Note(f"See it: {finding.command}"))
        yield Fold(heading(finding), notes, open=not finding.accepted)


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


def _awkward(run: DryRun) -> pd.DataFrame:
    ends = {"cut": "(not run to its end)", "stalled": "never"}
    rows = [
        {
            "phase": evidence.phase.name if len(run.phases) > 1 else None,
            "bird": probe.trait,
            "sessions run": len(probe.sessions),
            "longest was no.": session.number,
            "minutes": session.duration / 60,
            "trials": session.trials,
            "rewards": session.rewards,
            f"food ({run.food_unit})": session.food,
            "ended by": ends.get(session.end, session.end),
        }
        for evidence in run.phases
        for probe in evidence.awkward.values()
        for session in sorted(probe.sessions, key=lambda each: each.duration)[-1:]
    ]
    return pd.DataFrame(rows)
