import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import chamber
from chamber import InputError, analysis, plots


@pytest.fixture(scope="module")
def run():
    protocol = chamber.protocol("horner-staddon-1987-exp1", {"end.rewards": 6})
    return chamber.simulate(protocol, sessions=2, seed=1, engine="simpy")


@pytest.fixture
def ax():
    return Figure().subplots()


def first(table):
    return table[table["session"] == 1]


def test_the_pen_resets_and_pips_mark_rewards(ax):
    events = pd.DataFrame(
        {
            "time": [60, 120, 180, 240, 240, 300],
            "event": ["peck", "peck", "peck", "peck", "reward", "session_end"],
            "key": ["left", "left", "left", "left", None, None],
            "value": [1, 0, 1, 1, 2, 0],
        }
    ).assign(subject="a", session=1, trial=1, detail=None)
    assert plots.cumulative_record(events, ax, reset=2) is ax
    pen, pips = (line.get_xydata().tolist() for line in ax.lines)
    assert pen == [[0, 0], [1, 1], [3, 2], [3, 0], [4, 1], [5, 1]]
    assert pips == [[4, 1]]


def test_the_trajectory_ends_at_the_totals_with_a_blip_for_each_reward(run, ax):
    trials = first(run.trials)
    _, path, *blips = plots.trajectory(trials, ax).lines
    assert path.get_xydata()[-1].tolist() == [sum(trials["choice"] == k) for k in ("left", "right")]
    assert sum(len(line.get_xdata()) for line in blips) == 6


def test_the_timeline_shows_food_for_as_long_as_it_was_up(run, ax):
    events = first(run.events)
    fed = events["time"][events["event"] == "reward"].iloc[0]
    meal = plots.timeline(events, ax, fed - 1, fed + 1).collections[-1].get_paths()
    assert_allclose([path.get_extents().intervalx for path in meal], [[fed, fed + 2]])


def test_the_timeline_names_the_marks_that_it_shows(run, ax):
    legend = plots.timeline(first(run.events), ax).get_legend()
    assert [text.get_text() for text in legend.texts] == ["trial start", "peck"]


@pytest.mark.parametrize(
    ("column", "label"),
    [("delay", "Adjusting delay (s)"), ("amount", "Adjusting amount"), ("x", "Adjusting value")],
)
def test_the_titrations_axis_says_what_adjusts(ax, column, label):
    trials = pd.DataFrame({"subject": "a", "session": 1, "adjusting": [4, 5, 6], "delay": 4})
    trials = trials.assign(amount=6, chose_adjusting=1).assign(**{column: [4, 5, 6]})
    assert plots.titration_track(trials, ax).get_ylabel() == label


def test_every_irt_is_in_the_histogram(ax):
    irts = pd.DataFrame({"irt": [0.1, 0.3, 0.3, 9]})
    bins, longer = plots.irt_histogram(irts, ax, width=0.1, longest=0.4).patches
    assert [*bins.get_data().values, *longer.get_data().values] == [0, 25, 0, 50, 25]


def test_bins_hold_equal_numbers_of_clock_ticks(ax):
    irts = pd.DataFrame({"irt": np.arange(100) * 0.02})
    assert np.ptp(plots.irt_histogram(irts, ax).patches[0].get_data().values[:-1]) == 0


def test_a_point_is_drawn_over_the_sessions_that_it_came_from(ax):
    sessions = pd.DataFrame({"subject": "a", "session": [1, 2, 3], "phase": "x"})
    trials = sessions.loc[[0, 0, 1, 1, 2, 2]].drop(columns="phase").reset_index(drop=True)
    trials = trials.assign(adjusting=[9, 9, 1, 2, 3, 4], chose_adjusting=1)
    points = analysis.indifference_points(trials, sessions, last=2)
    lines = plots.titration_track(trials, ax, sessions, points).collections[0]
    assert lines.get_segments()[0].tolist() == [[1.5, 2.5], [3, 2.5]]


def test_several_sessions_are_not_drawn_as_one(run, ax):
    with pytest.raises(InputError, match="shows one session, and the table has 2"):
        plots.cumulative_record(run.events, ax)


@pytest.mark.parametrize("name", [r"$\bad{$", "_first", "a$b"])
def test_names_stay_text(run, ax, name):
    plots.across_sessions(run.sessions.assign(subject=name), ax).figure.draw_without_rendering()
    assert [text.get_text().replace(r"\$", "$") for text in ax.get_legend().texts] == [name]


@pytest.mark.filterwarnings("ignore:there are no trials")
def test_empty_tables_give_empty_plots(run):
    events, trials, sessions = run.events.head(0), run.trials.head(0), run.sessions.head(0)
    tables = {
        plots.cumulative_record: events,
        plots.timeline: events,
        plots.trajectory: trials,
        plots.moving_proportion: trials,
        plots.proportion_distribution: analysis.proportion_distribution(trials, sessions),
        plots.titration_track: trials.assign(adjusting=0.0),
        plots.irt_histogram: analysis.inter_response_times(events),
        plots.aligned_rates: analysis.aligned_rates(events, sessions),
        plots.matching: analysis.matching_ratios(analysis.choice_counts(trials)),
        plots.discount_curve: pd.DataFrame(columns=["subject", "delay", "value"]),
        plots.indifference_function: pd.DataFrame(
            columns=["subject", "standard_delay", "adjusting_delay"]
        ),
        plots.across_sessions: sessions,
        plots.curves: sessions.assign(mean=0.0),
        plots.peak_curve: analysis.peak_curve(events, trials.assign(probe=1), sessions),
        plots.accuracy_by_delay: pd.DataFrame({"delay": [], "accuracy": []}),
    }
    assert {plot.__name__ for plot in tables} == set(plots.__all__)
    for plot, table in tables.items():
        ax = Figure().subplots()
        assert plot(table, ax) is ax


@pytest.mark.parametrize(
    "plot", [plots.matching, plots.discount_curve, plots.indifference_function]
)
def test_animals_in_a_column_of_another_name_are_not_pooled(plot, ax):
    names = "log_reward_ratio log_response_ratio delay value standard_delay adjusting_delay"
    table = pd.DataFrame({"bird": ["a", "b"]} | {name: [0.5, 1] for name in names.split()})
    with pytest.raises(InputError, match="no column 'subject'; give that name"):
        plot(table, ax)


def test_a_histograms_bins_take_units(ax):
    plots.irt_histogram(pd.DataFrame({"irt": [0.1, 0.7]}), ax, width="500 ms", longest="1 s")
    assert ax.patches[0].get_data().values.tolist() == [50, 50]
