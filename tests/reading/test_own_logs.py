import re
import shutil

import pandas as pd
import pytest

import chamber
from chamber import InputError


@pytest.fixture
def folder(simulated, tmp_path):
    simulated.save(tmp_path / "logs")
    return tmp_path / "logs"


@pytest.fixture
def log(folder):
    return folder / "bird-1_session-002.csv"


def as_excel_saves(text):
    text = re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";"))
    return ("\ufeff" + text + ";;;;;\n").replace("\n", "\r\n").encode()


def test_folder_glob_and_list(folder, simulated, same):
    (folder / "README.txt").write_text("notes")
    for path in folder, folder.parent, f"{folder}/*", [*folder.glob("*.json"), folder]:
        same(chamber.read(path), simulated)
    assert chamber.read(folder).headers == simulated.headers
    assert chamber.read(folder / "bird-2*.csv").sessions.subject.tolist() == ["bird-2"] * 2


def test_saved_again_by_excel(folder, log, simulated, same):
    log.write_bytes(as_excel_saves(log.read_text()))
    same(chamber.read(folder), simulated)


def test_saved_under_another_name_with_no_json(folder, log):
    copy = folder / "mine.csv"
    copy.write_bytes(as_excel_saves(log.read_text()))
    with pytest.warns(UserWarning, match="read as session 1 of 'mine'"):
        run = chamber.read(copy)
        with pytest.raises(InputError, match=r"mine.csv: is a copy of .*bird-1_session-002.csv"):
            chamber.read(folder)
    assert run.headers[0]["synthetic"] is True
    assert run.trials.iloc[:, 2:].equals(chamber.read(log).trials.iloc[:, 2:])


@pytest.mark.parametrize("keeps_json", [True, False])
@pytest.mark.parametrize("lost", [2, 3, 8, 25, 200])
def test_a_cut_off_log(folder, log, lost, keeps_json):
    log.write_bytes(log.read_bytes()[:-lost])
    if not keeps_json:
        log.with_suffix(".json").unlink()
    with pytest.raises(InputError, match=log.name):
        chamber.read(folder)


def test_a_sorted_log(log):
    top, *lines = log.read_text().splitlines()
    log.write_text("\n".join([top, *sorted(lines), ""]))
    with pytest.raises(InputError, match="out of order"):
        chamber.read(log)


def test_a_log_sorted_within_its_ticks(log):
    pd.read_csv(log).sort_values(["time", "event"]).to_csv(log, index=False)
    with pytest.raises(InputError, match="is not in the trial that it names"):
        chamber.read(log)


def test_a_retyped_key_is_not_a_new_one(log):
    log.write_text(log.read_text().replace("peck,left", "peck,Left", 1))
    with pytest.raises(InputError, match="the key 'Left'; did you mean 'left'"):
        chamber.read(log)


def test_a_link_that_leads_back_is_followed_once(folder, simulated, same):
    for name, other in ("a", "b"), ("b", "a"):
        (folder / name).mkdir()
        for link, target in {"up": folder.parent, "across": folder / other}.items():
            try:
                (folder / name / link).symlink_to(target, target_is_directory=True)
            except OSError:
                pytest.skip("this account cannot make links")
    same(chamber.read(folder), simulated)


def test_a_json_without_its_log(folder, log):
    log.unlink()
    with pytest.raises(InputError, match=f"has no {log.name} beside it"):
        chamber.read(folder)


def test_what_a_killed_run_left(folder, simulated, same):
    (part := folder / "bird-1_session-003.csv.part").write_text("time,tri")
    with pytest.warns(UserWarning, match="csv.part: left out"):
        same(chamber.read(folder), simulated)
    with pytest.raises(InputError, match="is unfinished"):
        chamber.read(part)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bird-1_session-001.json", "{", "is cut off, or is not our JSON"),
        ("bird-1_session-001.json", '{"format": 99}', "upgrade"),
    ],
)
def test_a_damaged_header_is_named(folder, name, content, message):
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        chamber.read(folder)


def test_two_runs_birds_are_not_mixed_up(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "other")
    with pytest.raises(InputError, match="both hold session 1 of 'bird-1'"):
        chamber.read(tmp_path)


def test_nothing_to_read(tmp_path):
    cases = {tmp_path: "holds no logs", tmp_path / "x*": "no such file", "~$a": "no such file"}
    for path, message in cases.items():
        with pytest.raises(InputError, match=message):
            chamber.read(path)


def test_what_was_made_from_the_logs_is_not_read_twice(folder, log, simulated, same):
    chamber.convert(simulated, "parquet", folder / "tables")
    log.with_suffix(".medpc").write_text("Start Date: 01/01/00\nA: 1\n")
    with pytest.warns(UserWarning, match="tables: left out"):
        same(chamber.read(folder), simulated)
