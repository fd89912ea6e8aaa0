"""Horner & Staddon's (1987) Appendix C: ratio invariance on concurrent VI VI.

A bird pecks J times a minute, a share s of them on the right. Schedules that arrange A and B
rewards a minute then pay a peck with p = A / (A + Js) on the right and q = B / (B + J(1 - s)) on
the left, and these go into Eq. 4.
"""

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
from chamber.config.errors import InputError
from chamber.core.tape import Floats
from chamber.procedures.built_in.concurrent import Concurrent
from chamber.protocols.protocol import ProtocolLike, settings_of


def vi_delta(
    protocol: ProtocolLike,
    s: ArrayLike,
    w: float,
    phase: str | None = None,
    peck_rate: float = 120.0,
) -> Floats:
    """Return the expected change in preference at each `s`, in units of a + b. `peck_rate` is J."""
    s = proportions(s)
    above, below = _as_fraction(protocol, w, phase, peck_rate)
    return np.asarray(above(s) / below(s))


def vi_equilibria(
    protocol: ProtocolLike, w: float, phase: str | None = None, peck_rate: float = 120.0
) -> pd.DataFrame:
    """Find each point `s` where preference stands still, and whether it is `stable`.

    Exclusive choice is listed where delta(s) holds the bird against that end.
    """
    above, below = _as_fraction(protocol, w, phase, peck_rate)
    return standstills(lambda s: np.asarray(above(s) / below(s)), real_roots(above))


def _as_fraction(
    protocol: ProtocolLike, w: float, phase: str | None, peck_rate: float
) -> tuple[Polynomial, Polynomial]:
    """Return delta(s) = s(p - w) - (1 - s)(q - w), as a cubic over a positive quadratic."""
    pair = settings_of(protocol, Concurrent, phase)
    if {pair.left.kind, pair.right.kind} - {"VI", "RI"}:
        raise InputError(f"Appendix C is about VI or RI, not {pair.left} and {pair.right}")
    if pair.changeover_delay or pair.scheduling != "independent":
        raise InputError('Appendix C needs changeover_delay = 0 and scheduling = "independent"')
    check_effect_ratio(w)
    if not 0 < peck_rate < np.inf:
        raise InputError(f"peck_rate is above 0, not {peck_rate}")
    s = Polynomial([0.0, 1.0])
    pecks_a_second = peck_rate / 60
    over_p = 1 + s * pecks_a_second * pair.right.mean
    over_q = 1 + (1 - s) * pecks_a_second * pair.left.mean
    return s * over_q - (1 - s) * over_p + w * (1 - 2 * s) * over_p * over_q, over_p * over_q
