"""Steele-Feldman & Anderson's titration bias: Eq. 13, 19 and 33."""

import numpy as np
import pandas as pd

from chamber.analysis.theory.chain import Chain, Discounts
from chamber.config.errors import InputError
from chamber.procedures.built_in.titration import Titration
from chamber.protocols.protocol import ProtocolLike, protocol as load_protocol, settings_of
from chamber.simulation.study import AgentLike, flock


def equivalence_point(
    protocol: ProtocolLike, agent: AgentLike | None = None, phase: str | None = None
) -> float:
    """Return the adjusting value at which both options have the same utility, or NaN if none."""
    return Chain(settings_of(protocol, Titration, phase), _bird(protocol, agent)).true_point()


def titration_distribution(
    protocol: ProtocolLike, agent: AgentLike | None = None, phase: str | None = None
) -> pd.DataFrame:
    """Return each adjusting `value`'s long-run `probability` and chance to step `up` or `down`."""
    chain = Chain(settings_of(protocol, Titration, phase), _bird(protocol, agent))
    long_run = chain.solve()
    up, down = map(np.exp, chain.log_steps(long_run.values))
    return pd.DataFrame(
        {"value": long_run.values, "probability": long_run.probabilities, "up": up, "down": down}
    )


def titration_bias(protocol: ProtocolLike, agent: AgentLike | None = None) -> pd.DataFrame:
    """Return each phase's true point, its expected indifference point, and the bias between them.

    The `robust` part comes from values whose mirror image about the true point can also be reached,
    and the `residual` from the rest. They are NaN unless the true point lies on the grid of steps.
    An infinite mean is `inf`.
    """
    study, rows = load_protocol(protocol), []
    for phase in study.phases:
        chain = Chain(settings_of(study, Titration, phase.name), _bird(study, agent))
        true, long_run = chain.true_point(), chain.solve()
        bias, residual = long_run.mean - true, chain.residual(long_run, true)
        rows.append((phase.name, true, long_run.mean, bias, bias - residual, residual))
    columns = ["phase", "true_point", "indifference_point", "bias", "robust", "residual"]
    return pd.DataFrame(rows, columns=columns)


def _bird(protocol: ProtocolLike, agent: AgentLike | None) -> Discounts:
    bird = flock(load_protocol(protocol), agent, 1)[0]
    if not isinstance(bird, Discounts):
        cause = "needs the methods `utility` and `log_weight`, as `discounter` has"
        raise InputError(f"the titration theory {cause}; {type(bird).__name__} lacks them")
    return bird
