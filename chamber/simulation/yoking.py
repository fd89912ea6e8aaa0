"""Gives a yoked bird's schedules the intervals that its partner obtained."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from chamber.config.errors import InputError, near_miss
from chamber.core.events import REWARD, REWARD_END, SESSION_START
from chamber.io.columns import EventColumns
from chamber.procedures.schedule import schedules_in
from chamber.protocols.file import BirdTable
from chamber.simulation.engine import Outcome
from chamber.simulation.subject import Partner, Subject

Step = Callable[[Subject], Outcome]
"""Runs a bird's next session or sessions."""


def yoke(subject: Subject, step: Step) -> None:
    """Get the bird's yoked schedules ready for its next session, and for that one alone.

    A bird's chances go by its name, so the partner that is run here does just what it does in the
    run itself. Birds therefore need no order, and a yoked one can be run by itself.
    """
    for schedule in (each for each in schedules_in(subject.procedure) if each.partner):
        if (name := schedule.partner) not in subject.partners:
            subject.partners[name] = _partner(subject, name)
        partner = subject.partners[name]
        while len(partner.intervals) <= subject.done:
            if partner.subject is None or partner.subject.finished:
                raise InputError(
                    f"{subject.about['subject']} is yoked to {name}, who has no session "
                    f"{subject.done + 1}; give the two the same number of sessions"
                )
            outcome = step(partner.subject)
            if outcome.error:
                raise outcome.error
            partner.subject = outcome.subject
            partner.intervals += obtained_intervals(outcome.batch.events)
        schedule.yoke(partner.intervals[subject.done])


def _partner(subject: Subject, name: str) -> Partner:
    plan, protocol = subject.plan, subject.plan.protocol
    if name not in protocol.file.birds:
        raise InputError(
            f"{protocol.locate(('birds',))}: a schedule is yoked to '{name}', so [birds] needs a "
            f'row for it: one with its own schedule, or {name} = {{ logs = "its/folder" }}'
        )
    if (row := protocol.file.birds[name]).logs:
        return Partner(None, _read_intervals(name, row))
    protocol = protocol.for_bird(name)
    own = replace(plan, protocol=protocol, record="events", hidden=False)
    return Partner(Subject(own, plan.agents.get(name) or protocol.agents()[0], 1), [])


def _read_intervals(name: str, row: BirdTable) -> list[list[float]]:
    from chamber.io.read import read
    from chamber.io.tables import event_columns

    events = read(row.logs, row.rig or None).events
    subjects = list(events["subject"].unique())
    if name not in subjects and len(subjects) > 1:
        raise InputError(f"{row.logs}: has no subject '{name}'; {near_miss(name, subjects)}")
    own = events[events["subject"] == name] if name in subjects else events
    if not (own["event"] == "reward").any():
        raise InputError(f"{row.logs}: has no reward of '{name}' to yoke to; is a `rig` needed?")
    return obtained_intervals(event_columns(own))


def obtained_intervals(events: EventColumns) -> list[list[float]]:
    """List each session's seconds to each reward, from its start or from the last food's end."""
    rows = np.isin(events.event, [SESSION_START, REWARD, REWARD_END])
    sessions: list[list[float]] = []
    since = 0.0
    for event, time in zip(events.event[rows].tolist(), events.time[rows].tolist(), strict=True):
        if event == SESSION_START:
            sessions.append([])
        elif event == REWARD:
            sessions[-1].append(time - since)
        since = time
    return sessions
