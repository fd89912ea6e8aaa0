"""Expected values are the paper's, or those of an implementation written apart from ours."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.signal import find_peaks

import chamber
from chamber import theory
from chamber.papers import horner_staddon
from chamber.papers.horner_staddon import EXP_1, EXP_2, PILOT, TABLE_3
from chamber.papers.result import USUAL

ASYMMETRICAL = chamber.protocol(EXP_2, right=[[0, 0], [1, 0.066]], left=[[0, 0], [1, 0.132]])
LEAN, RICH = (chamber.protocol(PILOT, left=p, right=p) for p in ("1/75", "1/20"))


def test_the_logs_alone_show_experiment_1s_rules(tmp_path, cli):
    assert (
        cli("run", EXP_1, "--birds", 2, "--sessions", 5, "--seed", 1, "--out", "logs").returncode
        == 0
    )
    chances, rewards = [], []
    for file in (tmp_path / "logs").glob("*.csv"):
        log = pd.read_csv(file)
        assert np.allclose(log["time"] * 50, np.rint(log["time"] * 50), rtol=0, atol=1e-9)
        assert log["time"].is_monotonic_increasing
        pecks = log[log["event"] == "peck"]
        assert set(pecks["key"][::2]) == {"top"}
        choices, food = pecks[1::2], log[log["event"] == "reward"]
        assert set(choices["key"]) <= {"left", "right"}
        assert len(food) == 70
        assert food["trial"].min() > 50
        assert np.allclose(log[log["event"] == "reward_end"]["time"] - food["time"].to_numpy(), 2)
        assert log.iloc[-1]["time"] == pytest.approx(food["time"].max() + 2)
        assert log.iloc[-1]["detail"] == "rewards"
        s = (choices["key"] == "right").rolling(32, min_periods=1).mean().shift().fillna(0.5)
        assert np.allclose(log[log["detail"] == "s"]["value"], s)
        chances += list(np.interp(s, [0, 0.5, 1], [0.005, 0.085, 0.045])[50:])
        rewards += list(choices["trial"].isin(food["trial"])[50:])
    assert sum(rewards) == 700
    assert abs(sum(chances) - 700) < 4 * np.sqrt(700)


@pytest.mark.parametrize(
    ("name", "phases", "rewards"),
    [(PILOT, [3, 5, 2], 48), (EXP_1, [10], 70), (EXP_2, [10, 10], 48)],
)
def test_phases_and_sessions_are_as_published(name, phases, rewards):
    sessions = chamber.simulate(name, seed=1, engine="compiled", record="sessions").sessions
    assert sessions.groupby("phase").size().tolist() == phases
    assert set(sessions["rewards"]) == {rewards}


def test_preference_carries_over_between_sessions_and_phases():
    run = chamber.simulate(chamber.protocol(EXP_2, sessions=2), seed=1, hidden=True)
    first = run.trials.groupby("session")["agent.s"].first().tolist()
    assert first == [0.5, *(header["state"]["s"] for header in run.headers[:-1])]


@pytest.mark.parametrize(
    ("protocol", "w", "stable", "unstable"),
    [
        (LEAN, 0.03, [0.5], []),
        (RICH, 0.03, [0, 1], [0.5]),
        (EXP_1, 0.10, [0.5], []),
        (EXP_1, 0.058, [0.331, 0.838], [0.5]),
        (EXP_1, 0.0625, [0.359, 0.781], [0.5]),
        (EXP_1, 0.032, [0.169, 1], [0.5]),
        (ASYMMETRICAL, 0.059, [0.314, 1], [0.949]),
        (ASYMMETRICAL, 0.025, [0.168, 1], [0.751]),
        (ASYMMETRICAL, 0.066, [1 / 3], [1]),
        (RICH, 0.05, [], []),
    ],
)
def test_equilibria(protocol, w, stable, unstable):
    points = theory.equilibria(protocol, w)
    assert points["s"][points["stable"]].tolist() == pytest.approx(stable, abs=6e-4)
    assert points["s"][~points["stable"]].tolist() == pytest.approx(unstable, abs=6e-4)


@given(st.floats(0, 1), st.floats(0, 1))
def test_delta_is_eq_b6(s, w):
    expected = 3 * 0.066 * s**2 - 2 * s * (w + 0.066) + w
    assert theory.delta(ASYMMETRICAL, s, w) == pytest.approx(expected, abs=1e-12)


def test_theory_asks_for_a_phase_where_they_differ():
    with pytest.raises(chamber.InputError, match="name a phase"):
        theory.equilibria(EXP_2, 0.05)


@pytest.mark.parametrize("w", [-0.1, 5.8, np.nan])
def test_an_impossible_effect_ratio_is_refused(w):
    with pytest.raises(chamber.InputError, match="w is from 0 to 1"):
        theory.equilibria(EXP_1, w)


def test_table_2():
    table = horner_staddon.table_2(USUAL, 1).numbers
    assert table["w"].tolist() == pytest.approx([-0.230, 0.059, 0.025, 0.010], abs=0.005)


def test_table_3():
    table = horner_staddon.table_3(USUAL, 1).numbers
    assert table["choices"].tolist() == [100, 200, 500, 1000, 2000, 5000, 10_000]
    assert table["0.0"].tolist() == pytest.approx([7, 29, 48, 56, 76, 88, 90], abs=5)
    assert table["1.0"].tolist() == pytest.approx([23, 29, 25, 20, 9, 1, 0], abs=5)


def test_quadratic_effects_leave_about_half_on_the_minority_key():
    protocol = chamber.protocol(TABLE_3, {"agent.effects": "quadratic"})
    run = chamber.simulate(protocol, birds=400, seed=1, record="sessions")
    assert 0.35 < np.mean([header["state"]["s"] > 0.95 for header in run.headers[6::7]]) < 0.65


def counts(protocol, bird, birds, window=32):
    """Choices at each s, after the window has filled."""
    total = np.zeros(window + 1)
    for seed in range(birds // 50):
        trials = chamber.simulate(
            protocol, bird, birds=50, sessions=10, seed=seed, record="trials"
        ).trials
        s = trials["s"].to_numpy()[trials["trial"].to_numpy() > max(50, window)]
        total += np.bincount(np.rint(s * window).astype(int), minlength=window + 1)
    return total


def peaks(total):
    found, _ = find_peaks(np.pad(total / total.max(), 1), height=0.2, prominence=0.02)
    return (found - 1).tolist()


@pytest.mark.parametrize(
    ("protocol", "w", "birds", "modes"),
    [
        (LEAN, 0.03, 100, [16]),
        (RICH, 0.03, 100, [0, 32]),
        (EXP_1, 0.10, 200, [16]),
        (EXP_1, 0.058, 500, [12, 26]),
        (EXP_1, 0.032, 400, [5, 32]),
        (ASYMMETRICAL, 0.059, 400, [10]),
        (ASYMMETRICAL, 0.025, 400, [5]),
    ],
)
def test_modes_come_out_to_within_one_choice_in_32(protocol, w, birds, modes):
    found = peaks(counts(protocol, chamber.agent("ratio-invariance", w=w), birds))
    assert found == pytest.approx(modes, abs=1)


@pytest.mark.parametrize(
    ("protocol", "name", "low", "high"),
    [
        (LEAN, "bush-mosteller", 0.45, 0.55),
        (RICH, "bush-mosteller", 0.45, 0.55),
        (EXP_1, "bush-mosteller", 0.45, 0.55),
        (EXP_2, "momentary-maximizing", 0, 0.25),
        (EXP_2, "melioration", 0, 0.25),
        (EXP_2, "molar-maximizing", 0.75, 1),
    ],
)
def test_the_rivals_do_what_their_theories_say(protocol, name, low, high):
    size = {"birds": 30, "sessions": 10, "record": "sessions", "engine": "compiled"}
    run = chamber.simulate(protocol, name, seed=1, **size)
    assert low < run.sessions.query("session > 5")["mean_s"].mean() < high


@pytest.mark.parametrize("window", [4, 96])
def test_the_window_leaves_the_modes_in_place(window):
    study, bird = chamber.protocol(EXP_1, window=window), chamber.agent("ratio-invariance", w=0.032)
    modes = chamber.analysis.modes(horner_staddon.pooled(study, bird, 200, seed=1), 0.05)
    assert (32 * modes["s"]).tolist() == pytest.approx([5, 32], abs=1)


def test_reproduce_writes_a_picture_beside_its_numbers(cli, tmp_path):
    names = "horner-staddon-figure-3", "steele-feldman-figure-12"
    assert cli("reproduce", *names, "--out", "papers").returncode == 0
    assert {f.name for f in (tmp_path / "papers").iterdir()} == {
        name + kind for name in names for kind in (".csv", ".png")
    }
    points = pd.read_csv(tmp_path / "papers" / f"{names[0]}.csv").query("point == 'stable'")
    assert points["s"].tolist() == pytest.approx([0.5, 0.331, 0.838, 0.169, 1], abs=6e-4)


def test_win_stay_lose_shift():
    trials = chamber.simulate(EXP_1, "win-stay-lose-shift", sessions=1, seed=1).trials
    stayed = trials["choice"] == trials["choice"].shift()
    assert stayed[1:].tolist() == trials["rewarded"][:-1].tolist()
