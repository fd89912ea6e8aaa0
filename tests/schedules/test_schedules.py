import numpy as np
import pytest
from schedules.subjects import Metronome, Scripted, poisson, run, times
from scipy import stats

import chamber
from chamber import LEFT, Procedure, Schedule


def single(schedule, bird, hopper=0, sessions=1, **end):
    return run("single-key", bird, end, sessions, schedule=schedule, hopper=hopper)


def pecks_per_reward(result):
    return (
        result.events[result.events.event == "peck"].groupby(["session", "trial"]).size().tolist()
    )


@pytest.mark.parametrize(
    ("schedule", "every", "first_two"),
    [
        ("CRF", 1, [1, 5]),
        ("EXT", 1, []),
        ("FR 10", 1, [10, 23]),
        ("FI 10 s", 9.99, [19.98, 42.96]),
        ("FI 10 s", 10, [10, 23]),
        ("FI 10 s", 10.01, [10.01, 23.02]),
        ("FI 10 s LH 2 s", 11.99, [11.99, 26.98]),
        ("FI 10 s LH 2 s", 12, []),  # each peck falls just as a hold ends
        ("FI 10 s LH 2 s", 11.5, [11.5, 26]),
        ("FI 10 s LH 2 s", 7, [35, 73]),  # armed at 10, 22 and 34 s
        ("FT 10 s", 3, [10, 23]),
        ("FT 10 s", 1000, [10, 23]),
        ("DRL 10 s", 9.99, []),
        ("DRL 10 s", 10, [10, 23]),
        ("DRL 10 s LH 2 s", 11.99, [11.99, 26.98]),
        ("DRL 10 s LH 2 s", 12, []),
        ("DRH 1 s", 0.99, [1.98, 6.96]),
        ("DRH 1 s", 1, []),
        ("DRH 5 in 2 s", 0.49, [2.45, 7.9]),
        ("DRH 5 in 2 s", 0.5, []),
        ("DRO 10 s", 9.99, []),
        ("DRO 10 s", 10, [10, 23]),
        ("DRO 10 s", 10.01, [10, 23]),
    ],
)
def test_a_metronome_gets_what_the_definition_says(schedule, every, first_two):
    result = single(schedule, Metronome(every=every), hopper=3, rewards=2, time=200)
    assert times(result) == first_two


@pytest.mark.parametrize(
    ("schedule", "at", "fed"),
    [
        ("FI 10 s", [9, 500, 509, 510], [500, 510]),  # an armed reward waits, and only one
        ("DRL 10 s", [9, 18, 28], [28]),
        ("DRL 10 s LH 2 s", [13, 24], [24]),
        ("DRO 500 s", [499, 600], [1100]),
        ("DRH 3 in 2 s", [1, 2, 3, 3.9, 4, 4.1, 4.2], [3.9, 4.2]),
    ],
)
def test_uneven_pecks(schedule, at, fed):
    assert times(single(schedule, Scripted(at=at), time=1200)) == fed


def test_food_that_no_peck_brought_is_credited_to_no_key():
    events = single("FT 10 s", Metronome(), rewards=3).events
    assert events[events.event == "reward"].key.isna().tolist() == [True] * 3


@pytest.mark.parametrize(
    ("schedule", "ratios"),
    [
        ("PR Richardson-Roberts", [1, 2, 4, 6, 9, 12, 15, 20, 25, 32]),
        ("PR 5", [5, 10, 15]),
        ("PR 2 from 1", [1, 3, 5]),
    ],
)
def test_a_progressive_ratio_starts_again_in_each_session(schedule, ratios):
    result = single(schedule, Metronome(), sessions=2, rewards=len(ratios))
    assert pecks_per_reward(result) == result.trials.ratio.tolist() == 2 * ratios


@pytest.mark.parametrize(("schedule", "every"), [("VT 2 s", 1000), ("VI 2 s", 0.01)])
def test_each_interval_comes_once_in_a_round(schedule, every):
    result = single(schedule, Metronome(every=every), hopper=1, rewards=36)
    rounds = (np.diff(times(result), prepend=-1) - 1).reshape(3, 12)
    assert np.sort(rounds) == pytest.approx(np.tile(Schedule(schedule).values, (3, 1)), abs=0.005)
    assert len({tuple(order) for order in np.argsort(rounds)}) == 3


def test_a_variable_ratio_takes_its_mean_in_each_round():
    rounds = np.reshape(pecks_per_reward(single("VR 10", Metronome(), rewards=24)), (2, 12))
    assert rounds.sum(axis=1).tolist() == [120, 120]


def test_a_random_ratio_pays_every_peck_alike():
    counts = np.bincount(
        np.minimum(single("RR 2.5", Metronome(), rewards=2000).trials.ratio, 6).astype(int)
    )
    chances = [*stats.geom.pmf(range(1, 6), 0.4), stats.geom.sf(5, 0.4)]
    assert stats.chisquare(counts[1:], 2000 * np.array(chances)).pvalue > 0.001


def test_random_times_are_exponential():
    waits = np.diff(times(single("RT 30 s", Metronome(every=1e6), rewards=1000)))
    assert stats.kstest(waits, "expon", (0, 30)).pvalue > 0.001


@pytest.mark.parametrize("rate", [6, 30])
@pytest.mark.parametrize(
    ("schedule", "seconds_a_reward"),
    [
        ("FR 4", lambda irt: 4 * irt),
        ("VR 4", lambda irt: 4 * irt),
        ("RR 4", lambda irt: 4 * irt),
        ("FI 8 s", lambda irt: 8 + irt),
        ("VI 8 s", lambda irt: 8 + irt),  # R = Ax / (A + x)
        ("RI 8 s", lambda irt: 8 + irt),
        ("RI 8 s LH 2 s", lambda irt: 8 / -np.expm1(-2 / irt) + irt),
        ("VT 8 s", lambda irt: 8),
        ("DRL 3 s", lambda irt: irt * np.exp(3 / irt)),
        ("DRO 3 s", lambda irt: irt * np.expm1(3 / irt)),
        ("DRH 3 s", lambda irt: irt + irt / -np.expm1(-3 / irt)),
    ],
)
def test_random_pecking_follows_the_feedback_function(schedule, seconds_a_reward, rate):
    waits = np.diff(times(single(schedule, poisson(rate), rewards=600)), prepend=0)
    assert waits.mean() == pytest.approx(seconds_a_reward(60 / rate), abs=4 * stats.sem(waits))


class Sliced(Procedure):
    schedule: Schedule = "FI 10 s"
    between: float = 0.0

    def start_session(self, box):
        self.schedule.start(box)

    def trial(self, box):
        box.light(LEFT)
        if self.schedule.earn(box, LEFT, within=3):
            box.feed(0)
        box.wait(self.between)


@pytest.mark.parametrize(
    ("schedule", "between", "fed"),
    [("FI 10 s", 0, [12]), ("FI 10 s", 1, [16]), ("DRL 4 s", 0, [4]), ("DRL 4 s", 1, [])],
)
def test_a_schedule_carries_on_after_giving_up(schedule, between, fed):
    end, bird = {"rewards": 1, "time": 60}, Metronome(every=4)
    assert times(run(Sliced, bird, end, schedule=schedule, between=between)) == fed


def test_a_schedule_that_is_never_started_is_an_error():
    class Forgetful(Sliced):
        def start_session(self, box):
            pass

    with pytest.raises(chamber.InputError, match="FI 10 s was never started"):
        run(Forgetful, Metronome(), {"time": 60})


def test_two_settings_never_share_a_schedule():
    one = Schedule("VI 60 s")
    settings = chamber.protocol("concurrent-vi-vi", left=one, right=one).phases[0].settings
    assert settings.left == settings.right
    assert settings.left is not settings.right


@pytest.mark.parametrize(
    ("schedule", "pecks"),
    [
        ("VR [3, 1, 7] in order", [3, 1, 7, 3, 1]),
        ("PR [1, 2, 4]", [1, 2, 4, 4, 4]),
        ("VI [2, 0.1 min, 3] s in order", [2, 6, 3, 2, 6]),
        ("vi [0.05, 0.1] min, in order", [3, 6, 3, 6, 3]),
    ],
)
def test_a_list_of_ones_own_values(schedule, pecks):
    assert pecks_per_reward(single(schedule, Metronome(), rewards=5)) == pecks


def test_a_list_is_dealt_without_replacement():
    pecks = pecks_per_reward(single("VR [1, 2, 2, 9]", Metronome(), rewards=40))
    hands = [tuple(pecks[at : at + 4]) for at in range(0, 40, 4)]
    assert {tuple(sorted(hand)) for hand in hands} == {(1, 2, 2, 9)}
    assert len(set(hands)) > 1


@pytest.mark.parametrize(
    ("text", "share"), [("75 of last 19", 0.25), ("10 of last 7, shorter", 0.1)]
)
@pytest.mark.parametrize("bird", [poisson(30), Metronome()], ids=["varied", "all tied"])
def test_a_percentile_schedule_pays_a_fixed_share_of_any_steady_birds_pecks(text, share, bird):
    (session,) = single(f"percentile {text}", bird, time=8000).sessions.itertuples()
    assert stats.binomtest(session.rewards, session.pecks, share).pvalue > 0.001


def test_a_percentile_schedule_pays_a_wait_that_beats_galbickas_rank():
    """Galbicka (1994): k = (m + 1)(1 - w), so 15 of the last 19 for a quarter."""
    pecks = single("percentile 75 of last 19", poisson(10), time=3000).responses
    waits, paid = pecks["wait"].to_numpy(), pecks["rewarded"].to_numpy()
    criteria = np.array([sorted(waits[at - 19 : at])[14] for at in range(19, len(waits))])
    untied = waits[19:] != criteria
    assert list((waits[19:] > criteria)[untied]) == list(paid[19:][untied])


class Varying(Procedure):
    schedule: Schedule

    def start_session(self, box):
        self.schedule.start(box)

    def trial(self, box):
        self.schedule.earn(box, LEFT | chamber.RIGHT)
        box.feed(0)


@pytest.mark.parametrize(
    ("schedule", "sides", "fed"),
    [
        ("Lag 1", "LLRRRL", [1, 3, 6]),
        ("Lag 2 of 2 pecks", "LL LR LL RR LR RR LL".replace(" ", ""), [2, 4, 8, 10, 14]),
    ],
)
def test_a_lag_schedule_pays_a_sequence_unlike_the_last_few(schedule, sides, fed):
    result = run(Varying, Metronome(sides=sides), {"time": len(sides) + 0.5}, schedule=schedule)
    assert times(result) == fed
