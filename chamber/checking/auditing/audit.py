"""`chamber.audit`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from chamber.checking import phrases
from chamber.checking.auditing.faults import Expected
from chamber.checking.auditing.schedules import Fault
from chamber.checking.contingencies.contingency import UNCLEAR, Contingency
from chamber.checking.contingencies.rules import Rule, rules
from chamber.checking.contingencies.timeline import FOOD, Log, logs_of
from chamber.checking.evidence.paced import measured_phase
from chamber.checking.evidence.phase import Evidence
from chamber.config.errors import InputError
from chamber.config.progress import progress
from chamber.core.events import PECK
from chamber.io.find import Paths
from chamber.io.header import Header
from chamber.io.read import read
from chamber.io.run import Run
from chamber.protocols.protocol import (
    Phase,
    Protocol,
    ProtocolLike,
    is_program,
    protocol as load_protocol,
)

SEED = 1
STEPS = 100_000
"""That the birds may take, to measure each phase."""
MOST_RULES, MOST_DOUBTS = 4, 2
"""On one session's line."""


@dataclass(frozen=True)
class Session:
    """One session's verdict."""

    subject: str
    session: int
    phase: str
    """The phase that it fits best, if the protocol has several."""
    minutes: float
    rewards: int
    contingencies: list[Contingency]
    faults: list[Fault]
    doubts: list[str]
    """The gross errors that it cannot rule out."""

    @property
    def ok(self) -> bool:
        """Whether no fault was found. It may still leave `doubts`."""
        return not self.faults

    @property
    def measured(self) -> str:
        said = [_briefly(each, self.contingencies) for each in self.contingencies if _feeds(each)]
        said[MOST_RULES:] = [f"{len(said) - MOST_RULES} more"] * (len(said) > MOST_RULES)
        totals = f"{self.minutes:.3g} min, {phrases.counted(self.rewards, 'reward')}"
        return "; ".join([totals, *said])

    def __str__(self) -> str:
        name = f"{self.subject}, session {self.session}" + f" ('{self.phase}')" * bool(self.phase)
        faults = "".join(f"FAULT {name}: {problem}. " for name, problem in self.faults)
        doubts = "".join(f"UNSURE: {doubt}. " for doubt in self.doubts[:MOST_DOUBTS])
        return f"{name}: {faults or doubts or 'ok. '}{self.measured}."

    def as_dict(self) -> dict[str, Any]:
        names = "subject", "session", "phase", "ok", "minutes", "rewards"
        return {name: getattr(self, name) for name in names} | {
            "faults": [{"name": name, "problem": problem} for name, problem in self.faults],
            "doubts": self.doubts,
            "contingencies": [each.as_dict() for each in self.contingencies],
        }


@dataclass(frozen=True, repr=False)
class Audited:
    """What `audit` found. Print it to read it."""

    sessions: list[Session]

    @property
    def ok(self) -> bool:
        return all(session.ok for session in self.sessions)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each session."""
        rows = [
            each.as_dict()
            | {"faults": ", ".join(dict(each.faults)), "doubts": "; ".join(each.doubts)}
            | {"contingencies": each.measured}
            for each in self.sessions
        ]
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return "\n".join(map(str, self.sessions))


def audit(
    logs: Paths | Run,
    against: ProtocolLike,
    *,
    rig: str | Path | None = None,
    skip_damaged: bool = False,
) -> Audited:
    """Say whether the rig did, in each session, what a protocol or Med-PC program does.

    The `rig` file says what the logs' codes mean and, for a program, what its ports are. A session
    is held to the phase that its log names, or else to the one that it fits best.
    """
    protocol = load_protocol(against, rig=rig if is_program(against) else None)
    run = logs if isinstance(logs, Run) else read(logs, rig, skip_damaged)
    if run.starting_rig:
        raise InputError("Med-PC files need a rig file that says what their codes mean")
    for lacking in {kind for header in run.headers for kind in header.get("unrecorded", [])}:
        raise InputError(f"the logs record no {lacking}: give them a code in the rig file")
    real = logs_of(run)
    pecked = {log.ports[key] for log, _ in real for key in set(log.key[log.event == PECK].tolist())}
    if pecked and pecked.isdisjoint(keys := list(protocol.chamber.named_keys)):
        raise InputError(
            f"the logs' keys are {phrases.listed(sorted(pecked))}, but those of {protocol.name} "
            f"are {phrases.listed(keys)}: give them the same names in the rig file"
        )

    @cache
    def expected(design: Protocol, place: int) -> Expected:
        return Expected(_measured(design, design.phases[place]), real)

    sessions = []
    with progress("Auditing", len(real)) as advance:
        for header, log in zip(run.headers, real, strict=True):
            tried = (_held(header, log, expected(*each)) for each in _phases(protocol, header))
            sessions.append(_best(tried))
            advance(1)
    return Audited(sessions)


def _measured(design: Protocol, phase: Phase) -> Evidence:
    evidence = measured_phase(design, phase, SEED, STEPS)
    evidence.label = phase.name * (len(design.phases) > 1)
    for probe in (probe for probe in evidence.probes if probe.error):
        raise InputError(
            f"{design.name}: fails with {probe.bird}, so check it first: {probe.error}"
        )
    return evidence


def _phases(protocol: Protocol, header: Header) -> Iterator[tuple[Protocol, int]]:
    """Yield the phases that a session may be of, each as a design and a place in it."""
    own = protocol.birds.get(header["subject"])
    for design in [own] if own else protocol.birds.values() or [protocol]:
        places = {phase.name: place for place, phase in enumerate(design.phases)}
        named = places.get(header.get("phase") or "")
        yield from ((design, place) for place in (places.values() if named is None else [named]))


def _best(tried: Iterator[Session]) -> Session:
    best = next(tried)
    while (best.faults or best.doubts) and (other := next(tried, None)):
        best = min(best, other, key=lambda each: (len(each.faults), len(each.doubts)))
    return best


def _held(header: Header, log: Log, expected: Expected) -> Session:
    timeline = expected.timeline(log)
    measured = rules(timeline, apart=False)
    minutes, verdict = float(timeline.ends[0]) / 60_000, expected.judge(timeline, measured)
    name = header["subject"], header["session"], expected.label
    measured = [e for e in measured if e.port or e.stimulus not in expected.told_apart]
    measured = list(map(expected.as_known, measured))
    return Session(*name, minutes, len(timeline.food), measured, *verdict)


def _feeds(found: Contingency) -> bool:
    return found.aspect.startswith(FOOD) or (isinstance(found, Rule) and found.aspect == "change")


def _briefly(found: Contingency, others: list[Contingency]) -> str:
    said = found.text
    if isinstance(found, Rule):
        said = f"{found.port} {UNCLEAR if found.kind == UNCLEAR else found.fit.text}"
        said += f" with a delay of {found.lag / 1000:g} s" * bool(found.lag)
        said += " (no food)" * (found.aspect != FOOD)
    is_alone = len({each.stimulus for each in others if _feeds(each)}) == 1
    return said if is_alone else f"while {found.stimulus}, {said}"
