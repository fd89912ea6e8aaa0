"""`chamber.fit`, its agent files, and its command."""

import shutil
from math import exp, inf, log
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import pytest
from pydantic import Field
from scipy.optimize import brentq
from scipy.stats import binom, chi2

import chamber
from chamber import LEFT, RIGHT
from chamber.fitting.as_met import as_met
from chamber.fitting.choices.search import Search
from chamber.fitting.estimates import judged
from chamber.fitting.parameters import parameters


def table(choices, rewarded=0, sessions=1, subject="a"):
    session = np.arange(len(choices)) * sessions // len(choices) + 1
    columns = {"subject": subject, "session": session, "choice": choices, "rewarded": rewarded}
    return pd.DataFrame(columns)


def row(found, parameter):
    return found.estimates.set_index("parameter").loc[parameter]


class Coin(chamber.Agent):
    right: chamber.Probability = 0.5

    def weights(self, view, out):
        out[LEFT], out[RIGHT] = 1 - self.right, self.right


COIN = table(["left"] * 7 + ["right"] * 3 + ["left"] * 23 + ["right"] * 7, sessions=2)


def test_a_coin_has_the_binomial_estimate_interval_and_criteria():
    def score(p, right=10, left=30):
        return right * log(p) + left * log(1 - p)

    def beyond(p):
        return score(0.25) - score(p) - chi2.ppf(0.9, 1) / 2

    found = chamber.fit(COIN, Coin, confidence=0.9)
    right, scores = row(found, "right"), found.comparison.iloc[0]
    assert right["estimate"] == pytest.approx(0.25, abs=1e-4)
    expected = brentq(beyond, 0.01, 0.25), brentq(beyond, 0.25, 0.9)
    assert (right["low"], right["high"]) == pytest.approx(expected, abs=1e-3)
    assert scores["aic"] == pytest.approx(2 - 2 * score(0.25))
    assert scores["bic"] == pytest.approx(log(40) - 2 * score(0.25))
    assert scores["guessing"] == pytest.approx(40 * log(0.5))
    held_out = score(7 / 20, 3, 17) + score(3 / 20, 7, 13)
    assert scores["held_out"] == pytest.approx(held_out, abs=0.01)


def test_a_long_history_has_the_same_fit_though_its_start_is_searched_first(monkeypatch):
    whole = row(chamber.fit(COIN, Coin), "right")[["estimate", "low", "high"]].tolist()
    monkeypatch.setattr("chamber.fitting.choices.fit.MANY", 15)
    staged = row(chamber.fit(COIN, Coin), "right")[["estimate", "low", "high"]].tolist()
    assert staged == pytest.approx([0.25, *whole[1:]], abs=1e-3)


def test_impossible_choices_become_lapses():
    found = chamber.fit(COIN, Coin, fixed={"right": 0})
    assert row(found, "lapse")["estimate"] == pytest.approx(0.5, abs=1e-3)  # half go right
    trials = chamber.simulate("reversal-80-20", found.bird(), seed=1, engine="simpy").trials
    assert binom(1000, 0.25).ppf(0.0005) <= (trials["choice"] == "right").sum()
    assert (trials["choice"] == "right").sum() <= binom(1000, 0.25).ppf(0.9995)


@pytest.mark.parametrize(("right", "rights", "kept"), [(0.01, 6, 1 / 9.8), (0.2, 30, 0)])
def test_rare_lapses_are_kept_on_less_evidence_than_frequent_ones(right, rights, kept):
    # The lapse rates that fit are 0.1 and 0.33. They add 5.9 and 2.8 to the log likelihood.
    data = table(["left"] * (100 - rights) + ["right"] * rights)
    lapse = row(chamber.fit(data, Coin, fixed={"right": right}), "lapse")
    assert lapse["estimate"] == pytest.approx(kept, abs=1e-3)
    assert lapse["low"] <= (rights / 100 - right) / (0.5 - right) <= lapse["high"]


def test_a_peak_that_only_a_profile_finds_is_the_one_reported():
    class Ridged(chamber.Agent):
        """Along a thin ridge, right's chance is 0.35 with few lapses, and 0.25 with many."""

        x: chamber.Probability = 0.0

        def weights(self, view, out):
            lean = np.interp(self.lapse, [0.1, 0.4], [0.15, 0.25])
            lean *= exp(-((100 * (self.x - self.lapse / 10)) ** 2))
            out[RIGHT] = max(0.5 - lean / max(1 - self.lapse, 0.1), 0)
            out[LEFT] = 1 - out[RIGHT]

    found = chamber.fit(table(["left"] * 225 + ["right"] * 75), Ridged, starts=1)
    best = 225 * log(0.75) + 75 * log(0.25)
    assert found.scores["log_likelihood"][0] == pytest.approx(best, abs=0.01)
    assert found.bird().lapse > 0.35


@pytest.mark.parametrize(
    ("found", "reported"),
    [
        ((0.5, 0.1, 0.9), (0.5, 0.1, 0.9, "estimated")),
        ((0.5, -0.1, 0.9), (0.5, 0, 0.9, "one-sided")),
        ((0.5, 0.1, inf), (0.5, 0.1, 1, "one-sided")),
        ((1.2, 0.8, 1.6), (1, 0.8, 1, "at a bound")),
        ((0.5, 0, inf), (0.5, 0, 1, "not identifiable")),
    ],
)
def test_a_status_follows_from_the_interval(found, reported):
    each = judged(parameters(Coin())["right"], *found)
    assert (each.estimate, each.low, each.high, each.status) == reported


def test_a_status_follows_an_interval_that_a_rival_rule_widens():
    class Ruled(Coin):
        rule: Literal["plain", "timid"] = "plain"

        def weights(self, view, out):
            """The timid rule comes nearest to the subject's 0.25 when `right` is 0."""
            out[RIGHT] = self.right if self.rule == "plain" else 0.3 + self.right / 2
            out[LEFT] = 1 - out[RIGHT]

    right = row(chamber.fit(COIN, Ruled, fixed={"lapse": 0}), "right")
    assert (right["low"], right["status"]) == (0, "one-sided")


def test_an_agent_file_says_where_each_item_of_a_list_comes_from(tmp_path):
    class Listed(chamber.Agent):
        odds: list[chamber.Probability] = [0.5, 0.5]

        def weights(self, view, out):
            out[LEFT], out[RIGHT] = 1 - self.odds[0], self.odds[0]

    chamber.fit(COIN, Listed).save(tmp_path)
    (line,) = (each for each in (tmp_path / "a.toml").read_text().splitlines() if "odds" in each)
    assert "# estimated; 95%" in line and line.endswith("| not estimated: no effect")


@pytest.mark.parametrize("kind", [int, bool])
def test_accuracy_is_compared_with_that_of_the_birds_guesses(kind):
    """Left is always correct. The subject chose it 3 times in 4, and the bird never would."""
    data = COIN.assign(correct=(COIN["choice"] == "left").astype(kind))
    data = pd.concat([data, COIN.assign(subject="unscored", correct=None)])
    table = chamber.fit(data, Coin, fixed={"right": 1, "lapse": 0}).statistics()
    accuracy = table.query("statistic == 'share correct'")[["subject", "real", "fitted"]]
    assert accuracy.to_numpy().tolist() == [["a", pytest.approx(0.75), 0]]


def test_accuracy_is_compared_with_that_of_simulated_birds_and_leaves_out_corrections():
    design = chamber.protocol("delayed-matching", {"correction": True, "end.trials": 100})
    run = chamber.simulate(design.for_any_agent(), Coin, sessions=1, seed=1)
    found = chamber.fit(run, Coin).statistics().set_index("statistic").loc["share correct"]
    assert found["real"] == pytest.approx(run.trials.query("correction == 0")["correct"].mean())
    assert found["fitted"] == pytest.approx(0.5, abs=3 * 0.5 / 500**0.5)  # 10 birds, 50 trials


def test_it_says_which_parameters_the_data_cannot_tell():
    class Muddled(chamber.Agent):
        a: float = 1.0
        b: float = 0.0
        unused: float = 1.0
        boost: Annotated[float, Field(ge=0, le=1)] = 0.5

        def weights(self, view, out):
            out[LEFT] = np.exp(np.clip(self.a + self.b, -9, 9))
            out[RIGHT] = 1 + 9 * self.boost

    found = chamber.fit(COIN, Muddled, fixed={"lapse": 0, "boost": 0})
    assert found.estimates["status"][:3].tolist() == [*["not identifiable"] * 2, "no effect"]
    assert found.scores["parameters"][0] == 2
    bounded = chamber.fit(COIN, Muddled, fixed={"lapse": 0, "a": 0, "b": 0})
    assert row(bounded, "boost")[["estimate", "status"]].tolist() == [0, "at a bound"]


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        (["left"] * 50, "all its 50 free choices were of one key, left"),
        (["left", "right"], "made 2"),
    ],
)
def test_too_little_data_is_said_plainly(choices, cause):
    found = chamber.fit(pd.concat([table(choices), COIN.assign(subject="b")]), Coin)
    assert cause in found.notes[0]
    assert found.estimates.query("subject == 'a'")["estimate"].isna().all()
    assert found.scores["subject"].tolist() == ["b"]
    with pytest.raises(chamber.InputError, match=cause):
        found.bird("a")


def test_a_fault_in_a_plug_in_is_shown_at_its_line():
    class Faulty(Coin):
        def learn(self, option, amount, delay):
            return 1 / amount

    with pytest.raises(chamber.PluginError, match="return 1 / amount"):
        chamber.fit(COIN, Faulty)


def test_a_side_preference_is_fitted_to_any_two_keys_but_not_to_three():
    fitted = chamber.fit(table([0, 1, 1, 1] * 20), "random", fixed={"lapse": 0})
    assert row(fitted, "start")["estimate"] == pytest.approx(0.75, abs=1e-3)
    with pytest.raises(chamber.InputError, match="between"):
        chamber.fit(table([0, 1, 2] * 20, rewarded=1), "random")


def test_a_jagged_likelihood_is_given_no_interval():
    class Stepped(Coin):
        def weights(self, view, out):
            right = round(8 * self.right) / 8
            out[LEFT], out[RIGHT] = 1 - right, right

    right = row(chamber.fit(COIN, Stepped, fixed={"lapse": 0}), "right")
    assert (round(8 * right["estimate"]), right["status"]) == (2, "rough, no interval")
    assert np.isnan(right["low"])


def test_the_level_top_of_a_smooth_likelihood_is_not_taken_for_a_step():
    free = [parameters(Coin())["right"]]
    search = Search(lambda values: -1e6 - 100 * (values["right"] - 0.5) ** 2, free, 1000)
    search.climb_from({"right": 0.5})
    search.explore(1)
    assert not search.jagged


def test_a_misspelt_setting_is_refused():
    with pytest.raises(chamber.InputError, match="did you mean 'right'"):
        chamber.fit(COIN, Coin, fixed={"rihgt": 0.2})


def test_intervals_cover_at_about_their_nominal_rate():
    """`benchmarks/intervals.py` does this for more birds and agents."""
    settings = {"rate": 0.3, "beta": 4, "peck_rate": 50, "pause_after_food": 2}
    bird, birds = chamber.agent("stimulus-response", **settings), 30
    run = chamber.simulate("reversal-80-20", bird, birds=birds, sessions=3, seed=1, engine="simpy")
    found = chamber.fit(run, "stimulus-response").estimates
    for parameter, true in settings.items():
        rows = found[found["parameter"] == parameter]
        assert ((rows["low"] <= true) & (true <= rows["high"])).sum() >= binom(birds, 0.95).ppf(
            0.001
        )
        assert (rows["high"] - rows["low"]).median() < true


def test_an_agent_with_its_own_pause_is_matched_to_the_pauses():
    class Waiter(chamber.Agent):
        patience: chamber.Positive = 1.0

        def pause(self, view, rng):
            return self.patience * rng.standard_exponential()

    run = chamber.simulate("variable-interval", Waiter(patience=4), sessions=1, seed=1)
    found = chamber.fit(run, Waiter)
    pecks = run.sessions["pecks"].sum()
    assert found.bird().patience == pytest.approx(4, rel=4 * (2 / pecks) ** 0.5)
    assert "there is no interval for patience" in found.notes[1]
    assert "never pecked while more than one key" in found.notes[0]


def test_the_command_fits_compares_plots_and_saves_a_bird_that_runs(cli, tmp_path):
    chamber.simulate("reversal-80-20", sessions=2, seed=1, out=tmp_path / "logs")
    arguments = "fit", "logs", "--agent=random", "--agent=stimulus-response", "--out=fitted"
    result = cli(*arguments)
    assert result.returncode == 0, result.stderr
    comparison = pd.read_csv(tmp_path / "fitted/comparison.csv").set_index("agent")
    assert comparison["best"].idxmax() == comparison["held_out"].idxmax() == "stimulus-response"
    assert (tmp_path / "fitted/bird-1.png").read_bytes().startswith(b"\x89PNG")

    estimates = pd.read_csv(tmp_path / "fitted/estimates.csv").set_index(["agent", "parameter"])
    (tmp_path / "next.toml").write_text('extends = "reversal-80-20"\nagent = "fitted/bird-1.toml"')
    bird = chamber.simulate(tmp_path / "next.toml", sessions=1).headers[0]["agent"]
    assert bird["beta"] == pytest.approx(estimates["estimate"]["stimulus-response", "beta"])
    assert "never overwritten" in cli(*arguments).stderr


def test_each_of_a_protocols_birds_is_simulated_as_it_was_run_but_for_a_yoked_one():
    phases = [{"name": "rich", "until": {"sessions": 3}}, {"name": "EXT", "extinction": True}]
    schedules = {"A": "VI 10 s", "B": "VI yoked to A"}
    birds = {name: {"settings": {"schedule": each}} for name, each in schedules.items()}
    table = {"procedure": "single-key", "end": {"time": 100}, "sessions": 1}
    table |= {"phases": phases, "birds": birds}
    run = chamber.simulate(table, chamber.Agent, seed=1)
    for protocol in None, table:
        with pytest.warns(UserWarning, match="B is not simulated: its food was yoked"):
            by = chamber.fit(run, chamber.Agent).statistics(protocol).groupby("subject")["by"]
        assert by.first().tolist() == ["simulation", "prediction"]
    met = as_met(chamber.protocol(table), "A", ["rich", "EXT", "EXT", "rich"]).phases
    assert [(each.extinction, each.until.sessions) for each in met] == [(0, 1), (1, 2), (0, 1)]


def test_an_agent_file_finds_its_plug_in_and_gives_way_to_settings(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import chamber\nclass Mine(chamber.Agent):\n    a: float = 1\n    b: float = 1\n"
    )
    (tmp_path / "bird.toml").write_text('name = "mine.py"\na = 2\nb = 3')
    bird = chamber.agent(tmp_path / "bird.toml", b=4)
    assert (bird.a, bird.b) == (2, 4)


def test_a_fitted_plug_in_moves_to_another_place_with_its_agent_file(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/mine.py").write_text(
        "import chamber\nclass Mine(chamber.SidePreference): ...\n"
    )
    chamber.fit(COIN, tmp_path / "lab/mine.py", fixed={"lapse": 0}).save(tmp_path / "lab/fits")
    shutil.move(tmp_path / "lab", tmp_path / "elsewhere")
    assert chamber.agent(tmp_path / "elsewhere/fits/a.toml").start == pytest.approx(0.25, abs=1e-3)


def test_an_agent_file_never_names_the_script_that_made_it(tmp_path):
    in_a_script = type("Coin", (Coin,), {"__module__": "__main__"})
    chamber.fit(COIN, in_a_script).save(tmp_path)
    with pytest.raises(chamber.InputError, match=r"FILE\.py"):
        chamber.agent(tmp_path / "a.toml")


def test_a_note_is_given_once_for_all_its_subjects():
    found = chamber.fit(pd.concat([COIN, COIN.assign(subject="b")]), Coin)
    assert [note.partition(": its timing")[0] for note in found.notes] == ["a, b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start = 0.2", "is no agent file"),
        ('name = "randon"', "name: unknown agent 'randon'"),
        ('name = "random"\nstart = 2', "start: 2 should be less"),
        ('name = "bird.toml"', "name: unknown agent"),
    ],
)
def test_a_bad_agent_file_is_named(tmp_path, text, cause):
    (tmp_path / "bird.toml").write_text(text)
    with pytest.raises(chamber.InputError, match=f"bird.toml: {cause}"):
        chamber.simulate("reversal-80-20", str(tmp_path / "bird.toml"))
