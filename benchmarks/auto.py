"""`chamber run` on each engine, with an empty compile cache and with a full one (Unix).

python benchmarks/auto.py PROTOCOL AGENT SESSIONS...     # each size is run with six birds
"""

import os
import subprocess
import sys
import tempfile
import time

from commands import await_compiler

ROUNDS = 3


def seconds(arguments, engine, cache):
    """Return one run's wall seconds and CPU seconds. With no `cache`, it gets an empty one."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "chamber", "run", *arguments, "--engine", engine]
        env = os.environ | {"CHAMBER_CACHE": cache or folder}
        wall, cpu = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
        spent = time.perf_counter() - wall, sum(os.times()[2:4]) - cpu
        await_compiler(cache or folder)
        return spent


def main(cache, protocol, agent, *sizes):
    run = [protocol, "--agent", agent, "--birds", "6", "--seed", "1", "--sessions"]
    first, second = (seconds([*run, "1"], "compiled", cache) for _ in range(2))
    print(
        "| Sessions | Time | SimPy | Compiled | Auto | Ratio | Cold compiled | Cold auto | Ratio |"
    )
    for size in sizes:
        paths = ("simpy", None), ("compiled", cache), ("auto", cache), ("auto", None)
        rounds = [[seconds([*run, size], *path) for path in paths] for _ in range(ROUNDS)]
        for at, kind in enumerate(["wall", "CPU"]):
            by_path = zip(*rounds, strict=True)
            simpy, warm, auto, auto_cold = (min(each[at] for each in times) for times in by_path)
            cold = warm + first[at] - second[at]
            cells = simpy, warm, auto, auto / min(simpy, warm)
            cells += cold, auto_cold, auto_cold / min(simpy, cold)
            print(f"| {size} | {kind} |", *(f"{cell:.2f} |" for cell in cells), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        main(cache, *sys.argv[1:])
