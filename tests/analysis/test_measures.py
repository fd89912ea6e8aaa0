"""Rates by stimulus, steady state, curves and visits, on logs small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_equal
from scipy import stats

import chamber
from chamber import InputError, analysis

nan = np.nan


def real(folder, script, roles=""):
    """Reads "TIME MEANING; ..." as a rig's table of events. Each meaning is as in a rig file."""
    times, meanings = zip(*(step.split(maxsplit=1) for step in script.split(";")), strict=True)
    codes = {meaning: f"c{number}" for number, meaning in enumerate(dict.fromkeys(meanings))}
    table = pd.DataFrame(
        {"subject": "a", "session": 1, "time": times, "code": map(codes.get, meanings)}
    )
    table.to_csv(folder / "log.csv", index=False)
    lines = (f'{code} = "{meaning}"' for meaning, code in codes.items())
    (folder / "rig.toml").write_text(
        "\n".join([roles, '[data]\nunit = "1 s"\n[data.codes]', *lines])
    )
    return chamber.read(folder / "log.csv", folder / "rig.toml")


MULTIPLE = (
    "0 trial_start, variable part 1, state rich, light_on top green; 1 peck top; 2 peck top;"
    "4 peck top; 4 light_off top; 4 reward top; 5 peck top; 7 reward_end; 7 light_on top green;"
    "9 peck top; 13 light_off top, state rest; 15 peck top;"
    "20 trial_start, variable part 2, state lean, light_on top red; 30 reward free; 32 reward_end;"
    "50 light_off top, state rest;"
    "55 trial_start, variable part 2, state lean, light_on top red; 57 peck top; 57 light_off top;"
    "60 session_end"
)


def rows(table, *columns):
    return {row[0]: row[1:] for row in table[list(columns)].to_numpy().tolist()}


def test_each_stimulus_has_its_own_time_pecks_and_food(tmp_path):
    run = real(tmp_path, MULTIPLE)
    table = analysis.rates(run, by="stimulus")
    assert rows(
        table, "stimulus", "seconds", "pecks", "pecks_per_min", "rewards", "free_rewards"
    ) == {
        "top green": [10, 4, 24, 1, 0],
        "food": [3, 1, 20, 0, 0],
        "dark": [15, 1, 4, 0, 0],
        "top red": [30, 1, 2, 0, 1],
        "top red + food": [2, 0, 0, 0, 0],
    }
    assert rows(table, "stimulus", "trials", "share_with_peck")["top red"] == [2, 0.5]
    from_events = analysis.rates(run.events, run.sessions, by="stimulus")
    pd.testing.assert_frame_equal(from_events, table)


def test_rates_by_stage_by_variable_and_in_a_window(tmp_path):
    run = real(tmp_path, MULTIPLE)
    by_stage = rows(analysis.rates(run, by="stage"), "stage", "seconds", "pecks")
    assert by_stage == {"rich": [10, 4], "food": [5, 1], "rest": [12, 1], "lean": [33, 1]}
    by_part = rows(analysis.rates(run, by="part"), "part", "seconds", "pecks")
    assert by_part == {1: [10, 4], 2: [30, 1]}
    early = analysis.rates(run, start=2, end=9, by="stimulus", exclude_food=True)
    assert rows(early, "stimulus", "seconds", "pecks") == {"top green": [4, 2]}
    with pytest.raises(InputError, match="no variable 'prat'; did you mean 'part'"):
        analysis.rates(run, by="prat")


def test_only_the_last_stimulus_of_a_session_with_no_end_has_an_unknown_rate(tmp_path):
    run = real(tmp_path, "0 light_on top green; 3 peck top; 6 light_on top red; 8 peck top")
    assert_equal(analysis.rates(run, by="stimulus")["pecks_per_min"].tolist(), [10, nan])


def test_an_unfinished_trial_leaves_a_recurring_stimulus_its_rate(tmp_path):
    script = (
        "0 light_on top green; 3 peck top; 6 light_on top red; 9 light_on top green; 15 peck top"
    )
    table = analysis.rates(real(tmp_path, script), by="stimulus")
    assert rows(table, "stimulus", "seconds", "pecks") == {"top green": [12, 2], "top red": [3, 0]}


def test_a_stray_peck_on_a_spare_key_makes_no_choices(tmp_path):
    script = (
        "0 light_on left; 1 peck left; 2 peck top; 3 peck left; 3 reward, light_off left;"
        "9 light_on right; 10 peck right; 10 reward, light_off right; 20 session_end"
    )
    run = real(tmp_path, script)
    assert run.responses["forced"].all()
    assert set(chamber.analyze(run).tables["result"]["measure"]) == {"Pecks per minute"}


def test_pecks_in_a_cue_count_though_they_have_no_effect():
    stages = {"cue": {"signal": {"top": "red"}, "after": "30 s", "food": "2 s", "to": "end"}}
    stages = {"ready": {"lit": {"top": "white"}, "on": "top", "to": "cue"}} | stages
    table = {"procedure": "stages", "settings": {"stages": stages, "iti": 5}, "end": {"trials": 4}}
    run = chamber.simulate(
        table, chamber.agent("random", lapse=0), sessions=1, seed=1, engine="simpy"
    )
    rates = analysis.rates(run, by="stimulus")
    assert rows(rates, "stimulus", "seconds", "trials")["top red"] == [120, 4]
    assert rates["pecks"].sum() == run.sessions["pecks"].sum()
    assert rows(analysis.rates(run, by="stage"), "stage", "seconds")["cue"] == [120]
    chains = chamber.protocol("concurrent-chains-fi", {"end.rewards": 3})
    run = chamber.simulate(chains, "random", sessions=1, seed=1, engine="simpy")
    rates = analysis.rates(run, by="stimulus")
    assert rates["pecks"].sum() == run.sessions["pecks"].sum()
    assert rates.query("key == 'left'")["seconds"].sum() == pytest.approx(
        run.sessions["duration"].sum()
    )


STEPS = ["peck left", "peck left", "peck right", "reward", "reward left", "reward_end"]
STEPS += ["light_on left", "light_on right", "light_off left", "trial_start", "session_end"]


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.sampled_from(STEPS), st.sampled_from([0, 1, nan])),
        min_size=1,
        max_size=40,
    )
)
def test_an_unused_code_between_pecks_changes_no_table(steps):
    gaps, meanings, values = zip(*steps, strict=True)
    words = pd.Series(meanings).str.partition()
    events = pd.DataFrame({"subject": "a", "session": 1, "time": np.cumsum(gaps) - 1.0})
    events = events.assign(trial=(words[0] == "trial_start").cumsum(), event=words[0], detail=None)
    events = events.assign(key=words[2].replace("", None), value=values)
    apart = pd.concat([events, events.assign(event="code", key=None)]).sort_index(kind="stable")
    for function in analysis.pecks_as_choices, analysis.inter_response_times:
        pd.testing.assert_frame_equal(function(apart), function(events))


def test_magazine_entries_and_their_latencies(tmp_path):
    script = (
        "10 light_on tone; 12 code magazine; 19 code magazine; 20 light_off tone; 20 reward;"
        "21.5 code magazine; 30 reward; 40 reward; 43 code magazine; 70 session_end"
    )
    run = real(tmp_path, script)
    rates = rows(analysis.rates(run, by="stimulus"), "stimulus", "entries", "entries_per_min")
    assert rates == {"dark": [2, 2], "tone white": [2, 12]}
    assert_equal(analysis.magazine_latencies(run.events)["latency"].tolist(), [1.5, nan, 3])
    assert analysis.magazine_latencies(run.events, "light_on", "tone")["latency"].tolist() == [2]
    assert set(chamber.analyze(run).tables["result"]["measure"]) == {"Magazine entries per minute"}


def test_time_goes_to_the_key_last_pecked_and_not_to_food(tmp_path):
    script = (
        "2 peck left; 4 peck left; 10 peck right; 12 peck right; 12 reward right; 13 peck left;"
        "16 reward_end; 20 peck left; 26 session_end"
    )
    table = analysis.time_allocation(real(tmp_path, script))
    assert rows(
        table, "choice", "seconds", "share_of_time", "changeovers", "changeovers_per_min"
    ) == {
        "left": [14, 0.7, 1, 6],
        "right": [6, 0.3, 1, 6],
    }


def test_a_change_of_key_across_a_terminal_link_is_no_changeover(tmp_path):
    script = (
        "0 light_on left, light_on right; 1 peck right; 2 peck left; 3 light_off right;"
        "4 peck left; 4 reward left; 5 light_on right; 6 peck right; 8 peck left; 12 session_end"
    )
    run = real(tmp_path, script)
    table = analysis.time_allocation(run)
    assert rows(table, "choice", "changeovers") == {"left": [2], "right": [0]}
    assert analysis.stay_switch(analysis.choices(run), run.sessions)["switches"].sum() == 2


def test_a_multiple_schedules_pauses_and_irts_are_those_of_each_component(tmp_path):
    script = (
        "0 light_on top red; 1 peck top; 2 peck top; 2 reward top;"
        "3 reward_end, light_on top green; 13 peck top; 16 peck top; 16 reward top;"
        "17 reward_end, light_on top red; 19 peck top; 20 peck top; 21 session_end"
    )
    tables = chamber.analyze(real(tmp_path, script)).tables
    assert rows(tables["pauses"], "stimulus", "mean") == {"top green": [10], "top red": [2]}
    assert rows(tables["irts"], "stimulus", "mean") == {"top green": [3], "top red": [1]}


def test_exclusive_choice_gives_the_other_key_no_time(tmp_path):
    run = real(
        tmp_path, "0 light_on left, light_on right; 2 peck left; 9 session_end; 11 peck right"
    )
    shares = rows(analysis.time_allocation(run), "choice", "seconds", "share_of_time")
    assert shares == {"left": [7, 1], "right": [0, 0]}


def test_with_a_changeover_key_the_options_are_the_stimuli(tmp_path):
    script = (
        "0 light_on left, light_on right red; 1 peck right; 2 peck right; 6 peck left;"
        "6 light_on right green; 9 peck right; 9 reward right; 10 peck left; 10 light_on right red;"
        "11 peck right; 20 session_end"
    )
    run = real(tmp_path, script, '[roles]\noptions = ["right"]\nchangeover_keys = ["left"]')
    time = rows(analysis.time_allocation(run), "choice", "seconds", "changeovers")
    assert time == {"right red": [16, 1], "right green": [4, 1]}
    result = chamber.analyze(run).tables["result"]
    assert set(result["measure"]) == {"Share on right red"}
    assert rows(result, "series", "value") == {"pecks": [0.75], "time": [0.8]}


def days(**phases):
    """Each subject's phases, as a letter for each session."""
    table = [(name, day, p) for name, own in phases.items() for day, p in enumerate(own, 1)]
    return pd.DataFrame(table, columns=["subject", "session", "phase"])


def test_a_steady_state_says_its_sessions_and_keeps_a_return_to_baseline_apart():
    sessions = days(p="AAAABBAA", q="BBBA")
    table = sessions[["subject", "session"]].assign(rate=[9, 9, 10, 30, 4, 6, 18, 14, 0, 1, 3, 8])
    table = analysis.of_baseline(table, sessions, "rate", "A", last=2)
    steady = analysis.steady_state(table, sessions, ["rate", "proportion_of_baseline"], last=2)
    assert steady.to_numpy().tolist() == [
        ["p", "A", 2, 3, 4, 20, 1],
        ["p", "B", 2, 5, 6, 5, 0.25],
        ["p", "A (2)", 2, 7, 8, 16, 0.8],
        ["q", "B", 2, 2, 3, 2, 0.25],
        ["q", "A", 1, 4, 4, 8, 1],
    ]
    means = rows(analysis.across_subjects(steady, "rate"), "phase", "subjects", "rate", "rate_se")
    assert_equal(means, {"A": [2, 14, 6], "B": [2, 3.5, 1.5], "A (2)": [1, 16, nan]})
    with pytest.raises(InputError, match="no phase 'C'"):
        analysis.of_baseline(table, sessions, "rate", "C")
    with pytest.raises(InputError, match="several rows for a session"):
        analysis.steady_state(pd.concat([table, table]), sessions, "rate")


def test_conditions_that_alternate_keep_their_names():
    last = analysis.last_sessions(days(p="SSDSSDSSDSSD"), 2)
    assert last[["session", "phase"]].to_numpy().tolist() == [
        [9, "D"],
        [10, "S"],
        [11, "S"],
        [12, "D"],
    ]


def test_a_stability_rule_can_follow_any_measure_of_sessions():
    sessions = days(p="AAAAAA")
    table = sessions.assign(rate=[10, 20, 30, 40, 41, 40])
    judged = analysis.stability(table, sessions, "rate", "range-and-trend", last=3, min_sessions=3)
    assert judged["stable"].tolist() == [False] * 5 + [True]


def trials(**columns):
    table = pd.DataFrame(columns).assign(subject="p", session=1)
    return table.assign(trial=np.arange(len(table)) + 1), days(p="A")


def test_a_curve_leaves_out_forced_trials_and_has_wilsons_interval():
    table, sessions = trials(
        x=[8, 8, 8, 8, 2, 2, 2],
        choice=list("llrllrr"),
        forced=[False, False, False, True, False, False, False],
        long=[1, 1, 0, 1, 1, 0, 0],
    )
    curve = analysis.curve(table, sessions, "long", "x")
    assert_allclose(curve[["x", "count", "mean"]], [[2, 3, 1 / 3], [8, 3, 2 / 3]])
    wilson = stats.binomtest(1, 3).proportion_ci(method="wilson")
    assert_allclose(curve.loc[0, ["mean_low", "mean_high"]].astype(float), wilson)
    assert rows(analysis.curve(table, sessions), "choice", "mean") == {"l": [0.5], "r": [0.5]}


def test_a_repeated_trial_is_left_out_only_after_an_error():
    table, sessions = trials(correct=[0, 1, nan, 0, 1], correction=[0, 1, 0, 1, 0])
    assert analysis.curve(table, sessions, "correct")[["count", "mean"]].values.tolist() == [
        [3, 1 / 3]
    ]


def test_choice_by_colour(tmp_path):
    one, other = (
        "light_on left red, light_on right green",
        "light_on left green, light_on right red",
    )
    picks = [(one, "left"), (other, "right"), (other, "right"), (other, "left")]
    script = ";".join(
        f"{at}0 trial_start, {lights}; {at}1 peck {key}; {at}1 light_off left, light_off right"
        for at, (lights, key) in enumerate(picks, 1)
    )
    run = real(tmp_path, script + "; 60 session_end")
    shares = analysis.curve(analysis.choices(run), run.sessions, "choice_colour")
    assert rows(shares, "choice_colour", "mean") == {"red": [0.75], "green": [0.25]}


def test_log_d_and_log_b():
    # Left is right on 100 trials, of which 90 are hits; right on 100, of which 60 are.
    cells = [90, 10, 60, 40]
    table, sessions = trials(
        choice=np.repeat(["left", "right", "right", "left"], cells),
        correct=np.repeat([1, 0, 1, 0], cells),
    )
    found = analysis.detection(table, sessions).iloc[0]
    assert found[["correct_left", "errors_left"]].tolist() == [90, 10]
    assert found["log_d"] == pytest.approx(np.log10(90 / 10 * 60 / 40) / 2)
    assert found["log_b"] == pytest.approx(np.log10(10 / 90 * 60 / 40) / 2)
    error = np.sqrt(1 / 90 + 1 / 10 + 1 / 60 + 1 / 40) / np.log(100)
    assert found["log_d_high"] - found["log_d"] == pytest.approx(1.96 * error, rel=1e-4)
    assert np.isnan(analysis.detection(table[:160], sessions)["log_d"][0])
    corrected = analysis.detection(table[:160], sessions, add=0.25)["log_d"][0]
    assert corrected == pytest.approx(np.log10(90.25 / 10.25 * 60.25 / 0.25) / 2)


def pecks(*components):
    """Each component is a string of l and r, in capitals where the peck earned food."""
    table = [(n, n, c.lower(), c.isupper()) for n, own in enumerate(components, 1) for c in own]
    table = pd.DataFrame(table, columns=["trial", "kind", "choice", "rewarded"])
    return table.assign(subject="p", session=1), days(p="A")


def test_a_pulse_counts_each_peck_after_food():
    table = analysis.preference_pulses(*pecks("rLlrrLllLrlR"), pecks=2)
    assert table[["after", "peck", "same", "other"]].values.tolist() == [
        ["l", 1, 2, 1],
        ["l", 2, 2, 1],
    ]
    assert_allclose(table["log_ratio"], np.log10(2))


def test_sensitivity_after_each_reward():
    # Rewards are 1:2 and 2:1. Pecks are even before the first, and then go 1:4 and 4:1.
    components = ["lR" + "lrrrR" + "rL", "rL" + "rlllL" + "lR"]
    table = analysis.sensitivity_by_reward(*pecks(*components), "kind", keys=("l", "r"))
    assert_allclose(table["sensitivity"], [0, 2, 0], atol=1e-12)


def test_irts_per_opportunity():
    irts = pd.DataFrame({"subject": "p", "session": 1, "irt": [0.5, 1, 1.5, 2.5, 9]})
    table = analysis.irt_distribution(irts, days(p="A"), width=1, longest=3)
    assert table["opportunities"].tolist() == [5, 4, 2]
    assert table["per_opportunity"].tolist() == [0.2, 0.5, 0.5]
    assert table["surviving"].tolist() == [1, 0.8, 0.4]
