import math

import numpy as np
import pytest
from scenarios import Clockwork, story

import chamber
from chamber import LEFT, NEVER, RIGHT

ADJUSTING, STANDARD = Clockwork(key=RIGHT), Clockwork(key=LEFT)


def titrate(bird=None, trials=200, sessions=1, **changes):
    changes = {name.replace("__", "."): value for name, value in changes.items()}
    protocol = chamber.protocol("steele-feldman-anderson", {"end.trials": trials} | changes)
    return chamber.simulate(protocol, bird, sessions=sessions, seed=1)


@pytest.mark.parametrize(
    ("step", "up", "down"),
    [
        ({"rule": "arithmetic", "size": 0.1}, [10, 10.1, 10.2], [10, 9.9, 9.8]),
        ({"rule": "symmetric", "size": 0.8}, [10, 12.5, 15.625], [10, 8, 6.4]),
        ({"rule": "asymmetric", "size": 0.2}, [10, 12, 14.4], [10, 8, 6.4]),
        ({"size": 3, "floor": 6, "ceiling": 15}, [10, 13, 15], [10, 7, 6]),
    ],
)
def test_steps_go_against_the_preferred_option(step, up, down):
    def track(bird, adjust):
        run = titrate(bird, 3, adjust=adjust, step=step, blocks__rule="lea", adjusting__amount=10)
        assert not run.trials["forced"].any()
        return pytest.approx(run.trials["adjusting"].tolist())

    assert (track(ADJUSTING, "delay"), track(STANDARD, "delay")) == (up, down)
    assert (track(ADJUSTING, "amount"), track(STANDARD, "amount")) == (down, up)


@pytest.mark.parametrize("forced", [2, 6])
def test_mazurs_blocks(forced):
    size, blocks = forced + 2, 400
    trials = titrate(trials=blocks * size, blocks__forced=forced).trials
    right, value, is_forced = (
        np.reshape(column.to_numpy(), (blocks, size))
        for column in (trials["choice"] == "right", trials["adjusting"], trials["forced"])
    )
    assert (is_forced == (np.arange(size) < forced)).all()
    assert (right[:, :forced].sum(axis=1) == forced / 2).all()
    assert (abs(right[:, :forced].mean(axis=0) - 0.5) < 4 * 0.5 / math.sqrt(blocks)).all()
    assert (value == value[:, :1]).all()
    stepped = np.maximum(0, value[:, 0] + right[:, forced:].sum(axis=1) - 1)
    assert value[1:, 0].tolist() == stepped[:-1].tolist()
    assert trials["chose_adjusting"].isna().tolist() == trials["forced"].tolist()


def test_richards_forces_the_other_option_after_two_like_choices():
    trials = titrate(ADJUSTING, 6, blocks__rule="richards").trials
    assert trials["choice"].tolist() == ["right", "right", "left"] * 2
    assert trials["adjusting"].tolist() == [10, 11, 12, 12, 13, 14]
    trials = titrate(blocks__rule="richards").trials
    free, key = ~trials["forced"], trials["choice"]
    due = (free & free.shift(fill_value=False) & (key == key.shift())).shift(fill_value=False)
    assert due.tolist() == trials["forced"].tolist()


def test_each_option_brings_its_own_amount_and_delay_on_either_side():
    run = titrate(
        standard={"amount": 2, "delay": 3, "colour": "green"},
        adjusting__colour="red",
        adjusting_side="shuffled",
        start_peck=True,
        delay_lights=True,
    )
    lights = run.events.query("event == 'light_on'").set_index(["trial", "key"])["detail"]
    trials = run.trials.query("delay > 0")
    colours = lights.loc[list(zip(trials["trial"], trials["choice"], strict=True))].to_numpy()
    assert colours.tolist() == lights.xs("house", level="key").tolist()
    assert trials["amount"].tolist() == np.where(colours == "red", 5, 2).tolist()
    assert trials["delay"].tolist() == np.where(colours == "red", trials["adjusting"], 3).tolist()
    assert set(trials["choice"][colours == "red"]) == {"left", "right"}
    assert set(run.events.query("event == 'peck'")["key"][::2]) == {"top"}


def test_the_iti_fills_the_period_down_to_its_floor_and_an_overrun_is_logged():
    trials = titrate(ADJUSTING, 5, blocks__rule="lea", period=20, iti=3).trials
    assert np.diff(trials["start"]).tolist() == [21, 21, 21, 22]
    assert trials["overrun"].tolist() == [0, 0, 0, 1, 2]


def test_an_omitted_trial_is_given_again_and_steps_nothing():
    run = titrate(Clockwork(gap=NEVER), 5, omit_after=10)
    assert run.trials["choice"].isna().all()
    assert run.trials["start"].tolist() == [0, 30, 60, 90, 120]
    assert len({line.split()[2] for line in story(run, "light_on")}) == 1
    assert set(run.trials["adjusting"]) == {10}


def test_a_cut_trial_does_not_step_and_the_value_carries_over():
    run = titrate(ADJUSTING, 9, 2, blocks__rule="lea", end__time=45)
    assert run.trials[["session", "adjusting"]].values.tolist() == [[1, 10], [2, 11]]


def test_a_phase_keeps_the_value_unless_it_resets_it():
    anew = {"settings": {"adjusting": {"delay": 3}}}
    with pytest.raises(chamber.InputError, match=r"phases\[1\]: gives `value` a new start"):
        chamber.protocol({"extends": "lea-1976", "phases": [{}, anew]})
    phases = [{}, {}, {"reset": ["value"]}, *[anew | {"reset": ["value"]}] * 2, {}]
    table = {"extends": "lea-1976", "sessions": 1, "end": {"trials": 1}, "phases": phases}
    trials = chamber.simulate(table, ADJUSTING).trials
    assert trials["adjusting"].tolist() == [10, 10 / 0.9, 10, 3, 3, 3 / 0.9]


def test_an_amount_need_not_be_a_duration():
    run = titrate(STANDARD, 1, blocks__rule="lea", standard__amount=100, hopper=2)
    assert story(run, "reward", "reward_end") == ["11 reward left", "13 reward_end"]
    assert run.sessions["food"].item() == 100


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"step": {"rule": "symmetric", "size": 0.9}, "adjusting__delay": 0}, "cannot move it"),
        ({"step__rule": "asymmetric", "step__size": 10}, "a geometric size is under 1"),
        ({"step__ceiling": 5}, "outside step.floor and step.ceiling"),
        ({"blocks__forced": 3}, "blocks.forced: 3 should be a multiple of 2"),
        ({"adjusting_side": "shuffled"}, "need two colours"),
    ],
)
def test_designs_that_cannot_work_are_refused(changes, message):
    with pytest.raises(chamber.InputError, match=message):
        titrate(**changes)


@pytest.mark.parametrize(
    ("settings", "chance"),
    [
        ({"choice": "boltzmann"}, 1 / (1 + math.exp((2 / 2 - 6 / 3) / 2))),
        ({"choice": "matching"}, 1 / (1 + (1 / 2) ** (1 / 2))),
        (
            {"discounting": "exponential", "amount_power": 2},
            1 / (1 + math.exp((4 / math.e - 36 / math.e**2) / 2)),
        ),
    ],
)
def test_the_discounter_chooses_by_eq_4_and_5_and_follows_colour(settings, chance):
    run = titrate(
        chamber.agent("discounter", **settings),
        trials=8000,
        standard={"amount": 2, "delay": 1, "colour": "green"},
        adjusting={"amount": 6, "delay": 2, "colour": "red"},
        adjusting_side="shuffled",
        step__size=1e-6,
    )
    assert abs(run.trials["chose_adjusting"].mean() - chance) < 4 * 0.5 / math.sqrt(4000)
