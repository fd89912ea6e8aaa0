"""Choice between two keys."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.choice.matching import RATIOS
from chamber.analysis.frames import CONDITION
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block, Note, Table
from chamber.analysis.report.panels import panels
from chamber.procedures.built_in.probabilistic_choice import ProbabilisticChoice


def preference(logs: Logs) -> Iterator[Block]:
    if logs.choices is None or logs.keys is None:
        return
    conditions, numbers = frames.groups(logs.sessions, CONDITION)
    windows = np.array([window_of(schedule_of(logs, *row)) for row in conditions.to_numpy()])
    distribution = pd.concat(
        analysis.proportion_distribution(
            logs.choices, logs.sessions[windows[numbers] == window], window, logs.keys
        )
        for window in np.unique(windows)
    ).dropna(subset="percent")
    if distribution.empty:
        return
    modes = _with_w(logs, analysis.modes(distribution))
    yield Note(
        f"s is the share of {logs.keys[1]} in the {' or '.join(map(str, np.unique(windows)))} "
        f"{logs.unit} before each one, counted once a session has had that many. A mode is a peak "
        "that stands out by a tenth of the tallest."
    )
    if "w" in modes:
        yield Note(
            "w is the effect ratio at which ratio invariance rests at that mode (Horner & Staddon, "
            "1987). The dashed line is the mean of a subject's values from 0 to 1; a value outside "
            "that range is one that the theory cannot produce."
        )
    yield from panels(distribution, partial(_distribution, logs, modes))
    yield Table("Modes of s", modes, "modes.csv")
    yield Table("The distributions", distribution, "s_distribution.csv", shown=False)


def schedule_of(logs: Logs, subject: str, phase: object) -> ProbabilisticChoice | None:
    return logs.settings_of(subject, phase, ProbabilisticChoice)


def window_of(schedule: ProbabilisticChoice | None) -> int:
    return schedule.window if schedule else 32


def curves_of(schedule: ProbabilisticChoice | None) -> dict[str, list[list[float]]]:
    if schedule is None:
        return {}
    same = schedule.left == schedule.right
    return (
        {"either key": schedule.left} if same else {"left": schedule.left, "right": schedule.right}
    )


def _with_w(logs: Logs, modes: pd.DataFrame) -> pd.DataFrame:
    labels, groups = frames.split(modes, CONDITION)
    parts = []
    for row, own in zip(labels.to_numpy(), groups, strict=True):
        protocol = logs.protocol_of(*row) if schedule_of(logs, *row) else None
        parts.append(analysis.implied_w(modes.iloc[own], protocol) if protocol else modes.iloc[own])
    return pd.concat(parts)


def _distribution(logs: Logs, modes: pd.DataFrame, own: pd.DataFrame, ax: Axes) -> None:
    condition = own[list(CONDITION)].head(1)
    peaks = modes.merge(condition)
    w = [value for value in peaks.get("w", []) if 0 <= value <= 1]
    curves = curves_of(schedule_of(logs, *condition.iloc[0]))
    plots.proportion_distribution(own, ax, curves, float(np.mean(w)) if len(w) else None)


def matching(logs: Logs) -> Iterator[Block]:
    if logs.choices is None or logs.keys is None:
        return
    first, second = logs.keys
    every = analysis.matching_ratios(analysis.choice_counts(logs.choices, logs.keys))
    steady = _steady(logs.sessions, logs.last)
    every["steady"] = frames.session_rows(every, steady) >= 0
    ratios = every[every["steady"]]
    points = ratios.dropna(subset=list(RATIOS))
    if not (points["subject"].value_counts() >= 3).any():
        return
    varied = _varied(points, f"rewards_{first}", f"rewards_{second}")
    yield Note(
        f"Each point is a whole session: log10 of {second} over {first}, for {logs.unit} and for "
        "the rewards obtained. Sessions with a zero count are left out. The dashed line is strict "
        "matching."
    )
    if len(ratios) < len(every):
        yield Note(
            f"Only each phase's last {logs.last} sessions count: the others are in transition."
        )
    if unfitted := ratios["subject"].nunique() - len(varied):
        yield Note(
            f"No line is fitted for {unfitted:,} subject(s), whose reward ratios differ little "
            "more than by chance. Sensitivity needs conditions with different ratios."
        )
    if varied & set(logs.discrete.sessions["subject"]):
        yield Note(
            "Where each choice has its own chance of food, rewards follow choices whatever the "
            "subject does. A sensitivity near 1 is then no evidence of matching.",
            warning=True,
        )
    yield from panels(
        ratios, lambda own, ax: plots.matching(own, ax, own["subject"].iloc[0] in varied), "subject"
    )
    if varied:
        fits = analysis.matching_fit(ratios[ratios["subject"].isin(varied)])
        caption = "The generalized matching law; 95% intervals take sessions to be independent"
        yield Table(caption, fits, "matching_fits.csv")
    yield Table("Each session's counts and ratios", every, "matching_ratios.csv", shown=False)


def _steady(sessions: pd.DataFrame, last: int) -> pd.DataFrame:
    """The `last` sessions of each phase. A subject with no phases to go by keeps them all."""
    changes = sessions.groupby("subject")["phase"].transform("nunique") > 1
    phase = frames.groups(sessions, CONDITION)[1]
    stretch = np.cumsum(np.diff(phase, prepend=-1) != 0)
    to_go = sessions.groupby(stretch).cumcount(ascending=False)
    return sessions[~changes | (to_go < last)]


def _varied(points: pd.DataFrame, *rewards: str) -> set[str]:
    """Subjects whose share of rewards varies over sessions four times as much as a coin's would.

    Through one condition's scatter, even a strict matcher's line is far too shallow.
    """
    found = set()
    for subject, own in points.groupby("subject"):
        counts = own[list(rewards)].to_numpy()
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        if len(own) >= 3 and np.sum((counts - expected) ** 2 / expected) >= 4 * (len(own) - 1):
            found.add(str(subject))
    return found


def sequences(logs: Logs) -> Iterator[Block]:
    if logs.choices is None or len(logs.options) < 2:
        return
    stays = analysis.stay_switch(logs.choices, logs.sessions)
    yield Table(f"Successive free {logs.unit}", stays, "stay_switch.csv")
    runs = analysis.run_lengths(logs.choices)
    lengths = analysis.quartiles(runs, logs.sessions, "length", [*CONDITION, "choice"])
    caption = f"Runs of {logs.unit} on one key, those that a session's end cut short included"
    yield Table(caption, lengths, "run_lengths.csv")
