"""Steele-Feldman & Anderson. Their step sizes and x values are not given, so ours are assumed."""

from itertools import product
from math import floor, log
from typing import Any

import numpy as np
import pandas as pd

from chamber import theory
from chamber.analysis.plots.axes import BLUE, GREY, INK, ORANGE, PALE, canvas
from chamber.io.run import Run
from chamber.papers.result import Result, Size, panels
from chamber.procedures.titrating import Step
from chamber.protocols.protocol import protocol
from chamber.simulation.sweeps.sweep import sweep

PROTOCOL = "steele-feldman-anderson"
DIMENSIONS, CHOICES = ("amount", "delay"), ("boltzmann", "matching")
STEPS: dict[str, dict[str, Any]] = {
    "arithmetic": {},
    "symmetric": {"step.rule": "symmetric", "step.size": 0.9},
    "asymmetric": {"step.rule": "asymmetric", "step.size": 0.1, "blocks.rule": "richards"},
}
RATES = 1, 0.01
CAP = 1000
"""Geometric steps stop here, or a bird could wander off for longer than any run."""
SESSIONS = 10
_MARKERS = ("o", BLUE), ("^", ORANGE)


def design(steps: str, adjust: str, choice: str, **standard: float) -> dict[str, Any]:
    """Make a cell's settings. It starts at the true point, or at the step nearest to it."""
    cell = {"adjust": adjust, "agent.choice": choice, **STEPS[steps]}
    cell |= {f"standard.{name}": value for name, value in standard.items()}
    true = theory.equivalence_point(protocol(PROTOCOL, cell))
    return cell | {f"adjusting.{adjust}": round(true) if steps == "arithmetic" else round(true, 9)}


def capped(cell: dict[str, Any]) -> dict[str, Any]:
    """Stop symmetric steps at their last value under the cap, so that the theory holds."""
    rule = cell.get("step.rule")
    if rule == "symmetric":
        start, size = cell[f"adjusting.{cell['adjust']}"], cell["step.size"]
        return cell | {"step.ceiling": start / size ** floor(log(start / CAP, size))}
    return cell | {"step.ceiling": CAP} if rule else cell


def _mean_over_choices(run: Run) -> dict[str, float]:
    trials = run.trials
    kept = (trials["session"] > 1).to_numpy() & ~trials["forced"].to_numpy()
    return {"session": SESSIONS, "mean_adjusting": trials["adjusting"].to_numpy()[kept].mean()}


def indifference(cells: list[dict[str, Any]], birds: int, blocks: int, seed: int) -> pd.DataFrame:
    """Find each cell's mean adjusting value after the first tenth, and its standard error."""
    changes: dict[str, Any] = {"end.trials": 4 * blocks // SESSIONS, "sessions": SESSIONS}
    how: dict[str, Any] = {}
    if cells[0].get("step.rule") == "asymmetric":
        # Forced trials follow runs, and so would tilt a mean over all trials.
        changes |= {"end.trials": False, "end.choices": blocks // SESSIONS}
        how = {"record": "trials", "measure": _mean_over_choices}
    study = protocol(PROTOCOL, changes)
    table = sweep(study, list(map(capped, cells)), replicates=birds, seed=seed, **how)
    each_bird = table[table["session"] > 1].groupby(["seed", "replicate"], sort=False)
    each_cell = each_bird["mean_adjusting"].mean().groupby("seed", sort=False)
    summary = pd.DataFrame({"simulated": each_cell.mean(), "standard_error": each_cell.sem()})
    return summary.reset_index(drop=True)


def _biases(rows: list[dict[str, Any]], birds: int, blocks: int, seed: int) -> pd.DataFrame:
    """Measure the bias for rows that each have a `cell`, a learning rate `m`, and labels."""
    cells = [row["cell"] for row in rows]
    learners = [row["cell"] | {"agent.m": row["m"]} for row in rows]
    table = pd.DataFrame(rows).drop(columns="cell")
    table = table.join(indifference(learners, birds, blocks, seed))
    table["true_point"] = [theory.equivalence_point(protocol(PROTOCOL, cell)) for cell in cells]
    table["bias"] = table["simulated"] - table["true_point"]
    rule = cells[0].get("step.rule")
    if rule != "asymmetric":
        table["theory_bias"] = [_theory_bias(capped(cell)) for cell in cells]
    if rule == "symmetric":
        table["theory_bias_with_no_cap"] = list(map(_theory_bias, cells))
    return table


def _theory_bias(cell: dict[str, Any]) -> float:
    return float(theory.titration_bias(protocol(PROTOCOL, cell))["bias"].item())


def _draw(title: str, table: pd.DataFrame, x: str, labels: dict[str, str]) -> Result:
    figure, axes = panels(f"{title} (bars: 2 SE)", 2, 2)
    for ax, (adjust, choice) in zip(axes.flat, product(DIMENSIONS, CHOICES), strict=True):
        panel = table[(table["adjust"] == adjust) & (table["choice"] == choice)]
        canvas(ax, labels[adjust], "Bias").set_title(f"Adjusting {adjust}, {choice}", fontsize=10)
        ax.axhline(0, color=PALE, linewidth=0.8)
        if "theory_bias" in panel:
            exact = panel.drop_duplicates(x)
            ax.plot(exact[x], exact["theory_bias"], color=INK, linewidth=1, label="theory, m = 1")
        if x == "m":
            ax.set_xscale("log")
            series = {"simulated": panel}
        else:
            series = {f"m = {m}": panel[panel["m"] == m] for m in RATES}
        for (label, points), (marker, colour) in zip(series.items(), _MARKERS, strict=False):
            errors = 2 * points["standard_error"]
            ax.errorbar(points[x], points["bias"], errors, fmt=marker, c=colour, label=label)
    axes[0, 0].legend(frameon=False, fontsize=8)
    return Result(table, figure)


def _by_standard(number: int, steps: str, identical: bool, size: Size, seed: int) -> Result:
    varied = dict(zip(DIMENSIONS, DIMENSIONS if identical else DIMENSIONS[::-1], strict=True))
    values = {
        "amount": (2, 5, 10, 20, 40) if identical else (1, 2, 3, 5, 8),
        "delay": (2, 5, 10, 20, 40),
    }
    rows = [
        {
            "adjust": adjust,
            "choice": choice,
            "m": m,
            "standard": x,
            "cell": design(steps, adjust, choice, **{varied[adjust]: x}),
        }
        for adjust, choice, m in product(DIMENSIONS, CHOICES, RATES)
        for x in values[varied[adjust]]
    ]
    title = (
        f"Figure {number}. {steps.title()} steps, {'' if identical else 'non-'}identical rewards"
    )
    labels = {adjust: f"Standard {name}" for adjust, name in varied.items()}
    return _draw(title, _biases(rows, size.titration_birds, size.blocks, seed), "standard", labels)


def figure_2(size: Size, seed: int) -> Result:
    figure, axes = panels("Figure 2. Stepping towards a true point of 3 units (no delay)", 1, 1)
    ax, tables = canvas(axes[0, 0], "Adjusting amount", "Chance of the step"), []
    for choice, style in zip(CHOICES, ("--", "-"), strict=True):
        cell = {"adjust": "amount", "agent.choice": choice, "step.size": 0.05, "step.ceiling": 6}
        rewards = {name: {"amount": 3, "delay": 0} for name in ("standard", "adjusting")}
        table = theory.titration_distribution(protocol(PROTOCOL, cell | rewards))
        towards = table["up"].where(table["value"] < 3, table["down"])
        ax.plot(table["value"], towards, style, color=INK, label=choice)
        tables.append(table.assign(choice=choice))
    ax.axvline(3, color=GREY, linestyle=":")
    ax.legend(frameon=False)
    return Result(pd.concat(tables)[["choice", "value", "up", "down"]], figure)


def figure_3(size: Size, seed: int) -> Result:
    rows = [
        {"adjust": adjust, "choice": choice, "m": m, "cell": design("arithmetic", adjust, choice)}
        for adjust, choice, m in product(DIMENSIONS, CHOICES, (0.003, 0.01, 0.03, 0.1, 0.3, 1))
    ]
    table = _biases(rows, size.titration_birds, size.figure_3_blocks, seed)
    labels = dict.fromkeys(DIMENSIONS, "Learning rate m")
    return _draw("Figure 3. Longer memories", table, "m", labels)


def figure_4(size: Size, seed: int) -> Result:
    figure, axes = panels("Figure 4. Bias against gamma (Eq. 13)", 2, 1)
    birds = [("boltzmann", 0.5), ("boltzmann", 1), ("boltzmann", 2), ("matching", 1)]
    gammas = np.linspace(0.25, 5, 20)
    tables = []
    for ax, adjust in zip(axes[:, 0], DIMENSIONS[::-1], strict=True):
        canvas(ax, "gamma", "Bias").set_title(f"Adjusting {adjust}", fontsize=10)
        for choice, alpha in birds:
            cell = {"adjust": adjust, "agent.choice": choice, "agent.alpha": alpha}
            studies = (protocol(PROTOCOL, cell | {"agent.gamma": gamma}) for gamma in gammas)
            table = pd.concat(map(theory.titration_bias, studies)).drop(columns="phase")
            label, width = f"{choice}, alpha = {alpha}", 2.5 if choice == "matching" else 1
            ax.plot(gammas, table["bias"], linewidth=width, label=label)
            tables.append(table.assign(adjust=adjust, choice=choice, alpha=alpha, gamma=gammas))
    axes[0, 0].legend(frameon=False, fontsize=8)
    return Result(pd.concat(tables), figure)


def figure_5(size: Size, seed: int) -> Result:
    return _by_standard(5, "arithmetic", True, size, seed)


def figure_6(size: Size, seed: int) -> Result:
    return _by_standard(6, "arithmetic", False, size, seed)


def figure_8(size: Size, seed: int) -> Result:
    return _by_standard(8, "symmetric", True, size, seed)


def figure_9(size: Size, seed: int) -> Result:
    return _by_standard(9, "symmetric", False, size, seed)


def figure_10(size: Size, seed: int) -> Result:
    return _by_standard(10, "asymmetric", True, size, seed)


def figure_11(size: Size, seed: int) -> Result:
    return _by_standard(11, "asymmetric", False, size, seed)


def _within_reach(step: Step, start: float, blocks: int) -> list[float]:
    values = {start}
    for _ in range(blocks):
        values |= {step.moved(value, up) for value in values for up in (True, False)}
    return sorted(values)


def figure_12(size: Size, seed: int) -> Result:
    figure, axes = panels(
        "Figure 12. Values within reach of 10, with steps of 0.5", 1, 2, sharey=True
    )
    tables = []
    steps = Step(rule="symmetric", size=0.5), Step(rule="asymmetric", size=0.5)
    for ax, step in zip(axes[0], steps, strict=True):
        rows = [(block, value) for block in range(1, 9) for value in _within_reach(step, 10, block)]
        table = pd.DataFrame(rows, columns=["block", "value"])
        canvas(ax, "Block", "Adjusting value").set_title(f"{step.rule.title()} steps", fontsize=10)
        ax.semilogy(table["block"], table["value"], "_", color=INK)
        ax.axhline(10, color=GREY, linestyle="--", linewidth=0.8)
        tables.append(table.assign(steps=step.rule))
    return Result(pd.concat(tables)[["steps", "block", "value"]], figure)


RESULTS = (
    *(figure_2, figure_3, figure_4, figure_5, figure_6),
    *(figure_8, figure_9, figure_10, figure_11, figure_12),
)
