"""What the papers' equations predict for a protocol, with no simulation."""

from chamber.analysis.theory.concurrent_vi import vi_delta, vi_equilibria
from chamber.analysis.theory.ratio_invariance import delta, equilibria, w_from_mode
from chamber.analysis.theory.titration import (
    equivalence_point,
    titration_bias,
    titration_distribution,
)

__all__ = [
    "delta",
    "equilibria",
    "equivalence_point",
    "titration_bias",
    "titration_distribution",
    "vi_delta",
    "vi_equilibria",
    "w_from_mode",
]
