import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

from chamber import InputError, analysis
from chamber.analysis.responding import laws

nan = np.nan
COUNTS = ["responses_left", "responses_right", "rewards_left", "rewards_right"]


def matching(*rows):
    counts = pd.DataFrame(rows, columns=COUNTS).assign(subject="a")
    return analysis.matching_fit(analysis.matching_ratios(counts)).iloc[0]


def points(delay, value):
    return pd.DataFrame({"subject": "a", "delay": delay, "value": value})


def test_six_real_pigeons_matching(rig_data):
    counts = pd.read_csv(rig_data / "jape_matching_by_session.csv")
    ratios = analysis.matching_ratios(
        counts, ("n_resp_left", "n_resp_right"), ("n_reinf_left", "n_reinf_right")
    )
    fits = analysis.matching_fit(ratios, by="bird").set_index("bird")
    assert fits[["sensitivity", "log_bias", "points"]].round(4).T.to_dict("list") == {
        "p004": [0.2068, -0.0413, 180],
        "p054": [0.3927, -0.0685, 180],
        "p138": [0.6042, -0.1187, 178],
        "p510": [0.3939, 0.0353, 180],
        "p530": [0.9406, -0.1015, 178],
        "p736": [0.4418, -0.0436, 180],
    }


def test_matching_intervals_are_those_of_linear_regression():
    counts = np.random.default_rng(1).integers(1, 500, (9, 4))
    line = stats.linregress(*np.log10([counts[:, 3] / counts[:, 2], counts[:, 1] / counts[:, 0]]))
    fit, t = matching(*counts, [5, 5, 0, 5]), stats.t.ppf(0.975, 7)
    assert fit["sensitivity_high"] == pytest.approx(line.slope + t * line.stderr)
    assert fit["log_bias_low"] == pytest.approx(line.intercept - t * line.intercept_stderr)
    assert fit["r_squared"] == pytest.approx(line.rvalue**2)
    assert (fit["points"], fit["left_out"]) == (9, 1)


def test_too_few_matching_points_give_nan():
    assert np.isnan(matching([1, 2, 3, 4])["sensitivity"])
    assert np.isnan(matching([0, 2, 3, 4], [1, 2, 3, 0])["sensitivity"])
    assert np.isnan(matching([1, 2, 1, 3], [1, 5, 2, 6], [1, 7, 3, 9])["sensitivity"])
    two = matching([1, 1, 1, 1], [1, 10, 1, 100])
    assert two["sensitivity"] == pytest.approx(0.5, abs=1e-12)
    assert two[["sensitivity_low", "r_squared"]].isna().all()


def test_five_published_discount_fits(rig_data):
    table = pd.read_csv(rig_data / "beezdiscounting_dd_ip.csv")
    table = table.rename(columns={"id": "subject", "x": "delay", "y": "value"})
    published = json.loads((rig_data / "expected.json").read_bytes())["beezdiscounting_dd_ip.csv"]
    expected = pd.DataFrame(published["fits"]).T
    table = table[table["subject"].isin(expected.index)]
    fits = analysis.discount_fits(table).query("model == 'hyperbolic'")
    assert list(fits["subject"]) == list(expected.index) == ["P1", "P2", "P3", "P4", "P5"]
    assert_allclose(fits["k"], expected["published_k"], rtol=1e-6)
    bare, with_origin = (analysis.area_under_curve(table, origin=o) for o in (False, True))
    assert_allclose(bare["auc"], expected["published_auc"], atol=5e-8, rtol=0)
    assert_allclose(with_origin["auc"], expected["own_auc_with_origin"])


@settings(max_examples=30)
@given(st.floats(0.01, 3), st.sampled_from([1e-3, 1, 86_400]))
def test_each_model_recovers_its_own_k_in_any_unit(k, unit):
    delay = np.array([0, 1, 2, 4, 16])
    for model, value in {
        "hyperbolic": 1 / (1 + k * delay),
        "exponential": np.exp(-k * delay),
    }.items():
        fits = analysis.discount_fits(points(delay * unit, value)).set_index("model")
        assert fits.loc[model, "k"] == pytest.approx(k / unit, rel=1e-6)


def test_the_standard_error_is_that_of_nonlinear_least_squares():
    delay, value = np.array([1, 2, 4, 8, 16.0]), [0.9, 0.6, 0.55, 0.3, 0.25]
    k, variance = optimize.curve_fit(lambda d, k: 1 / (1 + k * d), delay, value)
    fit = analysis.discount_fits(points(delay, value)).iloc[0]
    assert_allclose([fit["k"], fit["k_se"]], [k[0], variance[0, 0] ** 0.5], rtol=1e-4)


@pytest.mark.parametrize(
    ("delay", "value", "k"),
    [
        ([4], [0.5], nan),
        ([4, 4], [0.5, 0.4], nan),
        ([0, 2, 4], [1, 0, 0], nan),
        ([2, 4], [1, 1.1], 0),
    ],
)
def test_degenerate_curves(delay, value, k):
    assert_allclose(analysis.discount_fits(points(delay, value))["k"], [k, k], atol=1e-12)


def test_the_area_says_whether_the_origin_was_added():
    def area(delay, value, **options):
        return analysis.area_under_curve(points(delay, value), **options).iloc[0, 1:].tolist()

    assert area([4, 2], [0, 0.5]) == [0.5, True]
    assert area([4, 2], [0, 0.5], origin=False) == [0.25, False]
    assert area([0, 0, 2], [0.25, 0.75, 0.5]) == [0.5, False]
    assert np.isnan(area([2], [0.5])[0])


def test_the_k_that_equates_two_options():
    names = [f"{o}_{n}" for o in ("standard", "adjusting") for n in ("amount", "delay")]
    pairs = pd.DataFrame(
        [[2, 6, 6, 20], [100, 4, 50, 0], [5, 10, 5, 12], [2, 6, 6, 3]], columns=names
    )
    assert_allclose(analysis.implied_k(pairs)["k"], [1, 0.25, nan, nan])


def test_a_bad_cell_is_named():
    with pytest.raises(InputError, match="'delay', row 1: should be a number from 0 up, not '-2'"):
        analysis.discount_fits(points([1, -2], [1, 1]))
    with pytest.raises(InputError, match="'value', row 0: should be a number, not 'half'"):
        analysis.area_under_curve(points([1, 2], ["half", 1]))


def test_amounts_are_not_taken_for_relative_values():
    with pytest.raises(InputError, match="divide each indifference point"):
        analysis.discount_fits(points([0, 4, 16], [95, 60, 25]))


def test_demand_is_what_beezdemand_publishes():
    # Participant 19 of its `apt` data, and its guide's fit with k = 2.
    prices = [0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10, 15, 20]
    drinks = [10, 10, 10, 8, 8, 8, 7, 7, 7, 6, 6, 5, 5, 4, 3, 2]
    table = pd.DataFrame({"subject": 19, "price": prices, "consumption": drinks})
    fit = analysis.demand_fit(table, k=2).iloc[0]
    assert fit["q0"] == pytest.approx(10.158665, rel=1e-6)
    reach = stats.t.ppf(0.975, 14) * 0.2685323 / 10.158665  # of its log, by the delta method
    assert np.log(fit["q0_high"] / fit["q0"]) == pytest.approx(reach, rel=1e-5)
    assert np.log(fit["q0"] / fit["q0_low"]) == pytest.approx(reach, rel=1e-5)
    assert laws.demand(6, *fit[["q0", "alpha", "k"]]) == pytest.approx(5.918026, rel=1e-6)


def test_most_is_spent_at_p_max():
    price = 2.0 ** np.arange(9)
    eaten = 200 * 10 ** (2.5 * (np.exp(-1e-4 * 200 * price) - 1))
    table = pd.DataFrame({"subject": "a", "price": [*price, 999], "consumption": [*eaten, 0]})
    fit = analysis.demand_fit(table, k=2.5).iloc[0]
    assert fit[["q0", "alpha", "left_out"]].tolist() == pytest.approx([200, 1e-4, 1])
    fine = np.linspace(1, 40, 400_000)
    spent = fine * 200 * 10 ** (2.5 * (np.exp(-0.02 * fine) - 1))
    assert_allclose(
        fit[["p_max", "o_max"]].tolist(), [fine[spent.argmax()], spent.max()], rtol=1e-4
    )


def test_herrnsteins_hyperbola_is_that_of_nonlinear_least_squares():
    x, y = np.array([0.1, 0.3, 1, 2, 5]), np.array([22, 41, 70, 79, 95.0])
    table = pd.DataFrame({"subject": "a", "rewards_per_min": x, "pecks_per_min": y})
    fit = analysis.herrnstein_fit(table).iloc[0]
    best, variance = optimize.curve_fit(lambda r, k, e: k * r / (r + e), x, y)
    high = best * np.exp(stats.t.ppf(0.975, 3) * variance.diagonal() ** 0.5 / best)
    assert_allclose(fit[["k", "r_e", "k_high", "r_e_high"]].tolist(), [*best, *high], rtol=1e-5)
    straight = 10 * x + [0, 0.3, -0.5, 1, -1]
    for rates in 10 * x, straight, 0 * x + 50:  # two never level off, and one never rises
        assert np.isnan(analysis.herrnstein_fit(table.assign(pecks_per_min=rates))["k"][0])


def psychometric(x, mean, count=100):
    table = pd.DataFrame({"subject": "a", "phase": "A", "x": x, "mean": mean, "count": count})
    return analysis.psychometric_fit(table, "x").iloc[0]


@pytest.mark.parametrize("shares", [[0.25, 0.75], [0.75, 0.25]])
def test_two_points_give_the_logistic_in_closed_form(shares):
    fit = psychometric([3, 5], shares)
    assert fit[["midpoint", "limen", "weber_fraction"]].tolist() == pytest.approx([4, 1, 0.25])
    assert fit["rises"] == (shares[0] < shares[1])
    logit_error = 1 / np.sqrt(100 * 0.25 * 0.75)
    reach = 1.96 * logit_error / np.sqrt(2) / np.log(3)
    assert fit["midpoint_high"] - 4 == pytest.approx(reach, rel=1e-4)
    assert np.log(fit["limen_high"]) == pytest.approx(reach, rel=1e-4)


@pytest.mark.parametrize("ends", [(0, 1), (0.1, 1), (0, 0.9), (0.08, 0.88)])
def test_lapses_do_not_widen_the_limen(ends):
    x = np.array([-1, -0.25, -0.12, -0.06, 0, 0.06, 0.12, 0.25, 1])
    fit = psychometric(x, ends[0] + (ends[1] - ends[0]) / (1 + 3 ** (-(x - 0.02) / 0.05)), 200)
    found = fit[["midpoint", "limen", "floor", "ceiling"]].tolist()
    assert found == pytest.approx([0.02, 0.05, *ends], abs=1e-5)


@pytest.mark.parametrize("shares", [[0, 0, 1, 1], [0, 0.5, 1, 1], [0.5, 0.49, 0.5, 0.51], [1] * 4])
def test_a_step_or_a_level_line_has_no_psychometric_function(shares):
    assert np.isnan(psychometric([1, 2, 3, 4], shares)["midpoint"])


@pytest.mark.parametrize("tick", [0.01, 0.1])
def test_bouts_are_recovered_from_their_own_model(tick):
    # Each limb's even quantiles: bouts of 5 pecks at 240 a minute, begun 12 times a minute.
    limbs = [
        stats.expon.ppf((np.arange(n) + 0.5) / n, 0.2, mean)
        for n, mean in ((4000, 0.25), (1000, 5))
    ]
    times = np.floor(np.concatenate(limbs) / tick + 1e-9) * tick
    irts = pd.DataFrame({"subject": "a", "session": 1, "irt": times})
    sessions = irts.head(1).assign(phase="A")
    fit = analysis.bout_fit(irts, sessions).iloc[0]
    for name, truth in {"bout_length": 5, "within_per_min": 240, "bouts_per_min": 12}.items():
        assert fit[name] == pytest.approx(truth, rel=0.01)
        assert 0.85 * truth < fit[f"{name}_low"] < truth < fit[f"{name}_high"] < 1.15 * truth
    assert np.isnan(analysis.bout_fit(irts[4000:], sessions)["bout_length"][0])
