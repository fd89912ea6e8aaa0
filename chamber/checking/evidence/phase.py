"""What birds did in one phase, and in the whole study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from chamber.analysis.titration.indifference import what_adjusts
from chamber.checking.contingencies.contingency import Contingency
from chamber.checking.contingencies.timeline import STRIDE, Shown, Timeline
from chamber.checking.evidence.probe import Budget, Probe, run_bird, sessions_of
from chamber.checking.evidence.recipe import Recipe
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.evidence.settings import Setting, settings_in
from chamber.checking.findings import Finding, LogDetector, Severity
from chamber.config.errors import InputError
from chamber.procedures.schedule import Schedule
from chamber.protocols.protocol import Phase, Protocol

A_MEAL = 20
"""A bird with this many rewards in a session is not hungry, whatever was planned."""
SHORT = 300
"""Seconds. A session that is over sooner, and with less than a meal, was hardly meant to be."""
_A_TRY = Budget(session=300, seconds=3600)


@dataclass
class Evidence:
    """What birds did in one phase."""

    protocol: Protocol
    phase: Phase
    seed: int
    label: str = ""
    """What the user is told to know it by. It is empty if the protocol has only this phase."""
    awkward: dict[str, Probe] = field(default_factory=dict)
    """Each began afresh in this phase. They are known by their agents' names, or colours."""
    plausible: list[Probe] = field(default_factory=list)
    """Each came through the earlier phases. The protocol's own bird is first."""
    paced: list[Probe] = field(default_factory=list)
    """Each ran one session, at a pace of its own."""
    follow_ups: list[Probe] = field(default_factory=list)
    """Each was sent after a rule that the `paced` left open, and showed more of it."""
    contingencies: list[Contingency] = field(default_factory=list)

    @property
    def probes(self) -> list[Probe]:
        return [*self.plausible, *self.awkward.values(), *self.paced, *self.follow_ups]

    @property
    def traced(self) -> list[Probe]:
        """The birds that the contingencies are measured from."""
        return [*self.paced, self.awkward["silent"], *self.follow_ups]

    @property
    def measured(self) -> list[tuple[Probe, ProbeSession]]:
        """The sessions that the contingencies are measured from, in the timeline's order."""
        return [(probe, each) for probe, each in sessions_of(self.traced) if each.end != "stalled"]

    def timeline(self, shown: Shown | None = None) -> Timeline:
        return Timeline([session.log for _, session in self.measured], shown)

    @property
    def pecking(self) -> list[Probe]:
        """The birds that keep pecking."""
        awkward = [s for name, s in self.awkward.items() if name not in ("silent", "quitting")]
        return [*self.plausible, *awkward]

    @property
    def coin(self) -> Probe:
        """The coin-flipper, who samples all that is offered. It always runs."""
        return self.awkward["random"]

    @property
    def crashed(self) -> bool:
        return any(probe.error for probe in self.probes)

    @property
    def takes_no_response(self) -> bool:
        """Whether this is a program that offers no key, so that all birds fare alike."""
        coin = self.awkward.get("random")
        return bool(
            self.phase.end.program and coin and not any(s.peck_count for s in coin.sessions)
        )

    @property
    def ignores_the_bird(self) -> bool:
        """Whether it takes no response, and the silent bird's whole session stands for any."""
        silent = self.awkward["silent"]
        pairs = zip(self.coin.sessions, silent.sessions, strict=False)
        return self.takes_no_response and silent.ended and all(a.begins_like(b) for a, b in pairs)

    @property
    def tick(self) -> float:
        return self.protocol.chamber.resolution

    @cached_property
    def settings(self) -> list[Setting]:
        return settings_in(self.phase.settings)

    def logs(self, variable: str) -> bool:
        return variable in self.phase.settings.variables

    @property
    def titrates(self) -> bool:
        return self.logs("adjusting")

    @cached_property
    def offers_choices(self) -> bool:
        """Whether the coin-flipper ever pecked to some effect while it had more than one key."""
        return bool(self.coin.sessions) and not self.coin.pecks["forced"].all()

    @property
    def adjusts(self) -> str | None:
        """What a titration adjusts: "delay" or "amount"."""
        measured = what_adjusts(self.coin.run.trials) if self.coin.sessions else None
        return self.phase.roles.adjusts or measured

    def goes_hungry(self, probe: Probe) -> bool:
        """Whether most of its later sessions bring next to nothing, or far less than planned."""
        lean = [s.ended and s.rewards < self._enough(s) for s in probe.later]
        return 2 * sum(lean) > len(lean)

    def feeds(self, probe: Probe) -> bool:
        return any(s.ended and s.rewards for s in probe.later) and not self.goes_hungry(probe)

    @property
    def well_fed_by_waiting(self) -> list[Probe]:
        """The silent and the slow bird, if they are well fed, as in omission training."""
        patient = (self.awkward.get(name) for name in ("silent", "slow"))
        return [probe for probe in patient if probe and self.feeds(probe)]

    def _enough(self, session: ProbeSession) -> float:
        """Return the fewest rewards that could be meant, allowing for a lean interval schedule."""
        end, time = self.phase.end, session.duration
        if session.end == "idle" and time < SHORT:
            return A_MEAL
        counts = [count for count in (end.rewards, end.trials, end.choices) if count]
        next_to_nothing = min(5, time / 600, *(count / 4 for count in counts))
        schedules = [s.value for s in self.settings if isinstance(s.value, Schedule)]
        timed = [each.mean for each in schedules if each.kind.endswith(("I", "T")) and each.mean]
        planned = min(end.rewards or 0, time / max(timed) if timed else inf)
        return max(next_to_nothing, min(planned / 4, A_MEAL))

    def recipe(self, agent: str = "", changes: Mapping[str, Any] = {}, offset: int = 0) -> Recipe:
        return Recipe(self.protocol, self.seed + offset, agent, changes, self.phase.name)

    def bird(self, agent: str, offset: int = 0, **given: object) -> Recipe:
        """Return the recipe for an agent with these settings of its own."""
        return self.recipe(agent, {f"agent.{name}": each for name, each in given.items()}, offset)

    def try_with(self, setting: Setting, value: object) -> Probe | None:
        """Run a bird's first session with another value, to show what a setting does."""
        try:
            recipe = self.recipe("random", {f"settings.{setting.name}": value})
            (probe,) = run_bird("", recipe, _A_TRY)
        except InputError:  # the protocol does not allow it
            return None
        return None if probe.error else probe

    def judge(self, probe: Probe | None, detector: LogDetector) -> Iterator[Finding]:
        """Run a detector on one bird's logs, and give its findings the command that writes them."""
        if probe and probe.sessions:
            for fault in detector(probe.run, probe.bird):
                found = self.finding(
                    fault.name, fault.severity, fault.problem, fault.change, probe.command()
                )
                yield replace(found, session=fault.session, time=fault.time)

    def finding(
        self, name: str, severity: Severity, problem: str, change: str, command: str = ""
    ) -> Finding:
        """Make a finding in this phase. With no `command`, any bird shows it."""
        phases = (self.label,) if self.label else ()
        return Finding(name, severity, problem, change, command or self.recipe().command(1), phases)

    def measured_finding(
        self, name: str, severity: Severity, problem: str, change: str, moment: int | None = None
    ) -> Finding:
        """Make a finding that the timeline shows, at this `moment` or else in its first session."""
        place, milliseconds = divmod(moment or 0, STRIDE)
        probe, session = self.measured[place]
        found = self.finding(name, severity, problem, change, probe.command(session))
        return replace(found, time=None if moment is None else milliseconds / 1000)


@dataclass
class DryRun:
    protocol: Protocol
    seed: int
    phases: list[Evidence]
    birds: list[list[Probe]]
    """Each plausible bird's way through the study, as far as it went."""

    @property
    def probes(self) -> list[Probe]:
        return [probe for evidence in self.phases for probe in evidence.probes]

    def sessions_needed(self, bird: list[Probe]) -> list[int]:
        """Return each phase's planned sessions, or the fewest that its stability rule allows."""
        took = {probe.phase: len(probe.sessions) for probe in bird}
        return [
            phase.until.sessions or max(took.get(phase.name, 0), phase.until.min_sessions)
            for phase in self.protocol.phases
        ]

    def command(self, sessions: int | None = None) -> str:
        """Return the line that runs the protocol's own bird."""
        return Recipe(self.protocol, self.seed).command(sessions)

    @cached_property
    def food_unit(self) -> str:
        """Seconds, if each reward's amount is the time for which the hopper is up."""
        for evidence in self.phases:
            for session in evidence.coin.sessions[:1]:
                _, seconds, amounts = session.feeds
                if np.any(np.abs(seconds - amounts)[:-1] > evidence.tick):
                    return "units"
        return "s"
