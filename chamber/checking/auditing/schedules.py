"""Whether one session's responses earned what a measured rule says that they should."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import exp, gamma, hypot, log

import numpy as np

from chamber.checking import phrases
from chamber.checking.contingencies.contingency import FEWEST, Contingency
from chamber.checking.contingencies.rules import Rule
from chamber.checking.contingencies.schedules import SLACK
from chamber.checking.contingencies.timeline import (
    FOOD,
    OVER,
    Mask,
    Timeline,
    Times,
    among,
    latest,
    merged,
)
from chamber.checking.contingencies.tries import FROM_LEAVING, Tries, stays, tries_of
from chamber.checking.contingencies.varying import Varying, likelihoods, varying
from chamber.core.tape import Floats

WRONG_PROGRAM, NEVER_PAYS = "wrong-program", "never-pays"
Fault = tuple[str, str]
"""Its name, and what was seen."""

LEEWAY = 1.1
"""Whether a timer runs on during food moves an interval by about this factor."""
FAR = 2.0
"""The factor by which a value must be off, where the rule is not known exactly."""
REFUTED = 5.0
"""A log likelihood ratio that chance passes in about one test of 600, before any leeway."""
_EACH_MORE = 1.5
"""What each further schedule adds to that, where all are tested together."""
_DOUBTFUL = 1.92
"""The log likelihood ratio that bounds a 95% interval."""
_GROSS = 3
"""The factor of error that a session must rule out, to pass."""
_FACTORS = np.geomspace(1 / 300, 300, 241)
_DROUGHT = 9.0
"""The rewards that were due, in a stretch that had none."""
_FIXED = "FR", "FI", "DRL", "DRH"


@dataclass(frozen=True)
class Rate:
    """How well a variable schedule explains a session, and how well leaner and richer ones do."""

    score: Callable[[Floats], Floats]
    """The session's log likelihood, were the schedule's mean longer by each of some factors."""
    leeway: float
    """The factor by which it may be off."""
    fault: Fault
    """What is wrong, should it be refuted."""
    seen: str

    @cached_property
    def _scores(self) -> Floats:
        return self.score(_FACTORS)

    @property
    def is_lean(self) -> bool:
        return bool(_FACTORS[self._scores.argmax()] > 1)

    @cached_property
    def against(self) -> float:
        """The log likelihood ratio of the best mean to the best that is allowed."""
        nearest = np.clip(_FACTORS[[self._scores.argmax()]], 1 / self.leeway, self.leeway)
        return max(0.0, float(self._scores.max() - self.score(nearest)[0]))

    @property
    def is_refuted(self) -> bool:
        return self.against >= REFUTED

    @property
    def doubt(self) -> str:
        """What the session cannot rule out, if that is a gross error."""
        possible = _FACTORS[self._scores > self._scores.max() - _DOUBTFUL]
        if possible[0] > 1 / _GROSS and possible[-1] < _GROSS:
            return ""
        way = "leaner" if possible[-1] >= _GROSS else "richer"
        return f"{self.seen}, too few to tell its schedule from one {_GROSS} times {way}"


Sign = Fault | Rate | str
"""What one test of a session shows: a fault, a rate that is yet to be judged, or a doubt."""


def is_fault(sign: Sign) -> bool:
    return isinstance(sign, tuple) or (isinstance(sign, Rate) and sign.is_refuted)


def judged(signs: list[Sign]) -> tuple[list[Fault], list[str]]:
    """Return the faults, with those that rates show only together, and the doubts that are left."""
    rates = [each for each in signs if isinstance(each, Rate)]
    wrong = [each for each in rates if each.is_refuted]
    if not wrong and sum(e.against for e in rates) >= REFUTED + _EACH_MORE * (len(rates) - 1):
        wrong = [each for each in rates if each.against >= 1]
    told = [e if not isinstance(e, Rate) else e.fault if e in wrong else e.doubt for e in signs]
    told = list(dict.fromkeys(filter(None, told)))
    return [e for e in told if isinstance(e, tuple)], [e for e in told if isinstance(e, str)]


def tries_under(timeline: Timeline, rule: Rule) -> list[Tries]:
    """Return the responses that a rule governs, and which of them brought what it gives."""
    within, pecks = under(timeline, rule.stimulus), timeline.pecks_on(rule.port)
    if not len(pecks):
        return []
    exits = within & np.isin(np.roll(timeline.stimuli, -1), list(rule.brings))
    due = (timeline.changes + timeline.lengths)[exits] - rule.lag
    last = latest(timeline.all_pecks, due + round(SLACK * 1000) * (rule.lag > 0), inclusive=True)
    won = merged(last[among(last, pecks) & (due - last <= SLACK * 1000)])
    every = tries_of(timeline, within, rule.port, won, rule.lag)
    if delay := rule.measures.get("changeover_delay"):
        barred = stays(timeline, within, rule.port, pecks)[""] < delay.value + SLACK
        every = [each.only(each.paid | ~among(each.times, pecks[barred])) for each in every]
    return [each for each in every if len(each.times)]


def yields(model: Timeline, rule: Rule) -> list[Varying]:
    """Return what a rule gave the model's birds, by the second and by the response."""
    enough = [each for each in tries_under(model, rule)[:1] if each.paid.sum() >= FEWEST]
    return [varying(tries, kind, np.ones(1)) for tries in enough for kind in ("VI", "VR")]


def under(timeline: Timeline, stimulus: str) -> Mask:
    return np.isin(timeline.stimuli, stimulus.split(" or "))


def broken(
    timeline: Timeline, rule: Rule, modelled: list[Varying], is_blind: bool
) -> Iterator[Sign]:
    """Yield what a session shows of a rule.

    A log `is_blind` if it does not show when the key was offered, so that vain responses prove
    nothing.
    """
    if not (every := tries_under(timeline, rule)):
        return
    tries = next((each for each in every if each.origin == rule.fit.origin), every[0])
    yield from _early_changeovers(timeline, rule, tries.times[tries.paid])
    if rule.resets:
        yield from _resetting(timeline, rule)
    elif rule.kind in _FIXED and "turns" not in rule.measures:
        yield from _fixed(every, rule, is_blind)
    elif rule.kind in ("VI", "VR") and not is_blind:
        yield _variable(tries, rule)
    elif modelled:
        others = (key for key in timeline.pecks if key not in rule.port.split(" or "))
        has_choice = any(
            len(timeline.pecks_within(under(timeline, rule.stimulus), e)) for e in others
        )
        yield from _unnamed(every[0], modelled, rule, is_blind, has_choice)
    elif tries.paid.sum() >= FEWEST:
        yield f"{rule.port} paid while '{rule.stimulus}', by a rule that was too seldom met to know"


def timed(timeline: Timeline, rule: Contingency) -> Iterator[Sign]:
    """Hold a stimulus that only time ends to the number of times that it should have ended."""
    within, value = under(timeline, rule.stimulus), rule.measures["value"]
    following = np.roll(timeline.stimuli, -1)
    resumes = (following == FOOD) & np.roll(within, -2) & (FOOD not in rule.brings)
    seen = int(np.sum(within & (following != OVER) & ~resumes))
    due = timeline.lengths[within].sum() / 1000 / value.value
    said = f"'{rule.stimulus}' ended {phrases.counted(seen, 'time')}"
    fault = WRONG_PROGRAM, f"{said}, where about {due:,.0f} were due: {rule.text}"
    if rule.kind == "VT" and due:
        leeway = 1.2 * exp(value.error / value.value)
        yield Rate(lambda factors: -seen * np.log(factors) - due / factors, leeway, fault, said)
    elif abs(seen - due) > 2 + 0.2 * due:
        yield fault


def _early_changeovers(timeline: Timeline, rule: Rule, won: Times) -> Iterator[Fault]:
    if delay := rule.measures.get("changeover_delay"):
        since = stays(timeline, under(timeline, rule.stimulus), rule.port, won)[FROM_LEAVING]
        if (early := np.sum(since < delay.value - SLACK)) >= 3:
            said = f"{rule.port} paid {early} times within the changeover delay"
            yield WRONG_PROGRAM, f"{said} of {phrases.number(delay.value)} s"


def _resetting(timeline: Timeline, rule: Rule) -> Iterator[Fault]:
    """Hold a session to a delay that each response starts afresh."""
    within, slack = under(timeline, rule.stimulus), 1000 * SLACK
    pecks = timeline.pecks_within(within, rule.port)
    exits = within & np.isin(np.roll(timeline.stimuli, -1), list(rule.brings))
    ends = (timeline.changes + timeline.lengths)[exits]
    early = int(np.sum(ends - latest(pecks, ends) < rule.lag - slack))
    pauses = int(np.sum(np.diff(pecks, append=timeline.ends[0]) > rule.lag + slack))
    if early >= max(3, 0.1 * len(ends)):
        said = f"{rule.port} paid {early} times less than {rule.lag / 1000:g} s after a response"
        yield WRONG_PROGRAM, f"{said}, though each should reset the delay"
    elif rule.kind == "FR" and pauses >= FEWEST and len(ends) < 0.6 * pauses:
        said = f"{rule.port} paid after only {len(ends)} of {pauses} long enough pauses"
        yield WRONG_PROGRAM if len(ends) else NEVER_PAYS, said


def _fixed(every: list[Tries], rule: Rule, is_blind: bool) -> Iterator[Sign]:
    value, kind = rule.fit.measures["value"].value, rule.kind
    slack = 0.5 if kind == "FR" else SLACK + 0.02 * value
    tries = max(every, key=lambda each: each.agreement(kind, value, slack))
    agree, runs = tries.agreement(kind, value, slack)
    if is_blind:
        paid = tries.measured(kind)[tries.paid]
        agree, runs = int(np.sum(paid >= value - slack)), len(paid)
    if not is_blind and _is_overdue(tries, kind, value, slack):
        yield _never_pays(tries, rule)
    elif runs >= 3 and agree < 0.6 * runs:
        said = f"only {agree} of {runs} turns on {rule.port} while '{rule.stimulus}'"
        yield WRONG_PROGRAM, f"{said} keep to the protocol, in which {rule.text}"
    elif not agree and not tries.paid.any() and FOOD in rule.brings:
        yield f"{rule.port} never paid, but its responses hardly put {rule.fit.text} to the test"


def _is_overdue(tries: Tries, kind: str, value: float, slack: float) -> bool:
    """Say whether the last responses went unpaid, far past what a fixed schedule asks."""
    enough = {"DRL": value + slack, "DRH": slack - value}.get(kind, 3 * value + 20)
    due = np.count_nonzero(tries.measured(kind)[tries.firsts[-1] :] >= enough)
    return bool(due >= 3 and not tries.paid[-1])


def _variable(tries: Tries, rule: Rule) -> Fault | Rate:
    value = rule.fit.measures["value"]
    leeway = exp(hypot(log(LEEWAY), value.error / value.value))
    unpaid, _ = tries.bounds(rule.kind)
    if unpaid[-1] / (value.value * leeway) > _DROUGHT and not tries.paid[-1]:
        return _never_pays(tries, rule)
    return _rate(tries, rule, rule.kind, min(rule.fit.shape, 2.0), value.value, leeway)


def _unnamed(
    tries: Tries, fits: list[Varying], rule: Rule, is_blind: bool, has_choice: bool
) -> Iterator[Sign]:
    """Hold a rule that has no name to the model's yield, both by the second and by the response."""
    first, second = (_rate(tries, rule, e.kind, 1, e.mean, FAR * exp(2 * e.error)) for e in fits)
    is_refuted = first.is_refuted and second.is_refuted and first.is_lean == second.is_lean
    if is_refuted and has_choice and not first.is_lean:
        yield f"{first.fault[1]}, but its rule is unclear, and may reward a pattern across keys"
    elif is_refuted and not (is_blind and first.is_lean and tries.paid.any()):
        yield first.fault


def _rate(tries: Tries, rule: Rule, kind: str, shape: float, mean: float, leeway: float) -> Rate:
    scale = mean / gamma(1 + 1 / shape)
    if kind == "VR":  # a count is a threshold rounded up
        scale *= -1 / log(1 - 1 / max(mean, 1.001)) / mean

    def score(factors: Floats) -> Floats:
        return likelihoods(tries, kind, np.full(len(factors), shape), scale * factors)

    seen = f"{rule.port} paid {phrases.counted(int(tries.paid.sum()), 'time')}"
    return Rate(score, leeway, _wrong_rate(tries, rule), seen)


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
