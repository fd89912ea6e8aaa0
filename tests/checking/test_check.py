import json
import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given, strategies as st
from typer.testing import CliRunner

import chamber
from chamber.checking.evidence.probe import Budget, run_bird
from chamber.checking.evidence.recipe import Recipe
from chamber.checking.findings import NAMES
from chamber.cli import app, options
from chamber.core.events import PECK
from chamber.protocols.layers import built_in_protocols

FREE_FOOD = {
    "procedure": "magazine-training",
    "sessions": 11,
    "settings": {"iti": "56 s", "hopper": "4 s"},
    "end": {"rewards": 30},
    "limits": {"grams_per_unit": 0.05, "days_per_week": 5},
}
STARVING = """extends = "horner-staddon-1987-exp1"
title = "<script>alert(1)</script>"
settings = { left = 0, right = 0.5 }
end.rewards = 5
sessions = 1
"""


@pytest.mark.parametrize("name", built_in_protocols())
def test_built_in_protocols_are_free_of_errors(name):
    checked = chamber.check(name)
    assert checked.errors == []
    expected = {"stable-by-chance"}  # true of Mazur's rule
    if not checked.run.protocol.phases[0].end.time:
        expected |= {"no-time-limit", "runs-for-hours"}
    assert {finding.name for finding in checked.warnings} <= expected
    if name == "horner-staddon-1987-exp2":
        # 48 rewards at 0.002 take 24,000 choices, with a standard deviation of 24,000 / sqrt(48).
        problem = next(f.problem for f in checked.findings if f.name == "runs-for-hours")
        choices = int(re.search(r"([\d,]+) choices", problem)[1].replace(",", ""))
        assert choices == pytest.approx(24_000, abs=3 * 3_464)


def test_the_forecast_of_a_fixed_session_is_its_arithmetic():
    forecast = chamber.check(FREE_FOOD).forecast
    expected = {"sessions": 11, "minutes": 30, "trials": 30, "rewards": 30, "food": 120, "grams": 6}
    expected |= {"days": 15, "box_hours": 5.5}  # two working weeks and a Monday
    for name, spread in (forecast.phases["phase 1"] | forecast.study).items():
        assert (spread.low, spread.median, spread.high) == pytest.approx([expected[name]] * 3)
    assert (forecast.food_unit, forecast.extrapolated) == ("s", False)


def test_a_long_study_is_extrapolated_and_says_so():
    checked = chamber.check(FREE_FOOD | {"sessions": 10_000, "end": {"rewards": 3000}})
    assert checked.forecast.study["box_hours"].median == pytest.approx(10_000 * 50)
    assert "first sessions" in " ".join(str(checked).split())


def test_matching_is_forecast_from_birds_that_can_match():
    changes = {"agent.name": "random", "delays": [0], "sessions": 2}
    trials = chamber.check(chamber.protocol("delayed-matching", changes)).forecast.phases["phase 1"]
    assert trials["trials"].high < 1.5 * 64  # by chance, 64 rewards take 128 trials


def test_a_bird_that_earns_little_at_first_is_run_on():
    table = {"procedure": "single-key", "settings": {"schedule": "DRL 72 s"}, "sessions": 6}
    checked = chamber.check(table | {"end": {"rewards": 50, "time": "1 h"}})
    learner = checked.run.phases[0].plausible[1]
    assert len(learner.sessions) == 6
    assert learner.sessions[0].rewards < learner.sessions[-1].rewards
    assert checked.findings == []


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
    (tmp_path / "mine.toml").write_text(STARVING)
    arguments = "check", "mine.toml", "magazine-vt", "--json", "--out", "reports"
    result = cli(*arguments)
    assert result.returncode == 1, result.stderr
    mine, built_in = json.loads(result.stdout)
    assert (mine["ok"], built_in["ok"]) == (False, True)
    assert [f["name"] for f in mine["findings"]] == ["never-ends", "no-time-limit"]
    page = (tmp_path / "reports" / "mine-check.html").read_text(encoding="utf-8")
    assert "always-left" in page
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


def test_a_session_that_is_cut_short_is_the_start_of_the_whole_one():
    protocol = chamber.protocol("variable-interval")
    cut = run_bird("", Recipe(protocol, 7, "fast"), Budget(session=500))[0].sessions[0]
    whole = chamber.simulate(protocol, "fast", sessions=1, seed=7).events.query("event == 'peck'")
    assert cut.end == "cut"
    assert list(cut.events.time[cut.events.event == PECK]) == list(whole.time[: cut.peck_count])


def test_a_session_that_is_cut_at_a_time_says_so():
    recipe = Recipe(chamber.protocol(FREE_FOOD), 1, "silent")
    for seconds, expected in (600, (600, "cut")), (2000, (1800, "rewards")):
        session = run_bird("", recipe, Budget(seconds=seconds))[0].sessions[0]
        assert (session.duration, session.end) == expected


def test_every_birds_command_gives_the_sessions_that_the_check_saw(tmp_path):
    changes = {"agent.alpha": [0.1, 0.2], "end.choices": 8, "sessions": 2}
    probes = chamber.check(chamber.protocol("richards-1997", changes)).run.phases[1].probes
    for index, probe in enumerate(probes):
        folder = tmp_path / str(index)
        CliRunner().invoke(app, [*shlex.split(probe.command())[1:], "--out", str(folder)])
        sessions = chamber.read(folder).sessions.query(f"subject == 'bird-{probe.number}'")
        seen = [session.duration for session in probe.sessions]
        assert list(sessions.duration[-len(seen) :]) == seen, probe.bird


@given(st.text(), st.lists(st.floats(0, 100), min_size=1, max_size=3), st.booleans())
def test_a_command_carries_any_changes(title, delays, correction):
    changes = {"title": title, "delays": delays, "correction": correction}
    recipe = Recipe(chamber.protocol("delayed-matching", changes), 1)
    line = recipe.arguments()
    given = [line[at + 1] for at, word in enumerate(line) if word == "--set"]
    assert options.load(line[2], None, given).resolved == recipe.base.resolved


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


def test_the_manual_lists_every_finding():
    page = Path(__file__).parents[2] / "docs" / "checking-a-protocol.md"
    assert re.findall(r"^\| `([a-z]+-[a-z-]+)` \| [ew]", page.read_text("utf-8"), re.M) == list(
        NAMES
    )


@pytest.mark.parametrize("delay", [0, 2, 5])
def test_plausible_birds_collect_from_both_keys_despite_a_changeover_delay(delay):
    # Together the keys set up a reward every 30 s, so that 40 take under half of the 45 min.
    settings = {"left": "VI 37.5 s", "right": "VI 150 s", "changeover_delay": delay}
    table = {"procedure": "concurrent", "agent": "stay-switch", "settings": settings, "sessions": 4}
    table |= {"end": {"rewards": 40, "time": "45 min"}, "limits": {"least_food": 100}}
    checked = chamber.check(table)
    assert checked.ok
    for probe in checked.run.phases[0].plausible:
        assert 0 < probe.column("paid_right").mean() < 0.5


def test_chance_on_a_single_key_is_unlearnt(tmp_path):
    (tmp_path / "task.py").write_text(
        """from chamber import GREEN, RED, TOP, Procedure
class GoNoGo(Procedure):
    variables = ("correct",)
    def trial(self, box):
        go = box.chance(0.5)
        box.light(TOP, GREEN if go else RED)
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
    table = {"procedure": "single-key", "sessions": 10, "end": {"rewards": 40, "time": "2 h"}}
    checked = chamber.check(table | {"settings": {"schedule": "FR 200"}})
    assert checked.forecast.unfed["phase 1"].rewards == 40
    assert "figures: bouts (80 pecks/min) goes hungry" in " ".join(str(checked).split())
    assert chamber.check(table | {"settings": {"schedule": "FR 5"}}).forecast.unfed == {}


def test_omission_training_is_no_fault():
    table = {"procedure": "autoshaping", "settings": {"peck": "cancels food"}}
    checked = chamber.check(table | {"end": {"trials": 25}})
    assert checked.findings == []
    assert "a bird that never pecks gets 25 rewards" in " ".join(str(checked).split())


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
