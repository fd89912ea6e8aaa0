"""Which engine `auto` takes, and whether it finds what has been compiled before."""

import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import pytest
from scenarios import assert_same_runs

import chamber
from chamber.engines import compile_later
from chamber.simulation import engine, engine_choice

SHAPE = """
import chamber
from chamber.simulation.engine import sessions_shape
procedure = chamber.protocol("findley").phases[0].settings
print(sessions_shape(type(procedure), type(chamber.agent("pigeon"))).name)
"""


LATER = """
from chamber.engines import compile_later, compiler
from chamber.engines.compiled.shapes import shape_of
from counter import Counter
compile_later.compile_later(Counter, {})
print(compiler.is_compiled(shape_of(Counter, {})))
"""


class Compiled(Exception):
    pass


@pytest.fixture
def compiles(monkeypatch):
    """Says whether a run takes the compiled engine, in a process that has run nothing yet."""

    def stop(*_):
        raise Compiled

    def run(**size):
        try:
            chamber.simulate("horner-staddon-1987-exp1", "ratio-invariance", seed=1, **size)
        except Compiled:
            return True
        return False

    monkeypatch.setattr(engine, "compiled", stop)
    monkeypatch.setattr(engine_choice, "_spent", defaultdict(float))
    return run


def test_with_an_empty_cache_only_a_long_run_waits_for_the_compiler(
    compiles, monkeypatch, tmp_path
):
    monkeypatch.setenv("CHAMBER_CACHE", str(tmp_path))
    assert not compiles(sessions=10)
    assert compiles(sessions=100_000)


def test_a_loop_of_short_runs_is_a_long_one(compiles, monkeypatch, tmp_path):
    monkeypatch.setenv("CHAMBER_CACHE", str(tmp_path))
    monkeypatch.setattr(engine_choice, "_A_PECK", 1e-3)  # so that a session counts for 3 s
    first, *later = (compiles(sessions=1) for _ in range(10))
    assert not first and later[-1]


def test_a_run_too_short_to_wait_for_the_compiler_asks_for_code_for_the_next(
    compiles, monkeypatch, tmp_path
):
    monkeypatch.setenv("CHAMBER_CACHE", str(tmp_path))
    monkeypatch.setattr(compile_later, "_wanted", wanted := [])
    monkeypatch.setattr(engine_choice.Work, "simpy_seconds", 1.0)
    assert not compiles(sessions=1)
    assert [cls.__name__ for cls in wanted[0][1].values()] == [
        "ProbabilisticChoice",
        "RatioInvariance",
    ]


def test_code_that_is_asked_for_is_compiled_once_the_process_has_ended(tmp_path):
    def is_compiled():
        env = os.environ | {"CHAMBER_CACHE": str(tmp_path), "PYTHONPATH": os.pathsep.join(paths)}
        return subprocess.check_output([sys.executable, "-c", LATER], env=env).strip()

    paths = str(tmp_path), str(Path(chamber.__file__).parent.parent)
    (tmp_path / "counter.py").write_text("class Counter:\n n: int\n def run(self): self.n += 1")
    assert is_compiled() == b"False"
    deadline = time.monotonic() + 120
    while not any(tmp_path.glob("*/checksum")) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert is_compiled() == b"True"


def test_code_that_is_at_hand_is_used_for_the_shortest_run(request):
    chamber.simulate("horner-staddon-1987-exp1", "ratio-invariance", sessions=1, engine="compiled")
    assert request.getfixturevalue("compiles")(sessions=1)


def test_one_process_finds_the_code_that_another_compiled():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", SHAPE], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second and b"SessionLoop" in first


def test_a_run_that_outlasts_its_estimate_goes_on_compiled_with_the_same_logs(monkeypatch):
    def simulate(name):
        study = "horner-staddon-1987-exp1"
        return chamber.simulate(study, birds=2, sessions=12, seed=1, engine=name)

    expected, used = simulate("compiled"), []
    for name in "on_simpy", "compiled":
        step = getattr(engine, name)
        monkeypatch.setattr(engine, name, lambda *a, step=step: used.append(step) or step(*a))
    monkeypatch.setenv("CHAMBER_CORES", "1")
    monkeypatch.setattr(engine_choice, "_pays", lambda *_: False)
    monkeypatch.setattr(engine_choice, "_BETWEEN_LOOKS", 0)
    monkeypatch.setattr(engine_choice, "_TO_LOAD_CODE", 0)
    assert_same_runs(simulate("auto"), expected)
    assert [step.__name__ for step in used[:2]] == ["on_simpy", "compiled"]
