import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import chamber
from chamber.core.stability import Until

MAZUR = Until(stability="mazur")
WANDER = [99, 0, 99, 0, 30, 10, 30, 30, 30, 30, 30, 10, 10, 10, 10, 10, 10, 20]


OPTIONS = "min_sessions", "tolerance", "margin", "last", "trend"


def met(halves, until=MAZUR):
    """Whether the rule is met after each session, whose two trials have these values."""
    days = np.arange(len(halves)) // 2
    trials = pd.DataFrame({"subject": "a", "session": days, "adjusting": halves})
    sessions = pd.DataFrame({"subject": "a", "session": np.unique(days), "phase": "p"})
    options = {name: value for name, value in until.as_table().items() if name in OPTIONS}
    return chamber.analysis.stability(
        trials, sessions, rule=until.stability, **options
    ).stable.tolist()


def test_a_steady_bird_passes_as_soon_as_it_may():
    assert met([0.1 * 3] * 28) == [False] * 11 + [True] * 3


@pytest.mark.parametrize(
    ("before", "last", "passes"),
    [
        ([20] * 6, [20, 21, 19, 22, 22, 22], True),
        ([20] * 6, [22] * 6, True),
        ([20] * 6, [22.1] * 6, False),
        ([20] * 6, [31, 15, 15, 20, 20, 20], False),
        ([20] * 6, [9, 25, 25, 20, 20, 20], False),
        ([30] * 6, [30] * 6, True),
        ([10, 30] * 3, [20] * 6, True),
    ],
)
def test_mazurs_rule(before, last, passes):
    assert met(WANDER + before + last)[-1] == passes


def test_a_record_mean_of_six_fails():
    assert not met([30, 10] * 9 + [21] * 6)[-1]


def test_one_second_is_allowed_where_a_tenth_is_less():
    wander = [x / 10 for x in WANDER] + [2] * 6
    assert met(wander + [2.5] * 6)[-1]
    assert not met(wander + [2.5] * 6, MAZUR.fresh(margin=0))[-1]


@settings(max_examples=40)
@given(st.lists(st.integers(0, 12), min_size=24, max_size=40).filter(lambda x: len(x) % 2 == 0))
def test_mazurs_rule_as_it_is_worded(halves):
    kept = np.array(halves[4:])
    sixes = np.convolve(kept, np.ones(6, int), "valid")
    expected = (
        kept[:-6].min() <= kept[-6:].min()
        and kept[-6:].max() <= kept[:-6].max()
        and sixes[:-1].min() <= sixes[-1] <= sixes[:-1].max()
        and 10 * abs(sixes[-1] - sixes[-7]) <= max(sixes[-7], 60)
    )
    assert met(halves)[-1] == expected


@pytest.mark.parametrize(
    ("means", "passes"),
    [([10, 10.5, 10.5, 10], True), ([10, 12, 12, 10], False), ([10, 10.3, 10.6, 10.9], False)],
)
def test_range_and_trend(means, passes):
    until = Until(stability="range-and-trend", min_sessions=1, last=4)
    assert met(np.repeat([50, *means], 2), until) == [False] * 4 + [passes]


def test_each_phase_ends_when_its_rule_is_first_met():
    run = chamber.simulate("mazur-adjusting-delay", birds=2, seed=1, engine="simpy")
    trials = run.trials.merge(run.sessions[["subject", "session", "phase"]])
    for _, phase in trials.groupby(["subject", "phase"]):
        sessions = run.sessions.merge(phase[["subject", "session"]].drop_duplicates())
        *earlier, last = chamber.analysis.stability(phase, sessions).stable
        assert not any(earlier)
        assert last
    assert sum(header["stable"] for header in run.headers) == 2 * 4


def test_a_phase_that_never_settles_ends_at_its_most_and_says_so():
    until = {"stability": "range-and-trend", "tolerance": 0, "min_sessions": 2, "max_sessions": 7}
    with pytest.warns(chamber.UnstableWarning, match="never met the stability rule: bird-1 in"):
        run = chamber.simulate(
            {"extends": "lea-1976", "phases": [{"until": until}]}, seed=1, engine="simpy"
        )
    assert [header["stable"] for header in run.headers] == [False] * 7
    with pytest.raises(ValueError, match="needs 8 sessions"):
        Until(stability="mazur", min_sessions=3, max_sessions=7)
