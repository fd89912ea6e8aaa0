"""What `check` says of a program's saved variables, from its probes' traced sessions."""

from collections.abc import Iterable

from chamber.checking.evidence.probe import Probe, sessions_of
from chamber.checking.evidence.session import ProbeSession
from chamber.checking.saved.account import Account, Traced
from chamber.checking.saved.words import INDEX, WORKING, described
from chamber.controllers.med_pc import MedPc

ABSENT = "not saved"

_latest: dict[tuple[ProbeSession, ...], Account] = {}


def account_of(probes: Iterable[Probe]) -> Account | None:
    """Return what the program wrote, or None if no session was traced and saved."""
    traced = [(probe, each) for probe, each in sessions_of(list(probes)) if _is_traced(each)]
    settings = traced[0][0].plan.protocol.phases[0].settings if traced else None
    if not isinstance(settings, MedPc):
        return None
    sessions = tuple(session for _, session in traced)
    if sessions not in _latest:  # one check asks for its findings, its words and its differences
        records = [each.batch.records[0] for each in sessions]
        _latest.clear()
        _latest[sessions] = Account(
            settings.parsed, settings, [Traced(e.trace, e.saved) for e in records]
        )
    return _latest[sessions]


def _is_traced(session: ProbeSession) -> bool:
    return any(each.trace and each.saved for each in session.batch.records)


def holdings(probes: Iterable[Probe]) -> dict[str, str]:
    """Return what each saved variable holds, by its name: "C(1)", "B" or "A code .12"."""
    account = account_of(probes)
    return described(account) if account else {}


def differences(old: Iterable[Probe], new: Iterable[Probe]) -> list[tuple[str, str, str]]:
    """Return each variable that two programs fill differently, with what it was and now is."""
    was, now = holdings(old), holdings(new)
    if not (was and now):
        return []
    pairs = ((name, was.get(name, ABSENT), now.get(name, ABSENT)) for name in sorted(was | now))
    return [pair for pair in pairs if pair[1] != pair[2] and _is_telling(*pair[1:])]


def _is_telling(*sides: str) -> bool:
    """Whether a change is more than one in the program's own scratch values."""
    return {WORKING, INDEX}.isdisjoint(sides) or any(each.startswith("counts") for each in sides)
