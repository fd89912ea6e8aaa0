import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.signal import find_peaks

import chamber
from chamber import InputError, analysis


def trials_of(*sessions):
    """Each session is a string of l and r; L and R are forced, and - is an omission."""
    sides = {"l": "left", "r": "right", "-": None}
    rows = [
        ("a", number, sides[letter.lower()], letter.isupper())
        for number, letters in enumerate(sessions, 1)
        for letter in letters
    ]
    table = pd.DataFrame(rows, columns=["subject", "session", "choice", "forced"])
    return table.astype({"forced": bool})


def sessions_of(*phases):
    return pd.DataFrame({"subject": "a", "session": range(1, len(phases) + 1), "phase": phases})


def modes_of(percent, **options):
    table = pd.DataFrame({"s": np.linspace(0, 1, len(percent)), "choices": 1, "percent": percent})
    return analysis.modes(table, **options)["s"].tolist()


@settings(max_examples=40)
@given(st.lists(st.text("lrLR-", max_size=30), max_size=4), st.integers(1, 8))
def test_s_is_the_share_of_right_in_the_preceding_free_choices(sessions, window):
    expected = []
    for letters in sessions:
        free = [letter == "r" for letter in letters if letter in "lr"]
        expected += [
            np.mean(free[at - window : at]) if at >= window else np.nan for at in range(len(free))
        ]
    found = analysis.moving_proportion(trials_of(*sessions), window)["s"]
    np.testing.assert_allclose(found, expected)


def test_s_is_what_the_schedule_used():
    run = chamber.simulate("horner-staddon-1987-exp1", sessions=2, seed=1, engine="simpy")
    full = run.trials["trial"] > 32
    assert analysis.moving_proportion(run.trials)["s"][full].equals(run.trials["s"][full])


def test_interleaved_sessions_are_kept_apart():
    trials = trials_of("rrr", "lll").iloc[[0, 3, 1, 4, 2, 5]]
    assert analysis.moving_proportion(trials, 2)["s"].dropna().tolist() == [1, 0]


def test_phases_have_their_own_distributions():
    trials, sessions = trials_of("llrrrl", "rrr", "r"), sessions_of("x", "y", "short")
    table = analysis.proportion_distribution(trials, sessions, window=2)
    np.testing.assert_equal(table["percent"].tolist(), [25, 25, 50, 0, 0, 100, *[np.nan] * 3])
    assert analysis.modes(table)[["phase", "s"]].values.tolist() == [["x", 1], ["y", 1]]
    pooled = analysis.proportion_distribution(trials, sessions, window=2, by=[])
    assert pooled["choices"].tolist() == [1, 1, 3]


@pytest.mark.parametrize(
    ("percent", "expected"),
    [
        ([40, 5, 10, 5, 40], [0, 0.5, 1]),
        ([0, 30, 29, 31, 0], [0.75]),
        ([0, 30, 29, 30, 0], [0.25]),
        ([0, 30, 30, 0, 0], [0.375]),
        ([0, 0, 0, 0, 0], []),
    ],
)
def test_modes_are_peaks_that_stand_out(percent, expected):
    assert modes_of(percent) == expected


def test_shallow_modes_are_found_on_request():
    assert modes_of([0, 30, 29, 31, 0], prominence=0.01) == [0.25, 0.75]


def test_modes_imply_the_w_of_horner_and_staddons_table_2():
    found = pd.DataFrame({"phase": "negative slope", "s": [0.469, 0.688, 0.844, 0.938, 1]})
    # The table's equation has no floor of 0.001 on the chances.
    curves = {"right": [[0, 0.132], [1, 0]], "left": [[0, 0.066], [1, 0]]}
    w = analysis.implied_w(found, chamber.protocol("horner-staddon-1987-exp2", curves))["w"]
    np.testing.assert_allclose(w, [-0.230, 0.059, 0.025, 0.010, np.nan], atol=0.005)


def test_bad_input_is_named():
    trials = trials_of("lrlr")
    with pytest.raises(InputError, match="did you mean 'right'"):
        analysis.moving_proportion(trials, keys=("left", "rigth"))
    with pytest.raises(InputError, match="whole number"):
        analysis.moving_proportion(trials, 0)
    with pytest.raises(InputError, match="no column 'choice'"):
        analysis.moving_proportion(sessions_of("x"))
    with pytest.raises(InputError, match="more than one session 1"):
        analysis.proportion_distribution(trials, pd.concat([sessions_of("x")] * 2))


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=20, unique=True))
def test_modes_and_their_prominences_are_scipys(counts):
    table = pd.DataFrame({"s": range(len(counts)), "choices": counts, "percent": counts})
    peaks, about = find_peaks([0, *counts, 0], prominence=0)
    found = analysis.modes(table, prominence=0)
    assert found["s"].tolist() == (peaks - 1).tolist()
    assert found["prominence"].tolist() == pytest.approx(about["prominences"] / max(counts))
