"""How often `chamber.fit`'s 95% intervals hold the truth, for each built-in pigeon.

    python benchmarks/intervals.py [BIRDS [AGENT ...]]

It measures accuracy and not speed, and takes some minutes.
"""

import sys

import pandas as pd

import chamber

REVERSAL = chamber.protocol("reversal-80-20")
DISCOUNTER = {"alpha": 0.5, "m": 0.3, "choice": "matching", "gamma": 0.3}
DESIGNS = {
    "random": (REVERSAL, {"start": 0.3}),
    "win-stay-lose-shift": (REVERSAL, {"stay_after_win": 0.85, "shift_after_loss": 0.6}),
    "bush-mosteller": (REVERSAL, {"reward_rate": 0.15, "nonreward_rate": 0.08}),
    "ratio-invariance": (chamber.protocol("horner-staddon-1987-exp1", sessions=3), {"w": 0.07}),
    "melioration": (REVERSAL, {"rate": 0.2, "sampling": 0.1}),
    "molar-maximizing": (REVERSAL, {"step": 0.03, "lean": 0.15}),
    "momentary-maximizing": (REVERSAL, {"memory": 20, "sampling": 0.15}),
    "stimulus-response": (REVERSAL, {"rate": 0.3, "beta": 7, "lapse": 0.1}),
    "discounter": (chamber.protocol("mazur-adjusting-delay"), DISCOUNTER),
    "discounter:short": (chamber.protocol("mazur-adjusting-delay", sessions=6), DISCOUNTER),
    "stay-switch": (chamber.protocol("concurrent-vi-vi", sessions=2), {"switching": 0.2}),
    "bouts": (chamber.protocol("multiple-vi-ext", sessions=2), {"background": 60, "bout": 12}),
    "scalar-timing": (
        chamber.protocol("peak-fi-30", sessions=2),
        {"weber": 0.15, "threshold": 0.35},
    ),
}
PIGEONS = {
    "two-keys": ("concurrent-vi-vi", 8, {"peck_rate": 50, "bias": 0.4}),
    "one-key": ("fixed-interval", 8, {"peck_rate": 120, "weber": 0.15}),
    "trials": ("evenden-ryan-1996", 8, {"discounting": 0.3, "latency": 2}),
    "reversal": ("reversal-80-20", 5, {"latency": 0.7, "bias": -0.5}),
    "samples": ("delayed-matching", 6, {"sample_memory": 4, "latency": 3}),
    "slow": ("variable-interval", 4, {"peck_rate": 15, "pause_after_food": 12}),
    "long": ("concurrent-vi-vi", 24, {"peck_rate": 30, "switching": 0.15}),
}
DESIGNS |= {
    f"pigeon:{name}": (
        chamber.protocol(protocol, sessions=sessions).for_any_agent(),
        settings | {"varies": []},
    )
    for name, (protocol, sessions, settings) in PIGEONS.items()
}
FIRST_SEED = 3000


def coverage(name, birds):
    (protocol, settings), name = DESIGNS[name], name.partition(":")[0]
    bird = chamber.agent(name, **settings)
    guess = chamber.agent(name, **{k: v for k, v in settings.items() if isinstance(v, str)})
    runs = (chamber.simulate(protocol, bird, seed=FIRST_SEED + seed) for seed in range(birds))
    rows = pd.concat(chamber.fit(run, guess).estimates for run in runs)
    rows = rows.dropna(subset="estimate", ignore_index=True)
    rows["true"] = [getattr(bird, parameter) for parameter in rows["parameter"]]
    rows["covers"] = (
        rows["true"].between(rows["low"], rows["high"]).where(rows["low"].notna()).astype(float)
    )
    return rows.groupby("parameter", sort=False).agg(
        true=("true", "first"),
        median=("estimate", "median"),
        spread=("estimate", "std"),
        width=("high", lambda high: (high - rows["low"].iloc[high.index]).median()),
        coverage=("covers", "mean"),
    )


if __name__ == "__main__":
    for name in sys.argv[2:] or DESIGNS:
        table = coverage(name, int(sys.argv[1]) if sys.argv[1:] else 100)
        print(name, table.to_string(float_format="{:.3g}".format), "", sep="\n", flush=True)
