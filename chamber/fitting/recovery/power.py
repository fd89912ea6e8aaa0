"""The chance that two groups of birds are told apart."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import nan, sqrt
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from chamber.config.errors import InputError
from chamber.config.validation import dotted, validated
from chamber.core.tape import Floats
from chamber.fitting.parameters import parameters
from chamber.fitting.recovery.design import Design
from chamber.fitting.recovery.measures import KEYS, Measure
from chamber.simulation.study import whole_number

EXPERIMENTS = 4000
LEVEL = 0.05
GROUP_SIZES = 4, 8, 16
LARGEST_GROUP = 1000
FEWEST_REPLICATES = 30
"""Fewer do not show how widely birds scatter, and the power would come out too high."""


def check_power(
    replicates: int, effect: Mapping[str, Any], birds: Sequence[int], variation: float
) -> None:
    """Refuse a question that has no answer, before any bird is run."""
    for size in birds:
        whole_number("birds", size, 2, LARGEST_GROUP)
    if not effect:
        raise InputError('give an effect, such as {"agent.alpha": 1.5}')
    if replicates < FEWEST_REPLICATES:
        raise InputError(f"power needs at least {FEWEST_REPLICATES} replicates")
    if not 0 <= variation <= 2:
        raise InputError(f"variation is from 0 to 2, such as 0.3, not {variation}")


def power_table(
    design: Design,
    measure: Measure,
    effect: Mapping[str, Any],
    birds: Sequence[int],
    sessions: Sequence[int | None],
    variation: float,
) -> pd.DataFrame:
    check_power(design.replicates, effect, birds, variation)
    # One seed for both, so that less of their difference is luck. Experiments draw from each apart.
    groups = design, _treated(design, effect)
    varying = [name for name in parameters(design.bird) if variation and f"agent.{name}" in effect]
    if variation and not varying:
        raise InputError(
            "birds vary in the agent's settings that the effect names: add one at its own value, "
            "such as agent.alpha=1"
        )
    rng, rows = np.random.default_rng(design.seed), []
    for count in sessions:
        length = {} if count is None else {"sessions": count}
        control, treated = (_group(g, measure, length, varying, variation, rng) for g in groups)
        for key, a in control.items():
            b = treated.get(key, np.empty(0))
            for size in birds:
                rows.append((*key, str(count or "as written"), size, *welch_power(a, b, size, rng)))
    columns = [*KEYS, "sessions", "birds", "difference", "power", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def _treated(design: Design, effect: Mapping[str, Any]) -> Design:
    own = {n.removeprefix("agent."): v for n, v in effect.items() if n.startswith("agent.")}
    others = {n: v for n, v in effect.items() if not n.startswith("agent.")}
    table = design.bird.as_table() | own
    bird = validated(type(design.bird), table, lambda at: f"effect: {dotted(('agent', *at))}")
    return replace(design, protocol=design.protocol.changed(others), bird=bird)


def _group(
    design: Design,
    measure: Measure,
    length: dict[str, int],
    varying: list[str],
    variation: float,
    rng: np.random.Generator,
) -> dict[Any, Floats]:
    """Estimate each measure for birds that differ log-normally in the `varying` settings."""
    measure = replace(measure, protocol=design.protocol)
    if varying:
        # Evenly spaced quantiles, so that the two groups differ by the effect and not by luck.
        quantiles = ndtri((np.arange(design.replicates) + 0.5) / design.replicates)
        factors = np.exp(variation * quantiles)
        cells: list[dict[str, Any]] = [dict(length) for _ in factors]
        for name in varying:
            bounds = parameters(design.bird)[name]
            values = getattr(design.bird, name) * rng.permutation(factors)
            if not (bounds.least <= values.min() < values.max() <= bounds.most):
                raise InputError(f"a variation of {variation:g} does not suit agent.{name}'s range")
            for cell, value in zip(cells, values.tolist(), strict=True):
                cell[f"agent.{name}"] = value
        found = design.run(measure, measure.record, cells, replicates=1)
    else:
        found = design.run(measure, measure.record, [length])
    return {key: own.to_numpy(float) for key, own in found.groupby(KEYS, sort=False)["estimate"]}


def welch_power(a: Floats, b: Floats, size: int, rng: np.random.Generator) -> list[float]:
    """Find the groups' difference, and the power at it and at the ends of its 95% interval."""
    known = [group[~np.isnan(group)] for group in (a, b)]
    if min(map(len, known)) < 2:
        return [nan] * 4
    difference = float(known[1].mean() - known[0].mean())
    margin = 1.96 * sqrt(sum(group.var(ddof=1) / len(group) for group in known))
    (mean_a, error_a, count_a), (mean_b, error_b, count_b) = (_drawn(g, size, rng) for g in (a, b))
    error, powers = error_a + error_b, []
    with np.errstate(divide="ignore", invalid="ignore"):  # an experiment with no test finds nothing
        freedom = error**2 / (error_a**2 / (count_a - 1) + error_b**2 / (count_b - 1))
        freedom = np.where(error == 0, 1, freedom)
        for shift in 0, -min(margin, abs(difference)), margin:
            gap = mean_b - mean_a + shift * (1 if difference >= 0 else -1)
            p = 2 * stdtr(freedom, -np.abs(gap) / np.sqrt(error))
            powers.append(float(np.mean(p < LEVEL)))
    return [difference, powers[0], min(powers), max(powers)]


def _drawn(group: Floats, size: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """Draw experiments, and give each one's mean, that mean's variance, and its size."""
    birds = pd.DataFrame(rng.choice(group, (EXPERIMENTS, size)))
    count = np.asarray(birds.count(axis=1), float)
    return birds.mean(axis=1).to_numpy(), birds.var(axis=1).to_numpy() / np.maximum(count, 1), count
