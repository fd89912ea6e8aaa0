"""`chamber.recover`, against theory and closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, nct, norm, t

import chamber
from chamber.fitting.recovery.power import welch_power

# The paper's bird, with rewards that differ: 2 after 4 s is worth as much as 4 after 9 s.
UNEQUAL = chamber.protocol(
    "steele-feldman-anderson",
    {"standard": {"amount": 2, "delay": 4}, "adjusting": {"amount": 4, "delay": 9}},
    **{"agent.gamma": 0.5, "sessions": 8, "end.trials": 400},
)
BIRDS = 40


@pytest.fixture(scope="module")
def titration():
    return chamber.recover(UNEQUAL, last=6, replicates=BIRDS, seed=1, engine="compiled")


def test_the_simulated_bias_is_the_theorys(titration):
    point, k = (row for _, row in titration.accuracy.iterrows())
    assert (point["truth"], k["truth"]) == pytest.approx((9, 1))
    assert point["theory_bias"] > 5 * point["bias_se"]
    assert point["bias"] == pytest.approx(point["theory_bias"], abs=3.5 * point["bias_se"])


def test_inverting_the_simulation_takes_the_bias_out(titration):
    found = titration.corrections().set_index("correction")
    assert abs(found["bias"]["inverted"]) < abs(found["bias"]["none"]) / 2
    assert BIRDS * found["coverage"]["inverted"] >= binom(BIRDS, 0.95).ppf(0.001)
    assert titration.corrected({"phase 1": 1e4})["status"][0] == "unlike any simulated bird"
    with pytest.raises(chamber.InputError, match="did you mean 'phase 1'"):
        titration.corrected({"phase1": 10})


@pytest.mark.parametrize("effect", [0, 1, 2])
def test_power_is_that_of_the_noncentral_t(effect):
    group, size = norm.ppf((np.arange(2000) + 0.5) / 2000), 12
    critical, exact = t.ppf(0.975, 2 * size - 2), nct(2 * size - 2, effect * (size / 2) ** 0.5)
    difference, power, low, high = welch_power(
        group, group + effect, size, np.random.default_rng(1)
    )
    assert difference == pytest.approx(effect)
    assert power == pytest.approx(exact.sf(critical) + exact.cdf(-critical), abs=0.03)
    assert low <= power <= high


def test_power_grows_with_birds_and_falls_as_they_vary(titration):
    alike, varied = (
        titration.power({"agent.alpha": 0.5}, birds=[3, 30], variation=variation)["power"][:2]
        for variation in (0, 0.8)
    )
    assert varied[0] < alike[0] < alike[1]
    assert varied[0] < varied[1]


def test_no_effect_is_found_only_as_often_as_the_tests_level(titration):
    found = titration.power({"agent.alpha": 1}, variation=0, birds=[30], sessions=[2]).iloc[0]
    assert (found["difference"], found["power"]) == pytest.approx((0, 0.05), abs=0.015)


def test_a_phase_that_comes_twice_is_measured_twice_and_under_its_own_name():
    """With k = 1, 2 units after d seconds are worth as much as 4 after 2 d + 1."""
    phases = [{"name": n, "settings": {"standard": {"delay": d}}} for n, d in (("A", 4), ("B", 1))]
    design = {"extends": "steele-feldman-anderson", "phases": phases, "order": ["A", "B", "A"]}
    design |= {"sessions": 3, "end": {"trials": 400}, "agent": {"gamma": 0.2}}
    design["settings"] = {"standard": {"amount": 2}, "adjusting": {"amount": 4}}
    found = chamber.recover(design, last=2, replicates=4, seed=1, engine="compiled").accuracy[:3]
    assert found["phase"].tolist() == ["A", "B", "A (2)"]
    assert found["truth"].tolist() == pytest.approx([9, 3, 9])
    assert found["mean"].tolist() == pytest.approx([9, 3, 9], abs=1.5)


def test_w_is_recovered_from_the_modes():
    found = chamber.recover("horner-staddon-1987-exp2", replicates=3, seed=1, engine="simpy")
    assert found.accuracy["mean"].tolist() == pytest.approx([0.058] * 2, abs=0.025)


def test_a_bird_that_ignores_food_has_no_sensitivity():
    phases = [{"settings": {"left": f"VI {a}", "right": f"VI {b}"}} for a, b in [(5, 40), (40, 5)]]
    table = {"procedure": "concurrent", "sessions": 2, "end": {"time": 300}, "phases": phases}
    found = chamber.recover(table, "random", replicates=5, seed=1, engine="simpy").accuracy.iloc[0]
    assert found["measure"] == "sensitivity"
    assert (found["truth"], found["mean"]) == pytest.approx((0, 0), abs=0.05)


def test_the_command_tells_agents_apart(cli, tmp_path):
    design = "reversal-80-20", "--set=sessions=3", "--replicates=3", "--seed=1"
    result = cli("recover", *design, "--rival=random", "--known=memory", "--out=out")
    assert result.returncode == 0, result.stderr
    accuracy = pd.read_csv(tmp_path / "out/accuracy.csv").set_index("measure")
    assert accuracy["truth"].to_dict() == {"agent.rate": 0.2, "agent.beta": 5, "agent.lapse": 0}
    confusion = pd.read_csv(tmp_path / "out/confusion.csv").set_index("truth")
    assert (np.diag(confusion) > 0.5).all()


def test_the_command_says_that_each_birds_design_is_replicated(cli, tmp_path):
    birds = "[birds]\nA = { agent.alpha = 0.5 }\nB = { agent.alpha = 2 }"
    (tmp_path / "two.toml").write_text(f'extends = "steele-feldman-anderson"\n{birds}')
    result = cli("recover", "two.toml", "--set=sessions=1", "--replicates=2", "--engine=simpy")
    assert "over 2 simulated birds for each of 2 [birds]" in result.stdout, result.stderr


def test_a_bird_that_keeps_to_one_key_is_reported():
    stuck = chamber.agent("random", start=1)
    found = chamber.recover("reversal-80-20", stuck, measure="agent.start", replicates=2, seed=1)
    assert found.notes == ["agent.start (all) could not be estimated for 2 of 2 birds."]
    with pytest.raises(chamber.InputError, match="at least 30 replicates"):
        found.power({"agent.start": 0.5}, variation=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"measure": "k"}, "not Titration"),
        ({"measure": "agent.bta"}, "did you mean 'agent.beta'"),
        ({"known": ["rat"]}, "did you mean 'rate'"),
    ],
)
def test_bad_questions_are_refused(options, cause):
    with pytest.raises(chamber.InputError, match=cause):
        chamber.recover("reversal-80-20", **options)
