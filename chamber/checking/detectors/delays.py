"""Trials that outlast their period."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from chamber.checking.evidence.phase import Evidence
from chamber.checking.evidence.probe import sessions_of
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.evidence.settings import Setting
from chamber.checking.findings import Finding

ROOM = 10.0
"""Seconds that a period is given to spare, when it is tried out."""


def delay_overruns(evidence: Evidence) -> Iterator[Finding]:
    """Find trials that outlast their period, by the variable `overrun` or by their length."""
    logged, slack = evidence.logs("overrun"), 0.99 * evidence.tick
    if logged and not any(np.any(probe.column("overrun") > slack) for probe in evidence.probes):
        return
    period = next((s for s in evidence.settings if _is_the_period(s, evidence)), None)
    if not (logged or period):
        return
    for probe, session in sessions_of(evidence.probes):
        overrun = session.column("overrun")
        if period and not logged:
            overrun = session.after_choice - period.value
        for row in np.flatnonzero(overrun > slack)[:1]:
            what = f"a trial overruns its period by {overrun[row]:g} s"
            if period:
                what = (
                    f"{_sum(session, int(row), period.value + overrun[row])}, which overruns the "
                    f"trial period of {period.value:g} s (`{period.name}`)"
                )
            found = evidence.finding(
                "delay-overruns",
                "error" if any(probe is each for each in evidence.plausible) else "warning",
                f"In session {session.number} of {probe.bird}, {what}, so that choice changes "
                "how often trials come.",
                "Lengthen the period, or cap the delay so that it, the food and the ITI all fit.",
                probe.command(session),
            )
            yield replace(found, time=float(session.column("start")[row]))
            return


def _is_the_period(setting: Setting, evidence: Evidence) -> bool:
    """Whether a setting is the trials' period: made long, it is exactly how long they last."""
    if not (setting.is_time and type(setting.value) is float and setting.value):
        return False
    lengths = [np.nanmax(s.trial_lengths) for s in evidence.coin.sessions if s.trials > 1]
    ample = round(2 * max(lengths, default=setting.value)) + ROOM
    probe = evidence.try_with(setting, ample)
    if not probe or not (session := probe.sessions[0]).column("rewarded")[:-1].any():
        return False  # with no food to take up time, an ITI would pass
    exact = (
        np.all(np.abs(spans[~np.isnan(spans)] - ample) <= evidence.tick) and np.any(spans > 0)
        for spans in (session.after_choice, session.trial_lengths)
    )
    if not any(exact):
        return False
    starts = session.column("start")
    counted = probe.pecks["time"].to_numpy()
    return not any(np.any((start - ROOM < counted) & (counted <= start)) for start in starts)


def _sum(session: ProbeSession, row: int, total: float) -> str:
    """Return words for what filled the `total` seconds from a choice to the next trial."""
    trials, seconds, _ = session.feeds
    delay, food = session.column("delay")[row], seconds[trials == row + 1].sum()
    if not total - delay - food > -1e-6:  # NaN, if there was no food
        return f"a trial takes {total:g} s"
    parts = {"delay": delay, "food": food, "ITI": round(total - delay - food, 6)}
    terms = " + ".join(f"{time:g} s of {name}" for name, time in parts.items() if time)
    return f"{terms} = {total:g} s"
