"""Sweeps: a data point of Steele-Feldman & Anderson, two cores against one, and small cells."""

import os
import resource
import time

import numpy as np

import chamber
from chamber.engines.compiled import kernel

TITRATION = chamber.protocol("steele-feldman-anderson", {"end.trials": 120_000, "sessions": 10})


def timed(cores, protocol, vary, **options):
    os.environ["CHAMBER_CORES"] = str(cores)
    started = time.perf_counter()
    chamber.sweep(protocol, vary, seed=1, engine="compiled", **options)
    return time.perf_counter() - started


def data_point():
    timed(1, TITRATION, {"agent.m": [0.01]})
    one, two = (
        min(timed(cores, TITRATION, {"agent.m": [0.01]}, replicates=100) for _ in range(2))
        for cores in (1, 2)
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"100 birds of 300,000 blocks: {one:.1f} s on one core, {two:.1f} s on two")
    print(f"  two cores give {one / two:.2f} times one; peak memory {peak:.0f} MB")


def small_cells():
    protocol, inside, run = "horner-staddon-1987-exp1", [], kernel.run
    timed(1, protocol, {"window": [1]})

    def clocked(*arguments):
        started = time.perf_counter()
        run(*arguments)
        inside.append(time.perf_counter() - started)

    kernel.run, compiled = clocked, kernel.kernel_of.cache_info().misses
    vary = {"agent.w": np.linspace(0.02, 0.1, 40), "window": range(8, 33)}
    for birds, sessions in (1, 1), (1, 10), (4, 10):
        inside.clear()
        total = timed(1, protocol, vary, replicates=birds, sessions=sessions)
        share = f"{sum(inside) / total:.0%} of it simulating"
        print(f"1,000 cells of {birds} bird(s), {sessions} session(s): {total:.2f} s, {share}")
    print(f"  recompiled {kernel.kernel_of.cache_info().misses - compiled} times")


if __name__ == "__main__":
    data_point()
    small_cells()
