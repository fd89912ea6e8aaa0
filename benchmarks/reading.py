"""How fast logs are read, beside pandas and neuroconv. Times are CPU time, the best of several.

    python benchmarks/reading.py [--neuroconv PYTHON] [--medpc FOLDER RIG]...

Of a FOLDER of real Med-PC files, 100 are taken at even steps.
PYTHON is an interpreter that has neuroconv, which this project does not depend on.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from itertools import chain
from math import nan
from pathlib import Path

import pandas as pd

import chamber
from chamber.io.rig.file import Data, Rig, load_rig

CODES = {"100": "trial_start", "110": "peck top", "120": "peck left", "130": "peck right"}
RIG = Rig(data=Data(layout="time.code", array="A", unit=0.01, codes=CODES | {"500": "reward"}))
TRIES = 20
"""For Med-PC, on both sides: three tries of a millisecond each are mostly noise."""

# neuroconv reads one session a call, and only the variables that it is asked for.
NEUROCONV = """
import json, sys, time
from neuroconv.datainterfaces.behavior.medpc.medpc_helpers import _read_medpc_file
sessions, best = json.load(sys.stdin), float("inf")
for _ in range(int(sys.argv[1])):
    start = time.process_time()
    for file, conditions, letters in sessions:
        wanted = {letter: {"name": letter, "is_array": True} for letter in letters}
        _read_medpc_file(file, wanted, conditions, "Start Date")
    best = min(best, time.process_time() - start)
print(best)
"""


def seconds(work: Callable[[], object], tries: int = 3) -> float:
    times = []
    for _ in range(tries):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def simulated(sessions: int, rewards: int) -> chamber.Run:
    protocol = chamber.protocol("horner-staddon-1987-exp1", {"end.rewards": rewards})
    return chamber.simulate(protocol, birds=10, sessions=sessions // 10, seed=1)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def own_logs(folder: Path, count: int, rewards: int) -> None:
    simulated(count, rewards).save(folder)
    bare = seconds(lambda: pd.concat(map(pd.read_csv, sorted(folder.glob("*.csv")))))
    events = seconds(lambda: chamber.read(folder).events)
    runs = [chamber.read(folder) for _ in range(3)]
    size = sum(header["events"] for header in runs[0].headers)
    trials = seconds(lambda: runs.pop().trials)
    row(
        f"{count:,}",
        f"{size:,}",
        f"{events:.3f} s",
        f"{events / bare:.2f}",
        f"{trials / events:.2f}",
    )


def neuroconv_seconds(files: list[Path], python: str) -> float:
    sessions = [
        (str(file), {k: h["medpc"][k] for k in ("Subject", "Start Time")}, list(h["arrays"]))
        for file in files
        for h in chamber.read(file).headers
    ]
    command = [python, "-c", NEUROCONV, str(TRIES)]
    return float(subprocess.check_output(command, input=json.dumps(sessions), text=True))


def medpc(name: str, files: list[Path], rig: Rig, python: str | None) -> None:
    arrays = seconds(lambda: chamber.read(files).headers, TRIES)
    events = seconds(lambda: chamber.read(files, rig).events, TRIES)
    theirs = neuroconv_seconds(files, python) if python else nan
    cells = ((f"{1000 * ours:.1f} ms", f"{theirs / ours:.1f}") for ours in (arrays, events))
    row(name, *chain(*cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--neuroconv", metavar="PYTHON")
    parser.add_argument("--medpc", nargs=2, action="append", metavar=("FOLDER", "RIG"), default=[])
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        row("Our logs", "Events", "Reading", "÷ a pandas.read_csv loop", "Trial table ÷ reading")
        row(*["---"] * 5)
        for count, rewards in (10, 70), (100, 70), (1000, 70), (1000, 3):
            own_logs(Path(scratch, f"{count}-{rewards}"), count, rewards)
        print()
        row("Med-PC", "Raw arrays", "neuroconv ÷ that", "Event table", "neuroconv ÷ that")
        row(*["---"] * 5)
        for count in 10, 100:
            files = chamber.convert(simulated(count, 70), "medpc", Path(scratch, str(count)), RIG)
            medpc(f"{count} simulated files", files, RIG, given.neuroconv)
    for folder, rig in given.medpc:
        files = sorted(Path(folder).iterdir())
        files = files[:: max(1, len(files) // 100)][:100]
        medpc(Path(folder).name, files, load_rig(rig), given.neuroconv)


if __name__ == "__main__":
    main()
