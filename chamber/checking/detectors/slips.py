"""Slips in a procedure's code that raise no error. The coin-flipper's log shows them."""

from collections.abc import Iterator

from chamber.checking import phrases
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.probe import Budget, run_bird
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.findings import Finding
from chamber.checking.logs import options, pecks

REPEATED = Budget(total=500, session=500, seconds=1800)
"""What is run a second time."""


def key_never_counts(run: DryRun) -> Iterator[Finding]:
    """Find a key that is offered beside one that works, and itself works in no phase."""
    phases = [each for each in run.phases if each.coin.sessions]
    working = {key for each in phases for key in each.coin.pecks["key"].unique()}
    for evidence in phases:
        free = evidence.coin.run.responses.query("available and not forced")
        beside = free["stimulus"].isin(free["stimulus"][free["key"].isin(working)].unique())
        idle = ~free["key"].isin([*working, *evidence.phase.roles.inactive])
        for key, count in free["key"][beside & idle].value_counts(sort=False).items():
            if count >= 10:
                yield evidence.finding(
                    "key-never-counts",
                    "warning",
                    f"The {key} key is offered as a choice, but none of "
                    f"{phrases.counted(count, 'peck')} on it counted.",
                    "Wait for pecks on it too: write LEFT | RIGHT, since LEFT or RIGHT means only "
                    "LEFT. If it is just a signal, light it with available=False. If it is a "
                    "control, list it as `inactive` in the roles.",
                    evidence.coin.command(),
                )


def not_repeatable(evidence: Evidence) -> Iterator[Finding]:
    coin = evidence.coin
    again = run_bird(coin.bird, coin.recipe, REPEATED)[0]
    if not all(map(ProbeSession.begins_like, coin.sessions, again.sessions, strict=False)):
        yield evidence.finding(
            "not-repeatable",
            "warning",
            "Two runs with one seed gave different logs, so no run can be repeated, and no "
            '"See it" line will show just what the check saw.',
            "Draw with box.chance(p) or box.rng, not with `random` or `numpy.random`, and keep "
            "what the procedure remembers in `state` fields.",
            coin.command(again.sessions[-1]),
        )


def faults_in_logs(evidence: Evidence) -> Iterator[Finding]:
    """Give each detector of logs the bird that would show its fault."""
    for detector in pecks.errors_pay, options.forced_unbalanced, options.sides_unbalanced:
        yield from evidence.judge(evidence.coin, detector)
    if not evidence.phase.end.program:  # where a program's trials start is only the rig file's word
        yield from evidence.judge(evidence.coin, pecks.lit_between_trials)
    for detector in pecks.stray_pecks_pay, pecks.double_pecks_pay:
        yield from evidence.judge(evidence.awkward.get("pecks-everything"), detector)
