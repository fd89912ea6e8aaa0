"""Names the schedule on which responses brought an outcome.

FR, FI, DRL and DRH are thresholds: on the count of responses, on the seconds, and on the pause.
VR and VI are thresholds that vary, and are told apart because birds differ in pace.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf

import numpy as np

from chamber.checking import phrases
from chamber.checking.contingencies.contingency import (
    AGREE,
    FEWEST,
    JITTER,
    UNCLEAR,
    Measure,
    commonest,
    roundest,
)
from chamber.checking.contingencies.timeline import (
    STRIDE,
    Mask,
    Timeline,
    Times,
)
from chamber.checking.contingencies.tries import Tries, stays, tries_of
from chamber.checking.contingencies.varying import DECISIVE, is_steady, varying
from chamber.core.tape import Floats

_LONGEST_CHANGEOVER = 20.0
SLACK = 0.25
"""Seconds by which a rig's times may be off, as when it counts in tenths or polls."""
_VAGUE = 0.4
"""Seconds. A changeover delay that is known no closer than this is given as a range."""


@dataclass(frozen=True)
class Fit:
    kind: str = UNCLEAR
    text: str = ""
    measures: dict[str, Measure] = field(default_factory=dict)
    origin: str = ""
    shape: float = 1.0
    """Of a variable schedule's Weibull distribution. 1 is a constant chance."""
    flaw: str = ""
    moment: int | None = None
    is_constant: bool = True
    """Whether it holds in every session."""


def identify(timeline: Timeline, within: Mask, key: str, won: Times, lag: int = 0) -> Fit:
    """Return the schedule on which the responses at `won` paid, with any changeover delay."""
    every = tries_of(timeline, within, key, won, lag)
    if not every:
        return Fit()
    plain = _fixed(every) if len(won) >= FEWEST else None
    if plain and (some := _in_some_sessions(plain[1], every)):
        return some
    if plain and plain[0] > 0.99:
        return plain[1]
    if once := _once(timeline, within, every[0]):
        return once
    if every[0].paid.sum() < FEWEST:
        return Fit()
    since = stays(timeline, within, key, every[0].times)
    delay, free = _changeover(every[0], since)
    if delay.text and (stayed := every[0].only(since[""] > 0)).paid.any():
        spaced = _fixed([stayed])  # a pause hides any changeover delay that is shorter
        if spaced and spaced[1].kind == "DRL" and not every[0].paid[since[""] == 0].any():
            return replace(spaced[1], text=f"{spaced[1].text}, but not just after a changeover")
    if not delay.text:  # one that is too little tried to be named would make a VI look like a VR
        free = since[""] >= min(since[""][every[0].paid].min(), _LONGEST_CHANGEOVER)
    past = [each.only(free[np.searchsorted(every[0].times, each.times)]) for each in every]
    if delay.text:
        every, plain = past, _fixed(past)
    fit = plain[1] if plain else _rising(every) or _variable(timeline, within, past)
    if not delay.text:
        return fit
    text = f"{fit.text} and {delay.text}" if fit.text else delay.text
    measures = fit.measures | delay.measures
    return replace(fit, text=text, measures=measures, flaw=delay.flaw, moment=delay.moment)


def likelihood(timeline: Timeline, within: Mask, key: str, won: Times) -> float:
    """Return how well the best ratio or interval on `key` explains which responses paid."""
    every = tries_of(timeline, within, key, won)
    whole = [each for each in every if len(each.times) == len(every[0].times) and each.paid.any()]
    return max((varying(e, kind).likelihood for e in whole for kind in ("VR", "VI")), default=0)


def _changeover(tries: Tries, since: dict[str, Floats]) -> tuple[Fit, Mask]:
    """Find a time after each changeover in which nothing pays, and the responses past it."""
    rate, best = tries.paid.mean(), (7.0, Fit(), tries.paid)
    first, pauses = since[""] == 0, tries.pause_classes
    ways = [(origin, stay, "") for origin, stay in since.items()]
    for origin, stay, flaw in [*ways, ("", np.where(first, inf, since[""]), "switching-pays")]:
        delay = stay[tries.paid].min()
        barred = np.sort(stay[stay < delay])
        past = (stay >= delay) & ~(first & bool(flaw))
        paid, made = (np.bincount(pauses, each) for each in (tries.paid & past, past))
        due = (paid / np.maximum(made, 1))[pauses[stay < delay]].sum()  # after pauses as long
        if delay < _LONGEST_CHANGEOVER and due > best[0] * (2 if flaw else 1):
            least = barred[-min(len(barred), int(4 / rate))]
            value = roundest(min(least, delay - 0.01), delay)
            span = (max(least, 0), delay) if delay - least > _VAGUE else (value,)
            text = f"a changeover delay of {' to '.join(map(phrases.number, span))} s{origin}"
            text += ", which the first response after a switch escapes" * bool(flaw)
            measures = {"changeover_delay": Measure(value, (delay - least) / 3)}
            moment = int(tries.times[tries.paid & first][0]) if flaw else None
            fit = Fit("", text, measures, flaw=flaw, moment=moment)
            best = due, fit, past
    return best[1:]


def _fixed(every: list[Tries]) -> tuple[float, Fit] | None:
    """Return the threshold that explains most runs, and the share that it does.

    If two kinds explain them alike the schedule is unclear, and if none does there is no result.
    """
    fits = sorted(_thresholds(every), key=lambda each: -each[0])
    share, runs, fit = fits[0]
    if share < AGREE:
        return None
    rival = max((each[0] for each in fits if each[2].kind != fit.kind), default=0)
    if fit.text != "FR 1" and (share - rival) * runs < 2.5:
        return 0.0, Fit()
    return share, replace(fit, text=_with_origin(fit))


def _thresholds(every: list[Tries]) -> Iterator[tuple[float, int, Fit]]:
    for place, tries in enumerate(every):
        for kind in "FR", "FI", "DRL", "DRH":
            low, high = tries.bounds(kind)
            tried, valid = np.sort(high[np.isfinite(high)]), (low < high) & (high < inf)
            if not len(tried) or np.all(low == -inf):
                continue
            hits = np.searchsorted(np.sort(low[valid]), tried)
            most = float(tried[np.argmax(hits - np.searchsorted(np.sort(high[valid]), tried))])
            least = float(low[low < most].max(initial=most - 1 if kind == "DRH" else 0))
            if kind == "FR":
                value = Measure(most, (most - least - 1) / 3)
            elif kind == "DRH":
                value = Measure(roundest(-most - JITTER, -least), (most - least) / 3)
            else:
                value = Measure(roundest(least - 2 * JITTER, most), (most - least) / 3)
            agree, runs = tries.agreement(kind, -most if kind == "DRH" else most)
            text = f"{kind} {phrases.number(value.value)}{' s' * (kind != 'FR')}"
            if kind != "FR" and most - least > SLACK + 0.02 * value.value:
                edges = sorted(abs(each) for each in (least, most))
                text += f" (between {' and '.join(map(phrases.number, edges))})"
            share = agree / runs - 1e-3 * place + 0.03 * (text == "FR 1")
            yield share, runs, Fit(kind, text, {"value": value}, tries.origin)
            if kind in ("FR", "FI") and "afresh" in tries.origin and value.value > 1:
                outcomes = int(tries.paid.sum())  # as in the peak procedure
                if agree >= max(20, 0.98 * outcomes) and outcomes < AGREE * runs:
                    chance = Measure(outcomes / runs, 0.5 / runs**0.5)
                    text += f" in {chance.value:.0%} of turns"
                    yield AGREE, runs, Fit(kind, text, {"value": value, "turns": chance}, "")


def _in_some_sessions(fit: Fit, every: list[Tries]) -> Fit | None:
    """Qualify a ratio or an interval that, in other sessions, was well met and never paid."""
    if fit.kind not in ("FR", "FI"):
        return None
    tries = next(each for each in every if each.origin == fit.origin)
    is_far = tries.measured(fit.kind) >= 3 * fit.measures["value"].value + FEWEST
    paying, due = (set((tries.times[rows] // STRIDE).tolist()) for rows in (tries.paid, is_far))
    if due <= paying:
        return None
    count = len(paying | due)
    text = f"{fit.text}, but in only {len(paying)} of {count} sessions"
    turns = Measure(len(paying) / count, 0.5 / count**0.5)
    return replace(fit, text=text, measures=fit.measures | {"turns": turns}, is_constant=False)


def _with_origin(fit: Fit) -> str:
    return f"{fit.text} (counted {fit.origin})" if fit.origin and fit.text != "FR 1" else fit.text


def _once(timeline: Timeline, within: Mask, tries: Tries) -> Fit | None:
    """Find a key that pays once, early in each turn of the stimulus, and then no more."""
    turns = np.searchsorted(timeline.onsets(within), tries.times)
    won = turns[tries.paid]
    if len(won) < 3 or len(set(won)) < AGREE * len(won):
        return None
    rows = np.flatnonzero(tries.paid)
    before, after = rows - np.searchsorted(turns, won), np.searchsorted(turns, won, "right") - rows
    place, agree = commonest(before + 1.0)
    if agree < AGREE * len(won) or after.sum() < 10 * place * len(won):
        return None
    text = f"only one response in each turn of the stimulus (number {place:g})"
    flaw = "answers-once" if after.sum() >= 30 * len(won) else ""
    moment = int(tries.times[rows[after.argmax()]])
    return Fit("once", text, {"value": Measure(place)}, flaw=flaw, moment=moment)


def _rising(every: list[Tries]) -> Fit | None:
    """Find a ratio that rises, and never falls, within a session."""
    for tries in every:
        low, high = tries.bounds("FR")
        sessions = (tries.times[tries.firsts] // STRIDE)[high < inf]
        low, high = low[high < inf], high[high < inf]
        same = np.diff(sessions) == 0
        rises = np.sum((low[1:] >= high[:-1]) & same)
        if same.sum() < 2 * FEWEST or rises < 4 or np.mean((low[:-1] < high[1:])[same]) < 0.98:
            continue
        places = np.arange(len(high)) - np.searchsorted(sessions, sessions)
        ladder = np.full(places.max() + 1, inf)
        np.minimum.at(ladder, places, high)
        rungs = np.unique(ladder)
        step, count = commonest(np.diff(rungs[:7]))
        even = count > 0.6 * len(rungs[1:7])
        shown = ", ".join(map(phrases.number, rungs[:4]))
        text = f"PR {step:g}" if even else "PR"
        text += f" (ratios {shown}, and so on; the highest met was {phrases.number(high.max())})"
        measures = {"first": Measure(rungs[0]), "highest": Measure(high.max(), 0.1 * high.max())}
        value = {"value": Measure(step)} if even else {}
        return Fit("PR", text, value | measures, tries.origin)
    return None


def _variable(timeline: Timeline, within: Mask, every: list[Tries]) -> Fit:
    whole = [each for each in every if len(each.times) == len(every[0].times)]
    ratio, interval = (
        max(
            (varying(tries, kind) for tries in whole),
            key=lambda fit: fit.likelihood - DECISIVE * bool(fit.tries.origin),
        )
        for kind in ("VR", "VI")
    )
    fit = max(ratio, interval, key=lambda each: each.likelihood)
    if abs(ratio.likelihood - interval.likelihood) < DECISIVE or fit.error > 0.3:
        return Fit()
    if not is_steady(timeline, within, fit):
        return Fit()
    ratios = fit.tries.counts[fit.tries.paid].astype(int)
    if fit is ratio and (unit := int(np.gcd.reduce(ratios))) > 1 and len(ratios) >= 20:
        chance = len(ratios) * unit / ratios.sum()
        least, most = (1 - chance) ** (np.array([ratios.min() - unit, ratios.max()]) / unit)
        if min(least, 1 - most) ** len(ratios) < 1e-3:  # chance would spread them more widely
            return Fit()
        measures = {"value": Measure(unit), "turns": Measure(chance, 0.5 / len(ratios) ** 0.5)}
        return Fit("FR", f"FR {unit} with a chance of {chance:.2f}", measures, fit.tries.origin)
    kind = "FI" if fit is interval and fit.shape > 12 else fit.kind
    value = Measure(fit.mean, fit.mean * fit.error)
    text = f"{kind} {phrases.about(*value)}{' s' * (fit is interval)}"
    found = Fit(kind, text, {"value": value}, fit.tries.origin, fit.shape)
    return replace(found, text=_with_origin(found))
