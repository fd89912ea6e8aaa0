import atexit
import gc
import os
import subprocess
import sys
from pathlib import Path
from types import FunctionType

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.setdefault("MPLBACKEND", "agg")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # many tests start the command afresh
gc.set_threshold(200_000)
os.environ.setdefault("CHAMBER_CACHE", str(ROOT / ".pytest_cache" / "compiled"))


def pytest_sessionfinish():
    from chamber.engines.compile_later import start_compiler

    atexit.unregister(start_compiler)


@pytest.fixture
def cli(tmp_path):
    """Runs the command as a user would, in `tmp_path`."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "chamber", *map(str, arguments)]
        env = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
        return subprocess.run(
            command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8", **options
        )

    return run


@pytest.fixture
def rig_data():
    """Real labs' files, which are not part of the project."""
    folder = ROOT.parent / "shared" / "rig-data"
    if not folder.is_dir():
        pytest.skip("../shared/rig-data is absent")
    return folder


@pytest.fixture
def capped(cli):
    """Like `cli`, with 2 GB of memory and 20 s of CPU: a refusal must come before the work."""
    resource = pytest.importorskip("resource")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return lambda *arguments: cli(*arguments, preexec_fn=cap)


@pytest.fixture(scope="module")
def only_compiled():
    """Fails a compiled run that gives up, and so would pass for SimPy by being SimPy."""
    from chamber.simulation import engine

    def refuse(*_, **__):
        raise AssertionError("the kernel gave up")

    scope = vars(engine) | {"on_simpy": refuse}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "compiled", FunctionType(engine.compiled.__code__, scope))
        yield
