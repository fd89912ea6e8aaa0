"""Which of a real rig's pecks are choices, when it does not log their effect."""

import math

import pytest

import chamber
from chamber import analysis
from chamber.analysis import pecks_as_choices
from chamber.analysis.choice.pecks import one_choice_a_trial
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.sections import overview
from chamber.fitting.history.history import histories

CODES = {"100": "trial_start", "120": "peck left", "130": "peck right", "500": "reward"}
LIGHTS = {"200": "light_on left, light_on right", "300": "light_off left, light_off right"}


def test_a_peck_on_a_dark_key_is_no_choice_and_earns_nothing(med_file, rig):
    file = med_file(A=[1.13, 2.2, 3.12, 3.3, 4.13, 5.5, 6.13, 7.2, 8.13])
    choices = pecks_as_choices(chamber.read(file, rig(CODES | LIGHTS)).events)
    found = choices[["time", "choice", "forced", "rewarded"]].values.tolist()
    assert found == [[3, "left", False, True], [8, "right", False, False]]


def test_a_peck_during_food_is_as_forced_as_its_burst(med_file, rig):
    codes = CODES | {"200": "light_on left", "300": "light_off left", "600": "reward_end"}
    file = med_file(A=[1.2, 2.12, 2.3, 2.5, 3.12, 5.6])
    choices = pecks_as_choices(chamber.read(file, rig(codes)).events)
    assert choices[["forced", "during_food"]].values.tolist() == [[True, False], [True, True]]


@pytest.mark.parametrize(
    ("trial", "lights", "expected"),
    [
        ([0.1, 1.12, 1.5, 2.12, 3.13], {}, True),  # strays after the food
        ([0.1, 1.12, 2.13, 4.5], {}, True),  # a stray during the delay
        ([0.1, 1.12, 2.13, 2.5], {}, False),  # the second peck earned the food
        ([0.1, 1.12, 2.5, 2.13], {}, False),  # the same, logged after it
        ([0.1, *(t + 0.12 for t in range(1, 8)), 9.5], {}, False),
        ([0.1, 0.2, 1.12, 1.3, *(t + 0.13 for t in range(2, 8)), 9.5], LIGHTS, True),
    ],
)
def test_whether_a_trial_is_one_choice(trial, lights, expected, med_file, rig):
    mirrored = [code + {12: 0.01, 13: -0.01}.get(round(code % 1 * 100), 0) for code in trial]
    file = med_file(A=[*trial, *(10 + code for code in mirrored)])
    run = chamber.read(file, rig(CODES | lights))
    assert one_choice_a_trial(run.trials, run.responses) is expected


def test_a_start_key_in_an_unfinished_trial_makes_no_free_operant(med_file, rig):
    codes = CODES | LIGHTS | {"110": "peck top", "210": "light_on top", "310": "light_off top"}
    sample = [0.1, 0.21, *(t + 0.11 for t in range(1, 7))]
    trial = [*sample, 6.31, 6.2, 7.12, 7.3]
    file = med_file(A=[10 * n + code for n in range(30) for code in (trial if n < 29 else sample)])
    run = chamber.read(file, rig(codes))
    assert one_choice_a_trial(run.trials, run.responses)


@pytest.mark.parametrize(("second", "pooled"), [("task", False), ("other task", True)])
def test_the_report_says_when_it_pools_programs(second, pooled, med_file, rig):
    later = {"MSN": second, "Start Time": "10:00:00"}
    run = chamber.read([med_file("a", A=[1.12]), med_file("b", later, A=[1.12])], rig(CODES))
    assert ("more than one program" in str(list(overview.totals(Logs(run))))) is pooled


def test_a_run_with_no_trials_points_to_its_pecks(med_file, rig):
    run = chamber.read(med_file(A=[1.12, 2.13]), rig(CODES))
    for function in analysis.choice_counts, analysis.run_lengths, analysis.moving_proportion:
        with pytest.warns(UserWarning, match="pecks_as_choices"):
            function(run.trials)
    for function in analysis.stay_switch, analysis.proportion_distribution:
        with pytest.warns(UserWarning, match="pecks_as_choices"):
            function(run.trials, run.sessions)


def test_a_report_and_a_fit_have_the_same_choices(rig_data, rig):
    codes = {"120": "peck left", "130": "peck right", "240": "reward", "340": "reward_end"}
    codes |= {"220": LIGHTS["200"], "320": LIGHTS["300"]}
    run = chamber.read(rig_data / "jape_p138_s*_japede", rig(codes, unit=0.01))
    logs, (history,) = Logs(run), histories(run, compiled=False)
    assert analysis.run_lengths(logs.choices)["length"].sum() == len(history.free)
    in_food = 707 + 518 + 317 + 69 + 932 + 57 - len(history.free)
    assert f"{in_food} pecks came during food" in str(list(overview.totals(logs)))


def test_a_fit_asks_for_a_rig_file_in_the_commands_words(cli, med_file):
    done = cli("fit", med_file(A=[1.12]), "--agent", "random")
    assert done.returncode == 2 and "--rig" in done.stderr


def test_a_sweep_holds_no_logs(tmp_path):
    for name in "sweep.csv", "sweep.json", "progress.sqlite":
        (tmp_path / name).write_bytes(b"\0")
    with pytest.raises(chamber.InputError, match="is a sweep, which holds no logs"):
        chamber.read(tmp_path)


@pytest.mark.filterwarnings("ignore:.*never has the rig file's")
@pytest.mark.parametrize(
    ("pecks", "offered"),
    [([1.12, 2.13], {"left", "right"}), ([1.12], {"left", "right"}), ([1.11], {"top"})],
)
def test_a_key_that_is_never_pecked_is_no_option(pecks, offered, med_file, rig):
    run = chamber.read(med_file(A=pecks), rig(CODES | {"110": "peck top"}))
    assert set(run.headers[0]["always_available"]) == offered


def test_a_labs_whole_rig_file_gives_the_fit_of_the_keys_in_use(med_file, rig):
    file = med_file(A=[second + (0.13 if second % 4 else 0.12) for second in range(1, 101)])
    fits = (
        chamber.fit(chamber.read(file, rig(codes)), "random", fixed={"lapse": 0})
        for codes in (CODES, CODES | {"110": "peck top"})
    )
    for found in fits:  # the bird's one setting is its bias
        likeliest = 75 * math.log(0.75) + 25 * math.log(0.25)
        assert found.scores["log_likelihood"][0] == pytest.approx(likeliest)
