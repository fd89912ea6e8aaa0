"""`run.responses`, and the analyses that once disagreed about it."""

import numpy as np
import pytest
from numpy.testing import assert_equal
from schedules.subjects import Scripted, run

import chamber
from chamber import analysis

CODES = {
    **{1: "peck left", 2: "peck right", 3: "reward left", 4: "reward_end", 5: "trial_start"},
    **{6: "light_on left red, light_on right green", 7: "light_off left, light_off right"},
    **{8: "light_on left blue", 9: "session_end", 10: "code magazine"},
}


def real(folder, *events):
    """Reads a Med-PC file of (seconds, code) events, with a rig file for the codes that it has."""
    times, codes = zip(*events, strict=True)
    lines = ["Start Date: 03/04/24", "End Date: 03/04/24", "Subject: R1", "Box: 1"]
    lines += ["Start Time: 10:00:00", "End Time: 11:00:05", "MSN: task"]
    for name, values in ("E", codes), ("T", times):
        lines.append(f"{name}:")
        for at in range(0, len(values), 5):
            lines.append(f"{at:6}:" + "".join(f"{value:13.3f}" for value in values[at : at + 5]))
    (folder / "day").write_text("\n".join(lines) + "\n")
    rig = ["[data]", 'layout = "time+code"', 'array = "T"', 'code_array = "E"', 'unit = "1 s"']
    rig += ["[data.codes]", *(f'"{code}" = "{CODES[code]}"' for code in set(codes))]
    (folder / "rig.toml").write_text("\n".join(rig))
    return chamber.read(folder / "day", folder / "rig.toml")


def test_each_response_of_a_small_log(tmp_path):
    first = [(0, 5), (1, 6), (3, 2), (4, 1), (4, 7), (6, 3), (7, 1), (9, 4)]
    second = [(10, 5), (11, 2), (12, 8), (15, 1), (20, 9)]
    table = real(tmp_path, *first, *second).responses
    both = "left red + right green"
    expected = {
        "time": [3, 4, 7, 11, 15],
        "trial": [1, 1, 1, 2, 2],
        "key": ["right", "left", "left", "right", "left"],
        "stimulus": [both, both, "dark", "dark", "left blue"],
        "wait": [2, 1, 3, 2, 3],
        "rewards_before": [0, 0, 1, 1, 1],
        "available": [True, True, False, False, True],
        "forced": [False, False, False, False, True],
        "during_food": [False, False, True, False, False],
        "is_choice": [True, False, False, False, True],
        "food_followed": [False, True, False, False, False],
        "rewarded": [False, True, False, False, False],
        "delay": [np.nan, 2, np.nan, np.nan, np.nan],
    }
    assert_equal(table[list(expected)].to_dict("list"), expected)


def test_food_on_a_variable_time_follows_pecks_and_is_earned_by_none():
    bird = chamber.agent("random", peck_rate=60)
    result = run("single-key", bird, {"rewards": 40, "time": 10_000}, schedule="VT 30 s")
    assert not result.responses.rewarded.any() and result.responses.food_followed.sum() > 30
    rates = analysis.rates(result.events, result.sessions)
    assert rates.groupby(rates.key.isna()).rewards.sum().to_dict() == {False: 0, True: 40}


def test_a_press_on_one_lever_is_not_credited_with_the_others_food(tmp_path):
    result = real(tmp_path, (100, 2), (600, 3), (700, 1), (700, 3), (800, 2), (3600, 9))
    counts = analysis.choice_counts(analysis.pecks_as_choices(result.responses))
    assert counts.iloc[0, 2:].tolist() == [1, 2, 1, 0]
    rates = analysis.rates(result.events, result.sessions)
    assert rates[["pecks", "rewards"]].values.tolist() == [[0, 1], [1, 1], [2, 0]]
    assert rates.key.tolist()[1:] == ["left", "right"]


def test_every_wait_that_a_drl_timed_is_an_irt():
    bird = chamber.agent("scalar-timing")
    result = run("single-key", bird, {"rewards": 40, "time": 10_000}, 3, schedule="DRL 20 s")
    irts = analysis.inter_response_times(result.responses)
    assert (irts.irt >= 20).sum() == result.responses.rewarded.sum() == 120


def test_a_slow_bird_whose_every_peck_pays_is_not_taken_to_be_on_drl():
    result = run("single-key", Scripted(at=[*range(10, 310, 10)]), {"time": 320}, schedule="CRF")
    assert result.responses.rewarded.sum() == 30
    assert analysis.inter_response_times(result.responses).empty


def test_a_real_fixed_ratio_has_no_quarter_lives(tmp_path):
    pecks = np.cumsum(np.random.default_rng(1).uniform(0.45, 0.55, 200)).round(2)
    events = sorted([*((at, 1) for at in pecks), *((at, 3) for at in pecks[9::10]), (120, 9)])
    assert "Fixed intervals" not in chamber.analyze(real(tmp_path, *events)).sections


def test_a_report_is_not_headed_with_the_title_of_the_protocol_that_was_extended():
    table = {"extends": "concurrent-vi-vi", "settings": {"left": "VI 5 s"}, "end": {"time": 60}}
    result = chamber.simulate(table, Scripted(at=[1, 2]), sessions=1, seed=1, engine="simpy")
    assert "VI 60" not in chamber.analyze(result).title


def test_matching_is_fitted_to_each_phases_last_sessions():
    pairs = [(20, 180), (180, 20), (30, 90), (90, 30)]
    phases = [
        {"name": f"{a}:{b}", "settings": {"left": f"VI {a}", "right": f"VI {b}"}} for a, b in pairs
    ]
    table = {"extends": "concurrent-vi-vi", "sessions": 6, "phases": phases, "end": {"time": 600}}
    bird = chamber.agent("stay-switch", rate=0.015)
    result = chamber.simulate(table, bird, seed=1, engine="simpy")
    trials = result.events[(result.events.session - 1) % 6 >= 3]
    pecks, food = (
        trials[(trials.event == kind) & (trials.value > 0)].groupby(["session", "key"]).size()
        for kind in ("peck", "reward")
    )
    x, y = (np.log10(n.unstack()["right"] / n.unstack()["left"]) for n in (food, pecks))
    slope = np.polyfit(x[x.notna()], y[x.notna()], 1)[0]
    fits = chamber.analyze(result).tables["matching_fits"]
    assert fits.sensitivity.tolist() == pytest.approx([slope])


def test_pecks_and_entries_with_no_food_and_no_end_still_get_a_report(tmp_path):
    run = real(tmp_path, (1, 1), (2, 10), (3, 1), (4, 10))
    assert chamber.analyze(run).tables["sessions"]["pecks"].tolist() == [2]
