"""Two corrections of a titration's bias, where the rewards differ: Mazur's, and ours.

Ours needs a model of the bird, so it is also tried with a wrong one, and with one that was fitted.
"""

import pandas as pd

import chamber
from chamber.fitting.recovery.recover import accuracy

PROTOCOL = chamber.protocol(
    "steele-feldman-anderson",
    {"standard": {"amount": 2, "delay": 4}, "adjusting": {"amount": 4, "delay": 9}, "sessions": 30},
)
BIRDS = {
    "Boltzmann": {"choice": "boltzmann", "gamma": 0.5, "m": 1},
    "matching": {"choice": "matching", "gamma": 2, "m": 1},
}
OPTIONS = {"last": 20, "replicates": 100}

for name, settings in BIRDS.items():
    bird = chamber.agent("discounter", **settings)
    found = chamber.recover(PROTOCOL, bird, seed=1, **OPTIONS)
    tables = [found.corrections()]
    points = found.estimates.query("measure == 'indifference_point'")
    pilot = chamber.simulate(PROTOCOL, bird, seed=2)
    guess = chamber.agent("discounter", choice=settings["choice"])
    models = {
        "fitted bird": chamber.fit(pilot, guess, fixed={"amount_power": 1}).bird(),
        "gamma halved": bird.fresh(gamma=bird.gamma / 2),
    }
    for label, model in models.items():
        other = chamber.recover(PROTOCOL, model, seed=3, **OPTIONS)
        rows = other.corrected(points.assign(mean=points["estimate"]))
        rows = rows.assign(estimate=rows["corrected"], correction=f"inverted, {label}")
        tables.append(accuracy(rows, ["phase", "correction"]))
    print(f"{name}; the theory's bias is {found.accuracy['theory_bias'][0]:.2f}")
    print(pd.concat(tables).to_string(index=False, float_format="{:.2f}".format), flush=True)
