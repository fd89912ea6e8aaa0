"""Rates, intervals and sequences, on sessions small enough to work out by hand."""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_equal

import chamber
from chamber import InputError, analysis
from chamber.analysis import frames

nan = np.nan


def log(*scripts, value=1):
    """A script is "TIME EVENT [KEY [VALUE]]; ...". Returns the events and the sessions."""
    rows, sessions = [], []
    for number, script in enumerate(scripts, 1):
        lead, trial, end = {"subject": "a", "session": number}, 0, nan
        for step in script.split(";"):
            time, event, key, given_value = [*step.split(), None, None][:4]
            trial += event == "trial_start"
            end = float(time) if event == "session_end" else end
            row = {"time": float(time), "trial": trial, "event": event, "key": key, "detail": None}
            rows.append(lead | row | {"value": float(given_value or value)})
        counts = {"pecks": script.count("peck"), "rewards": script.count("reward ")}
        sessions.append(lead | {"phase": None, "duration": end} | counts)
    return pd.DataFrame(rows), pd.DataFrame(sessions)


ONE = (
    "0.1 peck left; 0.3 peck left; 2 peck right; 2 reward right; 3 peck right 0; 5 reward_end;"
    "6 peck top 0; 9 peck left; 10 peck left; 30 session_end"
)


def test_rates_are_over_the_part_of_the_window_that_the_session_lasted():
    whole = analysis.rates(*log(ONE)).set_index("key")
    assert whole["pecks_per_min"].to_dict() == {"left": 8, "right": 2}
    assert whole["rewards_per_min"].to_dict() == {"left": 0, "right": 2}
    late = analysis.rates(*log(ONE), start=10, end=100).iloc[0]
    assert (late["seconds"], late["pecks"]) == (20, 1)
    assert analysis.rates(*log(ONE), end=10)["pecks"][0] == 3
    assert analysis.rates(*log(ONE), start=40)["pecks_per_min"].isna().all()


def test_food_time_and_its_pecks_can_be_left_out():
    table = analysis.rates(*log(ONE), end=4, exclude_food=True, every_peck=True).set_index("key")
    assert table.loc["right", ["seconds", "pecks"]].tolist() == [2, 1]
    assert analysis.rates(*log(ONE), every_peck=True)["pecks"].tolist() == [4, 2, 1]


def test_a_rate_that_the_log_cannot_give_is_nan():
    no_end, no_food_end = log("1 peck left"), log("1 peck left; 1 reward left; 9 session_end")
    assert_equal(analysis.rates(*no_end)[["pecks", "pecks_per_min"]].to_numpy(), [[1, nan]])
    assert analysis.rates(*no_food_end, exclude_food=True)["pecks_per_min"].isna().all()
    events, sessions = log("1 reward left; 9 session_end")
    unrecorded = sessions.assign(pecks=nan)
    assert analysis.rates(events, unrecorded)["pecks"].isna().all()
    assert analysis.session_summary(unrecorded, events=events)["pecks_per_min"].isna().all()


def test_a_silent_session_has_a_rate_of_zero():
    events, sessions = log(ONE, "60 session_end")
    summary = analysis.session_summary(sessions, events=events)
    assert summary["pecks_per_min"].tolist() == [10, 0]
    assert summary["pecks_without_effect"].tolist() == [2, 0]


def test_what_a_rig_logs_outside_the_session_is_left_out():
    events, sessions = log("-2 peck left; 1 peck left; 6 session_end; 6 peck left; 8 peck left")
    assert analysis.rates(events, sessions)["pecks_per_min"].tolist() == [20]
    assert analysis.inter_response_times(events)["irt"].tolist() == [5]
    assert len(analysis.pecks_as_choices(events)) == 2


@pytest.mark.parametrize(
    "call",
    [
        analysis.rates,
        analysis.aligned_rates,
        lambda e, s: analysis.inter_response_times(e),
        lambda e, s: analysis.post_reinforcement_pauses(e),
        lambda e, s: analysis.quarter_lives(e),
        lambda e, s: analysis.pecks_as_choices(e),
        lambda e, s: analysis.choice_counts(analysis.pecks_as_choices(e)),
        lambda e, s: analysis.run_lengths(analysis.pecks_as_choices(e)),
        lambda e, s: analysis.stay_switch(analysis.pecks_as_choices(e), s),
        lambda e, s: analysis.moving_proportion(analysis.pecks_as_choices(e), 2),
        lambda e, s: analysis.proportion_distribution(analysis.pecks_as_choices(e), s, 2),
    ],
)
def test_a_long_log_in_pieces_gives_what_it_would_whole(call, monkeypatch):
    lit = "0 light_on left; 1 peck left; 2 light_off left; 3 peck left; 9 session_end"
    tables = log(ONE, "5 session_end", lit, "1 peck top; 2 reward; 4 peck top", ONE)
    whole = call(*tables)
    monkeypatch.setattr(frames, "PIECE", 1)
    pd.testing.assert_frame_equal(call(*tables), whole)


def test_irts_span_no_food_trial_or_session():
    events, _ = log(ONE, "1 peck left; 2 trial_start; 3 peck left; 7 peck right")
    irts = analysis.inter_response_times(events)
    assert irts["irt"].tolist() == [0.2, 1.7, 1, 4]
    assert irts[["previous", "key"]].iloc[-1].tolist() == ["left", "right"]


def test_a_pause_runs_from_the_end_of_food_to_the_next_peck():
    unended = "1 reward left; 2 reward left; 6 peck left; 7 reward left"
    events, sessions = log(ONE, unended, "1 peck left")
    pauses = analysis.post_reinforcement_pauses(events)
    assert_equal(pauses["pause"].tolist(), [4, nan, 4, nan])
    assert pauses["includes_food"].tolist() == [False, True, True, True]
    assert analysis.post_reinforcement_pauses(events, every_peck=True)["pause"][0] == 1
    assert analysis.quartiles(pauses, sessions, "pause")[["count", "median"]].values.tolist() == [
        [2, 4]
    ]


def test_a_peck_that_a_rig_logs_after_its_reward_still_comes_first():
    script = "1 peck left; 4 reward right; 4 peck right; 9 peck left"
    events, _ = log(script, value=nan)
    assert analysis.post_reinforcement_pauses(events)["pause"].tolist() == [5]
    assert analysis.inter_response_times(events)["irt"].tolist() == [3]
    assert analysis.pecks_as_choices(events)["rewarded"].tolist() == [False, True, False]


def test_a_burst_that_runs_on_into_food_is_no_stay():
    script = "1 peck left; 1 reward left; 1.2 peck left; 1.4 peck left; 4 reward_end; 6 peck right"
    events, sessions = log(script, value=nan)
    table = analysis.stay_switch(analysis.pecks_as_choices(events), sessions)
    assert table[["stays", "switches"]].values.tolist() == [[0, 1], [0, 0]]
    assert analysis.inter_response_times(events).empty


def test_pecks_during_food_are_counted_but_are_no_choices():
    script = "1 peck left; 1 reward left; 2 peck left; 3 peck right; 4 reward_end; 6 peck left"
    choices = analysis.pecks_as_choices(log(script, value=nan)[0])
    assert analysis.choice_counts(choices).iloc[0, 2:].tolist() == [3, 1, 1, 0]
    assert analysis.run_lengths(choices)["length"].tolist() == [2]
    assert_equal(analysis.moving_proportion(choices, 1)["s"].tolist(), [nan, 0])


def test_durations_take_units():
    events, sessions = log("30 peck left; 70 peck left; 71 reward; 200 session_end")
    table = analysis.rates(events, sessions, "1 min", "2 min").dropna(subset="key")
    assert table[["seconds", "pecks"]].values.tolist() == [[60, 1]]
    table = analysis.aligned_rates(events, sessions, before="1 min", after="0 s", width="30 s")
    assert table[["start", "pecks"]].values.tolist() == [[-60, 1], [-30, 1]]


ticks = st.lists(st.integers(0, 100), max_size=12)


@settings(max_examples=20)
@given(st.lists(st.tuples(ticks, ticks), min_size=1, max_size=3))
def test_aligned_rates_agree_with_counting_one_by_one(sessions):
    scripts, pecks, tenths = [], np.zeros(20), np.zeros(20)
    for pecked, fed in sessions:
        pecked = [*pecked, 50]
        steps = sorted([(t, "peck left 0") for t in pecked] + [(t, "reward left") for t in fed])
        scripts.append(";".join(f"{t / 10} {step}" for t, step in [*steps, (100, "session_end")]))
        for mark in fed:
            for index, low in enumerate(range(mark - 30, mark + 30, 3)):
                pecks[index] += sum(low < t <= low + 3 for t in pecked)
                tenths[index] += max(0, min(100, low + 3) - max(0, low))
    table = analysis.aligned_rates(*log(*scripts), before=3, after=3, width=0.3)
    assert_equal(table["pecks"].to_numpy(), pecks)
    assert_allclose(table["seconds"], tenths / 10)
    assert table["pecks_per_min"].isna().tolist() == (tenths == 0).tolist()


def test_rates_align_to_one_keys_light():
    script = "5 light_on left; 5.5 peck left; 8 light_on right; 10 session_end"
    table = analysis.aligned_rates(*log(script), "light_on", "left", before=0, after=2)
    assert table["pecks_per_min"].tolist() == [60, 0]


def test_stays_need_two_free_choices_in_a_row():
    trials = pd.DataFrame(
        {
            "subject": "a",
            "session": [1, 1, 1, 1, 1, 1, 1, 2],
            "choice": ["left", "left", "right", "right", "right", None, "right", "right"],
            "forced": [False, False, False, True, False, False, False, False],
            "rewarded": [True, False, True, True, True, False, True, True],
        }
    )
    table = analysis.stay_switch(trials, log(ONE, ONE)[1])
    assert table[["after", "stays", "switches", "p_stay"]].values.tolist() == [
        ["reward", 1, 0, 1],
        ["nonreward", 0, 1, 0],
    ]
    assert analysis.choice_counts(trials).iloc[0, 2:].tolist() == [2, 3, 1, 3]


@settings(max_examples=30)
@given(st.lists(st.text("ab", min_size=1, max_size=12), min_size=1, max_size=3))
def test_runs_end_at_a_switch_or_with_the_session(sessions):
    rows = [("a", number, key) for number, keys in enumerate(sessions) for key in keys]
    runs = analysis.run_lengths(pd.DataFrame(rows, columns=["subject", "session", "choice"]))
    assert runs["length"].tolist() == [len(list(r)) for keys in sessions for _, r in groupby(keys)]
    assert runs["cut_short"].sum() == len(sessions)


def test_only_initial_link_pecks_are_choices_and_they_earn_the_food():
    run = chamber.simulate("concurrent-chains-fi", sessions=1, seed=1, engine="simpy")
    counts = analysis.choice_counts(analysis.pecks_as_choices(run.events)).iloc[0]
    noted = run.trials[["left_pecks", "right_pecks", "entered_right"]].sum().tolist()
    assert counts[["responses_left", "responses_right", "rewards_right"]].tolist() == noted


def test_a_real_pigeons_counts_are_those_that_its_lab_published(rig_data, tmp_path):
    rig = tmp_path / "rig.toml"
    rig.write_text(
        '[data]\nlayout = "time.code"\narray = "A"\nunit = "10 ms"\n[data.codes]\n'
        '"020" = "session_end"\n"120" = "peck left"\n"130" = "peck right"\n'
        '"540" = "reward left"\n"640" = "reward right"\n"340" = "reward_end"\n'
    )
    run = chamber.read(rig_data / "jape_p138_s141_japede", rig=rig)
    early = analysis.rates(run.events, run.sessions, end=1813)
    assert early[["pecks", "rewards"]].values.tolist() == [[232, 7], [68, 28]]
    counts = analysis.choice_counts(analysis.pecks_as_choices(run.events))
    assert counts.iloc[0, 2:].tolist() == [317, 69, 13, 29]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda e, s: analysis.rates(e, s, start=5, end=5), "start < end"),
        (lambda e, s: analysis.rates(e.iloc[::-1], s), "out of order"),
        (lambda e, s: analysis.rates(s, s), "no column 'time'"),
        (lambda e, s: analysis.rates(s, e), "given as `sessions`: is the order right"),
        (lambda e, s: analysis.inter_response_times(s.assign(end_reason="")), "run.events belongs"),
        (lambda e, s: analysis.stay_switch(e, s), "pecks_as_choices"),
        (lambda e, s: analysis.rates(e, s, end="soon"), "end should be seconds"),
        (lambda e, s: analysis.aligned_rates(e, s, "rewards"), "did you mean 'reward'"),
        (lambda e, s: analysis.aligned_rates(e, s, key="lft"), "did you mean 'left'"),
        (lambda e, s: analysis.aligned_rates(e, s, width=0), "above 0"),
        (lambda e, s: analysis.aligned_rates(e, s, after=np.inf), "bins"),
        (lambda e, s: analysis.moving_proportion(e, 10**6 + 1), "1 to 1,000,000"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call(*log(ONE))
