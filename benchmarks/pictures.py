"""Draws the two pictures of docs/gallery.md, into docs/img.

    python benchmarks/pictures.py FILE

FILE is session 129 of pigeon p138, from github.com/JLBaroja/JAPE at a20389b (AFL-3.0).
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import chamber
from chamber import analysis, plots

HERE = Path(__file__).parent
PICTURES = HERE.parent / "docs" / "img"


def last_session(*schedules):
    phases = [{"settings": {"schedule": each}} for each in schedules]
    protocol = {"procedure": "single-key", "end": {"rewards": 30, "time": "1 h"}, "phases": phases}
    events = chamber.simulate(protocol, "pigeon", seed=1).events
    return events[events.session == len(schedules)]


def four_schedules():
    figure, axes = plt.subplots(1, 4, figsize=(12, 2.9), layout="constrained")
    for ax, schedule in zip(axes[:3], ["VI 60 s", "FI 60 s", "FR 60"], strict=True):
        events = last_session("FR 10", *[schedule] * 3).query("time < 420")
        plots.cumulative_record(events, ax).set_title(schedule, y=1.1)
    waits = analysis.inter_response_times(last_session("DRL 3 s", *["DRL 10 s"] * 4))
    plots.irt_histogram(waits, axes[3], 1, 20).set_title("DRL 10 s", y=1.1)
    return figure


def real_and_simulated(file):
    real = chamber.read(file, rig=HERE / "jape.toml")
    settings = {"left": "RI 27 s", "right": "RI 135 s", "changeover_delay": 0, "hopper": "2.5 s"}
    protocol = chamber.protocol("concurrent-vi-vi", {"end.rewards": False}, **settings)
    sessions = {"Pigeon p138": real.events}
    for name, bird in {"Fitted": chamber.fit(real).bird(), "Default": "pigeon"}.items():
        run = chamber.simulate(protocol, bird, sessions=2, seed=1)
        sessions[name] = run.events.query("session == 2")

    figure, axes = plt.subplots(2, 3, figsize=(10, 5.2), layout="constrained")
    for (top, bottom), (name, events) in zip(axes.T, sessions.items(), strict=True):
        plots.cumulative_record(events, top, reset=10_000).set_title(name, y=1.1)
        bottom.hist(analysis.inter_response_times(events).irt, np.geomspace(0.035, 35, 40))
        bottom.set(xscale="log", xlabel="IRT (s)", ylabel="Pecks")
    return figure


if __name__ == "__main__":
    four_schedules().savefig(PICTURES / "pigeon.png", dpi=90)
    real_and_simulated(sys.argv[1]).savefig(PICTURES / "real-and-simulated.png", dpi=90)
