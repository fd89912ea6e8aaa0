"""Each fault is caught, its mended twin is clean, and its command writes logs that show it."""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import chamber
from chamber.checking.findings import NAMES
from chamber.cli import app

pytestmark = pytest.mark.usefixtures("one_round")

SOUND = {
    "choice": """procedure = "faulty.py:Choice"
        sessions = 3
        end = { trials = 120, time = "30 min" }""",
    "cued": """procedure = "faulty.py:Cued"
        end = { trials = 60, time = "20 min" }""",
    "signalled": """procedure = "faulty.py:Signalled"
        end = { trials = 20, time = "20 min" }""",
    "interval": """procedure = "faulty.py:Interval"
        settings.schedule = "VI 10 s"
        end = { rewards = 48, time = "20 min" }""",
    "switching": """procedure = "faulty.py:Switching"
        end.time = "10 min"
        """,
    "adjusting": """procedure = "faulty.py:Adjusting"
        sessions = 6
        end = { trials = 60, time = "90 min" }""",
    "horner": """extends = "horner-staddon-1987-exp1"
        sessions = 1
        end = { rewards = 10, time = "10 min" }""",
    "limited": """procedure = "faulty.py:Cued"
        end = { trials = 60, time = "20 min" }
        phases = [{ until.sessions = 2 }, { until.sessions = 2 }]
        [limits]
        longest_session = "20 min"
        grams_per_unit = 0.1
        least_grams = 8
        most_grams = 12
        most_sessions = 4""",
    "titration": """procedure = "titration"
        sessions = 6
        end = { trials = 64, time = "2 h" }
        [settings]
        adjust = "delay"
        standard = { amount = 2, delay = 2 }
        adjusting = { amount = 6, delay = 6 }
        step.ceiling = 40
        period = 50
        iti = 3""",
    "stability": """extends = "titration.toml"
        settings.step.ceiling = 100
        settings.period = 110
        settings.adjusting.delay = 20
        settings.standard.delay = 6
        settings.step.size = 3
        end = { trials = 96, time = "3 h" }
        [[phases]]
        [phases.until]
        stability = "range-and-trend"
        last = 6
        tolerance = 0
        margin = 7
        trend = 1
        min_sessions = 6
        max_sessions = 8""",
    "bisection": """procedure = "faulty.py:Bisection"
        end = { trials = 60, time = "60 min" }""",
    "concurrent": """procedure = "concurrent"
        settings = { left = "VI 10 s", right = "VI 30 s", changeover_delay = 1.5 }
        end = { rewards = 20, time = "10 min" }""",
    "spaced": """procedure = "single-key"
        sessions = 4
        settings.schedule = "DRL 10 s"
        end = { rewards = 40, time = "40 min" }""",
    "progressive": """procedure = "single-key"
        sessions = 3
        settings.schedule = "PR 10"
        end = { idle = "2 min", time = "50 min" }""",
    "multiple": """procedure = "multiple"
        sessions = 1
        end = { trials = 20, time = "60 min" }
        settings.components = [
            { schedule = "VI 30 s", colour = "green", duration = 60 },
            { schedule = "VI 120 s", colour = "red", duration = 60 },
            { schedule = "EXT", colour = "blue", duration = 60 },
        ]""",
    "reversal": """extends = "reversal-80-20"
        sessions = 1""",
    "blocks": """extends = "evenden-ryan-1996"
        sessions = 1""",
}


def until(**changes):
    rule = {"stability": "range-and-trend", "last": 4, "min_sessions": 4, "max_sessions": 8}
    return {"phases": [{"until": rule | changes}]}


def pecks_before_food(run):
    """The time since the previous peck, and both keys, at each peck that food followed at once."""
    events = run.events.query("event in ('peck', 'reward')")
    pecks = events.assign(gap=events.time.diff(), before=events.key.shift())
    return pecks[(pecks.event == "peck") & (pecks.event.shift(-1) == "reward")]


def fed_while(run, key, detail):
    """Whether food came at a peck made just after that light came on."""
    lights = run.events.query("event == 'light_on' and key == @key")
    at = np.searchsorted(lights.index, pecks_before_food(run).index) - 1
    since = pecks_before_food(run).time.to_numpy() - lights.time.to_numpy()[at]
    return ((lights.detail.to_numpy()[at] == detail) & (since < 2) & (at >= 0)).any()


def first_feed(run):
    return run.events.query("event in ('reward', 'reward_end')").time.diff().iloc[1]


def last_of(run, variable):
    return run.trials[variable].iloc[-len(run.trials) // 4 :]


def sessions_of_each(run):
    return run.sessions.groupby("subject").size()


@dataclass
class Case:
    name: str
    severity: str
    sound: str
    fault: dict
    shows: object
    """True of the logs that the finding's command writes."""


NO_FLOOR = {"left": [[0, 0], [1, 0.132]], "right": [[0, 0], [1, 0.066]], "end.time": False}
CASES = [
    Case(
        "never-ends",
        "error",
        "horner",
        NO_FLOOR,
        lambda r: r.sessions.end_reason.iloc[-1] == "stalled",
    ),
    Case(
        "runs-for-hours",
        "warning",
        "cued",
        {"end.trials": 900, "end.time": "9 h"},
        lambda r: r.sessions.duration.max() > 3 * 3600,
    ),
    Case(
        "runs-for-hours",
        "warning",
        "signalled",
        {"end.trials": False, "end.time": "30 h", "signal": 0.5},
        lambda r: r.sessions.duration.max() == 30 * 3600,
    ),
    Case(
        "no-time-limit",
        "warning",
        "cued",
        {"end.time": False},
        lambda r: r.sessions.end_reason.iloc[-1] == "stalled",
    ),
    Case(
        "session-too-long",
        "error",
        "limited",
        {"limits.longest_session": "5 min"},
        lambda r: r.sessions.duration.max() > 300,
    ),
    Case(
        "session-too-long",
        "warning",
        "limited",
        {"end.time": "25 min"},
        lambda r: r.sessions.duration.max() == 1500,
    ),
    Case(
        "too-much-food",
        "error",
        "limited",
        {"end.trials": 61},
        lambda r: r.sessions.food.max() == 122,
    ),
    Case(
        "too-much-food",
        "warning",
        "spaced",
        {"schedule": "FR 1", "end.rewards": False, "sessions": 1},
        lambda r: r.sessions.food.max() > 1000,
    ),
    Case(
        "too-little-food",
        "error",
        "limited",
        {"end.trials": 39},
        lambda r: r.sessions.food.min() == 78,
    ),
    Case(
        "study-too-long",
        "error",
        "limited",
        {"limits.most_sessions": 3},
        lambda r: len(r.sessions) == 4,
    ),
    Case(
        "phase-never-reached",
        "error",
        "limited",
        {"limits.most_sessions": 2},
        lambda r: r.sessions.phase.iloc[1] == "phase 1",
    ),
    Case(
        "delay-overruns",
        "error",
        "titration",
        {"standard.delay": 10, "period": 35},
        lambda r: r.sessions.mean_overrun.iloc[0] == 0 < r.sessions.mean_overrun.iloc[-1],
    ),
    Case(
        "delay-overruns",
        "warning",
        "adjusting",
        {"longest": 60},
        lambda r: r.trials.delay.max() + 6 > 50,
    ),
    Case(
        "titration-stuck",
        "error",
        "titration",
        {"standard.delay": 20, "step.ceiling": 15},
        lambda r: last_of(r, "adjusting").median() == 15,
    ),
    Case(
        "titration-too-coarse",
        "error",
        "titration",
        {"step.size": 1000},
        lambda r: set(r.trials.adjusting) == {6, 0, 40},
    ),
    Case(
        "titration-runs-away",
        "warning",
        "titration",
        {"standard.amount": 0.01, "step.ceiling": 900, "period": 0},
        lambda r: r.sessions.mean_adjusting.is_monotonic_increasing,
    ),
    Case(
        "titration-wrong-way",
        "error",
        "adjusting",
        {"fault": "reversed"},
        lambda r: r.trials.adjusting.diff().shift(-1).corr(r.trials.chose_adjusting) < -0.5,
    ),
    Case(
        "stable-by-chance",
        "warning",
        "stability",
        until(tolerance=2),
        lambda r: (sessions_of_each(r) < 8).sum() >= 3,
    ),
    Case(
        "never-stable",
        "warning",
        "stability",
        until(tolerance=0.001),
        lambda r: len(r.sessions) == 8,
    ),
    Case(
        "depends-on-start",
        "warning",
        "stability",
        until(tolerance=0.25) | {"step.size": 0.01, "adjusting.delay": 10},
        lambda r: r.sessions.mean_adjusting.min() > 20,
    ),
    Case(
        "impulsive-pays",
        "warning",
        "titration",
        {
            "period": 0,
            "iti": 1,
            "standard.delay": 6,
            "adjusting.amount": 4,
            "standard.amount": 2,
            "agent.name": "discounter",
            "agent.alpha": 0.1,
            "agent.choice": "matching",
            "agent.gamma": 0.25,
        },
        lambda r: 4 / (last_of(r, "adjusting").median() + 5.5) < 2 / 9.5,
    ),
    Case(
        "dark-pecks-pay", "error", "cued", {"fault": "dark"}, lambda r: fed_while(r, "top", "unlit")
    ),
    Case(
        "hopper-pecks-pay",
        "error",
        "cued",
        {"fault": "hopper"},
        lambda r: fed_while(r, "hopper", "white"),
    ),
    Case(
        "double-pecks-pay",
        "warning",
        "reversal",
        {"iti": 0},
        lambda r: (pecks_before_food(r).gap < 0.1).sum() > 3,
    ),
    Case(
        "switching-pays",
        "error",
        "switching",
        {"fault": "late"},
        lambda r: len(pecks_before_food(r).query("gap < 1 and key != before")) > 0,
    ),
    Case(
        "wrong-probability",
        "warning",
        "choice",
        {"fault": "two tries"},
        lambda r: abs(r.trials.rewarded.mean() - (1 - 0.6**2)) < 0.08,
    ),
    Case(
        "wrong-probability",
        "warning",
        "choice",
        {"fault": "gated twice"},
        lambda r: abs(r.trials.rewarded.mean() - 0.4**2) < 0.08,
    ),
    Case(
        "wrong-rate",
        "warning",
        "interval",
        {"fault": "rich"},
        lambda r: r.sessions.duration.max() < 48 * (3 + 2),
    ),
    Case(
        "wrong-rate",
        "warning",
        "interval",
        {"fault": "lean"},
        lambda r: r.sessions.duration.min() > 48 * 20,
    ),
    Case(
        "forced-unbalanced",
        "warning",
        "choice",
        {"fault": "forced"},
        lambda r: (r.trials.query("forced").choice == "left").mean() == 0.75,
    ),
    Case(
        "sides-unbalanced",
        "warning",
        "choice",
        {"fault": "sides"},
        lambda r: (r.events.query("detail == 'red'").key == "left").mean() > 0.7,
    ),
    Case(
        "under-resolution",
        "error",
        "horner",
        {"hopper": "2 ms"},
        lambda r: r.events.query("event in ('reward', 'reward_end')").time.nunique() == 10,
    ),
    Case(
        "longer-than-session", "warning", "horner", {"window": 3200}, lambda r: len(r.trials) < 3200
    ),
    Case(
        "longer-than-session", "warning", "choice", {"iti": "50 min"}, lambda r: len(r.trials) == 1
    ),
    Case(
        "trials-never-finished",
        "warning",
        "blocks",
        {"end.time": "95 min"},
        lambda r: len(r.trials) < 60,
    ),
    Case(
        "value-never-reached",
        "warning",
        "blocks",
        {"end.trials": 48},
        lambda r: r.trials.large_delay.max() == 40,
    ),
    Case(
        "never-lit",
        "warning",
        "cued",
        {"chamber.keys": ["lever"]},
        lambda r: "lever" not in set(r.events.key),
    ),
    Case(
        "not-repeatable",
        "warning",
        "bisection",
        {"fault": "own dice"},
        lambda r: len(r.trials) == 60,
    ),
    Case(
        "errors-pay",
        "error",
        "bisection",
        {"fault": "reversed"},
        lambda r: (r.trials.rewarded != r.trials.correct).all(),
    ),
    Case(
        "errors-pay",
        "warning",
        "reversal",
        {"better": 0.2, "worse": 0.8},
        lambda r: r.trials.query("correct == 0").rewarded.mean() > 0.6,
    ),
    Case(
        "key-never-counts",
        "warning",
        "bisection",
        {"fault": "deaf"},
        lambda r: set(r.events.query("event == 'peck' and key == 'right'").value) == {0},
    ),
    *(
        Case(
            "odd-hopper-time",
            "warning",
            sound,
            {"hopper": seconds},
            lambda r, seconds=seconds: first_feed(r) == pytest.approx(seconds),
        )
        for sound, seconds in [("concurrent", 180), ("concurrent", 0.03), ("spaced", 2000)]
    ),
    *(
        Case("too-few-rewards", "warning", sound, fault, lambda r: r.sessions.rewards.iloc[-1] < 10)
        for sound, fault in [
            ("bisection", {"fault": "unfed"}),
            ("concurrent", {"changeover_delay": 300}),
            ("spaced", {"schedule": "DRL 72 s", "end.idle": "1 min"}),
            ("spaced", {"schedule": "FR 600"}),
            ("progressive", {"end.idle": 5}),
        ]
    ),
    Case(
        "lit-between-trials",
        "warning",
        "choice",
        {"fault": "one left lit"},
        lambda r: (r.events.detail == "ignored").any(),
    ),
    Case(
        "lit-between-trials",
        "warning",
        "signalled",
        {"darkens": False},
        lambda r: (r.events.query("event == 'peck'").time % 41 > 11).any(),
    ),
    Case(
        "session-too-short",
        "warning",
        "concurrent",
        {"end.time": 45},
        lambda r: r.sessions.duration.max() == 45,
    ),
    Case(
        "wrong-rate",
        "warning",
        "multiple",
        {"components[1].schedule": "DRL 20 min"},
        lambda r: set(r.trials.query("rewarded").component) == {1},
    ),
    Case("procedure-error", "error", "choice", {"fault": "crash"}, lambda r: len(r.sessions) == 2),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a lab")
    shutil.copy(Path(__file__).with_name("faulty.py"), folder)
    for name, text in SOUND.items():
        (folder / f"{name}.toml").write_text(text)
    return folder


@pytest.mark.parametrize("name", SOUND)
def test_the_mended_twin_is_clean(name, folder):
    assert chamber.check(folder / f"{name}.toml").findings == []


@pytest.mark.filterwarnings("ignore::chamber.StalledWarning")
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.name}-{case.severity}")
def test_a_fault_is_caught_and_its_command_shows_it(case, folder, tmp_path, monkeypatch):
    if case.name == "switching-pays":
        monkeypatch.undo()  # it takes all the rounds
    checked = chamber.check(chamber.protocol(folder / f"{case.sound}.toml", case.fault))
    found = [f for f in checked.findings if (f.name, f.severity) == (case.name, case.severity)]
    assert found, checked
    assert checked.ok == (case.severity == "warning"), checked

    _, *arguments = shlex.split(found[0].command)
    result = CliRunner().invoke(app, [*arguments, "--engine", "simpy", "--out", str(tmp_path)])
    if case.name == "procedure-error":
        assert str(result.exception) in found[0].problem
    elif case.name == "not-repeatable":
        assert "takes chance from `random`" in str(result.exception)
        return
    else:
        assert result.exit_code == 0, result.exception
    assert case.shows(chamber.read(tmp_path)), checked


LOOK_ALIKES = "Discrimination Gamble EachPeck Baited GoNoGo Components Unsignalled Borrowed"


@pytest.mark.parametrize("name", LOOK_ALIKES.split())
def test_look_alikes_raise_no_alarm(name, folder):
    table = {"procedure": f"{folder / 'faulty.py'}:{name}", "end": {"time": "15 min"}}
    assert chamber.check(table).findings == []


@pytest.mark.parametrize(
    ("sound", "changes"),
    [
        ("spaced", {"schedule": "EXT", "sessions": 1}),
        ("spaced", {"schedule": "VI 5 min", "end.time": "60 min", "sessions": 1}),
        ("horner", {"left": 0, "right": 0}),
        ("bisection", {"reinforce": False}),
        ("bisection", {"fault": "unfed", "phases": [{"extinction": True}]}),
        ("cued", {"end.trials": 3}),
        ("blocks", {"hopper": "40 ms"}),  # a pellet dispenser's pulse
        ("reversal", {"better": 0.5, "worse": 0.5}),
    ],
)
def test_little_food_that_is_meant_raises_no_alarm(sound, changes, folder):
    assert chamber.check(chamber.protocol(folder / f"{sound}.toml", changes)).findings == []


def test_an_idle_rule_of_seconds_is_caught_with_other_birds(folder):
    protocol = chamber.protocol(folder / "progressive.toml", {"schedule": "PR 5", "end.idle": 5})
    assert [each.name for each in chamber.check(protocol, seed=2).findings] == ["too-few-rewards"]


def test_a_titrated_amount_is_no_odd_hopper_time():
    changes = {"step.floor": 0, "adjusting.amount": 0.2}
    changes["phases"] = [{"until": {"sessions": 1}}]
    checked = chamber.check(chamber.protocol("mazur-adjusting-amount", changes))
    assert "odd-hopper-time" not in [finding.name for finding in checked.findings]


def test_a_reward_that_a_programs_stop_cuts_short_is_no_odd_hopper_time(tmp_path):
    program, rig = tmp_path / "task.MPC", tmp_path / "box.toml"
    program.write_text(
        """S.S.1, S1, #START: ---> S2
        S2, 7": ON 2 ---> S3
        S3, 3": OFF 2 ---> S2
        S.S.2, S1, #START: ---> S2
        S2, 57.1": ---> STOPSAVE"""
    )
    rig.write_text('outputs = { 2 = "hopper" }')
    checked = chamber.check(program, rig=rig)
    assert checked.forecast.phases["phase 1"]["food"].high == pytest.approx(5 * 3 + 0.1)
    assert [each.name for each in checked.findings] == ["session-too-short"]


@pytest.mark.parametrize(
    ("sound", "fault", "advice"),
    [
        ("concurrent", {"end.time": 45}, 'A bare number is seconds: for minutes, write "45 min"'),
        ("concurrent", {"changeover_delay": "5 min"}, "`changeover_delay` is 5 min"),
        ("titration", {"standard.amount": 12, "adjusting.amount": 1}, "It can go no lower"),
    ],
)
def test_the_first_advice_points_to_the_slip(sound, fault, advice, folder):
    checked = chamber.check(chamber.protocol(folder / f"{sound}.toml", fault))
    assert advice in checked.findings[0].change


def test_an_overrun_shows_its_sum(folder):
    # The delay climbs by halves from 8 s, and 27.5 s is the first to pass 36 - 6 - 3.
    changes = {"period": 36, "step.size": 0.5, "adjusting.delay": 8}
    checked = chamber.check(chamber.protocol(folder / "titration.toml", changes))
    (problem,) = [each.problem for each in checked.findings if each.name == "delay-overruns"]
    assert "27.5 s of delay + 6 s of food + 3 s of ITI = 36.5 s" in problem


def test_a_component_that_food_overshoots_is_no_period(folder):
    table = {"procedure": f"{folder / 'faulty.py'}:Components", "end": {"time": "15 min"}}
    assert chamber.check(table | {"settings": {"extinction": 0}}).findings == []


def test_a_setting_that_is_never_read_is_an_error_if_phases_differ_in_it(folder):
    changes = {"procedure": f"{folder / 'faulty.py'}:Forgetful"}
    protocol = chamber.protocol(folder / "signalled.toml", changes)
    (finding,) = chamber.check(protocol).warnings
    assert (finding.name, "`trace`" in finding.problem) == ("setting-does-nothing", True)
    phases = [{"settings": {"trace": seconds}} for seconds in (0, 8)]
    (finding,) = chamber.check(protocol.changed({"phases": phases})).errors
    assert finding.name == "setting-does-nothing"


def test_planned_sessions_count_though_a_bird_did_not_run_them(folder):
    phases = [{"until": {"sessions": 600}}, {"until": {"sessions": 600}}]
    changes = {"phases": phases, "limits.most_sessions": 1000, "agent.name": "bouts"}
    checked = chamber.check(chamber.protocol(folder / "spaced.toml", changes))
    (finding,) = checked.errors
    assert "takes 1,200 sessions" in finding.problem


def test_every_finding_has_a_case():
    elsewhere = {"setting-does-nothing", "answers-once", "uneven-output"}
    assert {case.name for case in CASES} | elsewhere == set(NAMES)


def test_a_changeover_delay_that_never_starts_is_found_whatever_its_name(folder):
    table = {"procedure": f"{folder / 'faulty.py'}:Switching", "end": {"time": "10 min"}}
    (finding,) = chamber.check(table | {"settings": {"fault": "never"}}).findings
    assert (finding.name, "`lockout`" in finding.problem) == ("setting-does-nothing", True)


def test_a_hopper_that_outlasts_the_session_feeds_only_until_its_end():
    table = {"procedure": "single-key", "settings": {"schedule": "FT 60 s", "hopper": 3000}}
    checked = chamber.check(table | {"sessions": 1, "end": {"rewards": 40, "time": "45 min"}})
    assert checked.forecast.phases["phase 1"]["food"].high == 2700 - 60
    assert [each.name for each in checked.findings] == ["odd-hopper-time", "longer-than-session"]


FED = {"food": 3, "to": "end"}


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ([{"schedule": "FR 5"} | FED], ""),
        (
            [{"schedule": "FR 5"} | FED, {"schedule": "FR 3", "afresh": True} | FED],
            "`stages.second.when[0].schedule` is FR 5, but the birds met something else.",
        ),
        (
            [{"schedule": "FR 5", "afresh": True} | FED, {"schedule": "FR 3", "to": "end"}],
            "`stages.second.when[0].schedule` is FR 5, but no bird earned anything by it.",
        ),
    ],
)
def test_each_stage_is_held_to_its_own_schedule(rules, said):
    """The first stage keeps FR 5, and that must not excuse the second."""
    first = {"lit": {"top": "red"}, "on": "top", "schedule": "FR 5", "food": 3, "to": "second"}
    rules = [{"on": "top", "afresh": True} | each for each in rules]
    stages = {"first": first, "second": {"lit": {"top": "green"}, "when": rules}}
    table = {"procedure": "stages", "settings": {"stages": stages}, "end": {"time": "5 min"}}
    found = [each.problem for each in chamber.check(table).findings if each.name == "wrong-rate"]
    assert [each[: len(said)] for each in found] == [said] * bool(said)
