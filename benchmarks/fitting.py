"""A delta-rule and softmax learner, fitted and simulated by us and by cpm-toolbox.

    python benchmarks/fitting.py PYTHON

PYTHON is that of a separate environment with `cpm-toolbox` and `numba`. It runs this file too.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

SUBJECTS, SIMULATED = 10, 1_000_000


def timed(work):
    """Return its result, and the median CPU time of five runs after the first."""
    seconds = []
    for _ in range(6):
        start, result = time.process_time(), work()
        seconds.append(time.process_time() - start)
    return result, median(seconds[1:])


def theirs(file):
    from cpm.applications.reinforcement_learning import RLRW
    from cpm.optimisation import FminBound, minimise

    def fit(data):
        found = FminBound(
            model=RLRW(data=data, dimensions=2, parameters_settings=[[0.2, 0, 1], [5, 0, 10]]),
            data=data,
            minimisation=minimise.LogLikelihood.bernoulli,
            number_of_starts=5,
            ppt_identifier="ppt",
            approx_grad=True,
        )
        found.optimise()
        return found.export().iloc[0]

    warnings.simplefilter("ignore")
    rows, arms = [], {"ppt": 1, "arm_left": 1, "arm_right": 2}
    for _, trials in pd.read_csv(file).groupby("subject", sort=False):
        right, paid = (
            ((trials["choice"] == "right") * 1).tolist(),
            (trials["rewarded"] * 1).tolist(),
        )
        columns = {"reward_left": paid, "reward_right": paid, "response": right, "observed": right}
        data = pd.DataFrame(arms | columns)
        best, seconds = timed(lambda data=data: fit(data))
        rows.append((best["x_0"], best["x_1"], -best["fun"], seconds))
    paid = np.random.default_rng(1).random((2, SIMULATED)) < [[0.8], [0.2]]
    data = pd.DataFrame(
        arms | {"reward_left": paid[0] * 1, "reward_right": paid[1] * 1, "response": 0}
    )
    model = RLRW(
        data=data, dimensions=2, parameters_settings=[[0.2, 0, 1], [5, 0, 10]], generate=True
    )
    print(json.dumps([rows, timed(lambda: (model.reset(), model.run()))[1]]))


def ours(python):
    import chamber

    trials = chamber.simulate("reversal-80-20", birds=SUBJECTS, seed=1).trials
    rows, fixed = [], {"lapse": 0, "memory": 0}
    for _, own in trials.groupby("subject"):
        found, seconds = timed(lambda own=own: chamber.fit(own, "stimulus-response", fixed=fixed))
        rows.append((*found.estimates["estimate"][:2], found.scores["log_likelihood"][0], seconds))
    sessions = SIMULATED // 200
    simulating = timed(
        lambda: (
            chamber.simulate("reversal-80-20", sessions=sessions, seed=1, record="trials").trials
        )
    )[1]
    with tempfile.TemporaryDirectory() as folder:
        trials.to_csv(file := Path(folder, "trials.csv"))
        # Idle BLAS threads spin, which would count against cpm's CPU time.
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.check_output([python, __file__, "--theirs", file], text=True, env=env)
    other, other_simulating = json.loads(printed.splitlines()[-1])
    a, b = (pd.DataFrame(r, columns=["rate", "beta", "score", "seconds"]) for r in (rows, other))
    fitting = a["seconds"].median(), b["seconds"].median()
    print("Fitting 1,000 choices: {:.3f} s, cpm {:.3f} s".format(*fitting), end=": ")
    print(f"{fitting[1] / fitting[0]:.1f} times as fast")
    print("Ours less cpm's:", (a - b).drop(columns="seconds").agg(["min", "max"]), sep="\n")
    print(f"A million trials: {simulating:.3f} s, cpm {other_simulating:.3f} s", end=": ")
    print(f"{other_simulating / simulating:.1f} times as fast")


if __name__ == "__main__":
    theirs(sys.argv[2]) if sys.argv[1] == "--theirs" else ours(sys.argv[1])
