"""`analyze`, `fit` and `recover` with nowhere to write, and past their limits."""

import pytest

import chamber
from chamber import InputError
from chamber.analysis.report import page
from chamber.cli.output import output_folder
from chamber.report import write_report

COMMANDS = {
    "analyze": ["analyze", "trials.csv"],
    "fit": ["fit", "trials.csv", "--agent", "mine.py"],
    "recover": ["recover", "steele-feldman-anderson", "--set", "sessions=1", "--replicates", "2"],
}


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    rows = "".join(f"a,1,{key},1\n" for key in "LLR" * 10)
    (tmp_path / "trials.csv").write_text("subject,session,choice,rewarded\n" + rows)
    (tmp_path / "mine.py").write_text("import chamber\nclass Mine(chamber.SidePreference): ...\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_gets_one_message_and_leaves_nothing(command, cli, tmp_path):
    resource = pytest.importorskip("resource")

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    result = cli(*COMMANDS[command], "--out", "out", preexec_fn=fill)
    assert result.returncode == 2 and "cannot be written" in result.stderr
    assert "Traceback" not in result.stderr and not (tmp_path / "out").exists()


def test_a_folder_that_will_not_do_is_refused_before_the_work(tmp_path):
    for out, cause in (tmp_path, "never overwritten"), (tmp_path / "mine.py", "cannot be written"):
        with pytest.raises(InputError, match=cause), output_folder(out, "fit", "trials.csv"):
            pytest.fail("the work began")


def test_a_folder_of_the_users_own_outlasts_a_failure(tmp_path):
    (tmp_path / "mine").mkdir()
    for name in "mine", "new":
        with pytest.raises(KeyboardInterrupt), output_folder(tmp_path / name, "fit"):
            raise KeyboardInterrupt
    assert (tmp_path / "mine").exists() and not (tmp_path / "new").exists()


def test_a_report_writes_nothing_until_it_is_drawn(tmp_path, monkeypatch):
    """So that a kill, which cannot tidy up, seldom has anything to leave behind."""
    seen = []
    monkeypatch.setattr(page.Page, "html", lambda _: seen.extend(tmp_path.glob("out/*")) or "")
    (tmp_path / "out").mkdir()
    assert write_report(chamber.read(tmp_path / "trials.csv"), tmp_path / "out").exists()
    assert not seen


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit trials.csv --agent random --starts 1001", "1,000"),
        ("recover reversal-80-20 --replicates 1000001", "1,000,000"),
        (
            "recover reversal-80-20 --replicates 1000000 --effect agent.rate=.5 --variation 0 "
            "--birds 1001",
            "1,000",
        ),
        ("recover reversal-80-20 --replicates 1000000 --effect agent.rate=.5", "--variation"),
        ("recover reversal-80-20 --replicates 1000000 --rival randon", "did you mean 'random'"),
    ],
)
def test_what_is_past_a_limit_is_refused_at_once(arguments, cause, capped):
    result = capped(*arguments.split())
    assert result.returncode == 2 and cause in result.stderr
