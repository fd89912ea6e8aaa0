"""Whether one session's responses earned what a measured rule says that they should."""

from collections.abc import Iterator
from math import exp, gamma, hypot, log

import numpy as np

from chamber.checking import phrases
from chamber.checking.contingencies.contingency import FEWEST, Measure
from chamber.checking.contingencies.rules import Rule
from chamber.checking.contingencies.timeline import Mask, Timeline, Times, latest, merged
from chamber.checking.contingencies.tries import FROM_LEAVING, Tries, stays, tries_of
from chamber.checking.contingencies.varying import likelihoods, varying

WRONG_PROGRAM, NEVER_PAYS = "wrong-program", "never-pays"
Fault = tuple[str, str]
"""Its name, and what was seen."""

SLACK = 0.25
"""Seconds by which a rig's times may be off, as when it counts in tenths or polls."""
LEEWAY = 1.1
"""Whether a timer runs on during food moves an interval by about this factor."""
FAR = 2.0
"""The factor by which a value must be off, where the rule is not known exactly."""
_REFUTED = 5.0
"""A log likelihood ratio that chance passes in about one test of 600, before any leeway."""
_DROUGHT = 9.0
"""The rewards that were due, in a stretch that had none."""
_FIXED = "FR", "FI", "DRL", "DRH"


def tries_under(timeline: Timeline, rule: Rule) -> list[Tries]:
    """Return the responses that a rule governs, and which of them brought what it gives."""
    within, pecks = under(timeline, rule.stimulus), timeline.pecks_on(rule.port)
    if not len(pecks):
        return []
    exits = within & np.isin(np.roll(timeline.stimuli, -1), list(rule.brings))
    due = (timeline.changes + timeline.lengths)[exits] - rule.lag
    last = latest(timeline.all_pecks, due + round(SLACK * 1000) * (rule.lag > 0), inclusive=True)
    won = merged(last[np.isin(last, pecks) & (due - last <= SLACK * 1000)])
    every = tries_of(timeline, within, rule.port, won, rule.lag)
    if delay := rule.measures.get("changeover_delay"):
        barred = stays(timeline, within, rule.port, pecks)[""] < delay.value + SLACK
        every = [each.only(each.paid | ~np.isin(each.times, pecks[barred])) for each in every]
    return [each for each in every if len(each.times)]


def under(timeline: Timeline, stimulus: str) -> Mask:
    return np.isin(timeline.stimuli, stimulus.split(" or "))


def broken(timeline: Timeline, rule: Rule, model: Timeline, is_blind: bool) -> Iterator[Fault]:
    """Yield how a session breaks a rule, which was measured from the `model`'s logs.

    A log `is_blind` if it does not show when the key was offered, so that vain responses prove
    nothing.
    """
    if not (every := tries_under(timeline, rule)):
        return
    tries = next((each for each in every if each.origin == rule.fit.origin), every[0])
    yield from _early_changeovers(timeline, rule, tries.times[tries.paid])
    if rule.kind in _FIXED and "turns" not in rule.measures:
        yield from _fixed(every, rule, is_blind)
    elif rule.kind in ("VI", "VR") and not is_blind:
        yield from _variable(tries, rule)
    elif modelled := tries_under(model, rule):
        yield from _unnamed(every[0], modelled[0], rule, is_blind)


def _early_changeovers(timeline: Timeline, rule: Rule, won: Times) -> Iterator[Fault]:
    if delay := rule.measures.get("changeover_delay"):
        since = stays(timeline, under(timeline, rule.stimulus), rule.port, won)[FROM_LEAVING]
        if (early := np.sum(since < delay.value - SLACK)) >= 3:
            said = f"{rule.port} paid {early} times within the changeover delay"
            yield WRONG_PROGRAM, f"{said} of {phrases.number(delay.value)} s"


def _fixed(every: list[Tries], rule: Rule, is_blind: bool) -> Iterator[Fault]:
    value, kind = rule.fit.measures["value"].value, rule.kind
    slack = 0.5 if kind == "FR" else SLACK + 0.02 * value
    tries = max(every, key=lambda each: each.agreement(kind, value, slack)[0])
    agree, runs = tries.agreement(kind, value, slack)
    is_due = tries.measured(kind) >= (-value if kind == "DRH" else value) + slack
    is_overdue = np.sum(is_due[tries.firsts[-1] :]) > 3 * value + 20 and not tries.paid[-1]
    if is_blind:
        paid = tries.measured(kind)[tries.paid]
        agree, runs = int(np.sum(paid >= value - slack)), len(paid)
    if not is_blind and is_overdue:
        yield _never_pays(tries, rule)
    elif runs >= 3 and agree < 0.6 * runs:
        said = f"only {agree} of {runs} turns on {rule.port}"
        yield WRONG_PROGRAM, f"{said} keep to {rule.fit.text}"


def _variable(tries: Tries, rule: Rule) -> Iterator[Fault]:
    value, shape = rule.fit.measures["value"], min(rule.fit.shape, 2.0)
    leeway = exp(hypot(log(LEEWAY), value.error / value.value))
    unpaid, _ = tries.bounds(rule.kind)
    if unpaid[-1] / (value.value * leeway) > _DROUGHT and not tries.paid[-1]:
        yield _never_pays(tries, rule)
    elif _is_refuted(tries, rule.kind, shape, value, leeway):
        yield _wrong_rate(tries, rule)


def _unnamed(tries: Tries, modelled: Tries, rule: Rule, is_blind: bool) -> Iterator[Fault]:
    """Hold a rule that has no name to the model's yield, both by the second and by the response."""
    if modelled.paid.sum() < FEWEST:
        return
    sides = []
    for kind in "VI", "VR":
        fit = varying(modelled, kind, np.ones(1))
        sides.append(_is_refuted(tries, kind, 1.0, Measure(fit.mean), FAR * exp(2 * fit.error)))
    if sides[0] == sides[1] != 0 and not (is_blind and sides[0] > 0 and tries.paid.any()):
        yield _wrong_rate(tries, rule)


def _is_refuted(tries: Tries, kind: str, shape: float, mean: Measure, leeway: float) -> int:
    """Return 1 if the tries are surely leaner than `mean`, -1 if richer, and otherwise 0."""
    scale = mean.value / gamma(1 + 1 / shape)
    if kind == "VR":  # a count is a threshold rounded up
        scale *= -1 / log(1 - 1 / max(mean.value, 1.001)) / mean.value
    factors = np.geomspace(1 / 300, 300, 241)
    factors = np.append(factors, [1 / leeway, leeway])
    scores = likelihoods(tries, kind, np.full(len(factors), shape), scale * factors)
    allowed = (factors >= 1 / leeway) & (factors <= leeway)
    if scores.max() - scores[allowed].max() < _REFUTED:
        return 0
    return 1 if factors[scores.argmax()] > 1 else -1


def _wrong_rate(tries: Tries, rule: Rule) -> Fault:
    if not tries.paid.any():
        return _never_pays(tries, rule)
    paid, seconds = tries.paid.sum(), tries.seconds[np.append(tries.firsts[1:], 0) - 1].sum()
    cost = f"{phrases.number(seconds / paid)} s and {phrases.number(len(tries.paid) / paid)}"
    meant = rule.fit.text if rule.kind in ("VI", "VR") else "what the protocol gives"
    return WRONG_PROGRAM, f"{rule.port} paid once in {cost} responses, far from {meant}"


def _never_pays(tries: Tries, rule: Rule) -> Fault:
    vain = phrases.counted(len(tries.times) - tries.firsts[-1], "response")
    if not tries.paid.any():
        return (
            NEVER_PAYS,
            f"{rule.port} never paid, in {phrases.counted(len(tries.paid), 'response')}",
        )
    last = phrases.time(tries.times[tries.paid][-1] / 1000)
    return NEVER_PAYS, f"{rule.port} paid nothing after {last}, in {vain}"
