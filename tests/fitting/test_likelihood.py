"""The likelihood is the agent's own code, over just what the live bird met."""

from math import exp, log

import numpy as np
import pandas as pd
import pytest

import chamber
from chamber import LEFT, RIGHT
from chamber.fitting.choices.likelihood import Likelihood
from chamber.fitting.history.history import histories
from chamber.fitting.parameters import parameters
from chamber.protocols.agents import agent_class

VIEW = [
    "available",
    "lit",
    "feeding",
    "just_fed",
    "last_choice",
    "now",
    "since_change",
    "since_peck",
    "since_food",
]
told = []


class Diarist(chamber.Agent):
    def note(self, call, view, *more):
        colours = [view.colour(port) for port in chamber.each(view.lit)]
        told.append((call, *more, colours, *(getattr(view, name) for name in VIEW)))

    def weights(self, view, out):
        self.note("weights", view)
        super().weights(view, out)

    def notice(self, view):
        self.note("notice", view)

    def pecked(self, view, key):
        self.note("pecked", view, key)

    def learn(self, option, amount, delay):
        told.append(("learn", option, amount, delay))


def log_likelihood(bird, data, compiled=False):
    (history,) = histories(data, compiled)
    return Likelihood(bird, history, [])({}).sum()


def in_python(name, **settings):
    """A subclass does not inherit `compiled`."""
    return type("Plain", (agent_class(name),), {})(**settings)


@pytest.mark.parametrize(
    "protocol",
    [
        "horner-staddon-1987-exp1",
        "mazur-adjusting-delay",
        "concurrent-chains-fi",
        "delayed-matching",
        "peak-fi-30",
    ],
)
def test_a_replayed_bird_is_told_just_what_the_live_one_was(protocol):
    short = chamber.protocol(protocol, {"end.time": 400})
    told.clear()
    run = chamber.simulate(short, Diarist(), sessions=2, seed=1, engine="simpy")
    live = told.copy()
    (history,) = histories(run, compiled=False)
    likelihood = Likelihood(Diarist(), history, [])
    told.clear()
    likelihood({})
    assert len(live) > 30
    assert told == live


@pytest.fixture(scope="module")
def reversal():
    return chamber.simulate("reversal-80-20", sessions=2, seed=1, engine="simpy")


def test_it_is_the_textbook_delta_rule_and_softmax(reversal):
    values, expected = {"left": 0.5, "right": 0.5}, 0.0
    for choice, rewarded in reversal.trials[["choice", "rewarded"]].itertuples(index=False):
        chance = exp(4 * values[choice]) / sum(exp(4 * value) for value in values.values())
        expected += log(0.9 * chance + 0.05)
        values[choice] += 0.3 * (rewarded - values[choice])
    settings = {"rate": 0.3, "beta": 4, "lapse": 0.1}
    compiled = chamber.agent("stimulus-response", **settings)
    plain = in_python("stimulus-response", **settings)
    assert log_likelihood(plain, reversal) == pytest.approx(expected, rel=1e-12)
    assert log_likelihood(plain, reversal.trials) == pytest.approx(expected, rel=1e-12)
    assert log_likelihood(compiled, reversal, compiled=True) == log_likelihood(plain, reversal)


def test_compiled_code_starts_afresh_for_each_guess(reversal):
    bird = chamber.agent("bush-mosteller")
    (history,) = histories(reversal, compiled=True)
    free = list(parameters(bird).values())
    fast, plain = (Likelihood(b, history, free) for b in (bird, in_python("bush-mosteller")))
    for start, rate in np.random.default_rng(1).choice([0.2, 0.7], (8, 2)).tolist():
        values = {"start": start, "reward_rate": rate}
        assert fast(values).tolist() == plain(values).tolist()


def test_forced_trials_teach_but_are_not_scored():
    trials = pd.DataFrame(
        {"subject": "a", "session": 1, "choice": "left", "rewarded": 1, "forced": [True, False]}
    )
    bird = in_python("win-stay-lose-shift", stay_after_win=0.9)
    assert log_likelihood(bird, trials) == pytest.approx(log(0.9))


def test_a_table_gives_the_amounts_and_delays_that_its_events_did():
    run = chamber.simulate("steele-feldman-anderson", sessions=2, seed=1, engine="simpy")
    bird = in_python("discounter", alpha=0.4, gamma=0.5)
    assert log_likelihood(bird, run.trials) == pytest.approx(log_likelihood(bird, run), rel=1e-12)


def test_pecks_on_dark_keys_are_not_scored():
    class Anywhere(chamber.Agent):
        pecks_dark_keys = True

        def weights(self, view, out):
            out[chamber.TOP], out[LEFT], out[RIGHT] = 4.0, 1.0, 3.0

    trials = pd.DataFrame({"subject": "a", "session": 1, "choice": ["left"], "rewarded": 0})
    assert log_likelihood(Anywhere(), trials) == pytest.approx(log(1 / 4))


@pytest.mark.parametrize(
    ("protocol", "cause"),
    [("concurrent-vi-vi", "many pecks each"), ("mazur-adjusting-delay", "swap sides")],
)
def test_a_table_that_hides_what_the_bird_met_is_refused(protocol, cause):
    run = chamber.simulate(protocol, sessions=1, seed=1, engine="simpy", record="trials")
    with pytest.raises(chamber.InputError, match=cause):
        chamber.fit(run, "random")
