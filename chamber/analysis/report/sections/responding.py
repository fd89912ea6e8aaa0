"""Responding under each stimulus, at each price, and at each rate of reward."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from chamber import analysis
from chamber.analysis import frames
from chamber.analysis.frames import CONDITION
from chamber.analysis.report.conditions import prices, rate_series
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.measures import (
    PECK_RATE,
    REWARD_RATE,
    Measure,
    entry_rates,
    measures_of,
)
from chamber.analysis.report.page import Block, Note, Table
from chamber.analysis.report.panels import lines, panels, with_fit
from chamber.analysis.report.sections.result import course
from chamber.analysis.responding import laws
from chamber.analysis.responding.stimuli import MAGAZINE
from chamber.core.roles import RATE

_FEWEST_RATES = 4
"""Rates of reward that the hyperbola needs, each about twice the last or more."""


def by_stimulus(logs: Logs) -> Iterator[Block]:
    if (rates := logs.by_stimulus) is None or rates.empty:
        return
    if logs.main != RATE and rates["stimulus"][rates["lit"]].nunique() > 1:
        table = rate_series(logs)[0]
        if len(table) and table["series"].nunique() > 1:
            yield from course(logs, Measure.of(PECK_RATE, table, "pecks_per_min"), "local_rates")
    yield Note(
        "A stimulus is all the lights that were on, and time at the hopper is kept apart as food. "
        "Every peck counts here, with or without effect. A reward counts where it was earned."
    )
    names = ["seconds", "pecks_per_min", "rewards", "free_rewards", "trials", "share_with_peck"]
    used = rates["lit"] | (
        rates.groupby(["subject", "stimulus", "key"], dropna=False)["pecks"].transform("sum") > 0
    )
    names += frames.present(rates, "entries_per_min")
    by = ["stimulus", "key"]
    shown = rates[used] if used.any() else rates
    steady = analysis.steady_state(shown, logs.sessions, names, by, logs.options.last)
    yield Table("The mean session in the steady state", steady, "stimuli.csv")
    yield Table("Each session", rates, "rates_by_stimulus.csv", shown=False)
    if logs.run.periods["stage"].nunique() > 1:
        stages = analysis.rates(logs.run, by="stage")
        yield Table("Each session, by stage", stages, "rates_by_stage.csv", shown=False)


def magazine(logs: Logs) -> Iterator[Block]:
    events, entries = logs.steady.events, entry_rates(logs)
    if events is None or (entries is None and not (events["key"] == MAGAZINE).any()):
        return
    main = [each.label for each in measures_of(logs)[:1]]
    if entries is not None and main and entries.label not in main:
        yield from course(logs, entries, "magazine_entries")
    latencies = analysis.magazine_latencies(events)
    if latencies["latency"].notna().any():
        table = analysis.quartiles(latencies, logs.sessions, "latency")
        yield Table("From food to the next entry (s)", table, "magazine_latencies.csv")


def demand(logs: Logs) -> Iterator[Block]:
    if (price := prices(logs)) is None:
        return
    sessions = logs.sessions.assign(price=price).dropna(subset="price")
    within = sessions.groupby(list(CONDITION), dropna=False)["price"].nunique().max() > 1
    by = list(CONDITION) if within else ["subject"]
    steady = analysis.last_sessions(sessions, logs.options.last, [*CONDITION, "price"])
    each = steady.groupby([*by, "price"], dropna=False)["rewards"]
    points = each.agg(sessions="size", consumption="mean").reset_index()
    fits = analysis.demand_fit(points, by)
    x = np.geomspace(points["price"].min(), points["price"][points["consumption"] > 0].max(), 100)

    def line(fit: Any) -> tuple[Any, Any]:
        return x, laws.demand(x, fit.q0, fit.alpha, fit.k)

    axes = ("price", "Price (pecks per reward)"), ("consumption", "Rewards in a session")
    draw = lines(points, *axes, "phase" if within else None, log="xy")
    fitted = fits.dropna(subset="q0").rename(columns={"phase": "series"})
    yield from panels("demand", "Demand", points, with_fit(draw, fitted, line))
    yield Note(
        "The line is Hursh & Silberberg's (2008) exponential equation. All subjects share k, which "
        "is the range of log consumption plus 0.5. A price at which nothing was earned is left out."
    )
    yield Table("Exponential demand, with 95% intervals", fits, "demand_fits.csv")
    yield Table("The points", points, "demand.csv", shown=False)


def herrnstein(logs: Logs) -> Iterator[Block]:
    """Yield the hyperbola, where one key paid at several rates that the subject did not set."""
    if logs.main != RATE or logs.chosen or logs.has("ratio") or prices(logs) is not None:
        return
    table, ends_at_a_peck = rate_series(logs)
    if table.empty or ends_at_a_peck:
        return
    names = ["rewards_per_min", "pecks_per_min"]
    points = analysis.steady_state(table, logs.sessions, names, "series", logs.options.last)
    points = points[points["rewards_per_min"] > 0]
    doublings = np.log2(points["rewards_per_min"]).round().groupby(points["subject"])
    if not (doublings.nunique() >= _FEWEST_RATES).any():
        return
    if analysis.inter_response_times(logs.steady.run.responses)["previous"].isna().mean() > 0.05:
        return  # food goes by the length of waits, as on DRL
    fits, x = analysis.herrnstein_fit(points), np.linspace(0, points["rewards_per_min"].max(), 200)

    def line(fit: Any) -> tuple[Any, Any]:
        return x, laws.hyperbola(x, fit.k, fit.r_e)

    drawn = points.groupby(["subject", names[0]])[names[1]].mean().reset_index()
    draw = lines(drawn, (names[0], REWARD_RATE), (names[1], PECK_RATE))
    draw = with_fit(draw, fits.dropna(subset="k"), line)
    yield from panels("herrnstein", "Herrnstein's hyperbola", drawn, draw)
    if count := fits["k"].isna().sum():
        yield Note(
            f"No hyperbola is fitted for {count:,} of {len(fits):,} subject(s): their points do "
            "not show a rate that rises and then levels off.",
            warning=True,
        )
    yield Table("k and r_e per minute, with 95% intervals", fits, "herrnstein_fits.csv")
    yield Table("The points", points, "herrnstein.csv", shown=False)
