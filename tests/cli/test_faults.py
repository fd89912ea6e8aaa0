"""Nothing finished is lost, nothing half-written passes as whole, and each gets one message."""

import os
import runpy
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from scenarios import LONG_BUT_QUICK

import chamber

resource = pytest.importorskip("resource", reason="these faults are staged with POSIX's tools")

EXP_1 = "horner-staddon-1987-exp1"


@contextmanager
def long_run(folder, *options):
    """A run, in compiled code unless the options say, that has written its first log."""
    command = [sys.executable, "-m", "chamber", "run", EXP_1, "--sessions", "100000", "--out", "."]
    with subprocess.Popen(
        [*command, *options],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(Path(chamber.__file__).parent.parent)},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while process.poll() is None and not any(folder.glob("*.csv")):
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def the_error(result):
    assert result.returncode == 2
    assert result.stderr.startswith("Error: ")
    assert "Traceback" not in result.stderr
    return result.stderr


def test_ctrl_c_in_compiled_code_keeps_whole_logs(tmp_path):
    with long_run(tmp_path) as process:
        process.send_signal(signal.SIGINT)
        assert "Stopped early" in process.communicate(timeout=60)[0]
    assert process.returncode == 130
    assert not any(tmp_path.glob("*.part"))
    assert set(chamber.read(tmp_path).sessions["rewards"]) == {70}


def test_a_killed_run_keeps_whole_logs_and_is_known_to_be_unfinished(tmp_path):
    with long_run(tmp_path) as process:
        process.kill()
    with pytest.warns(UserWarning, match="killed"):
        sessions = chamber.read(tmp_path).sessions
    assert set(sessions["rewards"]) == {70}
    assert list(sessions["session"]) == list(range(1, len(list(tmp_path.glob("*.csv"))) + 1))


def test_a_kill_between_the_renaming_of_a_logs_two_files_loses_only_that_log(tmp_path):
    chamber.simulate(EXP_1, sessions=2, out=tmp_path)
    log = tmp_path / "bird-1_session-002.csv"
    log.rename(f"{log}.part")
    with pytest.warns(UserWarning, match="killed"):
        assert list(chamber.read(tmp_path).sessions["session"]) == [1]


def test_a_second_run_is_kept_out_of_the_folder(tmp_path):
    class Intruding(chamber.Procedure):
        def trial(self, box):
            with pytest.raises(chamber.InputError, match="another run is writing"):
                chamber.simulate(EXP_1, sessions=1, out=tmp_path)
            box.wait(1)

    chamber.simulate({"procedure": Intruding, "end": {"trials": 1}}, out=tmp_path)
    assert list(chamber.read(tmp_path).sessions["duration"]) == [1]
    with pytest.raises(chamber.InputError, match="is never overwritten"):
        chamber.simulate(EXP_1, sessions=1, out=tmp_path)
    assert not any(tmp_path.glob("*.part"))


def test_a_full_disk_keeps_the_logs_that_fitted(tmp_path, cli):
    (tmp_path / "growing.toml").write_text(
        f'extends = "{EXP_1}"\nphases = [{{ end.trials = 5 }}, {{}}]\nsessions = 2'
    )
    result = cli(
        *("run", "growing.toml", "--out", "logs"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert "session-003.csv: cannot be written" in the_error(result)
    assert "The finished sessions are in logs" in result.stdout
    assert list(chamber.read(tmp_path / "logs").sessions["trials"]) == [5, 5]
    assert len(list((tmp_path / "logs").iterdir())) == 4


@pytest.mark.parametrize("command", [["run"], ["sweep", "--vary", "window=8,16"]])
def test_a_folder_that_cannot_be_written_is_refused_before_the_work(command, tmp_path, capped):
    (tmp_path / "file").touch()  # in place of permissions, which root ignores
    result = capped(*command, EXP_1, "--sessions", 10**6, "--engine", "simpy", "--out", "file/logs")
    assert "file/logs: cannot be written" in the_error(result)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise KeyError('oops')", "line 9: KeyError: 'oops'"),
        ("out[LEFT] = float('nan')", "line 6: Bird.weights gave [nan, 1.0]"),
        ("out[64] = 1.0", "line 9: IndexError"),
        ("out[LEFT], out[RIGHT], out[0], out[1] = 0, 0, 1, 1", "line 6: Bird.weights gave [0, 0]"),
    ],
)
def test_a_plugin_that_fails_late_loses_no_finished_session(fault, message, tmp_path, cli):
    (tmp_path / "bird.py").write_text(f"""from chamber import LEFT, RIGHT, Agent, state
class Bird(Agent):
    outcomes: int = state(0)
    def learn(self, option, amount, delay):
        self.outcomes += 1
    def weights(self, view, out):
        out[LEFT] = out[RIGHT] = 1.0
        if self.outcomes > 25:
            {fault}
""")
    result = cli("run", EXP_1, "--agent", "bird.py", "--set", "end.trials=10", "--out", "logs")
    assert f"bird.py, {message}" in the_error(result)
    assert list(chamber.read(tmp_path / "logs").sessions["trials"]) == [10, 10]


@pytest.mark.parametrize("variable", ["CHAMBER_CORES", "CHAMBER_PATIENCE"])
def test_a_mistyped_variable_is_named(variable, monkeypatch):
    monkeypatch.setenv(variable, "two")
    with pytest.raises(chamber.InputError, match=f"{variable} should be a number"):
        chamber.simulate(EXP_1, sessions=1, engine="simpy")


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="workers are found through /proc")
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_the_run(how, tmp_path, monkeypatch):
    def alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except FileNotFoundError:
            return False

    monkeypatch.setenv("CHAMBER_CORES", "2")
    with long_run(tmp_path, "--birds", "4", "--engine", "simpy") as process:
        tasks = Path(f"/proc/{process.pid}/task").iterdir()
        workers = [pid for task in tasks for pid in (task / "children").read_text().split()]
        process.send_signal(how)
        process.wait(timeout=60)
    assert len(workers) >= 2
    deadline = time.monotonic() + 60
    while any(map(alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_pause_that_gives_nothing_or_a_lack_of_memory_is_one_message(tmp_path, capped):
    for body, message in [
        ("rng.random()", "line 3: Bird.pause gave None"),
        ("return len(bytearray(2**40))", "line 4: "),
    ]:
        start = "from chamber import Agent\nclass Bird(Agent):\n  def pause(self, view, rng):"
        (tmp_path / "bird.py").write_text(f"{start}\n    {body}")
        assert f"bird.py, {message}" in the_error(capped("run", EXP_1, "--agent", "bird.py"))


def test_python_files_in_the_users_folder_are_never_run(tmp_path):
    root = Path(chamber.__file__).parent.parent
    starter = runpy.run_path(str(root / "start.py"))["main"]
    starter.__globals__.update(PYTHON=sys.executable, install=lambda extras: None)
    for name in "random", "json", "numpy", "chamber":
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setattr(signal, "signal", lambda *_: None)
        patch.setenv("CHAMBER_CORES", "2")
        Path("long.toml").write_text(LONG_BUT_QUICK)
        assert starter(["run", "long.toml", "--birds", "2", "--engine", "simpy"]) == 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_output_to_a_full_disk_is_one_message():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "chamber", "show", EXP_1]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (2, "Error: the output: No space left on device\n")


def test_a_folder_can_be_read_after_it_was_converted_in_place(cli, tmp_path):
    chamber.simulate(EXP_1, sessions=1, seed=1, out=tmp_path)
    assert cli("convert", ".", "--to", "csv").returncode == 0
    with pytest.warns(UserWarning, match="as a conversion"):
        assert len(chamber.read(tmp_path).sessions) == 1
