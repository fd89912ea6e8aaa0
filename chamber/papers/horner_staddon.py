"""Horner & Staddon (1987), with simulated birds in place of their pigeons."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chamber import analysis, plots, theory
from chamber.analysis.plots.axes import INK, PALE, canvas
from chamber.analysis.plots.preference import curves_of
from chamber.core.bird.agent import Agent
from chamber.papers.result import Result, Size, panels
from chamber.procedures.built_in.probabilistic_choice import ProbabilisticChoice
from chamber.protocols.agents import agent
from chamber.protocols.protocol import Protocol, protocol, settings_of
from chamber.simulation.simulate import simulate

PILOT, EXP_1, EXP_2, TABLE_3 = (
    f"horner-staddon-1987-{name}" for name in ("pilot", "exp1", "exp2", "table3")
)
K = 0.066
RIVALS = (
    "ratio-invariance",
    "bush-mosteller",
    "melioration",
    "momentary-maximizing",
    "molar-maximizing",
)
S = np.linspace(0, 1, 201)


def pooled(study: Protocol, bird: Agent, birds: int, seed: int) -> pd.DataFrame:
    """Pool the distribution of s in each phase over many birds, a hundred at a time."""
    parts = []
    for first in range(0, birds, 100):
        count, own_seed = min(100, birds - first), seed * 10**6 + first
        run = simulate(study, bird, birds=count, seed=own_seed, record="trials")
        parts.append(analysis.proportion_distribution(run.trials, run.sessions, by="phase"))
    table = parts[0].assign(choices=sum(part["choices"].to_numpy() for part in parts))
    totals = table.groupby("phase", observed=True)["choices"].transform("sum")
    return table.assign(percent=100 * table["choices"] / totals)


def _curves(study: Protocol, phase: int = 0) -> dict[str, Any]:
    return curves_of(settings_of(study, ProbabilisticChoice, study.phases[phase].name))


def _deltas(
    ax: Axes, study: Protocol, lines: Mapping[str, tuple[float, str | None]]
) -> pd.DataFrame:
    """Draw delta(s) for each (w, phase), with stable points filled and unstable ones open."""
    canvas(ax, "s", "delta(s)").axhline(0, color=PALE, linewidth=0.8)
    tables = []
    for number, (name, (w, phase)) in enumerate(lines.items()):
        delta, points = theory.delta(study, S, w, phase), theory.equilibria(study, w, phase)
        colour = ax.plot(S, delta, label=name)[0].get_color()
        faces = [colour if stable else "white" for stable in points["stable"]]
        heights = theory.delta(study, points["s"], w, phase)
        area = (14 - 4.5 * number) ** 2  # so that points which coincide all show
        ax.scatter(points["s"], heights, area, c=faces, edgecolors=colour, zorder=3)
        kinds = points.pop("stable").map({True: "stable", False: "unstable"})
        tables += [points.assign(delta=heights, point=kinds, line=name, w=w)]
        tables += [pd.DataFrame({"s": S, "delta": delta, "line": name, "w": w})]
    ax.legend(frameon=False, title="filled: stable")
    return pd.concat(tables)[["line", "w", "s", "delta", "point"]]


def _schedule(ax: Axes, study: Protocol) -> None:
    canvas(ax, "s", "Chance of reward")
    for name, points in _curves(study).items():
        ax.plot(
            *np.transpose(points), color=INK, linestyle="--" if name == "left" else "-", label=name
        )
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False)


def figure_1(size: Size, seed: int) -> Result:
    run = simulate(PILOT, birds=4, seed=seed, record="trials")
    right = (run.trials["choice"] == "right").groupby(
        [run.trials["subject"], run.trials["session"]]
    )
    table = run.sessions[["subject", "session", "phase"]].assign(right=right.mean().to_numpy())
    figure, axes = panels("Figure 1. p = q = 1/75, then 1/20 (shaded), then 1/75; w = 0.03", 1, 1)
    ax = canvas(axes[0, 0], "Session", "Share of right")
    ax.axvspan(3.5, 8.5, color=PALE, alpha=0.5, linewidth=0)
    for _, bird in table.groupby("subject", observed=True):
        ax.plot(bird["session"], bird["right"], marker="o")
    ax.set(ylim=(0, 1), xticks=range(1, 11))
    return Result(table, figure)


def figure_2(size: Size, seed: int) -> Result:
    figure, axes = panels("Figure 2. Equal probabilities; w = 0.03", 1, 1)
    lines = {f"p = q = {p}": (0.03, p) for p in ("1/75", "1/20")}
    return Result(_deltas(axes[0, 0], protocol(PILOT), lines), figure)


def figure_3(size: Size, seed: int) -> Result:
    figure, axes = panels("Figure 3. The symmetrical schedule", 2, 1)
    _schedule(axes[0, 0], protocol(EXP_1))
    lines = {f"w = {w}": (w, None) for w in (0.085, 0.058, 0.032)}
    return Result(_deltas(axes[1, 0], protocol(EXP_1), lines), figure)


def figure_4(size: Size, seed: int) -> Result:
    run = simulate(EXP_1, sessions=4, seed=seed, record="trials")
    figure, axes = panels("Figure 4. Four successive sessions of one bird; w = 0.058", 4, 3)
    for row, (_, trials) in zip(axes, run.trials.groupby("session"), strict=True):
        plots.trajectory(trials, row[0])
        plots.moving_proportion(trials, row[1])
        distribution = analysis.proportion_distribution(trials, run.sessions)
        plots.proportion_distribution(distribution, row[2], _curves(protocol(EXP_1)))
    return Result(analysis.moving_proportion(run.trials), figure)


def _distributions(
    title: str, name: str, phase: int, ws: list[float], size: Size, seed: int
) -> Result:
    """Draw for each w one bird, as the paper shows, above many birds pooled."""
    study, tables = protocol(name), []
    figure, axes = panels(f"{title} (triangles: stable points of Eq. 4)", 2, len(ws))
    for number, (w, column) in enumerate(zip(ws, axes.T, strict=True)):
        points = theory.equilibria(study, w, study.phases[phase].name).query("stable")["s"]
        for birds, ax in zip((1, size.pooled_birds), column, strict=True):
            table = pooled(study, agent("ratio-invariance", w=w), birds, 10 * seed + number)
            table = table[table["phase"] == study.phases[phase].name]
            plots.proportion_distribution(table, ax, _curves(study, phase))
            ax.plot(points, 0 * points, "^", color=INK, clip_on=False, zorder=5)
            who = "1 bird" if birds == 1 else f"{birds:,} birds"
            ax.set_title(f"w = {w}, {who}", pad=18, fontsize=10)
            tables.append(table.assign(w=w, birds=birds))
    return Result(pd.concat(tables)[["w", "birds", "s", "choices", "percent"]], figure)


def figure_5(size: Size, seed: int) -> Result:
    title = "Figure 5. The symmetrical schedule"
    return _distributions(title, EXP_1, 0, [0.1, 0.058, 0.045, 0.032], size, seed)


def figure_6(size: Size, seed: int) -> Result:
    figure, axes = panels("Figure 6. The asymmetrical schedule, p = Ks and q = 2Ks", 2, 1)
    study = protocol(EXP_2, right=[[0, 0], [1, K]], left=[[0, 0], [1, 2 * K]])
    axes[0, 0].plot(S, K * S * (2 - S), ":", color=INK, label="overall")
    _schedule(axes[0, 0], study)
    lines = {f"w/K = {ratio}": (ratio * K, None) for ratio in (0.5, 1, 2)}
    return Result(_deltas(axes[1, 0], study, lines), figure)


def figure_7(size: Size, seed: int) -> Result:
    title = "Figure 7. The asymmetrical schedule, positive slope"
    return _distributions(title, EXP_2, 0, [0.059, 0.025, 0.01], size, seed)


def figure_8(size: Size, seed: int) -> Result:
    title = "Figure 8. The asymmetrical schedule, negative slope"
    return _distributions(title, EXP_2, 1, [0.059, 0.025, 0.01], size, seed)


def table_2(size: Size, seed: int) -> Result:
    """Make Table 2. The paper works from Eq. B6, which leaves out the schedule's 0.001."""
    table = pd.DataFrame(
        {
            "bird": ["096", "145", "151", "156"],
            "mode": [0.469, 0.688, 0.844, 0.938],
            "paper_w": [-0.230, 0.059, 0.025, 0.010],
        }
    )
    b6 = protocol(EXP_2, right=[[0, 2 * K], [1, 0]], left=[[0, K], [1, 0]])
    for name, study in {"w": b6, "w_with_the_0.001": protocol(EXP_2)}.items():
        table[name] = [theory.w_from_mode(study, s, "negative slope") for s in table["mode"]]
    return Result(table)


def table_3(size: Size, seed: int) -> Result:
    """Make Table 3, of birds by hidden preference. Only the paper's end columns are legible."""
    run = simulate(TABLE_3, birds=size.table_3_birds, seed=seed, record="sessions")
    choices = run.sessions.groupby("subject", observed=True)["trials"].cumsum().rename("choices")
    tenths = np.rint([10 * header["state"]["s"] for header in run.headers]).astype(int)
    table = 100 * pd.crosstab(choices, tenths, normalize="index")
    table = table.reindex(columns=range(11), fill_value=0.0).rename(columns=lambda n: f"{n / 10}")
    table["paper_lowest"] = [7, 29, 48, 56, 76, 88, 90]
    table["paper_highest"] = [23, 29, 25, 20, 9, 1, 0]
    return Result(table.reset_index())


def window_sizes(size: Size, seed: int) -> Result:
    """Vary the schedule's window M. The analysis keeps to 32 choices, so that modes compare."""
    figure, axes = panels("The symmetrical schedule with windows M from 4 to 96", 1, 2)
    tables = []
    for ax, w in zip(axes[0], (0.058, 0.032), strict=True):
        canvas(ax, "s over 32 choices", "Choices (%)").set_title(f"w = {w}", fontsize=10)
        for window in 4, 8, 16, 32, 64, 96:
            study, bird = protocol(EXP_1, window=window), agent("ratio-invariance", w=w)
            table = pooled(study, bird, size.pooled_birds, seed)
            ax.plot(table["s"], table["percent"], label=f"M = {window}", linewidth=1)
            tables.append(analysis.modes(table, prominence=0.02).assign(w=w, M=window))
    axes[0, 1].legend(frameon=False, fontsize=8)
    return Result(pd.concat(tables)[["w", "M", "s", "percent", "prominence"]], figure)


def rivals(size: Size, seed: int) -> Result:
    figure, axes = panels("The rival theories: Experiment 1, above Experiment 2", 2, len(RIVALS))
    tables = []
    for row, name in zip(axes, (EXP_1, EXP_2), strict=True):
        study = protocol(name)
        for ax, rival in zip(row, RIVALS, strict=True):
            table = pooled(study, agent(rival), max(1, size.pooled_birds // 10), seed)
            table = table[table["phase"] == study.phases[0].name]
            plots.proportion_distribution(table, ax, _curves(study))
            ax.set_title(rival, pad=18, fontsize=10)
            tables.append(table.assign(protocol=name, agent=rival))
    return Result(pd.concat(tables)[["protocol", "agent", "s", "choices", "percent"]], figure)


RESULTS = (
    *(figure_1, figure_2, figure_3, figure_4, figure_5, figure_6, figure_7, figure_8),
    *(table_2, table_3, window_sizes, rivals),
)
