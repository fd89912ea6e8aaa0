import csv

import pandas as pd
import pynwb
import pytest

import chamber
from chamber import InputError

AWKWARD = ["007", "=1+1", "../a", "<b>x</b>", "NA", "2.10"]
EVERYTHING = {
    **{"010": "session_start", "020": "session_end rewards 0", "100": "trial_start"},
    **{"500": "reward left 2, light_on hopper", "501": "reward right 2, light_on hopper"},
    "510": "light_off hopper, reward_end",
    **{
        f"{kind}{place}0": f"{event} {key}"
        for kind, event in zip("234", ["peck", "light_on", "light_off"], strict=True)
        for place, key in enumerate(["top", "left", "right"])
    },
}


@pytest.mark.parametrize("to", ["csv", "parquet", "nwb"])
def test_nothing_is_lost(to, simulated, tmp_path, same):
    chamber.convert(simulated, to, tmp_path)
    again = chamber.read(tmp_path)
    same(again, simulated)
    assert again.headers == simulated.headers


@pytest.mark.parametrize("record", ["trials", "sessions"])
@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_runs_without_events(to, record, tmp_path, same):
    protocol = chamber.protocol("horner-staddon-1987-exp1", {"end.rewards": 2})
    run = chamber.simulate(protocol, sessions=2, seed=1, engine="simpy", record=record)
    chamber.convert(run, to, tmp_path)
    same(chamber.read(tmp_path), run)
    with pytest.raises(InputError, match="no events"):
        chamber.convert(run, "nwb", tmp_path)


def test_every_format_says_that_it_is_synthetic(simulated, tmp_path, rig):
    for to, load in ("csv", pd.read_csv), ("parquet", pd.read_parquet):
        *tables, _ = chamber.convert(simulated, to, tmp_path / to)
        assert [load(file).synthetic.all() for file in tables] == [True] * 3
    file = chamber.convert(simulated, "nwb", tmp_path / "nwb")[0]
    assert pynwb.validate(path=file) == []
    with pynwb.NWBHDF5IO(file) as stream:
        content = stream.read()
        assert "SYNTHETIC" in content.session_description
        assert len(content.trials) == simulated.sessions.trials[0]
        assert len(content.events["peck"]) == simulated.sessions.pecks[0]


@pytest.mark.parametrize("data", [{}, {"layout": "time+code", "code_array": "B", "times": "gaps"}])
def test_medpc_holds_all_that_the_rig_has_codes_for(data, simulated, tmp_path, rig):
    rig = rig(EVERYTHING, unit="10 ms", **data)
    with pytest.warns(UserWarning, match=r"in the rig file: variable s \(\d+\)$"):
        chamber.convert(simulated, "medpc", tmp_path, rig)
    again = chamber.read(tmp_path, rig)
    pd.testing.assert_frame_equal(again.trials, simulated.trials.drop(columns="s"))
    pd.testing.assert_frame_equal(again.sessions, simulated.sessions.drop(columns="mean_s"))
    assert all(header["synthetic"] for header in again.headers + chamber.read(tmp_path).headers)


def test_medpc_says_when_it_rounds(simulated, tmp_path, rig):
    with pytest.warns(UserWarning) as caught:
        chamber.convert(simulated, "medpc", tmp_path, rig(EVERYTHING, unit="1 s"))
    assert "rounded to the rig file's unit, by up to 0.5 s" in str(caught[-1].message)


def test_codes_with_one_meaning_go_back_as_they_came(med_file, rig, tmp_path):
    codes = [1.12, 2.121, 2.5, 3.5, 3.121, 3.12, 4.777]
    rig = rig({"120": "peck left", "121": "peck left", "500": "reward 1"}, same_reward=1)
    chamber.convert(med_file(A=codes), "medpc", tmp_path / "out", rig)
    assert chamber.read(tmp_path / "out").headers[0]["arrays"]["A"] == codes


@pytest.mark.parametrize("to", ["csv", "parquet", "nwb", "medpc"])
def test_subjects_stay_text(to, med_file, rig, tmp_path, same):
    rig = rig({"120": "trial_start, peck left"})
    files = [med_file(f"f{n}", {"Subject": name}, A=[1.12, 2.01]) for n, name in enumerate(AWKWARD)]
    run = chamber.read(files, rig)
    written = chamber.convert(run, to, tmp_path / "out", rig)
    assert sorted(written) == sorted((tmp_path / "out").iterdir())
    same(chamber.read(tmp_path / "out", rig), run)
    assert set(run.sessions.subject) == set(AWKWARD)
    if to == "csv":
        cells = {cell for row in csv.reader(written[2].read_text().splitlines()) for cell in row}
        assert {"'007", "'=1+1", "'2.10", "'010"} <= cells


def test_tables_saved_again_by_excel(simulated, tmp_path, same):
    events = chamber.convert(simulated, "csv", tmp_path)[2]
    table = pd.read_csv(events)
    table.to_csv(events, sep=";", decimal=",", index=False, encoding="utf-8-sig")
    same(chamber.read(events), simulated)


@pytest.mark.parametrize(
    ("record", "table", "column"),
    [("events", 2, "subject"), ("trials", 1, "choice"), ("sessions", 0, "session")],
)
def test_a_table_that_was_sorted_is_refused(record, table, column, tmp_path):
    protocol = chamber.protocol("horner-staddon-1987-exp1", {"end.trials": 9})
    run = chamber.simulate(protocol, birds=2, sessions=2, seed=1, engine="simpy", record=record)
    file = chamber.convert(run, "csv", tmp_path)[table]
    pd.read_csv(file).sort_values(column, ascending=False, kind="stable").to_csv(file, index=False)
    with pytest.raises(InputError, match=f"{file.name}: .*sorted"):
        chamber.read(tmp_path)


@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_real_and_simulated_rows_keep_their_marks(to, simulated, med_file, rig, tmp_path, same):
    simulated.save(tmp_path / "logs")
    run = chamber.read([tmp_path / "logs", med_file(A=[1.12])], rig({"120": "peck left"}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("chamber.io.write_tables._ROWS_AT_ONCE", 1000)
        file = chamber.convert(run, to, tmp_path / "out")[2]
    events = getattr(pd, f"read_{to}")(file)
    assert len(events) > 2000 and events.synthetic.tolist() == (events.subject != "p1").tolist()
    same(chamber.read(file), run)


@pytest.mark.parametrize("to", ["csv", "parquet", "nwb"])
def test_a_cut_off_conversion_is_refused(to, simulated, tmp_path):
    file = chamber.convert(simulated, to, tmp_path)[2]
    file.write_bytes(file.read_bytes()[:-90])
    with pytest.raises(InputError, match=file.name):
        chamber.read(tmp_path)


def test_the_command_writes_a_starting_rig(cli, med_file, tmp_path):
    file = med_file(A=[1.12, 2.13, 3.12, 4.12])
    (tmp_path / "rig.toml").write_text("# the user's own")
    result = cli("convert", file, "--to", "nwb")
    assert result.returncode == 2 and "--rig rig-2.toml" in result.stderr
    assert (tmp_path / "rig.toml").read_text() == "# the user's own"
    assert list(tmp_path.glob("conversions/*")) == []
    (tmp_path / "lab.toml").write_text((tmp_path / "rig-2.toml").read_text().replace('"?"', "1"))
    assert cli("convert", file, "--to", "parquet", "--rig", "lab.toml").returncode == 0
    assert chamber.read(tmp_path / "conversions").events.time.tolist() == [1, 2, 3, 4]
