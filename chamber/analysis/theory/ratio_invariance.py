"""Horner & Staddon's (1987) Eq. 4: delta(s) = s[p(s) + q(s) - 2w] + w - q(s)."""

from itertools import pairwise
from math import nan

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from chamber.analysis.theory.preference import (
    check_effect_ratio,
    proportions,
    real_roots,
    standstills,
)
from chamber.core.ports import LEFT, RIGHT
from chamber.core.tape import Floats
from chamber.procedures.built_in.probabilistic_choice import ProbabilisticChoice
from chamber.protocols.protocol import ProtocolLike, settings_of


def delta(protocol: ProtocolLike, s: ArrayLike, w: float, phase: str | None = None) -> Floats:
    """Return the expected change in preference at each `s`, in units of a + b."""
    return _delta(settings_of(protocol, ProbabilisticChoice, phase), s, w)


def _delta(schedule: ProbabilisticChoice, s: ArrayLike, w: float) -> Floats:
    check_effect_ratio(w)
    s = proportions(s)
    p, q = (np.vectorize(schedule.payoff, otypes=[float])(key, s) for key in (RIGHT, LEFT))
    return np.asarray(s * (p + q - 2 * w) + w - q)


def equilibria(protocol: ProtocolLike, w: float, phase: str | None = None) -> pd.DataFrame:
    """Find each point `s` where preference stands still, and whether it is `stable`.

    Exclusive choice is listed where delta(s) holds the bird against that end. Where delta(s) is
    zero over a whole stretch, the theory predicts no point, and none is listed.
    """
    schedule = settings_of(protocol, ProbabilisticChoice, phase)
    knots = sorted({point[0] for point in schedule.left + schedule.right})
    roots = []
    for low, high in pairwise(knots):  # between knots, delta(s) is a parabola
        s = np.linspace(low, high, 3)
        parabola = Polynomial.fit(s, _delta(schedule, s, w), 2).trim(1e-13)
        roots += [root for root in real_roots(parabola) if low <= root <= high]
    return standstills(lambda s: _delta(schedule, s, w), roots)


def w_from_mode(protocol: ProtocolLike, s: float, phase: str | None = None) -> float:
    """Return the effect ratio that makes `s` an equilibrium: NaN at 0, 0.5 and 1, where many do."""
    at_zero = float(delta(protocol, s, 0.0, phase))
    return nan if s in (0, 0.5, 1) else at_zero / (2 * s - 1)
