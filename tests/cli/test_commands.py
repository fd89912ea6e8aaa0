import os
import subprocess
import sys
from pathlib import Path

import pytest

import chamber

EXP_1 = "horner-staddon-1987-exp1"
ENV = os.environ | {"PYTHONPATH": str(Path(chamber.__file__).parent.parent)}


def test_run_prints_the_sessions_and_leaves_their_logs(cli, tmp_path):
    changes = "--set", "window=16", "--set", "agent.w=[0.03,0.1]", "--set", "end.time=2min"
    result = cli("run", EXP_1, "--sessions", 2, *changes)
    (folder,) = (tmp_path / "logs").iterdir()
    headers = chamber.read(folder).headers
    assert [header["agent"]["w"] for header in headers] == [0.03, 0.03, 0.1, 0.1]
    assert headers[0]["protocol"]["phases"][0]["settings"]["window"] == 16
    assert f"seed {headers[0]['seed']}" in result.stdout
    assert result.stdout.count(" time ") == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "horner-staddon-1987-exp"], "did you mean 'horner-staddon-1987-exp"),
        (["run", "absent.toml"], "absent.toml: no such file"),
        (["run", EXP_1, "--set", "agent.w=2"], "agent.w: 2 should be less than or equal to 1"),
        (["run", EXP_1, "--set", "window"], "write it as NAME=VALUE"),
        (["run", EXP_1, "--agent", "randm"], "did you mean 'random'"),
        (["run", EXP_1, "--birds", "0"], "birds should be a whole number from 1"),
        (["run", EXP_1, "--engine", "fast"], "unknown engine 'fast'"),
        (["run", EXP_1, "--set", "window=1", "--set", "window=2"], "is given twice"),
        (["show", "nothing"], "unknown name 'nothing'"),
        (["reproduce", "figure-99"], "unknown result"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(arguments, message, cli, tmp_path):
    result = cli(*arguments)
    assert result.returncode == 2
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert list(tmp_path.glob("logs/*")) == []


def test_a_stall_is_explained(cli):
    result = cli(
        "run", EXP_1, "--sessions", 1, "--set", "warm_up=99999", "--set", "agent.peck_rate=1"
    )
    assert result.returncode == 0
    assert "Warning: 1 session(s) stalled. In session 1, bird-1 had no reward" in result.stderr


def test_a_change_that_makes_the_phases_alike_is_pointed_out(cli):
    result = cli("run", "mazur-adjusting-delay", "--sessions", 1, "--set", "standard.delay=20s")
    assert "standard.delay is now the same in every phase" in result.stderr


def test_list_and_show(cli):
    assert {EXP_1, "melioration", "titration"} <= set(cli("list").stdout.split())
    assert "warm_up = 50" in cli("show", EXP_1).stdout
    assert "The effect ratio" in cli("show", "ratio-invariance").stdout
    assert 'standard.colour "white"' in " ".join(cli("show", "titration").stdout.split())


def test_new_starts_files_that_run_and_overwrites_none(cli):
    assert cli("new", "--from", "own-procedure").returncode == 0
    assert cli("new", "my_bird.py").returncode == 0
    assert cli("run", "my_protocol.toml", "--agent", "my_bird.py").returncode == 0
    assert "already exists" in cli("new").stderr


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["run", EXP_1, "--sessions", "1"], {"numba", "pandas", "scipy", "matplotlib"}),
        (["--help"], {"numba", "pandas", "numpy", "pydantic"}),
    ],
)
def test_short_commands_import_nothing_heavy(arguments, absent, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "chamber", *arguments]
    result = subprocess.run(
        command, cwd=tmp_path, env=ENV, capture_output=True, text=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & absent
