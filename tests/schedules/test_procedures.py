import numpy as np
import pytest
from schedules.subjects import Likes, Metronome, Scripted, poisson, run, times

import chamber
from chamber import InputError
from chamber.procedures.load import built_in_procedures
from chamber.protocols.agents import built_in_agents
from chamber.protocols.layers import built_in_protocols

SILENT = Metronome(every=1e6)


def simulate(name, bird, changes={}):  # noqa: B006
    return chamber.simulate(chamber.protocol(name, changes), bird, sessions=1, seed=1)


def lights(result):
    on = result.events.query("event == 'light_on' and key != 'hopper'")
    return on.drop_duplicates(["time", "key"], keep="last")[
        ["time", "key", "detail"]
    ].values.tolist()


def rewarded_keys(result):
    return result.events.query("event == 'reward'").key


EXAMPLES = {chamber.protocol(name).file.procedure: name for name in built_in_protocols()}


@pytest.mark.parametrize("procedure", sorted(set(built_in_procedures()) - {"med-pc"}))
def test_every_agent_runs_in_every_procedure(procedure):
    brief = chamber.protocol(EXAMPLES[procedure], {"end.time": 150})
    for agent in built_in_agents():
        sessions = chamber.simulate(brief, agent, sessions=2, seed=1, engine="simpy").sessions
        assert len(sessions) == 2
        assert sessions.duration.between(1, 150).all()


def test_a_multiple_schedule_stands_still_in_the_other_component():
    components = [
        {"schedule": "FI 7 s", "colour": "green", "duration": 10},
        {"schedule": "FR 2", "colour": "red", "rewards": 1},
    ]
    result = run(
        "multiple", Metronome(), {"trials": 3}, components=components, hopper=2, blackout=5
    )
    # Green has run 3 s of its second interval when it ends at 12 s, and comes back at 26 s.
    assert times(result) == [7, 19, 30]
    assert result.trials[["start", "component"]].values.tolist() == [[0, 1], [17, 2], [26, 1]]
    assert lights(result)[:3] == [[0, "top", "green"], [9, "top", "green"], [17, "top", "red"]]


def test_drl_counts_the_pecks_of_a_mixed_schedules_other_component():
    components = [{"schedule": "DRL 8 s", "duration": 7}, {"schedule": "EXT", "duration": 7}]
    assert times(run("multiple", Scripted(at=[13, 16]), {"trials": 4}, components=components)) == []


def test_a_mixed_schedule_shows_nothing_and_shuffles_by_rounds():
    components = [{"schedule": "EXT", "duration": 1}] * 3
    result = run("multiple", SILENT, {"trials": 30}, components=components, order="shuffled")
    rounds = result.trials.component.to_numpy().reshape(10, 3)
    assert (np.sort(rounds) == [1, 2, 3]).all()
    assert len(np.unique(rounds, axis=0)) > 1
    assert lights(result) == [[0, "top", "white"]]


@pytest.mark.parametrize(("colour", "changes"), [("red", [0, 3, 10, 13]), ("white", [0, 10])])
def test_a_links_timer_starts_when_the_last_link_is_done(colour, changes):
    links = [{"schedule": "FR 3", "colour": colour}, {"schedule": "FI 5 s"}]
    result = run("chained", Metronome(), {"rewards": 2}, links=links, hopper=2)
    assert times(result) == [8, 18]
    assert times(result, "light_on", "top") == changes


@pytest.mark.parametrize(("third", "fed"), [(11.99, [13]), (12, [12])])
def test_the_changeover_delay_runs_from_the_first_peck_on_the_new_key(third, fed):
    bird = Scripted(at=[9, 10, third, 13], sides="LRRR")
    result = run("concurrent", bird, {"time": 60}, left="EXT", right="FI 5 s", changeover_delay=2)
    assert times(result) == fed


@pytest.mark.parametrize(("delay", "rewards"), [(0, 20), (0.01, 0)])
def test_alternation_pays_only_without_a_changeover_delay(delay, rewards):
    end, bird = {"time": 600, "rewards": 20}, Metronome(sides="LR")
    result = run("concurrent", bird, end, left="FI 5", right="FI 9", changeover_delay=delay)
    assert result.sessions.rewards[0] == rewards


def test_both_timers_stop_during_food():
    settings = {"left": "FI 5", "right": "FI 8", "changeover_delay": 0, "hopper": 10}
    bird = Scripted(at=[5, 17.99, 18], sides="LRR")
    assert times(run("concurrent", bird, {"time": 60}, **settings)) == [5, 18]


@pytest.mark.parametrize(
    ("scheduling", "left", "fed"),
    [
        ("independent", "FI 12", [5, 10, 15, 20, 25]),
        ("dependent", "FI 12", [5, 10]),
        ("dependent", "FI 12 LH 4", [5, 10, 19, 24]),
    ],
)
def test_dependent_scheduling_waits_for_the_other_keys_reward(scheduling, left, fed):
    settings = {"left": left, "right": "FI 5", "scheduling": scheduling, "hopper": 0}
    assert times(run("concurrent", Metronome(), {"time": 26}, **settings)) == fed


def test_dependent_scheduling_fixes_the_shares_whatever_the_preference():
    settings = {"left": "VI 2", "right": "VI 6", "scheduling": "dependent", "changeover_delay": 0}
    keys = rewarded_keys(
        run("concurrent", Metronome(sides="RRRRRRRL"), {"rewards": 480}, **settings)
    )
    assert (keys == "left").mean() == pytest.approx(0.75, abs=12 / 480)  # a round is unfinished


def test_each_key_follows_its_own_feedback_function():
    settings = {"left": "RI 4", "right": "RI 8", "changeover_delay": 0, "hopper": 0}
    counts = rewarded_keys(
        run("concurrent", poisson(30), {"time": 12_000}, **settings)
    ).value_counts()
    for key, expected in ("left", 12_000 / (4 + 4)), ("right", 12_000 / (8 + 4)):
        assert counts[key] == pytest.approx(expected, abs=4 * expected**0.5)


def test_free_food_comes_beside_a_key_that_is_pecked():
    result = run("concurrent", Metronome(), {"time": 12}, left="FT 3.5", right="FR 5", hopper=0)
    # Each food starts the pause of 1 s again: pecks at 1, 2, 3, 4.5, 5.5, 6.5, 8, 9, 10 and 11.5.
    assert times(result) == [3.5, 5.5, 7, 10.5, 11.5]
    assert times(result, key="right") == [5.5, 11.5]


def test_a_terminal_link_stops_the_initial_links_and_lights_one_key():
    left = {"initial": "FI 4", "terminal": "FT 10", "colour": "red", "hopper": 1}
    right = {"initial": "FI 6", "terminal": "FR 2", "colour": "green", "hopper": 2}
    bird = Metronome(sides="LLLLRR")
    result = run(
        "concurrent-chains", bird, {"trials": 2}, left=left, right=right, changeover_delay=0
    )
    assert lights(result)[2:] == [
        [4, "left", "red"],
        [15, "left", "white"],
        [15, "right", "white"],
        [17, "right", "green"],
    ]
    assert times(result) == [14, 19]
    columns = ["left_pecks", "right_pecks", "entered_right", "amount"]
    assert result.trials[columns].values.tolist() == [[4, 0, 0, 1], [0, 2, 1, 2]]


@pytest.mark.parametrize(
    ("sides", "s", "share"), [("L", 0, 0.5), ("LLLR", 0.25, 1), ("R", 1, 0.25)]
)
def test_the_interdependent_vi_pays_by_the_last_blocks_preference(sides, s, share):
    changes = {"schedule": "FI 1 s", "block": 100, "hopper": 1, "end.rewards": False}
    trials = simulate("interdependent-vi", Metronome(sides=sides), changes).trials[2:]
    assert trials.s.to_numpy() == pytest.approx(s)
    n = 100 * len(trials)
    assert trials.amount.sum() / n == pytest.approx(share, abs=4 * (share * (1 - share) / n) ** 0.5)


def test_magazine_training_feeds_a_silent_bird_with_the_keys_dark():
    result = simulate("magazine-vt", SILENT)
    assert result.sessions.duration[0] == pytest.approx(36 * (60 + 4), abs=36 * 0.005)
    assert lights(result) == [[0, "house", "white"]]


@pytest.mark.parametrize(
    ("peck", "every", "fed"),
    [
        ("does nothing", 3, [18]),
        ("brings food", 3, [13]),
        ("brings food", 9, [18]),
        ("cancels food", 7.99, []),
        ("cancels food", 8, [18]),
    ],
)
def test_autoshaping(peck, every, fed):
    assert (
        times(run("autoshaping", Metronome(every=every), {"trials": 1}, iti=10, peck=peck)) == fed
    )


def test_the_sides_swap_after_exactly_the_criterion():
    bird = chamber.agent("win-stay-lose-shift")
    trials = simulate("reversal-80-20", bird, {"better": 1, "worse": 0}).trials
    assert set(np.diff(trials.trial[trials.reversal == 1])) == {9}  # one error, then eight correct
    assert (trials.rewarded == trials.correct).all()


def test_reversal_pays_each_side_its_probability():
    trials = run("reversal", poisson(60), {"trials": 3000}, criterion=3).trials
    assert trials.groupby("correct").rewarded.mean().tolist() == pytest.approx([0.2, 0.8], abs=0.04)


@pytest.mark.parametrize("sides", "LR")
def test_increasing_delay_keeps_its_pace_whatever_is_chosen(sides):
    trials = simulate("evenden-ryan-1996", Metronome(sides=sides)).trials
    assert trials.start.tolist() == list(range(0, 6000, 100))
    assert trials.large_delay.tolist() == np.repeat([0, 10, 20, 40, 60], 12).tolist()
    assert trials.forced.tolist() == 5 * ([True] * 2 + [False] * 10)
    assert (trials[trials.forced].groupby("large_delay").choice.nunique() == 2).all()
    large = trials.choice == "right"
    assert (trials.delay == trials.large_delay * large).all()
    assert (trials.amount == np.where(large, 5, 1)).all()
    assert trials.chose_large.dropna().tolist() == [sides == "R"] * 50


def test_an_omission_is_no_choice():
    trials = simulate("evenden-ryan-1996", Metronome(every=10)).trials
    assert (len(trials), trials.chose_large.count(), trials.rewarded.sum()) == (60, 0, 0)


def test_probes_are_long_and_bring_no_food():
    result = simulate("peak-fi-30", Metronome())
    probe = result.trials.probe.to_numpy()
    lit = np.subtract(times(result, "light_off", "top"), times(result, "light_on", "top"))
    assert probe.reshape(12, 4).sum(axis=1).tolist() == [1] * 12
    assert lit == pytest.approx(np.where(probe, 90, 30))
    assert (result.trials.rewarded != probe).all()


def test_matching_to_sample_is_balanced_and_pays_the_samples_colour():
    result = simulate(
        "delayed-matching", Likes(colour="red"), {"correction": False, "end.trials": 32}
    )
    trials = result.trials
    assert trials.groupby(["sample", "retention", "choice"]).size().tolist() == [2] * 16
    assert (trials.rewarded == (trials["sample"] == 1)).all()
    gaps = np.subtract(times(result, "light_on", "left"), times(result, "light_off", "top"))
    assert gaps == pytest.approx(trials.retention)
    assert len(times(result, "peck", "top")) == 32 * 5


def test_a_correction_trial_repeats_an_error():
    trials = simulate("delayed-matching", Metronome(sides="LLR")).trials
    before, repeats = trials.shift(), trials.correction == 1
    assert (repeats == (before.correct == 0)).all()
    assert (trials[["sample", "retention"]] == before[["sample", "retention"]])[repeats].all(
        axis=None
    )
    assert ((trials.choice != before.choice) == trials.correct)[repeats].all()
    assert trials[~repeats].groupby(["sample", "retention"]).size().tolist() == [8] * 8


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("concurrent-dependent", {"left": "FR 5"}, "dependent scheduling needs .* not FR 5"),
        ("multiple-vi-ext", {"components": [{"schedule": "EXT", "rewards": 1}] * 2}, "never end"),
        ("interdependent-vi", {"schedule": "FR 5"}, "should be FI, VI or RI"),
        ("magazine-vt", {"iti": "VI 60 s"}, "should be a time"),
        ("evenden-ryan-1996", {"period": 71}, "take 72 s, which overruns"),
        ("peak-fi-30", {"probe": 30}, "should outlast the FI 30 s"),
        ("peak-fi-30", {"probes": 5}, "do not fit"),
        ("delayed-matching", {"colours": ["red", "red"]}, "two different colours"),
        ("delayed-matching", {"colours": ["red", "green", "blue"]}, "just two samples"),
    ],
)
def test_settings_that_cannot_work_are_refused(name, changes, cause):
    with pytest.raises(InputError, match=cause):
        chamber.protocol(name, changes)
