"""A titration's adjusting value as a birth-death chain.

That holds for a last-sample bird and forced trials. The bird's own `utility` and `log_weight` give
the chances of the steps.
"""

import typing
from dataclasses import dataclass
from math import inf, nan

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, log_expit, logsumexp

from chamber.config.errors import InputError
from chamber.core.tape import Floats
from chamber.procedures.built_in.titration import Titration

_NEGLIGIBLE = 60.0
"""A state this many log units less likely than the likeliest ends a sum."""
_FAR = 1e100
"""From here on a geometric chain's tail is a geometric series."""
_MOST_STATES = 2_000_000


@typing.runtime_checkable
class Discounts(typing.Protocol):
    lapse: float

    def utility(self, amount: float, delay: float) -> float: ...
    def log_weight(self, value: float) -> float: ...


@dataclass
class LongRun:
    values: Floats
    probabilities: Floats
    mean: float


@dataclass
class Chain:
    titration: Titration
    bird: Discounts

    def utility(self, value: float) -> float:
        option = self.titration.adjusting
        if self.titration.adjust == "delay":
            return self.bird.utility(option.amount, value)
        return self.bird.utility(value, option.delay)

    @property
    def standard(self) -> float:
        return self.bird.utility(self.titration.standard.amount, self.titration.standard.delay)

    def true_point(self) -> float:
        def gap(log_value: float) -> float:
            return self.utility(np.exp(log_value).item()) - self.standard

        low, high = gap(-40), gap(40)
        if abs(low) <= 1e-14 * abs(self.standard) < abs(high):
            return 0.0
        return float(np.exp(brentq(gap, -40, 40, xtol=1e-14))) if low * high < 0 else nan

    def log_steps(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the log probabilities that a block at each value ends in a step up, and down."""
        standard = self.bird.log_weight(self.standard)
        weights = (self.bird.log_weight(self.utility(value)) for value in values.tolist())
        odds = np.array([0.0 if weight == standard else weight - standard for weight in weights])
        odds = np.clip(odds if self.titration.adjust == "delay" else -odds, -1e6, 1e6)
        if lapse := self.bird.lapse:
            chance = lapse / 2 + (1 - lapse) * np.exp(log_expit([odds, -odds]))
            odds = np.log(chance[0] / chance[1])
        return self._log_majority(odds), self._log_majority(-odds)

    def _log_majority(self, odds: Floats) -> Floats:
        """Return the log probability that most of a block's choices go one way, at log `odds`."""
        n = self.titration.blocks.choices
        k = np.arange(n // 2 + 1, n + 1)[:, None]
        ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        return np.asarray(
            logsumexp(ways + k * log_expit(odds) + (n - k) * log_expit(-odds), axis=0)
        )

    def grid(self, steps: int) -> tuple[Floats, bool, bool]:
        """Return the values within so many steps of the start, and whether each end is the last.

        An arithmetic grid runs up from the floor instead.
        """
        step = self.titration.step
        if step.rule == "arithmetic":  # once at the floor, the value keeps to a grid from there
            values = step.floor + step.size * np.arange(steps)
            low, high = step.floor, step.top
        else:
            powers = np.arange(-steps, steps + 1) * -np.log(step.size)
            values = self.titration.value * np.exp(np.clip(powers, -600, 600))
            low, high = max(step.floor, 1 / _FAR), min(step.top, _FAR)
        inside = (values >= low * (1 - 1e-12)) & (values <= high * (1 + 1e-12))
        return values[inside], step.rule == "arithmetic" or not inside[0], not inside[-1]

    def solve(self) -> LongRun:
        """Solve Eq. 13 and 33, widening the grid until what lies beyond it is negligible."""
        self._refuse_other_designs()
        steps = 256
        while True:
            values, at_bottom, at_top = self.grid(steps)
            up, down = self.log_steps(values)
            log_y = np.append(0, np.cumsum(up[:-1] - down[1:]))
            log_y -= log_y.max()
            spent = log_y + np.log1p(values) < -_NEGLIGIBLE
            if (at_bottom or spent[0]) and (at_top or spent[-1]):
                return self._with_tails(values, np.exp(log_y), up - down)
            if (steps := 4 * steps) > _MOST_STATES:
                raise InputError("the adjusting value wanders over too many steps; give a ceiling")

    def _with_tails(self, values: Floats, y: Floats, drift: Floats) -> LongRun:
        """Return the long-run distribution, allowing for tails beyond a geometric grid's ends.

        `y` is in proportion to each value's probability.
        """
        step = self.titration.step
        mass, moment = float(y.sum()), float(y @ values)
        if step.rule == "symmetric" and step.floor == 0 and values[0] * step.size < 1 / _FAR:
            if drift[0] <= 0:
                return LongRun(np.zeros(1), np.ones(1), 0.0)
            mass += y[0] / np.expm1(min(drift[0], 700))
        if step.rule == "symmetric" and step.ceiling is None and values[-1] / step.size > _FAR:
            if drift[-1] >= 0:
                return LongRun(np.full(1, inf), np.ones(1), inf)
            mass += y[-1] / np.expm1(min(-drift[-1], 700))
            decay = min(np.log(step.size) - drift[-1], 700)
            moment += y[-1] * values[-1] / np.expm1(decay) if decay > 0 else inf
        for end, bound in (0, step.floor), (-1, step.top):
            if 0 < bound < inf and y[end] > 1e-6 * mass and not np.isclose(values[end], bound):
                raise InputError(
                    f"the bound {bound:g} is often reached and lies between two steps, "
                    f"so that the theory does not hold; {values[end]:.10g} would do"
                )
        return LongRun(values, y / mass, float(moment / mass))

    def residual(self, long_run: LongRun, true: float) -> float:
        """Return the bias from values whose mirror image about `true` is out of bounds (Eq. 19)."""
        step, values = self.titration.step, long_run.values
        if not np.isclose(values, true, rtol=1e-9, atol=0).any():
            return nan
        mirror = 2 * true - values if step.rule == "arithmetic" else true**2 / values
        slack = 1e-9 * true
        unmatched = (mirror < step.floor - slack) | (mirror > step.top + slack)
        return float((values - true)[unmatched] @ long_run.probabilities[unmatched])

    def _refuse_other_designs(self) -> None:
        blocks = self.titration.blocks
        if self.titration.step.rule == "asymmetric" or blocks.rule != "mazur" or not blocks.forced:
            raise InputError(
                "the theory needs Mazur's blocks with forced trials, and arithmetic or symmetric "
                "steps; for other designs, simulate with chamber.sweep"
            )
        if (m := getattr(self.bird, "m", 1)) != 1:
            raise InputError(
                f"the theory is for a bird with m = 1, and one with m = {m:g} has another bias; "
                "set agent.m to 1, or simulate with chamber.sweep"
            )
