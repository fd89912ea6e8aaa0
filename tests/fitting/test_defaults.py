"""With default settings, a fit finds the bird that made the logs, or refuses."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import chamber
from chamber import InputError
from chamber.fitting.choices.confidence import standard_errors


def estimates(fit):
    return fit.estimates.set_index("parameter")


def test_a_setting_with_a_few_values_is_fitted_too():
    """The birds choose by matching and never lapse, while the agent's default is Boltzmann."""
    protocol = chamber.protocol("mazur-adjusting-delay", sessions=6)
    assert protocol.agents()[0].choice == "matching" != chamber.agent("discounter").choice
    fit = chamber.fit(chamber.simulate(protocol, seed=1), "discounter")
    assert estimates(fit).loc["lapse", "estimate"] < 0.1
    assert fit.bird().choice == "matching"


@pytest.mark.parametrize("choice", ["matching", "boltzmann"])
def test_a_table_with_no_amounts_is_refused_whatever_the_choice_rule(choice, tmp_path):
    run = chamber.simulate(chamber.protocol("evenden-ryan-1996", sessions=2), seed=1)
    columns = ["subject", "session", "choice", "rewarded", "delay", "forced"]
    run.trials[columns].to_csv(tmp_path / "trials.csv", index=False)
    with pytest.raises(InputError, match="amount"):
        fixed = {"choice": choice, "amount_power": 1}
        chamber.fit(chamber.read(tmp_path / "trials.csv"), "discounter", fixed=fixed)


def test_learning_is_not_carried_across_sessions_that_are_missing(tmp_path):
    rich, lean = "VI 30 s", "VI 120 s"
    protocol = {
        "extends": "concurrent-vi-vi",
        "sessions": 2,
        "end": {"time": "20 min"},
        "order": ["left", "right"] * 3,
        "phases": [
            {"name": "left", "settings": {"left": rich, "right": lean}},
            {"name": "right", "settings": {"left": lean, "right": rich}},
        ],
    }
    bird = chamber.agent("stay-switch", rate=0.05)
    chamber.simulate(protocol, bird, seed=1, engine="simpy", out=tmp_path)
    even = chamber.read(sorted(tmp_path.glob("*.csv"))[1::2])
    known = {"lapse": 0, "sampling": bird.sampling}
    by_number = estimates(chamber.fit(even, "stay-switch", fixed=known)).loc["rate"]

    # A real rig's files have dates, and are numbered only by their order.
    for day, header in enumerate(even.headers, 1):
        header.update(session=day, start=f"2020-01-{2 * day:02}T09:00:00")
    by_date = estimates(chamber.fit(even, "stay-switch", fixed=known)).loc["rate"]
    assert by_number["low"] < 0.05 < by_number["high"] < 0.2
    assert by_date["estimate"] == pytest.approx(by_number["estimate"])


def test_the_fits_own_files_are_passed_over_when_the_folder_is_read(tmp_path):
    run = chamber.simulate("reversal-80-20", sessions=1, seed=1, out=tmp_path)
    chamber.fit(run, "random").save(tmp_path / "fitted")
    assert (tmp_path / "fitted" / "comparison.csv").exists()
    assert chamber.read(tmp_path).events.equals(run.events)


def test_a_titrations_intervals_reach_as_far_as_students_t_for_its_independent_looks(tmp_path):
    """An autoregressive series of n values holds n (1 - r) / (1 + r) independent ones."""
    values = lfilter([1], [1, -0.9], np.random.default_rng(1).normal(size=(500, 228)))
    subjects = np.repeat(np.arange(500), 228)
    trials = pd.DataFrame({"subject": subjects, "adjusting": values.ravel()})
    reach = standard_errors(trials, 0.95)
    assert np.median([*reach.values()]) == pytest.approx(2.228, abs=0.1)  # 12 looks, less 2
    assert reach["no titration"] == pytest.approx(1.96, abs=0.001)

    sheet = trials[:228].assign(session=1, choice="left", rewarded=1)
    sheet.to_csv(tmp_path / "trials.csv", index=False)
    assert standard_errors(chamber.read(tmp_path), 0.95)["0"] == pytest.approx(reach["0"])
