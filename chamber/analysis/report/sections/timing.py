"""When the subjects pecked."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.frames import CONDITION
from chamber.analysis.plots.axes import MOST_SERIES
from chamber.analysis.plots.responding import irt_bins
from chamber.analysis.report.conditions import with_stimulus
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block, Note, Table
from chamber.analysis.report.panels import joined, lines, panels, with_fit
from chamber.analysis.responding import bouts
from chamber.core.roles import RATE

_FEWEST_OPPORTUNITIES = 20


def intervals(logs: Logs) -> Iterator[Block]:
    is_of_rate, logs = logs.main == RATE, logs.steady
    if (responses := logs.free_operant.responses) is not None:
        yield from _irts(logs, responses, is_of_rate)
    if (trials := logs.discrete.having("latency").trials) is not None:
        latencies = analysis.latencies(trials)
        by = [*CONDITION, "forced", "choice"]
        if logs.has("adjusting"):  # its options change sides
            sided = frames.session_rows(latencies, logs.untitrated.sessions) >= 0
            latencies["choice"] = latencies["choice"].where(sided)
            by = by if sided.any() else by[:-1]
        table = analysis.quartiles(latencies, logs.sessions, "latency", by)
        yield Table("Latency from the keys' offer to the choice (s)", table, "latencies.csv")
    logs = logs.untitrated  # there, a pause is only the ITI
    if logs.events is None:
        return
    pauses = analysis.post_reinforcement_pauses(logs.events)
    if pauses["pause"].notna().any():
        by = [*CONDITION, "includes_food"] if pauses["includes_food"].any() else [*CONDITION]
        if is_of_rate and logs.responses is not None:
            pauses, apart = with_stimulus(pauses.dropna(subset="pause"), logs.responses, "next")
            by += apart
        caption = "Pause from the end of food to the next peck with an effect, any ITI included (s)"
        yield Table(caption, analysis.quartiles(pauses, logs.sessions, "pause", by), "pauses.csv")
        if "includes_food" in by:
            yield Note("Where the log gives no end of food, the pause runs from its start.")


def _irts(logs: Logs, responses: pd.DataFrame, in_detail: bool) -> Iterator[Block]:
    irts = analysis.labelled(analysis.inter_response_times(responses), logs.sessions)
    if irts.empty:
        return
    yield Note(
        "An inter-response time (IRT) runs between two pecks with an effect, on any keys. "
        "One that holds food or a trial's start is left out, unless food goes by the length of "
        "waits, as on DRL: then the wait from the end of food counts too."
    )
    by = [*CONDITION, "stimulus"]
    differing = [name for name in by[1:] if irts[name].nunique() > 1]
    apart = by if "stimulus" in differing else by[:-1]
    yield Table("IRTs (s)", analysis.quartiles(irts, logs.sessions, "irt", apart), "irts.csv")
    width, longest = irt_bins(irts["irt"].to_numpy())
    table = analysis.irt_distribution(irts, logs.sessions, width, longest, by)
    yield Table("Each bin, with IRTs per opportunity", table, "irt_distribution.csv", shown=False)
    if not in_detail:
        return
    yield from panels("irts", "The distribution of IRTs", irts, plots.irt_histogram, apart)
    every = analysis.bout_fit(irts, logs.sessions, by)
    fits = every.dropna(subset="bout_length")
    drawn = table[table["opportunities"] >= _FEWEST_OPPORTUNITIES]
    drawn = drawn.assign(series=joined(drawn, differing))
    if drawn["series"].nunique() <= MOST_SERIES:
        x = "start", "IRT (s), at the start of its bin"
        draw = lines(drawn, x, ("per_opportunity", "IRTs per opportunity"), "series")
        yield from panels("irt_distribution", "IRTs per opportunity", drawn, draw)
        yield from _survivors(logs, irts, fits.assign(series=joined(fits, differing)), differing)
    if len(fits):
        caption = "Bouts of pecking, with 95% intervals; empty where the IRTs show none"
        yield Table(caption, every, "bouts.csv")


def _survivors(
    logs: Logs, irts: pd.DataFrame, fits: pd.DataFrame, differing: list[str]
) -> Iterator[Block]:
    """Yield the log-survivor plot of the conditions in which pecks came in bouts."""
    if fits.empty:
        return
    irts = irts.merge(fits[[*CONDITION, "stimulus"]])
    longest = float(irts["irt"].quantile(0.998))
    by = [*CONDITION, "stimulus"]
    table = analysis.irt_distribution(irts, logs.sessions, longest / 30, longest, by)
    table["series"] = joined(table, differing)

    def line(fit: Any) -> tuple[Any, Any]:
        x = np.geomspace(1e-3, longest, 100)
        y = bouts.surviving(x, fit.bout_length, fit.within_per_min, fit.bouts_per_min)
        return (fit.shortest + x)[y > 1 / fit.points], y[y > 1 / fit.points]

    draw = lines(
        table, ("start", "IRT (s)"), ("surviving", "Share of IRTs as long"), "series", log="y"
    )
    yield from panels("bouts", "Log-survivor plot", table, with_fit(draw, fits, line))


def around_food(logs: Logs) -> Iterator[Block]:
    is_of_rate, logs = logs.main == RATE, logs.steady
    if logs.events is None or logs.responses is None or not logs.sessions["rewards"].any():
        return
    if logs.free_operant.events is None and (logs.responses["effect"] == 1).all():
        return  # the trials' own timing would be all that it showed
    rates = analysis.aligned_rates(logs.events, logs.sessions, "reward", before=15, after=30)
    rates = rates[rates.groupby([*CONDITION, "key"], dropna=False)["pecks"].transform("sum") > 0]
    if len(rates) and is_of_rate:
        yield Note(
            "Every peck, with or without effect, in bins of 1 s around the start of food. "
            "A peck that earns food at once falls in the last bin before 0."
        )
        draw = partial(plots.aligned_rates, event="food")
        yield from panels("rates_around_food", "Rates around food", rates, draw, CONDITION)
    if len(rates):
        yield Table("Rates around food", rates, "rates_around_food.csv", shown=False)
