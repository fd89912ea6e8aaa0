import math

import pytest
from scenarios import Clockwork, Heedless, run, story

import chamber
from chamber import GREEN, HOUSE, LEFT, NEVER, RED, RIGHT, TOP, UNLIT


def peck_and_eat(box):
    box.wait_for_peck(LEFT)
    box.feed(2)


def test_a_trial_from_start_to_end():
    assert story(run(peck_and_eat, rewards=1)) == [
        "0 session_start",
        "0 trial_start",
        "0 light_on left white",
        "1 peck left",
        "1 light_off left",
        "1 reward left",
        "1 light_on hopper white",
        "3 light_off hopper",
        "3 reward_end",
        "3 session_end rewards",
    ]


def test_keys_go_dark_during_food_and_come_back_as_they_were():
    def trial(box):
        box.light(HOUSE)
        box.light(LEFT, RED)
        box.light(RIGHT, GREEN, available=False)
        peck_and_eat(box)
        box.wait(0.5)

    result = run(trial, trials=1)
    assert story(result, "light_on", "light_off")[3:10] == [
        "1 light_off left",
        "1 light_off right",
        "1 light_on hopper white",
        "3 light_off hopper",
        "3 light_on left red",
        "3 light_on right green",
        "3.5 light_off left",
    ]
    assert result.events.query("time == 3 and event == 'light_on'")["value"].tolist() == [1, 0]


def test_pecks_with_no_effect_are_logged_and_marked():
    def trial(box):
        box.wait(1.5)
        box.light(LEFT)
        box.wait(1.5)
        box.wait_for_peck(LEFT)
        box.feed(1.5)

    result = run(trial, Heedless(), trials=1)
    pecks = ["1 peck left dark", "2.5 peck left ignored", "3.5 peck left", "4.5 peck left food"]
    assert story(result, "peck") == pecks
    assert result.events.query("event == 'peck'")["value"].tolist() == [0, 0, 1, 0]
    assert result.trials["latency"].tolist() == [2]


@pytest.mark.parametrize(("limit", "key", "time"), [(0.99, 0, 0.99), (1, 0, 1), (1.01, LEFT, 1)])
def test_a_wait_times_out_and_the_timer_wins_a_tie(limit, key, time):
    seen = []
    run(lambda box: seen.append((box.peck_within(LEFT, limit), box.now)), trials=1)
    assert seen == [(key, time)]


def test_a_timer_that_changes_nothing_does_not_delay_the_bird():
    def trial(box):
        box.light(LEFT)
        box.peck_within(LEFT, 0.25)

    assert story(run(trial, time=2.5), "peck") == ["1 peck left", "2 peck left"]


def test_a_light_that_goes_off_and_on_within_a_tick_is_no_change():
    result = run(lambda box: box.peck_within(LEFT, 0.4), time=1.5)
    assert story(result, "peck") == ["1 peck left"]


def test_a_change_of_view_starts_the_pause_again():
    def trial(box):
        box.light(LEFT)
        box.wait(0.6)
        box.light(HOUSE)
        box.wait_for_peck(LEFT)

    assert story(run(trial, trials=1), "peck") == ["1.6 peck left"]


def test_a_pause_is_at_least_one_tick():
    result = run(lambda box: box.wait_for_peck(LEFT), Clockwork(gap=0), trials=2)
    assert story(result, "peck") == ["0.01 peck left", "0.02 peck left"]


@pytest.mark.parametrize(
    ("end", "reason", "duration", "trials"),
    [
        ({"rewards": 2, "trials": 5, "time": 99}, "rewards", 6, 2),
        ({"rewards": 9, "trials": 3, "time": 99}, "trials", 9, 3),
        ({"trials": 5, "time": 7}, "time", 7, 2),
        ({"trials": 5, "time": 8}, "time", 8, 2),
        ({"time": 99, "idle": 2.5}, "idle", 3.5, 1),
    ],
)
def test_the_first_end_rule_ends_the_session(end, reason, duration, trials):
    result = run(peck_and_eat, **end)
    assert story(result)[-1] == f"{duration} session_end {reason}"
    assert result.sessions[["end_reason", "duration", "trials"]].values.tolist() == [
        [reason, duration, trials]
    ]
    assert result.headers[0]["end_reason"] == reason


def test_the_end_rule_wins_a_tie_with_a_peck():
    assert story(run(peck_and_eat, time=1))[-2:] == ["1 light_off left", "1 session_end time"]


def test_only_free_choices_count_towards_choices():
    result = run(lambda box: box.wait_for_peck(LEFT | RIGHT if box.trials % 2 else LEFT), choices=3)
    assert result.trials["forced"].tolist() == [False, True, False, True, False]


def test_half_a_trial_never_scores():
    finished = []

    def trial(box):
        try:
            peck_and_eat(box)
        except Exception:
            finished.append("swallowed")
        finished.append(box.trials)

    result = run(trial, time=5)
    assert finished == result.trials["trial"].tolist() == [1]
    assert story(result)[-3:] == ["5 light_off hopper", "5 reward_end", "5 session_end time"]


def test_a_trial_counts_though_its_iti_is_cut_and_the_last_has_none():
    def trial(box):
        box.iti(10)
        peck_and_eat(box)

    assert run(trial, time=20).trials["start"].tolist() == [0, 13]
    assert run(trial, trials=2).sessions["duration"].item() == 16


def test_the_trial_with_the_last_reward_counts():
    result = run(lambda box: (peck_and_eat(box), box.wait(5)), rewards=2)
    assert result.sessions[["trials", "duration"]].values.tolist() == [[2, 11]]


@pytest.mark.parametrize("bird", [Clockwork(gap=NEVER), Clockwork(gap=600)])
def test_a_session_with_no_progress_stalls_and_says_why(bird):
    with pytest.warns(chamber.StalledWarning, match="bird-1 had no reward in 12 hours"):
        result = run(lambda box: box.wait_for_peck(LEFT), bird, rewards=1)
    assert story(result)[-1] == "43200 session_end stalled"


def test_slow_progress_is_no_stall():
    result = run(peck_and_eat, Clockwork(gap=11 * 3600), rewards=3)
    assert result.sessions["end_reason"].item() == "rewards"
    assert story(run(peck_and_eat, Clockwork(gap=NEVER), time="13 h"))[-1].endswith("end time")


def flicker(box):
    while True:
        box.light(HOUSE)
        box.dark(HOUSE)


def spin(box):
    while box.now < 5:
        pass


@pytest.mark.parametrize("trial", [lambda box: None, lambda box: box.wait(0), flicker, spin])
def test_a_loop_that_lets_no_time_pass_is_stopped(trial, monkeypatch):
    monkeypatch.setenv("CHAMBER_PATIENCE", "1")
    with pytest.raises(chamber.InputError, match="loops without letting time pass"):
        run(trial, rewards=1)


@pytest.mark.parametrize(
    ("trial", "message"),
    [
        (lambda box: box.wait(-1), "a duration is 0 seconds or more"),
        (lambda box: box.wait(math.nan), "a duration is 0 seconds or more"),
        (lambda box: box.feed(1, amount=-1), "an amount is 0 or more"),
        (lambda box: box.chance(1.5), "a probability is from 0 to 1"),
        (lambda box: box.wait_for_peck(HOUSE), "only keys can be pecked"),
        (lambda box: box.light(LEFT, "red"), "the box takes numbers"),
        (lambda box: box.feed("3 s"), "the box takes numbers"),
        (lambda box: box.wait_for_peck([LEFT, RIGHT]), "the box takes numbers"),
        (lambda box: box.light(64), "no such port"),
        (lambda box: box.note("sped", 1), "did you mean 'speed'"),
        (lambda box: box.note("speed", math.inf), "a finite number"),
    ],
)
def test_misuse_points_to_the_line(trial, message):
    line = trial.__code__.co_firstlineno
    with pytest.raises(chamber.PluginError, match=f"test_chamber.py, line {line}: .*{message}"):
        run(trial, variables=("speed",), trials=1)


def test_more_ports_have_names_and_a_lever_is_available_unlit():
    def trial(box):
        box.light(box.port("tone"))
        box.light(box.port("lever"), UNLIT)
        box.feed(0.5, amount=100, key=box.wait_for_peck(box.port("lever")))

    result = run(trial, table={"chamber": {"keys": ["lever"], "lights": ["tone"]}}, trials=1)
    assert story(result)[2:5] == ["0 light_on tone white", "0 light_on lever unlit", "1 peck lever"]
    assert result.trials[["choice", "amount"]].values.tolist() == [["lever", 100]]


def test_another_simpy_process_shares_the_clock_and_the_bird_sees_it():
    def trial(box):
        def cue():
            yield box.clock.env.timeout(box.clock.ticks(0.7))
            box.light(HOUSE)

        box.clock.env.process(cue())
        box.wait_for_peck(TOP)

    events = story(run(trial, trials=1), "light_on", "peck")
    assert events == ["0 light_on top white", "0.7 light_on house white", "1.7 peck top"]


def test_another_process_may_not_wait():
    def trial(box):
        def feeder():
            yield box.clock.env.timeout(1)
            box.feed(3)

        box.clock.env.process(feeder())
        box.wait(0.7)

    with pytest.raises(chamber.InputError, match="only `trial` may wait or feed"):
        run(trial, trials=1)


def test_all_but_one_light_can_be_turned_off():
    def trial(box):
        box.light(HOUSE)
        box.light(LEFT, RED)
        box.dark(~HOUSE)
        box.light(LEFT, GREEN)
        box.feed(1)
        box.wait(1)

    assert story(run(trial, trials=1), "light_on")[-1] == "1 light_on left green"


@pytest.mark.parametrize("length", [0.7, 0.704])
@pytest.mark.parametrize("waiter", ["wait", "peck_within", "earn"])
def test_a_loop_up_to_a_deadline_ends_on_the_nearest_tick(waiter, length):
    def trial(box):
        schedule = chamber.Schedule("EXT")
        schedule.start(box)
        deadline = box.now + length  # often a hair above a tick's own float
        while box.now < deadline:
            left = deadline - box.now
            match waiter:
                case "wait":
                    box.wait(left)
                case "peck_within":
                    box.peck_within(TOP, left)
                case "earn":
                    schedule.earn(box, TOP, within=left)
        box.wait(0.1)

    assert list(run(trial, trials=100).trials["start"]) == [n * 8 / 10 for n in range(100)]


def test_a_loop_ends_within_a_tick_of_any_deadline():
    def trial(box):
        deadline = box.now + (0.125 if box.trials % 2 else box.rng.exponential(2))
        while box.now < deadline:
            box.peck_within(TOP, deadline - box.now)
        box.note("late", box.clock.seconds(box.clock.now) - deadline)

    late = run(trial, variables=("late",), trials=10_000).trials["late"]
    assert len(late) == 10_000 and late.abs().max() < 0.01


def test_waits_too_short_for_a_tick_add_up():
    result = run(lambda box: box.wait(0.001), trials=1005)
    assert list(result.sessions["duration"]) == [1]


def test_a_simpy_process_is_closed_as_its_session_ends():
    def trial(box):
        def warn():
            try:
                yield box.clock.env.event()
            finally:
                box.note("closed", box.now)

        box.clock.env.process(warn())
        box.wait(2)

    result = run(trial, variables=("closed",), trials=1, options={"sessions": 3})
    assert story(result, "variable") == ["2 variable closed"] * 3
