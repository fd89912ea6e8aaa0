import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import chamber
from chamber.cli import app

pytestmark = pytest.mark.usefixtures("one_round")

FREE_FOOD = {
    "procedure": "magazine-training",
    "sessions": 11,
    "settings": {"iti": "56 s", "hopper": "4 s"},
    "end": {"rewards": 30},
    "limits": {"grams_per_unit": 0.05, "days_per_week": 5},
}
SATING = """extends = "magazine-vt"
title = "<script>alert(1)</script>"
limits.most_food = "5 s"
sessions = 1
"""


QUICK = "autoshaping-8s go-no-go own-procedure second-order tandem-vi-fi"


@pytest.mark.parametrize("name", QUICK.split())
def test_built_in_protocols_draw_no_finding(name):
    """`benchmarks/check.py` tries them all."""
    assert chamber.check(chamber.protocol(name, sessions=1)).findings == []


def test_the_forecast_of_a_fixed_session_is_its_arithmetic():
    forecast = chamber.check(FREE_FOOD).forecast
    expected = {"sessions": 11, "minutes": 30, "trials": 30, "rewards": 30, "food": 120, "grams": 6}
    expected |= {"days": 15, "box_hours": 5.5}  # two working weeks and a Monday
    for name, spread in (forecast.phases["phase 1"] | forecast.study).items():
        assert (spread.low, spread.median, spread.high) == pytest.approx([expected[name]] * 3)
    assert (forecast.food_unit, forecast.extrapolated) == ("s", False)


def test_a_long_study_is_extrapolated_and_says_so():
    checked = chamber.check(FREE_FOOD | {"sessions": 10_000, "end": {"rewards": 300}})
    assert checked.forecast.study["box_hours"].median == pytest.approx(10_000 * 5)
    assert "first sessions" in " ".join(str(checked).split())


def test_matching_is_forecast_from_birds_that_can_match():
    changes = {"agent.name": "random", "delays": [0], "sessions": 2}
    trials = chamber.check(chamber.protocol("delayed-matching", changes)).forecast.phases["phase 1"]
    assert trials["trials"].high < 1.5 * 64  # by chance, 64 rewards take 128 trials


def test_an_accepted_error_is_shown_but_does_not_count():
    protocol = chamber.protocol(FREE_FOOD, {"limits.most_grams": 5})
    assert not chamber.check(protocol).ok
    checked = chamber.check(protocol.changed({"accept": ["too-much-food"]}))
    assert checked.ok
    assert "accepted error too-much-food" in str(checked)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"accept": ["no-time-limt"]}, "did you mean 'no-time-limit'"),
        ({"limits.least_grams": 9, "limits.most_food": "2 min"}, "least food is more than"),
        ({"limits.grams_per_unit": None, "limits.most_grams": 9}, "needs grams_per_unit"),
    ],
)
def test_bad_limits_and_names_are_refused(changes, message):
    with pytest.raises(chamber.InputError, match=message):
        chamber.check(chamber.protocol(FREE_FOOD, changes))


def test_a_fault_in_the_users_bird_is_not_blamed_on_the_protocol(tmp_path):
    bird = tmp_path / "bird.py"
    bird.write_text("import chamber\nclass B(chamber.Agent):\n  def notice(self, view): 1 / 0\n")
    with pytest.raises(chamber.PluginError, match=r"bird\.py, line 3"):
        chamber.check(chamber.protocol(FREE_FOOD, {"agent.name": str(bird)}))


def test_the_command_exits_with_1_and_writes_json_and_a_page(cli, tmp_path):
    (tmp_path / "mine.toml").write_text(SATING)
    arguments = "check", "mine.toml", "magazine-vt", "--json", "--out", "reports"
    result = cli(*arguments)
    assert result.returncode == 1, result.stderr
    mine, built_in = json.loads(result.stdout)
    assert (mine["ok"], built_in["ok"]) == (False, True)
    assert [f["name"] for f in mine["findings"]] == ["too-much-food"]
    page = (tmp_path / "reports" / "mine-check.html").read_text(encoding="utf-8")
    assert "coin-flipping" in page
    assert "<script>" not in page
    assert cli(*arguments).returncode == 2  # the reports are not overwritten


def test_a_report_that_cannot_be_written_is_refused_before_the_check(cli, tmp_path):
    (tmp_path / "taken").write_text("")
    result = cli("check", "magazine-vt", "--out", "taken")
    assert (result.returncode, result.stdout) == (2, "")
    assert "taken: cannot be written" in result.stderr


def test_the_page_counts_each_awkward_birds_sessions(tmp_path):
    checked = chamber.check(chamber.protocol("reversal-80-20", {"sessions": 3}))
    page = checked.save(tmp_path).read_text(encoding="utf-8")
    text = " ".join(re.sub("<[^>]+>", " ", page).split())
    assert re.search(r"sessions run .* coin-flipping 3 .* always-left 1 ", text, re.IGNORECASE)


def test_a_finding_links_to_its_moment_in_a_replay(tmp_path, monkeypatch):
    monkeypatch.undo()  # a changeover delay takes all the rounds
    shutil.copy(Path(__file__).with_name("faulty.py"), tmp_path)
    (tmp_path / "late.toml").write_text('procedure = "faulty.py:Switching"\nend.time = "10 min"')
    checked = chamber.check(chamber.protocol(tmp_path / "late.toml", fault="late", sessions=1))
    page = checked.save(tmp_path).read_text(encoding="utf-8")
    file, seconds = re.search(r'href="([^"#]+)#t=([\d.]+)', page).groups()
    assert (tmp_path / file).is_file()

    words = shlex.split(checked.errors[0].command)[1:]
    CliRunner().invoke(app, [*words, "--engine", "simpy", "--out", str(tmp_path / "logs")])
    responses = chamber.read(tmp_path / "logs").responses
    (row,) = responses.index[responses.time == float(seconds)]
    assert responses.rewarded[row] and responses.key[row] != responses.key[row - 1]


def test_the_page_draws_the_stages(tmp_path):
    checked = chamber.check(chamber.protocol("go-no-go", sessions=1))
    assert "The stages of a trial" in checked.save(tmp_path).read_text(encoding="utf-8")


def test_a_findings_command_carries_any_changes(tmp_path):
    changes = {"title": """it's a "test"; $HOME""", "end.time": 45}
    finding = chamber.check(chamber.protocol("fixed-interval", changes, sessions=1)).findings[0]
    words = shlex.split(finding.command)[1:]
    CliRunner().invoke(app, [*words, "--engine", "simpy", "--out", str(tmp_path)])
    run = chamber.read(tmp_path)
    assert run.headers[0]["protocol"]["title"].startswith(changes["title"])
    assert run.sessions["duration"].tolist() == [45]


def test_each_birds_design_is_checked():
    birds = {"P1": {}, "P2": {"settings": {"hopper": 200}}, "P3": {}}
    table = {"procedure": "single-key", "settings": {"schedule": "FR 5"}, "birds": birds}
    checked = chamber.check(table | {"sessions": 1, "end": {"rewards": 20, "time": "90 min"}})
    (finding,) = checked.findings
    assert (finding.name, finding.phases) == ("odd-hopper-time", ("P2",))
    assert "--birds P2" in finding.command
    assert list(checked.forecast.phases) == ["P1 and P3", "P2"]


def test_a_finding_may_be_accepted_by_its_former_name():
    table = {"procedure": f"{Path(__file__).with_name('faulty.py')}:Forgetful"}
    table |= {"end": {"trials": 20}, "accept": ["setting-never-read"]}
    assert [each.accepted for each in chamber.check(table).findings] == [True]


def test_the_awkward_birds_keep_their_habits():
    def choices(agent, **settings):
        bird = chamber.agent(agent, **settings)
        run = chamber.simulate("mazur-adjusting-amount", bird, sessions=1, seed=1)
        return run.trials.query("not forced")

    assert set(choices("always-left").choice) == {"left"}
    assert set(choices("always-right").choice) == {"right"}
    assert set(choices("one-colour", colour="green").chose_adjusting) == {0}
    assert choices("silent").empty
    assert 550 < choices("quitting", after=600).start.max() + 90 < 700
    run = chamber.simulate("reversal-80-20", "alternating", sessions=1, seed=1)
    assert (run.trials.choice != run.trials.choice.shift()).all()
    run = chamber.simulate("reversal-80-20", "pecks-everything", sessions=1, seed=1)
    assert {"dark", "food"} <= set(run.events.query("event == 'peck'").detail)


def test_plausible_birds_collect_from_both_keys_despite_a_changeover_delay():
    # Together the keys set up a reward every 30 s, so that 40 take under half of the 45 min.
    settings = {"left": "VI 37.5 s", "right": "VI 150 s", "changeover_delay": 5}
    table = {"procedure": "concurrent", "agent": "stay-switch", "settings": settings, "sessions": 2}
    table |= {"end": {"rewards": 40, "time": "45 min"}, "limits": {"least_food": 100}}
    checked = chamber.check(table)
    assert checked.forecast.phases["phase 1"]["rewards"].low == 40


def test_the_forecast_says_if_no_bird_learns_the_task(tmp_path):
    (tmp_path / "task.py").write_text(
        """from chamber import TOP, Procedure
class GoNoGo(Procedure):
    variables = ("correct",)
    def trial(self, box):
        go = box.chance(0.5)
        box.light(TOP)
        correct = bool(box.peck_within(TOP, 5)) == go
        box.dark(TOP)
        box.note("correct", correct)
        if correct:
            box.feed(3)
        box.iti(15)"""
    )
    table = {"procedure": f"{tmp_path / 'task.py'}:GoNoGo", "end": {"trials": 200}}
    assert chamber.check(table).forecast.unlearnt


def test_the_forecast_names_the_birds_that_go_unfed():
    table = {"procedure": "single-key", "agent": "stay-switch", "sessions": 2}
    table |= {"settings": {"schedule": "DRL 8 s"}, "end": {"rewards": 40, "time": "1 h"}}
    checked = chamber.check(table)
    assert checked.forecast.unfed["phase 1"].rewards == 40
    assert "figures: stay-switch (the protocol's own)" in " ".join(str(checked).split())


def test_omission_training_is_no_fault():
    table = {"procedure": "autoshaping", "settings": {"peck": "cancels food"}}
    checked = chamber.check(table | {"end": {"trials": 25}})
    assert checked.findings == []


def test_advice_names_the_procedures_own_settings():
    left = {"initial": "FR 1", "terminal": "FT 1 s", "colour": "red", "hopper": 2}
    right = {"initial": "FR 1", "terminal": "FT 20 s", "colour": "green", "hopper": 6}
    settings = {"changeover_delay": 0, "left": left, "right": right}
    table = {"procedure": "concurrent-chains", "settings": settings, "end": {"time": "30 min"}}
    protocol = chamber.protocol(table)
    (finding,) = chamber.check(protocol).findings
    longer = dict.fromkeys(re.findall("`(.*?)`", finding.change), "VI 60 s")
    assert (finding.name, len(longer)) == ("impulsive-pays", 2)
    assert chamber.check(protocol.changed(longer)).findings == []
