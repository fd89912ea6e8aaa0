"""`audit` passes sessions that kept to their protocol, and names what went wrong in the others."""

import json
import re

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
[data.codes]
020 = "session_end"
120 = "peck left"
130 = "peck right"
540 = "reward left"
640 = "reward right"
"""


def sessions(protocol, agent="stay-switch", bird="P1", **changes):
    protocol = chamber.protocol(protocol, changes)
    return chamber.simulate(protocol, agent, sessions=1, birds=[bird], seed=1, engine="simpy")


@pytest.mark.parametrize("name", ["fixed-interval", "autoshaping-8s", "go-no-go"])
def test_a_protocols_own_sessions_pass(name):
    audited = chamber.audit(sessions(name, "pigeon"), name)
    assert audited.ok, audited


def two_ratios(*ratios):
    """A ratio on the top key tells which side pays, and an error brings a timeout."""
    pick = [{"on": "$good", "food": 3, "to": "end"}, {"on": "any", "to": "timeout"}]
    stages = {
        "count": {"lit": {"top": "white"}, "on": "top", "schedule": "$need", "to": "pick"},
        "pick": {"lit": {"left": "white", "right": "white"}, "choice": True, "when": pick},
        "timeout": {"after": 60, "to": "end"},
    }
    rows = {"need": [f"FR {each}" for each in ratios], "good": ["left", "right"], "copies": [5, 5]}
    settings = {"iti": 1, "lists": {"kinds": rows}, "stages": stages}
    return {"procedure": "stages", "end": {"trials": 60, "time": "90 min"}, "settings": settings}


class Counting(chamber.Agent):
    """Goes left after a short ratio, and right after a long one."""

    pecks: int = chamber.state(0)

    def pecked(self, view, key):
        self.pecks = self.pecks + 1 if key == chamber.TOP else 0

    def weights(self, view, out):
        out[chamber.LEFT if self.pecks < 20 else chamber.RIGHT] = 1.0


def test_an_animal_that_has_learnt_to_avoid_timeouts_passes():
    run = sessions(two_ratios(5, 50), Counting(lapse=0.1))
    assert run.sessions["rewards"][0] > 50
    assert (audited := chamber.audit(run, two_ratios(5, 50))).ok, audited


def test_two_ratios_are_not_taken_for_their_divisor_with_a_chance():
    (session,) = chamber.audit(sessions(two_ratios(35, 50), "random"), two_ratios(35, 50)).sessions
    assert [each.kind for each in session.contingencies if each.port == "top"] == ["unclear"]


def test_each_fault_is_named(tmp_path):
    cases = {
        "sound": ("stay-switch", {}, set()),
        "swapped": ("stay-switch", {"left": "VI 60 s", "right": "VI 20 s"}, {"wrong-program"}),
        "no-delay": ("stay-switch", {"changeover_delay": 0}, {"wrong-program"}),
        "unpaid": ("stay-switch", {"left": "EXT"}, {"never-pays"}),
        "short": ("stay-switch", {"end.time": "25 min"}, {"cut-short"}),
        "long": ("stay-switch", {"end.time": "50 min"}, {"wrong-program"}),
        "generous": ("stay-switch", {"hopper": 4}, {"wrong-program"}),
        "one-sided": ("always-left", {}, {"dead-key"}),
    }
    for bird, (agent, changes, _) in cases.items():
        sessions(CHOICE, agent, bird, **changes).save(tmp_path)
    audited = chamber.audit(tmp_path, CHOICE)
    found = {each.subject: {name for name, _ in each.faults} for each in audited.sessions}
    assert found == {bird: expected for bird, (_, _, expected) in cases.items()}, audited


def test_a_session_is_held_to_the_phase_that_it_fits():
    table = {"procedure": "single-key", "end": {"rewards": 20, "time": "20 min"}}
    phases = [{"name": each, "settings": {"schedule": each}} for each in ("FR 5", "FR 10")]
    for ratio, phase in (10, "FR 10"), (11, None):
        logs = sessions(table | {"settings": {"schedule": f"FR {ratio}"}})
        row = chamber.audit(logs, table | {"phases": phases}).table.iloc[0]
        assert (row.phase if row.ok else None, f"FR {ratio}" in row.contingencies) == (phase, True)


def test_a_wrong_delay_is_found_though_the_iti_looks_the_same():
    def delayed(seconds):
        stages = {
            "peck": {"lit": {"top": "white"}, "on": "top", "to": "delay"},
            "delay": {"after": seconds, "food": 3, "to": "end"},
        }
        settings = {"stages": stages, "iti": 10}
        return {"procedure": "stages", "settings": settings, "end": {"trials": 15}}

    assert chamber.audit(sessions(delayed(4), "random"), delayed(4)).ok
    assert "lasted 8 s" in str(chamber.audit(sessions(delayed(8), "random"), delayed(4)))


def test_a_real_session_fails_under_another_program(rig_data, cli, tmp_path):
    """Its header names the program japede_L_225_225_225_R_25_25_25."""
    (tmp_path / "rig.toml").write_text(RIG)
    (tmp_path / "meant.toml").write_text(
        """procedure = "concurrent"
        end.time = "60 min"
        settings = { left = "RI 10 s", right = "RI 25 s", changeover_delay = 0 }"""
    )
    file = str(rig_data / "jape_p138_s141_japede")
    result = cli("audit", file, "--against", "meant.toml", "--rig", "rig.toml", "--json")
    assert result.returncode == 1, result.stderr
    (session,) = json.loads(result.stdout)
    assert [each["problem"].split()[0] for each in session["faults"]] == ["left"]
    (rule,) = [each for each in session["contingencies"] if each["port"] == "right"]
    assert (rule["kind"], rule["value"]) == ("VI", pytest.approx(25, rel=0.25))


def test_logs_of_other_keys_are_refused():
    logs = sessions(CHOICE | {"end": {"time": 60}})
    renamed = CHOICE | {"chamber": {"left": "near", "right": "far"}}
    with pytest.raises(chamber.InputError, match="the same names"):
        chamber.audit(logs, renamed)


def test_a_session_that_cannot_rule_out_a_gross_error_is_not_passed():
    """Herrnstein's (1961) pairs give the same food overall, so only the keys' shares differ."""
    even = CHOICE | {"settings": {"left": "VI 180 s", "right": "VI 180 s"}}
    even["end"] = {"rewards": 40, "time": "90 min"}
    uneven = chamber.protocol(even, {"left": "VI 540 s", "right": "VI 108 s"})
    logs = chamber.simulate(uneven, "stay-switch", sessions=8, seed=1, engine="simpy")
    lines = str(chamber.audit(logs, even)).splitlines()
    assert all(re.search("(UNSURE|FAULT wrong-program): left", line) for line in lines), lines


def test_a_long_drl_is_held_to_its_pause():
    table = {"procedure": "single-key", "settings": {"schedule": "DRL 72 s"}}
    table["end"] = {"time": "60 min"}

    def audited(schedule, least, most):
        changes = {"schedule": schedule, "agent.name": "paced"}
        changes |= {"agent.least": least, "agent.most": most}
        (session,) = chamber.audit(sessions(table, None, **changes), table).sessions
        return [name for name, _ in session.faults], len(session.doubts)

    assert audited("DRL 72 s", 50, 100) == ([], 0)
    assert audited("DRL 80 s", 50, 100) == (["wrong-program"], 0)
    assert audited("EXT", 50, 100) == (["never-pays"], 0)
    assert audited("EXT", 1, 10) == ([], 1)  # no pause was long enough to tell


@pytest.mark.usefixtures("rough_audit")
def test_reversed_colours_are_found_and_a_mixed_ratio_is_no_interval():
    def discrimination(plus):
        kinds = {"effort": ["FR 1", "FR 20"], "left": ["red", "blue"], "right": ["blue", "red"]}
        work = {"lit": {"top": "white"}, "on": "top", "schedule": "$effort", "to": "pick"}
        rules = [{"on": plus, "food": 2, "to": "end"}, {"on": "any", "to": "end"}]
        pick = {"lit": {"left": "$left", "right": "$right"}, "choice": True, "when": rules}
        settings = {"lists": {"kind": kinds}, "stages": {"work": work, "pick": pick}, "iti": 10}
        return {"procedure": "stages", "settings": settings, "end": {"trials": 60}}

    logs = chamber.simulate(discrimination("red"), "pigeon", sessions=3, seed=1, engine="simpy")
    sound = chamber.audit(logs, discrimination("red"))
    assert sound.ok and "VI" not in str(sound), sound
    assert not chamber.audit(logs, discrimination("blue")).table.ok.any()


def test_a_rule_that_is_drawn_anew_for_each_session_is_no_fault():
    lists = {"sides": {"each": 1000, "side": ["left", "right"], "order": "random"}}
    work = {"lit": {"left": "white", "right": "white"}, "on": "$side", "food": 3, "to": "end"}
    settings = {"lists": lists, "stages": {"work": work}}
    table = {"procedure": "stages", "settings": settings, "end": {"rewards": 30}}
    (session,) = chamber.audit(sessions(table, "random"), table).sessions
    assert session.ok and session.doubts, session


def one_key(stages, lists=None, **end):
    settings = {"stages": stages, "lists": lists or {}}
    return {"procedure": "stages", "settings": settings, "end": end | {"time": "60 min"}}


def sized(*sizes):
    work = {"lit": {"top": "$colour"}, "on": "top", "schedule": "FR 5", "food": "$size"}
    rows = {"colour": ["red", "green"], "size": list(sizes)}
    return one_key({"work": work | {"to": "end"}}, {"rows": rows}, rewards=20)


def omitted(*copies):
    work = {"lit": {"top": "white"}, "on": "top", "schedule": "FR 5", "to": "$next"}
    ends = {"fed": {"after": 0, "food": 3, "to": "end"}, "black": {"after": 3, "to": "end"}}
    rows = {"next": ["fed", "black"], "copies": list(copies)}
    return one_key({"work": work, **ends}, {"rows": rows}, trials=40)


def tandem(first, second):
    key = {"lit": {"top": "red"}}
    stages = {"first": key | {"on": "top", "schedule": first, "to": "second"}}
    last = {"schedule": second, "food": 3, "to": "end"} | ({} if "T" in second else {"on": "top"})
    return one_key(stages | {"second": key | last}, rewards=20)


@pytest.mark.usefixtures("rough_audit")
@pytest.mark.parametrize(
    ("meant", "run", "said"),
    [
        (sized(1, 7), sized(7, 1), "food after 'top red' lasted 7 s, and not 1 s"),
        (omitted(3, 1), omitted(1, 3), "food came 10 times in 40"),
        (tandem("FR 1", "DRO 4 s"), tandem("FR 1", "FT 4 s"), "each should reset the delay"),
        (tandem("FR 3", "FI 20 s"), tandem("FR 3", "FI 2 s"), "FAULT wrong-program"),
    ],
)
def test_food_of_another_size_chance_or_time_is_found(meant, run, said):
    logs = [sessions(table, "paced", **{"agent.most": 8}) for table in (meant, run)]
    assert ": ok." in str(chamber.audit(logs[0], meant))
    assert said in str(chamber.audit(logs[1], meant))


def commitment(after_a_peck="bound", seconds=4):
    """Ainslie's (1974) trial, in which a peck on green keeps the red key from coming on."""
    late = {
        "after": 15,
        "also_in": sorted({after_a_peck, "gap", "tempt"}),
        "food": seconds,
        "to": "end",
    }
    early = [{"on": "top", "to": after_a_peck}, {"after": 7.5, "to": "gap"}, late]
    stages = {
        "early": {"lit": {"top": "green"}, "when": early},
        after_a_peck: {},
        "gap": {"after": 4.5, "to": "tempt"},
        "tempt": {"lit": {"top": "red"}, "on": "top", "food": 2, "to": "end"},
    }
    settings = {"stages": stages, "period": 19}
    return {"procedure": "stages", "settings": settings, "end": {"trials": 50}}


@pytest.mark.usefixtures("rough_audit")
def test_a_response_is_held_to_what_it_leads_to(tmp_path):
    runs = {"a": commitment(), "b": commitment("gap"), "c": commitment(seconds=2)}
    for bird, table in runs.items():
        sessions(table, "random", bird).save(tmp_path)
    sound, tempted, stinted = str(chamber.audit(tmp_path, commitment())).splitlines()
    assert ": ok." in sound
    assert "while 'top green', top led to 'top red'" in tempted
    assert "top led to food of 2 s, and not 4 s" in stinted


@pytest.mark.usefixtures("rough_audit")
def test_a_little_food_in_a_probe_is_named_as_food():
    def probed(schedule):
        def stage(colour, schedule, to):
            when = [{"on": "top", "schedule": schedule, "food": 2}, {"after": 30, "to": to}]
            return {"lit": {"top": colour}, "when": when}

        rich, probe = stage("red", "FI 3 s", "probe"), stage("green", schedule, "end")
        return one_key({"rich": rich, "probe": probe}, trials=4)

    (session,) = chamber.audit(sessions(probed("FI 25 s"), "random"), probed("EXT")).sessions
    ((_, problem),) = session.faults
    assert re.match(r"food came \d times during 'top green'", problem)
