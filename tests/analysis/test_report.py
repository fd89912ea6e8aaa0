import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

import chamber
from chamber import InputError
from chamber.report import write_report

NAMES = ["<b>x</b>", "=1+1", "007", "../a", r"$\bad{$", "鳩"]


def simulate(name, changes=None, **options):
    return chamber.simulate(
        chamber.protocol(name, changes or {}), seed=1, engine="simpy", **options
    )


def headings(report):
    return re.findall("<h2>(.*?)</h2>", report.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The report on a real lab's table of trials, whose subjects have awkward names."""
    folder = tmp_path_factory.mktemp("awkward")
    rows = [(name, day, key, 1) for name in NAMES for day in (1, 2) for key in "LRR"]
    table = pd.DataFrame(rows, columns=["subject", "session", "choice", "rewarded"])
    table.to_csv(folder / "trials.csv", index=False)
    return write_report(chamber.read(folder / "trials.csv"), folder / "out", sessions=[1])


def test_names_stay_text_in_tables_and_make_no_files(awkward):
    subjects = pd.read_csv(awkward.with_name("subjects.csv"))["subject"]
    assert set(subjects) == {"<b>x</b>", "'=1+1", "'007", "../a", r"$\bad{$", "鳩"}
    assert {path.name for path in awkward.parent.parent.iterdir()} == {"trials.csv", "out"}


def test_real_data_are_not_called_synthetic(awkward):
    assert "ynthetic" not in awkward.read_text(encoding="utf-8")


def test_a_browser_shows_every_picture_and_name_with_no_network(awkward, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    shutil.copy(awkward, tmp_path)
    (tmp_path / "look.html").write_text(
        """<iframe src="report.html" width="1200" onload="
            const page = this.contentDocument, all = what => [...page.querySelectorAll(what)];
            document.querySelector('pre').textContent = JSON.stringify({
                widths: all('img').map(img => img.naturalWidth),
                cells: all('td').map(cell => cell.textContent),
                foreign: all('b, script, link, [src]:not([src^=data])').length,
                overflow: page.documentElement.scrollWidth > 1200,
            })"></iframe><pre></pre>"""
    )
    off = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", "--allow-file-access-from-files", "--dump-dom"]
    flags += [f"--disable-{feature}" for feature in off]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    profile, page = f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "look.html").as_uri()
    shown = subprocess.check_output([browser, *flags, profile, page], encoding="utf-8", timeout=120)
    seen = json.loads(html.unescape(re.search("<pre>(.*)</pre>", shown)[1]))
    assert len(seen["widths"]) >= len(NAMES) and all(seen["widths"])
    assert set(NAMES) <= set(seen["cells"])
    assert not seen["foreign"] and not seen["overflow"]


def test_the_command_reports_on_simulated_logs(cli, tmp_path):
    simulate("horner-staddon-1987-exp1", {"end.rewards": 9}, sessions=2).save(tmp_path / "logs")
    result = cli("analyze", "logs")
    assert result.returncode == 0, result.stderr
    (report,) = tmp_path.glob("reports/*/report.html")
    assert "Synthetic data" in report.read_text(encoding="utf-8") and "synthetic" in result.stdout
    assert "Preference" in headings(report) and "Titration" not in headings(report)
    assert all(pd.read_csv(file)["synthetic"].all() for file in report.parent.glob("*.csv"))
    assert pd.read_csv(report.with_name("sessions.csv"))["rewards"].tolist() == [9, 9]
    assert "w" in pd.read_csv(report.with_name("modes.csv"))

    refused = cli("analyze", "logs", "--out", "logs")
    assert refused.returncode == 2 and "taken for logs" in refused.stderr


def test_a_medpc_file_with_no_rig_file_gives_one_to_complete(cli, rig_data, tmp_path):
    result = cli("analyze", rig_data / "jape_p138_s141_japede")
    text = result.stdout.replace('"?"', '"10 ms"').replace('"120" = ""', '"120" = "peck left"')
    (tmp_path / "lab.toml").write_text(text, encoding="utf-8")
    run = chamber.read(rig_data / "jape_p138_s141_japede", rig=tmp_path / "lab.toml")
    report = write_report(run, tmp_path / "out")
    session = pd.read_csv(report.with_name("sessions.csv")).iloc[0]
    assert session["pecks_left"] == 317
    assert session[["rewards", "pecks_per_min"]].isna().all()
    assert "no logged end" in report.read_text(encoding="utf-8")


def test_an_adjusting_amount_gives_a_discount_curve(tmp_path):
    run = simulate("richards-1997", {"sessions": 1}, record="trials")
    assert "Discounting" in headings(write_report(run, tmp_path))
    means = run.trials.dropna(subset="chose_adjusting").groupby("session")["adjusting"].mean()
    points = pd.DataFrame({"delay": [0, 2, 4, 8, 16], "value": means.to_numpy() / 100})
    expected = chamber.analysis.discount_fits(points, by=[])["k"].tolist()
    assert pd.read_csv(tmp_path / "discount_fits.csv")["k"].tolist() == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:.*never met the stability rule")
def test_each_phase_is_judged_by_its_own_stability_rule():
    table = chamber.protocol("mazur-adjusting-delay").resolved
    easy = {"stability": "range-and-trend", "last": 2, "margin": 99, "min_sessions": 2}
    untils = [easy, easy | {"margin": 1e-9, "max_sessions": 2}, {"sessions": 1}]
    phases = [phase | {"until": u} for phase, u in zip(table["phases"], untils, strict=False)]
    points = tables_of(simulate(table | {"phases": phases}, record="trials"))["indifference_points"]
    assert points["stable"].astype(object).fillna("unjudged").tolist() == [True, False, "unjudged"]


def test_a_free_operant_has_irts_and_matching():
    run = simulate("concurrent-vi-vi", {"end.rewards": 10}, sessions=3)
    tables = tables_of(run)
    counts = tables["matching_ratios"]
    assert counts["responses_left"].tolist() == list(
        run.trials.groupby("session")["left_pecks"].sum()
    )
    assert "irts" in tables


def test_matching_is_fitted_only_where_the_reward_ratio_was_varied(tmp_path):
    rewards = {"varied": [5, 20, 35], "constant": [18, 20, 22]}
    rows = [
        (name, day, "L" if trial < left else "R", 1)
        for name, lefts in rewards.items()
        for day, left in enumerate(lefts, 1)
        for trial in range(40)
    ]
    table = pd.DataFrame(rows, columns=["subject", "session", "choice", "rewarded"])
    table.to_csv(tmp_path / "trials.csv", index=False)
    fits = tables_of(tmp_path / "trials.csv")["matching_fits"]
    assert fits[["subject", "sensitivity"]].values.tolist() == [["varied", pytest.approx(1)]]


def test_a_procedure_that_a_log_names_is_never_run(tmp_path):
    run = simulate("horner-staddon-1987-exp1", {"end.trials": 40}, sessions=1, record="trials")
    (tmp_path / "task.py").write_text("raise SystemExit('it ran')")
    run.headers[0]["protocol"] = run.headers[0]["protocol"] | {"procedure": f"{tmp_path}/task.py:A"}
    assert "Preference" in chamber.analyze(run).sections


def test_sessions_alone_give_a_report_and_nothing_is_overwritten(tmp_path):
    run = simulate("horner-staddon-1987-exp1", {"end.trials": 5}, sessions=1, record="sessions")
    (tmp_path / "sessions.csv").write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        write_report(run, tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("sessions.csv", "mine")
    ]
    with pytest.raises(InputError, match="no subject has a session 7"):
        write_report(run, tmp_path / "out", sessions=[7])
    assert chamber.analyze(run).sections == ["Result", "Steady state", "Overview", "All sessions"]


def test_a_table_of_titration_trials_gives_k_with_no_protocol(tmp_path):
    rows = []
    for day, delay in enumerate([5, 15, 40], 1):
        point = 100 / (1 + 0.2 * delay)
        for forced, adjusting, chose in (1, 90, 1), (0, point + 2, 1), (0, point - 2, 0):
            reward = (adjusting, 0.02) if chose else (100, delay)
            rows.append(
                ("r1", day, f"{delay} s", "LR"[chose], 1, forced, adjusting, chose, *reward)
            )
    names = "subject session phase choice rewarded forced adjusting chose_adjusting amount delay"
    table = pd.DataFrame(rows, columns=names.split())
    table.to_csv(tmp_path / "phases.csv", index=False)
    tables = tables_of(tmp_path / "phases.csv")
    assert tables["k"]["k"].tolist() == pytest.approx([0.2] * 3)
    assert tables["discount_fits"]["k"][0] == pytest.approx(0.2)

    table.drop(columns="phase").to_csv(tmp_path / "pooled.csv", index=False)
    pooled = chamber.analyze(tmp_path / "pooled.csv")
    assert "k" not in pooled.tables and "a phase of its own" in " ".join(pooled.notes)


def test_med_pc_programs_are_not_pooled():
    run = simulate("reversal-80-20", sessions=2)
    run.sessions["phase"] = None
    for header, program in zip(run.headers, ["training", "test"], strict=True):
        header["medpc"] = {"MSN": program}
    assert tables_of(run)["stay_switch"]["phase"].unique().tolist() == ["training", "test"]


def test_a_protocol_that_no_longer_loads_does_not_stop_the_report():
    run = simulate("horner-staddon-1987-exp1", {"end.trials": 40}, sessions=1, record="trials")
    run.headers[0]["protocol"] = run.headers[0]["protocol"] | {"unknown": 1}
    assert "Preference" in chamber.analyze(run).sections


TASKS = {
    "concurrent-rich-to-lean": {"sessions": 1, "end.rewards": 8},
    "reversal-80-20": {"sessions": 1},
    "fixed-interval": {"sessions": 1, "end.rewards": 6},
    "mazur-adjusting-delay": {"sessions": 1},
}


def tables_of(run):
    return chamber.analyze(run).tables


def test_a_birds_numbers_do_not_depend_on_the_other_tasks_in_its_folder(tmp_path):
    for number, (name, changes) in enumerate(TASKS.items()):
        simulate(name, changes, birds=[f"b{number}"], out=tmp_path / f"b{number}")
    together = tables_of(chamber.read(tmp_path))
    for bird in tmp_path.iterdir():
        alone = tables_of(chamber.read(bird))
        for file, table in alone.items():
            if file in ("by_phase", "irt_distribution"):  # which have all birds' means, or bins
                continue
            own = together[file][together[file]["subject"] == bird.name]
            if "key" in own:  # it has rows of zeros for the other birds' keys
                own = own[own["key"].astype(str).isin(table["key"].astype(str))]
            numbers = list(table.select_dtypes("number"))
            assert own[numbers].to_numpy(float) == pytest.approx(
                table[numbers].to_numpy(float), nan_ok=True
            ), (bird.name, file)
    for file, bird in {"reversal_blocks": "b1", "quarter_lives": "b2", "k": "b3"}.items():
        assert set(together[file]["subject"]) == {bird}


def test_the_trials_of_a_free_operant_do_not_pass_for_its_choices():
    run = simulate("concurrent-rich-to-lean", {"sessions": 1}, record="trials")
    assert "matching_fits" not in tables_of(run)
    with pytest.raises(InputError, match="pecks_as_choices"):
        chamber.analysis.choice_counts(run.trials)


def test_a_phases_last_log_says_whether_it_was_stable(tmp_path):
    run = simulate("mazur-adjusting-delay", out=tmp_path)
    last = next(header["session"] for header in run.headers if header["stable"])
    part = chamber.read([tmp_path / f"bird-1_session-{last - n:03}.csv" for n in range(3)])
    assert tables_of(part)["indifference_points"]["stable"].tolist() == [True]
