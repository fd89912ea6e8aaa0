"""The study's measures across sessions, and in the steady state of each phase."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.plots.axes import LETTER, MOST_SERIES, canvas, look, plain, shorten
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.measures import PECK_RATE, Measure, measures_of
from chamber.analysis.report.page import Block, Figure, Note, Table
from chamber.analysis.report.panels import MOST_PANELS, lines, panels
from chamber.analysis.steady import PROPORTION, phase_columns
from chamber.core.roles import RATE

SESSIONS = "session", "Session"
_SERIES = ["measure", "series"]


def course(logs: Logs, measure: Measure, name: str) -> Iterator[Block]:
    """Yield the figure and the table of one measure across sessions."""
    table = _stacked(logs, [measure])
    draw = lines(table, SESSIONS, ("value", measure.label), "series", is_share=measure.is_share)
    if table["session"].nunique() > 1:
        if "group" in table or table["subject"].nunique() > MOST_PANELS:
            yield from _group_means(table, measure, f"{name}_means")
        yield from panels(name, measure.label, table, draw)
    yield Table("Each session", table, f"{name}.csv", shown=table["session"].nunique() < 2)


def _group_means(table: pd.DataFrame, measure: Measure, name: str) -> Iterator[Block]:
    group = table["group"].astype(object).fillna("no group") if "group" in table else "all subjects"
    table = table.assign(group=group, phase=table["phase"].astype(object).fillna(""))
    caption, axis = "Means over subjects, with standard errors", SESSIONS
    if _mixes_phases(table):
        table = table.assign(group=_cohorts(table))
    if _mixes_phases(table):
        table, axis = _lined_up(table), ("session", "Session, with phases lined up")
        caption += ". Subjects changed phase on different days, so each phase's starts are lined up"
    each = table.groupby(["group", "series", "session", "phase"])["value"]
    means = each.agg(subjects="count", value="mean", value_se="sem").reset_index()
    low, high = means["value"] - means["value_se"], means["value"] + means["value_se"]
    drawn = means.assign(value_low=low, value_high=high).rename(columns={"group": "subject"})
    most = drawn.groupby(["subject", "series", "phase"])["subjects"].transform("max")
    if (too_few := 2 * drawn["subjects"] < most).any():
        drawn, caption = drawn[~too_few], f"{caption}. Sessions that most lack are left out"
    yield from panels(name, caption, drawn, lines(drawn, axis, ("value", measure.label), "series"))
    yield Table("The means", means, f"{name}.csv", shown=False)


def _mixes_phases(table: pd.DataFrame) -> bool:
    """Whether a group's subjects were in different phases on some session."""
    return bool(table.groupby(["group", "session"])["phase"].nunique().max() > 1)


def _cohorts(table: pd.DataFrame) -> pd.Series[str]:
    """Split a group by its subjects' first phases, if most of them never met another."""
    phases = table.groupby("subject")["phase"]
    stayed = (phases.transform("nunique") == 1).groupby(table["group"]).transform("mean") > 0.5
    groups = table["group"].astype(str)
    return groups.mask(stayed, groups + " that began in " + phases.transform("first").astype(str))


def _lined_up(table: pd.DataFrame) -> pd.DataFrame:
    """Number the sessions anew, so that a phase begins on the same one for all of a group."""
    own = table.groupby(["subject", "phase"])["session"]
    table = table.assign(session=own.rank(method="dense").astype(int), began=own.transform("min"))
    phases = table.groupby(["group", "phase"], sort=False).agg({"began": "mean", "session": "max"})
    lengths = phases.sort_values("began", kind="stable")["session"]
    before = (lengths.groupby("group").cumsum() - lengths).rename("before")
    return table.assign(session=table["session"] + table.join(before, ["group", "phase"])["before"])


def main_measure(logs: Logs) -> Iterator[Block]:
    for measure in measures_of(logs)[:1]:
        yield from course(logs, measure, "result")
        known = measure.table.dropna(subset="value").drop_duplicates(frames.SESSION)
        if lacking := len(logs.sessions) - len(known):
            yield Note(
                f"{lacking:,} of the {len(logs.sessions):,} sessions have no value for this "
                'measure, and so are in none of its means. "All sessions" has their totals.',
                warning=True,
            )


def against_baseline(logs: Logs) -> Iterator[Block]:
    """Yield the main measure over baseline: on request, or to show resistance to change."""
    if (baseline := _baseline(logs)) is None or not (found := measures_of(logs)):
        return
    table, main = _stacked(logs, found[:1]), found[0]
    by_stimulus = main.label == PECK_RATE and table["series"].nunique() > 1 and not logs.keys
    if not (logs.options.baseline or by_stimulus):
        return
    table = analysis.of_baseline(
        table, logs.sessions, "value", baseline, _SERIES, logs.options.last
    )
    start = logs.steady.sessions.query("phase == @baseline").groupby("subject")["session"].min()
    if lacking := logs.sessions["subject"].nunique() - len(start):
        yield Note(f"{lacking:,} subject(s) have no phase {baseline}, and so no proportions.")
    shown = table[table["session"] >= table["subject"].map(start).astype(float)]
    draw = lines(shown, SESSIONS, (PROPORTION, "Proportion of baseline"), "series", level=1)
    yield from panels("baseline", f"{main.label}, over its steady state in {baseline}", shown, draw)
    yield Table("Each session's proportion", table, "baseline.csv", shown=False)


def _baseline(logs: Logs) -> str | None:
    """Return the phase that was named as baseline, or for rates, the one that all began with."""
    phases = logs.sessions["phase"].dropna().astype(str)
    if logs.options.baseline:
        return logs.options.baseline if (phases == logs.options.baseline).any() else None
    firsts = phases.groupby(logs.sessions["subject"]).first().unique()
    has_one = len(firsts) == 1 and phases.nunique() > 1 and logs.main == RATE
    return str(firsts[0]) if has_one else None


def steady_state(logs: Logs) -> Iterator[Block]:
    if not (found := measures_of(logs)):
        return
    table, last = _stacked(logs, found).rename(columns={"value": "mean"}), logs.options.last
    columns = ["mean"]
    if baseline := _baseline(logs):
        table = analysis.of_baseline(table, logs.sessions, "mean", baseline, _SERIES, last)
        columns.append(PROPORTION)
    steady = analysis.steady_state(table, logs.sessions, columns, _SERIES, last)
    yield Note(
        f"Each mean is of a phase's last {last} session(s), which the table names. Unless they say "
        "otherwise, the report's other summaries and fits use the same sessions."
        + (f" The baseline is the phase {baseline}." if baseline else "")
    )
    main = steady[steady["measure"] == found[0].label]
    if main["phase"].nunique() > 1 and main["subject"].nunique() > 1:
        draw = partial(_by_phase, main, found[0])
        caption = "Each phase's mean and standard error over subjects"
        yield Figure(caption, draw, 2, "by_phase")
    yield Table("Each subject", steady, "steady_state.csv")
    means = analysis.across_subjects(steady, columns, _SERIES)
    shown = steady["subject"].nunique() > 1
    yield Table("Means over subjects, by phase", means, "by_phase.csv", shown)


def _by_phase(steady: pd.DataFrame, measure: Measure, ax: Axes) -> None:
    """Draw each phase's mean over subjects, with each subject as a small dot."""
    canvas(ax, "Phase", measure.label)
    phases = list(steady["phase"].dropna().unique())[: 2 * MOST_SERIES]
    kinds, rows = frames.split(steady, [*phase_columns(steady)[1:-1], "series"])
    for index, own in enumerate(steady.iloc[each] for each in rows[:MOST_SERIES]):
        own = own[own["phase"].isin(phases)]
        shift = 0.4 * (index - (len(kinds) - 1) / 2) / len(kinds)
        x = np.array([phases.index(phase) for phase in own["phase"]]) + shift
        name = ", ".join(filter(None, kinds.iloc[index].dropna().astype(str)))
        each = own["mean"].groupby(x).agg(["mean", "sem"])
        style = look(index, name, ls="", ms=6, clip_on=False)
        ax.plot(x + 0.04, own["mean"], ".", color=style["color"], ms=3, alpha=0.5)
        low, high = each["mean"] - each["sem"], each["mean"] + each["sem"]
        ax.vlines(each.index, low, high, color=style["color"], lw=0.9)
        ax.plot(each["mean"], label=plain(name) if len(kinds) > 1 else "", **style)
    letters = int(ax.bbox.width / ax.figure.dpi / len(phases) / LETTER / 1.35)
    names = [plain(shorten(str(phase), letters)) for phase in phases]
    ax.set_xticks(range(len(phases)), names)
    ax.set_xlim(-0.5, len(phases) - 0.5)
    ax.set_ylim(min(0, steady["mean"].min()), 1 if measure.is_share else 1.05 * ax.get_ylim()[1])


def other_measures(logs: Logs) -> Iterator[Block]:
    others = [each for each in measures_of(logs)[1:] if each.table["value"].nunique() > 1]
    others = [each for each in others if each.table["series"].nunique() == 1][:MOST_PANELS]
    if not others or not logs.sessions["subject"].duplicated().any():
        return
    drawn = [("", partial(_all_subjects, logs.labelled(each.table), each.label)) for each in others]
    yield Figure("Each subject, across sessions", drawn, 1 if drawn[2:] else 1.5, "other_measures")
    yield Table("The measures", _stacked(logs, others), "other_measures.csv", shown=False)


def _all_subjects(table: pd.DataFrame, label: str, ax: Axes) -> None:
    plots.across_sessions(table, ax, "value", label)


def _stacked(logs: Logs, measures: Sequence[Measure]) -> pd.DataFrame:
    """Return one table of these measures, in the order of the sessions."""
    table = pd.concat([each.table.assign(measure=each.label) for each in measures])
    table = logs.labelled(table[[*frames.SESSION, *_SERIES, "value"]])
    subject = frames.groups(logs.sessions, "subject")[1][frames.session_rows(table, logs.sessions)]
    measure = pd.factorize(table["measure"])[0]
    return table.iloc[np.lexsort((table["session"], subject, measure))].reset_index(drop=True)
