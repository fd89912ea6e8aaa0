"""Fits the settings that have only a few values, such as a choice rule, by trying each."""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import isnan, prod, sqrt
from typing import Any

from chamber.config.errors import InputError
from chamber.fitting.choices.fit import ChoiceFit
from chamber.fitting.estimates import NOT_NEEDED, Estimate, judged
from chamber.fitting.history.history import History
from chamber.fitting.models import Model

MOST_COMBINATIONS = 64


class BestFit:
    """The best fit among all the combinations of a model's `alternatives`.

    The agent's default is kept unless another beats it by AIC's price for a parameter. Intervals
    hold for every combination that fits about as well.
    """

    def __init__(
        self, model: Model, history: History, z: float, starts: int, joint: bool = False
    ) -> None:
        fits = [ChoiceFit(each, history, starts, joint) for each in _combinations(model)]
        self.fit = max(fits, key=lambda each: each.log_likelihood + (each is fits[0]))
        self.estimates = self.fit.estimates(z)
        self.leads: dict[str, float] = {}
        """For each setting that matters, give the log likelihood that its runner-up loses."""
        for name in model.alternatives:
            others = (each for each in fits if _value(each, name) != _value(self.fit, name))
            lead = min(
                (self.fit.log_likelihood - each.log_likelihood for each in others), default=0
            )
            if abs(lead) > 1e-6:
                self.leads[name] = lead
        self.fit.extra = len(self.leads)
        for other in fits:
            spare = z * z - 2 * max(0.0, self.fit.log_likelihood - other.log_likelihood)
            differs = any(_value(other, name) != _value(self.fit, name) for name in self.leads)
            if differs and spare > 0.01:
                self._widen(other.estimates(sqrt(spare)))

    def _widen(self, others: dict[str, Estimate]) -> None:
        for name, own in self.estimates.items():
            if not isnan(own.low + others[name].low):
                low, high = min(own.low, others[name].low), max(own.high, others[name].high)
                wider = judged(self.fit.model.free[name], own.estimate, low, high)
                self.estimates[name] = (
                    replace(own, high=high) if own.status == NOT_NEEDED else wider
                )


def _value(fit: ChoiceFit, name: str) -> Any:
    return getattr(fit.model.bird, name)


def _combinations(model: Model) -> list[Model]:
    """Make a model for each combination that the agent allows, with the default first."""
    if prod(map(len, model.alternatives.values())) > MOST_COMBINATIONS:
        raise InputError(
            f"{model.label}: {', '.join(model.alternatives)} have over {MOST_COMBINATIONS} "
            "combinations of values to try; fix some of them"
        )
    models = []
    for values in product(*model.alternatives.values()):
        with suppress(ValueError):
            bird = model.bird.fresh(**dict(zip(model.alternatives, values, strict=True)))
            models.append(replace(model, bird=bird))
    return models
