"""Both engines beside a plain SimPy script and hard-wired C, on one core, in one run.

python benchmarks/simulation.py FOLDER     # the folder holds plain_simpy.py and limit.c
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chamber

os.environ["CHAMBER_CORES"] = "1"
REPEATS = int(os.environ.get("REPEATS", "9"))

# The baselines' own birds and schedules, and the argument that gives them about 100,000 trials.
WORKLOADS = {
    "interdependent": (
        chamber.protocol("horner-staddon-1987-exp1"),
        chamber.agent("ratio-invariance", w=0.06, step=0.05),
        90,
    ),
    "titration": (
        chamber.protocol("steele-feldman-anderson", {"end.trials": 1100}),
        chamber.agent("discounter", m=0.1),
        25_000,
    ),
}
PATHS = [  # engine, record, sessions and birds
    ("compiled", "sessions", 5000, 1),
    ("compiled", "sessions", 10, 500),
    ("compiled", "trials", 500, 1),
    ("compiled", "events", 500, 1),
    ("compiled", "events", 10, 50),
    ("simpy", "events", 40, 1),
]


def ours(protocol, bird, engine, record, sessions, birds=1):
    """Nanoseconds of CPU a trial, with the table that `record` names as a DataFrame."""
    started = time.process_time()
    size = {"sessions": sessions, "birds": birds}
    run = chamber.simulate(protocol, bird, **size, seed=1, engine=engine, record=record)
    getattr(run, record)
    return (time.process_time() - started) / run.sessions["trials"].sum() * 1e9


def output(*command):
    return float(subprocess.check_output(list(map(str, command))))


def wall(*command, folder):
    started = time.perf_counter()
    subprocess.run([sys.executable, *command], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def main(baselines, scratch):
    limit = scratch / "limit"
    compiler = ["cc", "-O3", "-march=native", baselines / "limit.c", "-lm", "-o", limit]
    subprocess.run(compiler, check=True)
    for name, (protocol, bird, size) in WORKLOADS.items():
        ours(protocol, bird, "compiled", "events", 1)
        rounds = [
            [
                output(sys.executable, baselines / "plain_simpy.py", name, size),
                output(limit, name, 50 * size),
                # Twice, as a virtual machine takes back memory that has lain idle.
                *(min(ours(protocol, bird, *path) for _ in range(2)) for path in PATHS),
            ]
            for _ in range(REPEATS)
        ]
        plain, c, *times = map(min, zip(*rounds, strict=True))
        print(f"{name}: plain SimPy {plain:.0f} ns a trial, C {c:.1f} ns")
        for (engine, record, sessions, birds), ns in zip(PATHS, times, strict=True):
            ratios = f"{plain / ns:6.2f} times plain's speed {ns / c:6.1f} times C's time"
            print(f"  {engine:8} {record:8} {birds:3} x {sessions:4} {ns:7.0f} ns {ratios}")
    command = "-m", "chamber", "run", "horner-staddon-1987-exp1", "--sessions", "1"
    rounds = [
        (wall("-c", "import pandas", folder=scratch), wall(*command, folder=scratch))
        for _ in range(REPEATS)
    ]
    pandas, run = map(min, zip(*rounds, strict=True))
    print(f"chamber run, one session: {run:.2f} s, {run / pandas:.2f} times importing pandas")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
