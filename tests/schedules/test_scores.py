import numpy as np
import pandas as pd
import pytest
from schedules.subjects import Likes, Metronome, Scripted, run

import chamber
from chamber import InputError, analysis, plots


def probes(bird, **settings):
    return run("peak", bird, {"trials": 2, "time": 10_000}, probes=1, block=1, iti=10, **settings)


def test_the_breakpoint_is_the_last_ratio_completed():
    bird = Scripted(at=list(range(1, 22)))  # 1 + 2 + 4 + 6 pecks, and 8 of the next 9
    result = run("single-key", bird, {"idle": 60}, 2, schedule="PR exponential", hopper=0)
    for schedule in None, "PR exponential":
        table = analysis.breakpoints(result.events, result.sessions, schedule)
        assert table.breakpoint.tolist() == [6, 6]


def test_a_ratio_counts_though_the_session_ends_during_its_food():
    result = run("single-key", Metronome(), {"time": 19}, schedule="PR 5", hopper=3)
    assert analysis.breakpoints(result.events, result.sessions).breakpoint.tolist() == [10]


@pytest.mark.parametrize("schedule", [None, "PR 5 from 20"])
def test_a_bird_that_earns_nothing_has_a_breakpoint_of_zero(schedule):
    result = run("single-key", Scripted(at=[1]), {"idle": 60}, schedule="PR 5 from 20")
    assert analysis.breakpoints(result.events, result.sessions, schedule).breakpoint.tolist() == [0]


@pytest.mark.parametrize(("schedule", "cause"), [(None, "name the schedule"), ("FR 5", "not FR 5")])
def test_a_breakpoint_needs_ratios(schedule, cause):
    result = chamber.simulate("magazine-vt", seed=1)
    with pytest.raises(InputError, match=cause):
        analysis.breakpoints(result.events, result.sessions, schedule)


@pytest.mark.parametrize(
    ("bird", "lives"),
    [
        (Metronome(), [0.25, 0.25]),
        (Scripted(at=[2, 12, 14, 16, 20, 43]), [0.6, 1]),
        # A rate that grows in a straight line has made a quarter of its pecks at half time.
        (Scripted(at=[20 * (n / 100) ** 0.5 for n in range(1, 101)]), [0.5]),
    ],
)
def test_quarter_life(bird, lives):
    events = run("single-key", bird, {"time": 45}, 2, schedule="FI 20 s").events
    assert analysis.quarter_lives(events).quarter_life.tolist() == 2 * lives


def test_an_interval_with_no_pecks_has_no_quarter_life():
    table = analysis.quarter_lives(chamber.simulate("magazine-vt", sessions=1, seed=1).events)
    assert (len(table), table.quarter_life.count()) == (36, 0)


def test_the_peak_curve_counts_only_whole_probes():
    result = chamber.simulate("peak-fi-30", Metronome(every=0.5), sessions=2, seed=1)
    curve = analysis.peak_curve(result.events, result.trials, result.sessions)
    assert curve[["end", "probes"]].iloc[-1].tolist() == [90, 24]
    assert curve.pecks_per_min.tolist() == [100] + [120] * 29  # there is no peck at 0 s


def test_peak_time_recovers_a_gaussian():
    from scipy.stats import norm

    one = norm.ppf((np.arange(200) + 0.5) / 200, 40, 9)
    result = probes(Scripted(at=[*one, *(one + 100)]))
    curve = analysis.peak_curve(result.events, result.trials, result.sessions, bins=45)
    found = analysis.peak_times(curve).iloc[0]
    expected = [40, 9, 60 * 200 * norm.pdf(0, 0, 9)]
    assert [found.peak_time, found.spread, found.peak_rate] == pytest.approx(expected, rel=0.01)
    assert plots.peak_curve(curve).lines[0].get_xdata()[0] == found.peak_time


@pytest.mark.parametrize(
    "bird",
    [
        Scripted(at=[]),
        chamber.agent("random"),
        Scripted(at=[90 * (n / 300) ** 0.4 for n in range(1, 300)]),
    ],
    ids=["silent", "level", "rising"],
)
def test_a_rate_with_no_peak_has_no_peak_time(bird):
    result = probes(bird)
    curve = analysis.peak_curve(result.events, result.trials, result.sessions)
    assert analysis.peak_times(curve).peak_time.isna().tolist() == [True]


def test_accuracy_leaves_out_correction_trials():
    result = chamber.simulate(
        "delayed-matching", Metronome(sides="LR"), birds=2, sessions=1, seed=1
    )
    table = analysis.accuracy_by_delay(result.trials, result.sessions)
    assert table[["delay", "trials"]].values.tolist() == 2 * [[0, 16], [2, 16], [6, 16], [18, 16]]
    corrections = len(result.trials) - 2 * 64  # this bird is always right the second time
    assert (table.trials * (1 - table.accuracy)).sum() == corrections
    with pytest.raises(InputError, match="pick one subject"):
        plots.accuracy_by_delay(table)


def test_a_colour_habit_scores_one_half():
    protocol = chamber.protocol("delayed-matching", correction=False)
    result = chamber.simulate(protocol.changed({"end.trials": 32}), Likes(colour="red"), seed=1)
    table = analysis.accuracy_by_delay(result.trials, result.sessions)
    assert plots.accuracy_by_delay(table).lines[-1].get_ydata().tolist() == [0.5] * 4


def test_trials_to_reversal():
    trials = pd.DataFrame(
        {
            "subject": "a",
            "session": [1] * 8 + [2] * 3,
            "correct": [0, 1, 1, 0, 0, 1, 1, 1, np.nan, 1, 1],
            "reversal": [0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1],
        }
    )
    table = analysis.trials_to_reversal(trials).drop(columns="subject")
    assert list(table) == ["session", "block", "trials", "errors", "reached"]
    expected = [[1, 1, 3, 1, True], [1, 2, 4, 2, True], [1, 3, 1, 0, False], [2, 1, 2, 0, True]]
    assert table.values.tolist() == expected


SCORES = {
    "progressive-ratio": {"breakpoints"},
    "fixed-interval": {"quarter_lives"},
    "peak-fi-30": {"peak_times", "quarter_lives"},
    "delayed-matching": {"accuracy_by_delay"},
    "evenden-ryan-1996": {"choice_by_delay"},
    "reversal-80-20": {"trials_to_reversal"},
    "variable-interval": set(),
}


@pytest.mark.parametrize("protocol", SCORES)
def test_the_report_has_the_scores_that_suit_the_logs(protocol):
    tables = chamber.analyze(chamber.simulate(protocol, sessions=2, seed=1, engine="simpy")).tables
    assert set().union(*SCORES.values()) & set(tables) == SCORES[protocol]


def test_logs_with_no_whole_trial_give_empty_scores_and_plots():
    peak, matching = (
        chamber.simulate(chamber.protocol(name, {"end.time": 1}), sessions=1, seed=1)
        for name in ("peak-fi-30", "delayed-matching")
    )
    curve = analysis.peak_curve(peak.events, peak.trials, peak.sessions)
    table = analysis.accuracy_by_delay(matching.trials, matching.sessions)
    assert len(curve) == len(analysis.peak_times(curve)) == len(table) == 0
    assert analysis.quarter_lives(peak.events).empty
    assert not plots.peak_curve(curve).has_data()
    assert plots.accuracy_by_delay(table).get_xlabel() == "Delay (s)"
