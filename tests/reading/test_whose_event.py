"""Only what the animal did counts as its own, and only the food that it earned."""

import pytest

import chamber
from chamber import InputError
from chamber.io.rig.file import Data, Rig

CODES = {"120": "peck left", "130": "peck right", "540": "reward left", "640": "reward right"}
ARRAYS = {"L": "peck left", "R": "peck right", "F": "reward left"}
STATES = {"init": "trial_start", "poke_l": "peck left", "poke_r": "peck right", "water": "reward"}
PRINTS = {"n": "trial_start", "side=l": "peck left", "side=r": "peck right", "fed=true": "reward"}


def totals(run):
    return run.sessions[["pecks", "rewards"]].values.tolist()


@pytest.fixture
def pycontrol(tmp_path):
    def read(codes, *lines):
        rows = ["time|type|subtype|content", "0|info|subject_id|m1", *lines, "60|info|end_time|x"]
        (tmp_path / "m1.tsv").write_text("\n".join([*rows, ""]).replace("|", "\t"))
        return chamber.read(tmp_path / "m1.tsv", Rig(data=Data(codes=codes)))

    return read


@pytest.mark.parametrize("food", ["reward left", "reward"])
def test_food_that_comes_long_after_a_press_is_not_its_doing(food, med_file, rig):
    file = med_file(A=[100.13, 600.54, 700.12, 700.54, 800.13])
    responses = chamber.read(file, rig(CODES | {"540": food})).responses
    assert responses[["key", "rewarded"]].values.tolist() == [
        ["right", False],
        ["left", True],
        ["right", False],
    ]


def test_a_rig_file_can_say_that_food_is_free(med_file, rig):
    run = chamber.read(med_file(A=[1.12, 2.55, 3.12, 3.54]), rig(CODES | {"550": "reward free"}))
    assert run.responses.rewarded.tolist() == [False, True]
    assert totals(run) == [[2, 2]]


@pytest.mark.parametrize("lag", [0, 1, 2])
def test_swapped_reward_codes_are_refused(lag, med_file, rig):
    """Some programs log the reward a tick or two after its peck."""
    pairs = [(0.12, 0.54), (0.13, 0.64)] * 4
    events = [
        each
        for n, (peck, food) in enumerate(pairs, 1)
        for each in (500 * n + peck, 500 * n + lag + food)
    ]
    file = med_file(A=events)
    assert chamber.read(file, rig(CODES, unit="10 ms")).responses.rewarded.all()
    swapped = CODES | {"540": "reward right", "640": "reward left"}
    with pytest.raises(InputError, match="codes swapped"):
        chamber.read(file, rig(swapped, unit="10 ms"))


@pytest.mark.parametrize(
    ("arrays", "right"),
    [
        ({"F": [0, 5, 50, 0], "L": [0, 5, 20, 50, 0], "R": [0, 30, 0, 0]}, [4, 2]),
        ({"F": [0, 5, 50, 0], "L": [0, 5, 20, 50, 0], "R": [0, 0, 0, 0]}, [3, 2]),
        ({"F": [0, 5, 50, 0], "L": [0, 0], "R": [0, 0]}, [0, 2]),
        ({"F": [0, 5, 50, 0], "L": [5, 20, 50, 0], "R": [30, 0]}, [4, 3]),
        ({"F": [0, 0, 5, 50], "L": [0, 0, 5, 20, 50], "R": [0, 0, 30]}, [4, 2]),
        ({"F": [2, 5, 50], "L": [3, 5, 20, 50], "R": [1, 30]}, [4, 2]),
        ({"F": [0, 5, 50], "L": [3, 5, 20, 50], "R": [0, 30]}, [4, 2]),
    ],
)
def test_unused_first_elements_are_no_events(arrays, right, med_file, rig):
    run = chamber.read(med_file(**arrays), rig(ARRAYS, layout="array-per-event"))
    assert totals(run) == [right]


def test_values_after_tabs_are_refused(med_file, rig):
    file = med_file(F=[5], L=[5, 20, 50], R=[30])
    file.write_bytes(file.read_bytes().replace(b"50.000", b"50.000\t\t61.250\t70.000"))
    with pytest.raises(InputError, match=r"'61\.250' follows a tab"):
        chamber.read(file, rig(ARRAYS, layout="array-per-event"))


@pytest.mark.parametrize("typed", ["0", "", "000"])
def test_medpcs_default_subject_is_no_name(typed, med_file, rig):
    first = med_file("ratA", {"Subject": typed}, A=[1.12])
    second = med_file("ratB", {"Subject": typed, "Start Time": "10:00:00"}, A=[2.12])
    run = chamber.read([first, second], rig(CODES))
    assert run.sessions[["subject", "session"]].values.tolist() == [["ratA", 1], ["ratB", 1]]


@pytest.mark.parametrize(
    "line",
    [
        'variable|get|{"n": 1, "fed": true}',
        'variable|user_set|{"n": 1, "fed": true}',
        'variable|api_set|{"n": 1, "fed": true}',
        "print|user|n:1 fed:true",
    ],
)
def test_looking_at_a_variable_or_setting_it_is_not_data(line, pycontrol):
    run = pycontrol(
        PRINTS,
        '5|variable|print|{"n": 1, "side": "l", "fed": true}',
        f"7|{line}",
        '12|variable|print|{"n": 2, "side": "r", "fed": false}',
    )
    assert run.sessions[["trials", "rewards"]].values.tolist() == [[2, 1]]


@pytest.mark.parametrize("sender", ["user", "api"])
def test_an_event_that_was_sent_by_hand_is_kept_and_is_not_the_animals(sender, pycontrol):
    run = pycontrol(
        STATES,
        *("1|state||init", "1.5|event|input|poke_r", f"2|event|{sender}|poke_l"),
        *("2.001|state||water", "10|state||init", "11|event|input|poke_r", "11|state||water"),
    )
    assert run.responses[["time", "rewarded"]].values.tolist() == [[1.5, False], [11, True]]
    assert "poke_l=by hand" in set(run.events.detail)
    assert totals(run) == [[2, 2]]


def test_a_peck_on_its_trials_first_tick_has_a_latency_of_0(pycontrol):
    run = pycontrol(
        STATES,
        *("1|state||init", "1|event|input|poke_l", "1.5|state||water"),
        *("10|event|input|poke_r", "10|state||init", "12|event|input|poke_r"),
    )
    assert run.trials.latency.tolist() == [0, 2]


def test_a_key_that_never_brings_food_at_once_is_not_credited_with_a_stray_reward(med_file, rig):
    earned = [tick + code for tick in range(1, 20) for code in (0.12, 0.54)]
    run = chamber.read(med_file(A=[*earned, 200.13, 206.54]), rig(CODES | {"540": "reward"}))
    assert run.responses.groupby("key")["rewarded"].sum().to_dict() == {"left": 19, "right": 0}


def test_a_key_whose_food_is_always_delayed_is_credited(med_file, rig):
    pairs = [(t + 0.12, t + 0.54, t + 2.13, t + 6.54) for t in range(10, 200, 10)]
    file = med_file(A=[event for pair in pairs for event in pair])
    assert chamber.read(file, rig(CODES | {"540": "reward"})).responses["rewarded"].all()


def test_two_keys_rewards_given_to_one_are_refused(med_file, rig):
    pairs = [(0.12, 0.54), (0.12, 0.54), (0.13, 0.64)] * 4
    events = [100 * at + code for at, pair in enumerate(pairs, 1) for code in pair]
    with pytest.raises(InputError, match="swapped or alike"):
        chamber.read(med_file(A=events), rig(CODES | {"640": "reward left"}))


def test_a_variable_that_was_set_at_a_wild_time_spoils_nothing(pycontrol):
    run = pycontrol(STATES, "2|event|input|poke_l", '1748459430.1|variable|user_set|{"x":1}')
    assert run.responses["time"].tolist() == [2]


def test_rates_credit_food_as_the_responses_do(lab):
    rows = "time,event\n1,R\n2,L\n2.5,food\n11,R\n12,L\n12.5,food\n"
    codes = '[data.codes]\nL = "peck left"\nR = "peck right"\nfood = "reward"\n'
    run = lab({"p1.csv": rows}, codes + '[roles]\ninactive = ["left"]')
    assert run.responses.query("rewarded")["key"].tolist() == ["right", "right"]
    rates = chamber.analysis.rates(run)
    assert dict(zip(rates["key"], rates["rewards"], strict=True)) == {"left": 0, "right": 2}
