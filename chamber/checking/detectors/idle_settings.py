"""Settings that cannot act."""

from collections.abc import Iterator

import numpy as np

from chamber.checking import phrases
from chamber.checking.contingencies.timeline import looks_of
from chamber.checking.evidence.phase import DryRun, Evidence
from chamber.checking.evidence.probe import sessions_of
from chamber.checking.findings import Finding
from chamber.config.units import Duration, TrialCount
from chamber.controllers.med_pc import MedPc
from chamber.core.clock import Clock
from chamber.core.port_settings import Key
from chamber.core.ports import COLOURS, PORTS
from chamber.io.rig.wiring import FEEDERS
from chamber.procedures.schedule import Schedule
from chamber.protocols.program import PROPOSED


def _times(evidence: Evidence) -> Iterator[tuple[str, float]]:
    for setting in evidence.settings:
        if isinstance(setting.value, Schedule) and not setting.value.counts:
            yield setting.name, setting.value.mean
        elif setting.is_time:
            yield from ((setting.name, value) for value in setting.values)


def under_resolution(evidence: Evidence) -> Iterator[Finding]:
    tick = evidence.tick
    clock = Clock(tick)
    for name, seconds in _times(evidence):
        actual = clock.seconds(clock.ticks(seconds))
        if 0 < seconds < tick or abs(actual - seconds) > 0.1 * seconds:
            yield evidence.finding(
                "under-resolution",
                "warning" if actual else "error",
                f"`{name}` is {phrases.exact_time(seconds)}, but the clock ticks every "
                f"{phrases.exact_time(tick)}, which rounds it to {phrases.exact_time(actual)}.",
                f"Check the unit of `{name}`, or set a finer resolution under [chamber].",
            )


def longer_than_session(evidence: Evidence) -> Iterator[Finding]:
    end = evidence.phase.end
    spans = [
        (name, phrases.exact_time(seconds), phrases.exact_time(end.time))
        for name, seconds in [*_times(evidence), ("end.idle", end.idle or 0)]
        if end.time and seconds > end.time
    ]
    counts = [s.trials if s.ended else np.inf for _, s in sessions_of(evidence.plausible)]
    most = max(counts, default=np.inf)
    spans += [
        (s.name, phrases.counted(s.value, "trial"), phrases.counted(most, "trial"))
        for s in evidence.settings
        if s.is_a(TrialCount) and type(s.value) is int and s.value > most
    ]
    for name, span, session in spans:
        yield evidence.finding(
            "longer-than-session",
            "warning",
            f"`{name}` is {span}, but a session is over after at most {session}.",
            f"Shorten `{name}`, or lengthen the session.",
        )


def trials_never_finished(evidence: Evidence) -> Iterator[Finding]:
    end, sessions = evidence.phase.end, list(sessions_of(evidence.pecking))
    wanted = end.trials or end.choices
    ends = {session.end for _, session in sessions} - {"cut"}
    if wanted and end.time and not end.rewards and ends == {"time"} and evidence.plausible:
        probe, best = max(sessions, key=lambda pair: pair[1].trials)
        yield evidence.finding(
            "trials-never-finished",
            "warning",
            f"No bird finishes its {phrases.counted(wanted, 'trial' if end.trials else 'choice')} "
            f"within the limit of {phrases.exact_time(end.time)}: the quickest gets through "
            f"{phrases.counted(best.trials, 'trial')}.",
            "Under [end], allow more time or ask for fewer trials.",
            probe.command(best),
        )


def value_never_reached(evidence: Evidence) -> Iterator[Finding]:
    """Find listed times that never come up, in a variable that takes only that list's values."""
    lists = [s for s in evidence.settings if s.is_a(Duration) and len(set(s.values)) > 2]
    if evidence.crashed or not lists:
        return
    seen = [_values_taken(evidence, variable) for variable in evidence.phase.settings.variables]
    for setting in lists:
        wanted = set(setting.values)
        # A flag's 0 and 1 may be among the times by chance.
        followed = [each for each in seen if each <= wanted and len(each) > 1 and each != {0, 1}]
        if followed and (missing := sorted(wanted.difference(*followed))):
            yield evidence.finding(
                "value-never-reached",
                "warning",
                "No session gets as far as "
                f"{phrases.listed(map(phrases.exact_time, missing), 'or')} "
                f"in `{setting.name}`.",
                f"Lengthen the session, or shorten `{setting.name}`.",
            )


def _values_taken(evidence: Evidence, variable: str) -> set[float]:
    values = np.concatenate([probe.column(variable) for probe in evidence.probes])
    return set(np.unique(values[~np.isnan(values)]).tolist())


def never_lit(run: DryRun) -> Iterator[Finding]:
    """Find the ports that the protocol or the rig file names, and that never come on."""
    if any(evidence.crashed for evidence in run.phases):
        return
    ports, procedure = run.protocol.chamber.ports, run.protocol.phases[0].settings
    if isinstance(procedure, MedPc):
        outputs = procedure.wired_outputs.items()
        wanted = {
            (each.name, COLOURS[each.colour]): f"'{procedure.outputs[str(port)]}' (output {port})"
            for port, each in outputs
            if each.name not in FEEDERS
        }
    else:
        keys = [s.values for evidence in run.phases for s in evidence.settings if s.is_a(Key)]
        names = [
            *ports[len(PORTS) :],
            *(ports[key.bit_length() - 1] for own in keys for key in own),
        ]
        wanted = {(name, ""): f"'{name}'" for name in names if name not in FEEDERS}
    for _, session in sessions_of(run.probes):
        for port, colours in looks_of([session.log]).items():
            for colour in "", *colours:
                wanted.pop((port, colour), None)
        if not wanted:
            return
    yield Finding(
        "never-lit",
        "note" if PROPOSED in run.protocol.file.assumed else "warning",
        f"{phrases.listed(wanted.values())} {'is' if len(wanted) == 1 else 'are'} named, but never "
        "lit, extended or turned on for any bird.",
        "Turn it on where it is meant to be, or take it out of the protocol or the rig file.",
        run.phases[0].coin.command(),
    )
