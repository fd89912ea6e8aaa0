"""A program logs the codes of one tick in whatever order its state sets run."""

import random
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import chamber
from chamber import analysis
from chamber.fitting.history.history import histories
from chamber.fitting.history.rows import AMOUNT, CALL, END, KEY, LEARN, PECKED, UNPAID

KEYS = "left", "right"
LEGEND = {
    **{"100": "trial_start", "110": "peck top", "120": "peck left", "130": "peck right"},
    **{"210": "light_on top", "220": "light_on left", "230": "light_on right"},
    **{"310": "light_off top", "320": "light_off left", "330": "light_off right"},
    **{"250": "light_on house", "350": "light_off house", "260": "light_on hopper"},
    **{"360": "light_off hopper", "420": "light_on left red", "430": "light_on right red"},
    **{"500": "reward", "540": "reward left", "640": "reward right", "340": "reward_end"},
}
CODE = {text: int(code) / 1000 for code, text in LEGEND.items()}
ON, OFF = ([f"light_{way} {port}" for port in (*KEYS, "house")] for way in ("on", "off"))
FOOD_ENDS = ["reward_end", "light_off hopper", *ON]


@pytest.fixture
def read(med_file, rig):
    """Reads ticks, each a list of meanings, a second apart."""

    def run(ticks, legend=LEGEND):
        values = [time + CODE[text] for time, tick in enumerate(ticks) for text in tick]
        used = {text for tick in ticks for text in tick}
        codes = {code: text for code, text in legend.items() if LEGEND[code] in used}
        return chamber.read(med_file(A=values), rig(codes))

    return run


def food(key, keyed):
    return [f"reward {key}" if keyed else "reward", *OFF, "light_on hopper"]


def free_operant(key, paid, keyed):
    return [[f"peck {key}", *food(key, keyed)], FOOD_ENDS] if paid else [[f"peck {key}"]]


def with_a_start_key(key, paid, keyed):
    start = [["trial_start", "light_on top"], ["peck top", "light_off top", *ON]]
    if paid:
        return [*start, [f"peck {key}", *food(key, keyed)], FOOD_ENDS[:2]]
    return [*start, [f"peck {key}", *OFF]]


def chained(key, paid, keyed):
    """The peck turns its own key red and the other dark, and food comes later."""
    other = KEYS[key == "left"]
    entry = [f"peck {key}", f"light_on {key} red", f"light_off {other}"]
    return [entry, food(key, keyed), FOOD_ENDS] if paid else [[f"peck {key}"]]


def learnt(run):
    """Each key that an agent is taught about, and whether it paid."""
    (history,) = histories(run, compiled=False)
    lessons = [
        (row[UNPAID], False) if row[CALL] == PECKED else (row[KEY], row[AMOUNT] > 0)
        for row in history.rows
        if row[CALL] == LEARN or (row[CALL] == PECKED and row[UNPAID])
    ]
    return [(KEYS[int(key) == chamber.RIGHT], fed) for key, fed in lessons]


@pytest.mark.parametrize("keyed", [True, False])
@pytest.mark.parametrize("procedure", [free_operant, with_a_start_key, chained])
@pytest.mark.parametrize("seed", range(3))
def test_any_order_within_a_tick_gives_the_same_choices(seed, procedure, keyed, read):
    rng = random.Random(seed)
    truth = [(rng.choice(KEYS), rng.random() < 0.6) for _ in range(150)]
    ticks = [] if procedure is with_a_start_key else [ON]
    ticks += [tick for key, paid in truth for tick in procedure(key, paid, keyed)]
    plain, run = read(ticks), read([rng.sample(tick, len(tick)) for tick in ticks])

    choices = analysis.pecks_as_choices(run.events).query("not forced")
    assert list(zip(choices.choice, choices.rewarded, strict=True)) == truth
    assert not choices.during_food.any()
    assert learnt(run) == truth
    if procedure is with_a_start_key:
        assert list(zip(run.trials.choice, run.trials.rewarded, strict=True)) == truth
        assert not run.trials.forced.any()
    (ours,), (theirs,) = (histories(each, compiled=False) for each in (run, plain))
    assert len(ours.free) == len(truth)
    views = ours.rows[:, CALL] <= END
    np.testing.assert_equal(ours.rows[views], theirs.rows[views])
    for measure in analysis.inter_response_times, analysis.post_reinforcement_pauses:
        pd.testing.assert_frame_equal(measure(run.events), measure(plain.events))


def test_a_peck_that_starts_its_trial_takes_the_trial_with_it(read):
    legend = LEGEND | {"120": "trial_start, peck left", "130": "trial_start, peck right"}
    orders = permutations(["peck right", "reward", *OFF[:2]])
    ticks = [ON, ["peck left"], *(tick for order in orders for tick in (order, FOOD_ENDS))]
    trials = read(ticks, legend).trials
    expected = [["left", False, False]] + [["right", False, True]] * 24
    assert trials[["choice", "forced", "rewarded"]].values.tolist() == expected


def test_of_two_pecks_on_one_tick_the_rewards_key_earns_it(read):
    orders = list(permutations(["peck left", "peck right", "reward left", *OFF[:2]]))
    run = read([ON, *(tick for order in orders for tick in (order, FOOD_ENDS))])
    choices = analysis.pecks_as_choices(run.events).query("rewarded and not forced")
    assert choices.choice.tolist() == ["left"] * len(orders)
    assert [key for key, paid in learnt(run) if paid] == ["left"] * len(orders)


@pytest.mark.parametrize("order", [*permutations(["peck left", "reward", *OFF[:2]])])
def test_a_coarse_clock_may_hold_a_whole_trial(order, read):
    trial = ["trial_start", *ON, *order]
    trials = read([trial, trial, ["peck right"]]).trials
    assert trials[["choice", "forced", "rewarded"]].values.tolist() == [["left", False, True]] * 2


def test_a_peck_stays_after_the_end_of_food_and_in_its_trial(read):
    ticks = [["trial_start"], ["reward"], ["light_on house", "reward_end", "peck left"]]
    run = read([*ticks, ["light_off house", "trial_start", "peck right"]])
    assert run.trials.choice.tolist() == ["left", "right"]
    assert not analysis.pecks_as_choices(run.events).during_food.any()


def test_a_real_pigeons_rewards_by_the_feeders_code(rig_data, rig):
    legend = {code: LEGEND[code] for code in ("120", "130", "220", "230", "320", "330", "340")}
    run = chamber.read(rig_data / "jape_p138_s*_japede", rig(legend | {"240": "reward"}, unit=0.01))
    counts = analysis.choice_counts(analysis.pecks_as_choices(run.events))
    in_expected_json = [[707, 518, 96, 24], [317, 69, 13, 29], [932, 57, 124, 8]]
    assert counts.iloc[:, 2:].values.tolist() == in_expected_json
