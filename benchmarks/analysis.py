"""Times every analysis and plot, and the report, on 10 times as many sessions and as many birds.

    python benchmarks/analysis.py [--all]

It prints the slowest of each kind, and with --all every one.
"""

import io
import sys
import tempfile
import time
from functools import partial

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
    arguments = {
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


if __name__ == "__main__":
    table = pd.DataFrame({name: measured(*size) for name, size in SIZES.items()})
    table["growth"] = table[["sessions", "birds"]].max(axis=1) / table["usual"]
    table["against reading"] = table["sessions"] / table["sessions"]["chamber.read"]
    kinds = table.sort_values("sessions", ascending=False).groupby(lambda name: name.split(".")[0])
    shown = table if "--all" in sys.argv else kinds.head(SHOWN)
    print("CPU seconds for 6 birds x 10 sessions, and for 10 times the sessions or the birds")
    print(shown.to_string(float_format="{:.3f}".format))
    print(f"Greatest growth of all: {table['growth'].max():.1f}, {table['growth'].idxmax()}")
