"""Each kind of experiment gets its paper's measure from `analyze` alone."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import chamber
from chamber import InputError


def simulate(protocol, changes=None, **options):
    changed = chamber.protocol(protocol, changes or {})
    return chamber.simulate(changed, "random", seed=1, engine="simpy", **options)


def multiple(rich, lean, schedules=("VI 5", "VI 20")):
    colours = zip(schedules, (rich, lean), strict=True)
    return {"components": [{"schedule": s, "colour": c, "duration": 20} for s, c in colours]}


def pecks_by_trial(run):
    pecks = run.events.query("event == 'peck' and value == 1")
    return pecks.groupby(["subject", "session", "trial"]).size()


def test_a_multiple_schedule_leads_with_each_components_rate_and_saves_its_figures(tmp_path):
    phases = [
        {"name": "training"},
        {"name": "a<b", "settings": multiple("green", "red", ["EXT"] * 2)},
    ]
    phases[0]["settings"] = multiple("green", "red")
    table = {"procedure": "multiple", "end": {"trials": 2}, "sessions": 3, "phases": phases}
    run = simulate(table, birds=["P1"])
    report = chamber.analyze(run, out=tmp_path, last=2)
    assert report.sections[:2] == ["Result", "Against baseline"]
    rates = 3 * pecks_by_trial(run).unstack().to_numpy()  # each component lasts a third of a minute
    green = pd.read_csv(tmp_path / "rates_by_stimulus.csv").query("stimulus == 'top green'")
    assert green["seconds"].tolist() == [20] * 6
    assert green["pecks_per_min"].tolist() == pytest.approx(rates[:, 0])
    steady = report.tables["steady_state"].query("series == 'top red'").iloc[1]
    assert steady[["first_session", "last_session"]].tolist() == [5, 6]
    assert steady["proportion_of_baseline"] == pytest.approx(
        rates[4:, 1].sum() / rates[1:3, 1].sum()
    )

    texts = {
        text.text
        for text in ElementTree.parse(tmp_path / "result.svg").iter(
            "{http://www.w3.org/2000/svg}text"
        )
    }
    assert {"P1", "training", "a<b", "top green", "Pecks per minute", "Session"} <= texts
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    links = set(re.findall(r'href="([^"#]+)"', page))
    assert links == {file.name for file in tmp_path.iterdir()} - {"report.html"}
    assert "omponent" not in " ".join(report.tables["steady_state"]["measure"])
    with pytest.raises(InputError, match="no phase 'traning'; did you mean 'training'"):
        chamber.analyze(run, baseline="traning")


def test_birds_with_their_own_colours_and_orders_are_brought_together():
    birds = {
        "P1": {"phases": ["A", "B", "A"], "settings": multiple("red", "green")},
        "P2": {"phases": ["B", "A"], "settings": multiple("green", "red")},
    }
    phases = [{"name": "A"}, {"name": "B", "settings": {"hopper": 1}}]
    run = simulate(
        {
            "procedure": "multiple",
            "end": {"trials": 2},
            "sessions": 1,
            "phases": phases,
            "birds": birds,
        }
    )
    means = chamber.analyze(run).tables["by_phase"].query("series == 'component 1'")
    first = 3 * pecks_by_trial(run).unstack()[1]
    assert means[["phase", "subjects"]].values.tolist() == [["A", 2], ["B", 2], ["A (2)", 1]]
    expected = [
        first["P1", 1] + first["P2", 2],
        first["P1", 2] + first["P2", 1],
        2 * first["P1", 3],
    ]
    assert (2 * means["mean"]).tolist() == pytest.approx(expected)


def test_a_labs_groups_stay_apart_and_what_was_not_read_is_named(tmp_path):
    rows = [
        (name, day, "A", name[0], key, 1)
        for name, keys in {"x1": "LR", "x2": "RR", "y1": "LL"}.items()
        for day in (1, 2)
        for key in keys
    ]
    table = pd.DataFrame(
        rows, columns=["subject", "session", "phase", "group", "choice", "rewarded"]
    )
    table.to_csv(tmp_path / "trials.csv", index=False)
    (tmp_path / "empty.txt").touch()
    with pytest.warns(UserWarning, match="passed over"):
        tables = chamber.analyze(tmp_path).tables
    shares = tables["by_phase"].query("series == 'choices'")
    assert shares[["group", "subjects", "mean"]].values.tolist() == [["x", 2, 0.75], ["y", 1, 0]]
    assert tables["result_means"]["value"].tolist() == [0.75, 0.75, 0, 0]
    assert "empty.txt" in tables["not_read"]["place"].item()


def test_a_groups_mean_never_mixes_phases_that_its_subjects_met_in_different_orders(tmp_path):
    rows = [
        (name, day, phase, "x", key, 1)
        for name, phases in {"x1": "AAB", "x2": "BBA"}.items()
        for day, phase in enumerate(phases, 1)
        for key in {"A": "LLLR", "B": "LRRR"}[phase]
    ]
    columns = ["subject", "session", "phase", "group", "choice", "rewarded"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "trials.csv", index=False)
    means = chamber.analyze(tmp_path).tables["result_means"]
    assert means[["phase", "subjects", "value"]].values.tolist() == [
        ["A", 2, 0.25],
        ["A", 1, 0.25],
        ["B", 2, 0.75],
        ["B", 1, 0.75],
    ]


def test_each_groups_lined_up_phases_keep_the_order_in_which_it_met_them(tmp_path):
    days = {"x1": "AT", "x2": "AAT", "y1": "BT", "y2": "BBT"}
    rows = [
        (name, day, phase, name[0], key, 1)
        for name, phases in days.items()
        for day, phase in enumerate(phases, 1)
        for key in "LR"
    ]
    columns = ["subject", "session", "phase", "group", "choice", "rewarded"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "trials.csv", index=False)
    means = chamber.analyze(tmp_path).tables["result_means"]
    assert "".join(means["phase"]) == "AATBBT"
    assert means["session"].tolist() == [1, 2, 3] * 2


def test_cohorts_in_different_phases_are_not_drawn_one_after_another(tmp_path):
    phases = {"x1": "A", "x2": "B"}
    rows = [(n, day, p, "x", key, 1) for n, p in phases.items() for day in (1, 2) for key in "LR"]
    columns = ["subject", "session", "phase", "group", "choice", "rewarded"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "trials.csv", index=False)
    assert chamber.analyze(tmp_path).tables["result_means"]["session"].tolist() == [1, 2, 1, 2]


def test_probes_under_two_colours_get_a_peak_curve_each():
    fi = {"on": "top", "schedule": "$fi", "afresh": True, "food": 1, "to": "end"}
    rows = {"colour": ["red", "green"] * 2, "probe": [0, 0, 1, 1], "limit": [False, False, 9, 9]}
    settings = {
        "lists": {"kinds": rows | {"fi": ["FI 2", "FI 4", "EXT", "EXT"]}},
        "stages": {
            "on": {"lit": {"top": "$colour"}, "when": [fi, {"after": "$limit", "to": "end"}]}
        },
        "iti": 2,
    }
    run = simulate({"procedure": "stages", "end": {"trials": 12}, "settings": settings})
    curves = chamber.analyze(run).tables["peak_curves"]
    assert curves.groupby("stimulus")["probes"].max().to_dict() == {"top green": 3, "top red": 3}


def test_rising_fixed_ratios_give_a_demand_curve():
    phases = [{"name": f"day {n}", "settings": {"schedule": f"FR {3**n}"}} for n in range(4)]
    run = simulate(
        {"procedure": "single-key", "end": {"time": 120}, "sessions": 1, "phases": phases}
    )
    report = chamber.analyze(run)
    assert report.sections[:2] == ["Result", "Demand"]
    points = report.tables["demand"][["price", "consumption"]]
    assert points.values.tolist() == np.transpose([[1, 3, 9, 27], run.sessions["rewards"]]).tolist()


@pytest.mark.parametrize(
    ("protocol", "changes", "measure", "table", "unsuited"),
    [
        ("bisection", {}, "Chose long (share of trials)", "curve", "stay_switch"),
        ("signal-detection", {"end.trials": 40}, "Correct (share of trials)", "detection", "modes"),
        ("midsession-reversal", {}, "Correct (share of trials)", "by_trial", "detection"),
        ("go-no-go", {}, "Share of trials with a peck", "rates_by_variable", "irts"),
        (
            "fixed-consecutive-number",
            {"end.time": 200},
            "Run length (mean per trial)",
            "distribution",
            "modes",
        ),
        ("davison-baum", {}, "Share on right", "sensitivity_by_reward", "bouts"),
    ],
)
def test_a_design_gets_its_own_measure_and_table(protocol, changes, measure, table, unsuited):
    tables = chamber.analyze(simulate(protocol, changes, sessions=1)).tables
    assert set(tables["result"]["measure"]) == {measure}
    assert len(tables[table]) and unsuited not in tables


@pytest.mark.parametrize("kind", ["VI", "DRL"])
def test_herrnsteins_hyperbola_is_only_for_rates_of_reward_that_the_schedule_sets(kind):
    phases = [{"name": f"{n}", "settings": {"schedule": f"{kind} {n}"}} for n in (3, 9, 27, 81)]
    table = {"procedure": "single-key", "end": {"time": 2000}, "sessions": 1, "phases": phases}
    bird = "scalar-timing" if kind == "DRL" else "bouts"
    run = chamber.simulate(chamber.protocol(table), bird, seed=1, engine="simpy")
    assert ("Rate and reward" in chamber.analyze(run).sections) == (kind == "VI")


def test_forced_trials_are_not_counted_as_suboptimal_choices():
    run = simulate("suboptimal-choice", {"end.trials": 30}, sessions=1)
    free = run.trials.dropna(subset=["left", "right"])
    assert len(free) == 10
    result = chamber.analyze(run).tables["result"]
    assert result["value"].item() == (free["choice"] == "left").mean()


def test_a_table_with_no_choices_has_no_omissions(tmp_path):
    (tmp_path / "days.csv").write_text("subject,session,found\na,1,1\na,1,0\n")
    (tmp_path / "lab.toml").write_text('data.headings = { rewarded = "found" }')
    sessions = chamber.analyze(tmp_path / "days.csv", rig=tmp_path / "lab.toml").tables["sessions"]
    assert sessions["rewards"].tolist() == [1]
    assert sessions["omissions"].isna().all()
