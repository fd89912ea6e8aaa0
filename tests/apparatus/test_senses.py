import math

import pytest
from scenarios import Clockwork, run

import chamber
from chamber import GREEN, LEFT, RED, RIGHT, TOP, Agent


def lessons(trial, **end):
    learnt = []

    class Pupil(Clockwork):
        def weights(self, view, out):
            learnt.append("chooses")
            out[LEFT] = 1.0

        def learn(self, option, amount, delay):
            learnt.append((option, amount, delay) if amount else (option, "nothing"))

    return learnt, run(trial, Pupil(), **end)


def test_food_brings_its_amount_and_delay():
    learnt, result = lessons(
        lambda box: (box.wait_for_peck(RIGHT), box.wait(4.5), box.feed(1, amount=3)), trials=1
    )
    assert learnt == [(RIGHT, 3, 4.5)]
    row = result.trials.iloc[0]
    assert (row.forced, row.choice, row.amount, row.delay) == (True, "right", 3, 4.5)


def test_a_pellet_that_takes_no_time_starts_the_birds_pause_again():
    def trial(box):
        box.light(LEFT)
        box.wait(0.6)
        box.feed(0, amount=1)
        box.wait_for_peck(LEFT)

    events = run(trial, Clockwork(gap=1.0), trials=1).events
    assert list(events.loc[events["event"] == "peck", "time"]) == [1.6]


def test_a_nonreward_is_learnt_before_the_next_choice():
    learnt, _ = lessons(lambda box: box.wait_for_peck(LEFT | RIGHT), trials=2)
    assert learnt == ["chooses", (LEFT, "nothing")] * 2


def test_a_start_key_is_neither_an_outcome_nor_a_choice():
    learnt, result = lessons(
        lambda box: (box.wait_for_peck(TOP), box.wait(2), box.wait_for_peck(LEFT | RIGHT)), trials=2
    )
    assert learnt == ["chooses", (LEFT, "nothing")] * 2
    assert result.trials[["choice", "latency"]].values.tolist() == [["left", 1]] * 2


def test_a_start_peck_and_then_an_omission_is_no_choice():
    learnt, result = lessons(
        lambda box: (box.wait_for_peck(TOP), box.peck_within(LEFT | RIGHT, 0.5)), trials=2
    )
    assert learnt == []
    assert result.trials["choice"].isna().all()


def test_the_top_key_is_an_option_where_it_earns_food():
    learnt, result = lessons(
        lambda box: (box.wait_for_peck(TOP), box.wait_for_peck(TOP), box.feed(2)), trials=1
    )
    assert learnt == [(TOP, "nothing"), (TOP, 2, 0)]
    assert result.trials["choice"].tolist() == ["top"]


def test_a_trial_that_is_cut_short_teaches_nothing():
    assert lessons(lambda box: (box.wait_for_peck(LEFT), box.wait(9), box.feed(1)), time=5)[0] == []


def test_an_option_is_known_by_its_colour_only_if_that_marks_it_out():
    seen = []

    class Watcher(Clockwork):
        def pecked(self, view, key):
            seen.append((view.stimulus(LEFT), view.stimulus(RIGHT)))

    def trial(box):
        colours = [(RED, GREEN), (GREEN, RED), (RED, RED), (0, 0)][box.trials - 1]
        for key, colour in zip((LEFT, RIGHT), colours, strict=True):
            box.light(key, colour)
        box.wait_for_peck(LEFT)

    run(trial, Watcher(), trials=4)
    assert seen[0] == seen[1][::-1]
    assert seen[2] == seen[3]
    assert len({*seen[0], *seen[2]}) == 4


def test_pecks_follow_the_weights_and_the_rate():
    class Weighted(Agent):
        def weights(self, view, out):
            out[TOP], out[LEFT], out[RIGHT] = 1, 0, 3

    n = 4000
    trials = run(lambda box: box.wait_for_peck(7), Weighted(peck_rate=100), trials=n).trials
    assert "left" not in set(trials["choice"])
    assert abs((trials["choice"] == "top").mean() - 0.25) < 4 * math.sqrt(0.25 * 0.75 / n)
    assert abs(trials["latency"].mean() - 0.6) < 4 * 0.4 / math.sqrt(n)
    assert trials["latency"].min() >= 0.2


def test_a_bird_pauses_after_food():
    bird, n = Agent(pause_after_food=2), 2000
    trials = run(lambda box: (box.wait_for_peck(LEFT), box.feed(1)), bird, trials=n).trials
    assert abs(trials["latency"][1:].mean() - 2.5) < 4 * 2.3 / math.sqrt(n)


@pytest.mark.parametrize("weights", [(0, 0), (-1, 2), (math.nan, 1), (math.inf, 1)])
def test_bad_weights_are_refused_at_their_method(weights):
    class Bad(Agent):
        def weights(self, view, out):
            out[LEFT], out[RIGHT] = weights

    line = Bad.weights.__code__.co_firstlineno
    with pytest.raises(chamber.PluginError, match=f"test_senses.py, line {line}: .*weights gave"):
        run(lambda box: box.wait_for_peck(LEFT | RIGHT), Bad(), trials=1)


@pytest.mark.parametrize("seconds", [-1, math.nan, math.inf])
def test_bad_pauses_are_refused(seconds):
    class Bad(Agent):
        def pause(self, view, rng):
            return seconds

    with pytest.raises(chamber.PluginError, match="pause gave"):
        run(lambda box: box.wait_for_peck(LEFT), Bad(), trials=1)


def test_an_agent_hears_of_each_sessions_start_and_of_food_that_follows_no_peck():
    heard = []

    class Listener(chamber.Agent):
        def pause(self, view, rng):
            return chamber.NEVER

        def start_session(self, view, gap):
            heard.append(gap)

        def receive_food(self, view, amount):
            heard.append((view.now, amount))

    table = {"procedure": "single-key", "settings": {"schedule": "FT 10 s"}, "end": {"rewards": 1}}
    chamber.simulate(table, Listener, sessions=2)
    assert heard == [chamber.NEVER, (10, 3), 24 * 3600 - 13, (10, 3)]
