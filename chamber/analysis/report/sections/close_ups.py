"""A few sessions, each drawn in full."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.plots.preference import curves_of
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block, Figure, Fold, Note
from chamber.analysis.report.panels import MOST_PANELS, panels
from chamber.analysis.report.sections.choice import has_trajectory, schedule_of, window_of

_FEW = 3


def sessions(logs: Logs) -> Iterator[Block]:
    chosen = _chosen(logs)
    is_sample = len(chosen) < len(logs.sessions) and not logs.options.close_ups
    yield from (records := list(_last_records(logs)) if is_sample else [])
    credited = None if logs.events is None else logs.run.credited_events
    events, trials, choices = (
        _split(table, chosen)
        for table in (credited, logs.trials, logs.choices if has_trajectory(logs) else None)
    )
    folds: list[Fold] = []
    for row, (subject, session, phase) in enumerate(chosen[[*frames.SESSION, "phase"]].to_numpy()):
        figures = [
            *_panels(logs, choices[row], chosen.iloc[[row]]),
            *_track(trials[row]),
            *list(_records(events[row]))[bool(records) :],
        ]
        named = f" ({phase})" if logs.sessions["phase"].nunique() > 1 and pd.notna(phase) else ""
        header = logs.run.headers[chosen.index[row]]
        if "source" in header:
            named += f" \N{MIDDLE DOT} {header['source']}"
        if figures:
            saved = [replace(figure, name="detail") for figure in figures]
            folds.append(Fold(f"{subject}, session {session}{named}", saved, open=not folds))
    if folds and len(chosen) < len(logs.sessions):
        yield Note(
            f"{len(chosen)} of the {len(logs.sessions):,} sessions. "
            "To see others, give chamber analyze --session N, or one subject's files."
        )
    yield from folds


def _chosen(logs: Logs) -> pd.DataFrame:
    """Return the sessions that were asked for, or all of a few, or the first subject's last."""
    table = logs.sessions
    if logs.options.close_ups:
        wanted = table[table["session"].isin(logs.options.close_ups)]
        return wanted[wanted["subject"].isin(wanted["subject"].unique()[:MOST_PANELS])]
    return table if len(table) <= _FEW else table.groupby("subject").tail(1).head(1)


def _last_records(logs: Logs) -> Iterator[Block]:
    last = logs.sessions.groupby("subject").tail(1)
    if logs.responses is not None and len(last) > 1:
        events = frames.labelled(logs.steady.run.credited_events, last, [])
        caption = "Each subject's last cumulative record; a pip is a reward"
        yield from panels(
            "cumulative_records", caption, events, plots.cumulative_record, frames.SESSION
        )


def _split(table: pd.DataFrame | None, sessions: pd.DataFrame) -> list[pd.DataFrame]:
    if table is None:
        return [pd.DataFrame()] * len(sessions)
    labels, rows = frames.split(table, frames.SESSION)
    found = frames.session_rows(sessions, labels)
    return [table.iloc[rows[each]] if each >= 0 else table[:0] for each in found]


def _panels(logs: Logs, choices: pd.DataFrame, session: pd.DataFrame) -> Iterator[Figure]:
    """Yield Horner & Staddon's three panels: the trajectory, the moving s and its distribution."""
    if choices.empty or not logs.keys or not choices["choice"].isin(logs.keys).any():
        return
    schedule = schedule_of(logs, session["subject"].iloc[0], session["phase"].iloc[0])
    window, keys = window_of(schedule), logs.keys
    yield Figure("Trajectory; a blip is a reward", partial(plots.trajectory, choices, keys=keys))
    distribution = analysis.proportion_distribution(choices, session, window, keys)
    if distribution["choices"].any():
        moving = partial(plots.moving_proportion, choices, window=window, keys=keys)
        yield Figure(f"s over the last {window} {logs.unit}", moving)
        draw = partial(plots.proportion_distribution, distribution, curves=curves_of(schedule))
        yield Figure("Distribution of s", draw)


def _track(trials: pd.DataFrame) -> Iterator[Figure]:
    if "adjusting" in trials and trials["adjusting"].notna().any():
        yield Figure("Titration track", partial(plots.titration_track, trials), 3)


def _records(events: pd.DataFrame) -> Iterator[Figure]:
    if events.empty or not events["event"].isin(["peck", "reward", "light_on"]).any():
        return
    yield Figure(
        "Cumulative record; a pip is a reward", partial(plots.cumulative_record, events), 3
    )
    food, length = events["time"][events["event"] == "reward"], events["time"].iloc[-1]
    start = max(0.0, np.floor(food.iloc[len(food) // 2]) - 30) if len(food) else 0.0
    end = min(start + 60, max(length, start + 1))
    when = "around the middle reward" if len(food) else "at the start"
    caption = f"Lights, pecks and food {when}"
    yield Figure(caption, partial(plots.timeline, events, start=start, end=end), 3)
