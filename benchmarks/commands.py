"""Each command as a whole process, on a small input, a usual one, and ten times that (Linux).

A cold run has an empty compile cache, and the warm run is the one after it.
"""

import os
import subprocess
import sys
import tempfile
import time

SIZES = {"1 session": (1, 1), "6 birds x 20": (6, 20), "6 birds x 200": (6, 200)}
SIZED = {
    "`run`, reversal": "run reversal-80-20 {flock} --out logs{n}",
    "`run`, concurrent": "run concurrent-vi-vi {flock} --out vi{n}",
    "`sweep` of three cells, reversal": "sweep reversal-80-20 --vary agent.rate=.1,.2,.4 "
    "--replicates {birds} --sessions {sessions} --seed 1",
    "`analyze`, concurrent": "analyze vi{n}",
    "`convert` to Parquet, concurrent": "convert vi{n} --to parquet",
    "`fit`, reversal": "fit logs{n} --agent stimulus-response --set memory=0",
}
OTHERS = [
    "--help",
    "list",
    "show titration",
    "new mine{n}.toml --from concurrent-vi-vi",
    "check concurrent-vi-vi",
    "recover mazur-adjusting-delay --replicates 10 --seed 1",
    "recover mazur-adjusting-delay --replicates 100 --seed 1",
    "recover mazur-adjusting-delay --replicates 1000 --seed 1",
    "reproduce",
]


def measured(*arguments, **options):
    """Wall seconds, and the peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def cell(command, folder, size="", **values):
    env = os.environ | {"CHAMBER_CACHE": tempfile.mkdtemp(dir=folder)}
    lines = (command.format(n=f"{size}{again}", **values).split() for again in "ab")
    (cold, _), (warm, memory) = (
        measured("-m", "chamber", *line, cwd=folder, env=env) for line in lines
    )
    return f"{warm:.2f} ({cold:.1f}) s, {memory:,.0f} MB"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main(folder):
    print(f"import pandas: {min(measured('-c', 'import pandas')[0] for _ in range(5)):.2f} s")
    row("Command", *SIZES)
    for name, command in SIZED.items():
        sizes = (
            {"birds": b, "sessions": s, "flock": f"--birds {b} --sessions {s} --seed 1"}
            for b, s in SIZES.values()
        )
        row(name, *(cell(command, folder, n, **values) for n, values in enumerate(sizes)))
    for command in OTHERS:
        row(f"`{command.format(n='')}`", cell(command, folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
