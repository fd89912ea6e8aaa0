"""The pigeon's likelihood is that of its own draws, and a fit gives back its settings."""

import numpy as np
import pytest
from scipy.stats import kstest

import chamber
from chamber import each
from chamber.fitting.choices.likelihood import Likelihood
from chamber.fitting.history.history import histories
from chamber.fitting.pigeon.cues import record_of
from chamber.fitting.pigeon.drift import Wandering
from chamber.fitting.pigeon.freedom import PACE_STEP, numbers_of, pace
from chamber.fitting.pigeon.likelihood import SIZE, choices_in, keys_in, waits_of
from chamber.pigeon.acts import ACTS, CUED, QUICK, RHYTHM, SLOW, SLOWING, TEMPO
from chamber.protocols.agents import agent_class

Plain = type("Plain", (agent_class("pigeon"),), {})
"""A subclass is not compiled, which for so few pecks is quicker."""
STEADY = Plain(varies=[], drift=0)


def simulate(protocol, bird, sessions, **changes):
    design = chamber.protocol(protocol, changes).for_any_agent()
    return chamber.simulate(design, bird, sessions=sessions, seed=1, engine="simpy")


def test_its_pecks_come_with_the_chances_that_it_states():
    places, surprises = [], []

    class Watched(Plain):
        def pecked(self, view, key):
            wait = min(view.since_peck, view.since_change)
            places.append(self.pecks_after(view, key, wait) / self.pecks_after(view, key, 0))
            first = each(view.available)[0]
            surprises.append((key == first) - self.pecks_after(view, first, 0))
            super().pecked(view, key)

    simulate("concurrent-vi-vi", Watched(), 2, **{"chamber.resolution": 0.001})
    assert kstest(places, "uniform").pvalue > 0.01
    assert abs(np.mean(surprises)) < 3 * np.std(surprises) / len(surprises) ** 0.5


@pytest.mark.parametrize("protocol", ["concurrent-vi-vi", "peak-fi-30", "delayed-matching"])
def test_the_fits_likelihood_is_the_agents_own_and_has_the_slopes_that_it_says(protocol):
    (history,) = histories(simulate(protocol, STEADY, 1, **{"end.time": 1200}), compiled=False)
    record, numbers = record_of(STEADY, history), numbers_of(STEADY)
    record.kind[0] = 3  # the fit leaves out a session's first wait
    record.kind[-1] = record.kind[-1] if record.pecked[-1] else -1
    batches = keys_in(record, choices_in(record)) + waits_of(record)

    def total(numbers):
        return [sum(parts) for parts in zip(*(b.total(numbers) for b in batches), strict=True)]

    own = Likelihood(STEADY, history, [], joint=True)({}).sum()
    assert total(numbers)[0] == pytest.approx(own, rel=1e-3)
    elsewhere, step = np.random.default_rng(1).normal(0, [[0.05], [1e-3]], (2, SIZE))
    ahead, (_, slopes), behind = (total(numbers + elsewhere + way * step) for way in (1, 0, -1))
    assert ahead[0] - behind[0] == pytest.approx(2 * slopes @ step, rel=0.02)


@pytest.mark.parametrize(
    ("protocol", "end", "truth"),
    [
        # On unequal schedules a bias could not be told from a lasting taste for the richer key.
        (
            "concurrent-vi-vi",
            {"end.rewards": 25, "right": "VI 60 s"},
            {"peck_rate": 50, "bias": 0.6},
        ),
        ("fixed-interval", {"end.rewards": 10}, {"peck_rate": 130, "weber": 0.12}),
        ("mazur-adjusting-delay", {}, {"discounting": 0.3}),
    ],
)
def test_a_fit_finds_the_settings_of_two_keys_one_key_and_trials(protocol, end, truth):
    found = chamber.fit(simulate(protocol, Plain(varies=[], **truth), 8, **end), Plain)
    estimates = found.estimates.set_index("parameter")
    for name, value in truth.items():
        low, high = estimates.loc[name, ["low", "high"]]
        assert low < value < high and not low < getattr(STEADY, name) < high, name
    assert found.bird().varies == []


def test_a_pace_is_the_median_wait_whichever_act_makes_it():
    """A rat's 40 s after food could as well be put down to its quick act or to its slow one."""
    (history,) = histories(simulate("variable-interval", STEADY, 1, **{"end.time": 300}), False)
    record, rare, paces = record_of(STEADY, history), [1e-6, 1.0, 0.2], []
    for act, length in (QUICK, 1.0), (QUICK, 40.0), (SLOW, 40.0):
        table = [[1.0, length, 0.2] if each == act else rare for each in range(ACTS)]
        bird = STEADY.fresh(food_acts=table, pause_after_food=1, if_waiting_pays=[0.0] * CUED)
        paces.append(pace("pause_after_food", numbers_of(bird)[None], record)[0])
    assert np.exp(PACE_STEP * np.array(paces)) == pytest.approx([1, 40, 40], rel=1e-3)


def test_a_slow_subjects_waits_are_not_taken_for_rests():
    bird = Plain(varies=[], peck_rate=12, pause_after_food=20)
    found = chamber.fit(simulate("variable-interval", bird, 4), Plain).bird()
    assert (found.peck_rate, found.pause_after_food) == pytest.approx((12, 20), rel=0.3)


def test_one_days_interval_allows_for_the_days_that_were_not_seen():
    """With thrice the usual drift, the log of its rhythm differs between days by an SD of 0.09."""
    run = simulate("variable-interval", STEADY, 1, **{"end.time": 900})
    found = chamber.fit(run, Plain, fixed={"drift": 3}).estimates.set_index("parameter")
    assert np.log(found.high / found.estimate)["peck_rate"] > 1.96 * 0.09 * 0.8


def test_what_one_session_on_one_key_cannot_show_is_not_called_estimated(tmp_path):
    run = simulate("variable-interval", STEADY, 1, **{"end.time": 300})
    chamber.fit(run, Plain).save(tmp_path)
    lines = (tmp_path / "bird-1.toml").read_text().splitlines()
    origins = {line.split()[0]: line.rpartition("# ")[2] for line in lines}
    assert origins["stay_acts"] == "estimated"
    for name in "move_acts", "after_changeover", "if_changing_pays", "between_days", "day_to_day":
        assert origins[name].startswith("not estimated"), name


def test_a_prior_is_not_passed_off_as_evidence():
    """An interval between trials leaves no `pulse` to see, though the prior's is 3 with SD 1."""
    run = simulate("delayed-matching", STEADY, 1)
    assert chamber.fit(run, Plain).estimates.set_index("parameter").low["pulse"] < 0


def test_a_pause_that_was_hardly_seen_is_not_identifiable():
    run = simulate("fixed-interval", STEADY, 1, **{"end.rewards": 2})
    pause = chamber.fit(run, Plain).estimates.set_index("parameter").loc["pause_after_food"]
    assert pause[["low", "high", "status"]].tolist() == [0, np.inf, "not identifiable"]


def test_a_fit_tells_a_steady_bird_from_one_that_drifts():
    def drift_found(drift):
        run = simulate("variable-interval", Plain(varies=[], drift=drift), 8, **{"end.time": 900})
        return sizes(chamber.fit(run, Plain).bird())

    def sizes(bird):
        """Return its drift in the common acts' tendencies, which two hours on one key can show."""
        drift, common = Wandering.of(bird), [SLOWING, RHYTHM, TEMPO]
        return np.sqrt([np.diag(drift.between_days)[common], np.diag(drift.within_days)[common]])

    found, true = drift_found(2.0), sizes(Plain(drift=2.0))
    assert np.all(found > 1.5 * drift_found(0.0))
    assert np.all((true / 2 < found) & (found < 2 * true))


@pytest.mark.parametrize("delay", [0, 4])
def test_the_pause_after_a_pellet_that_takes_no_time_runs_from_the_pellet(delay, tmp_path):
    """A rig logs runs of ten pecks, each of which brings food that is followed by about 10 s."""
    waits = np.random.default_rng(1).lognormal(np.log([10] + [0.5] * 9), 0.2, (60, 10))
    waits[:, 0] += delay
    times = waits.cumsum().round(2)
    rows = [f"{t},1\n" + f"{t + delay:.2f},2\n" * (n % 10 == 9) for n, t in enumerate(times)]
    (tmp_path / "rat.csv").write_text("time,code\n" + "".join(rows))
    (tmp_path / "rig.toml").write_text('[data.codes]\n1 = "peck top"\n2 = "reward"')
    run = chamber.read(tmp_path / "rat.csv", rig=tmp_path / "rig.toml")
    table = chamber.fit(run, Plain).statistics().set_index("statistic")
    pause = table.loc["median wait after food (s)"]
    assert pause["real"] == pytest.approx(np.median(waits[1:, 0]) - delay, abs=0.01)
    assert pause["fitted"] == pytest.approx(10, rel=0.25)
    assert chamber.fit(run, chamber.Agent).bird().pause_after_food == pytest.approx(9, rel=0.15)


def test_every_choice_is_scored_even_if_it_was_made_during_food(tmp_path):
    """Half of these random choices come while the hopper is up, with keys that stay on."""
    keys = np.random.default_rng(1).integers(1, 3, 400)
    food = {4: "3", 9: "4"}
    rows = [
        f"{n + 1},{key}\n" + f"{n + 1},{food.get(n % 10)}\n" * (n % 5 == 4)
        for n, key in enumerate(keys)
    ]
    (tmp_path / "bird.csv").write_text("time,code\n" + "".join(rows))
    codes = '1 = "peck left"\n2 = "peck right"\n3 = "reward"\n4 = "reward_end"'
    (tmp_path / "rig.toml").write_text(f"[data.codes]\n{codes}")
    scores = chamber.fit(tmp_path / "bird.csv", Plain, rig=tmp_path / "rig.toml").scores
    assert scores.log_likelihood[0] == pytest.approx(400 * np.log(0.5), rel=0.1)


def test_a_table_with_no_times_gives_choices_and_says_what_was_assumed():
    trials = simulate("reversal-80-20", Plain(varies=[], bias=1.0), 6).trials
    fixed = {"pulse": 0, "sample_memory": 10}
    found = chamber.fit(trials[["subject", "session", "choice", "rewarded"]], Plain, fixed=fixed)
    estimates = found.estimates.set_index("parameter")
    assert estimates.low["bias"] > 0 and estimates.status["peck_rate"] == "no data"
    assert found.bird().pulse == 0 and "a second apart" in " ".join(found.notes)
    assert found.comparison.held_out[0] > found.comparison.guessing[0]


def test_a_real_pigeons_statistics_are_those_of_the_labs_own_decoding(rig_data, request):
    rig = request.config.rootpath / "benchmarks" / "jape.toml"
    found = chamber.fit(rig_data / "jape_p138_s129_japede", Plain, rig=rig, fixed={"drift": 0})
    table = found.statistics().set_index("statistic")
    # 1,225 pecks, of which 58% were on the left, in an hour that had 120 feeds of 2.5 s.
    assert table.real["pecks a minute of key time"] == pytest.approx(1225 / 55, rel=0.02)
    assert table.real["share of right"] == pytest.approx(0.42, abs=0.01)
    for name in "pecks a minute of key time", "IRT, 50th percentile (s)", "changeovers otherwise":
        assert table.fitted[name] == pytest.approx(table.real[name], rel=0.15)
