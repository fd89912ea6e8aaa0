import pytest

from chamber.checking.evidence import paced


@pytest.fixture
def one_round(monkeypatch):
    """Measure the rules from one session at each pace, where their precision is not the point."""
    monkeypatch.setattr(paced, "ROUNDS", (1,))
