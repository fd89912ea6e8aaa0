"""What the theories of a preference s that moves by delta(s) have in common."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from chamber.config.errors import InputError
from chamber.core.tape import Floats


def proportions(s: ArrayLike) -> Floats:
    s = np.asarray(s, float)
    if not np.all((s >= 0) & (s <= 1)):
        raise InputError("s is a proportion, from 0 to 1")
    return s


def check_effect_ratio(w: float) -> None:
    if not 0 <= w <= 1:
        raise InputError(f"w is from 0 to 1, not {w}")


def real_roots(polynomial: Polynomial) -> list[float]:
    roots = np.asarray(polynomial.roots(), complex)
    return [round(root.real, 7) for root in roots.tolist() if abs(root.imag) < 1e-7]


def standstills(delta: Callable[[Floats], Floats], roots: Iterable[float]) -> pd.DataFrame:
    """List the `roots` from 0 to 1, and each end that holds the bird, as `s` and `stable`."""
    s = np.array(sorted({0.0, 1.0, *(root for root in roots if 0 <= root <= 1)}))
    between = np.sign(delta((s[:-1] + s[1:]) / 2).round(15))
    below, above = np.append(1, between), np.append(between, -1)
    stable = (below > 0) & (above < 0)
    inside = (s > 0) & (s < 1)
    still = (inside | (np.abs(delta(s)) < 1e-7)) & (below != 0) & (above != 0)
    return pd.DataFrame({"s": s[stable | still] + 0.0, "stable": stable[stable | still]})
