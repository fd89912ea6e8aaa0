import errno
import json

import pandas as pd
import pytest
from scenarios import Clockwork, assert_same_runs

import chamber

SHORT = chamber.protocol("horner-staddon-1987-exp2", {"end.trials": 120, "sessions": 2})


@pytest.mark.parametrize("record", ["events", "trials", "sessions"])
@pytest.mark.parametrize(
    "protocol",
    [SHORT, chamber.protocol("mazur-adjusting-delay", {"sessions": 1, "end.time": 1010})],
)
def test_read_gives_the_same_tables_again(protocol, record, tmp_path):
    run = chamber.simulate(protocol, birds=11, seed=1, record=record, hidden=record == "trials")
    run.save(tmp_path)
    assert_same_runs(run, chamber.read(tmp_path))


def test_pandas_reads_a_log_with_no_options(tmp_path):
    run = chamber.simulate(SHORT, sessions=1, out=tmp_path)
    log = pd.read_csv(tmp_path / "bird-1_session-001.csv")
    assert list(log) == ["time", "trial", "event", "key", "detail", "value"]
    assert log["time"].tolist() == run.events["time"].tolist()


def test_a_logs_json_is_enough_to_run_that_bird_again(tmp_path):
    birds = chamber.agent("ratio-invariance", w=[0.1, 0.2, 0.3])
    first = chamber.simulate(SHORT, birds, out=tmp_path).events.query("subject == 'bird-3'")
    header = json.loads((tmp_path / "bird-3_session-004.json").read_text())
    assert (header["format"], header["synthetic"], header["phase"]) == (1, True, "negative slope")
    again = chamber.simulate(
        header["protocol"], chamber.agent(**header["agent"]), birds=3, seed=header["seed"]
    ).events.query("subject == 'bird-3'")
    assert first.reset_index(drop=True).equals(again.reset_index(drop=True))


def test_runs_with_no_seed_differ():
    assert len({chamber.simulate(SHORT, sessions=1).seed for _ in range(3)}) == 3


def test_a_log_is_never_overwritten(tmp_path):
    (precious := tmp_path / "bird-1_session-002.csv").write_text("mine")
    with pytest.raises(chamber.InputError, match="already exists"):
        chamber.simulate(SHORT, out=tmp_path)
    with pytest.raises(chamber.InputError, match="already exists"):
        chamber.simulate(SHORT).save(tmp_path)
    assert list(tmp_path.iterdir()) == [precious]
    assert precious.read_text() == "mine"


def test_a_full_disk_leaves_nothing_half_written(tmp_path, monkeypatch):
    def fill(table, stream, options):
        stream.write(b"time,tri")
        raise OSError(errno.ENOSPC, "")

    monkeypatch.setattr("pyarrow.csv.write_csv", fill)
    with pytest.raises(chamber.InputError, match=r"001\.csv: cannot be written: No space left"):
        chamber.simulate(SHORT, out=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_an_interrupted_run_keeps_its_finished_sessions(tmp_path):
    class Interrupted(Clockwork):
        def learn(self, option, amount, delay):
            self.lessons.append(option)
            if len(self.lessons) == 300:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        chamber.simulate(SHORT, Interrupted(), out=tmp_path)
    assert chamber.read(tmp_path).sessions["trials"].tolist() == [120, 120]


def test_birds_take_the_labs_names_and_their_chances_go_by_them(cli, tmp_path):
    names = ["007", "../P/2"]
    result = cli("run", "reversal-80-20", "--birds", ",".join(names), "--seed", 1, "--out", "named")
    assert result.returncode == 0
    named = chamber.read(tmp_path / "named").trials
    starts = {name: list(own["start"]) for name, own in named.groupby("subject")}
    for name in names:
        assert starts[name] == list(
            chamber.simulate("reversal-80-20", birds=[name], seed=1).trials["start"]
        )
    others = chamber.simulate("reversal-80-20", birds=["C", "D"], seed=1).trials
    assert all(list(own["start"]) not in starts.values() for _, own in others.groupby("subject"))


@pytest.mark.parametrize(
    "names", [[], ["P1", "P1"], ["P1", "p1"], ["P1", "P 1"], ["P1", ""], ["P\n1"], ["P" * 21]]
)
def test_names_that_would_not_make_distinct_files_are_refused(names):
    with pytest.raises(chamber.InputError, match="birds: "):
        chamber.simulate("reversal-80-20", birds=names)


def test_subjects_renamed_in_the_tables_are_not_saved_under_their_old_names(tmp_path):
    run = chamber.simulate("reversal-80-20", sessions=1)
    run.sessions["subject"] = "P101"
    for write in run.save, lambda folder: chamber.convert(run, "csv", folder):
        with pytest.raises(chamber.InputError, match="have been changed"):
            write(tmp_path)
