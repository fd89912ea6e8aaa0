"""Times every analysis and plot, and the report, on 10 times as many sessions and as many birds.

    python benchmarks/analysis.py [--all]
    python benchmarks/analysis.py --against FOLDER

It prints the slowest of each kind, and with --all every one. With --against, it times the
command on 6 birds by 20 sessions, here and in another copy of the project.
"""

import io
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import chamber
from chamber import analysis as a, plots
from chamber.report import write_report

SIZES = {"usual": (6, 10), "sessions": (6, 100), "birds": (60, 10)}
SHOWN = 3


def analyses(birds, sessions, folder):
    """By name: each function with its arguments."""
    run = partial(chamber.simulate, birds=birds, sessions=sessions, seed=1)
    vi, peak = run("concurrent-vi-vi"), run("peak-fi-30")
    rats = run(chamber.protocol("richards-1997", sessions=sessions // 5), record="trials")
    ratio, memory, reversal = map(run, ["progressive-ratio", "delayed-matching", "reversal-80-20"])
    events, days = vi.events, vi.sessions
    pecks, irts = a.pecks_as_choices(events), a.inter_response_times(events)
    counts = a.choice_counts(pecks)
    spread = a.proportion_distribution(pecks, days)
    curve = a.peak_curve(peak.events, peak.trials, peak.sessions)
    points = a.indifference_points(rats.trials, rats.sessions)
    values = points.assign(delay=points.groupby("subject").cumcount(), value=points["mean"] / 100)
    pairs = values.assign(standard_amount=100, standard_delay=values["delay"], adjusting_delay=0)
    shown, answers = a.rates(vi, by="stimulus"), a.choices(memory)
    lit, parts = shown[shown["lit"]], run("davison-baum")
    recall = a.curve(answers, memory.sessions, "correct", "retention")
    steady = a.steady_state(lit, days, "pecks_per_min", "key")
    arguments = {
        a.across_subjects: (steady, "pecks_per_min", "key"),
        a.bout_fit: (irts, days),
        a.choices: (vi,),
        a.curve: (pecks, days, "choice", "session"),
        a.demand_fit: (values.assign(price=values["delay"], consumption=values["mean"]),),
        a.detection: (answers, memory.sessions, "choice_colour", "retention"),
        a.herrnstein_fit: (lit,),
        a.irt_distribution: (irts, days),
        a.last_sessions: (days,),
        a.magazine_latencies: (events,),
        a.of_baseline: (lit, days, "pecks_per_min", days["phase"][0], "key"),
        a.preference_pulses: (pecks, days),
        a.psychometric_fit: (recall, "retention"),
        a.select: (vi, days),
        a.sensitivity_by_reward: (a.choices(parts), parts.sessions, "left_to_right"),
        a.steady_state: (lit, days, "pecks_per_min", "key"),
        a.time_allocation: (vi,),
        a.accuracy_by_delay: (memory.trials, memory.sessions),
        a.aligned_rates: (events, days),
        a.area_under_curve: (values,),
        a.breakpoints: (ratio.events, ratio.sessions),
        a.choice_counts: (pecks,),
        a.discount_fits: (values,),
        a.implied_k: (pairs.assign(adjusting_amount=values["mean"]),),
        a.implied_w: (a.modes(spread), "horner-staddon-1987-exp1"),
        a.indifference_points: (rats.trials, rats.sessions),
        a.inter_response_times: (events,),
        a.labelled: (irts, days),
        a.latencies: (reversal.trials,),
        a.matching_fit: (a.matching_ratios(counts),),
        a.matching_ratios: (counts,),
        a.modes: (spread,),
        a.moving_proportion: (pecks,),
        a.peak_curve: (peak.events, peak.trials, peak.sessions),
        a.peak_times: (curve,),
        a.pecks_as_choices: (events,),
        a.post_reinforcement_pauses: (events,),
        a.proportion_distribution: (pecks, days),
        a.quarter_lives: (events,),
        a.quartiles: (irts, days, "irt"),
        a.rates: (events, days),
        a.ratio_correction: (points, points["phase"][0], 100),
        a.run_lengths: (pecks,),
        a.session_summary: (days, vi.trials, events),
        a.stability: (rats.trials, rats.sessions),
        a.stay_switch: (pecks, days),
        a.trials_to_reversal: (reversal.trials,),
    }
    assert {each.__name__ for each in arguments} == set(a.__all__)
    vi.save(f"{folder}/logs")
    return {
        "chamber.read": lambda: chamber.read(f"{folder}/logs").trials,
        "analysis.rates by stimulus": lambda: a.rates(vi, by="stimulus"),
        "write_report": lambda: write_report(vi, tempfile.mkdtemp(dir=folder)),
        **{f"analysis.{f.__name__}": partial(f, *given) for f, given in arguments.items()},
        **drawings(birds * sessions, days, irts, values, pairs),
    }


def drawings(size, sessions, irts, values, pairs):
    """A plot of one session or subject is given one whose length goes with `size`."""

    def one(name, end):
        return chamber.simulate(chamber.protocol(name, {"end": end}), sessions=1, seed=1)

    vi = one("concurrent-vi-vi", {"time": 30 * size, "rewards": False})
    peak = one("peak-fi-30", {"trials": size})
    memory = one("delayed-matching", {"trials": size})
    rats = chamber.simulate("richards-1997", sessions=size // 6, seed=1, record="trials")
    pecks, pooled = a.pecks_as_choices(vi.events), {"subject": "all"}
    ratios = values.assign(log_reward_ratio=values["value"], log_response_ratio=0.1, **pooled)
    arguments = {
        plots.accuracy_by_delay: a.accuracy_by_delay(memory.trials, memory.sessions),
        plots.across_sessions: sessions,
        plots.aligned_rates: a.aligned_rates(vi.events, vi.sessions),
        plots.cumulative_record: vi.events,
        plots.curves: rats.sessions.assign(mean=rats.sessions["mean_adjusting"]),
        plots.discount_curve: values.assign(**pooled),
        plots.indifference_function: pairs.assign(**pooled),
        plots.irt_histogram: irts,
        plots.matching: ratios,
        plots.moving_proportion: pecks,
        plots.peak_curve: a.peak_curve(peak.events, peak.trials, peak.sessions),
        plots.proportion_distribution: a.proportion_distribution(pecks, vi.sessions),
        plots.timeline: vi.events,
        plots.titration_track: rats.trials,
        plots.trajectory: pecks,
    }
    assert {each.__name__ for each in arguments} == set(plots.__all__)
    return {f"plots.{f.__name__}": partial(drawn, f, table) for f, table in arguments.items()}


def drawn(plot, table):
    plot(table, Figure().subplots()).figure.savefig(io.BytesIO(), format="png")


def cpu_seconds(work):
    """The better of two runs, as the first also pays for imports and fresh memory."""
    seconds = []
    for _ in range(2):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return min(seconds)


def measured(birds, sessions):
    with tempfile.TemporaryDirectory() as folder:
        return {name: cpu_seconds(job) for name, job in analyses(birds, sessions, folder).items()}


def against(other):
    """Print the least CPU time of three runs of each copy's command. Both read the other's logs."""

    def command(project, *arguments):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        env = os.environ | {"PYTHONPATH": str(project)}
        line = [sys.executable, "-m", "chamber", *arguments]
        subprocess.run(line, cwd=folder, env=env, check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    copies = Path(__file__).resolve().parent.parent, Path(other).resolve()
    with tempfile.TemporaryDirectory() as folder:
        study = "concurrent-vi-vi --birds 6 --sessions 20 --seed 1 --engine simpy --out logs"
        command(copies[1], "run", *study.split())
        rounds = [[command(each, "analyze", "logs") for each in copies] for _ in range(3)]
    here, there = map(min, zip(*rounds, strict=True))
    print(f"{here:.1f} s here, against {there:.1f} s: {here / there:.2f} times")


if __name__ == "__main__" and "--against" in sys.argv:
    against(sys.argv[-1])
elif __name__ == "__main__":
    table = pd.DataFrame({name: measured(*size) for name, size in SIZES.items()})
    table["growth"] = table[["sessions", "birds"]].max(axis=1) / table["usual"]
    table["against reading"] = table["sessions"] / table["sessions"]["chamber.read"]
    kinds = table.sort_values("sessions", ascending=False).groupby(lambda name: name.split(".")[0])
    shown = table if "--all" in sys.argv else kinds.head(SHOWN)
    print("CPU seconds for 6 birds x 10 sessions, and for 10 times the sessions or the birds")
    print(shown.to_string(float_format="{:.3f}".format))
    print(f"Greatest growth of all: {table['growth'].max():.1f}, {table['growth'].idxmax()}")
