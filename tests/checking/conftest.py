import pytest

from chamber.checking.auditing import audit
from chamber.checking.evidence import paced, plausible
from chamber.checking.evidence.probe import Budget


@pytest.fixture
def one_round(monkeypatch):
    """Run one short session at each pace, where the rules' precision is not the point."""
    monkeypatch.setattr(paced, "ROUNDS", (1,))
    monkeypatch.setattr(paced, "ONE_SESSION", Budget(session=1500, seconds=3600))
    monkeypatch.setattr(paced, "A_FOLLOW_UP", 500)
    monkeypatch.setattr(plausible, "OWN_MODEL", 10_000)


@pytest.fixture
def rough_audit(monkeypatch):
    """Measure the protocol no more closely than a gross fault needs."""
    monkeypatch.setattr(audit, "STEPS", 10_000)
