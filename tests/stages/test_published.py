"""More published designs, which `stages` was not built around, judged from their logs."""

from pathlib import Path

import numpy as np
from pytest import approx
from stages.watcher import in_rounds, sessions, since

import chamber


def simulate(name, **bird):
    file = Path(__file__).parent / "published" / f"{name}.toml"
    return chamber.simulate(file, chamber.agent("random", **bird), seed=1, engine="simpy")


def test_variability():
    (trials,) = sessions(simulate("variability", start=0.85))
    sequences = [[peck.key for peck in trial.pecks] for trial in trials]
    for index, (trial, sequence) in enumerate(zip(trials, sequences, strict=True)):
        is_new = sequence not in sequences[max(index - 5, 0) : index]
        assert len(sequence) == 8 and len(trial.food) == trial.noted["varied"] == is_new
    assert {trial.noted["varied"] for trial in trials} == {0, 1}


def test_commitment():
    (trials,), outcomes = sessions(simulate("commitment")), set()
    for trial in trials:
        *_, deciding, last = trial.pecks
        assert len(trial.pecks) == 26 and trial.noted["choice"] == deciding.key
        assert since(deciding.time, trial.lit("left")[-1].on) == 4
        (meal,) = trial.food
        outcomes.add((deciding.key, len(last.lit), since(last.time, meal.on), meal.seconds))
    assert outcomes == {("left", 1, 4, 4), ("right", 2, 4, 4), ("right", 2, 0, 2)}


def test_monty_hall():
    (trials,) = sessions(simulate("monty-hall"))
    for trial in trials:
        first, second = trial.pecks
        assert len(second.lit) == 2 and {first.key, trial.noted["prize"]} <= second.lit.keys()
        assert second.fed == (second.key == trial.noted["prize"])
        assert trial.noted["switched"] == (first.key != second.key)
    switching_wins = [trial.noted["switched"] == len(trial.food) for trial in trials]
    assert np.mean(switching_wins) == approx(2 / 3, abs=3 * np.sqrt(2 / 9 / 100))


def test_peak_with_gaps():
    (trials,), kinds = sessions(simulate("peak-with-gaps", peck_rate=20)), []
    for trial in trials:
        lit = [(since(trial.start, each.on), each.seconds) for each in trial.lit("top")]
        kinds.append("fed" if trial.food else "probe" if len(lit) == 1 else "gap")
        late = [since(trial.start, p.time) for p in trial.pecks if since(trial.start, p.time) >= 30]
        expected = {"fed": [(0, late[0])], "probe": [(0, 90)], "gap": [(0, 9), (18, 72)]}
        assert lit == expected[kinds[-1]] and trial.noted["kind"] == kinds[-1]
    assert in_rounds(kinds, ["fed"] * 6 + ["probe", "gap"])


def test_work_ethic():
    training, test = sessions(simulate("work-ethic"))
    for trial in training:
        *work, choice = trial.pecks
        assert set(choice.lit.values()) == {1: {"red", "yellow"}, 20: {"green", "blue"}}[len(work)]
        assert choice.fed == (choice.colour in ("red", "green"))
    for trial in test:
        assert trial.noted["chose_hard"] == (trial.pecks[-1].colour == "green")
    assert np.mean([len(trial.food) for trial in test]) == approx(0.5, abs=3 * np.sqrt(0.25 / 96))


def test_unsignalled_delay_with_a_yoked_bird():
    events = simulate("unsignalled-delay").events
    leader, yoked = (events[events["subject"] == name] for name in ("P1", "P2"))
    fed, pecks = (leader["time"][leader["event"] == kind] for kind in ("reward", "peck"))
    assert len(fed) > 20 and set((fed - 3).round(2)) <= set(pecks)
    assert yoked["time"][yoked["event"] == "reward"].tolist() == fed.tolist()
