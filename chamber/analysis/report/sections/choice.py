"""Choice between two keys."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.choice.matching import RATIOS
from chamber.analysis.frames import CONDITION
from chamber.analysis.plots.preference import curves_of
from chamber.analysis.report.conditions import varied
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.measures import allocation, counted
from chamber.analysis.report.page import Block, Note, Table
from chamber.analysis.report.panels import lines, panels
from chamber.core.roles import PREFERENCE, RATE
from chamber.procedures.built_in.probabilistic_choice import ProbabilisticChoice


def preference(logs: Logs) -> Iterator[Block]:
    whole, logs = logs, logs.steady
    if not _chooses_sides(whole) or logs.choices is None or whole.keys is None:
        return
    conditions, numbers = frames.groups(logs.sessions, CONDITION)
    windows = np.array([window_of(schedule_of(logs, *row)) for row in conditions.to_numpy()])
    distribution = pd.concat(
        analysis.proportion_distribution(
            logs.choices, logs.sessions[windows[numbers] == window], window, whole.keys
        )
        for window in np.unique(windows)
    ).dropna(subset="percent")
    if distribution.empty:
        return
    modes = _with_w(logs, analysis.modes(distribution))
    if not has_trajectory(whole):
        yield Table("Modes of the moving share of pecks, s", modes, "modes.csv", shown=False)
        yield Table("The distributions of s", distribution, "s_distribution.csv", shown=False)
        return
    yield Note(
        f"s is the share of {whole.keys[1]} in the {' or '.join(map(str, np.unique(windows)))} "
        f"{logs.unit} before each one, counted once a session has had that many. A mode is a peak "
        "that stands out by a tenth of the tallest."
    )
    if "w" in modes:
        yield Note(
            "w is the effect ratio at which ratio invariance rests at that mode (Horner & Staddon, "
            "1987). The dashed line is the mean of a subject's values from 0 to 1; a value outside "
            "that range is one that the theory cannot produce."
        )
    draw, caption = partial(_distribution, logs, modes), "The distribution of s"
    yield from panels("s_distribution", caption, distribution, draw, CONDITION, shared=False)
    yield Table("Modes of s", modes, "modes.csv")
    yield Table("The distributions", distribution, "s_distribution.csv", shown=False)


def _chooses_sides(logs: Logs) -> bool:
    """Say whether the side is the subject's own choice, and is not dictated by a cue."""
    if logs.main in (PREFERENCE, RATE):
        return logs.main == PREFERENCE and len(logs.chosen) > 0
    return (logs.two_keys_pay or logs.unit == "choices") and bool(logs.chosen) and not varied(logs)


def has_trajectory(logs: Logs) -> bool:
    """Say whether Horner & Staddon's pictures suit the study."""
    return _chooses_sides(logs) and (logs.unit == "choices" or logs.main != PREFERENCE)


def schedule_of(logs: Logs, subject: str, phase: object) -> ProbabilisticChoice | None:
    return logs.settings_of(subject, phase, ProbabilisticChoice)


def window_of(schedule: ProbabilisticChoice | None) -> int:
    return schedule.window if schedule else 32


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
    if not _chooses_sides(logs) or logs.choices is None or logs.keys is None:
        return
    if logs.sessions["rewards"].isna().all():
        return
    first, second = logs.keys
    every = analysis.matching_ratios(counted(logs))
    steady = _steady(logs)
    every["steady"] = frames.session_rows(every, steady) >= 0
    ratios = every[every["steady"]]
    points = ratios.dropna(subset=list(RATIOS))
    counts = Table("Each session's counts and ratios", every, "matching_ratios.csv", shown=False)
    if not (fitted := _with_varied_ratios(points, f"rewards_{first}", f"rewards_{second}")):
        caption = (
            "Matching ratios. No line is fitted, as the sessions with no zero count differ too "
            "little in their rewards"
        )
        yield replace(counts, caption=caption)
        return
    yield Note(
        f"Each point is a whole session: log10 of {second} over {first}, for {logs.unit} and for "
        "the rewards obtained. Sessions with a zero count are left out. The dashed line is strict "
        "matching."
    )
    if len(ratios) < len(every):
        yield Note(
            f"Only each phase's last {logs.options.last} sessions count, as its steady state."
        )
    if unfitted := ratios["subject"].nunique() - len(fitted):
        yield Note(
            f"No line is fitted for {unfitted:,} subject(s), whose reward ratios differ little "
            "more than by chance. Sensitivity needs conditions with different ratios."
        )
    if fitted & set(logs.discrete.sessions["subject"]):
        yield Note(
            "Where each choice has its own chance of food, rewards follow choices whatever the "
            "subject does. A sensitivity near 1 is then no evidence of matching.",
            warning=True,
        )

    def draw(own: pd.DataFrame, ax: Axes) -> None:
        plots.matching(own, ax, own["subject"].iloc[0] in fitted)

    yield from panels("matching_ratios", "Matching", ratios, draw, shared=False)
    fits = analysis.matching_fit(ratios[ratios["subject"].isin(fitted)])
    caption = "The generalized matching law; 95% intervals take sessions to be independent"
    yield Table(caption, fits, "matching_fits.csv")
    yield counts


def _steady(logs: Logs) -> pd.DataFrame:
    """Return the last sessions of each phase. A subject with no phases to go by keeps them all."""
    sessions = logs.sessions
    changes = sessions.groupby("subject")["phase"].transform("nunique") > 1
    return sessions[~changes | (frames.session_rows(sessions, logs.steady.sessions) >= 0)]


def _with_varied_ratios(points: pd.DataFrame, *rewards: str) -> set[str]:
    """Find subjects whose share of rewards varies over sessions four times as much as a coin's.

    Through one condition's scatter, even a strict matcher's line is far too shallow.
    """
    found = set()
    for subject, own in points.groupby("subject"):
        counts = own[list(rewards)].to_numpy()
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        if len(own) >= 3 and np.sum((counts - expected) ** 2 / expected) >= 4 * (len(own) - 1):
            found.add(str(subject))
    return found


def successive_rewards(logs: Logs) -> Iterator[Block]:
    """Yield sensitivity after each reward, where trials are components with different ratios."""
    steady, keys = logs.steady, logs.keys
    if logs.main != PREFERENCE or logs.unit != "pecks" or keys is None or steady.trials is None:
        return
    kinds = {name: steady.trials[name].nunique() for name in varied(logs)}
    component = max(kinds, key=kinds.__getitem__, default="")
    if kinds.get(component, 0) < 3 or steady.sessions["rewards"].sum() < 2 * len(steady.trials):
        return
    choices = analysis.choices(steady.run, "peck", [component])
    table = analysis.sensitivity_by_reward(choices, steady.sessions, component, keys=keys)
    table = table[table["points"] >= 3]
    x = "after_rewards", "Rewards so far in the component"
    draw = lines(table, x, ("sensitivity", "Sensitivity"), "phase", level=0)
    yield from panels("sensitivity_by_reward", "Sensitivity, with 95% intervals", table, draw)
    yield Note(f"Pecks are pooled by {component}, and set against the rewards that it obtained.")
    yield Table("The matching law after each reward", table, "sensitivity_by_reward.csv")


def pulses(logs: Logs) -> Iterator[Block]:
    steady = logs.steady
    if logs.main != PREFERENCE or logs.unit != "pecks" or steady.choices is None:
        return
    table = analysis.preference_pulses(steady.choices, steady.sessions)
    if table["log_ratio"].notna().any():
        drawn = table.assign(series="after food on " + table["after"].astype(str))
        y = "log_ratio", "log (just rewarded / other)"
        draw = lines(drawn, ("peck", "Pecks since food"), y, "series", level=0)
        caption = "Preference pulses, with 95% intervals"
        yield from panels("preference_pulses", caption, drawn, draw, CONDITION)
        yield Table("The pulses", table, "preference_pulses.csv", shown=False)
    yield Table(
        "Each session's time and changeovers", allocation(logs), "time_allocation.csv", shown=False
    )


def sequences(logs: Logs) -> Iterator[Block]:
    suits, logs = _chooses_sides(logs) and len(logs.chosen) > 1, logs.steady
    if not suits or logs.choices is None:
        return
    stays = analysis.stay_switch(logs.choices, logs.sessions)
    if stays["p_stay"].notna().any():
        yield Table(f"Successive free {logs.unit}", stays, "stay_switch.csv")
    runs = analysis.run_lengths(logs.choices)
    lengths = analysis.quartiles(runs, logs.sessions, "length", [*CONDITION, "choice"])
    caption = f"Runs of {logs.unit} on one key, those that a session's end cut short included"
    yield Table(caption, lengths, "run_lengths.csv")
