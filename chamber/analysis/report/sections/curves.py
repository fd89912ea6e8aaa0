"""The main measure against what the apparatus varies, or against the trial's number."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from chamber import analysis
from chamber.analysis import frames
from chamber.analysis.choice.curves import logistic
from chamber.analysis.frames import CONDITION, SESSION
from chamber.analysis.report.conditions import (
    DELAYS,
    MOST_LEVELS,
    as_text,
    curves_by,
    dimension,
    is_a_time,
    rates_by,
    varied,
)
from chamber.analysis.report.logs import Logs, once
from chamber.analysis.report.measures import PECK_RATE, score_label
from chamber.analysis.report.page import Block, Note, Table
from chamber.analysis.report.panels import joined, lines, panels, spoken, titled, with_fit
from chamber.analysis.report.sections.result import SESSIONS
from chamber.core.roles import PREFERENCE, RATE

_SHORTEST_BLOCK, _POINTS = 10, 16
_SCORE = "trial score"
_DELAY_TABLES = {
    ("retention", "correct"): "accuracy_by_delay.csv",
    ("large_delay", "chose_large"): "choice_by_delay.csv",
}


def against_variables(logs: Logs) -> Iterator[Block]:
    """Yield psychometric functions, forgetting functions and gradients."""
    steady, names, along = logs.steady, varied(logs), dimension(logs)
    if not names or steady.trials is None or (logs.main == RATE and logs.events is None):
        return
    if logs.main == RATE:
        yield from _gradients(logs, names, along)
        return
    if logs.main == PREFERENCE and not logs.keys:
        return
    choices, label, is_share = _scores(logs, names)
    parts = {
        name: analysis.curve(choices.assign(level=choices[name]), steady.sessions, _SCORE, "level")
        for name in names
    }
    if along and len(parts[along]) and _SCORE not in parts[along]:
        table, by = choices.assign(level=choices[along]), curves_by(logs, along)
        points = analysis.curve(table, steady.sessions, _SCORE, "level", by)
        yield from _curve(logs, along, points, label, is_share)
    yield Table(f"{label}, by each variable", _stacked(parts), "by_variable.csv", shown=False)
    if along and (file := _DELAY_TABLES.get((along, logs.main))):
        table = analysis.accuracy_by_delay(steady.trials, steady.sessions, along, logs.main)
        table = table.rename(columns={"accuracy": logs.main} if logs.main != "correct" else {})
        yield Table("The same, by delay", table, file, shown=False)


def _stacked(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return one table from those of several variables, whose levels may be numbers or words."""
    for name, part in parts.items():
        part.insert(list(part).index("level"), "variable", name)
    return pd.concat(
        part.assign(level=part["level"].map(as_text).astype(str)) for part in parts.values()
    )


def _scores(logs: Logs, variables: list[str]) -> tuple[pd.DataFrame, str, bool]:
    """Return the steady state's choices with their score, its label, and whether it is a share."""
    run = logs.steady.run
    if logs.main != PREFERENCE or logs.keys is None:
        return run.trials.assign(**{_SCORE: run.trials[logs.main]}), *score_label(logs, logs.main)
    choices = analysis.choices(run, "peck" if logs.unit == "pecks" else "trial", variables)
    choices = frames.free_choices(choices, logs.keys)
    choices[_SCORE] = (choices["choice"] == logs.keys[1]).astype(float)
    return choices, f"Share of {logs.unit} on {logs.keys[1]}", True


def _named(points: pd.DataFrame, name: str) -> pd.DataFrame:
    return points.rename(columns={} if name in points else {"level": name})


def _axis(logs: Logs, name: str) -> tuple[str, str]:
    """Return a variable's axis label, and "x" if its values span so much that it is logarithmic."""
    levels = logs.run.trials[name]
    is_wide = levels.min() > 0 and levels.max() > 100 * levels.min()
    return DELAYS.get(name, titled(name) + " (s)" * is_a_time(logs, name)), "x" * bool(is_wide)


def _curve(
    logs: Logs, name: str, points: pd.DataFrame, label: str, is_share: bool
) -> Iterator[Block]:
    (axis, log), can_fit = _axis(logs, name), is_share and logs.main != "correct"
    by = frames.present(points, *CONDITION)
    draw = lines(points, ("level", axis), ("mean", label), *by[1:], log=log, is_share=is_share)
    enough = points[points.groupby(by, dropna=False)["level"].transform("size") > 2]
    can_fit = can_fit and not log and len(enough) > 0
    fits = analysis.psychometric_fit(enough, "level", by) if can_fit else points[:0]
    low, high = points["level"].min(), points["level"].max()
    if len(fits) and (inside := fits["midpoint"].between(low, high)).any():
        x = np.linspace(low, high, 100)

        def line(fit: Any) -> tuple[Any, Any]:
            way = logistic(x, fit.midpoint, fit.limen if fit.rises else -fit.limen)
            return x, fit.floor + (fit.ceiling - fit.floor) * way

        draw = with_fit(draw, fits[inside].rename(columns={"phase": "series"}), line)
    else:
        fits = fits[:0]
    caption = f"{label} by {spoken(name)}, with 95% intervals"
    yield from panels("curve", caption, points, draw)
    if len(fits):
        yield Note(
            "The line is a logistic function that runs from 0 to 1, or between the floor and "
            "ceiling that lapses set. The difference limen is half the distance from a quarter of "
            "the way to three quarters."
        )
        yield Table("Psychometric functions, with 95% intervals", fits, "psychometric_fits.csv")
    yield Table("The points", _named(points, name), "curve.csv", shown=not len(fits))


def _gradients(logs: Logs, names: list[str], along: str | None) -> Iterator[Block]:
    parts = {name: rates_by(logs, name) for name in names}
    if along:
        rates, by = parts[along], ["key", "level"]
        rates = rates[rates.groupby("key")["pecks"].transform("sum") > 0]
        points = analysis.steady_state(rates, logs.sessions, "pecks_per_min", by, logs.options.last)
        each = points.groupby([*CONDITION, "key"], dropna=False)["pecks_per_min"]
        points["relative_rate"] = frames.ratio(points["pecks_per_min"], each.transform("sum"))
        apart = [*curves_by(logs, along)[1:], "key"]
        differing = [name for name in apart if points[name].nunique() > 1]
        points = points.sort_values(["subject", "level"], kind="stable")
        drawn = points.assign(series=joined(points, differing))
        drawn = drawn.groupby(["subject", "series", "level"])["pecks_per_min"].mean().reset_index()
        axis, log = _axis(logs, along)
        draw = lines(drawn, ("level", axis), ("pecks_per_min", PECK_RATE), "series", log=log)
        yield from panels("curve", f"{PECK_RATE} by {spoken(along)}", drawn, draw)
        yield Table("The points", _named(points, along), "curve.csv")
    yield Table("Rates by each variable", _stacked(parts), "rates_by_variable.csv", shown=False)


def through_the_session(logs: Logs) -> Iterator[Block]:
    """Yield a learning or a reversal curve, if what pays holds for long blocks of trials."""
    if logs.main == RATE or dimension(logs) or (trials := logs.steady.trials) is None:
        return
    if (block := _block(logs)) is None or 0 < block < _SHORTEST_BLOCK / 2:  # no set places
        return
    if logs.main == PREFERENCE and not (logs.keys and logs.unit == "choices"):
        return
    if (colours := swapped_colours(logs)) is not None:
        choices, is_share = analysis.choices(logs.steady.run, "trial"), True
        score = (choices["choice_colour"] == colours[0]).where(choices["choice"].notna())
        choices[_SCORE], label = score.astype(float), f"Share of choices on {colours[0]}"
    else:
        choices, label, is_share = _scores(logs, [])
    most = max(1, trials["trial"].max() // _POINTS)
    size = next((size for size in range(most, most // 2, -1) if block % size == 0), most)
    choices = choices.assign(to_trial=-(-choices["trial"] // size) * size)
    points = analysis.curve(choices, logs.steady.sessions, _SCORE, "to_trial")
    if _SCORE in points:
        return
    x = "to_trial", "Trial" if size == 1 else f"Trial (last of each {size})"
    draw = lines(points, x, ("mean", label), "phase", is_share=is_share)
    yield from panels("by_trial", f"{label}, with 95% intervals", points, draw)
    yield Table("The points", points, "by_trial.csv", shown=False)


def _block(logs: Logs) -> int | None:
    """Return a number of trials that divides the blocks in which some variable holds, if long."""
    trials = logs.run.trials
    for name in varied(logs):
        changed = (np.diff(pd.factorize(trials[name])[0], prepend=-2) != 0) & (trials["trial"] > 1)
        if len(trials) >= _SHORTEST_BLOCK * (changed.sum() + len(logs.sessions)):
            return int(np.gcd.reduce(trials["trial"][changed].to_numpy() - 1))
    return None


@once
def swapped_colours(logs: Logs) -> frames.Keys | None:
    """Return the options' two colours, if they change sides from trial to trial."""
    if logs.discrete.responses is None:
        return None
    chosen = logs.discrete.responses.query("is_choice and not forced")
    pairs = chosen[["key", "colour"]].dropna().drop_duplicates()
    colours = [str(colour) for colour in pairs["colour"].sort_values().unique()]
    swapped = chosen.groupby(["subject", "session", "key"])["colour"].nunique().max() > 1
    return (colours[0], colours[1]) if len(colours) == 2 and swapped else None


def detection(logs: Logs) -> Iterator[Block]:
    """Yield log d and log b, where a stimulus says on each trial which of two options is right."""
    if not logs.has("correct") or logs.has("reversal") or _block(logs) is not None:
        return
    if not (logs.keys and logs.unit == "choices" and len(logs.chosen) == 2):
        return
    colours, along = swapped_colours(logs), dimension(logs)
    of, options = ("choice_colour", colours) if colours else ("choice", logs.keys)
    choices, steady = analysis.choices(logs.run, "trial"), logs.steady.sessions
    if along and choices.dropna(subset="correct")[along].nunique() < 3:
        along = None
    by = curves_by(logs, along) if along else list(CONDITION)
    table = analysis.detection(choices, steady, of, along or (), by, options)
    yield Note(
        f"log d is discriminability, and log b is bias toward {options[1]} (Davison & Tustin, "
        "1978). They have no value where a cell is empty. Correction trials are left out."
    )
    if along:
        axis, log = _axis(logs, along)
        draw = lines(table, (along, axis), ("log_d", "log d"), *by[1:], level=0, log=log)
        yield from panels("detection", "log d, with 95% intervals", table, draw)
    elif logs.sessions["session"].nunique() > 1:
        days = analysis.detection(
            choices, logs.sessions, of, by=[*SESSION, "phase"], options=options
        )
        both = days.melt([*SESSION, "phase"], ["log_d", "log_b"], "series")
        both["series"] = both["series"].map(spoken)
        draw = lines(both, SESSIONS, ("value", "log10 units"), "series", level=0)
        yield from panels("detection_by_session", "log d and log b", both, draw)
        yield Table("Each session", days, "detection_by_session.csv", shown=False)
    yield Table("Steady state, with 95% intervals", table, "detection.csv")


def distribution(logs: Logs) -> Iterator[Block]:
    """Yield the distribution of a main measure that counts something in each trial."""
    if logs.main in (RATE, PREFERENCE, "adjusting") or not logs.steady.has(logs.main):
        return
    trials = frames.labelled(logs.steady.run.trials, logs.sessions).dropna(subset=logs.main)
    values = trials[logs.main]
    if (values % 1 != 0).any() or not 1 < np.ptp(values) <= 10 * MOST_LEVELS:
        return
    kinds = np.arange(values.min(), values.max() + 1)
    labels, group = frames.groups(trials, CONDITION)
    cells = group * len(kinds) + (values - kinds[0]).astype(int)
    counts = np.bincount(cells, minlength=len(labels) * len(kinds))
    table = frames.repeated(labels, len(kinds)).assign(
        value=np.tile(kinds, len(labels)), trials=counts
    )
    table["share"] = counts / np.repeat(np.bincount(group), len(kinds))
    name = spoken(logs.main)
    draw = lines(
        table, ("value", f"{titled(logs.main)} in a trial"), ("share", "Share of trials"), "phase"
    )
    yield from panels("distribution", f"The distribution of {name}", table, draw)
    yield Table("The distribution", table, "distribution.csv", shown=False)
