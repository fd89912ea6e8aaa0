"""Each built-in `stages` protocol does what its title says, judged from its log alone."""

from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from stages.watcher import in_rounds, into_visit, sessions, since

import chamber
from chamber.protocols.layers import built_in_protocols


def watch(name, rate=60, count=1, right=0.5, phase=None, **changes):
    """All the trials of a bird that pecks at random."""
    protocol = chamber.protocol(name, changes)
    protocol = protocol.only(phase) if phase else protocol
    bird = chamber.agent("random", peck_rate=rate, start=right)
    run = chamber.simulate(protocol, bird, sessions=count, seed=1, engine="simpy")
    return [trial for session in sessions(run) for trial in session]


def pecks_in(trials):
    return [peck for trial in trials for peck in trial.pecks]


def hoppers(trials):
    return {meal.seconds for trial in trials for meal in trial.food}


def by_chance(hits, chance):
    """Say whether a share is within four standard errors of its chance."""
    return abs(np.mean(hits) - chance) < 4 * np.sqrt(chance * (1 - chance) / len(hits))


def test_every_one_is_confirmed_here_and_says_what_it_assumes():
    for name in built_in_protocols():
        if (file := chamber.protocol(name).file).procedure == "stages":
            assert f"test_{name.replace('-', '_')}" in globals()
            assert file.assumed


@pytest.mark.parametrize("phase", ["baseline", "food in the blackout"])
def test_added_food(phase):
    trials = watch("added-food", phase=phase, count=2)
    assert in_rounds([trial.lit("top")[0].colour for trial in trials], ["green", "red"])
    earned, free, between = {"green": 0, "red": 0}, {"green": 0, "red": 0}, 0
    for trial in trials:
        colour, dark = trial.lit("top")[0].colour, trial.lit("top")[-1].off
        assert sum(spell.seconds for spell in trial.lit("top")) == approx(60)
        assert trial.open_until(trial.end) == 90
        earned[colour] += sum(peck.fed for peck in trial.pecks)
        free[colour] += sum(meal.on <= dark for meal in trial.free_food)
        between += sum(meal.on > dark for meal in trial.free_food)
    assert earned == approx({"green": 30, "red": 30}, rel=0.25)
    assert free == approx({"green": 0, "red": 60}, rel=0.2)
    assert between == approx(0 if phase == "baseline" else 180, rel=0.1)


def test_bisection():
    trials, answers = watch("bisection"), {2: "red", 8: "green"}
    signals = [trial.lit("top")[1].seconds for trial in trials]
    assert in_rounds(signals, [2, 8] * 7 + [2.52, 3.17, 4, 5.04, 6.35])
    assert in_rounds([trial.lit("left")[0].colour for trial in trials], ["red", "green"] * 2)
    for trial, signal in zip(trials, signals, strict=True):
        start, choice = trial.pecks
        assert (start.colour, trial.lit("top")[1].on) == ("white", start.time)
        assert sorted(choice.lit.values()) == ["green", "red"]
        assert choice.fed == (choice.colour == answers.get(signal))
        assert trial.noted["chose_long"] == (choice.colour == "green")
        assert (trial.noted["signal"], trial.noted["choice"]) == (signal, choice.key)
        assert np.isnan(trial.noted["correct"]) == (signal not in answers)
    assert {since(t.pecks[1].time, t.end) for t in trials[:-1]} == {10, 12}


def test_conjunctive():
    trials = watch("conjunctive", rate=12)
    for trial in trials:
        late = [peck for peck in trial.pecks[11:] if since(trial.start, peck.time) >= 60]
        assert [meal.on for meal in trial.food] == [late[0].time]
    assert {len(trial.pecks) > 12 for trial in trials} == {True, False}


def test_davison_baum():
    trials, ratios = watch("davison-baum", count=6, rate=40), [27, 9, 3, 1, 0.333, 0.111, 0.037]
    assert in_rounds([trial.noted["left_to_right"] for trial in trials], ratios)
    assert {len(trial.food) for trial in trials} == {10}
    assert {since(a.food[-1].off, b.start) for a, b in pairwise(trials[:7])} == {10}
    assert {peck.colour for peck in pecks_in(trials)} == {"yellow"}
    assert min(wait for peck, wait in into_visit(pecks_in(trials[:7])) if peck.fed) >= 2
    for ratio in ratios:
        pecks = pecks_in(trial for trial in trials if trial.noted["left_to_right"] == ratio)
        assert by_chance([peck.key == "left" for peck in pecks if peck.fed], ratio / (1 + ratio))


def test_findley():
    pecks = pecks_in(watch("findley", right=0.95, **{"end.rewards": 100}))
    switched, seconds = -np.inf, {"red": 0, "green": 0}
    for before, peck in pairwise(pecks):
        assert (peck.lit["right"] != before.lit["right"]) == (before.key == "left")
        switched = before.time if before.key == "left" else switched
        assert not peck.fed or (peck.key == "right" and since(switched, peck.time) >= 2)
        seconds[peck.lit["right"]] += peck.time - before.time - 3 * before.fed
    # Both timers run all the time, and so the bird gets more than its time in each would bring.
    for colour, interval in ("red", 30), ("green", 90):
        fed = sum(peck.fed for peck in pecks if peck.colour == colour)
        assert 0.65 < fed * interval / sum(seconds.values()) < 1.1


def test_five_choice():
    trials, kinds = watch("five-choice", rate=10), set()
    for trial, following in pairwise(trials):
        start = next(peck for peck in trial.pecks if peck.key == "tray")
        pokes = [peck for peck in trial.pecks if peck.time > start.time]
        wait = since(start.time, pokes[0].time) if pokes else np.inf
        kind = "premature" if wait < 5 else "omission" if wait >= 11 else "choice"
        kinds.add(kind)
        cues = [s for s in trial.spells if s.port in list("abcde") and s.colour == "white"]
        expected = [(trial.noted["hole"], 5, min(1, round(wait - 5, 6)))] * (wait >= 5)
        assert [(s.port, since(start.time, s.on), s.seconds) for s in cues] == expected
        correct = kind == "choice" and pokes[0].key == cues[0].port
        assert len(trial.food) == correct
        assert since(start.time, trial.end) == approx(min(wait, 11) + (2 if correct else 5))
        assert trial.noted["premature"] == following.noted["correction"] == (kind == "premature")
        assert trial.noted["omission"] == (kind == "omission")
        assert kind != "choice" or trial.noted["latency"] == approx(wait - 5)
        assert kind != "premature" or following.noted["hole"] == trial.noted["hole"]
    assert len(kinds) == 3 and hoppers(trials) == {2}


def test_fixed_consecutive_number():
    trials = watch("fixed-consecutive-number", right=0.15)
    for trial in trials:
        *run, last = trial.pecks
        assert {peck.key for peck in run} <= {"left"} and last.key == "right"
        assert len(trial.food) == last.fed == (len(run) >= 8)
        assert trial.noted["run_length"] == len(run)
    assert {7, 8} <= {trial.noted["run_length"] for trial in trials}


def test_go_no_go():
    trials, lengths = watch("go-no-go", rate=20), set()
    assert in_rounds([trial.lit("top")[0].colour for trial in trials], ["red", "green"] * 2)
    for trial in trials[:-1]:
        (cue,) = trial.lit("top")
        assert cue.seconds == (since(trial.start, trial.pecks[0].time) if trial.pecks else 3)
        lengths.add((cue.colour, len(trial.pecks), len(trial.food), since(cue.off, trial.end)))
    assert lengths == {("green", 1, 1, 7), ("green", 0, 0, 5), ("red", 1, 0, 20), ("red", 0, 0, 5)}


def test_midsession_reversal():
    trials = watch("midsession-reversal", count=2)
    assert in_rounds([trial.lit("left")[0].colour for trial in trials], ["red", "green"] * 2)
    for trial, pays in zip(trials, (["red"] * 40 + ["green"] * 40) * 2, strict=True):
        (peck,) = trial.pecks
        assert sorted(peck.lit.values()) == ["green", "red"]
        assert peck.fed == trial.noted["correct"] == (peck.colour == pays)


def test_negative_automaintenance():
    trials = watch("negative-automaintenance", rate=8)
    for trial in trials:
        (cue,) = trial.lit("top")
        assert cue.off == (trial.pecks[0].time if trial.pecks else approx(cue.on + 6))
        assert [meal.on for meal in trial.food] == [cue.off] * (not trial.pecks)
    assert {trial.noted["pecked"] for trial in trials} == {0, 1}
    itis = [since(trial.spells[-1].off, trial.end) for trial in trials[1:]]
    assert np.mean(itis[11:47]) == approx(30, abs=0.01)


def test_observing():
    trials = watch("observing", right=0.95)
    for trial in trials:
        assert trial.open_until(trial.end) == 60
        looks = [peck.time for peck in trial.pecks if peck.key == "left"]
        assert trial.noted["observing"] == len(looks)
        for peck in trial.pecks:
            now = trial.open_until(peck.time)
            shown = any(0 < now - trial.open_until(look) < 9.999 for look in looks)
            assert peck.lit["right"] == (trial.noted["colour"] if shown else "yellow")
    assert in_rounds([trial.noted["colour"] for trial in trials], ["green", "red"])
    fed = [t.noted["colour"] for t in trials for peck in t.pecks if peck.fed]
    assert set(fed) == {"green"} and len(fed) == approx(30, rel=0.25)


def test_repeated_acquisition():
    chains = set()
    for session in sessions(chamber.simulate("repeated-acquisition", seed=1, engine="simpy")):
        steps = set()
        for trial in session:
            last = {peck.colour: peck.key for peck in trial.pecks}
            assert list(last) == ["red", "green", "blue"] and trial.pecks[-1].fed
            assert trial.noted["errors"] == sum(p.key != last[p.colour] for p in trial.pecks)
            assert trial.noted["errors"] == len(trial.pecks) - 3
            steps.add(tuple(last.values()))
        assert len(steps) == 1
        chains |= steps
    assert len(chains) > 1


def test_resurgence():
    phases = {"training": ("left", 30), "elimination": ("right", 15), "extinction": ("", 1)}
    for phase, (key, interval) in phases.items():
        trials = watch("resurgence", phase=phase, right=0.1 if key == "left" else 0.9)
        fed = [peck.key for peck in pecks_in(trials) if peck.fed]
        assert set(fed) == {key} - {""}
        assert len(fed) == approx(bool(key) * 60 * len(trials) / (interval + 2), rel=0.2)
        assert all(wait >= 2 for peck, wait in into_visit(pecks_in(trials)) if peck.fed)


def test_second_order():
    for trial in watch("second-order"):
        spells = trial.lit("top")
        assert [spell.colour for spell in spells] == ["blue", "white"] * 8
        for unit, brief in zip(spells[::2], spells[1::2], strict=True):
            assert unit.off == next(p.time for p in trial.pecks if since(unit.on, p.time) >= 15)
            assert brief.seconds == 0.7
        assert [(meal.on, meal.seconds) for meal in trial.food] == [(spells[-1].off, 4)]


def test_sidman_avoidance():
    trials = watch("sidman-avoidance", rate=8)
    for trial in trials:
        (shock,) = trial.lit("shock")
        times = [trial.start, *(peck.time for peck in trial.pecks if peck.time < shock.on)]
        limits = [5] + [10] * (len(times) - 1)
        waits = [since(*pair) for pair in pairwise([*times, shock.on])]
        assert waits[-1] == limits[-1] and all(np.less(waits, limits)[:-1])
        assert (shock.seconds, shock.off, trial.food) == (0.3, trial.end, [])
    assert {bool(trial.pecks) for trial in trials} == {True, False}


def test_signal_detection():
    fed = {}
    for trial in watch("signal-detection", count=2):
        sample, choice = trial.pecks
        fed.setdefault((sample.colour, choice.key), []).append(choice.fed)
        assert trial.noted["correct"] == ((sample.colour == "red") == (choice.key == "left"))
    assert by_chance(fed["red", "left"], 0.8) and by_chance(fed["green", "right"], 0.2)
    assert not any(fed["red", "right"] + fed["green", "left"])


def test_suboptimal_choice():
    trials, fed = watch("suboptimal-choice", rate=10, count=2), {}
    offers = [" ".join(trial.pecks[0].lit) for trial in trials]
    assert in_rounds(offers, ["left", "right", "left right"])
    for trial, offer in zip(trials, offers, strict=True):
        choice = trial.pecks[0]
        cue = trial.lit(choice.key)[-1]
        assert (cue.on, cue.seconds) == (choice.time, 10)
        assert [meal.on for meal in trial.food] in ([], [cue.off])
        assert trial.noted["forced"] == (offer != "left right")
        fed.setdefault(choice.key, []).append((cue.colour, len(trial.food)))
    assert set(fed["left"]) == {("green", 1), ("red", 0)}
    assert by_chance([food for _, food in fed["left"]], 0.2)
    assert by_chance([colour == "blue" for colour, _ in fed["right"]], 0.2)
    for cue in "blue", "yellow":
        assert by_chance([food for colour, food in fed["right"] if colour == cue], 0.5)


def test_timeout_punishment():
    trials, punished = watch("timeout-punishment", **{"end.rewards": 100}), []
    for trial in trials:
        timeouts = {a.off: since(a.off, b.on) for a, b in pairwise(trial.lit("house"))}
        assert set(timeouts.values()) <= {10} and trial.noted["timeouts"] == len(timeouts)
        assert timeouts.keys() <= {peck.time for peck in trial.pecks if peck.key == "left"}
        punished += [peck.time in timeouts for peck in trial.pecks[:-1] if peck.key == "left"]
    assert by_chance(punished, 0.05)
    assert all(wait >= 2 for peck, wait in into_visit(pecks_in(trials)) if peck.fed)
    assert by_chance([trial.pecks[-1].key == "left" for trial in trials], 0.5)


def test_tokens():
    earning = [("top", tokens, False) for tokens in range(3) for _ in range(10)]
    spending = [("left", tokens, True) for tokens in (3, 2, 1)]
    trials = watch("tokens")
    for trial in trials:
        seen = [(peck.key, list(peck.lit.values()).count("red"), peck.fed) for peck in trial.pecks]
        assert seen == earning + spending
    assert len(trials) == 12 and hoppers(trials) == {2}
