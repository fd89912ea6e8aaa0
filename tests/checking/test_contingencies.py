"""What `check` measures is what was programmed, and `--against` names what was changed."""

import json
import random

import pytest
from typer.testing import CliRunner

import chamber
from chamber.checking.contingencies.compare import compare
from chamber.checking.contingencies.contingency import Contingency, Measure
from chamber.checking.evidence.paced import measured_phase
from chamber.cli import app

PROGRAM = """\
^Key = 1
^Light = 1
^Feeder = 2
^Marker = 3
VAR_ALIAS Ratio = F
VAR_ALIAS Minutes = M
DIM A = 9999
S.S.1,
S1, 0.01": SET F = 5, M = 10 ---> S2
S2, #START: ON ^Light ---> S3
S3, F#R^Key: OFF ^Light; ON ^Feeder; ADD N; Z1 ---> S4
S4, 3": OFF ^Feeder; ON ^Light ---> S3
S.S.2,
S1, #Z1: ON ^Marker ---> S2
S2, 0.5": OFF ^Marker ---> S1
S.S.3,
S1, #START: SET T = M * 1' ---> S2
S2, T#T: ---> STOPSAVE
"""
RIG = """inputs = { 1 = "top" }
outputs = { 1 = "top", 2 = "hopper" }
protocol.agent = "slow"
"""
MEANT = {"procedure": "single-key", "settings": {"schedule": "FR 5"}, "end": {"time": "10 min"}}


@pytest.fixture
def program(tmp_path):
    def write(old="", new="", name="task"):
        assert old in PROGRAM
        (tmp_path / f"{name}.MPC").write_text(PROGRAM.replace(old, new, 1))
        (tmp_path / "box.toml").write_text(RIG)
        return chamber.protocol(tmp_path / f"{name}.MPC", rig=tmp_path / "box.toml")

    return write


def measured(table, **wanted):
    protocol = chamber.protocol(table)
    found = measured_phase(protocol, protocol.phases[0], seed=1).contingencies
    return [each for each in map(Contingency.as_dict, found) if wanted.items() <= each.items()]


def rules_of(table):
    return [each["text"].partition(": ")[2][:-1] for each in measured(table, about="response")]


@pytest.mark.parametrize("kind", ["FR", "VR", "FI", "VI", "DRL", "FT", "VT"])
def test_a_drawn_schedule_is_read_back(kind):
    value = random.Random(kind).randint(4, 15)
    table = MEANT | {"settings": {"schedule": f"{kind} {value}"}, "sessions": 1}
    (rule,) = measured(table, aspect="food")
    assert (rule["kind"], rule["stimulus"], rule["amount"]) == (kind, "top", 3)
    assert rule["value"] == pytest.approx(value, rel=0.2 if kind[0] == "V" else 0)


@pytest.mark.parametrize("schedule", ["DRL 17.5 s", "DRL 20 s", "DRL 72 s", "DRH 0.1 s"])
def test_a_pause_is_read_exactly_though_usual_birds_never_make_it(schedule):
    table = MEANT | {"settings": {"schedule": schedule}, "end": {"time": "60 min"}}
    assert rules_of(table) == [f"top brings food (3 s) on {schedule}"]


def test_an_interval_that_follows_the_birds_preference_is_not_named():
    class Equaliser(chamber.Procedure):
        def trial(self, box):
            pecks, due = {chamber.LEFT: 1, chamber.RIGHT: 1}, {chamber.LEFT: 0, chamber.RIGHT: 0}
            box.light(chamber.LEFT | chamber.RIGHT)
            while True:
                pecks[key := box.wait_for_peck(chamber.LEFT | chamber.RIGHT)] += 1
                if box.now >= due[key]:
                    box.feed(1)
                    mean = 20 * pecks[key] / (sum(pecks.values()) - pecks[key])
                    due[key] = box.now + box.rng.exponential(mean)

    rules = rules_of({"procedure": Equaliser, "end": {"time": "30 min"}})
    assert ["unclear" in each for each in rules] == [True, True]


def test_levers_that_retract_at_their_own_limits_are_described(tmp_path):
    lever = "S.S.{0}, S1, #START: ON {0} ---> S2\nS2, 9#R{0}: OFF {0}; Z1 ---> S1\n"
    (tmp_path / "task.MPC").write_text(
        lever.format(1)
        + lever.format(2)
        + """S.S.3, S1, #R1 ! #R2: ON 3 ---> S2
        S2, 0.1": OFF 3 ---> S1
        S.S.4, S1, 2#Z1: ---> STOPSAVE"""
    )
    (tmp_path / "box.toml").write_text(
        """inputs = { 1 = "left", 2 = "right" }
        outputs = { 1 = "left lever", 2 = "right lever", 3 = "pellet" }
        operator.stop = "5 min"
        """
    )
    text = " ".join(str(chamber.check(tmp_path / "task.MPC", rig=tmp_path / "box.toml")).split())
    assert "ends after 18 responses (9 on left and 9 on right)" in text
    assert "While left + right" in text and "While dark" not in text


def test_a_changeover_delay_is_read_back():
    settings = {"left": "VI 10 s", "right": "VR 12", "changeover_delay": 1.5}
    table = {"procedure": "concurrent", "settings": settings, "end": {"time": "20 min"}}
    rules = measured(table | {"sessions": 1}, aspect="food")
    assert [(each["kind"], each["changeover_delay"]) for each in rules] == [
        ("VI", 1.5),
        ("VR", 1.5),
    ]


@pytest.mark.parametrize(("schedule", "kind", "value"), [("FR 9", "FR", 9), ("VI 20 s", "VI", 20)])
def test_a_schedule_that_two_keys_share_is_one_rule(schedule, kind, value):
    work = {"lit": {"left": "white", "right": "white"}, "on": "any", "schedule": schedule}
    stages = {"work": work | {"food": 3, "to": "end"}}
    table = MEANT | {"procedure": "stages", "settings": {"stages": stages}, "sessions": 1}
    (rule,) = measured(table, aspect="food")
    assert (rule["port"], rule["kind"]) == ("left or right", kind)
    assert rule["value"] == pytest.approx(value, rel=0.2 * (kind == "VI"))


@pytest.mark.usefixtures("one_round")
def test_a_setting_that_differs_too_little_to_measure_is_still_named():
    old, new = (MEANT | {"settings": {"schedule": f"VI {s} s"}, "sessions": 1} for s in (30, 31))
    (difference,) = chamber.check(new, against=old).differences
    assert str(difference) == "`schedule`: now VI 31 s; before, VI 30 s."


def test_a_signalled_delay_and_its_chance_are_read_back():
    class Delayed(chamber.Procedure):
        def trial(self, box):
            box.light(chamber.TOP)
            box.wait_for_peck(chamber.TOP)
            box.light(chamber.TOP, chamber.RED, available=False)
            box.wait(4)
            box.dark(chamber.TOP)
            if box.chance(0.3):
                box.feed(2)
            box.iti(5)

    (rule,) = measured({"procedure": Delayed, "end": {"time": "20 min"}}, about="response")
    assert (rule["kind"], rule["value"], rule["delay"]) == ("FR", 1, 4)
    assert rule["chance"] == pytest.approx(0.3, abs=0.06)


def test_a_rule_with_no_name_is_unclear():
    settings = {"schedule": "Percentile 75 of last 19"}
    (rule,) = measured(MEANT | {"settings": settings, "sessions": 1}, aspect="food")
    assert rule["kind"] == "unclear"


def test_a_programs_rules_outputs_and_end_are_described(program):
    checked = chamber.check(program())
    text = " ".join(str(checked).split())
    assert "While top: top brings food (3 s) on FR 5." in text
    assert "on at a response on top; for 0.5 s." in text
    assert "The session: ends after 10 min." in text
    assert checked.errors + checked.warnings == []


@pytest.mark.parametrize(
    ("old", "new", "name", "named"),
    [
        ("F#R^Key", "5#R^Key", "setting-does-nothing", "`Ratio`"),
        ("^Marker ---> S1", "^Marker ---> S3\nS3, #K1: ---> S1", "answers-once", "output 3"),
        (
            '0.5": OFF ^Marker ---> S1',
            '0.5": WITHPI = 9000 [@a, @b] @a: OFF ^Marker ---> S1 @b: ---> S1',
            "uneven-output",
            "output 3",
        ),
    ],
)
@pytest.mark.usefixtures("one_round")
def test_a_finding_follows_from_the_measurement(program, old, new, name, named):
    found = {each.name: each.problem for each in chamber.check(program(old, new)).warnings}
    assert named in found[name]


@pytest.mark.usefixtures("one_round")
def test_two_copies_of_a_program_do_not_differ(program):
    assert chamber.check(program(), against=program(name="copy")).differences == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "F = 5",
            "F = 6",
            "now top brings food (3 s) on FR 6; before, top brings food (3 s) on FR 5",
        ),
        ('0.5"', '0.8"', "output 3: now for 0.8 s; before, for 0.5 s"),
        ("M = 10", "M = 8", "now ends after 8 min; before, ends after 10 min"),
    ],
)
@pytest.mark.usefixtures("one_round")
def test_a_change_is_named(program, old, new, said):
    differences = chamber.check(program(old, new), against=program(name="old")).differences
    assert any(said in str(each) for each in differences), differences


@pytest.mark.usefixtures("one_round")
def test_a_program_is_held_against_the_protocol_that_it_is_meant_to_be(
    program, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    program("ON ^Marker", "ADD X")
    (tmp_path / "meant.toml").write_text(
        'procedure = "single-key"\nsettings.schedule = "FR 5"\nend.time = "10 min"'
    )
    result = CliRunner().invoke(app, "check task.MPC --rig box.toml --against meant.toml --json")
    assert json.loads(result.stdout)[0]["differences"] == []
    other = MEANT | {"settings": {"schedule": "FI 5 s"}}
    differences = chamber.check(tmp_path / "task.MPC", against=other, rig=tmp_path / "box.toml")
    assert "FI 5 s" in str(differences.differences[0])


@pytest.mark.usefixtures("one_round")
def test_a_time_that_runs_on_through_a_response_is_given_from_its_own_start():
    late = {"after": 15, "also_in": ["bound"], "food": 2, "to": "end"}
    stages = {"early": {"lit": {"top": "green"}, "when": [{"on": "top", "to": "bound"}, late]}}
    settings = {"stages": stages | {"bound": {"lit": {"house": True}}}, "period": 19}
    table = {"procedure": "stages", "settings": settings, "end": {"trials": 30}}
    (rule,) = measured(table, stimulus="house", about="time")
    assert rule["text"] == "While house: food (2 s) comes 15 s after the onset of top green."


@pytest.mark.usefixtures("one_round")
def test_a_key_that_stays_lit_as_a_signal_is_one_presentation():
    stages = {
        "sample": {"lit": {"top": "blue"}, "on": "top", "to": "hold"},
        "hold": {"signal": {"top": "blue"}, "after": 2, "to": "end"},
    }
    table = {"procedure": "stages", "settings": {"stages": stages, "iti": 5}, "end": {"trials": 10}}
    (count,) = measured(table, port="top blue", aspect="count")
    assert count["value"] == 10


def test_a_difference_shows_on_both_sides_what_differs():
    def key(port, aspect, kind):
        return Contingency("response", "red", port, aspect, kind, f"{port} {kind}", 50)

    def food(mean):
        measures = {"value": Measure(mean, 0.05)}
        return Contingency("output", "", "food", "length", "varies", "for 2 or 4 s", 50, measures)

    old = [key("left", "nothing", "EXT"), key("right", "nothing", "EXT"), food(2.5)]
    assert [
        (e.old, e.new) for e in compare(old, [key("left or right", "food", "VI"), food(3.5)])
    ] == [
        ("left EXT and right EXT", "left or right VI"),
        ("for 2 or 4 s (mean 2.5)", "for 2 or 4 s (mean 3.5)"),
    ]
