"""Each command as a whole process, on a small input, a usual one, and ten times that (Linux).

A cold run has an empty compile cache, and the warm run is the one after it, once any compiling in
the background is done.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = {"1 session": (1, 1), "6 birds x 20": (6, 20), "6 birds x 200": (6, 200)}
SIZED = {
    "`run`, `stay-switch`": "run concurrent-vi-vi --agent stay-switch {flock} --out vi{n}",
    "`run`, `pigeon` in stages": "run go-no-go --agent pigeon {flock}",
    "`sweep` of three cells": "sweep reversal-80-20 --vary agent.rate=.1,.2,.4 "
    "--replicates {birds} --sessions {sessions} --seed 1",
    "`analyze`": "analyze vi{n}",
    "`audit`": "audit vi{n} --against concurrent-vi-vi",
    "`convert` to Parquet": "convert vi{n} --to parquet",
    "`fit` of `stay-switch`": "fit vi{n} --agent stay-switch",
}
OTHERS = [
    "--help",
    "list",
    "check concurrent-vi-vi",
    "check go-no-go --against timeout-punishment",
    "play vi0a --out replay{n}.html",
    "recover mazur-adjusting-delay --replicates 100 --seed 1",
]


def measured(*arguments, **options):
    """Wall seconds, and the peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):  # 1 is a finding
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def await_compiler(cache):
    """Wait for the process that a short run may leave to fill the cache."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline and not all(
        (each / "checksum").exists() for each in Path(cache).glob("run_*")
    ):
        time.sleep(0.2)


def cells(command, folder, size="", **values):
    cache, found = tempfile.mkdtemp(dir=folder), []
    for again in "ab":
        line = command.format(n=f"{size}{again}", **values).split()
        env = os.environ | {"CHAMBER_CACHE": cache}
        found.append(measured("-m", "chamber", *line, cwd=folder, env=env))
        await_compiler(cache)
    (cold, _), (warm, memory) = found
    return f"{cold:.1f}", f"{warm:.1f}", f"{memory:,.0f}"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main(folder):
    print(f"import pandas: {min(measured('-c', 'import pandas')[0] for _ in range(5)):.2f} s")
    row("Command", "Size", "Cold, s", "Warm, s", "MB")
    for name, command in SIZED.items():
        for number, (size, (birds, sessions)) in enumerate(SIZES.items()):
            flock = f"--birds {birds} --sessions {sessions} --seed 1"
            values = {"birds": birds, "sessions": sessions, "flock": flock}
            row(name, size, *cells(command, folder, number, **values))
    for command in OTHERS:
        row(f"`{command.format(n='')}`", "", *cells(command, folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
