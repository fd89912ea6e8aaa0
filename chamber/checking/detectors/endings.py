"""Sessions that crash, or do not end."""

from collections.abc import Iterator
from math import inf

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.probe import sessions_of
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.findings import Finding
from chamber.core.box.ending import STALL_HOURS
from chamber.core.clock import DAY
from chamber.core.events import PECK

HOURS = 3 * 3600
"""A session this long is reported, unless the protocol says what it allows."""


def procedure_error(evidence: Evidence) -> Iterator[Finding]:
    for probe in [probe for probe in evidence.probes if probe.error][:1]:
        session = probe.before + len(probe.sessions) + 1
        yield evidence.finding(
            "procedure-error",
            "error",
            f"The procedure fails in session {session}, with {probe.bird}: {probe.error}",
            "Mend the procedure, and check again: the error may hide other findings.",
            probe.command(),
        )


def never_ends(evidence: Evidence) -> Iterator[Finding]:
    stalled = [
        (probe, session)
        for probe, session in sessions_of(evidence.pecking)
        if session.end == "stalled" and (probe.recipe.agent or not _gave_up(session))
    ]
    for probe, session in sorted(stalled, key=lambda pair: pair[1].number)[:1]:
        lack = "it has no rest that is long enough"
        if evidence.phase.end.program:
            lack = "the program does not stop"
        elif awaited := _awaited(evidence):
            lack = f"it has no {phrases.listed(awaited, 'or')}"
        yield evidence.finding(
            "never-ends",
            "error",
            f"{_which(session)} never ends for {probe.bird}: {lack} in {STALL_HOURS} "
            f"hours, though it pecks {phrases.counted(session.peck_count, 'time')}.",
            f"{_add_a_time(evidence)} Should such a bird earn food?",
            probe.command(session),
        )


def _gave_up(session: ProbeSession) -> bool:
    """Whether the bird stopped for good, which is a matter for `no_time_limit`."""
    log = session.events
    return not np.any(log.time[log.event == PECK] > session.duration - STALL_HOURS * 3600 / 2)


def runs_for_hours(run: DryRun) -> Iterator[Finding]:
    """Find each phase's longest session, if it takes hours. The longest comes first."""
    longest = []
    for evidence in run.phases:
        is_limited = (evidence.phase.end.time or inf) <= DAY  # which is meant for birds that stop
        birds = evidence.pecking if is_limited else evidence.probes
        found = [pair for pair in sessions_of(birds) if pair[1].end != "stalled"]
        endless = any(probe.stalled for probe in evidence.pecking)
        meant = is_limited and not _awaited(evidence)
        if found and not (meant or endless):
            longest.append((evidence, *max(found, key=lambda pair: pair[1].duration)))
    for evidence, probe, session in sorted(longest, key=lambda each: -each[2].duration):
        if session.duration > HOURS and run.protocol.file.limits.longest_session is None:
            yield evidence.finding(
                "runs-for-hours",
                "warning",
                f"{_which(session)} lasts {length_of(session)} for {probe.bird}, which makes "
                f"{_work(session)} for {phrases.counted(session.rewards, 'reward')}.",
                "Shorten the time under [end], or allow it with longest_session under [limits]."
                if evidence.phase.end.time
                else _add_a_time(evidence),
                probe.command(session),
            )


def length_of(session: ProbeSession) -> str:
    time = phrases.time(session.duration)
    return time if session.ended else f"over {time}"


def _add_a_time(evidence: Evidence) -> str:
    if evidence.phase.end.program:
        return "Give the program a time limit, or give `stop` under [operator] in the rig file."
    return 'Add a limit under [end], such as time = "90 min".'


def _awaited(evidence: Evidence) -> list[str]:
    end = evidence.phase.end
    rules = {"reward": end.rewards, "whole trial": end.trials, "free choice": end.choices}
    return [what for what, rule in rules.items() if rule]


def _which(session: ProbeSession) -> str:
    return "A session" if session.number == 1 else f"Session {session.number}"


def _work(session: ProbeSession) -> str:
    choices = int(np.sum((session.column("choice") >= 0) & (session.column("forced") == 0)))
    if 3 * choices > session.peck_count:
        return phrases.counted(choices, "choice")
    return phrases.counted(session.peck_count, "peck")


def no_time_limit(evidence: Evidence) -> Iterator[Finding]:
    if evidence.phase.end.time:
        return
    stopped = [evidence.awkward[n] for n in ("quitting", "silent") if n in evidence.awkward]
    for probe, session in sessions_of(stopped):
        is_endless = (
            session.end == "cut" and session.duration > 2.5 * 3600 and not session.peck_count
        )
        if session.end == "stalled" or is_endless:
            yield evidence.finding(
                "no-time-limit",
                "warning",
                "If the bird stops pecking, nothing ends the session: it stays in the box until "
                "somebody takes it out.",
                _add_a_time(evidence),
                probe.command(session),
            )
            return
