"""Slips in a procedure's code that raise no error. The coin-flipper's log shows them."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from math import sqrt

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.probe import Budget, run_bird, sessions_of
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.findings import SURE, Finding
from chamber.core.events import REWARD

REPEATED = Budget(total=500, session=500, seconds=1800)
"""What is run a second time."""


def errors_pay(evidence: Evidence) -> Iterator[Finding]:
    correct, fed = evidence.coin.column("correct"), evidence.coin.column("rewarded")
    right, wrong = fed[correct == 1], fed[correct == 0]
    if not (len(right) and len(wrong)):
        return
    error = np.std(np.append(right, wrong)) * sqrt(1 / len(right) + 1 / len(wrong))
    if wrong.mean() - right.mean() > SURE * error:
        yield evidence.finding(
            "errors-pay",
            "warning" if right.any() else "error",
            f"Food follows {wrong.mean():.0%} of the trials that are logged as errors, and "
            f"{right.mean():.0%} of those logged as `correct`.",
            "Feed the correct choice or, if that is the one fed, mend what is noted as `correct`.",
            evidence.coin.command(),
        )


def key_never_counts(run: DryRun) -> Iterator[Finding]:
    """A key that is offered beside one that works, and itself works in no phase."""
    if any(s.words & {"active", "inactive"} for each in run.phases for s in each.settings):
        return  # it is a control
    pecks = [[p for s in each.coin.sessions for p in s.pecks] for each in run.phases]
    working = {peck.key for each in pecks for peck in each if peck.counted}
    for evidence, each in zip(run.phases, pecks, strict=True):
        wasted = Counter(
            peck.key
            for peck in each
            if peck.key not in working and peck.key in peck.offered and working & {*peck.offered}
        )
        for key, count in wasted.items():
            if count >= 10:
                yield evidence.finding(
                    "key-never-counts",
                    "warning",
                    f"The {run.protocol.chamber.ports[key]} key is offered as a choice, but none "
                    f"of {phrases.counted(count, 'peck')} on it counted.",
                    "Wait for pecks on it too: write LEFT | RIGHT, since LEFT or RIGHT means only "
                    "LEFT. If it is just a signal, light it with available=False.",
                    evidence.coin.command(),
                )


def lit_between_trials(evidence: Evidence) -> Iterator[Finding]:
    if evidence.phase.end.program:
        return  # where its trials start is only the rig file's word
    left_lit = [key for _, session in sessions_of([evidence.coin]) for key in _left_lit(session)]
    if len(left_lit) >= 5:
        keys = [evidence.protocol.chamber.ports[key] for key in sorted(set(left_lit))]
        which = f"{phrases.listed(keys)} keys stay" if len(keys) > 1 else f"{keys[0]} key stays"
        yield evidence.finding(
            "lit-between-trials",
            "warning",
            f"The {which} lit from one trial into the next, so that the bird cannot tell when its "
            f"pecks count: it pecked in vain after {phrases.counted(len(left_lit), 'trial')}.",
            "Call box.dark when the trial is over: keys that box.light turns on stay on, and come "
            "back on after food.",
            evidence.coin.command(),
        )


def _left_lit(session: ProbeSession) -> Iterator[int]:
    """For each trial that ends in a vain peck on a key that is still lit as it was, that key."""
    log, scenes = session.events, session.scenes
    changes = [scene.began for scene in scenes]
    # A trial's work is done at its last peck that counts or, with none, at its food.
    fed = zip(log.trial[log.event == REWARD], log.time[log.event == REWARD], strict=True)
    done = {trial: scenes[max(0, bisect_left(changes, time) - 1)] for trial, time in fed}
    done |= {peck.trial: peck.scene for peck in session.pecks if peck.counted}
    last = {peck.trial: peck for peck in session.pecks}
    for trial, next_start in enumerate(session.column("start")[1:], 1):
        peck = last.get(trial)
        if trial not in done or not peck or peck.counted or peck.dark:
            continue
        now, then = (bisect_right(changes, time) - 1 for time in (peck.time, next_start))
        meanwhile = [scene for scene in scenes[now : then + 1] if scene.began < next_start]
        colours = {scene.offered.get(peck.key) for scene in [done[trial], *meanwhile, peck.scene]}
        if len(colours) == 1 and None not in colours and peck.key in scenes[then].offered:
            yield peck.key


def not_repeatable(evidence: Evidence) -> Iterator[Finding]:
    coin = evidence.coin
    again = run_bird(coin.bird, coin.recipe, REPEATED)[0]
    if not all(map(_begins_alike, coin.sessions, again.sessions)):
        yield evidence.finding(
            "not-repeatable",
            "warning",
            "Two runs with one seed gave different logs, so no run can be repeated, and no "
            '"See it" line will show just what the check saw.',
            "Draw with box.chance(p) or box.rng, not with `random` or `numpy.random`, and keep "
            "what the procedure remembers in `state` fields.",
            coin.command(again.sessions[-1]),
        )


def _begins_alike(*sessions: ProbeSession) -> bool:
    end = min(session.duration for session in sessions)
    first, second = (
        np.array([log.time, log.event, log.key, log.detail, log.value])[:, log.time < end]
        for log in (session.events for session in sessions)
    )
    for _, event, _, _, value in first, second:
        value[np.flatnonzero(event == REWARD)[-1:]] = 0  # the cut may have shortened the last one
    return np.array_equal(first, second, equal_nan=True)
