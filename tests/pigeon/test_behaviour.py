"""The pigeon at its defaults. `benchmarks/effects.py` has the long list of effects."""

import numpy as np
import pytest

import chamber
from chamber import LEFT, RIGHT, TOP, analysis


def run(procedure, *phases, bird="pigeon", **end):
    listed = [{"settings": settings, "until": {"sessions": count}} for settings, count in phases]
    protocol = {"procedure": procedure, "phases": listed, "end": end}
    return chamber.simulate(protocol, bird, seed=1, engine="simpy")


def single_key(*phases, **options):
    return run("single-key", *(({"schedule": each}, count) for each, count in phases), **options)


class Pellets(chamber.Procedure):
    """FI 15 s, with food that takes no time and so changes no light."""

    def trial(self, box):
        box.light(TOP)
        box.wait(15)
        box.wait_for_peck(TOP)
        box.feed(0, amount=1)


def test_its_pause_on_fi_is_about_half_the_interval_whatever_that_and_the_food_are():
    for seconds, made in (
        (60, single_key(("FI 60 s", 3), rewards=20)),
        (15, run(Pellets, ({}, 3), rewards=20)),
    ):
        events = made.events.query("session == 3")
        pauses = analysis.post_reinforcement_pauses(events, every_peck=True).pause
        assert 0.33 < pauses.median() / seconds < 0.75


def test_it_extinguishes_and_recovers_overnight():
    events = single_key(("VI 30 s", 2), ("EXT", 2), time="40 min").events.query("event == 'peck'")
    fives = events.groupby(["session", events.time // 300]).size().unstack(fill_value=0)
    trained, (first, *_, last), next_day = fives.loc[2].mean(), fives.loc[3], fives.loc[4, 0]
    assert first > trained / 2 and last < trained / 5 and next_day > 1.5 * last


def test_food_that_it_does_not_earn_keeps_it_pecking_less():
    pecks = single_key(("VI 30 s", 2), ("VT 30 s", 4), time="20 min").sessions.pecks
    assert pecks[4:].mean() < 0.7 * pecks[1]


class Late(chamber.Procedure):
    """Food follows the peck that earns it after a delay, which nothing marks."""

    delay: float = 0.0

    def trial(self, box):
        box.light(TOP)
        box.wait(box.rng.exponential(30))
        box.wait_for_peck(TOP)
        box.wait(self.delay)
        box.feed(3)


def test_an_unsignalled_delay_of_seconds_slows_it_and_a_brief_one_does_not():
    at_once, brief, long = (run(Late, ({"delay": s}, 5), time=1800).sessions for s in (0, 0.3, 4))
    assert long.pecks[3:].sum() < at_once.pecks[3:].sum() / 2 < brief.pecks[3:].sum()


def test_it_undermatches():
    settings = {"left": "VI 25 s", "right": "VI 100 s", "changeover_delay": 2}
    events = run("concurrent", (settings, 5), rewards=50).events.query("session > 1")
    pecks, food = (events.key[events.event == each] == "left" for each in ("peck", "reward"))
    assert 0.6 < pecks.mean() < food.mean() + 0.03


class Choice(chamber.Procedure):
    """One unit at once on the left, and three after a delay on the right."""

    delay: float = 0.0
    unit: float = 1.0

    def trial(self, box):
        right = box.wait_for_peck((LEFT, RIGHT, LEFT | RIGHT)[box.trials % 3]) == RIGHT
        box.wait(self.delay * right)
        box.feed(2, amount=self.unit * (3 if right else 1))
        box.iti(30 - self.delay * right)


@pytest.mark.parametrize(("delay", "larger"), [(0.5, True), (8, False)])
def test_it_discounts_by_mazurs_rule_which_with_k_of_1_is_indifferent_at_2_s(delay, larger):
    bird = chamber.agent("pigeon", discounting=1)
    trials = run(Choice, ({"delay": delay}, 2), bird=bird, trials=60).trials
    chose = trials.query("session == 2 and not forced").choice == ("right" if larger else "left")
    assert chose.mean() > 0.75


def test_the_unit_of_amounts_does_not_matter():
    small, large = (run(Choice, ({"unit": each}, 1), trials=60).trials for each in (1, 64))
    assert small[["choice", "latency"]].equals(large[["choice", "latency"]])


class Blinking(chamber.Procedure):
    blink: float = 0.0

    def trial(self, box):
        box.light(TOP)
        due = box.now + 20
        while box.wait_for_peck(TOP) and box.now < due:
            box.dark(TOP)
            box.wait(self.blink)
            box.light(TOP)
        box.feed(3)


def test_a_key_that_blinks_at_each_peck_is_no_new_trial():
    steady, blinking = (run(Blinking, ({"blink": s}, 2), rewards=25).sessions for s in (0, 0.05))
    assert blinking.pecks[1] == pytest.approx(steady.pecks[1], rel=0.3)


def test_a_prefed_bird_is_slower():
    hungry, fed = (
        single_key(("VI 30 s", 2), bird=chamber.agent("pigeon", prefed=meal), time=600).sessions
        for meal in (0, "10 min")
    )
    assert fed.pecks[1] < 0.7 * hungry.pecks[1]


class Kaleidoscope(chamber.Procedure):
    def trial(self, box):
        for key in TOP, LEFT, RIGHT:
            box.light(key, box.rng.integers(8))
        box.peck_within(TOP | LEFT | RIGHT, 10)
        box.feed(0)


def test_it_goes_on_with_more_stimuli_than_it_can_remember():
    assert run(Kaleidoscope, ({}, 1), trials=300).trials.choice[-100:].notna().mean() > 0.8


def settings_of(bird, **options):
    protocol = chamber.protocol("variable-interval", {"end.time": 1})
    made = chamber.simulate(protocol, bird, birds=3, sessions=1, seed=1, **options)
    return [header["agent"] for header in made.headers]


def test_birds_differ_but_for_the_settings_that_are_given_even_at_their_defaults():
    birds = settings_of(chamber.agent("pigeon", discounting=1.0))
    assert {each["discounting"] for each in birds} == {1.0}
    assert len({each["peck_rate"] for each in birds}) == 3
    assert (
        np.ptp([each["peck_rate"] for each in settings_of(chamber.agent("pigeon", varies=[]))]) == 0
    )


def test_a_logs_header_makes_the_same_bird_again():
    first = settings_of("pigeon")[0]
    assert settings_of(chamber.agent(**first)) == [first] * 3


def test_only_some_settings_can_vary():
    with pytest.raises(chamber.InputError, match=r"'peckrate' cannot vary.*peck_rate"):
        chamber.agent("pigeon", varies=["peckrate"])
