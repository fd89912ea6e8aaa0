"""Food that nobody could have meant, whatever the protocol's `[limits]`."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

import numpy as np

from chamber.checking import phrases
from chamber.checking.evidence.phase import A_MEAL, SHORT, Evidence
from chamber.checking.evidence.probe import Probe, sessions_of
from chamber.checking.evidence.settings import Setting
from chamber.checking.findings import Finding
from chamber.config.units import Probability
from chamber.controllers.med_pc import MedPc
from chamber.controllers.medstate.findings import may_give
from chamber.core.events import REWARD
from chamber.io.rig.wiring import FEEDERS
from chamber.procedures.curve import Curve
from chamber.procedures.schedule import Schedule

BRIEFEST, LONGEST = 0.5, 30.0
"""Seconds for which a hopper may be up."""
_NO_FEEDER = 'No output in the rig file gives food. If one should, name it "hopper" or "pellet".'


def odd_hopper_time(evidence: Evidence) -> Iterator[Finding]:
    """Find a hopper that is up too long or too briefly, unless food has an amount of its own."""
    long, brief, count = [], [], 0
    for probe, session in sessions_of([*evidence.plausible, evidence.coin]):
        _, seconds, amounts = session.feeds
        if len(seconds) == 1 and session.end == "program":
            continue  # access until the program stops, as to a sipper
        timed = (np.abs(seconds - amounts) <= evidence.tick) & (seconds > 0)
        timed[-1:] = False  # a program's stop may cut the last one short
        long += [(each, probe, session) for each in seconds[seconds > LONGEST]]
        brief += [(each, probe, session) for each in seconds[timed & (amounts < BRIEFEST)]]
        count += len(seconds)
    units = 'A bare number is seconds: write "3 s" or "3000 ms".'
    if evidence.phase.end.program:
        units = "3\" is seconds, and 3' is minutes."
    pellets = ' If it works a pellet dispenser, add accept=["odd-hopper-time"].'
    for found, effect, more in [
        (long, "long enough to sate a bird", ""),
        (brief, "too briefly for a bird to eat", pellets),
    ]:
        # A titration's amount may go anywhere, but then its standard does not.
        if found and not (evidence.titrates and len(found) < 0.9 * count):
            time, probe, session = max(found, key=lambda each: each[0])
            finding = evidence.finding(
                "odd-hopper-time",
                "warning",
                f"The hopper stays up for {phrases.exact_time(round(time, 3))} at a time, "
                f"{effect}.",
                f"Is the unit right? {units}{more}",
                probe.command(session),
            )
            log = session.events
            yield replace(finding, time=float(log.time[log.event == REWARD][0]))


def session_too_short(evidence: Evidence) -> Iterator[Finding]:
    sessions, end = list(sessions_of(evidence.plausible)), evidence.phase.end
    if not sessions or _is_extinction(evidence):
        return
    probe, longest = max(sessions, key=lambda pair: pair[1].duration)
    most = max(session.rewards for _, session in sessions)
    by_clock = all(session.end in ("time", "program") for _, session in sessions)
    if by_clock and longest.duration < SHORT and most < A_MEAL:
        change = (
            "Check the sum that stops the program: a minute is "
            f"{phrases.counted(60 / evidence.tick, 'tick')}, or 1'."
        )
        if end.time and longest.end == "time":
            name = "operator.stop" if end.program else "end.time"
            change = (
                f"Is the unit of `{name}` right? A bare number is seconds: for minutes, write "
                f'"{end.time:g} min".'
            )
        yield evidence.finding(
            "session-too-short",
            "warning",
            f"A session is over within {phrases.time(longest.duration)} for every plausible bird, "
            f"with at most {phrases.counted(most, 'reward')}.",
            change,
            probe.command(longest),
        )


def too_few_rewards(evidence: Evidence) -> Iterator[Finding]:
    birds, end = evidence.plausible, evidence.phase.end
    if evidence.protocol.file.limits.food[0] or not birds:
        return  # the protocol says what is too little
    if evidence.well_fed_by_waiting:
        return  # the models just keep pecking, as the forecast says
    hungry = [each for each in birds if evidence.goes_hungry(each) and not _is_sated(each)]
    # One model may slip through by luck, and so most are enough if chance fares no better.
    is_most = len(hungry) > len(birds) / 2 and (
        evidence.goes_hungry(evidence.coin) or all(e.sessions[-1].end == "idle" for e in hungry)
    )
    if not (len(hungry) == len(birds) or is_most) or _is_extinction(evidence):
        return
    probe = max(hungry, key=lambda each: median(s.rewards for s in each.later))
    session = sorted(probe.later, key=lambda each: each.rewards)[len(probe.later) // 2]
    earned = phrases.counted(session.rewards, "reward")
    if end.rewards:
        earned += f" of {end.rewards}"
    change = _no_feeder(evidence) or (
        "Check the units of the times, and what the procedure asks for before it feeds."
        + _long_times(evidence)
    )
    if session.end == "idle" and end.idle:
        change += f" Is `end.idle` too short? A pause of {end.idle:g} s ends the session."
    elif not any(each.rewards for _, each in sessions_of(evidence.probes)):
        how = "put extinction = true in the phase, or at the top of the protocol"
        if end.program:
            how = "put extinction = true under [protocol] in the rig file"
        change += f" If no food is meant, {how}."
    yield evidence.finding(
        "too-few-rewards",
        "note" if change.startswith(_NO_FEEDER) else "warning",
        f"{len(hungry)} of {phrases.counted(len(birds), 'plausible bird')} go hungry: the best fed "
        f"of them typically gets {earned}, in a session of {phrases.time(session.duration)}.",
        change,
        probe.command(session),
    )


def _no_feeder(evidence: Evidence) -> str:
    """Return what to change, if a program cannot feed because of its rig file."""
    if not isinstance(settings := evidence.phase.settings, MedPc):
        return ""
    feeders = [port for port, each in settings.wired_outputs.items() if each.name in FEEDERS]
    if not feeders:
        return _NO_FEEDER
    if any(may_give(settings.parsed, port, "ON", "LOCKON") for port in feeders):
        return ""
    return (
        f"The rig file feeds by output {phrases.listed(map(str, feeders), 'or')}, which the "
        "program never turns on: mend the number under [outputs]."
    )


def _long_times(evidence: Evidence) -> str:
    """Return a sentence that names the times which may be minutes for seconds."""
    times = [(s.name, max(s.values, default=0)) for s in evidence.settings if s.is_time]
    long = [f"`{name}` is {phrases.exact_time(time)}" for name, time in times if time >= 60]
    return f" Here {phrases.listed(long)}." if long else ""


def _is_sated(probe: Probe) -> bool:
    """Whether its rewards are few because they are long, which `odd_hopper_time` reports."""
    seconds = np.concatenate([[], *(session.feeds.seconds for session in probe.later)])
    return bool(len(seconds) and np.median(seconds) > LONGEST)


def _is_extinction(evidence: Evidence) -> bool:
    """Whether no bird is ever fed, and the protocol or a setting says that this is meant."""
    if any(session.rewards for _, session in sessions_of(evidence.probes)):
        return False
    return evidence.phase.extinction or any(_withholds_food(s, evidence) for s in evidence.settings)


def _withholds_food(setting: Setting, evidence: Evidence) -> bool:
    """Whether it is an EXT schedule, a chance of 0, or a switch whose other way brings food."""
    if any(isinstance(each, Schedule) and each.kind == "EXT" for each in setting.values):
        return True
    if setting.is_a(Probability):
        chances = [p for _, p in setting.value] if setting.is_a(Curve) else setting.values
        return not (any(chances) or setting.left_off)
    if isinstance(setting.value, bool) or (setting.value == 0 and not setting.left_off):
        probe = evidence.try_with(setting, type(setting.value)(not setting.value))
        return bool(probe and probe.sessions[0].rewards)
    return False
