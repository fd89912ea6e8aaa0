"""Expected values are from an implementation of the paper that was written apart from ours."""

import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import chamber
from chamber import theory
from chamber.papers.steele_feldman import PROTOCOL, capped, design, indifference


class Discounter(type(chamber.agent("discounter"))):
    m: float = 1.0


# Eq. 13; simulated with m = .1 and .01; Eq. 33; Richards's procedure with m = 1 and .01.
REFERENCE = {
    ("delay", "boltzmann"): (12.204591, 12.43, 13.66, 13.028837, 9.99, 21.0),
    ("delay", "matching"): (10.506351, 10.65, 11.91, 10.547630, 9.19, 20.2),
    ("amount", "boltzmann"): (5.356969, 5.41, 5.74, 5.002339, 2.69, 2.68),
    ("amount", "matching"): (5.518678, 5.52, 5.62, 5.274144, 4.34, 4.34),
}


def bias(cell, bird=None):
    return theory.titration_bias(chamber.protocol(PROTOCOL, cell), bird).iloc[0]


@pytest.mark.parametrize(("case", "values"), REFERENCE.items())
def test_eq_13_and_33(case, values):
    points = [
        bias(design(steps, *case)).indifference_point for steps in ("arithmetic", "symmetric")
    ]
    assert points == pytest.approx([values[0], values[3]], abs=1e-5)


# The reference prints 4.203. Eq. 13 summed in 28-digit decimals gives 4.202457.
@pytest.mark.parametrize(
    ("choice", "biases", "unlike"),
    [
        ("boltzmann", [0.617, 1.208, 2.205, 4.2025, 8.201], 23.502361),
        ("matching", [0.589, 0.518, 0.506, 0.503, 0.502], 20.503124),
    ],
)
def test_bias_against_the_standard(choice, biases, unlike):
    found = [bias(design("arithmetic", "delay", choice, delay=d)).bias for d in (2, 5, 10, 20, 40)]
    assert found == pytest.approx(biases, abs=5e-4)
    row = bias(
        {"standard": {"amount": 2, "delay": 6}, "adjusting.amount": 6, "agent.choice": choice}
    )
    assert (row.true_point, row.indifference_point) == pytest.approx((20, unlike), abs=1e-5)


@pytest.mark.parametrize(
    ("steps", "m", "column", "rounding", "their_error"),
    [
        ("arithmetic", 1, 0, 0, 0),
        ("arithmetic", 0.1, 1, 0.005, 0.05),
        ("arithmetic", 0.01, 2, 0.005, 0.05),
        ("symmetric", 1, 3, 0, 0),
        ("asymmetric", 1, 4, 0.005, 0.05),
        ("asymmetric", 0.01, 5, 0.05, 0.25),
    ],
)
def test_simulated_birds_agree_within_sampling_error(steps, m, column, rounding, their_error):
    cells = [design(steps, *case) | {"agent.m": m} for case in REFERENCE]
    found = indifference(cells, birds=30, blocks=50_000, seed=1)
    errors = found["simulated"] - [values[column] for values in REFERENCE.values()]
    assert (abs(errors) < rounding + 4 * np.hypot(found["standard_error"], their_error)).all()


@given(st.floats(0.02, 0.98), st.floats(1, 80))
@settings(max_examples=30)
def test_the_mean_is_infinite_just_when_the_tail_is_too_heavy(delta, delay):
    row = bias(design("symmetric", "delay", "boltzmann", delay=delay) | {"step.size": delta})
    assert math.isinf(row.indifference_point) == (math.exp(-5 / (1 + delay)) >= delta)


def test_a_capped_simulation_meets_the_theory_with_that_cap():
    cell = design("symmetric", "delay", "boltzmann", delay=40)
    (found,) = indifference([cell], birds=30, blocks=50_000, seed=1).itertuples()
    expected = bias(capped(cell)).indifference_point
    assert found.simulated == pytest.approx(expected, abs=4 * found.standard_error)
    assert bias(cell).indifference_point > found.simulated + 20 * found.standard_error


def test_the_split_needs_the_true_point_on_the_grid():
    row = bias({"standard.delay": 10.5})
    assert row.bias > 0
    assert math.isnan(row.robust)


def test_other_designs_are_refused():
    with pytest.raises(chamber.InputError, match="needs Mazur's blocks"):
        theory.titration_bias("richards-1997")
    with pytest.raises(chamber.InputError, match="Random lacks them"):
        theory.titration_bias(PROTOCOL, "random")
    with pytest.raises(chamber.InputError, match="for a bird with m = 1"):
        theory.titration_bias(PROTOCOL, Discounter(m=0.01))


def shaped(utility, **settings):
    """A discounter with another utility function of (amount, delay)."""
    return type("Shaped", (Discounter,), {"utility": lambda self, *x: utility(*x)})(**settings)


def identical(adjust, true, **more):
    return {"adjust": adjust, f"standard.{adjust}": true, f"adjusting.{adjust}": true, **more}


theorem = settings(max_examples=25)
true_points, gammas, bends = st.integers(2, 20), st.floats(0.5, 4), st.floats(0.2, 0.9)


@theorem
@given(true_points, gammas, bends)
def test_theorem_a1_concave_amounts_give_a_robust_bias(true, gamma, bend):
    for choice, power in ("boltzmann", bend), ("matching", 2 * bend):
        bird = Discounter(choice=choice, gamma=gamma, amount_power=power)
        assert bias(identical("amount", true), bird).robust > 1e-9


@theorem
@given(true_points, gammas, bends)
def test_theorem_a2_convex_delays_give_a_robust_bias(true, gamma, alpha):
    birds = [Discounter(choice=c, gamma=gamma, alpha=alpha) for c in ("boltzmann", "matching")]
    birds.append(Discounter(discounting="exponential", gamma=gamma, alpha=alpha / true))
    assert all(bias(identical("delay", true), bird).robust > 1e-9 for bird in birds)


@theorem
@given(true_points, gammas, bends)
def test_theorem_a3_affine_utility_gives_only_a_residual_bias(true, gamma, alpha):
    log_affine = Discounter(discounting="exponential", choice="matching", gamma=gamma, alpha=alpha)
    for adjust, bird in ("amount", Discounter(gamma=gamma, alpha=alpha)), ("delay", log_affine):
        row = bias(identical(adjust, true), bird)
        assert row.robust == pytest.approx(0, abs=1e-9)
        assert row.residual >= 0


@theorem
@given(true_points, gammas, bends, st.floats(0.7, 0.95))
def test_theorems_g1_and_g2(true, gamma, power, delta):
    """x^-power is strictly GA-convex, so that its negative is GA-concave, and rises with x."""
    geometric = {"step.rule": "symmetric", "step.size": delta}
    for adjust, utility in [
        ("amount", lambda amount, delay: -9 * amount**-power),
        ("delay", lambda amount, delay: 9 * delay**-power),
    ]:
        protocol = chamber.protocol(PROTOCOL, identical(adjust, true, **geometric))
        bird = shaped(utility, gamma=gamma)
        table = theory.titration_distribution(protocol, bird)
        middle = np.abs(table["value"] - true).argmin()
        beta = table["probability"].to_numpy()
        assert (beta[middle + 1 : middle + 6] > beta[middle - 5 : middle][::-1]).all()
        assert theory.titration_bias(protocol, bird)["robust"].item() > 0
