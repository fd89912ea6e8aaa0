"""Takes a titration's bias out of an indifference point, by inverting the simulation."""

from copy import deepcopy
from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from chamber import analysis, theory
from chamber.config.errors import InputError, near_miss
from chamber.core.tape import Floats
from chamber.fitting.parameters import parameters
from chamber.fitting.recovery.design import Design
from chamber.fitting.recovery.measures import IndifferencePoints
from chamber.protocols.protocol import protocol as load_protocol

REACH = 16
"""The discount rates that are simulated run from the bird's over this, to the bird's times this."""
RATES = 11
QUANTILES = (0.025, 0.5, 0.975)
FEWEST_REPLICATES = 39
"""With fewer, not even the most extreme birds mark off a 95% range."""


class Calibration:
    """The points that birds would show, if they differed from this one only in discount rate."""

    def __init__(self, design: Design, last: int, rate: str) -> None:
        protocol = design.protocol
        # This refuses, before any bird is run, a procedure or an agent that has no true point.
        theory.equivalence_point(protocol, design.bird, protocol.phases[0].name)
        if rate not in (known := parameters(design.bird)):
            raise InputError(f"the bird has no discount rate '{rate}'; {near_miss(rate, known)}")
        if not (own := getattr(design.bird, rate)) > 0:
            raise InputError(f"a correction needs a bird whose {rate} is above 0")
        if design.replicates < FEWEST_REPLICATES:
            raise InputError(f"a correction needs at least {FEWEST_REPLICATES} replicates")
        ends = max(own / REACH, known[rate].least), min(own * REACH, known[rate].upper)
        rates, fine = np.geomspace(*ends, RATES), np.linspace(0, RATES - 1, 100 * RATES)
        measure, column = IndifferencePoints(protocol, last), f"agent.{rate}"
        found = design.run(measure, measure.record, [{column: each} for each in rates.tolist()])
        birds = [design.bird.fresh(**{rate: each}) for each in rates.tolist()]
        self._curves: dict[str, Floats] = {}
        for phase, rows in found.groupby("phase"):
            name = measure.phases[str(phase)]
            true = np.array([theory.equivalence_point(protocol, each, name) for each in birds])
            shown = rows["estimate"].to_numpy(float).reshape(RATES, -1)
            steps = np.flatnonzero(~np.isnan(true + shown.sum(axis=1)))
            if len(steps) > 1:
                curves = [true[steps], *np.quantile(shown[steps], QUANTILES, 1, method="weibull")]
                inside = fine[(fine >= steps[0]) & (fine <= steps[-1])]
                self._curves[str(phase)] = PchipInterpolator(steps, curves, axis=1)(inside)

    def corrected(self, phases: pd.Series[str], observed: Floats) -> pd.DataFrame:
        rows = [self._invert(str(p), point) for p, point in zip(phases, observed, strict=True)]
        return pd.DataFrame(rows, phases.index, ["corrected", "low", "high", "status"])

    def _invert(self, phase: str, observed: float) -> tuple[float, float, float, str]:
        """Find the true point whose birds show `observed` as a median, and an interval."""
        if phase not in self._curves or np.isnan(observed):
            return nan, nan, nan, "no point"
        true, low, median, high = self._curves[phase]
        crossings = np.flatnonzero(np.diff(median > observed))
        if len(crossings):  # if there are several, the least correction
            best = true[crossings[np.abs(true[crossings] - observed).argmin()]]
        else:
            best = true[np.abs(median - observed).argmin()]
        could = (low <= observed) & (observed <= high)
        could[crossings] = True
        if not could.any():
            return best, nan, nan, "unlike any simulated bird"
        status = "interval may be wider" if could[0] or could[-1] else "corrected"
        return best, true[could].min(), true[could].max(), status


def mazur_corrected(design: Design, last: int, points: pd.DataFrame) -> pd.Series[float]:
    """Divide each `estimate` by the ratio that its bird shows with two standard rewards."""
    table = deepcopy(design.protocol.resolved)
    standards = {}
    for phase in table["phases"]:
        settings = phase["settings"]
        other = "amount" if settings["adjust"] == "delay" else "delay"
        settings["adjusting"][other] = settings["standard"][other]
        standards[phase["name"]] = settings["standard"][settings["adjust"]]
    control = replace(design, protocol=load_protocol(table), seed=design.seed + 1)
    measure = IndifferencePoints(control.protocol, last)
    identical = control.run(measure, measure.record)
    corrected = pd.Series(nan, points.index)
    for name, as_written in measure.phases.items():
        if (standard := standards[as_written]) > 0:
            own = points[points["phase"] == name]
            both = [own.assign(phase=""), identical[identical["phase"] == name]]
            pairs = pd.concat(both).rename(columns={"replicate": "subject"})
            found = analysis.ratio_correction(pairs.reset_index(), name, standard, "estimate")
            corrected[own.index] = found["corrected"].to_numpy()[: len(own)]
    return corrected
