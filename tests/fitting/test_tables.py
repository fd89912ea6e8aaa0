"""A table of trials gives the same fit however it is typed, or else is refused."""

from math import log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import chamber
from chamber import LEFT, RIGHT


class Repeater(chamber.Agent):
    """Repeats a rewarded key four times in five, so that the trials' order matters."""

    won: int = chamber.state(0)

    def weights(self, view, out):
        for key in chamber.each(view.available):
            out[key] = 4.0 if key == self.won else 1.0

    def learn(self, option, amount, delay):
        self.won = option if amount and option in (LEFT, RIGHT) else 0


def trials():
    rng, count = np.random.default_rng(1), 120
    columns = {
        "subject": "a",
        "session": np.arange(count) // 10 + 1,
        "trial": np.arange(count) % 10 + 1,
        "choice": rng.choice(["left", "right", None], count, p=[0.5, 0.4, 0.1]),
        "rewarded": rng.random(count) < 0.8,
        "forced": rng.random(count) < 0.2,
    }
    table = pd.DataFrame(columns)
    return table.assign(rewarded=table["rewarded"] & table["choice"].notna())


T = trials()


def fitted(table):
    return chamber.fit(table, Repeater, fixed={"lapse": 0})


@pytest.mark.parametrize(
    "table",
    [
        T,
        T.sample(frac=1, random_state=1),
        T.assign(session=T["session"].astype(str)),
        T.assign(session="Day " + T["session"].astype(str)).iloc[::-1],
        T.assign(choice=T["choice"].str[0].str.upper()),
        T.assign(choice=T["choice"].fillna("")),
        T.assign(choice=T["choice"].fillna("-")),
        T.assign(forced=np.where(T["forced"], "yes", "no")),
        T.assign(forced=np.where(T["forced"], 1, np.nan)),
        T.assign(subject=np.where(T["session"] > 6, "a ", "a")),
        T.rename(columns=str.title),
        pd.concat([T, T.assign(subject="b", choice=T["choice"].replace("right", "top"))]),
    ],
)
def test_the_likelihood_is_the_same_however_the_table_is_typed(table):
    won, expected = None, 0.0
    for choice, rewarded, forced in T.dropna()[["choice", "rewarded", "forced"]].to_numpy():
        if not forced:
            expected += log(0.5 if won is None else 0.8 if choice == won else 0.2)
        won = choice if rewarded else None
    scores = fitted(table).scores.set_index("subject")["log_likelihood"]
    assert scores["a"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (T.assign(trial=T["trial"] % 5), "comes twice"),
        (T.assign(trial=T["trial"].where(T["trial"] != 3)), "is not a whole number"),
        (T.assign(start=100 - 5 * T["trial"]), "starts before the trial that it follows"),
        (T.assign(delay=T["trial"].where(T["trial"] > 1)), "has a reward and no delay"),
        (T.assign(latency=1e300), "too long a start, latency or delay"),
        (T.assign(choice=[f"hole {n % 16}" for n in T.index], rewarded=1), "the first 15 keys"),
        (T.assign(choice=T["choice"].fillna("x")), "'x' is never rewarded"),
    ],
)
def test_an_ambiguous_table_is_refused(table, cause):
    with pytest.raises(chamber.InputError, match=cause):
        fitted(table)


def test_two_runs_with_one_subjects_name_are_not_shuffled_together():
    run = chamber.simulate("reversal-80-20", sessions=1, seed=1, engine="simpy")
    with pytest.raises(chamber.InputError, match="session 1: trial 1 comes twice"):
        fitted(pd.concat([run.trials, run.trials]))


@pytest.mark.parametrize(("given", "waited"), [(np.nan, 3), (5, 5)])
def test_omissions_count_as_waits_cut_short(given, waited):
    columns = {"choice": ["left", "right", None] * 20, "latency": [1, 3, given] * 20}
    table = pd.DataFrame({"subject": "a", "session": 1, "rewarded": 0} | columns)
    bird = chamber.fit(table, Repeater, fixed={"shortest_pause": 0}).bird()
    assert bird.peck_rate == pytest.approx(60 * 2 / (1 + 3 + waited))  # pecks over time waited


def test_an_interval_that_reaches_no_pause_is_one_sided():
    columns = {"choice": ["left", "right"] * 20, "rewarded": [1, 0] * 20, "latency": [2, 2.1] * 20}
    table = pd.DataFrame({"subject": "a", "session": 1} | columns)
    found = chamber.fit(table, Repeater, fixed={"shortest_pause": 0}).estimates
    pause = found.set_index("parameter").loc["pause_after_food"]
    assert (pause["estimate"], pause["low"]) == pytest.approx((0.1, 0))
    assert pause["status"] == "one-sided"


def test_a_rig_that_does_not_say_what_a_reward_is_is_refused(tmp_path):
    rig = tmp_path / "rig.toml"
    rig.write_text(
        '[data]\nlayout = "time.code"\narray = "A"\nunit = "10 ms"\n'
        'codes = { "120" = "peck left", "130" = "peck right" }'
    )
    run = chamber.simulate("reversal-80-20", sessions=1, seed=1, engine="simpy")
    with pytest.warns(UserWarning, match="left out"):
        files = chamber.convert(run, "medpc", tmp_path / "data", rig=rig)
    with pytest.raises(chamber.InputError, match="no code for rewards"):
        chamber.fit(files, Repeater, rig=rig)


class Greedy(Repeater):
    pull: float = chamber.state(1.0)

    def weights(self, view, out):
        out[LEFT], out[RIGHT] = self.pull, 1.0

    def learn(self, option, amount, delay):
        self.pull = 1 + amount


class Tiring(Repeater):
    def weights(self, view, out):
        out[LEFT], out[RIGHT] = 1 + view.now, 1.0


@pytest.mark.parametrize(
    ("agent", "lacking", "columns"),
    [
        (Greedy, "amounts", {"amount": 2.5}),
        (Tiring, "times", {"start": 10 * T["trial"], "latency": 1}),
    ],
)
def test_no_fit_rests_on_numbers_that_the_table_lacks(agent, lacking, columns):
    whole = T.assign(**columns)
    assert len(chamber.fit(whole, agent).scores) == 1
    for name in columns:
        for table in whole.drop(columns=name), whole.assign(**{name: whole[name][5:]}):
            with pytest.raises(chamber.InputError, match=f"{agent.__name__} depends on {lacking}"):
                chamber.fit(table, agent)


def test_a_pause_may_not_rest_on_amounts_that_the_table_lacks():
    class Sated(chamber.Agent):
        eaten: float = chamber.state(0.0)

        def learn(self, option, amount, delay):
            self.eaten = amount

        def pause(self, view, rng):
            return (1 + self.eaten) * rng.standard_exponential()

    table = T.assign(latency=np.random.default_rng(1).exponential(2, len(T)))
    with pytest.raises(chamber.InputError, match="Sated depends on amounts"):
        chamber.fit(table, Sated)


def test_an_agent_that_goes_by_shares_of_food_needs_no_amounts():
    table = T.drop(columns="forced")
    bare, full = (
        chamber.fit(each, "stay-switch").scores for each in (table, table.assign(amount=3))
    )
    assert bare["log_likelihood"][0] == pytest.approx(full["log_likelihood"][0])


CELLS = st.sampled_from([None, 0, 1, 2.5, -1, 1e9, 1e300, np.inf, "", "left", "top", "yes", True])


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 9), CELLS), max_size=3))
def test_a_damaged_table_is_fitted_or_refused(damage):
    table = T[:40].assign(start=10 * T["trial"], latency=1, amount=2, delay=0).astype(object)
    for row, column, cell in damage:
        table.iloc[row, column] = cell
    try:
        scores = fitted(table).scores
    except chamber.InputError:
        return
    assert (scores["log_likelihood"] >= scores["choices"] * log(1 / 6) - 1e-9).all()
