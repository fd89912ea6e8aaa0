"""Adjusting procedures."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.frames import CONDITION
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block, Note, Table
from chamber.analysis.report.panels import panels
from chamber.analysis.titration.discounting import HIGHEST_VALUE
from chamber.analysis.titration.indifference import CLOCK_SLACK, what_adjusts
from chamber.core.stability import Until
from chamber.procedures.built_in.titration import Titration

MAZUR = Until(stability="mazur")
BIASED = "Titration is itself biased, so k describes these points and need not be the subject's."


def indifference(logs: Logs) -> Iterator[Block]:
    if logs.has("adjusting") != logs.has("chose_adjusting"):
        yield Note("A titration needs numbers in both adjusting and chose_adjusting.", warning=True)
    logs = logs.having("adjusting", "chose_adjusting")
    if logs.trials is None:
        return
    points = _points(logs, logs.trials)
    yield Note(
        f"Each indifference point is from the choice trials of a phase's last {logs.options.last} "
        "sessions: their mean, and Lea's median over those on which the adjusting option was "
        "chosen."
    )
    if verdicts := list(_verdicts(logs, logs.trials)):
        points = points.merge(pd.concat(verdicts), on=list(CONDITION), how="left")
        yield Note(
            "Stability is judged after a phase's last session, by the protocol's rule. A phase "
            f"with no rule is judged by Mazur's, if it has {MAZUR.min_sessions} sessions."
        )
        if count := (~points["stable"].fillna(True)).sum():
            yield Note(f"{count:,} of the {len(points):,} points are not stable.", warning=True)
    if logs.has("overrun") and (count := (logs.trials["overrun"] > 0).sum()):
        yield Note(f"{count:,} trials overran their period, and so delayed the next.", warning=True)
    draw = partial(plots.titration_track, sessions=logs.sessions, points=points)
    yield from panels("indifference_points", "The adjusting value", logs.trials, draw, wide=True)
    yield Table("Indifference points", points, "indifference_points.csv")


def discounting(logs: Logs) -> Iterator[Block]:
    logs = logs.having("adjusting", "chose_adjusting")
    if logs.trials is None:
        return
    points = _points(logs, logs.trials)
    labels, numbers = frames.groups(logs.sessions, CONDITION)
    trials_of = frames.rows_of(
        numbers[frames.session_rows(logs.trials, logs.sessions)], len(labels)
    )
    rows = []
    for subject, phase, point, group in points.merge(labels.reset_index())[
        [*CONDITION, "mean", "index"]
    ].to_numpy():
        settings = logs.settings_of(subject, phase, Titration)
        own = logs.trials.iloc[trials_of[group]]
        adjusts = logs.roles_of(subject).adjusts or what_adjusts(own)
        options = _as_set(settings) if settings else _as_given(own, adjusts)
        if options:
            adjusted = {f"adjusting_{options['adjusts']}": point}
            rows.append({"subject": subject, "phase": phase} | options | adjusted)
    if len(rows) < len(points):
        yield Note(
            f"{len(points) - len(rows):,} point(s) are left out. Their trials' amount and delay do "
            "not show one standard, and an option whose amount or delay is the adjusting value. "
            "Each standard needs a phase of its own.",
            warning=True,
        )
    if not rows:
        return
    pairs = analysis.implied_k(pd.DataFrame(rows))
    amounts = pairs[pairs["adjusts"] == "amount"]
    yield from _amounts(amounts[amounts["adjusting_delay"] == 0])
    if (amounts["adjusting_delay"] > 0).any():
        yield Note(
            "No discount curve is fitted where the adjusting amount is itself delayed, since a "
            "point is then not the standard's present value. Each point's k allows for both delays."
        )
    yield from _delays(pairs[pairs["adjusts"] == "delay"])
    if pairs["k"].notna().any():
        yield Note(BIASED)
        yield Table("Each point's options, and the hyperbolic k that equates them", pairs, "k.csv")


def _as_set(settings: Titration) -> dict[str, object]:
    options: dict[str, object] = {"adjusts": settings.adjust}
    for name, option in ("standard", settings.standard), ("adjusting", settings.adjusting):
        options |= {f"{name}_amount": option.amount, f"{name}_delay": option.delay}
    return options


def _as_given(trials: pd.DataFrame, adjusts: str | None) -> dict[str, object]:
    """Work out the two options from the rewards given, for logs with no protocol.

    The result is empty if the rewards do not show them.
    """
    fed = trials[frames.rewarded(trials) == 1]
    options: dict[str, object] = {"adjusts": adjusts}
    for name, chose in ("standard", 0), ("adjusting", 1):
        own = fed[fed["chose_adjusting"] == chose]
        for what, slack in ("amount", 0), ("delay", CLOCK_SLACK):
            values = own[what].dropna()
            if values.empty:
                return {}
            meant = own["adjusting"][values.index] if chose and what == adjusts else values.median()
            if not np.allclose(values, meant, atol=slack):
                return {}
            options[f"{name}_{what}"] = values.median() if values.median() > slack else 0.0
    return options if adjusts else {}


def _amounts(pairs: pd.DataFrame) -> Iterator[Block]:
    points, by = _curves(pairs, ["standard_amount"])
    if points.empty:
        return
    value = frames.ratio(points["adjusting_amount"], points["standard_amount"])
    points = points.assign(delay=points["standard_delay"], value=value)
    if points["value"].median() > HIGHEST_VALUE:
        yield Note("The points lie far above the standard, so no curve is fitted.", warning=True)
        return
    yield Note(
        "Value is the indifference point over the standard's amount. The hyperbola is 1 / (1 + kD) "
        "and the exponential is exp(-kD), with D in seconds. An area starts at delay 0, where a "
        "value of 1 is added if none was measured."
    )
    yield from panels("discount_fits", "Discounting", points, _discount_curve, by)
    yield Table("Least-squares fits", analysis.discount_fits(points, by), "discount_fits.csv")
    yield Table("Area under the curve", analysis.area_under_curve(points, by), "auc.csv")


def _discount_curve(points: pd.DataFrame, ax: Axes) -> None:
    plots.discount_curve(points, ax).set_xlabel("Delay (s)")


def _delays(pairs: pd.DataFrame) -> Iterator[Block]:
    points, by = _curves(pairs, ["standard_amount", "adjusting_amount"])
    if len(points):
        yield Note(
            "Hyperbolic discounting predicts a line whose slope is the ratio of the two amounts. "
            "Exponential discounting predicts a slope of 1."
        )
        yield from panels("k", "Indifference function", points, plots.indifference_function, by)


def _curves(pairs: pd.DataFrame, amounts: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Return points that differ only in the standard's delay, and the columns that part curves."""
    by = ["subject", *(name for name in amounts if pairs[name].nunique() > 1)]
    return pairs[pairs.groupby(by)["standard_delay"].transform("nunique") > 1], by


def _points(logs: Logs, trials: pd.DataFrame) -> pd.DataFrame:
    titrated = frames.session_rows(trials[trials["adjusting"].notna()], logs.sessions)
    return analysis.indifference_points(
        trials, logs.sessions.iloc[np.unique(titrated)], logs.options.last
    )


def _verdicts(logs: Logs, trials: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield a table for each stability rule: its subjects and phases, and if they ended stable."""
    labels, numbers = frames.groups(logs.sessions, CONDITION)
    logged = {(each["subject"], each["session"]): each.get("stable") for each in logs.run.headers}
    rules = []
    for (subject, name), count in zip(labels.to_numpy(), np.bincount(numbers), strict=True):
        phase = logs.phase_of(subject, name)
        fallback = MAZUR if count >= MAZUR.min_sessions else None
        rules.append(phase.until if phase and phase.until.stability else fallback)
    for until in {repr(rule): rule for rule in rules if rule}.values():
        sessions = logs.sessions[np.array([rule == until for rule in rules])[numbers]]
        options = {name: v for name, v in until.as_table().items() if v is not None}
        options.pop("colour", None)
        rule, variable = options.pop("stability"), options.pop("variable")
        variable = variable if variable in trials else "adjusting"
        table = analysis.stability(trials, sessions, variable, rule, **options)
        last = table.sort_values("session").drop_duplicates(list(CONDITION), keep="last")
        # Some of a phase's sessions may not have been read, but its log knows of them all.
        said = [
            logged.get(session) for session in zip(last["subject"], last["session"], strict=True)
        ]
        last["stable"] = pd.Series(said, last.index, "boolean").fillna(last["stable"])
        yield last.drop(columns="session").assign(rule=rule)
