"""The pigeon's speed on each engine, and the CPU time and memory of `chamber fit` (Linux)."""

import os
import subprocess
import sys
import tempfile
import time

import chamber

FITS = {"pigeon": "--birds 1 --sessions 30", "stay-switch": "--birds 6 --sessions 20"}


def command(line, folder):
    """Run a command, and return its CPU time and its peak memory."""
    arguments = [sys.executable, "-m", "chamber", *line.split()]
    process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{line} failed")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def peck_time(engine, sessions):
    """Return the seconds a peck, in the best of three runs."""
    protocol, times = chamber.protocol("concurrent-vi-vi", {"end.rewards": False}), []
    for _ in range(3):
        began = time.process_time()
        made = chamber.simulate(
            protocol, "pigeon", sessions=sessions, seed=1, engine=engine, record="sessions"
        )
        times.append((time.process_time() - began) / made.sessions.pecks.sum())
    return min(times)


if __name__ == "__main__":
    for agent, size in FITS.items():  # these come first, as a child inherits its parent's peak
        with tempfile.TemporaryDirectory() as folder:
            options = f"--agent {agent} {size} --seed 1 --engine compiled"
            command(f"run concurrent-vi-vi {options} --out logs", folder)
            first, second = (command(f"fit logs --agent {agent}", folder) for _ in range(2))
        print(f"fit {agent}, {size}: {first}, and again {second}", flush=True)
    for engine, sessions in ("simpy", 3), ("compiled", 300):
        print(f"{engine}: {1e9 * peck_time(engine, sessions):,.0f} ns a peck")
