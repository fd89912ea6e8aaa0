"""`audit` passes sessions that kept to their protocol, and names what went wrong in the others."""

import json

import pytest

import chamber

CHOICE = {
    "procedure": "concurrent",
    "settings": {"left": "VI 20 s", "right": "VI 60 s", "changeover_delay": 2},
    "end": {"time": "40 min"},
}
RIG = """[data]
layout = "time.code"
array = "A"
unit = "10 ms"
codes = { 020 = "session_end", 120 = "peck left", 130 = "peck right", 540 = "reward left", 640 = "reward right" }
"""


def sessions(protocol, agent="stay-switch", **changes):
    protocol = chamber.protocol(protocol, changes)
    return chamber.simulate(protocol, agent, sessions=1, birds=2, seed=1, engine="simpy")


def faults(audited):
    return [[name for name, _ in session.faults] for session in audited.sessions]


@pytest.mark.parametrize(
    "name", ["fixed-interval", "chained-vi-fi", "autoshaping-8s", "go-no-go", "delayed-matching"]
)
def test_a_protocols_own_sessions_pass(name):
    audited = chamber.audit(sessions(name, "pigeon"), name)
    assert audited.ok, audited


@pytest.mark.parametrize(
    ("agent", "changes", "expected"),
    [
        ("stay-switch", {}, set()),
        ("stay-switch", {"left": "VI 60 s", "right": "VI 20 s"}, {"wrong-program"}),
        ("stay-switch", {"changeover_delay": 0}, {"wrong-program"}),
        ("stay-switch", {"left": "EXT"}, {"never-pays"}),
        ("stay-switch", {"end.time": "25 min"}, {"cut-short"}),
        ("always-left", {}, {"dead-key"}),
    ],
)
def test_a_fault_is_named(agent, changes, expected):
    audited = chamber.audit(sessions(CHOICE, agent, **changes), CHOICE)
    assert list(map(set, faults(audited))) == [expected] * 2, audited


def test_a_session_is_held_to_the_phase_that_it_fits():
    table = {"procedure": "single-key", "end": {"rewards": 20, "time": "20 min"}}
    phases = [{"name": each, "settings": {"schedule": each}} for each in ("FR 5", "FR 10")]
    for ratio, phase in (10, "FR 10"), (11, None):
        logs = sessions(table | {"settings": {"schedule": f"FR {ratio}"}})
        row = chamber.audit(logs, table | {"phases": phases}).table.iloc[0]
        assert (row.phase if row.ok else None, f"FR {ratio}" in row.contingencies) == (phase, True)


@pytest.mark.parametrize(("left", "right", "status"), [(225, 25, 0), (25, 225, 1)])
def test_a_real_session(left, right, status, rig_data, cli, tmp_path):
    """Its header names the program japede_L_225_225_225_R_25_25_25."""
    (tmp_path / "rig.toml").write_text(RIG)
    (tmp_path / "meant.toml").write_text(
        f"""procedure = "concurrent"
        end.time = "60 min"
        settings = {{ left = "RI {left} s", right = "RI {right} s", changeover_delay = 0 }}"""
    )
    file = str(rig_data / "jape_p138_s141_japede")
    result = cli("audit", file, "--against", "meant.toml", "--rig", "rig.toml", "--json")
    assert result.returncode == status, result.stderr
    (session,) = json.loads(result.stdout)
    (rule,) = [each for each in session["contingencies"] if each["port"] == "right"]
    assert (rule["kind"], rule["value"]) == ("VI", pytest.approx(25, rel=0.25))


def test_logs_of_other_keys_are_refused():
    logs = sessions(CHOICE | {"end": {"time": 60}})
    renamed = CHOICE | {"chamber": {"left": "near", "right": "far"}}
    with pytest.raises(chamber.InputError, match="the same names"):
        chamber.audit(logs, renamed)
